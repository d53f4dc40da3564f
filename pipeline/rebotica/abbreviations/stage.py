"""The stage that gives each short form of a document its senses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from rebotica import bundled
from rebotica.abbreviations.definitions import defined_forms, find_abbreviations
from rebotica.abbreviations.forms import FormIndex, shape_of
from rebotica.abbreviations.inventory import INVENTORY_FILE, KIND, ListedSense, StoredInventory
from rebotica.abbreviations.scorer import PossibleSense, SenseScorer, possible_senses
from rebotica.abbreviations.surroundings import NoteSurroundings
from rebotica.document import AbbreviationSense, Document, Mention, ShortForm, Token
from rebotica.formats.records import read_record
from rebotica.manifest import ABBREVIATIONS
from rebotica.parts import Part, read_part
from rebotica.text.folding import FUNCTION_WORDS, RECENT_WORDS, fold
from rebotica.text.sentences import segment

# Up to this length, a definition holds only for the same letter case: NA is not Na.
_CASED_LETTERS = 3


class Abbreviations:
    def __init__(self, inventory: StoredInventory) -> None:
        self.inventory = inventory
        self._by_shape: dict[str, list[ListedSense]] = defaultdict(list)
        for sense in inventory.senses:
            for shape in dict.fromkeys(fold(shape_of(form)) for form in (*sense.forms, *sense.word_forms)):
                self._by_shape[shape].append(sense)
        self._scorer = SenseScorer(inventory)
        self._without_context: dict[str, tuple[AbbreviationSense, ...]] = {}
        self._possible = lru_cache(RECENT_WORDS)(self._possible_senses)
        self._listed = FormIndex(self._by_shape, self._possible)

    def __call__(self, document: Document) -> Document:
        """Fills `short_forms`. The document has its tokens, and the definitions that it makes."""
        note, text, tokens = NoteSurroundings(document), document.text, document.tokens
        definitions = {_identity(form): long_form for form, long_form in reversed(defined_forms(document))}
        found = []
        for first, last in self._places(tokens, definitions):
            start, end = tokens[first].start, tokens[last].end
            definition = definitions.get(_identity(text[start:end]), "") if definitions else ""
            if senses := self._senses(note, first, last, text[start:end], definition):
                found.append(ShortForm(start, end, senses))
        return replace(document, short_forms=tuple(found))

    def read(self, document: Document) -> Document:
        """The same for a document that has passed no pipeline, such as one of a corpus."""
        return self(find_abbreviations(document if document.tokens else segment(document)))

    def of_name(self, name: str) -> Document:
        """A document whose one mention is the whole name, for a linker to look up."""
        return self(segment(Document("", name, mentions=(Mention(0, len(name), "", name),))))

    def _senses(
        self, note: NoteSurroundings, first: int, last: int, written: str, definition: str
    ) -> tuple[AbbreviationSense, ...]:
        if not definition and written in self._without_context:
            return self._without_context[written]
        possible = self._possible(written)
        if not (possible or definition) or (fold(written) in FUNCTION_WORDS and note.opens_sentence(first)):
            return ()
        senses = self._scorer.weigh(note, first, last, possible, definition)
        if not definition and not self._scorer.needs_context(possible):
            self._without_context[written] = senses
        return senses

    def _possible_senses(self, written: str) -> list[PossibleSense]:
        return possible_senses(written, self._by_shape.get(fold(shape_of(written)), ()))

    def _places(self, tokens: Sequence[Token], definitions: dict[str, str]) -> Iterator[tuple[int, int]]:
        """Of the listed forms and the defined ones. Where they overlap, the earlier wins, and then the longer."""
        unlisted = {shape for shape in map(fold, definitions) if shape and shape not in self._by_shape}
        found: Iterable[tuple[int, int, str]] = self._listed.find(tokens)
        if unlisted:
            defined = FormIndex(unlisted).find_once(tokens)
            found = sorted([*found, *defined], key=lambda place: (place[0], -place[1]))
        done = -1
        for first, last, _ in found:
            if first > done:
                done = last
                yield first, last


def load_abbreviations(part: Part) -> Abbreviations:
    if part.kind != KIND:
        raise part.unknown_kind()
    return Abbreviations(read_record(part.folder / INVENTORY_FILE, StoredInventory))


@cache
def shipped_abbreviations() -> Abbreviations:
    """For training, and for a linker that is loaded without its model."""
    return load_abbreviations(read_part(bundled.DEFAULT_MODEL / ABBREVIATIONS))


@lru_cache(RECENT_WORDS)
def _identity(form: str) -> str:
    shape = shape_of(form)
    return shape if len(shape) <= _CASED_LETTERS else fold(shape)
