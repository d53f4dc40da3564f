"""A mention read as phrases of senses: 'cáncer de colon con metástasis hepáticas' has two, with a head each."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rebotica.linking.clinical.senses import Senses, plain_words
from rebotica.text.folding import RECENT_WORDS

# The kinds of sense that decide how a mention is read.
CONJUNCTION = "conjunction"  # y, o: the next phrase stands beside this one
LINK = "link"  # con, por, secundario a: the next phrase adds a cause or a companion
PREPOSITION = "preposition"  # de, en: starts a phrase only before a disorder, as in 'metástasis de melanoma'
FILLER = "filler"  # cuadro de, signos de: may stand before the head
MODIFIER = "modifier"
BODY = "body"
DISORDER = "disorder"
NORMAL = "normal"  # normal, negativo, afebril
REASSURING = "reassuring"  # estable, buen: normal unless it describes a disease
CONTRARY = "contrary"  # riesgo de, pseudo, ex: the head is not what the patient has
DENIAL = "without"
SIDES = ("right", "left", "bilateral")

_JOINTS = frozenset((CONJUNCTION, LINK, PREPOSITION))
_BEFORE_HEAD = frozenset((FILLER, MODIFIER, REASSURING))
_PUNCTUATION = re.compile(r"[,;:(]\s|\s[(/+]|\s-\s")
_AS_CONJUNCTION = " and "


class SensePhrase(NamedTuple):
    """`heads` are the senses of each word that may be the head: the fillers, and the first word that is none."""

    joint: str  # the kind of word that stands before it
    senses: tuple[str, ...]
    heads: tuple[tuple[str, ...], ...]


class _SenseWord(NamedTuple):
    senses: tuple[str, ...]
    kind: str  # of a word that has one sense
    is_disorder: bool
    may_part: bool  # a new phrase may start at it
    may_precede_head: bool
    as_head: tuple[str, ...]  # empty for a word that is never the head


class SenseReader:
    def __init__(self, senses: Senses, implied: Mapping[str, Sequence[str]]) -> None:
        self.senses, self.kinds, self.implied = senses, senses.tables.kinds, implied
        self._word = lru_cache(RECENT_WORDS)(self._word_afresh)

    def phrases(self, text: str, its_words: Sequence[str] = ()) -> list[SensePhrase]:
        """`its_words` save time, where the caller has the text's `plain_words`."""
        if not its_words or _PUNCTUATION.search(text):
            its_words = plain_words(_PUNCTUATION.sub(_AS_CONJUNCTION, text))
        words = self.senses.by_word(its_words)
        phrases: list[SensePhrase] = []
        held: list[_SenseWord] = []
        joint = previous = ""
        for word in map(self._word, filter(None, words)):
            if word.may_part and (next_joint := _joint_before(word, held, previous)):
                phrases += [_phrase(joint, held)] if held else []
                joint, held = next_joint, []
            if word.kind not in _JOINTS:
                held.append(word)
            previous = word.kind
        return [*phrases, _phrase(joint, held)] if held else phrases

    def key(self, text: str) -> tuple[str, ...]:
        """The senses that a mention must have for this name to include it."""
        return tuple(dict.fromkeys(sense for phrase in self.phrases(text) for sense in phrase.senses))

    def with_implied(self, senses: Collection[str]) -> set[str]:
        return set(senses).union(*(self.implied.get(sense, ()) for sense in senses))

    def has_kind(self, senses: Iterable[str], kind: str) -> bool:
        return kind in map(self.kinds.get, senses)

    def _word_afresh(self, word: str) -> _SenseWord:
        senses = tuple(word.split())
        kinds = dict(zip(senses, map(self.kinds.get, senses), strict=True))
        may_precede = all(kind in _BEFORE_HEAD or sense.isdecimal() for sense, kind in kinds.items())
        if may_precede:
            as_head = senses if FILLER in kinds.values() else ()
        elif MODIFIER in kinds.values():
            # A name need not have the modifiers within a compound, such as the poli of 'poliartralgias'.
            as_head = tuple(sense for sense in senses if kinds[sense] != MODIFIER)
        else:
            as_head = senses
        kind, is_disorder = self.kinds.get(word, ""), DISORDER in kinds.values()
        may_part = is_disorder or kind in (CONJUNCTION, LINK) or word == DENIAL
        return _SenseWord(senses, kind, is_disorder, may_part, may_precede, as_head)


def _joint_before(word: _SenseWord, held: Sequence[_SenseWord], previous_kind: str) -> str:
    """The kind of joint, if a new phrase starts here."""
    if word.kind in (CONJUNCTION, LINK):
        return word.kind
    if word.senses == (DENIAL,) and held:
        return LINK
    if previous_kind == PREPOSITION and word.is_disorder and not all(other.may_precede_head for other in held):
        return PREPOSITION
    return ""


def _phrase(joint: str, words: Sequence[_SenseWord]) -> SensePhrase:
    senses: list[str] = []
    heads, is_before_head = [], True
    for word in words:
        senses += word.senses
        if is_before_head:
            if word.as_head:
                heads.append(word.as_head)
            is_before_head = word.may_precede_head
    return SensePhrase(joint, tuple(dict.fromkeys(senses)), tuple(heads))
