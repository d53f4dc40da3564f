"""The sentences and list lines that no cue's scope leaves. Unlike the sentence splitter, in doubt it splits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rebotica.document import Clause
from rebotica.text import boundaries
from rebotica.text.folding import clean, fold
from rebotica.text.lines import BULLET, Line

LONGEST_CLAUSE = 1500
_FULL_STOP = re.compile(
    r"[.!?](?:\s+(?=\S)|(?<=[a-záéíóú\u0301\d)]{2}\.)(?=[A-ZÁÉÍÓÚ]\u0301?[a-záéíóú]))"
)  # the second kind lacks its space: `dolor.No fuma`
_LAST_WORD = re.compile(r"[\w\u0300-\u036f]*\Z")
_FIRST_WORD = re.compile(r"[\w\u0300-\u036f]+|\S")
_LONGEST_SHORT_FORM = 12


def split_clauses(text: str, lines: Sequence[Line]) -> tuple[Clause, ...]:
    clauses: list[Clause] = []
    for line in lines:
        bullet = BULLET.match(text, line.start, line.end)
        candidates = _FULL_STOP.finditer(text, bullet.end() if bullet else line.start, line.end)
        stops = [stop.end() for stop in candidates if _ends_clause(text, stop)]
        for start, end in pairwise([line.start, *stops, line.end]):
            clauses += _bounded(text, start, end)
    return tuple(clauses)


def cut_clauses(text: str, clauses: Sequence[Clause], cuts: Sequence[int]) -> tuple[Clause, ...]:
    """`cuts` are further places, in order, where a clause starts."""
    pieces: list[Clause] = []
    for clause in clauses:
        inside = cuts[bisect_right(cuts, clause.start) : bisect_left(cuts, clause.end)]
        for start, end in pairwise([clause.start, *inside, clause.end]):
            pieces += _bounded(text, start, end) if inside else [clause]
    return tuple(pieces)


def _ends_clause(text: str, stop: re.Match[str]) -> bool:
    at = stop.start()
    before = _LAST_WORD.search(text, max(at - _LONGEST_SHORT_FORM, 0), at)
    after = _FIRST_WORD.match(text, stop.end())
    assert before and after
    last, first = fold(before[0]).lstrip("0123456789"), clean(after[0]) or after[0]
    if text[at] != ".":
        return not first[0].islower()
    is_leader = text[at - 2 : at] == ".." and not first.istitle()
    if is_leader or last in boundaries.TITLES or first in ",;:)":
        return False
    if last in boundaries.SHORT_FORMS:
        return _opens_statement(first)
    is_initial = len(last) == 1 and first[0].islower()  # E. coli
    return not is_initial


def _opens_statement(word: str) -> bool:
    """Of the word after a short form and its full stop: `1 comp. cada 8 h. No fuma`."""
    if word[0].islower():
        return fold(word) in boundaries.OPENING
    return not (word[0].isdigit() or (fold(word) in boundaries.CONTINUING and not word.istitle()))


def _bounded(text: str, start: int, end: int) -> Iterator[Clause]:
    """Without white space around it, and cut at a comma or a space where it runs on and on."""
    while start < end:
        stop = min(end, start + LONGEST_CLAUSE)
        if stop < end:
            breaks = (text.rfind(sign, start + LONGEST_CLAUSE // 2, stop) + 1 for sign in (";", ",", " "))
            stop = next(filter(None, breaks), stop)
        words = text[start:stop]
        if words.strip():
            yield Clause(stop - len(words.lstrip()), start + len(words.rstrip()))
        start = stop
