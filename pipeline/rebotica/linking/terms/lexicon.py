"""The codes that the training data gives to each spelling."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate

from rebotica.document import Document, Mention
from rebotica.terminology.keys import spelling
from rebotica.terminology.terms import Term, Terminology
from rebotica.text.folding import FUNCTION_WORDS, clean, fold
from rebotica.text.tokens import words

SOURCE = "training data"
_CONTEXT_CHARACTERS = 80
_CONTEXT_WORDS = 30
# Up to this length, letter case tells substances apart: Co and CO, Cr and CR.
_SYMBOL_LENGTH = 3
_SAME_CASE_WEIGHT = 10.0
_CLUE_WEIGHT = 1.0
_LONE_S = re.compile(r"[^\W\d_]{5}[ -][sS]$")
_NUMBER = re.compile(r"\d+")
_SPELT_OUT = re.compile("[a-záéíóúñ]{4}")


@dataclass(slots=True)
class Sense:
    """`context` holds words seen near this sense, and only where the spelling has another sense too."""

    text: str
    code: str
    label: str
    count: int
    context: tuple[str, ...] = ()
    spelt: str = ""  # its spelling, kept to save time at start-up


def is_spelt_out(name: str) -> bool:
    return bool(_SPELT_OUT.search(name))


def context_of(text: str, mention: Mention) -> set[str]:
    around = text[max(mention.start - _CONTEXT_CHARACTERS, 0) : mention.end + _CONTEXT_CHARACTERS]
    return {fold(word) for word in words(around) if word.isalpha()} - FUNCTION_WORDS - {fold(mention.text)}


def learn_senses(documents: Iterable[Document]) -> list[Sense]:
    """The commonest first."""
    contexts: dict[tuple[str, str, str], list[set[str]]] = defaultdict(list)
    codes: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        for mention in document.mentions:
            if mention.code and (spelt := spelling(mention.text)):
                text = " ".join(clean(mention.text).split())
                contexts[text, mention.code, mention.label].append(context_of(document.text, mention))
                codes[spelt].add(mention.code)
    senses = []
    for (text, code, label), seen in sorted(contexts.items(), key=lambda item: (-len(item[1]), item[0])):
        nearby = Counter(word for context in seen for word in sorted(context) if len(codes[spelling(text)]) > 1)
        context = tuple(word for word, _ in nearby.most_common(_CONTEXT_WORDS))
        senses.append(Sense(text=text, code=code, label=label, count=len(seen), context=context, spelt=spelling(text)))
    return senses


class Lexicon:
    """A strict one minds the mention's label, and does not take 'CD3/4' for 'CD34'."""

    def __init__(self, senses: Sequence[Sense], is_strict: bool = False) -> None:
        self.senses, self._is_strict = senses, is_strict
        self.labels: dict[str, set[str]] = defaultdict(set)
        self._by_spelling: dict[str, list[Sense]] = defaultdict(list)
        for sense in senses:
            self._by_spelling[sense.spelt or spelling(sense.text)].append(sense)
            self.labels[sense.code].add(sense.label)

    def terminology(self) -> Terminology:
        """A concept is named by its commonest spelling that is no abbreviation."""
        senses = sorted(self.senses, key=lambda sense: not is_spelt_out(sense.text))
        return Terminology(SOURCE, list(dict.fromkeys(Term(sense.code, sense.text) for sense in senses)))

    def is_ambiguous(self, text: str) -> bool:
        return any(sense.context for sense in self._by_spelling.get(spelling(text), ()))

    def look_up(self, text: str, context: Set[str] = frozenset(), label: str = "") -> list[tuple[Sense, float]]:
        """A sense for each code of this spelling, with its share of the evidence, the likeliest first."""
        by_code: dict[str, list[Sense]] = defaultdict(list)
        for sense in self._senses_of(text, label):
            by_code[sense.code].append(sense)
        if len(by_code) < 2:
            return [(senses[0], 1.0) for senses in by_code.values()]
        clues = {code: {word for sense in senses for word in sense.context} for code, senses in by_code.items()}
        shared = Counter(word for seen in clues.values() for word in seen)
        weights = {}
        for code, senses in by_code.items():
            same_case = len(text) <= _SYMBOL_LENGTH and any(sense.text == text for sense in senses)
            telling = sum(shared[word] == 1 for word in clues[code] & context)
            weight = sum(sense.count for sense in senses) * (_SAME_CASE_WEIGHT if same_case else 1)
            weights[code] = weight * math.exp(_CLUE_WEIGHT * telling)
        ranked = sorted(weights, key=lambda code: -weights[code])
        return [(by_code[code][0], weights[code] / sum(weights.values())) for code in ranked]

    def spells_out(self, code: str) -> bool:
        return any(sense.code == code and is_spelt_out(sense.text) for sense in self.senses)

    def times_seen(self, text: str, code: str) -> int:
        return sum(sense.count for sense in self._by_spelling.get(spelling(text), ()) if sense.code == code)

    def _senses_of(self, text: str, label: str) -> Sequence[Sense]:
        senses = self._by_spelling.get(spelling(text), [])
        if not self._is_strict:
            return senses
        senses = [sense for sense in senses if sense.text == text or _divides_alike(text, sense.text)]
        # A recognizer confuses labels at times, so a spelling that was never seen with this one keeps its code.
        return [sense for sense in senses if sense.label == label] or senses


def _divides_alike(text: str, learnt: str) -> bool:
    """Of two texts with one spelling: whether they are not as 'CD3/4' to 'CD34', or 'proteína S' to 'proteínas'."""
    if bool(_LONE_S.search(text)) != bool(_LONE_S.search(learnt)):
        return False
    if _NUMBER.findall(clean(text)) != _NUMBER.findall(learnt):
        return False
    word_ends = set(accumulate(len(fold(word)) for word in words(learnt)))
    return set(accumulate(len(spelling(part)) for part in text.split("/"))) - {0} <= word_ends
