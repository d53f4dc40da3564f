"""A hospital's own lists at work: their names are found in the notes, and get their codes."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from rebotica.document import SUBSTANCES, Concept, Document, Mention
from rebotica.layers import Layer, Layers, in_order
from rebotica.linking.formulary import listed
from rebotica.linking.formulary.listed import Choice, ListedNames, Name, choose
from rebotica.linking.formulary.presentations import Presentation, aside_in, split_name
from rebotica.terminology.cache import own_lists
from rebotica.terminology.index import TermIndex
from rebotica.terminology.systems import is_local
from rebotica.terminology.terms import Listed
from rebotica.text.folding import FUNCTION_WORDS
from rebotica.text.phrase_index import Phrase, Phrases, phrase_key
from rebotica.text.spans import Overlaps, keep_longest

_DRUG_LABEL = "NORMALIZABLES"
_LONGEST_PRESENTATION = 70
_LONGEST_NAME = 200
_END_OF_ITEM = re.compile(
    r"[\r\n;]|[.,]\s+(?![\d\s])(?!comp|c[aá]ps|vial|amp)|\s(?:y|e|o|más|cada|\+)\s", re.IGNORECASE
)
_NUMBER = re.compile(r" +\d+\b")
_ATC = re.compile(r"\b[A-Z]\d\d(?:[A-Z]{1,2}(?:\d\d)?)?\b")
_BETWEEN_INGREDIENTS = re.compile(r"[+/;]|,\s|\sy\s", re.IGNORECASE)
_SHOWN = 10
_CACHED = 4096
Step = Callable[[Document], Document]


def load_formulary(indexes: Sequence[TermIndex], layers: Layers, is_format_1: bool = False) -> "Formulary | None":
    """A format 1 model finds what it always found, so it takes only the local codes, and looks only for some."""
    lists = own_lists(indexes)
    if is_format_1:
        lists = [(source, [entry for entry in entries if is_local(entry.system)]) for source, entries in lists]
    lists = [(source, entries) for source, entries in lists if entries]
    return Formulary(lists, layers, is_format_1) if lists else None


class Formulary:
    def __init__(self, lists: Sequence[tuple[str, Sequence[Listed]]], layers: Layers, is_format_1: bool) -> None:
        self._layers = layers
        self._names = ListedNames(lists)
        self._is_format_1 = is_format_1
        self._phrases = Phrases({name.drug for names in self._names.by_drug.values() for name in names})
        self._is_known = lru_cache(_CACHED)(self._is_known_afresh)
        self._misspelt_as = lru_cache(_CACHED)(self._names.misspelt_as)
        self._by_code = {code: entry for (_, code), entry in reversed(self._names.entries.items())}
        rows = [(source, [entry._replace(place="") for entry in entries]) for source, entries in lists]
        self.identity = hashlib.sha256(ascii(rows).encode()).hexdigest()

    def find(self, document: Document) -> Document:
        """Add the listed drugs. A mention is the drug's name: its strength and form are the dose's business."""
        phrases = list(self._phrases.find(document))
        mentions = list(document.mentions)
        for layer in self._layers.chosen:
            if wanted := keep_longest(phrase for phrase in phrases if self._is_sought(phrase, document, layer)):
                others = [mention for mention in mentions if mention.layer != layer.name]
                own = [mention for mention in mentions if mention.layer == layer.name]
                mentions = others + self._joined(own, wanted, document, layer)
        return replace(document, mentions=in_order(mentions))

    def code(self, document: Document) -> Document:
        """A listed code comes before the linker's, which stays as the first runner-up."""
        starts = sorted({mention.start for mention in document.mentions if mention.layer == SUBSTANCES})
        next_start = dict(pairwise(starts))
        coded = []
        for mention in document.mentions:
            following = next_start.get(mention.start, 0)
            stop = following if following >= mention.end else len(document.text)
            coded.append(self._coded(mention, _after(document.text, mention.end, stop)))
        return replace(document, mentions=tuple(coded))

    def describe(self, document: Document, describe: Step) -> Document:
        """Ingredients and ATC codes as `describe` gives them without the list, unless the list has its own."""
        if not any(map(self._entry_of, document.mentions)):
            return describe(document)
        as_coded, as_linked = describe(document).mentions, describe(self._layers.link(document)).mentions
        mentions = []
        for mention, described, unlisted in zip(document.mentions, as_coded, as_linked, strict=True):
            if entry := self._entry_of(mention):
                ingredients, atc = self._contents(entry, unlisted, describe)
                described = replace(mention, ingredients=ingredients, atc=atc)
            mentions.append(described)
        return replace(document, mentions=tuple(mentions))

    def lookup(self, term: str, linked: Sequence[Concept]) -> list[Concept]:
        """The linkers' candidates with the list's: first those of this very name, and last those that are like it."""
        drug, rest = split_name(term.strip()[:_LONGEST_NAME])
        names = self._names.of(drug)
        choice = choose(names or self._misspelt_as(drug), Presentation.of(rest))
        first = [choice.concept] if choice.concept else list(choice.rivals)
        last = [name.concept(0.0) for name in (*names[:_SHOWN], *self._names.like(drug, _SHOWN))]
        best: dict[tuple[str, str], Concept] = {}
        for concept in (*(c for c in first if is_local(c.system)), *linked, *first, *last):
            best.setdefault((concept.system, concept.code), concept)
        return list(best.values())

    def name_of(self, code: str) -> str:
        return self._by_code[code].names[0] if code in self._by_code else ""

    def _is_sought(self, phrase: Phrase, document: Document, layer: Layer) -> bool:
        written = document.text[phrase.start : phrase.end]
        if phrase.key in FUNCTION_WORDS or len(written) < 2 or phrase.key.isdecimal():
            return False
        names = [name for name in self._names.by_drug[phrase.key] if (name.entry.layer or SUBSTANCES) == layer.name]
        if self._is_format_1:  # release 1 took codes with letters, and found nothing by them
            names = [name for name in names if name.entry.code.isdecimal()]
        said = Presentation.of(_after(document.text, phrase.end, len(document.text)))
        return any(name.is_written_as(written) and name.is_backed_by(said) for name in names)

    def _joined(
        self, found: Sequence[Mention], phrases: Sequence[Phrase], document: Document, layer: Layer
    ) -> list[Mention]:
        """A listed name replaces the pieces of it that the model found, but never a drug inside it."""
        overlaps = Overlaps((mention.start, mention.end) for mention in found)
        usual_label = _DRUG_LABEL if _DRUG_LABEL in layer.labels else min(layer.labels)
        added, dropped = [], set()
        for start, end, _ in phrases:
            met = [found[position] for position in overlaps.positions(start, end)]
            if any(self._stands_for(mention, document.text, start, end) for mention in met):
                continue
            dropped |= {mention for mention in met if not self._is_known(mention.text, mention.label)}
            added.append(Mention(start, end, usual_label, document.text[start:end], layer=layer.name))
        return [mention for mention in found if mention not in dropped] + added

    def _stands_for(self, mention: Mention, text: str, start: int, end: int) -> bool:
        """Whether it holds the listed name, or is a drug that lacks only the number of 'Adiro 100'."""
        if mention.start > start or end <= mention.end:
            return mention.start <= start
        return bool(_NUMBER.fullmatch(text, mention.end, end)) and self._is_known(mention.text, mention.label)

    def _is_known_afresh(self, text: str, label: str) -> bool:
        linker = self._layers.of(label).linker
        return any((concept.confidence or 0) >= linker.threshold for concept in linker.lookup(text)[:1])

    def _coded(self, mention: Mention, after: str) -> Mention:
        linked, choice = mention.concept, self._choice(mention, after)
        if choice.concept and (choice.concept.confidence or 0) >= self._layers.of(mention.label).linker.threshold:
            if linked and (linked.system, linked.code) == (choice.concept.system, choice.concept.code):
                return mention
            runners_up = (*filter(None, [linked]), *mention.candidates)
            return replace(mention, concept=choice.concept, candidates=runners_up)
        if linked and any((linked.code, linked.source) == (rival.code, rival.source) for rival in choice.rivals):
            linked = None  # the linker took one of the rows by chance
        return replace(mention, concept=linked, candidates=(*choice.rivals[:_SHOWN], *mention.candidates))

    def _choice(self, mention: Mention, after: str) -> Choice:
        drug, rest = split_name(mention.text[:_LONGEST_NAME])
        if not rest and (number := _NUMBER.match(after)) and self._names.of(drug + number[0]):
            drug += number[0]
        names = self._serving(self._names.of(drug), mention)
        if names or mention.concept:  # a name that the linker knows is no misspelling
            return choose(names, Presentation.of(rest + after)) if names else self._by_synonym(mention, after)
        choice = choose(self._serving(self._misspelt_as(drug), mention), Presentation.of(rest + after))
        return _less_sure(choice)

    def _by_synonym(self, mention: Mention, after: str) -> Choice:
        """A slip of the keys that the linker saw through, as it matched a term that the list has."""
        term = mention.concept.term if mention.concept else ""
        names = self._misspelt_as(mention.text[:_LONGEST_NAME])
        is_slip = bool(names) and phrase_key(term) != phrase_key(mention.text) and self._names.of(term) == names
        return _less_sure(choose(self._serving(names, mention), Presentation.of(after))) if is_slip else Choice()

    def _serving(self, names: Sequence[Name], mention: Mention) -> list[Name]:
        return [name for name in names if name.entry.layer in ("", mention.layer)]

    def _entry_of(self, mention: Mention) -> Listed | None:
        concept = mention.concept
        return self._names.entries.get((concept.system, concept.code)) if concept and is_local(concept.system) else None

    def _contents(self, entry: Listed, unlisted: Mention, describe: Step) -> tuple[tuple[str, ...], tuple[str, ...]]:
        known = unlisted
        if not known.ingredients and not known.atc and (name := entry.ingredient or aside_in(entry.names[0])):
            mention = Mention(0, len(name), unlisted.label, name, layer=unlisted.layer)
            (known,) = describe(self._layers.link(Document("", name, mentions=(mention,)))).mentions
        as_listed = tuple(filter(None, map(str.strip, _BETWEEN_INGREDIENTS.split(entry.ingredient.lower()))))
        return known.ingredients or as_listed, tuple(_ATC.findall(entry.atc)) or known.atc


def _after(text: str, start: int, stop: int) -> str:
    """What a note says of a drug, up to the end of that item of its list."""
    return _END_OF_ITEM.split(text[start : min(stop, start + _LONGEST_PRESENTATION)], maxsplit=1)[0]


def _less_sure(choice: Choice) -> Choice:
    return Choice(replace(choice.concept, confidence=listed.ONLY_PRODUCT)) if choice.concept else choice
