"""A product's name as its drug and its presentation: PARACETAMOL | 1 G COMPRIMIDOS."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rebotica.linking.formulary.words import EMPTY, FORM_AND_ROUTE, MAKERS, SALTS
from rebotica.text.folded import words_of
from rebotica.text.folding import FUNCTION_WORDS, fold
from rebotica.text.quantities import NoteQuantities, Quantity, shipped_grammar

_LETTERS = re.compile(r"[^\W\d_]+")
_ASIDE = re.compile(r" \(([^()]{5,})\)")
_INITIAL = re.compile(r" [^\W\d_]\.? ?$")
_SAYS_NOTHING = FUNCTION_WORDS | EMPTY
_LONGEST_NUMERAL = 2


class Strength(NamedTuple):
    """A note may leave the unit out, and then `kind` is empty and `amounts` are as written."""

    amounts: tuple[float, ...]
    kind: str
    written: tuple[float, ...]

    @classmethod
    def of(cls, quantity: Quantity) -> "Strength":
        kind, factor = quantity.unit.base if quantity.unit else ("", 1.0)
        written = tuple(number for number in quantity.numbers if number is not None) or quantity.readings[:1]
        return cls(tuple(round(number * factor, 3) for number in written), kind, written)

    def is_like(self, other: "Strength") -> bool:
        if self.kind and other.kind:
            return (self.amounts, self.kind) == (other.amounts, other.kind)
        return self.written == other.written


class Presentation(NamedTuple):
    strengths: tuple[Strength, ...] = ()
    forms: frozenset[str] = frozenset()
    routes: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()

    @classmethod
    def of(cls, text: str) -> "Presentation":
        amounts = list(_amounts(text))
        stated = list(filter(_is_strength, amounts))
        bare = [amount for amount in amounts[:1] if not amount.unit and not text[: amount.start].strip()]
        strengths = list(map(Strength.of, stated or bare))
        for amount in reversed(stated):
            text = f"{text[: amount.start]} {text[amount.end :]}"
        said = set(filter(str.isalpha, words_of(text)))
        known = [FORM_AND_ROUTE[word] for word in said if word in FORM_AND_ROUTE]
        forms, routes = (frozenset(filter(None, (each[side] for each in known))) for side in (0, 1))
        return cls(tuple(strengths), forms, routes, frozenset(said - FORM_AND_ROUTE.keys() - _SAYS_NOTHING))

    @property
    def size(self) -> int:
        return sum(map(len, self))

    def rules_out(self, listed: "Presentation") -> bool:
        """Whether a note that says this cannot mean the listed product."""
        differs = self.strengths and listed.strengths and not any(map(self.strengths[0].is_like, listed.strengths))
        sides = ((self.forms, listed.forms), (self.routes, listed.routes))
        return bool(differs) or any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in sides)

    def shared_with(self, listed: "Presentation") -> int:
        strengths = sum(any(map(strength.is_like, self.strengths)) for strength in listed.strengths)
        sides = ((self.forms, listed.forms), (self.routes, listed.routes), (self.others, listed.others))
        return strengths + sum(len(ours & theirs) for ours, theirs in sides)


def split_name(name: str) -> tuple[str, str]:
    """The drug, and the rest: from the first strength, dose form, salt, maker or remark in brackets."""
    cuts = [amount.start for amount in _amounts(name) if _is_strength(amount)][:1]
    cuts += [aside.start() for aside in _ASIDE.finditer(name)]
    cuts += [_cut_before(name, word) for word in _LETTERS.finditer(name) if _ends_drug(fold(word[0]))]
    for cut in sorted(cuts):
        if any(fold(word) not in FORM_AND_ROUTE for word in _LETTERS.findall(name, 0, cut)):
            return name[:cut].rstrip(" ,;-("), name[cut:]
    return name, ""


def aside_in(name: str) -> str:
    """What stands in brackets after a brand is often its ingredient."""
    return aside[1] if (aside := _ASIDE.search(name)) else ""


def _amounts(text: str) -> Iterator[Quantity]:
    """A number that is glued to a letter is part of a name: vitamina B12."""
    if any(map(str.isdecimal, text)):
        found = NoteQuantities(text, shipped_grammar()).between(0, len(text))
        yield from (each for each in found if each.kind == "amount" and not text[each.start - 1 : each.start].isalpha())


def _is_strength(amount: Quantity) -> bool:
    return amount.unit is not None and amount.unit.use not in ("form", "body")


def _ends_drug(word: str) -> bool:
    """The IV of 'factor IV' is no route."""
    return word in SALTS or word in MAKERS or (len(word) > _LONGEST_NUMERAL and word in FORM_AND_ROUTE)


def _cut_before(name: str, word: re.Match[str]) -> int:
    """A maker's initial goes with it: B. Braun."""
    initial = _INITIAL.search(name, 0, word.start()) if fold(word[0]) in MAKERS else None
    return initial.start() if initial and "." in initial[0] else word.start()
