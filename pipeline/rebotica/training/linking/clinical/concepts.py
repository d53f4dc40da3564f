"""What a clinical linker learns from coded mentions and lists: names, and how much each sense of a name matters."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import log, sqrt
from typing import NamedTuple

from rebotica.abbreviations.inventory import StoredInventory
from rebotica.abbreviations.senses import spell_out
from rebotica.abbreviations.stage import Abbreviations
from rebotica.document import NO_CONCEPT, Document
from rebotica.linking.clinical.inventory import USUAL_NEED
from rebotica.linking.clinical.senses import Senses, spelling_of
from rebotica.linking.clinical.stored import LearntConcepts, Name

# Senses that seldom change the code. A corpus that says otherwise outweighs this.
_SIDES = ("right", "left", "bilateral")
_DEGREES = ("mild", "moderate", "severe", "small", "large", "giant", "multiple", "progressive", "good")
MODIFIERS = frozenset((*_SIDES, *_DEGREES, "old", "area", "episode"))
_MODIFIER_NEED = 0.15
_MODIFIER_RARITY = 4.0
# A small corpus borrows a ranker, so its weights must be on the scale that the ranker knows.
_FEWEST_CONCEPTS = 1500
_PRIOR_CONCEPTS = 2
_MOST_NAMES_COMPARED = 30
_MOST_SENSES_SWAPPED = 2
_LEAST_RELATEDNESS = 0.2
_MOST_RELATEDNESS = 0.8


class Example(NamedTuple):
    """A coded mention. Its abbreviations are spelt out: in `defined` by its document, in `text` by the list too."""

    document: int
    label: str
    written: str
    defined: str
    text: str
    code: str


def examples_in(
    documents: Sequence[Document], labels: Collection[str], abbreviations: Abbreviations, tags: Collection[str]
) -> list[Example]:
    """A mention without a code is left out: nobody looked for one, so it says nothing."""
    examples = []
    without_list = Abbreviations(StoredInventory())
    orders: dict[frozenset[str], str] = {}
    for number, document in enumerate(documents):
        coded = [mention for mention in document.mentions if mention.code and (mention.label in labels or not labels)]
        if not coded:
            continue
        document = abbreviations.read(document)
        defined = without_list(document)
        for mention in coded:
            wordings = spell_out(document, mention, tags)
            is_decided = wordings[0].share == 1 and not mention.fragments
            text = wordings[0].text if is_decided else " ".join(mention.text.split())
            # Annotators write a composite in either order.
            code = orders.setdefault(frozenset((mention.code or "").split("+")), mention.code or "")
            [plain] = spell_out(defined, mention)
            examples.append(Example(number, mention.label, mention.text, plain.text, text, code))
    return examples


def learn_concepts(
    own: Sequence[Example], pooled: Sequence[Example], listed: Sequence[Name], senses: Senses
) -> LearntConcepts:
    checked = without_misreadings([*own, *pooled], listed, senses)
    learnt = _learnt_names(checked[: len(own)], checked[len(own) :], senses)
    names = _merged(learnt, listed)
    by_code: dict[str, list[Name]] = defaultdict(list)
    for name in names:
        by_code[name.code].append(name)
    learnt_codes = dict.fromkeys(name.code for name in learnt)
    groups = [_sense_sets(by_code[code]) for code in learnt_codes]
    rarity = _rarity(by_code.values())
    coded = {spelling_of(name.text) for name in names}
    uncodable = {spelling_of(example.text) for example in own if example.code == NO_CONCEPT}
    return LearntConcepts(
        names=names,
        without_concept=sorted(uncodable - coded),
        rarity=rarity,
        need=_need(groups),
        lead=_lead(names),
        related=_related(groups),
    )


def without_misreadings(examples: Sequence[Example], listed: Sequence[Name], senses: Senses) -> list[Example]:
    """An abbreviation stays as it is where the code's other names deny the list's reading: MM was a melanoma there."""
    attested: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        if example.text == example.defined:
            attested[example.code].update(senses.of(example.text).split())
    for name in listed:
        attested[name.code].update(name.key.split())
    checked = []
    for example in examples:
        added = set(senses.of(example.text).split()).difference(senses.of(example.defined).split()) - MODIFIERS
        is_denied = added and attested.get(example.code) and added.isdisjoint(attested[example.code])
        checked.append(example._replace(text=example.defined) if is_denied else example)
    return checked


def _learnt_names(own: Sequence[Example], pooled: Sequence[Example], senses: Senses) -> list[Name]:
    texts: dict[tuple[str, str], str] = {}
    documents: dict[tuple[str, str], tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for side, examples in enumerate((own, pooled)):
        for example in examples:
            if example.code != NO_CONCEPT:
                pair = example.code, spelling_of(example.text)
                texts.setdefault(pair, example.text)
                documents[pair][side].add(example.document)
    names = []
    for (code, spelling), text in texts.items():
        of_own, of_pooled = documents[code, spelling]
        names.append(Name(code, text, senses.of(text), len(of_own), len(of_pooled)))
    return [name for name in names if name.key]


def _merged(learnt: Sequence[Name], listed: Sequence[Name]) -> list[Name]:
    """A name that the corpus and a list both have stands once, with the corpus's counts."""
    names = {(name.code, name.text.lower()): name for name in listed}
    for name in learnt:
        pair = name.code, name.text.lower()
        names[pair] = names[pair]._replace(own=name.own, other=name.other) if pair in names else name
    return list(names.values())


def _sense_sets(names: Sequence[Name]) -> list[frozenset[str]]:
    commonest = sorted(names, key=lambda name: -name.own - name.other)[:_MOST_NAMES_COMPARED]
    return [frozenset(name.key.split()) for name in commonest]


def _rarity(concepts: Collection[Sequence[Name]]) -> dict[str, float]:
    counts = Counter(sense for names in concepts for sense in {s for name in names for s in name.key.split()})
    size = max(len(concepts), _FEWEST_CONCEPTS)
    rarity = {sense: round(log(1 + size / counts[sense]), 2) for sense in sorted(counts)}
    return dict.fromkeys(sorted(MODIFIERS), _MODIFIER_RARITY) | rarity


def _need(groups: Iterable[Sequence[frozenset[str]]]) -> dict[str, float]:
    kept: dict[str, list[float]] = defaultdict(list)
    for group in groups:
        if len(group) > 1:
            for sense, count in Counter(sense for name in group for sense in name).items():
                kept[sense].append((count - 1) / (len(group) - 1))
    need = {}
    for sense in sorted(kept.keys() | MODIFIERS):
        prior = _MODIFIER_NEED if sense in MODIFIERS else USUAL_NEED
        shares = kept.get(sense, [])
        need[sense] = max(0.02, round((sum(shares) + _PRIOR_CONCEPTS * prior) / (len(shares) + _PRIOR_CONCEPTS), 2))
    return need


def _lead(names: Sequence[Name]) -> dict[str, float]:
    counts = Counter(sense for name in names for sense in name.key.split())
    firsts = Counter(name.key.split()[0] for name in names)
    return {sense: round(firsts[sense] / (counts[sense] + 1), 2) for sense in sorted(firsts)}


def _swaps(group: Sequence[frozenset[str]]) -> Iterator[tuple[str, str]]:
    for first, second in combinations(set(group), 2):
        gone, come = first - second, second - first
        if len(gone) * len(come) <= _MOST_SENSES_SWAPPED:
            yield from ((min(one, other), max(one, other)) for one in gone for other in come)


def _related(groups: Sequence[Sequence[frozenset[str]]]) -> dict[str, dict[str, float]]:
    """Senses that replace each other in the names of several concepts, in either language."""
    swaps = Counter(pair for group in groups for pair in set(_swaps(group)))
    concepts = Counter(sense for group in groups if len(group) > 1 for sense in frozenset().union(*group))
    related: dict[str, dict[str, float]] = defaultdict(dict)
    for (one, other), count in sorted(swaps.items()):
        relatedness = min(_MOST_RELATEDNESS, 2 * (count - 1) / sqrt(concepts[one] * concepts[other]))
        if relatedness >= _LEAST_RELATEDNESS and not {one, other} & MODIFIERS:
            related[one][other] = related[other][one] = round(relatedness, 2)
    return dict(related)


def learn_displays(examples: Sequence[Example], senses: Senses) -> Mapping[str, str]:
    """For each code, the mention that is most like its others, and plainest."""
    by_code: dict[str, Counter[str]] = defaultdict(Counter)
    for _, text, code in dict.fromkeys((example.document, example.text, example.code) for example in examples):
        if code != NO_CONCEPT:
            by_code[code][_as_display(text)] += 1
    return {code: _plainest(texts, senses) for code, texts in by_code.items()}


def _as_display(text: str) -> str:
    starts_sentence = text[:1].isupper() and text[1:3].islower()
    return text[0].lower() + text[1:] if starts_sentence else text


def _plainest(texts: Counter[str], senses: Senses) -> str:
    keys = {text: set(senses.of(text).split()) for text in texts}
    shares: Counter[str] = Counter()
    for text, count in texts.items():
        shares.update(dict.fromkeys(keys[text] - MODIFIERS, count))

    def merit(text: str) -> tuple[float, int, int]:
        typical = sum(2 * shares[sense] / texts.total() - 1 for sense in keys[text])
        is_cryptic = text.isupper() or "(" in text
        return round(typical - is_cryptic - 0.02 * len(text.split()), 6), texts[text], -len(text)

    return max(sorted(texts), key=merit)
