"""The stretches of a note that are read for details: each clause with a substance, and the lines that go on with it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rebotica.document import Document
from rebotica.facts.details.pieces import DOSAGE, NotePiece, PieceCutter, Span
from rebotica.facts.places import clause_number
from rebotica.text.lines import BULLET

_MOST_ADDED_CLAUSES = 8
_LONGEST_ADDED_CLAUSE = 120
_REACH_BEFORE = 70
_SILENT = frozenset(["filler", "sign", "comma", "then", "change", "and", "time", "other", "open", "close"])


class ClauseRun(NamedTuple):
    """The clauses from `first` to `last`, which mentions hold together, and the numbers of those mentions."""

    first: int
    last: int
    held: list[int]


def clause_runs(document: Document, numbers: Sequence[int]) -> Iterator[ClauseRun]:
    """Of the mentions with those numbers."""
    run = None
    for number in sorted(numbers, key=lambda number: document.mentions[number].start):
        mention = document.mentions[number]
        first = clause_number(document.clauses, mention.start)
        last = first if mention.end <= document.clauses[first].end else clause_number(document.clauses, mention.end - 1)
        if run and first > run.last:
            yield run
            run = None
        run = run._replace(last=max(run.last, last)) if run else ClauseRun(first, last, [])
        run.held.append(number)
    if run:
        yield run


def cut_passage(
    document: Document, run: ClauseRun, spans: Sequence[Span], limit: int, cutter: PieceCutter
) -> tuple[list[NotePiece], list[int]]:
    """Its pieces, and the place among them of each name of `spans`. The next run's first name starts at `limit`."""
    names, owners = _apart(spans)
    start = min(document.clauses[run.first].start, names[0][0])
    if names[0][0] - start > _REACH_BEFORE:
        start = document.text.rfind(" ", start, names[0][0] - _REACH_BEFORE) + 1 or start
    pieces = cutter.cut(start, max(document.clauses[run.last].end, names[-1][1]), names)
    places = [place for place, piece in enumerate(pieces) if piece.kind == "name"]
    for number in range(run.last + 1, min(run.last + 1 + _MOST_ADDED_CLAUSES, len(document.clauses))):
        span = _before_next_substance(document, number, limit)
        added = _continuation(document.text, *span, cutter) if span else []
        if not added:
            break
        pieces += [NotePiece("break", added[0].start, added[0].start, "\n"), *added]
    return pieces, [places[owner] for owner in owners]


def _apart(spans: Sequence[Span]) -> tuple[list[Span], list[int]]:
    """Mentions that overlap share a name."""
    names: list[Span] = []
    owners = []
    for start, end in spans:
        if names and start < names[-1][1]:
            names[-1] = names[-1][0], max(end, names[-1][1])
        else:
            names.append((start, end))
        owners.append(len(names) - 1)
    return names, owners


def _before_next_substance(document: Document, number: int, limit: int) -> Span | None:
    """A whole clause, or the item that opens it where a line broke after a name: `A⏎750 mg cada 24 h, B 100 mg`."""
    text, (start, end) = document.text, document.clauses[number]
    if end <= limit:
        return start, end
    comma = text.find(", ", start, limit)
    is_cut_short = text[document.clauses[number - 1].end - 1].isalnum() and not BULLET.match(text, start, end)
    return (start, comma) if comma > start and is_cut_short else None


def _continuation(text: str, start: int, end: int, cutter: PieceCutter) -> list[NotePiece]:
    """The pieces of a clause that says nothing but how the drug before it is taken: `1 comprimido cada 8 horas`."""
    if end - start > _LONGEST_ADDED_CLAUSE or text[end - 1] == ":":
        return []
    bullet = BULLET.match(text, start, end)
    is_numbered = bullet and bullet[0].strip()[-1] == "-" and text[bullet.end() : bullet.end() + 1].isdecimal()
    start = bullet.end() if bullet and not is_numbered else start
    if not cutter.opens_with_dosage(start, end):
        return []
    pieces = cutter.cut(start, end)
    telling = [piece for piece in pieces if piece.kind not in _SILENT]
    if not telling or telling[0].kind not in DOSAGE or telling[0].use in ("either", "body"):
        return []
    is_loose_number = telling[0].use == "bare" and [piece.kind for piece in telling[1:2]] != ["frequency"]
    is_age = telling[0].kind == "duration" and any(piece.kind == "word" for piece in telling[:2])
    is_prose = 2 * sum(piece.kind in ("word", "stop") for piece in telling) >= len(telling)
    return [] if is_loose_number or is_age or is_prose else pieces
