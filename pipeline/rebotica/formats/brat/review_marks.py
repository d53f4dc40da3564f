"""What a reviewer decided, kept in an .ann file as brat comments, which need no entry in annotation.conf.

A comment on the whole note has brat's own type for that, STATUS, and is its own target, so that no id dangles.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

REVIEWED, OF_THE_NOTE = "Reviewed", "STATUS"
FINISHED = "finished"
_MARK = re.compile(rf"#\S*[\t ]+({REVIEWED}|{OF_THE_NOTE}) +(\S+)[\t ]+(.*)")
_DELETED = re.compile(r"deleted (\d+)-(\d+) (\S+)")


@dataclass
class ReviewMarks:
    reviewed: dict[str, str] = field(default_factory=dict)  # by mention id: accepted, changed or added
    deleted: set[tuple[int, int, str]] = field(default_factory=set)  # start, end and label
    finished: bool = False

    def __bool__(self) -> bool:
        return bool(self.reviewed or self.deleted or self.finished)


def read_marks(lines: Iterable[str]) -> ReviewMarks:
    marks = ReviewMarks()
    for line in lines:
        if not (mark := _MARK.fullmatch(line.strip())):
            continue
        kind, target, words = mark.groups()
        if kind == REVIEWED:
            marks.reviewed[target] = words
        elif deleted := _DELETED.fullmatch(words):
            marks.deleted.add((int(deleted[1]), int(deleted[2]), deleted[3]))
        elif words == FINISHED:
            marks.finished = True
    return marks


def deletion_words(start: int, end: int, label: str) -> str:
    return f"deleted {start}-{end} {label}"
