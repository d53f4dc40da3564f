"""The sentences and list lines that no cue's scope leaves. Unlike the sentence splitter, in doubt it splits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rebotica.document import Clause
from rebotica.text.folding import fold

LONGEST_CLAUSE = 1500
BULLET = re.compile(r"[ \t]*(?:[-*•·–—▪►●○◦#□☐✓\uf0b7]|[>+](?!\s?\d)|\(?\d{1,2}(?:[.)]-?|-)(?=\s|[^\W\d])|[a-z]\)\s)")
_LINE = re.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(?:\r\n?|[\n\f\v\x85\u2028\u2029]|\Z)")
_COLUMNS = re.compile(r"\||\S(?:\t| {4})[ \t]*\S|\.{4}")
_LABEL = re.compile(r"\s*[^\W\d_][^:.,;\d]{0,35}:")
_FULL_STOP = re.compile(r"[.!?](?:[ \t\r\n\xa0]+(?=\S)|(?<=[a-záéíóú\d)]{2}\.)(?=[A-ZÁÉÍÓÚ][a-záéíóú]))")
_LAST_WORD = re.compile(r"[\w\u0300-\u036f]*\Z")
_FIRST_WORD = re.compile(r"[\w\u0300-\u036f]+|\S")
_WRAP_WIDTHS = range(45, 141)


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# A full stop after these never ends a sentence.
_TITLES = _words("""ac acs ag anti aprox bil dr dra dres ej fact fig fosf inh prot sr sra st sulf vit vs dx dco
    sd sdme insuf enf antec hosp serv susp exp explor""")
# After these it ends one, unless what follows goes on with the dosage.
_SHORT_FORMS = _words("""mg mgr mgrs g gr grs mcg ug ml cc ui u meq kg h hs hr hrs min comp comps compr cp cps cap caps
    amp sob sol iny tab tabs gts v o c m iv vo sc im ev sl tto trat tt sem max dl l sp spp hb cr creat col seg""")
_GOES_ON = _words(
    "cada c al con de del en por durante x y e o a via vo iv sc im ev oral si diario diarios dia semanal noche ( / ,"
)
_OPENS_STATEMENT = _words("no ni se sin niega refiere toma dice alergia alergico alergica su plan evitar suspendo")
_LEAVES_OPEN = _words(
    "a al con de del e el en la las le lo los ha ni o para por que se sin su un una y cada no amb i amb , + ("
)


class Line(NamedTuple):
    """A line as its writer meant it: those that an editor wrapped are joined again."""

    start: int
    end: int
    after_gap: bool


def find_lines(text: str) -> list[Line]:
    """The lines that hold anything."""
    rows = [(match.start(), match[1].rstrip()) for match in _LINE.finditer(text)]
    width = _wrap_width([len(row) for _, row in rows if row])
    lines: list[Line] = []
    previous = ""
    for start, row in rows:
        if row and previous and _is_wrapped(previous, row, width):
            lines[-1] = lines[-1]._replace(end=start + len(row))
        elif row:
            lines.append(Line(start, start + len(row), after_gap=not previous))
        previous = row
    return lines


def _wrap_width(lengths: Sequence[int]) -> int | None:
    """The column at which the text was wrapped, if many of its lines end just short of one."""
    width = max(lengths, default=0)
    full = sum(length > width - 12 for length in lengths)
    return width if width in _WRAP_WIDTHS and full >= max(3, len(lengths) / 4) else None


def _is_wrapped(row: str, following: str, width: int | None) -> bool:
    if row[-1] in ".:" or BULLET.match(following) or _COLUMNS.search(row[-200:]) or _COLUMNS.search(following[:200]):
        return False
    first = following.split(maxsplit=1)[0]
    last = row.rsplit(maxsplit=1)[-1]
    is_code = last.istitle() and last not in ("No", "Se", "Sin", "En")  # vitamina E, or De for desayuno
    if row[-1] == "," or (fold(last) in _LEAVES_OPEN and not is_code and len(row) >= 25):
        return not (first.endswith(":") and first[0].isupper())
    if last[-1].isdigit() and first.lower() in ("mg", "mcg", "ui", "ml", "horas"):
        return True
    if _LABEL.match(following) and first[0].isupper():
        return False
    opens_alike = row.lstrip()[0].islower() and any(map(str.isdigit, last))
    if first[0].islower() and len(row) >= _WRAP_WIDTHS.start and not opens_alike:
        return True
    return width is not None and len(row) + len(first) >= width


def split_clauses(text: str, lines: Sequence[Line], cuts: Sequence[int] = ()) -> tuple[Clause, ...]:
    """`cuts` are further places, in order, where a clause starts."""
    clauses: list[Clause] = []
    for line in lines:
        stops = [stop.end() for stop in _FULL_STOP.finditer(text, line.start, line.end) if _ends(text, stop, line)]
        inside = cuts[bisect_right(cuts, line.start) : bisect_left(cuts, line.end)]
        for start, end in pairwise(sorted({line.start, *stops, *inside, line.end})):
            clauses += _bounded(text, start, end)
    return tuple(clauses)


def _ends(text: str, stop: re.Match[str], line: Line) -> bool:
    at = stop.start()
    before = _LAST_WORD.search(text, max(at - 12, line.start), at)
    after = _FIRST_WORD.match(text, stop.end())
    assert before and after
    last, first = fold(before[0]).lstrip("0123456789"), after[0]
    if text[at] != ".":
        return not first[0].islower()
    is_item_number = before[0].isdigit() and at - line.start < 6 and not text[line.start : before.start()].strip()
    is_leader = text[at - 2 : at] == ".." and not first.istitle()
    if is_item_number or is_leader or last in _TITLES or first in ",;:)":
        return False
    if last in _SHORT_FORMS:
        if first[0].islower():
            return fold(first) in _OPENS_STATEMENT
        return not (first[0].isdigit() or (fold(first) in _GOES_ON and not first.istitle()))
    is_initial = len(last) == 1 and first[0].islower()  # E. coli
    return not is_initial


def _bounded(text: str, start: int, end: int) -> Iterator[Clause]:
    """Without white space around it, and cut at a comma or a space where it runs on and on."""
    while start < end:
        stop = min(end, start + LONGEST_CLAUSE)
        if stop < end:
            breaks = (text.rfind(sign, start + LONGEST_CLAUSE // 2, stop) + 1 for sign in ("; ", ", ", " "))
            stop = next(filter(None, breaks), stop)
        words = text[start:stop]
        if words.strip():
            yield Clause(stop - len(words.lstrip()), start + len(words.rstrip()))
        start = stop
