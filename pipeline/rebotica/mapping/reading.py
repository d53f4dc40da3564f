"""A mention read as phrases of senses: 'cáncer de colon con metástasis hepáticas' has two, with a head each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rebotica.linking.clinical.senses import Senses, plain_words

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

JOINTS = frozenset((CONJUNCTION, LINK, PREPOSITION))
_BEFORE_HEAD = frozenset((FILLER, MODIFIER, REASSURING))
_PUNCTUATION = re.compile(r"[,;:(]\s|\s[(/+]|\s-\s")
_AS_CONJUNCTION = " and "


class SensePhrase(NamedTuple):
    """`heads` are the senses of each word that may be the head: the fillers, and the first word that is none."""

    joint: str  # the kind of word that stands before it
    senses: tuple[str, ...]
    heads: tuple[frozenset[str], ...]


class SenseReader:
    def __init__(self, senses: Senses, implied: Mapping[str, Sequence[str]]) -> None:
        self.senses, self.kinds, self.implied = senses, senses.tables.kinds, implied

    def phrases(self, text: str) -> list[SensePhrase]:
        groups: list[tuple[str, list[list[str]]]] = [("", [])]
        previous = ""
        for word in filter(None, self.senses.by_word(plain_words(_PUNCTUATION.sub(_AS_CONJUNCTION, text)))):
            kind = self.kinds.get(word, "")
            senses = word.split()
            if kind in (CONJUNCTION, LINK):
                groups.append((kind, []))
            elif word == DENIAL and groups[-1][1]:
                groups.append((LINK, [senses]))
            elif previous == PREPOSITION and self._names_another_disorder(groups[-1][1], senses):
                groups.append((PREPOSITION, [senses]))
            elif kind != PREPOSITION:
                groups[-1][1].append(senses)
            previous = kind
        return [self._phrase(joint, words) for joint, words in groups if words]

    def key(self, text: str) -> tuple[str, ...]:
        """The senses that a mention must have for this name to include it."""
        return tuple(dict.fromkeys(sense for phrase in self.phrases(text) for sense in phrase.senses))

    def has_kind(self, senses: Iterable[str], kind: str) -> bool:
        return kind in map(self.kinds.get, senses)

    def _names_another_disorder(self, before: Sequence[Sequence[str]], senses: Sequence[str]) -> bool:
        return self.has_kind(senses, DISORDER) and not all(map(self._may_precede_head, before))

    def _may_precede_head(self, senses: Sequence[str]) -> bool:
        return all(self.kinds.get(sense) in _BEFORE_HEAD or sense.isdecimal() for sense in senses)

    def _phrase(self, joint: str, words: Sequence[Sequence[str]]) -> SensePhrase:
        heads = []
        for senses in words:
            if not self._may_precede_head(senses):
                # A name need not have the modifiers within a compound: bilateral, in 'poliartralgias'.
                heads.append(frozenset(sense for sense in senses if self.kinds.get(sense) != MODIFIER))
                break
            if self.has_kind(senses, FILLER):
                heads.append(frozenset(senses))
        senses = list(dict.fromkeys(sense for senses in words for sense in senses))
        return SensePhrase(joint, tuple(senses), tuple(heads))
