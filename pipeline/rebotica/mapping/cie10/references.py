"""A bare 'la diabetes' or 'el tumor' stands for the one fuller diagnosis of that name which its note has."""

from collections.abc import Sequence
from typing import NamedTuple

from rebotica.mapping.cie10.coder import CATEGORY


class CodedFinding(NamedTuple):
    """`refers_to` is a range of categories, such as E09-E13, if the mention has only a general name."""

    codes: tuple[str, ...]
    senses: frozenset[str]
    refers_to: str
    status: str | None


def with_references_resolved(findings: Sequence[CodedFinding]) -> list[tuple[str, ...]]:
    """Each finding's codes. A general name keeps its own where the note has fuller ones of several categories."""
    fuller = {finding for finding in findings if finding.codes and not finding.refers_to}
    general = {finding: _referred_to(finding, fuller) for finding in set(findings) if finding.refers_to}
    return [general.get(finding, finding.codes) for finding in findings]


def _referred_to(general: CodedFinding, fuller: set[CodedFinding]) -> tuple[str, ...]:
    """A relative's or a ruled-out diagnosis is not the one that the patient is said to have."""
    first, last = general.refers_to.split("-")
    codes = {
        finding.codes[0]
        for finding in fuller
        if finding.status == general.status and general.senses <= finding.senses
        if first <= finding.codes[0][:CATEGORY] <= last
    }
    categories = {code[:CATEGORY] for code in codes}
    if len(categories) != 1:
        return general.codes
    return (*(codes if len(codes) == 1 else categories), *general.codes[1:])
