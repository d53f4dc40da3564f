"""The words around a dose or a result, as the model stores them and as they are looked up."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rebotica.text.folded import words_of
from rebotica.text.folding import RECENT_WORDS
from rebotica.text.phrase_index import PhraseIndex, spellings
from rebotica.text.quantities import DoseSchedule
from rebotica.text.quantities.words import WordFile, entries

DETAILS_FILE = "details.toml"
_KIND_OF_SIGN = {
    **dict.fromkeys("([{", "open"),
    **dict.fromkeys(")]}", "close"),
    ",": "comma",
    ";": "semicolon",
    "/": "slash",
}
_KIND_OF_OWN_MEANING = {"route": "route", "frequency": "frequency", "result": "result", "stop": "stop"}


class DetailWords(WordFile):
    word_sets: dict[str, str]
    phrases: dict[str, str]
    words: dict[str, str]
    starts: dict[str, str]
    same_tests: dict[str, str]


class OwnPhrase(NamedTuple):
    """A phrase of a hospital's own cues."""

    kind: str
    schedule: DoseSchedule | None


class DetailVocabulary:
    """`words[name]` is one of the stored sets of single words."""

    def __init__(
        self, stored: DetailWords, other_names: Iterable[str], own: Sequence[tuple[str, str, float | None]] = ()
    ) -> None:
        self.words = {name: frozenset(listed.split()) for name, listed in stored.words.items()}
        self.starts = {name: tuple(listed.split()) for name, listed in stored.starts.items()}
        self.same_tests = [frozenset(listed.split()) for listed in stored.same_tests.values()]
        word_sets = {name: frozenset(listed.split()) for name, listed in stored.word_sets.items()}
        self.phrases: PhraseIndex[str] = PhraseIndex()
        for name in other_names:
            self.phrases.add_words(words_of(name), "stop")
        # Of two phrases of one length the later wins, and a filler never should.
        for kind in sorted(stored.phrases, key=lambda kind: (kind != "filler", kind != "change")):
            for phrase in entries(stored.phrases[kind]):
                for slots in spellings(phrase, word_sets) if kind != "arrow" else [(frozenset([phrase]),)]:
                    self.phrases.add(slots, kind)
        self.own = _own_index(own)
        self.lone = lru_cache(RECENT_WORDS)(self._lone)

    def _lone(self, word: str) -> tuple[str, bool]:
        """The kind of a word or sign by itself, and whether a longer phrase may start with it."""
        kind, may_go_on = self.phrases.alone(word)
        return kind or _KIND_OF_SIGN.get(word) or ("word" if word[0].isalnum() else "sign"), may_go_on


def _own_index(phrases: Sequence[tuple[str, str, float | None]]) -> PhraseIndex[OwnPhrase] | None:
    index: PhraseIndex[OwnPhrase] = PhraseIndex()
    wanted = [row for row in phrases if row[1] in _KIND_OF_OWN_MEANING]
    for phrase, meaning, per_day in wanted:
        for slots in spellings(phrase, {}):
            index.add(slots, OwnPhrase(meaning, _own_schedule(per_day) if meaning == "frequency" else None))
    return index if wanted else None


def _own_schedule(per_day: float | None) -> DoseSchedule:
    if not per_day:
        return DoseSchedule("irregular")
    return DoseSchedule("regular", per_day) if per_day >= 1 else DoseSchedule("regular", 1, 1 / per_day)
