"""The stage that gives each mention its role, status and qualifier, and each drug its reason and adverse effect."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rebotica.document import FACTS, ROLES, STATUS_OF_QUALIFIER, STATUSES, Document, Evidence, Kind, Mention
from rebotica.facts.context import features
from rebotica.facts.context.features import NameMark, PassageEncoder, with_names, without_next_clause
from rebotica.facts.context.outcomes import KIND_NUMBERS, RELATIONS
from rebotica.facts.context.own_cues import OwnCues, PlacedCue, governing
from rebotica.facts.context.passages import Asked, Passage, passages_of
from rebotica.facts.context.verdicts import MentionScores, Thresholds, Verdict
from rebotica.facts.headings import Headings
from rebotica.facts.places import section_at, with_facts

Scorer = Callable[[Mapping[str, np.ndarray]], np.ndarray]
_ROLES_WITH = {column.name: column.roles for column in FACTS if column.name in RELATIONS}
_NO_FACTS = dict.fromkeys(["role", "status", "qualifier", *RELATIONS])


class ContextReader:
    """The network sees one passage at a time, so that a clause's facts depend on nothing else in the note or batch."""

    def __init__(
        self, encoder: PassageEncoder, scorer: Scorer, thresholds: Thresholds, headings: Headings, own: OwnCues | None
    ) -> None:
        self._encoder, self._scorer, self._thresholds = encoder, scorer, thresholds
        self._headings, self._own = headings, own

    def __call__(self, document: Document, kind_of: Callable[[Mention], Kind]) -> Document:
        mentions, kinds = list(document.mentions), list(map(kind_of, document.mentions))
        unread = set(range(len(mentions)))
        seen = self._own.as_read(document) if self._own else document
        for passage, asked in passages_of(seen, range(len(mentions))):
            encoded = self._encoder.encode(passage)
            cues = self._own.placed_in(encoded, passage.own) if self._own else []
            for (number, positions), row in self._score(encoded.table, passage.own, asked, mentions, kinds):
                scores = MentionScores(row, positions, encoded, self._encoder.classes, self._thresholds)
                site = _MentionInPassage(document, mentions[number], passage, positions, scores, cues, self._headings)
                mentions[number] = site.with_facts(kinds[number], self._own)
                unread.remove(number)
        for number in unread:
            mentions[number] = with_facts(mentions[number], [], **_NO_FACTS)
        return replace(document, mentions=tuple(mentions))

    def _score(
        self, table: np.ndarray, own: range, asked: Sequence[Asked], mentions: Sequence[Mention], kinds: Sequence[Kind]
    ) -> Iterator[tuple[Asked, np.ndarray]]:
        substances = [each for each in asked if kinds[each.number] == "substance"]
        others = [each for each in asked if kinds[each.number] != "substance"]
        if substances:
            names = [(positions, _name_mark(mentions[number])) for number, positions in substances]
            yield from zip(substances, self._run(with_names(table, names), substances, kinds), strict=True)
        if others:
            yield from zip(others, self._run(without_next_clause(table, own), others, kinds), strict=True)

    def _run(self, table: np.ndarray, asked: Sequence[Asked], kinds: Sequence[Kind]) -> np.ndarray:
        rows = [(0, positions[0], positions[-1], KIND_NUMBERS[kinds[number]]) for number, positions in asked]
        vectors = self._encoder.vocabulary.vectors[table[None, :, features.VECTOR]]
        return self._scorer({"table": table[None, :, features.WORD :], "vectors": vectors, "mentions": np.array(rows)})


def _name_mark(mention: Mention) -> NameMark:
    if mention.ingredients or mention.atc:
        return NameMark.MEDICINE
    return NameMark.CODED if mention.code else NameMark.UNKNOWN


class _MentionInPassage:
    """One mention, with all that speaks of it: the network's scores, a user's cues, and its section."""

    def __init__(
        self,
        document: Document,
        mention: Mention,
        passage: Passage,
        positions: range,
        scores: MentionScores,
        cues: Sequence[PlacedCue],
        headings: Headings,
    ) -> None:
        self._text, self._mention, self._passage, self._positions = document.text, mention, passage, positions
        self._scores, self._cues = scores, cues
        self._section = section_at(document.sections, mention.start)
        self._heading_tells = headings.kinds[self._section.kind].tells if self._section else frozenset()

    def with_facts(self, kind: Kind, own: OwnCues | None) -> Mention:
        role = self._role(own) if kind == "substance" else Verdict("test" if kind == "measurement" else None)
        target = role.value or (kind if kind in ("finding", "procedure") else "other")
        status, qualifier = self._status(target)
        facts: dict[str, Any] = _NO_FACTS | {"role": role.value, "status": status.value, "qualifier": qualifier}
        evidence = self._evidence("role", role) + self._evidence("status", status)
        for relation in (name for name in RELATIONS if role.value in _ROLES_WITH[name]):
            spans = [self._passage.span(run.start, run.stop) for run in self._scores.related(relation)]
            facts[relation] = "; ".join(" ".join(self._text[start:end].split()) for start, end in spans) or None
            evidence += [Evidence(relation, *span) for span in spans]
        return with_facts(self._mention, evidence, **facts)

    def _role(self, own: OwnCues | None) -> Verdict:
        if cue := governing(self._cues, self._positions, ROLES, None):
            return Verdict(cue.meaning, range(cue.first, cue.stop))
        role = self._scores.role()
        is_told = role.source is not None or role.value in self._heading_tells
        usual = own.usual_role(self._mention.text) if own and not is_told else None
        return Verdict(usual) if usual else role

    def _status(self, target: str) -> tuple[Verdict, str | None]:
        status, qualifier = self._scores.status()
        if self._cues and (cue := governing(self._cues, self._positions, STATUSES, target)):
            agrees = STATUS_OF_QUALIFIER.get(qualifier or "") == cue.meaning
            return Verdict(cue.meaning, range(cue.first, cue.stop)), qualifier if agrees else None
        if target == "finding" and status.value == "present" and self._is_in_heading():
            return Verdict(None), None  # `Hábitos tóxicos:` names a topic, and affirms nothing
        lacks_evidence = status.source is None and status.value not in (None, "present", *self._heading_tells)
        return status._replace(source=self._scores.most_attended_word()) if lacks_evidence else status, qualifier

    def _is_in_heading(self) -> bool:
        return self._section is not None and self._mention.end <= self._section.heading_end

    def _evidence(self, fact: str, verdict: Verdict) -> list[Evidence]:
        if verdict.source:
            return [Evidence(fact, *self._passage.span(verdict.source.start, verdict.source.stop))]
        if self._section and verdict.value in self._heading_tells:
            return [Evidence(fact, self._section.start, self._section.heading_end)]
        return []
