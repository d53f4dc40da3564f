"""Pairs of names for Bpool: those that share a code, made-up variants of them, and near misses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from rebotica.document import NO_CONCEPT
from rebotica.linking.terms.candidates import similarity
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import same_name, term_key
from rebotica.terminology.terms import Term, Terminology
from rebotica.training.recognizers.word_lists import as_spanish

_LISTED_AN_EPOCH = 2500
_NEIGHBOURS = 8
_NEGATIVES = 2
_SHORTEST_TYPO = 8
# Below this, two names of one concept are synonyms, which characters cannot reveal.
_LEAST_SIMILARITY = 0.4
_MARK = re.compile(r"\d+|\b[A-Z]\b|(?<=\bIg)[A-Z]")


class Pair(NamedTuple):
    mention: str
    term: str
    same: bool


def with_typo(name: str, random: Random) -> str:
    """One letter of a long word dropped, doubled, changed or swapped."""
    spots = [
        spot
        for word in re.finditer(rf"[^\W\d_]{{{_SHORTEST_TYPO},}}", name)
        for spot in range(word.start() + 1, word.end() - 1)
    ]
    if not spots:
        return name
    spot = random.choice(spots)
    letter, following = name[spot], name[spot + 1]
    slips = (following, letter * 2 + following, random.choice("aeioclnrst") + following, following + letter)
    return name[:spot] + random.choice(slips) + name[spot + 2 :]


def variant(name: str, random: Random) -> str:
    """The name with a typo, in the plural, in another word order, or as it is."""
    changes = (
        with_typo(name, random),
        name + "s" * (len(name) > 5 and name[-1] in "aeo"),
        " ".join(name.split()[::-1]),
    )
    return random.choice([name, *changes])


def with_other_mark(name: str, random: Random) -> str:
    """The name with another number or letter, which makes it another substance. As it is, if it has none."""
    marks = list(_MARK.finditer(name))
    if not marks:
        return name
    mark = random.choice(marks)
    options = [mark[0] + "0", mark[0] + "2", str(random.randint(1, 9))] if mark[0].isdigit() else list("ABCDEGKM")
    return name[: mark.start()] + random.choice(options) + name[mark.end() :]


class PairMaker:
    def __init__(self, learnt: Sequence[Term], listed: Sequence[Term]) -> None:
        self.learnt = [term for term in learnt if term.code != NO_CONCEPT]
        self.listed = listed
        self._index = TermIndex.build(Terminology("", [*self.learnt, *listed]))
        self._codes: dict[str, set[str]] = defaultdict(set)
        for term in (*self.learnt, *listed):
            self._codes[term_key(term.text)].add(term.code)
        self._relatives = cache(self._find_relatives)

    def epoch(self, random: Random) -> list[list[Pair]]:
        """For each name, a pair that matches and some that do not."""
        listed = random.sample(self.listed, min(len(self.listed), _LISTED_AN_EPOCH))
        groups = []
        for term, written in [*((term, term.text) for term in self.learnt), *((t, as_spanish(t.text)) for t in listed)]:
            synonyms, strangers = self._relatives(term)
            mention = variant(written, random)
            wrong = random.sample(strangers, min(len(strangers), _NEGATIVES))
            if (marked := with_other_mark(term.text, random)) != term.text:
                wrong.append(marked)
            groups.append([Pair(mention, random.choice(synonyms), True), *(Pair(mention, t, False) for t in wrong)])
        return groups

    def _find_relatives(self, term: Term) -> tuple[list[str], list[str]]:
        """The similar names of its own concept, and the closest names of others."""
        key = term_key(term.text)
        synonyms = [e.text for e in self._index.with_code(term.code) if similarity(key, e.key) >= _LEAST_SIMILARITY]
        strangers = [
            entry.text
            for entry in self._index.shortlist(key, 2 * _NEIGHBOURS)
            if self._codes[entry.key].isdisjoint(self._codes[key]) and not same_name(key, entry.key)
        ]
        return synonyms or [term.text], list(dict.fromkeys(strangers))[:_NEIGHBOURS]
