"""What a name stands for."""

from dataclasses import dataclass
from typing import NamedTuple

from rebotica.abbreviations.inventory import Needs

GENERIC, BRAND, SHORTHAND, CLASS, REGIMEN, ANALYTE = "generic", "brand", "shorthand", "class", "regimen", "analyte"
DRUG_KINDS = (GENERIC, BRAND, SHORTHAND, REGIMEN)
EXACT, SPELLING, TYPO = "exact", "spelling", "typo"
# The labels that this part gives to the names that it adds.
CHEMICAL, PROTEIN, MIXTURE = "NORMALIZABLES", "PROTEINAS", "UNCLEAR"


class Contents(NamedTuple):
    """The cells that follow from a drug's name or code."""

    ingredients: tuple[str, ...] = ()
    atc: tuple[str, ...] = ()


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
    needs: int = Needs.NOTHING
    is_broad: bool = False  # PharmaCoNER's guidelines leave such a name out: antibióticos, glucemia

    @property
    def ambiguous(self) -> bool:
        """Whether it is also a word, a surname or another abbreviation."""
        return self.needs in (Needs.CONTEXT, Needs.FIGURE)

    @property
    def is_drug(self) -> bool:
        return self.kind in DRUG_KINDS

    @property
    def is_own_name(self) -> bool:
        """Whether it is a drug's name as the lists have it, and nothing else's."""
        return self.is_drug and self.match != TYPO and not self.ambiguous

    def is_unlike(self, label: str) -> bool:
        """Whether a recognizer took for a protein what is none."""
        return label == PROTEIN != self.label
