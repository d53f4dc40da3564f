"""Training a linker. Its ranker and threshold are set by k-fold cross-validation over the training documents."""

import logging
import shutil
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from rebotica import bundled
from rebotica.document import Document
from rebotica.errors import require
from rebotica.formats.records import write_record
from rebotica.linking import codes
from rebotica.linking.candidates import Candidate
from rebotica.linking.keys import read_groups, same_name, term_key
from rebotica.linking.lexicon import Lexicon, Sense, learn_senses
from rebotica.linking.linker import Linker
from rebotica.linking.matcher import Matcher
from rebotica.linking.queries import DocumentQueries, Query
from rebotica.linking.ranking import BIAS, Features
from rebotica.linking.sources.terms import Term, Terminology
from rebotica.linking.stored import KIND, LINKER_FILE, MATCHER, LinkerLayout, StoredLinker, TermList
from rebotica.parts import seal_part
from rebotica.recipes.linker import LinkerSettings
from rebotica.runtime import OnnxScorer
from rebotica.text.abbreviations import find_abbreviations
from rebotica.training.data import workplace
from rebotica.training.pairs import PairMaker, with_typo
from rebotica.training.word_lists import as_spanish

log = logging.getLogger("rebotica")
_MADE_UP_QUERIES = 1200
_MADE_UP_WEIGHT = 0.3
# At an F1 near 0.9, a wrong code takes from it about this share of what a right one adds.
_WRONG_CODE_COST = 0.82
_REGULARISATION = 3.0
_BPOOL_SETTINGS = {"characters", "hidden", "dropout", "learning_rate", "epochs"}


class Trial(NamedTuple):
    """A held-out mention's candidates. One that was made up from a list trains the ranker, but not the threshold."""

    rows: list[Features]
    right: list[bool]
    is_real: bool


class LinkerTraining:
    def __init__(self, settings: LinkerSettings, lists: Sequence[Terminology], seed: int, work: Path) -> None:
        self.settings, self.seed, self.work = settings, seed, work
        self.layout = LinkerLayout.model_validate(settings.model_dump())
        self.lists = [TermList.of(terminology) for terminology in lists]
        self.glossary = read_groups(bundled.GLOSSARY.read_text(encoding="utf-8")) if settings.glossary else []
        self.calibration: dict[str, object] = {}

    def calibrate(self, documents: Sequence[Document]) -> None:
        """Learn how far to trust a match, from mentions that each fold's lexicon and Bpool have not seen."""
        folds = min(self.settings.folds, len(documents))
        if self.settings.method == "exact" or folds < 2 or not (self.lists or learn_senses(documents)):
            return
        require("sklearn", "train")
        from sklearn.model_selection import KFold

        trials: list[Trial] = []
        agreement: Counter[bool] = Counter()
        for fold, (kept, held) in enumerate(KFold(folds, shuffle=True, random_state=self.seed).split(documents)):
            stored = self._learn([documents[position] for position in kept])
            terms = [term for terms in self.lists for term in terms.terms]
            unseen = {term for term in terms if zlib.crc32(term_key(term.text).encode()) % folds == fold}
            seen = [term for term in terms if term not in unseen]
            network = self._bpool(f"Bpool, fold {fold + 1} of {folds}", stored.senses, seen)
            linker = Linker(self.layout, stored, Matcher(OnnxScorer(network)) if network else None)
            for position in held:
                trials += _real_trials(linker, find_abbreviations(documents[position]), agreement)
            trials += _made_up_trials(linker, sorted(unseen), _MADE_UP_QUERIES // folds, Random(self.seed + fold))
        weights = _fit_weights(trials)
        precision = (agreement[True] + 1) / (agreement.total() + 1)
        self.calibration = {
            "weights": weights,
            "threshold": _threshold(trials, weights),
            "lexicon_precision": precision,
        }

    def save(self, documents: Sequence[Document], folder: Path) -> None:
        stored = self._learn(documents).model_copy(update=self.calibration)
        terms = [term for terms in self.lists for term in terms.terms]
        folder.mkdir(parents=True, exist_ok=True)
        if stored.weights and (network := self._bpool("Bpool", stored.senses, terms)):
            shutil.copyfile(network, folder / MATCHER)
        write_record(folder / LINKER_FILE, stored)
        seal_part(folder, KIND, self.layout)

    def _learn(self, documents: Sequence[Document]) -> StoredLinker:
        senses = learn_senses(documents)
        shares = substance_shares({sense.code for sense in senses}, self.lists)
        return StoredLinker(senses=senses, lists=self.lists, glossary=self.glossary, substance_shares=shares)

    def _bpool(self, name: str, senses: Sequence[Sense], listed: Sequence[Term]) -> Path | None:
        if self.settings.method not in ("bpool", "mix"):
            return None
        require("torch", "train")
        from rebotica.training.bpool import train_bpool

        learnt, settings = Lexicon(senses).terminology().terms, self.settings.model_dump(include=_BPOOL_SETTINGS)
        path = workplace(self.work, "bpool", settings, self.seed, learnt, listed) / MATCHER
        if not path.exists():
            train_bpool(name, self.settings, PairMaker(learnt, listed), self.seed, path)
        return path


def substance_shares(learnt: set[str], lists: Sequence[TermList]) -> dict[str, float]:
    """By family of ids. Where a list gives a name several ids and the corpus uses one, the others are products."""
    products = {code for terms in lists for code in terms.products}
    by_name: dict[str, set[str]] = defaultdict(set)
    for terms in lists:
        for term in terms.terms:
            by_name[term.text.lower()].add(term.code)
    for named in by_name.values():
        products |= named - learnt if named & learnt else set()
    as_substance, as_product = (Counter(map(codes.family, found)) for found in (learnt, products - learnt))
    return {
        family: round((as_substance[family] + 1) / (as_substance[family] + as_product[family] + 2), 3)
        for family in sorted(as_substance | as_product)
    }


def _real_trials(linker: Linker, document: Document, agreement: Counter[bool]) -> Iterator[Trial]:
    names = DocumentQueries(document, linker.glossary)
    for text, label, code in dict.fromkeys(
        (mention.text, mention.label, mention.code) for mention in document.mentions
    ):
        if known := linker.lexicon.look_up(text):
            agreement[known[0][0].code == code] += 1
        elif label not in linker.settings.uncoded_labels and linker.stored.senses:
            yield _trial(linker, linker.retriever(names.queries(text)), label, {code or ""}, is_real=True)


def _made_up_trials(linker: Linker, terms: Sequence[Term], count: int, random: Random) -> Iterator[Trial]:
    """Listed terms respelt. Half are then taken off the lists, which teaches the ranker to decline a near miss."""
    for term in random.sample(terms, min(count, len(terms))):
        written, key = as_spanish(term.text), term_key(term.text)
        query = Query.of(with_typo(written, random) if random.random() < 0.4 else written, linker.keys)
        candidates = linker.retriever([query]) if query.key else []
        right = {term.code} | {found.term.code for found in candidates if same_name(key, found.term.key)}
        if random.random() < 0.5:
            candidates = [found for found in candidates if found.term.code not in right]
        yield _trial(linker, candidates, "", right, is_real=False)


def _trial(linker: Linker, candidates: Sequence[Candidate], label: str, right: set[str], is_real: bool) -> Trial:
    described = [pair for pair in linker.ranker.describe(candidates, label) if not linker.ranker.is_ruled_out(pair[0])]
    return Trial([row for _, row in described], [found.term.code in right for found, _ in described], is_real)


def _fit_weights(trials: Sequence[Trial]) -> dict[str, float]:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    right = [is_right for trial in trials for is_right in trial.right]
    if len(set(right)) < 2:
        log.warning("Too few coded mentions and terms to learn approximate matching, so only equal names will link.")
        return {}
    columns = DictVectorizer()
    rows = columns.fit_transform([row for trial in trials for row in trial.rows]).toarray()
    weights = [1.0 if trial.is_real else _MADE_UP_WEIGHT for trial in trials for _ in trial.rows]
    fitted = LogisticRegression(C=_REGULARISATION, max_iter=1000).fit(rows, right, weights)
    values = [*fitted.coef_[0], fitted.intercept_[0]]
    return {name: round(float(value), 4) for name, value in zip([*columns.feature_names_, BIAS], values, strict=True)}


def _threshold(trials: Sequence[Trial], weights: dict[str, float]) -> float:
    """The one that earns most on real mentions."""
    answers = []
    for trial in trials:
        if trial.is_real and trial.rows and weights:
            odds = [weights[BIAS] + sum(weights[name] * value for name, value in row.items()) for row in trial.rows]
            answers.append((1 / (1 + np.exp(-max(odds))), trial.right[int(np.argmax(odds))]))

    def earnings(threshold: float) -> float:
        return sum(1 if is_right else -_WRONG_CODE_COST for sure, is_right in answers if sure >= threshold)

    thresholds = sorted((step / 20 for step in range(1, 19)), key=lambda threshold: abs(threshold - 0.5))
    return max(thresholds, key=earnings)
