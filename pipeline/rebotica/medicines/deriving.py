"""Ingredients, brands and ATC codes, from the register's products."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from rebotica.abbreviations.inventory import Needs
from rebotica.medicines.editing import NamesEditor
from rebotica.medicines.medicine import BRAND, GENERIC
from rebotica.medicines.register import Product
from rebotica.medicines.salts import Salts
from rebotica.medicines.spelling import key_of, plain, with_accents, words_of
from rebotica.medicines.stored import MedicineWords, NameEntry
from rebotica.text.folding import fold

_MOST_INGREDIENTS = 5
_LONGEST_BRAND = 3  # words
_LONGEST_DOUBTFUL_BRAND = 4  # letters
_LONGEST_INGREDIENT = 4  # words; a longer one is a description
_AGREEMENT = 0.8
_WHOLE_ATC = 7
_LOCAL_USE = ("A01", "C05", "D", "G01", "M02", "R01", "R02", "S")
_LEAST_SYSTEMIC_SHARE = 0.15
_NOT_NAMED_IN_NOTES = ("V01", "V04CL", "J07")  # allergens, patch tests, antigens
_PREPARATION = re.compile(r"\b(?:exto|extracto|esencia|tintura)\b.*|\(.*\)|\+$")


class _Sale(NamedTuple):
    """A product, by the words that its name starts with and by what it holds."""

    words: tuple[str, ...]
    meaning: str
    atc: str


def add_products(editor: NamesEditor, products: Sequence[Product], accented: Mapping[str, str] | None = None) -> None:
    """What the tables already hold stays, except where these products tell otherwise of a brand that they sell."""
    ingredients = _Ingredients(editor, accented or {})
    # A generic's name gives a combination's usual order, which the column of ingredients does not.
    in_order = sorted(products, key=lambda product: "/" not in product.name.split()[0])
    sales = [_Sale(_first_words(p.name, editor), ingredients.meaning_of(p), p.atc) for p in in_order]
    _add_atc(editor, sales)
    for entry in _brands(editor, sales):
        _add_brand(editor, entry)


def usual_atc(codes: Iterable[str]) -> list[str]:
    """The commonest first, but a whole code before a group's, and a systemic use before a local one unless rare."""
    counts = Counter(filter(None, codes))

    def rank(code: str) -> tuple[bool, bool, int, str]:
        is_systemic = not code.startswith(_LOCAL_USE) and counts[code] >= _LEAST_SYSTEMIC_SHARE * counts.total()
        return len(code) < _WHOLE_ATC, not is_systemic, -counts[code], code

    return sorted(counts, key=rank)


class _Ingredients:
    def __init__(self, editor: NamesEditor, accented: Mapping[str, str]) -> None:
        self._editor, self._accented = editor, accented
        self._wording = editor.stored.wording
        self._salts = Salts(self._wording)
        self._known: dict[str, str] = {}

    def meaning_of(self, product: Product) -> str:
        if vaccine := next((name for atc, name in self._wording.vaccines.items() if product.atc.startswith(atc)), ""):
            self._editor.add_ingredient(vaccine)
            return vaccine
        if product.atc.startswith(_NOT_NAMED_IN_NOTES) or len(product.ingredients) > 2 * _MOST_INGREDIENTS:
            return ""
        names = {self._base_name(listed) for listed in self._whole(product.ingredients)}
        if len(names) > _MOST_INGREDIENTS or "" in names:
            return ""
        title = fold(product.name)
        parts = sorted(part for name in names for part in name.split("+"))
        return self._editor.combine(sorted(parts, key=lambda name: _place_in(title, name)))

    def _whole(self, pieces: Sequence[str]) -> list[str]:
        """A comma may also stand inside a name: METILO, SALICILATO DE."""
        names: list[str] = []
        for piece in pieces:
            words = fold(piece).split()
            is_only_salt = len(words) == 1 and self._salts.is_salt(words[0]) and not self._editor.generic(words)
            if names and words[-1] == "de":
                names[-1] = f"{piece} {names[-1]}"
            elif names and (words[0] == "de" or is_only_salt):
                names[-1] = f"{names[-1]} {piece}"
            else:
                names.append(piece)
        return names

    def _base_name(self, listed: str) -> str:
        if listed not in self._known:
            self._known[listed] = self._editor.generic(words_of(listed)) or self._derive(fold(listed))
        return self._known[listed]

    def _derive(self, listed: str) -> str:
        words = [word.strip(",.") for word in _PREPARATION.sub("", listed).split() if word != "de"]
        if not words_of(" ".join(words)):
            return ""
        shorter = [_acid_first(name) for name in self._salts.shorter_names(words)]
        if known := next(filter(None, map(self._editor.generic, shorter)), None):
            return known
        base = shorter[-1]
        if len(base) > _LONGEST_INGREDIENT or "+" in "".join(base):
            return ""
        name = " ".join(self._spelt(word) for word in base)
        is_word = base[0] in self._wording.not_ingredients or (len(base) == 1 and self._salts.is_salt(base[0]))
        self._editor.add_ingredient(name, Needs.RECOGNIZER if is_word else Needs.NOTHING)
        return name

    def _spelt(self, word: str) -> str:
        if re.fullmatch(r"[a-df-xz]\d{0,2}|[ivx]+", word):
            return word.upper()
        return self._accented.get(word) or with_accents(word)


def _acid_first(words: list[str]) -> list[str]:
    return ["acido", *words[:-1]] if words[-1] == "acido" and len(words) > 1 else words


def _place_in(title: str, ingredient: str) -> int:
    place = title.find(fold(ingredient.removeprefix("ácido "))[:6])
    return place if place >= 0 else len(title)


def _first_words(name: str, editor: NamesEditor) -> tuple[str, ...]:
    """Those before the strength or the form."""
    first, *rest = map(plain, words_of(name))
    forms = editor.stored.wording.forms
    return (first, *takewhile(lambda word: word.isalpha() and word not in forms, rest))


def _add_atc(editor: NamesEditor, sales: Sequence[_Sale]) -> None:
    codes: dict[str, list[str]] = defaultdict(list)
    for sale in sales:
        codes[sale.meaning].append(sale.atc)
    for meaning, used in codes.items():
        if meaning and (ranked := usual_atc(used)):
            known = editor.meaning(meaning)
            chosen = known.atc or ranked[0]
            others = dict.fromkeys(code for code in (*ranked, *known.other_atc.split()) if code != chosen)
            editor.amend(meaning, atc=chosen, other_atc=" ".join(others))


def _brands(editor: NamesEditor, sales: Sequence[_Sale]) -> Iterator[NameEntry]:
    """A product's first word, and its first two or three where they stand for something else."""
    wording = editor.stored.wording
    meanings: dict[tuple[str, ...], str] = {}
    for start, sharing in sorted(_sales_by_start(editor, sales).items()):
        if all(word in wording.not_brands or word in wording.not_ingredients or len(word) < 3 for word in start):
            continue
        named = [sale for sale in sharing if set(sale.words[len(start) :]) <= wording.qualifiers] or sharing
        meanings[start], codes = _agreed(named)
        says_no_more = meanings.get(start[:-1]) == meanings[start] and start[-1] not in wording.variants
        if not (says_no_more and start[-1] in wording.makers | wording.qualifiers):
            needs = Needs.RECOGNIZER if says_no_more else _needs_of_brand(key_of(start), wording)
            atc = _atc_of_brand(editor, meanings[start], codes)
            yield NameEntry(" ".join(start).capitalize(), BRAND, meanings[start], needs, atc)


def _sales_by_start(editor: NamesEditor, sales: Sequence[_Sale]) -> dict[tuple[str, ...], list[_Sale]]:
    """By their first one, two and three words, where those are no generic's name."""
    wording, salts = editor.stored.wording, Salts(editor.stored.wording)
    by_start: dict[tuple[str, ...], list[_Sale]] = defaultdict(list)
    for sale in sales:
        first = sale.words[0]
        is_generic = any(editor.generic(sale.words[:count]) for count in (1, 2)) or salts.is_salt(first)
        if first.isalpha() and not is_generic and first not in wording.forms and first not in wording.kinds_of_product:
            for count in range(1, min(len(sale.words), _LONGEST_BRAND) + 1):
                by_start[sale.words[:count]].append(sale)
    return by_start


def _agreed(sales: Sequence[_Sale]) -> tuple[str, list[str]]:
    """What nearly all of these products hold, with their ATC codes. If they disagree, nothing, with all their codes."""
    meaning, count = Counter(sale.meaning for sale in sales).most_common(1)[0]
    if count < _AGREEMENT * len(sales):
        return "", usual_atc(sale.atc for sale in sales)
    return meaning, usual_atc(sale.atc for sale in sales if sale.meaning == meaning)


def _needs_of_brand(key: str, wording: MedicineWords) -> Needs:
    return Needs.CONTEXT if len(key) <= _LONGEST_DOUBTFUL_BRAND or key in wording.common_brands else Needs.NOTHING


def _atc_of_brand(editor: NamesEditor, meaning: str, codes: Sequence[str]) -> str:
    """Its ingredient's usual code if any of its products has that: most products of Ventolin are not inhaled."""
    if meaning and (usual := editor.meaning(meaning).atc) in codes:
        return usual
    return codes[0] if codes and (meaning or len(codes) == 1) else ""


def _add_brand(editor: NamesEditor, entry: NameEntry) -> None:
    earlier = next((sense for sense in editor.entries(entry.written) if sense.kind in (BRAND, GENERIC)), None)
    if earlier is None:
        is_word = key_of(words_of(entry.written)) in editor.stored.ordinary_words
        editor.add(entry._replace(needs=Needs.CONTEXT) if is_word and not entry.needs else entry)
    elif earlier.kind == BRAND and entry.meaning and (earlier.atc or earlier.meaning == entry.meaning):
        # A brand without an ATC code of its own is from the lists, which know better where the register is unclear.
        editor.add(earlier._replace(meaning=entry.meaning, atc=entry.atc), replace=True)
