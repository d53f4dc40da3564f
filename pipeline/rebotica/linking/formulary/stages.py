"""A hospital's own lists at work: their names are found in the notes, and get their codes."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from rebotica.document import Concept, Document, Mention, Token, changed
from rebotica.layers import Layer, Layers, in_order
from rebotica.linking.formulary import listed
from rebotica.linking.formulary.listed import Choice, FormularyName, ListedNames, choose
from rebotica.linking.formulary.presentations import Presentation, aside_in, split_name
from rebotica.linking.formulary.words import FORM_AND_ROUTE, ITEM_ENDS
from rebotica.manifest import CORRECTIONS
from rebotica.medicines.medicine import CHEMICAL, Contents
from rebotica.terminology.cache import own_lists
from rebotica.terminology.index import TermIndex
from rebotica.terminology.systems import SIDE_SYSTEMS, is_local
from rebotica.terminology.terms import Listed
from rebotica.text.folding import FUNCTION_WORDS, fold
from rebotica.text.phrase_index import Phrase, Phrases, phrase_key
from rebotica.text.quantities import quantities_of
from rebotica.text.spans import Overlaps, keep_longest

if TYPE_CHECKING:
    from rebotica.medicines.stages import Medicines

_MOST_TOKENS = 16
_LONGEST_NAME = 200
_NUMBER = re.compile(r"\s+\d+\b")
_ATC = re.compile(r"\b[A-Z]\d\d(?:[A-Z]{1,2}(?:\d\d)?)?\b")
_BETWEEN_INGREDIENTS = re.compile(r"[+/;]|,\s|\sy\s", re.IGNORECASE)
_SHOWN = 10
_CACHED = 4096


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
        starts = sorted({m.start for m in document.mentions if self._layers.kind_of(m.label) == "substance"})
        next_start = dict(pairwise(starts))
        coded = []
        for mention in document.mentions:
            following = next_start.get(mention.start, 0)
            stop = following if following >= mention.end else len(document.text)
            coded.append(self._coded(mention, _after(document, mention.end, stop)))
        return replace(document, mentions=tuple(coded))

    def describe(self, document: Document, medicines: "Medicines") -> Document:
        """The stage that gives ingredients: those of the drug that the note names, or else those of its row.

        A row that a person chose outweighs the name.
        """
        unlisted = [
            _as_linked(mention) if self._entry_of(mention.concept) else mention for mention in document.mentions
        ]
        described = medicines.describe(replace(document, mentions=tuple(unlisted)), self._layers).mentions
        mentions = []
        for mention, known in zip(document.mentions, described, strict=True):
            if entry := self._entry_of(mention.concept):
                is_chosen = mention.concept and mention.concept.source == CORRECTIONS
                is_named = (known.ingredients or known.atc) and not is_chosen
                ingredients, atc = (known.ingredients, known.atc) if is_named else _contents(entry, medicines)
                known = changed(known, concept=mention.concept, ingredients=ingredients, atc=atc)
            mentions.append(known)
        return replace(document, mentions=tuple(mentions))

    def map_atc(self, document: Document, medicines: "Medicines") -> Document:
        """The stage that gives ATC codes. A row's own code comes before its ingredients'."""
        mentions = []
        for mention in medicines.map_atc(document).mentions:
            entry = self._entry_of(mention.concept)
            if entry and (atc := _atc_in(entry)):
                mention = changed(mention, atc=atc, series=tuple(changed(each, atc=atc) for each in mention.series))
            mentions.append(mention)
        return replace(document, mentions=tuple(mentions))

    def lookup(self, term: str, linked: Sequence[Concept]) -> list[Concept]:
        """The linkers' candidates with the list's: first those of this very name, and last those that are like it."""
        drug, rest = split_name(term.strip()[:_LONGEST_NAME])
        names = _coding(self._names.of(drug))
        choice = choose(names or _coding(self._misspelt_as(drug)), Presentation.of(rest))
        first = [choice.concept] if choice.concept else list(choice.rivals)
        last = [name.concept(0.0) for name in (*names[:_SHOWN], *_coding(self._names.like(drug, _SHOWN)))]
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
        names = [name for name in self._names.by_drug[phrase.key] if self._is_of(name.entry, layer)]
        if self._is_format_1:  # release 1 took codes with letters, and found nothing by them
            names = [name for name in names if name.entry.code.isdecimal()]
        said = Presentation.of(_after(document, phrase.end, len(document.text)))
        return any(name.is_written_as(written) and name.is_backed_by(said) for name in names)

    def _joined(
        self, found: Sequence[Mention], phrases: Sequence[Phrase], document: Document, layer: Layer
    ) -> list[Mention]:
        """A listed name replaces the pieces of it that the model found, but never a drug inside it."""
        overlaps = Overlaps((mention.start, mention.end) for mention in found)
        usual_label = CHEMICAL if CHEMICAL in layer.labels else min(layer.labels)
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
            return changed(mention, concept=choice.concept, candidates=runners_up)
        if linked and any((linked.code, linked.source) == (rival.code, rival.source) for rival in choice.rivals):
            linked = None  # the linker took one of the rows by chance
        return changed(mention, concept=linked, candidates=(*choice.rivals[:_SHOWN], *mention.candidates))

    def _choice(self, mention: Mention, after: str) -> Choice:
        drug, rest = split_name(mention.text[:_LONGEST_NAME])
        if not rest and (number := _NUMBER.match(after)) and self._names.of(f"{drug} {number[0].strip()}"):
            drug = f"{drug} {number[0].strip()}"
        names = self._serving(self._names.of(drug), mention)
        if names or mention.concept:  # a name that the linker knows is no misspelling
            return choose(names, Presentation.of(rest + after)) if names else self._by_synonym(mention, after)
        choice = choose(self._serving(self._misspelt_as(drug), mention), Presentation.of(rest + after))
        return _less_sure(choice)

    def _by_synonym(self, mention: Mention, after: str) -> Choice:
        """The row of a misspelt name, where the linker has matched it to a term that the list has too."""
        term = mention.concept.term if mention.concept else ""
        names = self._misspelt_as(mention.text[:_LONGEST_NAME])
        is_slip = bool(names) and phrase_key(term) != phrase_key(mention.text) and self._names.of(term) == names
        return _less_sure(choose(self._serving(names, mention), Presentation.of(after))) if is_slip else Choice()

    def _serving(self, names: Sequence[FormularyName], mention: Mention) -> list[FormularyName]:
        """A row that names no layer serves all of them."""
        layer = self._layers.of(mention.label)
        return [name for name in _coding(names) if not name.entry.layer or self._is_of(name.entry, layer)]

    def _is_of(self, entry: Listed, layer: Layer) -> bool:
        """A row names its layer, or the layer's semantic tag. Any other row is a substance's."""
        if entry.layer:
            return entry.layer in (layer.name, *layer.semantic_tags)
        is_clinical = any(self._layers.kind_of(label) not in ("substance", "other") for label in layer.labels)
        return entry.system not in SIDE_SYSTEMS and layer is self._layers.of_kind("substance") and not is_clinical

    def _entry_of(self, concept: Concept | None) -> Listed | None:
        return self._names.entries.get((concept.system, concept.code)) if concept and is_local(concept.system) else None


def _coding(names: Sequence[FormularyName]) -> list[FormularyName]:
    """Without the rows of CIE-10 and LOINC, which fill columns of their own and leave the code to SNOMED CT."""
    return [name for name in names if name.entry.system not in SIDE_SYSTEMS]


def _as_linked(mention: Mention) -> Mention:
    """With the concept that the linker gave, which a local code has made the first runner-up."""
    linked = next((concept for concept in mention.candidates[:1] if not is_local(concept.system)), None)
    return changed(mention, concept=linked)


def _contents(entry: Listed, medicines: "Medicines", route: str | None = None) -> Contents:
    names = filter(None, (entry.ingredient, aside_in(entry.names[0]), split_name(entry.names[0])[0]))
    known = next(filter(any, (medicines.contents_of_name(name, route) for name in names)), Contents())
    as_listed = tuple(filter(None, map(str.strip, _BETWEEN_INGREDIENTS.split(entry.ingredient.lower()))))
    return Contents(known.ingredients or as_listed, _atc_in(entry) or known.atc)


def _atc_in(entry: Listed) -> tuple[str, ...]:
    return tuple(_ATC.findall(entry.atc))


def _after(document: Document, start: int, stop: int) -> str:
    """What a note says of a drug, up to the end of that item of its list. A dose on the next line is still its own."""
    tokens = document.tokens
    dose = quantities_of(document).after(start)
    first = bisect_left(tokens, start, key=lambda token: token.start)
    last_sure = bisect_left(tokens, dose.end, key=lambda token: token.start) - 1 if dose and dose.is_dose else first - 1
    sentence = bisect_left(document.sentences, last_sure + 1, key=lambda sentence: sentence.stop)
    limit = document.sentences[sentence].stop if sentence < len(document.sentences) else len(tokens)
    end = start
    for place in range(first, min(limit, first + _MOST_TOKENS)):
        if tokens[place].end > stop or (place > last_sure and _ends_item(tokens[place : place + 2])):
            break
        end = tokens[place].end
    return document.text[start:end]


def _ends_item(tokens: Sequence[Token]) -> bool:
    """Whether the first of two tokens does. After a comma, a strength or a dose form goes on with the same item."""
    token, following = tokens[0], tokens[-1]
    if token.form in ".,":
        return not (following.glued or following.form.isdecimal() or fold(following.form) in FORM_AND_ROUTE)
    return token.form == ";" or (not token.glued and (token.form == "+" or fold(token.form) in ITEM_ENDS))


def _less_sure(choice: Choice) -> Choice:
    return Choice(replace(choice.concept, confidence=listed.ONLY_PRODUCT)) if choice.concept else choice
