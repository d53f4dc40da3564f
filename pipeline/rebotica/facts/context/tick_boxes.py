"""The tick boxes of a form. What stands by an empty one is neither affirmed nor denied."""

import re
from bisect import bisect_left
from dataclasses import replace

from rebotica.document import Document, Mention
from rebotica.facts.places import clause_of

_BOX = re.compile(r"☒|☑|☐|\[[ xX✓✗]?\]")
_EMPTY = ("☐", "[ ]", "[]")


class TickBoxes:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._boxes = list(_BOX.finditer(document.text))
        self._starts = [box.start() for box in self._boxes]

    def __bool__(self) -> bool:
        return bool(self._boxes)

    def hidden(self, document: Document) -> Document:
        """The document as the network is to see it, since it has learnt no boxes."""
        covered = {offset for box in self._boxes for offset in range(*box.span())}
        return replace(document, tokens=tuple(token for token in document.tokens if token.start not in covered))

    def leave_unsaid(self, mention: Mention) -> bool:
        """Whether its clause has an empty box, and the mention no ticked one: `☐ HTA`, or `HTA: ☐ Sí ☒ No`."""
        start, end = clause_of(self._document, mention)
        first, own, stop = (bisect_left(self._starts, offset) for offset in (start, mention.start, end))
        if not any(box[0] in _EMPTY for box in self._boxes[first:stop]):
            return False
        boxes_follow_names = self._boxes[stop - 1].end() == end
        own -= not boxes_follow_names
        if not first <= own < stop or self._boxes[own][0] in _EMPTY:
            return True
        return boxes_follow_names and bool(self._document.text[mention.end : self._starts[own]].strip(" \t:"))
