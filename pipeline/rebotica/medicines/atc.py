"""The ATC code of a drug, which depends on its route: vancomycin is J01XA01 by vein, and A07AA09 by mouth."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rebotica.document import Document, Mention
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.context import NameContext
from rebotica.medicines.medicine import Medicine
from rebotica.medicines.stored import AtcRoute
from rebotica.text.folded import words_of


class AtcMapper:
    def __init__(self, catalogue: MedicineCatalogue) -> None:
        self._catalogue, self._routes = catalogue, catalogue.words.atc_routes

    def __call__(self, document: Document) -> Document:
        """The stage, which needs the mentions' ingredients and routes."""
        context = NameContext(document, self._catalogue.words)
        mapped = [self._mapped(context, mention) if mention.ingredients else mention for mention in document.mentions]
        return replace(document, mentions=tuple(mapped))

    def of(self, ingredients: Sequence[str], name: str = "", route: str | None = None) -> tuple[str, ...]:
        """`name` and `route` are as a note writes them. A brand may have another code than its ingredients."""
        return self._by_route(self._medicine(ingredients, name), words_of(route or ""))

    def _mapped(self, context: NameContext, mention: Mention) -> Mention:
        medicine = self._medicine(mention.ingredients, mention.text)
        beside = context.words_beside(mention.start, mention.end)
        series = tuple(self._with_atc(each, medicine, beside) for each in mention.series)
        return replace(self._with_atc(mention, medicine, beside), series=series)

    def _with_atc(self, mention: Mention, medicine: Medicine, beside: list[str]) -> Mention:
        return replace(
            mention, atc=self._by_route(medicine, words_of(mention.route) + beside if mention.route else beside)
        )

    def _medicine(self, ingredients: Sequence[str], name: str) -> Medicine:
        named = (sense for sense in self._catalogue.senses(name) if sense.ingredients == tuple(ingredients))
        return next(named, None) or self._catalogue.of_ingredients(ingredients)

    def _by_route(self, medicine: Medicine, words: Iterable[str]) -> tuple[str, ...]:
        """The routes are tried in their table's order, so that 'colirio' outweighs 'tópico'."""
        said = set(words)
        route = next((route for route in self._routes if not said.isdisjoint(route.words)), None)
        if route is None or len(medicine.atc) != 1:
            return medicine.atc
        known = self._catalogue.meaning(medicine.name)
        return _code_for(route, medicine.name, [*medicine.atc, known.atc, *known.other_atc.split()])


def _code_for(route: AtcRoute, name: str, codes: Sequence[str]) -> tuple[str, ...]:
    """`codes` are all those of the drug, the usual one first."""
    if name in route.exceptions:
        return (route.exceptions[name],)
    if fitting := [code for group in route.groups for code in codes if code.startswith(group)]:
        return (codes[0] if codes[0] in fitting else fitting[0],)
    return tuple(code for code in codes if code and not code.startswith(route.never))[:1]
