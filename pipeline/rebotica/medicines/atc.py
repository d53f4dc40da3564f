"""The ATC code of a drug, which depends on its route: vancomycin is J01XA01 by vein, and A07AA09 by mouth."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rebotica.document import Document, Mention, changed
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.context import NameContext
from rebotica.medicines.medicine import Contents
from rebotica.medicines.stored import AtcRoute
from rebotica.text.folded import words_of

_DRUG_ROLES = ("medication", "allergen")


class AtcMapper:
    def __init__(self, catalogue: MedicineCatalogue) -> None:
        self._catalogue, self._routes = catalogue, catalogue.words.atc_routes
        self._rank_of_word = {
            word: rank for rank, route in reversed(list(enumerate(self._routes))) for word in route.words
        }

    def __call__(self, document: Document) -> Document:
        """The stage that reads each drug's route. Where the note tells none, the usual code stands."""
        context = NameContext(document, self._catalogue.words)
        return replace(document, mentions=tuple(self._mapped(context, mention) for mention in document.mentions))

    def by_route(self, contents: Contents, words: Iterable[str]) -> tuple[str, ...]:
        """`words` are folded. The routes are tried in their table's order, so that 'colirio' outweighs 'tópico'."""
        ranks = [self._rank_of_word[word] for word in words if word in self._rank_of_word]
        if not ranks or not contents.ingredients or len(contents.atc) != 1:
            return contents.atc
        name = self._catalogue.of_ingredients(contents.ingredients).name
        known = self._catalogue.meaning(name)
        return _code_for(self._routes[min(ranks)], name, [*contents.atc, known.atc, *known.other_atc.split()])

    def _as_drug(self, mention: Mention) -> Mention:
        """A name such as 'hierro', which its neighbours left undecided, is the drug if its role says so."""
        senses = self._catalogue.senses(mention.text) if mention.role in _DRUG_ROLES and not mention.atc else ()
        drugs = [sense for sense in senses if sense.is_own_name] if len(senses) > 1 else []
        return changed(mention, ingredients=drugs[0].ingredients, atc=drugs[0].atc) if drugs else mention

    def _mapped(self, context: NameContext, mention: Mention) -> Mention:
        if not mention.ingredients and not (mention := self._as_drug(mention)).ingredients:
            return mention
        beside = context.words_beside(mention.start, mention.end)
        atc = self.by_route(Contents(mention.ingredients, mention.atc), words_of(mention.route or "") + beside)
        series = tuple(self._mapped(context, step) for step in mention.series)
        return mention if atc == mention.atc and series == mention.series else changed(mention, atc=atc, series=series)


def _code_for(route: AtcRoute, name: str, codes: Sequence[str]) -> tuple[str, ...]:
    """`codes` are all those of the drug, the usual one first."""
    if name in route.exceptions:
        return (route.exceptions[name],)
    if fitting := [code for group in route.groups for code in codes if code.startswith(group)]:
        return (codes[0] if codes[0] in fitting else fitting[0],)
    return tuple(code for code in codes if code and not code.startswith(route.never))[:1]
