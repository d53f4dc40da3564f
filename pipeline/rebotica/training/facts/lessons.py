"""Labelled notes as the network meets them: a passage, with the right answers for its mentions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from rebotica.document import Document, Kind, Mention
from rebotica.facts.context.features import NameMark, PassageEncoder, with_names, without_next_clause
from rebotica.facts.context.outcomes import KIND_NUMBERS, OUTCOMES, RELATIONS, ROLE_ANSWERS
from rebotica.facts.context.passages import Asked, Passage, passages_of
from rebotica.facts.headings import Headings
from rebotica.facts.places import lay_out
from rebotica.text.tokens import tokenize
from rebotica.training.facts.examples import KIND_TAGS, RELATION_TAGS, Example, Piece
from rebotica.training.facts.variation import Names

Span = tuple[int, int]
UNLABELLED = -100
# An example without a heading is also shown under these, so that the network learns that they change nothing.
_NEUTRAL_SECTIONS = ("course", "present_illness", "diagnosis", "examination", "social", "procedures", "treatment")
_SECTIONS_BY_KINDS: dict[frozenset[Kind], tuple[str, ...]] = {
    frozenset(["substance"]): ("plan", "history"),
    frozenset(["finding"]): ("plan", "tests"),
    frozenset(["substance", "finding"]): ("plan",),
}
_PUT_IN_SECTION, _NAMES_MARKED = 0.4, 0.75


@dataclass(frozen=True)
class Answer:
    """What is known of a mention. Any of `outcomes` is right; `links` are unknown if they are None."""

    kind: Kind
    outcomes: frozenset[str]
    role: int = UNLABELLED
    links: Sequence[tuple[str, Span]] | None = None
    name_mark: NameMark = NameMark.CODED


class LabelledNote(NamedTuple):
    """`answers` go with the document's mentions."""

    document: Document
    answers: Sequence[Answer]


class Lesson(NamedTuple):
    table: np.ndarray
    problems: np.ndarray  # for each token: 1 in a finding, 0 outside, and -1 outside the clause
    mentions: np.ndarray  # for each mention: its first and last token, its kind and its role
    outcomes: np.ndarray  # by mention and outcome
    relations: np.ndarray  # by mention, token and relation; -1 where it is unknown


def labelled_note(examples: Sequence[Example], names: Names, random: Random) -> LabelledNote:
    text, mentions, answers = "", [], []
    for example in examples:
        placed = []
        for piece in example:
            if piece.tags:
                placed.append((piece, (len(text), len(text) + len(piece.words))))
            text += piece.words
        mentions += [Mention(*span, piece.tags[0], piece.words) for piece, span in placed]
        answers += [_answer(piece, placed, _name_mark(piece, names, random)) for piece, _ in placed]
    return LabelledNote(Document("", text, mentions=tuple(mentions)), answers)


def _answer(mention: Piece, placed: Sequence[tuple[Piece, Span]], name_mark: NameMark) -> Answer:
    kind, role = KIND_TAGS[mention.tags[0]]
    if kind != "substance":
        return Answer(kind, frozenset([mention.outcome]))
    pointers = [(RELATION_TAGS[tag[0]], tag[1:]) for tag in mention.tags[1:] if tag[1:].isdigit() and tag[0].isalpha()]
    links = [(relation, span) for relation, name in pointers for piece, span in placed if name in piece.tags]
    may_have_links = role in ("medication", "allergen")
    return Answer(
        kind, frozenset([mention.outcome]), ROLE_ANSWERS.index(role), links if may_have_links else None, name_mark
    )


def _name_mark(mention: Piece, names: Names, random: Random) -> NameMark:
    """As the linker and the medicines would mark the name. It must not betray the role that the name has here."""
    if mention.tags[0] == "unk":
        return NameMark.UNKNOWN
    is_medicine = mention.words.lower() in names.medicines
    return random.choices(list(NameMark), (1, 0.5, 10) if is_medicine else (1.5, 6, 2))[0]


class LessonMaker:
    def __init__(self, encoder: PassageEncoder, headings: Headings, random: Random) -> None:
        self._encoder, self._headings, self._random = encoder, headings, random

    def lessons(self, note: LabelledNote) -> Iterator[Lesson]:
        document = lay_out(replace(note.document, tokens=tokenize(note.document.text)), self._headings)
        for passage, asked in passages_of(document, [answer.kind for answer in note.answers]):
            answered = [(each, note.answers[each.number]) for each in asked]
            yield self._lesson(self._in_some_section(passage, answered), answered)

    def _in_some_section(self, passage: Passage, answered: Sequence[tuple[Asked, Answer]]) -> Passage:
        if passage.section or self._random.random() > _PUT_IN_SECTION:
            return passage
        further = _SECTIONS_BY_KINDS.get(frozenset(answer.kind for _, answer in answered), ())
        return replace(passage, section=self._random.choice(_NEUTRAL_SECTIONS + further))

    def _lesson(self, passage: Passage, answered: Sequence[tuple[Asked, Answer]]) -> Lesson:
        """Substances are asked about only where they are marked. Other mentions are learnt from either way."""
        table = self._encoder.encode(passage).table
        names = [(asked.positions, answer.name_mark) for asked, answer in answered if answer.kind == "substance"]
        if len(names) == len(answered) or (names and self._random.random() < _NAMES_MARKED):
            table = with_names(table, names)
        else:
            table = without_next_clause(table, passage.own)
            answered = [(asked, answer) for asked, answer in answered if answer.kind != "substance"]
        problems = np.full(len(table), -1, np.int8)
        problems[passage.own] = 0
        for asked, answer in answered:
            problems[asked.positions] |= answer.kind == "finding"
        mentions = [(a.positions[0], a.positions[-1], KIND_NUMBERS[answer.kind], answer.role) for a, answer in answered]
        outcomes = [[outcome in answer.outcomes for outcome in OUTCOMES] for _, answer in answered]
        relations = [_relations(passage, answer)[: len(table)] for _, answer in answered]
        return Lesson(table.astype(np.uint16), problems, np.array(mentions), np.array(outcomes), np.array(relations))


def _relations(passage: Passage, answer: Answer) -> np.ndarray:
    linked = np.full((len(passage.tokens), len(RELATIONS)), -1 if answer.links is None else 0, np.int8)
    for relation, (start, end) in answer.links or ():
        inside = [place for place, token in enumerate(passage.tokens) if start < token.end and token.start < end]
        linked[inside, RELATIONS.index(relation)] = 1
    return linked
