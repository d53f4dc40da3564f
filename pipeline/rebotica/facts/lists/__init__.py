"""What a note says of its drugs as a whole, which no mention's status tells and a patient's record needs.

The stage leaves it in `Document.directions`, since a record reads no text. A direction is about the note, a list or a
mention, and each of those modules names its kinds. resources/sources/patients/README.md has an example of each.
"""

from dataclasses import replace

from rebotica.document import Direction, Document
from rebotica.facts.context.tick_boxes import TickBoxes
from rebotica.facts.lists import items, mentions, notes, pronouns
from rebotica.facts.lists.cues import CueFinder, ListWords


class ListReader:
    def __init__(self, words: ListWords) -> None:
        self._finder = CueFinder(words)

    def __call__(self, document: Document) -> Document:
        clauses = self._finder.clauses_of(document)
        directions = [
            *notes.directions_of(clauses, self._finder),
            *items.directions_of(clauses, document),
            *mentions.directions_of(clauses),
            *pronouns.directions_of(clauses),
        ]
        if boxes := TickBoxes(document):
            unread = (each for each in document.mentions if each.role == "medication" and each.status is None)
            directions += [Direction("unsure", each.start, each.end) for each in unread if boxes.leave_unsaid(each)]
        return replace(document, directions=tuple(directions))
