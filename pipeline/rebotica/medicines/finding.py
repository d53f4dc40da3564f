"""The stage that adds the names which the network missed, or found only in part."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from rebotica.document import Document, Mention, changed
from rebotica.layers import Layers, in_order
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.choosing import PossibleName, choose_senses
from rebotica.medicines.context import NameContext
from rebotica.medicines.medicine import ANALYTE, BRAND, SHORTHAND, Medicine
from rebotica.medicines.scanning import NameScanner
from rebotica.medicines.spelling import plain, words_of

_JOINING = ("-", "/", "+")


class NameFinder:
    def __init__(self, catalogue: MedicineCatalogue) -> None:
        self._scan, self._catalogue = NameScanner(catalogue), catalogue

    def __call__(self, document: Document, layers: Layers, for_facts: bool) -> Document:
        """Without facts, mentions are as PharmaCoNER labels them, which leaves out broad names: anticoagulantes."""
        layer, context = layers.of_kind("substance").name, NameContext(document, self._catalogue.words)
        possible = [name for name in self._scan(document) if not self._is_no_name(context, name.start, name.end)]
        parted = set() if for_facts else {name[:2] for name in possible if self._is_parted(name)}
        possible = [each for name in possible for each in (name.parts if name[:2] in parted else [name])]
        names = _borne_out(context, possible, layer, for_facts)
        if not for_facts:
            parted.update(self._joined_drugs(document.text, names))
        own = [
            self._without_figure(document, context, mention)
            for mention in document.mentions
            if mention.layer == layer and _span(mention) not in parted and not _is_mistaken(context, *_span(mention))
        ]
        others = _of_other_layers(document, layer, layers, names)
        return replace(document, mentions=in_order([*others, *self._merged(document, own, names)]))

    def _is_no_name(self, context: NameContext, start: int, end: int) -> bool:
        name = context.text[start:end]
        is_word = name.istitle() and plain(name) in self._catalogue.stored.ordinary_words
        return _is_mistaken(context, start, end) or (is_word and context.ends_proper_name(start, end))

    def _without_figure(self, document: Document, context: NameContext, mention: Mention) -> Mention:
        """An analyte's name never ends inside its result: 'CK 15 000' is CK, though 'CA 125 350' is CA 125."""
        name, *figure = mention.text.rsplit(maxsplit=1) if mention.text[-1:].isdecimal() else [""]
        end = mention.start + len(name)
        if not figure or not context.has_figure_across(end, mention.end):
            return mention
        shorter = changed(mention, end=end, text=name)
        is_analyte = any(sense.kind == ANALYTE for sense in self._catalogue.senses_at(document, shorter))
        return shorter if is_analyte and not self._catalogue.listed(mention.text, words_of(mention.text)) else mention

    def _is_parted(self, name: PossibleName) -> bool:
        """A combination without a concept of its own is coded drug by drug: lisinopril, hidroclorotiazida."""
        is_sure = bool(name.parts) and not any(part.senses[0].needs for part in name.parts)
        return is_sure and self._lacks_concept(name.senses[0])

    def _lacks_concept(self, combination: Medicine) -> bool:
        whole = tuple(self._catalogue.words.coded_combinations)
        return bool(whole) and not (len(combination.atc) == 1 and combination.atc[0].startswith(whole))

    def _joined_drugs(self, text: str, names: dict[Mention, Medicine]) -> Iterator[tuple[int, int]]:
        """The spans of two drugs that are given together, which a network may take for one: cisplatino-etopósido."""
        drugs = (name for name, sense in names.items() if sense.ingredients)
        for one, other in pairwise(drugs):
            is_joined = text[one.end : other.start].strip() in _JOINING and not self._is_one_word(one, other)
            if is_joined and self._lacks_concept(self._catalogue.combination([names[one], names[other]])):
                yield one.start, other.end

    def _is_one_word(self, one: Mention, other: Mention) -> bool:
        """A hyphen may only be left from the end of a line."""
        return any(len(sense.ingredients) == 1 for sense in self._catalogue.senses(one.text + other.text))

    def _merged(self, document: Document, mentions: Sequence[Mention], names: dict[Mention, Medicine]) -> list[Mention]:
        """Both are in order, and neither overlaps itself."""
        starts, ends = [mention.start for mention in mentions], [mention.end for mention in mentions]
        replaced: set[int] = set()
        added = []
        for name, sense in names.items():
            places = range(bisect_right(ends, name.start), bisect_left(starts, name.end))
            if not places or self._is_better(document, name, sense, [mentions[place] for place in places]):
                replaced.update(places)
                added.append(name)
        return [mention for place, mention in enumerate(mentions) if place not in replaced] + added

    def _is_better(self, document: Document, name: Mention, whole: Medicine, rivals: Sequence[Mention]) -> bool:
        """The network's mentions stay, unless they mean less than the whole name."""
        if [rival.text for rival in rivals] == [name.text]:
            return rivals[0].label != name.label and whole.kind == SHORTHAND
        if any(rival.start < name.start or name.end < rival.end for rival in rivals):
            return len(rivals) == 1 and whole.is_own_name and self._adds_only_a_cue(rivals[0], name)
        pieces = [sense for rival in rivals for sense in self._catalogue.senses_at(document, rival)[:1]]
        if not pieces:
            return not whole.is_broad
        if whole.kind == ANALYTE:
            return pieces[0].label != whole.label
        held = {ingredient for piece in pieces for ingredient in piece.ingredients}
        return (
            held != set(whole.ingredients) or len(pieces) > 1 == len(held) or (not held and whole.atc != pieces[0].atc)
        )

    def _adds_only_a_cue(self, mention: Mention, name: Mention) -> bool:
        """True of 'hoy tiotropio' and 'inicia enalapril', and of 'insulina a' and 'valsartán de la mañana'."""
        words, (before, _, after) = self._catalogue.words, mention.text.partition(name.text)
        if after:
            first, *rest = after.lower().split() or [""]
            is_aside = first in words.linking and (not rest or rest[0] in words.articles)
            return not before and is_aside and not self._catalogue.senses(mention.text)
        return plain(before.strip()) in words.cues | words.linking_results


def _span(mention: Mention) -> tuple[int, int]:
    return mention.start, mention.end


def _borne_out(
    context: NameContext, possible: Sequence[PossibleName], layer: str, with_broad_names: bool
) -> dict[Mention, Medicine]:
    return {
        Mention(name.start, name.end, sense.label, context.text[name.start : name.end], layer=layer): sense
        for name, sense in zip(possible, choose_senses(context, possible), strict=True)
        if sense and (with_broad_names or not sense.is_broad)
    }


def _of_other_layers(document: Document, layer: str, layers: Layers, names: dict[Mention, Medicine]) -> list[Mention]:
    """Their mentions, without the findings that are only a medicine's name."""
    drugs = {_span(name) for name, sense in names.items() if _is_no_finding(name.text, sense)}
    others = (mention for mention in document.mentions if mention.layer != layer)
    return [each for each in others if _span(each) not in drugs or layers.kind_of(each.label) != "finding"]


def _is_mistaken(context: NameContext, start: int, end: int) -> bool:
    """True of a person, a preposition, a dose form, and a piece of a Catalan word beside its raised dot."""
    text = context.text
    if context.is_plain_word(start, end):
        return True
    is_cut = text.startswith(("·l", "·L"), end) or text.endswith(("l·", "L·"), 0, start)
    return is_cut or (text[start].isupper() and context.follows_title(start)) or context.is_dose_form(start, end)


def _is_no_finding(name: str, sense: Medicine) -> bool:
    """To a network, a brand or an acronym can look like a disease. An unsold drug may name its abuse: cocaína."""
    return sense.kind == BRAND or bool(sense.atc) or name.isupper()
