"""The stage that gives each mention its role, status and qualifier, and each drug its reason and adverse effect."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from rebotica.document import FACTS, ROLES, STATUS_OF_QUALIFIER, STATUSES, Document, Evidence, Kind, Mention
from rebotica.facts.context.features import SHAPE, Encoded, NameMark, PassageEncoder, with_names, without_next_clause
from rebotica.facts.context.outcomes import KIND_NUMBERS, RELATIONS
from rebotica.facts.context.own_cues import OwnCues, PlacedCue, governing
from rebotica.facts.context.passages import Asked, Passage, passages_of
from rebotica.facts.context.scoring import ContextScorer, Question
from rebotica.facts.context.tick_boxes import TickBoxes
from rebotica.facts.context.verdicts import SURELY_PRESENT, MentionScores, Thresholds, Verdict, is_present
from rebotica.facts.context.words import YEAR_SHAPES
from rebotica.facts.headings import Headings
from rebotica.facts.places import section_at, with_facts

_RELATIONS_OF_ROLE: dict[str | None, list[str]] = {
    role: [column.name for column in FACTS if column.name in RELATIONS and role in column.roles] for role in ROLES
}
_OF_PLAIN_STATEMENTS = frozenset(["present", "as_needed", "finished", "medication", "test", "other"])
# A substance gets these only where a word or a heading tells them. Without one, they are nearly always wrong.
_NEED_EVIDENCE = frozenset(["allergen", "negated", "other_person"])
_NO_FACTS = dict.fromkeys(["role", "status", "qualifier", *RELATIONS])
_UNSAID = dict.fromkeys(["status", "qualifier"])
_SIMPLY_PRESENT = _NO_FACTS | {"status": "present"}
_READINGS_AT_ONCE = 512  # so that a long note needs little memory


class _Note(NamedTuple):
    """`kinds` are those of the mentions, and `read` gathers the mentions with their facts, by number."""

    document: Document
    kinds: Sequence[Kind]
    boxes: TickBoxes
    read: dict[int, Mention]

    def with_facts(self) -> Document:
        numbered = enumerate(self.document.mentions)
        mentions = [self.read.get(number) or with_facts(mention, (), _NO_FACTS) for number, mention in numbered]
        if self.boxes:
            mentions = [with_facts(m, (), _UNSAID) if self.boxes.leave_unsaid(m) else m for m in mentions]
        return replace(self.document, mentions=tuple(mentions))


class _Reading(NamedTuple):
    """One pass over a passage, for its substances or for its other mentions. Without a question, they are present."""

    note: _Note
    passage: Passage
    encoded: Encoded
    cues: Sequence[PlacedCue]
    asked: Sequence[Asked]
    question: Question | None


@dataclass(frozen=True)
class ContextReader:
    """The network reads each passage by itself, so that a clause's facts depend on nothing else in the note."""

    encoder: PassageEncoder
    scorer: ContextScorer
    thresholds: Thresholds
    headings: Headings
    own: OwnCues | None

    def __call__(self, documents: Sequence[Document], kind_of: Callable[[Mention], Kind]) -> list[Document]:
        notes = [_Note(each, list(map(kind_of, each.mentions)), TickBoxes(each), {}) for each in documents]
        readings = chain.from_iterable(map(self._readings, notes))
        while lot := list(islice(readings, _READINGS_AT_ONCE)):
            answers = iter(self.scorer([reading.question for reading in lot if reading.question]))
            for reading in lot:
                self._decide(reading, next(answers) if reading.question else repeat(SURELY_PRESENT))
        return [note.with_facts() for note in notes]

    def _decide(self, reading: _Reading, rows: Iterable[np.ndarray]) -> None:
        document, kinds, _, read = reading.note
        length = len(reading.question.table) if reading.question else 0
        for (number, positions), row in zip(reading.asked, rows, strict=False):
            mention, kind = document.mentions[number], kinds[number]
            if not reading.cues and self._is_simply_present(document, mention, kind, row):
                read[number] = with_facts(mention, (), _SIMPLY_PRESENT)
            else:
                scores = MentionScores(row, positions, reading.encoded, length, self.thresholds)
                site = _MentionInPassage(document, mention, reading, scores, self.headings)
                read[number] = site.with_facts(kind, self.own)

    def _is_simply_present(self, document: Document, mention: Mention, kind: Kind, row: np.ndarray) -> bool:
        """Most findings and procedures are, and need no evidence. One that is part of a heading may affirm nothing."""
        if kind in ("substance", "measurement") or not is_present(row, self.thresholds):
            return False
        section = section_at(document.sections, mention.start) if document.sections else None
        return not section or mention.end > section.heading_end

    def _readings(self, note: _Note) -> Iterator[_Reading]:
        document, kinds, boxes, _ = note
        document = boxes.hidden(document) if boxes else document
        for passage, asked in passages_of(self.own.as_read(document) if self.own else document, kinds):
            encoded = self.encoder.encode(passage)
            cues = self.own.placed_in(encoded, passage.own) if self.own else []
            if substances := [each for each in asked if kinds[each.number] == "substance"]:
                names = [(positions, _name_mark(document.mentions[number])) for number, positions in substances]
                question = _question(with_names(encoded.table, names), substances, kinds)
                yield _Reading(note, passage, encoded, cues, substances, question)
            if others := [each for each in asked if kinds[each.number] != "substance"]:
                table = None if self._is_plain(passage, encoded) else without_next_clause(encoded.table, passage.own)
                asking = None if table is None else _question(table, others, kinds)
                yield _Reading(note, passage, encoded, cues, others, asking)

    @cached_property
    def _plain_classes(self) -> set[int]:
        return {number for number, told in enumerate(self.encoder.classes.tells) if told <= _OF_PLAIN_STATEMENTS}

    def _is_plain(self, passage: Passage, encoded: Encoded) -> bool:
        """Whether no word, year or heading could make a finding or procedure anything but present.

        There the network is more often wrong than right when it says otherwise, and a quarter of its work is saved.
        """
        return (
            self._plain_classes.issuperset(encoded.classes[: passage.own.stop])
            and (not passage.section or self.headings.kinds[passage.section].tells <= _OF_PLAIN_STATEMENTS)
            and YEAR_SHAPES.isdisjoint(encoded.table[: passage.own.stop, SHAPE].tolist())
        )


def _question(table: np.ndarray, asked: Sequence[Asked], kinds: Sequence[Kind]) -> Question:
    return Question(table, [(positions[0], positions[-1], KIND_NUMBERS[kinds[number]]) for number, positions in asked])


def _name_mark(mention: Mention) -> NameMark:
    if mention.ingredients or mention.atc:
        return NameMark.MEDICINE
    return NameMark.CODED if mention.code else NameMark.UNKNOWN


class _MentionInPassage:
    """One mention, with all that speaks of it: the network's scores, a user's cues, and its section."""

    def __init__(
        self, document: Document, mention: Mention, reading: _Reading, scores: MentionScores, headings: Headings
    ) -> None:
        self._text, self._mention, self._scores = document.text, mention, scores
        self._passage, self._cues, self._positions = reading.passage, reading.cues, scores.positions
        self._section = section_at(document.sections, mention.start)
        self._heading_tells = headings.kinds[self._section.kind].tells if self._section else frozenset()

    def with_facts(self, kind: Kind, own: OwnCues | None) -> Mention:
        role = self._role(own) if kind == "substance" else Verdict("test" if kind == "measurement" else None)
        target = role.value or (kind if kind in ("finding", "procedure") else "other")
        status, qualifier = self._status(target)
        facts: dict[str, Any] = _NO_FACTS | {"role": role.value, "status": status.value, "qualifier": qualifier}
        if self._cues:
            facts["is_corrected"] = any(cue.words in (role.source, status.source) for cue in self._cues)
        evidence = self._evidence("role", role) + self._evidence("status", status)
        for relation in _RELATIONS_OF_ROLE.get(role.value, ()):
            spans = [self._passage.span(run.start, run.stop) for run in self._scores.related(relation)]
            facts[relation] = "; ".join(" ".join(self._text[start:end].split()) for start, end in spans) or None
            evidence += [Evidence(relation, *span) for span in spans]
        return with_facts(self._mention, evidence, facts)

    def _role(self, own: OwnCues | None) -> Verdict:
        if cue := governing(self._cues, self._positions, ROLES, None):
            return Verdict(cue.meaning, cue.words)
        role = self._if_supported(self._scores.role())
        is_told = role.source is not None or role.value in self._heading_tells
        usual = own.usual_role(self._mention.text) if own and not is_told else None
        return Verdict(usual) if usual else role

    def _status(self, target: str) -> tuple[Verdict, str | None]:
        status, qualifier = self._scores.status(shows_presence=target in ("medication", "allergen"))
        if self._cues and (cue := governing(self._cues, self._positions, STATUSES, target)):
            agrees = STATUS_OF_QUALIFIER.get(qualifier or "") == cue.meaning
            return Verdict(cue.meaning, cue.words), qualifier if agrees else None
        if target == "finding" and status.value == "present" and self._is_in_heading():
            return Verdict(None), None  # `Hábitos tóxicos:` names a topic, and affirms nothing
        status = self._if_supported(status) if target in ROLES else status
        lacks_evidence = status.source is None and status.value not in (None, "present", *self._heading_tells)
        return status._replace(source=self._scores.most_attended_word()) if lacks_evidence else status, qualifier

    def _if_supported(self, verdict: Verdict) -> Verdict:
        is_bare = verdict.source is None and verdict.value not in self._heading_tells
        return Verdict(None) if is_bare and verdict.value in _NEED_EVIDENCE else verdict

    def _is_in_heading(self) -> bool:
        return self._section is not None and self._mention.end <= self._section.heading_end

    def _evidence(self, fact: str, verdict: Verdict) -> list[Evidence]:
        if verdict.source:
            return [Evidence(fact, *self._passage.span(verdict.source.start, verdict.source.stop))]
        if self._section and verdict.value in self._heading_tells:
            return [Evidence(fact, self._section.start, self._section.heading_end)]
        return []
