"""A product's name as its drug and its presentation: PARACETAMOL | 1 G COMPRIMIDOS."""

import re
from typing import NamedTuple

from rebotica.text.folding import FUNCTION_WORDS, clean, fold
from rebotica.text.tokens import words

# Each unit as a kind of quantity, and a multiple of that kind's smallest usual unit.
_UNITS = {
    **dict.fromkeys(("g", "gr", "gramo", "gramos"), ("mass", 1e6)),
    **dict.fromkeys(("mg", "miligramos"), ("mass", 1e3)),
    **dict.fromkeys(("mcg", "ug", "μg", "µg", "microgramos"), ("mass", 1.0)),
    **dict.fromkeys(("ui", "u", "iu", "unidades"), ("units", 1.0)),
    "mui": ("units", 1e6),
    **dict.fromkeys(("ml", "cc"), ("volume", 1.0)),
    "l": ("volume", 1e3),
    **{unit: (unit, 1.0) for unit in ("%", "meq", "mmol")},
}
_NUMBER = r"\d{1,9}(?:[.,']\d{1,4}){0,2}"
_STRENGTH = re.compile(
    rf"(?<![\w.,])({_NUMBER}(?: ?/ ?{_NUMBER}){{0,3}}) ?({'|'.join(sorted(_UNITS, key=len, reverse=True))})(?!\w)",
    re.IGNORECASE,
)
_BARE_NUMBER = re.compile(rf"\s*({_NUMBER})(?![\d-])")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
# A dose form, the routes that it serves, and how it is written.
_FORMS = (
    ("comprimido", "oral", "comprimido comprimidos comp comps compr cp tableta tabletas"),
    ("capsula", "oral", "capsula capsulas caps cap"),
    ("sobre", "oral", "sobres granulado"),
    ("jarabe", "oral", "jarabe jbe"),
    ("ampolla", "injected", "ampolla ampollas amp"),
    ("vial", "injected", "vial viales"),
    ("jeringa", "injected", "jeringa jeringas jer"),
    ("pluma", "injected", "pluma plumas"),
    ("parche", "skin", "parche parches"),
    ("crema", "skin", "crema"),
    ("pomada", "", "pomada"),
    ("gel", "", "gel"),
    ("colirio", "eye", "colirio"),
    ("supositorio", "rectal", "supositorio supositorios"),
    ("", "oral", "oral orales vo"),
    ("", "injected", "inyectable iny perfusion intravenoso intravenosa iv ev intramuscular im subcutanea sc"),
    ("", "inhaled", "inhalador inhalado inhalada inhalacion aerosol"),
    ("", "", "solucion suspension gotas polvo"),
)
_FORM_OF = {word: (form, route) for form, route, spellings in _FORMS for word in spellings.split()}
_DOTTED_ROUTE = re.compile(r"\b([a-z])\.([a-z])\b\.?")
_LETTERS = re.compile(r"[^\W\d_]+")
_ASIDE = re.compile(r" \(([^()]{5,})\)")
_SALT = re.compile(r" (?:(?:di)?(?:hidrocloruro|clorhidrato)|(?:mal|fumar|besil|mesil|bromhidr|tartr)e?ato)\b", re.I)
_MAKER = re.compile(
    r" (?:accord|alter|aurovitas|b\.? ?braun|cinfa|efg|fresenius|kabi|kern|mylan|normon|ratiopharm|sandoz|stada|teva"
    r"|viatris)\b",
    re.IGNORECASE,
)
_SAYS_NOTHING = FUNCTION_WORDS | {"efg", "recubiertos", "pelicula", "duras", "via"} | _UNITS.keys()


class Strength(NamedTuple):
    """A note may leave the unit out, and then `kind` is empty and `amounts` are as written."""

    amounts: tuple[float, ...]
    kind: str
    written: tuple[float, ...]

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
        strengths = [_strength(found[1], found[2]) for found in _STRENGTH.finditer(text)]
        if not strengths and (bare := _BARE_NUMBER.match(text)):
            strengths = [_strength(bare[1], "")]
        said = {fold(word) for word in _LETTERS.findall(_DOTTED_ROUTE.sub(r"\1\2", clean(text).lower()))}
        known = [_FORM_OF[word] for word in said if word in _FORM_OF]
        forms, routes = (frozenset(filter(None, (each[side] for each in known))) for side in (0, 1))
        return cls(tuple(strengths), forms, routes, frozenset(said - _FORM_OF.keys() - _SAYS_NOTHING))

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
    cuts = [found.start() for pattern in (_STRENGTH, _ASIDE, _SALT, _MAKER) if (found := pattern.search(name, 1))]
    cuts += [word.start() for word in _LETTERS.finditer(name) if word.start() and _starts_form(word[0])]
    for cut in sorted(cuts):
        if _LETTERS.search(name, 0, cut) and not all(fold(word) in _FORM_OF for word in words(name[:cut])):
            return name[:cut].rstrip(" ,;-("), name[cut:]
    return name, ""


def aside_in(name: str) -> str:
    """What stands in brackets after a brand is often its ingredient."""
    return aside[1] if (aside := _ASIDE.search(name)) else ""


def _starts_form(word: str) -> bool:
    return len(word) > 2 and fold(word) in _FORM_OF  # the IV of 'factor IV' is no route


def _strength(numbers: str, unit: str) -> Strength:
    kind, scale = _UNITS.get(unit.lower(), ("", 1.0))
    written = tuple(_value(number.strip()) for number in numbers.split("/"))
    return Strength(tuple(round(value * scale, 3) for value in written), kind, written)


def _value(number: str) -> float:
    if _THOUSANDS.fullmatch(number):
        return float(number.replace(".", ""))
    whole, *rest = re.split("[.,']", number)
    return float(f"{whole}{''.join(rest[:-1])}.{''.join(rest[-1:])}")
