"""What a person changed in a note, and what they left, found by comparing it with what the model gives."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rebotica.corrections.contexts import context_at
from rebotica.corrections.deciding import needs_its_context, shape_key
from rebotica.corrections.reviewed import ReviewedNote
from rebotica.corrections.stored import Aspect, Context
from rebotica.document import STATUS_OF_QUALIFIER, Document, Mention
from rebotica.text.spans import Overlaps

log = logging.getLogger("rebotica")


class Observation(NamedTuple):
    """One aspect of one place. What a person merely left as it was is not `is_deliberate`."""

    note: str
    mention: Mention
    aspect: Aspect
    was: str
    outcome: str
    context: Context
    is_deliberate: bool = True
    general: bool = False
    replaces: tuple[str, ...] = ()
    keeps: tuple[str, ...] = ()

    @property
    def is_correction(self) -> bool:
        return self.was != self.outcome

    @property
    def place(self) -> str:
        return f"{self.note} {self.mention.start}-{self.mention.end}"

    @property
    def decision(self) -> tuple[str, str, str, str]:
        return self.place, self.mention.layer, self.aspect, self.outcome


def identity(mention: Mention) -> tuple[str, int, int]:
    return mention.layer, mention.start, mention.end


@dataclass(frozen=True)
class NoteComparison:
    """`found` is the model's own result. `linked` has the note's mentions in order, with the model's codes and facts.

    `asked` are the layers that the run had: what the model finds of any other was never put before the person.
    `is_as_annotated` says that the file once held exactly `found`, so that whatever it lacks was taken out.
    """

    note: ReviewedNote
    found: Document
    linked: Document
    asked: Collection[str]
    lacking_code_is_removal: bool
    is_as_annotated: bool = False

    def observations(self) -> Iterator[Observation]:
        shown = {identity(mention): mention for mention in self.found.mentions if mention.layer in self.asked}
        reviewed = {identity(mention) for mention in self.linked.mentions}
        lost = [mention for key, mention in shown.items() if key not in reviewed]
        new = [mention for mention in self.linked.mentions if identity(mention) not in shown]
        near = Overlaps((mention.start, mention.end) for mention in self.found.mentions)
        unasked = {identity(mention): mention for mention in self.found.mentions}
        for stated, linked in zip(self.note.document.mentions, self.linked.mentions, strict=True):
            if not self.note.is_partly_reviewed or stated in self.note.vouched:
                met = [self.found.mentions[position] for position in near.positions(linked.start, linked.end)]
                original = unasked.get(identity(linked))
                rivals = [mention for mention in met if mention.layer == linked.layer]
                yield self._of_type(stated, linked, original, rivals, reviewed)
                was_shown = identity(linked) in shown
                if original or not self._kept_old_code(stated, linked, rivals):
                    yield from self._of_code(stated, original or linked, was_shown)
                yield from self._of_facts(stated, original or linked, stated in self.note.vouched or not was_shown)
        yield from self._deletions(lost, new)

    def _of_type(
        self,
        stated: Mention,
        linked: Mention,
        original: Mention | None,
        met: Sequence[Mention],
        reviewed: Collection[object],
    ) -> Observation:
        was = original.label if original else ""
        others = [other for other in met if other is not original]
        return self._observed(linked, "type", was, stated.label, stated in self.note.vouched)._replace(
            general=was != stated.label and (bool(was) or not needs_its_context(linked.text)),
            replaces=tuple(shape_key(other.text) for other in others if identity(other) not in reviewed),
            keeps=tuple(shape_key(other.text) for other in others if identity(other) in reviewed),
        )

    def _kept_old_code(self, stated: Mention, linked: Mention, replaced: Sequence[Mention]) -> bool:
        """A mention that was cut from `heparina sódica` to `heparina` may still have the salt's code by oversight."""
        is_inherited = stated not in self.note.added and any(other.code == stated.code for other in replaced)
        if not (stated.code and is_inherited) or linked.code in (None, stated.code):
            return False
        log.warning(
            "%s %d-%d: it was resized and still has its old code, which is not learnt for the new words. "
            "If that code is meant, delete the mention in 'rebotica review' and add it again.",
            *(self.found.id, stated.start, stated.end),
        )
        return True

    def _of_code(self, stated: Mention, modelled: Mention, was_shown: bool) -> Iterator[Observation]:
        is_vouched = stated in self.note.vouched or not was_shown
        if stated.code or (modelled.code and was_shown and (is_vouched or self.lacking_code_is_removal)):
            seen = self._observed(modelled, "code", modelled.code or "", stated.code or "", is_vouched)
            yield seen._replace(general=seen.is_correction)

    def _of_facts(self, stated: Mention, modelled: Mention, is_vouched: bool) -> Iterator[Observation]:
        if stated.status:
            yield self._observed(modelled, "status", modelled.status or "", stated.status, is_vouched)
        if stated.role:
            yield self._observed(modelled, "role", modelled.role or "", stated.role, is_vouched)
        # A corrected status drops the model's qualifier, so the person's then takes the place of none.
        was = (modelled.qualifier or "") if modelled.status == stated.status else ""
        is_sound = STATUS_OF_QUALIFIER.get(stated.qualifier or "") == stated.status
        if (stated.qualifier and is_sound) or (was and not stated.qualifier and self.is_as_annotated):
            yield self._observed(modelled, "qualifier", was, stated.qualifier or "", is_vouched)

    def _deletions(self, lost: Sequence[Mention], new: Sequence[Mention]) -> Iterator[Observation]:
        """A mention that was resized is not deleted: its successor replaces it."""
        added = [*new, *self.note.discontinuous]
        near = Overlaps((mention.start, mention.end) for mention in added)
        for mention in lost:
            is_marked = (mention.start, mention.end, mention.label) in self.note.marks.deleted
            if self.note.is_partly_reviewed and not is_marked:
                continue
            met = [added[position] for position in near.positions(mention.start, mention.end)]
            if not any(other.layer == mention.layer or other.fragments for other in met):
                has_moved = any((other.start, other.end) == (mention.start, mention.end) for other in met)
                yield self._observed(mention, "type", mention.label, "", True)._replace(general=has_moved)

    def _observed(self, mention: Mention, aspect: Aspect, was: str, outcome: str, is_vouched: bool) -> Observation:
        context = context_at(self.found, mention.start, mention.end)
        return Observation(self.found.id, mention, aspect, was, outcome, context, is_vouched or was != outcome)


def absences(note: ReviewedNote, found: Document, places: Sequence[Mention]) -> Iterator[Observation]:
    """Where a name that was added elsewhere stands unmarked. Only in a finished note is that a decision."""
    mentions = [*note.document.mentions, *note.discontinuous, *found.mentions]
    near = Overlaps((mention.start, mention.end) for mention in mentions)
    for mention in places if note.marks.finished else ():
        if not near.positions(mention.start, mention.end):
            yield Observation(found.id, mention, "type", "", "", context_at(found, mention.start, mention.end))
