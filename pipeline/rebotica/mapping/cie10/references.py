"""A bare 'la diabetes' or 'el tumor' stands for the one fuller diagnosis of that name which its note has."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rebotica.mapping.cie10.coder import CATEGORY, Coding


class CodedFinding(NamedTuple):
    coding: Coding
    status: str | None


def with_references_resolved(
    findings: Sequence[CodedFinding], implied: Mapping[str, Sequence[str]]
) -> list[tuple[str, ...]]:
    """Each finding's codes. A relative's or a ruled-out diagnosis is not the one that the patient is said to have."""
    general = {(coding.name_senses, coding.refers_to, status) for coding, status in findings if coding.refers_to}
    fuller = {
        (coding.codes[0], coding.phrases[0].senses, status)
        for coding, status in (findings if general else ())
        if coding.codes and coding.phrases and not coding.refers_to
    }
    referred = {}
    for name, categories, status in general:
        first, last = categories.split("-")
        referred[name, status] = _shared_code(
            {
                code
                for code, senses, its_status in fuller
                if its_status == status and first <= code[:CATEGORY] <= last
                if name <= set(senses).union(*(implied.get(sense, ()) for sense in senses))
            }
        )
    return [
        (code, *coding.codes[1:])
        if coding.refers_to and (code := referred[coding.name_senses, status])
        else coding.codes
        for coding, status in findings
    ]


def _shared_code(codes: set[str]) -> str:
    """The one code, or else the one category, or else nothing."""
    alike = codes if len(codes) == 1 else {code[:CATEGORY] for code in codes}
    return alike.pop() if len(alike) == 1 else ""
