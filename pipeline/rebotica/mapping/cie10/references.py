"""A bare 'la diabetes' or 'el tumor' stands for the one fuller diagnosis of that name which its note has."""

from collections.abc import Sequence
from typing import NamedTuple

from rebotica.mapping.cie10.coder import CATEGORY, Coding, Reference
from rebotica.mapping.reading import SenseReader


class CodedFinding(NamedTuple):
    coding: Coding
    status: str | None


class _Diagnosis(NamedTuple):
    code: str
    senses: tuple[str, ...]
    status: str | None


def with_references_resolved(findings: Sequence[CodedFinding], reader: SenseReader) -> list[tuple[str, ...]]:
    """Each finding's codes. A relative's or a ruled-out diagnosis is not the one that the patient is said to have."""
    general = {(coding.reference, status) for coding, status in findings if coding.reference}
    if not general:
        return [coding.codes for coding, _ in findings]
    fuller = {
        _Diagnosis(coding.codes[0], coding.phrases[0].senses, status)
        for coding, status in findings
        if coding.codes and coding.phrases and not coding.reference
    }
    referred = {(reference, status): _referred_to(reference, status, fuller, reader) for reference, status in general}
    return [
        _with_code(coding, coding.reference, referred[coding.reference, status]) if coding.reference else coding.codes
        for coding, status in findings
    ]


def _referred_to(reference: Reference, status: str | None, fuller: set[_Diagnosis], reader: SenseReader) -> set[str]:
    first, last = reference.categories.split("-")
    alike = [other for other in fuller if other.status == status and first <= other.code[:CATEGORY] <= last]
    senses = [(other.code, reader.with_implied(other.senses)) for other in alike]
    return {code for code, own in senses if reference.senses <= own and reference.unlike.isdisjoint(own)}


def _with_code(coding: Coding, reference: Reference, fuller: set[str]) -> tuple[str, ...]:
    own, *others = coding.codes
    code = _shared_code(fuller)
    if fuller and not code and reference.is_redundant:
        return tuple(others)
    if code and reference.keeps_subcode:
        code = code[:CATEGORY] + own[CATEGORY:]
    return (code or own, *others)


def _shared_code(codes: set[str]) -> str:
    """The one code, or else the one category, or else nothing."""
    alike = codes if len(codes) == 1 else {code[:CATEGORY] for code in codes}
    return alike.pop() if len(alike) == 1 else ""
