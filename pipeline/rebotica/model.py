"""A model in memory: the parts of its folder that a run asks for, and the user's own lists."""

import hashlib
import heapq
from functools import cache
from typing import TYPE_CHECKING, Any

from rebotica import bundled
from rebotica.abbreviations.inventory import StoredInventory
from rebotica.abbreviations.stage import Abbreviations, load_abbreviations
from rebotica.document import LOINC, SUBSTANCES, Concept, Document, Kind, Mention
from rebotica.errors import ReboticaError
from rebotica.layers import Layer, Layers, Recognizer
from rebotica.linking.storage import load_linker
from rebotica.manifest import (
    ABBREVIATIONS,
    CIE10,
    CORRECTIONS,
    FACTS,
    MEASUREMENTS,
    MEDICINES,
    PATIENTS,
    POS_TAGGER,
    QUANTITIES,
    open_model,
)
from rebotica.options import ALL_LAYERS, Options
from rebotica.part_loader import PartLoader
from rebotica.parts import Part, checksum
from rebotica.recognizers.lists.gazetteer import GazetteerRecognizer
from rebotica.recognizers.lists.word_lists import WordLists
from rebotica.recognizers.storage import load_recognizer
from rebotica.terminology import systems
from rebotica.terminology.cache import check_indexes, side_rows
from rebotica.terminology.index import TermIndex
from rebotica.text.pos import PosTagger
from rebotica.text.quantities import read_grammar

if TYPE_CHECKING:  # each is imported only by a run that needs it
    from rebotica.corrections.mending import Corrections
    from rebotica.facts.details.stage import Details
    from rebotica.facts.patient_part import PatientPart
    from rebotica.facts.stages import Facts
    from rebotica.linking.formulary.stages import Formulary
    from rebotica.mapping.diagnoses import Diagnoses
    from rebotica.mapping.loinc import LoincMapper
    from rebotica.medicines.stages import Medicines

# The format of each earlier release's models. Their runs go on, unless they ask for what this release has changed.
_RELEASE_OF_FORMAT = {1: "0.1.0", 2: "0.2.0"}


class Model:
    def __init__(self, options: Options, shared: dict[object, Any] | None = None) -> None:
        """Models whose options differ only in their layers may have one `shared`, and then load each part once."""
        self.options = options
        self.stored = open_model(options.model or bundled.DEFAULT_MODEL)
        self._kind_of_label = cache(self.stored.manifest.kind_of)
        self._parts = PartLoader(self.stored, {} if shared is None else shared)
        self._recognizers: dict[str, Recognizer] = {}
        self.terminologies: list[TermIndex] = []
        names = self._layer_names()
        has_substances = SUBSTANCES in names
        self._quantities = self._parts.own_or_default(QUANTITIES)
        self.grammar = read_grammar(self._quantities.folder)
        self.pos_tagger = PosTagger(self._parts.own(POS_TAGGER).folder) if self._parts.has(POS_TAGGER) else None
        # A model without medicines of its own borrows them for facts alone, so that it finds what it always found.
        self.finds_medicines = has_substances and (self._parts.has(MEDICINES) or options.medicines is not None)
        self.medicines = None
        if self.finds_medicines or (options.facts and has_substances):
            self.medicines = self._load_medicines()
        self.abbreviations, self.finds_short_forms = self._load_abbreviations()
        self.layers = Layers([self._load_layer(name) for name in names], options.runners_up, self._kind_of_label)
        check_indexes(self.terminologies)
        self.word_lists = WordLists(options.gazetteer, self.layers) if options.gazetteer else None
        self.formulary = self._load_formulary()
        self.corrections = self._load_corrections() if self._parts.has(CORRECTIONS) else None
        self.facts = self._load_facts() if options.facts else None
        self.diagnoses = self._load_diagnoses() if options.facts and self.has_kind("finding", "procedure") else None
        self.patients = self._load_patients() if options.facts and options.for_records else None
        self.details: Details | None = None
        self.loinc: LoincMapper | None = None
        if options.facts:
            self.details, self.loinc = self._load_details()

    @property
    def labels(self) -> list[str]:
        listed = self.word_lists.lists if self.word_lists else {}
        return sorted({label for layer in self.layers.chosen for label in layer.labels}.union(listed))

    @property
    def release(self) -> str:
        """The earliest release that gives these results, so that the runs which it began go on."""
        if self.facts or (self.stored.format_1_identity and (self.medicines or self.formulary)):
            return bundled.RELEASE
        return _RELEASE_OF_FORMAT.get(self.stored.manifest.format_version, bundled.RELEASE)

    def kind_of(self, mention: Mention) -> Kind:
        """An unknown label is never taken for a drug, though a medicine's own name is one under any label."""
        kind = self._kind_of_label(mention.label)
        return "substance" if kind == "other" and mention.ingredients else kind

    def has_kind(self, *kinds: Kind) -> bool:
        return any(self._kind_of_label(label) in kinds for label in self.labels)

    def load_diagnoses(self) -> "Diagnoses":
        """For a search of CIE-10 in any run. Where the run has no need of it, it is no part of the fingerprint."""
        return self.diagnoses or self._diagnoses_of(self._parts.for_search(CIE10))

    def describe(self, document: Document) -> Document:
        """With each substance's ingredients, its Spanish name and the ATC code of its usual route."""
        if self.medicines and self.formulary:
            return self.formulary.describe(document, self.medicines)
        return self.medicines.describe(document, self.layers) if self.medicines else document

    def map_atc(self, document: Document) -> Document:
        """With the ATC codes that follow from each drug's ingredients and route."""
        if self.medicines and self.formulary:
            return self.formulary.map_atc(document, self.medicines)
        return self.medicines.map_atc(document) if self.medicines else document

    def name_of(self, code: str) -> str:
        knowing = [self.formulary, *(layer.linker for layer in self.layers.chosen), self.corrections]
        return next(filter(None, (source.name_of(code) for source in knowing if source)), "")

    def lookup(self, term: str) -> list[Concept]:
        """Each linker's own order stands, since its answer need not be its most confident candidate."""
        ranked = [layer.linker.lookup(term.strip()) for layer in self.layers.chosen]
        concepts = list(heapq.merge(*ranked, key=lambda concept: -(concept.confidence or 0)))
        if self.formulary:
            concepts = self.formulary.lookup(term, concepts)
        return self.corrections.lookup(term, concepts) if self.corrections else concepts

    def lookup_cie10(self, query: str) -> list[Concept]:
        entries = self.load_diagnoses().classification.search(query)
        return [Concept(code, name, source="CIE-10", system=systems.CIE10, display=name) for code, name in entries]

    def displaced(self, document: Document) -> list[Mention]:
        """The gazetteer matches that longer ones displaced."""
        used = [*self._recognizers.values(), self.word_lists and self.word_lists.recognizer]
        gazetteers = [recognizer for recognizer in used if isinstance(recognizer, GazetteerRecognizer)]
        return [mention for gazetteer in gazetteers for mention in gazetteer.overlaps(document)]

    def fingerprint(self) -> str:
        """Equal for models that give equal results, wherever their files lie."""
        lists = self.word_lists.lists if self.word_lists else {}
        thresholds = [layer.linker.threshold for layer in self.layers.chosen]
        if self.release == _RELEASE_OF_FORMAT[1]:
            about: tuple[object, ...] = (self.stored.format_1_identity, thresholds[0], lists)
        else:
            layers = [(layer.name, sorted(layer.labels)) for layer in self.layers.chosen]
            borrowed = self._parts.borrowed if self.release == bundled.RELEASE else []
            parts = [part.record.model_dump_json() for part in (*self._parts.used, *borrowed)]
            files = [checksum(path) for path in (self.options.medicines, *self.options.cues) if path]
            files += [self.formulary.identity] if self.formulary else []
            about = (layers, parts, thresholds, lists, files, self.options.facts)
        digest = hashlib.sha256(ascii(about).encode())
        for index in self.terminologies:
            digest.update(ascii((index.source, index.own)).encode())
            for name in ("rows", "inactive", "products"):
                digest.update(index.arrays[name].tobytes())
        return digest.hexdigest()

    def _layer_names(self) -> list[str]:
        """In the model's own order, however they were asked for."""
        manifest, asked = self.stored.manifest, self.options.layers
        if unknown := [name for name in asked if name not in (*manifest.layers, ALL_LAYERS)]:
            raise ReboticaError(
                f"The model has no layer {unknown[0]!r}. Give --layers some of: {', '.join(manifest.layers)}; or all."
            )
        return [name for name in manifest.layers if ALL_LAYERS in asked or name in (asked or manifest.default_layers)]

    def _load_layer(self, name: str) -> Layer:
        entry, options = self.stored.manifest.layers[name], self.options
        if entry.recognizer == MEASUREMENTS:
            return self._load_measurements(name, entry.labels[0])
        if entry.recognizer not in self._recognizers:
            self._recognizers[entry.recognizer] = self._parts.once(load_recognizer, self._parts.own(entry.recognizer))
        medicines = self.medicines if name == SUBSTANCES and self.finds_medicines else None
        part = self._parts.own(entry.linker)
        arguments = (options.terminologies, options.semantic_tags, medicines, self.abbreviations, entry.semantic_tags)
        linker, given = self._parts.once(load_linker, part, *arguments, layer=name)
        self.terminologies += given
        if options.threshold is not None:
            linker.threshold = options.threshold
        tags = entry.semantic_tags or part.record.settings.get("semantic_tags", ())  # where release 2 kept them
        return Layer(name, frozenset(entry.labels), self._recognizers[entry.recognizer], linker, tuple(tags))

    def _load_abbreviations(self) -> tuple[Abbreviations, bool]:
        """With them, whether they are the model's own. Borrowed ones add no mention to what its corpus taught it."""
        if self.stored.format_1_identity:
            return Abbreviations(StoredInventory()), False
        is_own = self._parts.has(ABBREVIATIONS)
        if not is_own:
            from rebotica.linking.release_2 import migrated_inventory

            linkers = [self.stored.part(entry.linker) for entry in self.stored.manifest.layers.values()]
            medicines = self.stored.part(MEDICINES) if self._parts.has(MEDICINES) else None
            if inventory := migrated_inventory(linkers, medicines):
                return Abbreviations(inventory), True
        return self._parts.once(load_abbreviations, self._parts.own_or_default(ABBREVIATIONS)), is_own

    def _load_measurements(self, name: str, label: str) -> Layer:
        from rebotica.measurements.layer import MeasurementLinker, MeasurementRecognizer
        from rebotica.measurements.measures import load_measures

        measures = self._parts.once(load_measures, self._parts.own(MEASUREMENTS))
        return Layer(name, frozenset([label]), MeasurementRecognizer(measures, label), MeasurementLinker(measures))

    def _load_details(self) -> tuple["Details", "LoincMapper"]:
        from rebotica.facts.details.stage import Details
        from rebotica.mapping.loinc import LoincMapper
        from rebotica.measurements.measures import load_measures

        measures = self._parts.once(load_measures, self._parts.own_or_default(MEASUREMENTS))
        mapper = LoincMapper(measures, side_rows(self.terminologies, LOINC))
        own_phrases = self.facts.detail_phrases if self.facts else []
        return Details(self._quantities, measures, self.kind_of, own_phrases), mapper

    def _load_medicines(self) -> "Medicines":
        from rebotica.medicines.storage import load_medicines

        return self._parts.once(load_medicines, self._parts.own_or_default(MEDICINES), self.options.medicines)

    def _load_formulary(self) -> "Formulary | None":
        if not any(index.own for index in self.terminologies):
            return None
        from rebotica.linking.formulary.stages import load_formulary

        return load_formulary(self.terminologies, self.layers, bool(self.stored.format_1_identity))

    def _load_diagnoses(self) -> "Diagnoses":
        return self._diagnoses_of(self._parts.own_or_default(CIE10))

    def _diagnoses_of(self, part: Part) -> "Diagnoses":
        from rebotica.mapping.cie10.storage import load_diagnoses

        return self._parts.once(load_diagnoses, part, self.terminologies, self.abbreviations)

    def _load_corrections(self) -> "Corrections":
        from rebotica.corrections.storage import load_corrections

        return load_corrections(self._parts.own(CORRECTIONS), self.layers)

    def _load_patients(self) -> "PatientPart":
        from rebotica.facts.patient_part import PatientPart

        return PatientPart(self._parts.own_or_default(PATIENTS))

    def _load_facts(self) -> "Facts":
        """Release 2's rules give way to the default model's network, and only what a user added to them is kept."""
        from rebotica.facts import release_2
        from rebotica.facts.storage import load_facts

        part = self._parts.own_or_default(FACTS)
        if part.kind != release_2.KIND:
            return self._parts.once(load_facts, part, self.options.cues)
        return load_facts(self._parts.default(FACTS), self.options.cues, earlier=part)
