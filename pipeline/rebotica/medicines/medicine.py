"""What a name stands for."""

from dataclasses import dataclass

GENERIC, BRAND, SHORTHAND, CLASS, REGIMEN, ANALYTE = "generic", "brand", "shorthand", "class", "regimen", "analyte"
DRUG_KINDS = (GENERIC, BRAND, SHORTHAND, REGIMEN)
EXACT, SPELLING, TYPO = "exact", "spelling", "typo"
CHEMICAL, PROTEIN, MIXTURE = "NORMALIZABLES", "PROTEINAS", "UNCLEAR"

# What a name needs before it counts as a mention.
NOTHING = 0
CONTEXT = 1  # a drug: a dose, a cue or a drug beside it. An analyte: a result
STRONG_CONTEXT = 2  # a drug: a dose. An analyte: a result, with a unit or another result beside it
NETWORK = 3  # it is understood once found, but never looked for


@dataclass(frozen=True, slots=True)
class Medicine:
    """`name` is Spanish, and the same for all the ways to write it. A combination's names and codes are joined by +."""

    name: str
    kind: str
    ingredients: tuple[str, ...] = ()
    atc: tuple[str, ...] = ()
    code: str | None = None
    label: str = CHEMICAL
    match: str = EXACT
    needs: int = NOTHING
    is_broad: bool = False  # PharmaCoNER's guidelines leave it out: antibióticos, glucemia

    @property
    def ambiguous(self) -> bool:
        """Whether it is also a word, a surname or another abbreviation."""
        return self.needs in (CONTEXT, STRONG_CONTEXT)

    @property
    def is_drug(self) -> bool:
        return self.kind in DRUG_KINDS
