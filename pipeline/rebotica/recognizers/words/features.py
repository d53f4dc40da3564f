"""Tokens as the arrays that every network takes. Training and annotation share this code, and it needs no torch."""

import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from rebotica.document import Token
from rebotica.recipes.settings import Scheme
from rebotica.recognizers.lists.gazetteer import Gazetteer, Spelling
from rebotica.recognizers.tags import TagSet
from rebotica.recognizers.words.pieces import PieceEncoder
from rebotica.text.folding import CACHED_WORDS, fold, strip_accents
from rebotica.text.pos import UNIVERSAL_TAGS
from rebotica.text.shapes import shape

CHARACTERS = 320
SHAPES = 1024
AFFIXES = 1 << 15
WORD_LENGTH = 20
# The columns of a passage's `columns`; one for each gazetteer follows.
WORD, VECTOR, POS, SPACING, SUBSTANCE_LIKE, DASH_PREFIX, FIRST_LIST = range(7)
_POS_IDS = {tag: index for index, tag in enumerate(UNIVERSAL_TAGS, 1)}
_ELMO_LENGTH, _ELMO_WORD_START, _ELMO_WORD_END, _ELMO_PADDING = 50, 258, 259, 260


class FeatureLayout(BaseModel):
    """Which arrays a network takes. Model folders store this, so a new field needs a default that changes nothing."""

    scheme: Scheme = "BIO"
    window: int = 128
    characters: bool = False
    shape: bool = False
    affixes: bool = False
    pos: bool = False
    elmo: bool = False
    encoder: bool = False

    @classmethod
    def of(cls, recognizer: Mapping[str, Any]) -> "FeatureLayout":
        """From the [recognizer] table of a recipe."""
        switches = {name: bool(size) for name, size in recognizer["features"].items() if name in cls.model_fields}
        return cls(scheme=recognizer["scheme"], window=recognizer["window"], **switches)


class WordList(BaseModel):
    spelling: Spelling
    labels: dict[str, str]


class TaggerVocabulary(BaseModel):
    """What a recognizer has learnt besides its weights. The first word list comes from the training annotations."""

    labels: list[str]
    words: list[str] = []
    vector_words: list[str] = []
    lists: list[WordList] = []
    dash_prefixes: list[str] = []
    word_odds: dict[str, list[float]] = {}
    piece_limit: int = 0
    transitions: list[list[float]] = []

    def gazetteers(self) -> list[Gazetteer]:
        return [Gazetteer(entries.labels, entries.spelling) for entries in self.lists]


class TaggerInput(NamedTuple):
    """Consecutive tokens, with the features that depend on their neighbours."""

    tokens: Sequence[Token]
    columns: np.ndarray

    def cut(self, first: int, stop: int) -> "TaggerInput":
        return TaggerInput(self.tokens[first:stop], self.columns[first:stop])


class Featurizer:
    def __init__(self, layout: FeatureLayout, vocabulary: TaggerVocabulary, pieces: PieceEncoder | None) -> None:
        self.layout = layout
        self.vocabulary = vocabulary
        self.pieces = pieces
        self.window = min(layout.window, pieces.room) if pieces else layout.window
        self.gazetteers = vocabulary.gazetteers()
        self.list_tags = TagSet(vocabulary.labels, "BIOES")
        self._words = {word: index for index, word in enumerate(vocabulary.words, 1)}
        self._vectors = {word: index for index, word in enumerate(vocabulary.vector_words, 1)}
        self._spelling = lru_cache(CACHED_WORDS)(self._spell)

    def passage(self, tokens: Sequence[Token], overrides: Mapping[str, str] | None = None) -> TaggerInput:
        """`overrides` changes the first word list, so that a training document does not see its own answers."""
        columns = np.zeros((len(tokens), FIRST_LIST + len(self.gazetteers)), np.int64)
        keys = [word_key(token.form) for token in tokens]
        columns[:, WORD] = [self._words.get(key, 0) for key in keys]
        if self._vectors:
            columns[:, VECTOR] = [self._vectors.get(key, 0) for key in keys]
        if self.layout.pos:
            columns[:, POS] = [_POS_IDS.get(token.pos, 0) for token in tokens]
        glued = np.array([token.glued for token in tokens])
        columns[:, SPACING] = glued
        columns[:-1, SPACING] += 2 * glued[1:]
        for index, gazetteer in enumerate(self.gazetteers):
            if spans := gazetteer.find(tokens, None if index else overrides):
                columns[:, FIRST_LIST + index] = self.list_tags.encode(spans, len(tokens))
        return TaggerInput(tokens, columns)

    def collate(self, passages: Sequence[TaggerInput]) -> dict[str, np.ndarray]:
        """A padded batch. What depends on spelling alone is given once a form, and `forms` points into it."""
        lengths = [len(passage.tokens) for passage in passages]
        forms = np.zeros((len(passages), max(lengths)), np.int64)
        columns = np.zeros((*forms.shape, passages[0].columns.shape[1]), np.int64)
        distinct: dict[str, int] = {}
        for row, (passage, length) in enumerate(zip(passages, lengths, strict=True)):
            forms[row, :length] = [distinct.setdefault(token.form, len(distinct)) for token in passage.tokens]
            columns[row, :length] = passage.columns
        batch = {"lengths": np.array(lengths, np.int64), "forms": forms, "columns": columns}
        spellings = [self._spelling(form) for form in distinct]
        batch |= {name: np.array([spelling[name] for spelling in spellings]) for name in spellings[0]}
        return batch | (self.pieces([passage.tokens for passage in passages]) if self.pieces else {})

    def _spell(self, form: str) -> dict[str, np.ndarray]:
        features = self.layout
        plain, folded = strip_accents(form), fold(form)
        ids: dict[str, list[int]] = {}
        if features.characters:
            half = WORD_LENGTH // 2 - 1
            ids["characters"] = character_ids(f"\2{plain[:half]}{plain[half:][-half:]}\3", WORD_LENGTH)
        if features.shape:
            ids["shapes"] = [_bucket(shape(plain), SHAPES)]
        if features.affixes:
            affixes = (f"{folded[:3]}<", f"{folded[:5]}<", f">{folded[-3:]}", f">{folded[-4:]}", f">{folded[-6:]}")
            ids["affixes"] = [_bucket(affix, AFFIXES) for affix in affixes]
        if features.elmo:
            ids["elmo_characters"] = elmo_characters(form.encode()[: _ELMO_LENGTH - 2])
        return {name: np.array(values, np.int64) for name, values in ids.items()}


def word_key(form: str) -> str:
    """A word's entry in a vocabulary. Long numbers share entries, which also keeps record numbers out of models."""
    return "0" * min(len(form), 5) if len(form) > 2 and form.isdigit() else fold(form)


def elmo_characters(codes: Sequence[int]) -> list[int]:
    """ELMo's ids for a word's bytes. They are one more than the rows of its table, as 0 is kept for masking."""
    ids = [_ELMO_WORD_START, *codes, _ELMO_WORD_END]
    return [code + 1 for code in ids + [_ELMO_PADDING] * (_ELMO_LENGTH - len(ids))]


def character_ids(text: str, length: int) -> list[int]:
    ids = [code if code < 256 else 256 + code % (CHARACTERS - 256) for code in map(ord, text)]
    return ids + [0] * (length - len(ids))


def _bucket(text: str, buckets: int) -> int:
    return zlib.crc32(text.encode(errors="replace")) % buckets
