"""Training a clinical linker. Its ranker is fitted by k-fold cross-validation over the training documents."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Annotated

from pydantic import BaseModel, Field

from rebotica import bundled
from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.document import NO_CONCEPT, Document
from rebotica.formats.packed import PackedTable
from rebotica.linking.clinical.answers import SURE
from rebotica.linking.clinical.features import describe
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.inventory import Inventory, as_stored
from rebotica.linking.clinical.linker import ClinicalLinker
from rebotica.linking.clinical.queries import SenseQuery
from rebotica.linking.clinical.senses import Senses, spelling_of
from rebotica.linking.clinical.storage import read_ranker, save_clinical_linker
from rebotica.linking.clinical.stored import (
    ClinicalLayout,
    LearntConcepts,
    Name,
    StoredConcepts,
    StoredMentions,
    StoredRanker,
)
from rebotica.parts import read_part
from rebotica.recipes.settings import Share
from rebotica.terminology.terms import Terminology
from rebotica.training.linking.clinical.concepts import Example, examples_in, learn_concepts, learn_displays
from rebotica.training.linking.clinical.ranker import Trials, fit_ranker
from rebotica.training.linking.clinical.usual import UsualConcepts
from rebotica.training.linking.clinical.words import read_corpus_names, read_spanish_names, read_words

log = logging.getLogger("rebotica")
_FEWEST_TRIALS = 1000
_LENDER = "diseases-linker"


class ClinicalLinkerSettings(BaseModel, extra="forbid", frozen=True):
    """`labels` are the layer's, or all if none is named. The codes of `pooled_labels` may serve it too."""

    labels: tuple[str, ...] = ()
    pooled_labels: tuple[str, ...] = ()
    semantic_tags: tuple[str, ...] = ()
    further_tags: tuple[str, ...] = ()
    needs_spanish_name: bool = False  # leaves out a listed concept that neither the corpus nor our list names
    threshold: Share = 0.5
    folds: Annotated[int, Field(ge=2)] = 10


class ClinicalLinkerTraining:
    """Call `calibrate` with the training documents, then `save` with all those that the part is to learn from.

    The Spanish names of `usual_codes` have those codes, whichever the documents give them.
    """

    def __init__(
        self,
        settings: ClinicalLinkerSettings,
        lists: Sequence[Terminology],
        seed: int,
        work: Path | None = None,
        further_lists: Sequence[Terminology] = (),
        abbreviations: Abbreviations | None = None,
        usual_codes: Collection[str] = (),
    ) -> None:
        self.settings, self.seed = settings, seed
        self.layout = ClinicalLayout.model_validate(settings.model_dump())
        self.words = read_words()
        self.senses = Senses(self.words.senses)
        self.abbreviations = abbreviations or shipped_abbreviations()
        self.tags = settings.semantic_tags + settings.further_tags
        self.spanish_names, self.corpus_names = read_spanish_names(), read_corpus_names()
        self.listed = list(self._listed_names([*lists, *further_lists]))
        self.terms = {term.code: term.text for terms in [*lists, *further_lists][::-1] for term in terms.terms[::-1]}
        own_codes = {term.code for terms in lists for term in terms.terms}
        self.further_codes = self.terms.keys() - own_codes
        self.usual = UsualConcepts(usual_codes, self.spanish_names, self.corpus_names, self.senses)
        self.ranker: StoredRanker | None = None

    def calibrate(self, documents: Sequence[Document]) -> None:
        """Learn how far to trust a match, from mentions whose documents each fold's names do not come from."""
        folds = list(self._folds(documents))
        count = sum(len(held) for _, held in folds)
        if count < _FEWEST_TRIALS:
            log.info("%d coded mentions are too few to fit a ranker, so the default model's is used.", count)
            return
        ranker = fit_ranker([trials for fold in folds for trials in self._trials(*fold)], self.seed)
        pairs: Counter[bool] = Counter()
        uncodable: Counter[bool] = Counter()
        for concepts, held in folds:
            linker = ClinicalLinker(self.senses, concepts, ranker, GivenTerms(), self.abbreviations)
            answers, spellings = linker.answers(SURE), [spelling_of(example.text) for example in held]
            rankings = answers.single(spellings)
            composites = answers.pairs(spelling for spelling, ranking in rankings.items() if not ranking)
            for example, spelling in zip(held, spellings, strict=True):
                if spelling in concepts.without_concept:
                    uncodable[example.code == NO_CONCEPT] += 1
                elif spelling in composites:
                    pairs[set(composites[spelling].name.code.split("+")) == set(example.code.split("+"))] += 1
        self.ranker = ranker.model_copy(
            update={"composite_precision": _precision(pairs), "no_concept_precision": _precision(uncodable)}
        )

    def save(
        self,
        documents: Sequence[Document],
        folder: Path,
        credits: Iterable[str] = (),
        displays: Mapping[str, str] | None = None,
    ) -> None:
        """Layers that share concepts are given the same `displays`."""
        own, pooled = self.examples(documents)
        concepts = self._learn([*own, *self._as_examples(own)], [*pooled, *self._as_examples(pooled)])
        mentions = StoredMentions(mentions=sorted({(example.written, example.code) for example in own}))
        displays = {**learn_displays([*own, *pooled], self.senses), **(displays or {})}
        codes = sorted({name.code for name in concepts.names})
        concepts.terms = {code: self.terms[code] for code in codes if code in self.terms}
        concepts.displays = {code: self._display(code, displays) or self.terms[code] for code in codes}
        ranker = self.ranker or read_ranker(read_part(bundled.DEFAULT_MODEL / _LENDER))
        ranker = ranker.model_copy(update={"threshold": self.settings.threshold})
        save_clinical_linker(
            folder, self.layout, self.words, self._with_shortcuts(concepts, ranker), mentions, ranker, credits
        )

    def examples(self, documents: Sequence[Document]) -> tuple[list[Example], list[Example]]:
        """The coded mentions of the layer's own labels, and those of the pooled ones."""
        labels, pooled_labels = self.settings.labels, self.settings.pooled_labels
        found = examples_in(documents, labels and (*labels, *pooled_labels), self.abbreviations, self.tags)
        recoded = self.usual.recoded(found)
        own = [example for example in recoded if example.label in labels or not labels]
        return own, [example for example in recoded if example.label in pooled_labels]

    def _learn(self, own: Sequence[Example], pooled: Sequence[Example]) -> LearntConcepts:
        listed = self.listed
        if self.settings.needs_spanish_name:
            named = self.spanish_names.keys() | {example.code for example in [*own, *pooled]}
            listed = [name for name in listed if name.code in named]
        concepts = learn_concepts(own, pooled, listed, self.senses)
        concepts.further_codes = sorted(self.further_codes.intersection(name.code for name in listed))
        return concepts

    def _display(self, code: str, learnt: Mapping[str, str]) -> str:
        """A model-written name, or else those of a composite's parts, or else a mention."""
        if code in self.spanish_names:
            return self.spanish_names[code][0]
        parts = [self._display(part, learnt) for part in code.split("+")] if "+" in code else [""]
        if all(parts):
            return " + ".join(parts)
        return self.corpus_names.get(code) or learnt.get(code, "")

    def _as_examples(self, examples: Sequence[Example]) -> list[Example]:
        """The model-written displays of these codes. They were written from the whole corpus, so no fold gets them."""
        codes = dict.fromkeys(example.code for example in examples if example.code in self.corpus_names)
        known = {(example.code, spelling_of(example.text)) for example in examples}
        names = [(code, self.corpus_names[code]) for code in codes]
        return [
            Example(-1, "", name, name, name, code) for code, name in names if (code, spelling_of(name)) not in known
        ]

    def _listed_names(self, lists: Sequence[Terminology]) -> Iterator[Name]:
        """A list's terms, after their Spanish names. A term with the senses of an earlier name is left out."""
        seen: set[tuple[str, object]] = set()
        for terms in lists:
            for code, term in terms.terms:
                for text in (*self.spanish_names.get(code, ()), term):
                    key = self.senses.of(text)
                    sameness = (code, frozenset(key.split()))
                    if key and (code, text) not in seen and (text != term or sameness not in seen):
                        seen |= {sameness, (code, text)}
                        yield Name(code, text, key, source=terms.source)

    def _folds(self, documents: Sequence[Document]) -> Iterator[tuple[StoredConcepts, list[Example]]]:
        own, pooled = self.examples(documents)
        numbers = sorted({example.document for example in own})
        Random(self.seed).shuffle(numbers)
        for fold in range(min(self.settings.folds, len(numbers))):
            held = set(numbers[fold :: self.settings.folds])
            kept = ([example for example in side if example.document not in held] for side in (own, pooled))
            concepts = as_stored(self._learn(next(kept), next(kept)))
            yield concepts, list(dict.fromkeys(example for example in own if example.document in held))

    def _trials(self, concepts: StoredConcepts, held: Sequence[Example]) -> Iterator[Trials]:
        spelt = [(spelling_of(example.text), example.code) for example in held]
        asked = [(SenseQuery(spelling, self.senses.of_words(spelling.split())), code) for spelling, code in spelt]
        asked = [(query, code) for query, code in asked if query.senses]
        if asked and (candidates := describe([query for query, _ in asked], Inventory(concepts, self.senses.tables))):
            yield Trials(candidates, [code for _, code in asked])

    def _with_shortcuts(self, learnt: LearntConcepts, ranker: StoredRanker) -> StoredConcepts:
        """With what every run would otherwise work out again."""
        concepts = as_stored(learnt)
        linker = ClinicalLinker(self.senses, concepts, ranker, GivenTerms(), self.abbreviations)
        near = {sense: linker.inventory.spelt_nearly_as(sense) for sense in concepts.columns.senses}
        concepts.near_spellings = PackedTable.of(
            {sense: json.dumps(others) for sense, others in near.items() if others}
        )
        concepts.sure_answers = linker.answers(SURE).to_store()
        return concepts


def _precision(outcomes: Counter[bool]) -> float:
    """There are few outcomes, so they are added to five made-up ones, of which three are right."""
    return round((outcomes[True] + 3) / (outcomes.total() + 5), 3)
