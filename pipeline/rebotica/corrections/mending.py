"""The stages that lay a model's corrections over its results."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rebotica.corrections.cells import corrected
from rebotica.corrections.contexts import ALIKE, context_at, likeness, shares_cue
from rebotica.corrections.deciding import decide, general_outcome, name_key, shape_key
from rebotica.corrections.stored import FACT_ASPECTS, Aspect, Context, DecidedPlace, NameLesson, StoredCorrections
from rebotica.document import STATUS_OF_QUALIFIER, Concept, Document, Mention
from rebotica.layers import Layers, in_order
from rebotica.terminology.systems import is_local
from rebotica.text.phrase_index import Phrase, Phrases
from rebotica.text.spans import Overlaps, keep_longest

SOURCE = "corrections"
_SIGNS_AT_END = re.compile(r"[^\w\s]*\Z")
# In lower case, a short name in capitals may be an everyday word: SAL, DIA.
_WORD_IN_CAPITALS = re.compile(r"(?=.*[AEIOU])[A-Z]{3}")


class Corrections:
    def __init__(self, stored: StoredCorrections, layers: Layers) -> None:
        self.stored = stored
        self._layers = [layer.name for layer in layers.chosen]
        lessons = [lesson for lesson in stored.lessons if lesson.layer in self._layers]
        self._lessons = {(lesson.layer, lesson.aspect, name_key(lesson.name)): lesson for lesson in lessons}
        self._of_facts = [lesson for lesson in lessons if lesson.aspect in FACT_ASPECTS]
        self._added = Phrases(lesson.name for lesson in lessons if _adds(lesson))

    def vouches_for(self, mention: Mention, document: Document) -> bool:
        """Whether a person gave this name a type or a code in a like context, and so took it for a mention there."""
        lessons = filter(None, (self._lesson(mention, "type"), self._lesson(mention, "code")))
        given = [each.context for lesson in lessons for each in lesson.examples if each.is_correction and each.outcome]
        return any(likeness(each, context_at(document, mention.start, mention.end)) >= ALIKE for each in given)

    def mend_mentions(self, document: Document) -> Document:
        phrases = list(self._added.find(document))
        mentions = []
        for layer in self._layers:
            found = [self._retyped(mention, document) for mention in document.mentions if mention.layer == layer]
            mentions += self._with_additions(list(filter(None, found)), phrases, document, layer)
        return replace(document, mentions=in_order(mentions))

    def mend_codes(self, document: Document) -> Document:
        return replace(document, mentions=tuple(self._recoded(mention, document) for mention in document.mentions))

    def mend_facts(self, document: Document) -> Document:
        if not self._of_facts:
            return document
        return replace(document, mentions=tuple(self._with_facts(mention, document) for mention in document.mentions))

    def lookup(self, term: str, linked: Sequence[Concept]) -> list[Concept]:
        """The linkers' candidates, after the code that a person gave this name."""
        lessons = filter(None, (self._lessons.get((layer, "code", name_key(term.strip()))) for layer in self._layers))
        learnt = [self._concept(code, lesson) for lesson in lessons if (code := general_outcome(lesson))]
        return [*learnt, *(concept for concept in linked if all(concept.code != other.code for other in learnt))]

    def name_of(self, code: str) -> str:
        return self.stored.concepts[code].name if code in self.stored.concepts else ""

    def _lesson(self, mention: Mention, aspect: Aspect) -> NameLesson | None:
        return self._lessons.get((mention.layer, aspect, name_key(mention.text)))

    def _retyped(self, mention: Mention, document: Document) -> Mention | None:
        if not (lesson := self._lesson(mention, "type")):
            return mention
        label = decide(lesson, context_at(document, mention.start, mention.end), mention.label)
        return replace(mention, label=label) if label else None

    def _with_additions(
        self, found: Sequence[Mention], phrases: Sequence[Phrase], document: Document, layer: str
    ) -> list[Mention]:
        wanted = dict(self._additions(phrases, document, layer))
        if not wanted:
            return list(found)
        overlaps = Overlaps((mention.start, mention.end) for mention in found)
        added, dropped = [], set()
        for phrase in keep_longest(wanted):
            mention, lesson = wanted[phrase]
            met = [found[position] for position in overlaps.positions(mention.start, mention.end)]
            rivals = [other for other in met if shape_key(other.text) not in lesson.keeps]
            if not any(_outlasts(other, mention, lesson) for other in met):
                added.append(mention)
                dropped.update(rivals)
        return [mention for mention in found if mention not in dropped] + added

    def _additions(
        self, phrases: Sequence[Phrase], document: Document, layer: str
    ) -> Iterator[tuple[Phrase, tuple[Mention, NameLesson]]]:
        for start, end, key in phrases:
            written = document.text[start:end]
            lesson = self._lessons.get((layer, "type", name_key(written))) or self._lessons.get((layer, "type", key))
            if not lesson or not _adds(lesson) or (_WORD_IN_CAPITALS.fullmatch(lesson.name) and written.islower()):
                continue
            signs = _SIGNS_AT_END.findall(lesson.name)[0]
            end += len(signs) if document.text.startswith(signs, end) and not written.endswith(signs) else 0
            if label := decide(lesson, context_at(document, start, end), ""):
                yield (
                    Phrase(start, end, key),
                    (Mention(start, end, label, document.text[start:end], layer=layer), lesson),
                )

    def _recoded(self, mention: Mention, document: Document) -> Mention:
        if not (lesson := self._lesson(mention, "code")):
            return mention
        current = mention.code or ""
        is_from_a_list = mention.concept and is_local(mention.concept.system)
        if is_from_a_list and all(current != example.was for example in lesson.examples):
            return mention  # the correction was made without this list
        code = decide(lesson, context_at(document, mention.start, mention.end), current)
        if code == current:
            return mention
        others = [concept for concept in (mention.concept, *mention.candidates) if concept and concept.code != code]
        return replace(mention, concept=self._concept(code, lesson) if code else None, candidates=tuple(others))

    def _concept(self, code: str, lesson: NameLesson) -> Concept:
        known = self.stored.concepts[code]
        return Concept(code, known.name, lesson.name, SOURCE, 1.0, system=known.system, display=known.display)

    def _with_facts(self, mention: Mention, document: Document) -> Mention:
        context = context_at(document, mention.start, mention.end)
        for aspect in FACT_ASPECTS:
            outcomes = self._fact_outcomes(mention, aspect, context)
            if len(outcomes) == 1:
                mention = corrected(mention, {aspect: outcomes.pop() or None})
        return mention

    def _fact_outcomes(self, mention: Mention, aspect: Aspect, context: Context) -> set[str]:
        """The outcomes of the examples that fit best. One with this name, and then with these very words, wins."""
        own = self._lesson(mention, aspect)
        lessons = (lesson for lesson in self._of_facts if (lesson.layer, lesson.aspect) == (mention.layer, aspect))
        ranked: dict[tuple[bool, bool], set[str]] = {}
        for lesson in lessons:
            for example in lesson.examples:
                rank = (is_own := lesson is own, example.context.whole == context.whole)
                if _applies(example, mention, aspect, all(rank)) and shares_cue(example.context, context, is_own):
                    ranked.setdefault(rank, set()).add(example.outcome)
        return ranked[max(ranked)] if ranked else set()


def _applies(example: DecidedPlace, mention: Mention, aspect: Aspect, is_same_place: bool) -> bool:
    """An example applies where the model repeats its answer or gives none. A qualifier also needs its own status."""
    if aspect == "qualifier" and STATUS_OF_QUALIFIER.get(example.outcome, mention.status) != mention.status:
        return False
    return is_same_place or getattr(mention, aspect) in (example.was, None)


def _adds(lesson: NameLesson) -> bool:
    return lesson.aspect == "type" and any(example.outcome and not example.was for example in lesson.examples)


def _outlasts(found: Mention, addition: Mention, lesson: NameLesson) -> bool:
    """A mention that is the name, or a longer one that no person has cut down to it, stays."""
    if (found.start, found.end) == (addition.start, addition.end):
        return True
    is_longer = found.start <= addition.start and addition.end <= found.end
    return is_longer and shape_key(found.text) not in (*lesson.replaces, *lesson.keeps)
