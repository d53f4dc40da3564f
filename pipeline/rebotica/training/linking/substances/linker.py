"""Training a linker. Its confidences and threshold are set by k-fold cross-validation over the training documents."""

import shutil
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.document import Document
from rebotica.errors import require
from rebotica.formats.records import write_record
from rebotica.linking.storage import assemble_linker
from rebotica.linking.terms.lexicon import Lexicon, Sense, learn_senses
from rebotica.linking.terms.linker import TermLinker
from rebotica.linking.terms.matcher import Matcher
from rebotica.linking.terms.queries import Glossary
from rebotica.linking.terms.stored import (
    INDEXES_FILE,
    KIND,
    LINKER_FILE,
    MATCHER,
    LinkerLayout,
    StoredLinker,
    write_indexes,
)
from rebotica.medicines.stages import Medicines
from rebotica.parts import seal_part
from rebotica.recipes.linker import LinkerSettings
from rebotica.runtime import OnnxScorer
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import term_key
from rebotica.terminology.terms import Term, Terminology
from rebotica.training.linking.substances import lists as linker_lists
from rebotica.training.linking.substances.pairs import PairMaker
from rebotica.training.linking.substances.senses import learn_sense_codes, learnt_names
from rebotica.training.linking.substances.trials import TermTrials
from rebotica.training.recognizers.data import workplace

_MADE_UP_QUERIES = 1200
_BPOOL_SETTINGS = {"characters", "hidden", "dropout", "learning_rate", "epochs"}
_GUARDED_METHODS = ("features", "mix")
# A guarded linker's confidences are probabilities on every route, and a wrong code is worse than none.
_GUARDED_THRESHOLD = 0.6


class LinkerTraining:
    """`medicines` is what the finished linker will be given, so that the codes which it brings are calibrated too."""

    def __init__(
        self,
        settings: LinkerSettings,
        lists: Sequence[Terminology],
        seed: int,
        work: Path,
        medicines: Medicines | None = None,
        abbreviations: Abbreviations | None = None,
    ) -> None:
        self.settings, self.seed, self.work, self.medicines = settings, seed, work, medicines
        self.abbreviations = abbreviations or shipped_abbreviations()
        is_guarded = settings.method in _GUARDED_METHODS
        self.layout = LinkerLayout.model_validate(
            settings.model_dump() | {"strict_lexicon": True, "guarded": is_guarded}
        )
        self.calibration: dict[str, object] = {}
        self._unlearnt = self._from_resources()
        self._is_british = list(map(linker_lists.is_british, lists))
        self.lists = [linker_lists.without_uk_ids(terminology) for terminology in lists]
        self._indexes = list(map(self._index_of, self.lists))

    def calibrate(self, documents: Sequence[Document]) -> None:
        """Learn how far to trust a match, from mentions that each fold's lexicon and Bpool have not seen."""
        folds = min(self.settings.folds, len(documents))
        if self.settings.method == "exact" or folds < 2 or not (self.lists or learn_senses(documents)):
            return
        require("sklearn", "train")
        from sklearn.model_selection import KFold

        trials, terms = TermTrials(), self._listed_terms()
        documents = list(map(self.abbreviations.read, documents))
        for fold, (kept, held) in enumerate(KFold(folds, shuffle=True, random_state=self.seed).split(documents)):
            stored = self._learn([documents[position] for position in kept])
            unseen = {term for term in terms if zlib.crc32(term_key(term.text).encode()) % folds == fold}
            seen = [term for term in terms if term not in unseen]
            linker = self._linker(stored, self._bpool(f"Bpool, fold {fold + 1} of {folds}", stored.senses, seen))
            for position in held:
                trials.add_document(linker, documents[position])
            trials.add_made_up(linker, sorted(unseen), _MADE_UP_QUERIES // folds, Random(self.seed + fold))
        self.calibration = trials.calibration()
        if self.layout.guarded:
            self.calibration["threshold"] = _GUARDED_THRESHOLD

    def save(self, documents: Sequence[Document], folder: Path, credits: Iterable[str] = ()) -> None:
        stored = self._learn(list(map(self.abbreviations.read, documents))).model_copy(update=self.calibration)
        folder.mkdir(parents=True, exist_ok=True)
        if stored.weights and (network := self._bpool("Bpool", stored.senses, self._listed_terms())):
            shutil.copyfile(network, folder / MATCHER)
        write_record(folder / LINKER_FILE, stored)
        write_indexes(folder / INDEXES_FILE, self._held_indexes(stored))
        seal_part(folder, KIND, self.layout, credits)

    def _from_resources(self) -> StoredLinker:
        """The model-written lists, which the model then holds, so that a later edit of them cannot change it."""
        stored = StoredLinker(
            translations=linker_lists.read_translations(),
            rewrites=linker_lists.read_rewrites() if self.layout.guarded else (),
        )
        if self.settings.glossary:
            stored.glossary = linker_lists.read_glossary()
            stored.glossary_entries = Glossary(stored.glossary, stored.keys).entries
            stored.no_concept = linker_lists.read_no_concept() if self.layout.guarded else None
        return stored

    def _index_of(self, terminology: Terminology) -> TermIndex:
        if self.layout.guarded and not terminology.own:
            terminology = linker_lists.with_plainer_names(terminology)
        # Its faults have been reported, and they name paths of this machine.
        terminology = replace(terminology, terms=list(dict.fromkeys(terminology.terms)), problems=[], inactive=set())
        return TermIndex.build(terminology, self._unlearnt.keys)

    def _learn(self, documents: Sequence[Document]) -> StoredLinker:
        senses = learn_senses(documents)
        substances = {name for group in self._unlearnt.glossary for name in group}
        learnt: dict[str, object] = {
            "senses": senses,
            "substance_shares": linker_lists.substance_shares({sense.code for sense in senses}, self.lists),
        }
        if self.settings.glossary and self.layout.guarded:
            inventory = self.abbreviations.inventory
            learnt["sense_codes"] = learn_sense_codes(inventory, documents, Lexicon(senses), substances)
        return self._unlearnt.model_copy(update=learnt)

    def _held_indexes(self, stored: StoredLinker) -> list[TermIndex]:
        """dm+d's British wording names a concept only where nothing else does."""
        lexicon = Lexicon(stored.senses)
        learnt = lexicon.terminology()
        learnt.terms += learnt_names(stored.sense_codes, lexicon)
        ordered = [*zip(self._is_british, self._indexes, strict=True), (False, TermIndex.build(learnt, stored.keys))]
        return [index for _, index in sorted(ordered, key=lambda pair: pair[0])]

    def _linker(self, stored: StoredLinker, network: Path | None) -> TermLinker:
        matcher = Matcher(OnnxScorer(network)) if network else None
        return assemble_linker(
            self.layout, stored, self._held_indexes(stored), (), matcher, self.medicines, self.abbreviations
        )

    def _listed_terms(self) -> list[Term]:
        return [term for terminology in self.lists for term in dict.fromkeys(terminology.terms)]

    def _bpool(self, name: str, senses: Sequence[Sense], listed: Sequence[Term]) -> Path | None:
        if self.settings.method not in ("bpool", "mix"):
            return None
        require("torch", "train")
        from rebotica.training.linking.substances.bpool import train_bpool

        learnt, settings = Lexicon(senses).terminology().terms, self.settings.model_dump(include=_BPOOL_SETTINGS)
        path = workplace(self.work, "bpool", settings, self.seed, learnt, listed) / MATCHER
        if not path.exists():
            train_bpool(name, self.settings, PairMaker(learnt, listed), self.seed, path)
        return path
