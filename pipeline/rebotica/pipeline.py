"""The one list of stages, which Python, the commands and the service all run."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import lru_cache, partial

from rebotica.abbreviations.definitions import find_abbreviations
from rebotica.abbreviations.mentions import ShortFormMentions
from rebotica.document import Concept, Document
from rebotica.errors import ReboticaError
from rebotica.manifest import CIE10
from rebotica.model import Model
from rebotica.options import Options
from rebotica.stage import Fills, Stage, in_batches
from rebotica.text.quantities import with_quantities
from rebotica.text.sentences import segment


def stages_of(model: Model, with_facts: bool = True) -> Iterator[Stage]:
    """In the order in which they run. A stage is there only if the model has its part and the run asks for it."""
    yield from _reading_stages(model)
    yield from _finding_stages(model, with_facts and model.options.facts)
    yield from _linking_stages(model)
    if model.options.facts:
        yield from _fact_stages(model)


def _reading_stages(model: Model) -> Iterator[Stage]:
    yield Stage.each("segment", Fills.TOKENS, segment)
    yield Stage.each("quantities", Fills.QUANTITIES, partial(with_quantities, grammar=model.grammar))
    if model.pos_tagger:
        yield Stage.each("parts of speech", Fills.PARTS_OF_SPEECH, model.pos_tagger)
    yield Stage.each("abbreviations", Fills.ABBREVIATIONS, find_abbreviations)
    yield Stage.each("senses", Fills.SENSES, model.abbreviations)


def _finding_stages(model: Model, for_facts: bool) -> Iterator[Stage]:
    yield Stage("recognize", Fills.MENTIONS, model.layers.recognize)
    is_vouched = model.corrections.vouches_for if model.corrections else None
    sought = model.abbreviations.inventory if model.finds_short_forms else None
    yield Stage.each("short forms", Fills.MENTIONS, ShortFormMentions(model.layers, sought, is_vouched))
    if model.medicines and model.finds_medicines:
        find = partial(model.medicines.find, layers=model.layers, for_facts=for_facts)
        yield Stage.each("registered names", Fills.MENTIONS, find)
    if model.diagnoses and for_facts and CIE10 in model.stored.manifest.parts:
        yield Stage.each("listed diagnoses", Fills.MENTIONS, partial(model.diagnoses.finder, layers=model.layers))
    if model.formulary:
        yield Stage.each("formulary names", Fills.MENTIONS, model.formulary.find)
    if model.word_lists:
        yield Stage("word lists", Fills.MENTIONS, model.word_lists)
    if model.corrections:
        yield Stage.each("corrected mentions", Fills.MENTIONS, model.corrections.mend_mentions)


def _linking_stages(model: Model) -> Iterator[Stage]:
    yield Stage("link", Fills.CODES, model.layers.link)
    if model.formulary:
        yield Stage.each("formulary codes", Fills.CODES, model.formulary.code)
    if model.corrections:
        yield Stage.each("corrected codes", Fills.CODES, model.corrections.mend_codes)


def _fact_stages(model: Model) -> Iterator[Stage]:
    if model.medicines:
        yield Stage.each("ingredients", Fills.FACTS, model.describe)
    if model.facts:
        yield Stage.each("sections", Fills.FACTS, model.facts.sections)
        yield Stage("context", Fills.FACTS, partial(model.facts.context, kind_of=model.kind_of))
    if model.facts and model.corrections:
        yield Stage.each("corrected facts", Fills.FACTS, model.corrections.mend_facts)
    if model.details and model.loinc:
        yield Stage.each("details", Fills.FACTS, model.details)
        yield Stage.each("LOINC", Fills.FACTS, model.loinc)
    if model.medicines:
        yield Stage.each("ATC", Fills.FACTS, model.map_atc)
    if model.diagnoses:
        yield Stage.each("diagnoses", Fills.FACTS, partial(model.diagnoses, kind_of=model.kind_of))
    if model.patients:
        yield Stage.each("lists", Fills.FACTS, model.patients.lists)


def run_stages(model: Model, documents: Sequence[Document], given: Collection[Fills] = ()) -> list[Document]:
    """`given` is what no stage may change: the documents have it already, or are to go without it."""
    batch = list(documents)
    for stage in stages_of(model, Fills.FACTS not in given):
        if stage.fills not in given:
            batch = stage.run(batch)
    has_facts = model.facts is not None and Fills.FACTS not in given
    return [replace(document, has_facts=has_facts or document.has_facts, quantities=None) for document in batch]


class Pipeline:
    """What `rebotica.load()` gives. Call it with a text."""

    def __init__(self, options: Options) -> None:
        self._model = Model(options)

    def __reduce__(self) -> tuple[object, tuple[Options, str]]:
        return _unpickle, (self._model.options, self._model.fingerprint())

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self._model.layers.chosen)

    def __call__(self, text: str, id: str = "") -> Document:
        if not isinstance(text, str):
            raise TypeError(f"A text must be a str, not {type(text).__name__}. For several texts, use pipe().")
        return run_stages(self._model, [Document(id, text)])[0]

    def pipe(
        self, texts: Iterable[str | tuple[str, str]] | Mapping[str, str], *, read_ahead: bool = False
    ) -> Iterator[Document]:
        """A document for each text or (id, text) pair, as it is asked for. A bare text's id is its position.

        A list, a dictionary or a column is annotated in batches, which is quicker. An iterator is so only with
        `read_ahead`, since its next text may not be there yet.
        """
        if isinstance(texts, str):
            raise TypeError("pipe() takes several texts. For one, call the pipeline itself.")
        if hasattr(texts, "columns"):
            raise TypeError("pipe() takes texts, not a table. Give frame['text'], or zip(frame['id'], frame['text']).")
        items = texts.items() if isinstance(texts, Mapping) else texts
        pairs = (item if isinstance(item, tuple) else (position, item) for position, item in enumerate(items))
        if read_ahead or isinstance(texts, Sized):
            return self._in_batches(pairs)
        return (self(text, str(name)) for name, text in pairs)

    def _in_batches(self, pairs: Iterable[tuple[object, str]]) -> Iterator[Document]:
        for batch in in_batches(pairs, lambda pair: len(pair[1]) if isinstance(pair[1], str) else 0):
            if all(isinstance(text, str) for _, text in batch):
                yield from run_stages(self._model, [Document(str(name), text) for name, text in batch])
            else:  # the texts before the faulty one are still given
                yield from (self(text, str(name)) for name, text in batch)

    def link(self, document: Document) -> Document:
        """The document with new codes, and facts if they were asked for, for the mentions that it has."""
        return run_stages(self._model, [document], given=[Fills.MENTIONS])[0]

    def lookup(self, term: str) -> list[Concept]:
        """The candidate concepts for a name, the likeliest first."""
        return self._model.lookup(term)

    def lookup_cie10(self, query: str) -> list[Concept]:
        """The CIE-10 codes, categories, blocks and chapters for some words, or for a code or its start."""
        return self._model.lookup_cie10(query)


@lru_cache(2)
def _unpickle(options: Options, fingerprint: str) -> Pipeline:
    """A pool sends the pipeline with every task, and its workers must not load the model for each."""
    pipeline = Pipeline(options)
    if pipeline._model.fingerprint() != fingerprint:
        raise ReboticaError("This pipeline was pickled with another model, terminology or list. Load it again.")
    return pipeline
