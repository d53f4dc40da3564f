"""The codes that a name has with no search: by its spelling, a term, a synonym or the register of medicines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from rebotica.document import NO_CONCEPT, Mention
from rebotica.linking.terms.candidates import Retriever
from rebotica.linking.terms.look_alikes import differs_in_an_affix
from rebotica.linking.terms.queries import Glossary, Query
from rebotica.medicines.medicine import BRAND, SPELLING, TYPO
from rebotica.text.tokens import words

if TYPE_CHECKING:
    from rebotica.medicines.stages import Medicines

MEDICINES_SOURCE = "register of medicines"
KINDS_SOURCE = "kinds of name without a concept"
# Its ingredients' codes describe a combination but are not its concept, so they are offered and not given.
_COMPOSITE_SHARE = 0.45
_LONGEST_INITIALS = 3
_SHORTEST_MISSPELT = 8


class Route(StrEnum):
    LEARNT = "learnt"
    LISTED = "listed"
    GLOSSARY = "glossary"
    REGISTER = "register"
    BRAND = "brand"
    TYPO = "typo"
    ABBREVIATION = "abbreviation"
    DEFINITION = "definition"
    BRACKET = "bracket"
    SEARCH = "search"
    MISSPELT_SYNONYM = "misspelt_synonym"
    KIND_OF_NAME = "kind_of_name"


FROM_REGISTER = (Route.REGISTER, Route.BRAND, Route.TYPO)


class CodeAnswer(NamedTuple):
    """`share` is its part of the evidence, where the name has several readings or was searched for."""

    code: str
    term: str
    source: str
    route: Route
    share: float = 1.0


@dataclass(frozen=True)
class DirectCodes:
    """`spelt` answers for a spelling that training or a user's own table has."""

    spelt: Callable[[str], Sequence[CodeAnswer]]
    retriever: Retriever
    glossary: Glossary
    medicines: "Medicines | None"

    def __call__(self, name: str) -> CodeAnswer | None:
        return self._as_written(name) or self._by_synonym(name) or self._as_medicine(name)

    def last_resort(self, name: str, no_concept: Sequence[str]) -> CodeAnswer | None:
        """Where a search has failed too: a synonym that has no concept, a misspelt synonym, or the kind of name."""
        query = Query.of(name, self.glossary.keys)
        if found := self._of_group(self.glossary.groups(query)):
            return found
        if not self.is_own_name(name) and (found := self._of_group(self.glossary.misspelt_in(query))):
            return found._replace(route=Route.MISSPELT_SYNONYM)
        is_of_kind = any(re.fullmatch(pattern, query.text) for pattern in no_concept)
        return CodeAnswer(NO_CONCEPT, query.text, KINDS_SOURCE, Route.KIND_OF_NAME) if is_of_kind else None

    def is_own_name(self, name: str) -> bool:
        """Whether it is known to name a substance of its own, even if that has no code."""
        if self.glossary.groups(Query.of(name, self.glossary.keys)):
            return True
        return bool(self.medicines and self.medicines.lookup(name))

    def is_doubtful(self, mention: Mention, has_dose: bool) -> bool:
        """Of a name that the register answers for: whether it could well be something else."""
        medicine = self.medicines.lookup(mention.text) if self.medicines else None
        if not medicine or has_dose:
            return False
        if medicine.match != TYPO:
            # A word may also sound like a brand: calidez, Kalydeco.
            is_word = medicine.kind == BRAND and medicine.match == SPELLING and mention.text.islower()
            return medicine.ambiguous and (is_word or len(mention.text) <= _LONGEST_INITIALS)
        # Thousands of brands leave many a word one letter from one of them: plasmina, Plasimine.
        if medicine.kind == BRAND or medicine.is_unlike(mention.label):
            return True
        acronyms = {word for word in words(mention.text) if word.isupper() and not mention.text.isupper()}
        return len(mention.text) < _SHORTEST_MISSPELT or not acronyms <= set(words(medicine.name))

    def _as_written(self, name: str) -> CodeAnswer | None:
        if spelt := self.spelt(name):
            return spelt[0]
        found = self.retriever.with_same_name(Query.of(name, self.glossary.keys))
        return CodeAnswer(found.term.code, found.term.text, found.terminology.source, Route.LISTED) if found else None

    def _by_synonym(self, name: str) -> CodeAnswer | None:
        found = self._of_group(self.glossary.groups(Query.of(name, self.glossary.keys)))
        return found if found and found.code != NO_CONCEPT else None

    def _of_group(self, groups: Sequence[Sequence[Query]]) -> CodeAnswer | None:
        """The first synonym that has a concept, or else one that is known to have none."""
        if len(groups) != 1:
            return None
        synonyms = [synonym.text for synonym in groups[0] if not self.retriever.is_ambiguous(synonym.text)]
        without_concept = None
        for answer in filter(None, map(self._as_written, synonyms)):
            if answer.code != NO_CONCEPT:
                return answer._replace(route=Route.GLOSSARY)
            without_concept = answer._replace(route=Route.GLOSSARY)
        return without_concept

    def _as_medicine(self, name: str) -> CodeAnswer | None:
        medicine = self.medicines.lookup(name) if self.medicines else None
        if not medicine:
            return None
        keys = self.glossary.keys
        if medicine.match == TYPO and differs_in_an_affix(keys.of(name), keys.of(medicine.name)):
            return None
        route = Route.TYPO if medicine.match == TYPO else Route.BRAND if medicine.kind == BRAND else Route.REGISTER
        # By its generic name first, so that a brand and its generic have one code.
        found = self._as_written(medicine.name) or self._by_synonym(medicine.name)
        if found and found.code != NO_CONCEPT and not self.retriever.is_ambiguous(medicine.name):
            return found._replace(route=route)
        if not medicine.code:
            return None
        share = _COMPOSITE_SHARE if "+" in medicine.code else 1.0
        return CodeAnswer(medicine.code, medicine.name, MEDICINES_SOURCE, route, share)
