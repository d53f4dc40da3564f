"""The stage that finds the listed diagnoses, and the typed codes, which a recognizer passed over."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from sys import intern

from rebotica.document import Document, Mention, Token
from rebotica.layers import Layers, in_order
from rebotica.linking.clinical.senses import spelling_of
from rebotica.mapping.cie10.classification import Classification
from rebotica.mapping.cie10.dose_forms import without_dose_forms
from rebotica.mapping.cie10.sites import SiteReader
from rebotica.mapping.cie10.stored import DISEASE, SYMPTOM, FindableNames
from rebotica.text.folding import FUNCTION_WORDS, RECENT_WORDS
from rebotica.text.phrase_index import PhraseIndex, WordFilter, is_inside_word

# T36.5 is a temperature, P70.4 a weight and x12.5 a multiple. A unit, or a further number, also tells a figure.
_TYPED_CODE = re.compile(
    r"(?<![\w.])(?![Tt][34])[A-OQ-UZa-oq-uz]\d\d\.\d{1,3}(?![\w%/]|[.,]\d| ?(?:%|[mck][gml]\b|g\b))"
)
_MAY_BE_CODE = re.compile(r"\.(?<=[A-Za-z]\d\d\.)\d")
_NEXT_WORD = re.compile(r"(-|[^\S\r\n]+)([^\W\d_]+)")
_SYMPTOM_CHAPTER = "R"
_SHORTEST_INFLECTED = 7  # a shorter word may differ from another only in its ending: gota, gotas
_MOST_WORDS = 12
_WORDS_BEFORE = 4
_INNER_SIGNS = frozenset(".-'’")


def finding_key(word: str) -> str:
    """A word's spelling, in the singular if it is long."""
    key = word.lower()
    key = key if key.isascii() else spelling_of(key) or key
    return key if len(key) < _SHORTEST_INFLECTED else key.removesuffix("s").removesuffix("e")


class DiagnosisFinder:
    def __init__(self, stored: FindableNames, sites: SiteReader, classification: Classification) -> None:
        self._clipped, self._sites, self._classification = stored.clipped, sites, classification
        self._general, self._not_after, self._skipped = map(set, (stored.general, stored.not_after, stored.skipped))
        self._key = lru_cache(RECENT_WORDS)(self._key_afresh)
        self._names: PhraseIndex[str] = PhraseIndex()
        first_words = set()
        for key, tag in stored.tags.entries():
            self._names.add_words(words := key.split(), intern(tag))
            first_words.add(words[0])
        self._first_words = WordFilter(lambda form: self._key_afresh(form) in first_words)

    def __call__(self, document: Document, layers: Layers) -> Document:
        """A name goes to the layer of its semantic tag, and only where no finding of any layer stands."""
        document = without_dose_forms(document, layers.kind_of)
        firsts = self._first_words.places(document.tokens)
        if not firsts and not _MAY_BE_CODE.search(document.text):
            return document
        of_findings = [layer for layer in layers.chosen if set(map(layers.kind_of, layer.labels)) == {"finding"}]
        layer_of = {tag: layer for layer in of_findings if len(layer.labels) == 1 for tag in layer.semantic_tags}
        if not layer_of:
            return document
        taken = bytearray(len(document.text))
        for mention in document.mentions:
            if layers.kind_of(mention.label) == "finding":
                taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
        added = []
        for spans in (self._listed(document, firsts, taken), self._typed(document.text)):
            for start, end, tag in spans:
                if (layer := layer_of.get(tag)) and not any(taken[start:end]):
                    taken[start:end] = b"\1" * (end - start)
                    added.append(Mention(start, end, min(layer.labels), document.text[start:end], layer=layer.name))
        return replace(document, mentions=in_order([*document.mentions, *added])) if added else document

    def _listed(self, document: Document, firsts: Sequence[int], taken: bytearray) -> Iterator[tuple[int, int, str]]:
        tokens = document.tokens
        for first in firsts:
            if taken[tokens[first].start] or is_inside_word(tokens, first):
                continue
            found = list(self._names.matches(self._key(word.form) for word in self._words_from(document, first)))
            if found and not self._is_no_diagnosis_after(document, first):
                length, tag = found[-1]
                words = list(islice(self._words_from(document, first), length))
                end = self._sites.after(document, words[-1].end).end
                if not self._is_cut_short(words, end, document.text):
                    yield words[0].start, end, tag

    def _typed(self, text: str) -> Iterator[tuple[int, int, str]]:
        for found in _TYPED_CODE.finditer(text) if _MAY_BE_CODE.search(text) else ():
            for code in self._classification.typed_in(found[0]):
                yield *found.span(), SYMPTOM if code.startswith(_SYMPTOM_CHAPTER) else DISEASE

    def _words_from(self, document: Document, first: int) -> Iterator[Token]:
        """The words that a name could have. It may leave out 'de', and a clipped word may have its full stop."""
        previous = document.tokens[first]
        yield previous
        for token in document.tokens[first + 1 : first + _MOST_WORDS]:
            if token.form == "." and spelling_of(previous.form) not in self._clipped:
                return
            if not token.form[0].isalnum() and token.form not in _INNER_SIGNS:
                return
            if token.form[0].isalnum() and self._key(token.form) not in self._skipped:
                yield token
            previous = token

    def _is_no_diagnosis_after(self, document: Document, first: int) -> bool:
        """True of the ictus of 'Unidad de Ictus', and of the gripe of 'vacuna de la gripe'."""
        for token in reversed(document.tokens[max(first - _WORDS_BEFORE, 0) : first]):
            if (key := self._key(token.form)) not in FUNCTION_WORDS and key not in _INNER_SIGNS:
                return key in self._not_after
        return False

    def _is_cut_short(self, words: Sequence[Token], end: int, text: str) -> bool:
        """True of a bare Ca, of the íleo of 'íleo-cecal', and of a general name before an unknown word."""
        if end == words[0].end and finding_key(words[0].form) in self._clipped:
            return True
        if not (following := _NEXT_WORD.match(text, end)):
            return False
        gap, next_word = following.groups()
        if gap == "-":
            return next_word.islower()
        is_general = " ".join(self._key(word.form) for word in words) in self._general
        return is_general and self._key(next_word) not in FUNCTION_WORDS - self._skipped

    def _key_afresh(self, form: str) -> str:
        key = finding_key(form)
        return self._clipped.get(key, key)
