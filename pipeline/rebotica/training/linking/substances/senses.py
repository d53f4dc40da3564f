"""The codes that a corpus gives to the senses of short forms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from rebotica.abbreviations.inventory import DEFINED, SUBSTANCE_KINDS, StoredInventory
from rebotica.abbreviations.senses import short_form_at
from rebotica.document import NO_CONCEPT, Document
from rebotica.linking.terms.lexicon import Lexicon
from rebotica.terminology.keys import spelling
from rebotica.terminology.terms import Term

_DECIDED = 0.5
_ENOUGH_MENTIONS = 3
_UNDECIDED = ""
Votes = dict[str, Counter[str]]  # by long form: the codes
SenseCodes = dict[str, dict[str, str]]  # by spelling, by long form


def learn_sense_codes(
    inventory: StoredInventory, documents: Sequence[Document], lexicon: Lexicon, substances: Set[str]
) -> SenseCodes:
    """For each form that may be a substance. One whose use the inventory cannot explain is left to the corpus."""
    votes, learnt = _votes(documents), {}
    for spelt, long_forms in _long_forms(inventory).items():
        by_sense = votes.get(spelt, {})
        undecided = by_sense.pop(_UNDECIDED, Counter()).total()
        if undecided < _ENOUGH_MENTIONS or undecided <= sum(codes.total() for codes in by_sense.values()):
            learnt[spelt] = dict(_codes_of_senses(long_forms, by_sense, lexicon, substances))
    return learnt


def learnt_names(sense_codes: SenseCodes, lexicon: Lexicon) -> Iterator[Term]:
    """The names of the senses that the corpus only ever abbreviates."""
    pairs = sorted({pair for codes in sense_codes.values() for pair in codes.items()})
    return (Term(code, name) for name, code in pairs if code != NO_CONCEPT and not lexicon.look_up(name))


def _long_forms(inventory: StoredInventory) -> dict[str, list[str]]:
    by_spelling = defaultdict(list)
    for sense in inventory.senses:
        for spelt in dict.fromkeys(map(spelling, sense.forms + sense.word_forms)):
            by_spelling[spelt].append(sense)
    return {
        spelt: list(dict.fromkeys(sense.long_form for sense in senses))
        for spelt, senses in by_spelling.items()
        if any(sense.kind in SUBSTANCE_KINDS for sense in senses)
    }


def _codes_of_senses(
    long_forms: Sequence[str], votes: Mapping[str, Counter[str]], lexicon: Lexicon, substances: Set[str]
) -> Iterator[tuple[str, str]]:
    """For the senses of one form that the corpus never spells out. No two get the same code."""
    taken = {known.code for name in long_forms for known, _ in lexicon.look_up(name)}
    uncoded = [name for name in long_forms if not lexicon.look_up(name)]
    for name in sorted(uncoded, key=lambda name: -votes.get(name, Counter()).total()):
        for code, _ in votes.get(name, Counter()).most_common(1):
            if code not in taken:
                taken.add(code)
                uncoded.remove(name)
                yield name, code
    # Annotators who looked the letters up gave them another sense's code, as to TG in a row of lipids.
    stray = {code for codes in votes.values() for code in codes} - taken
    others = [name for name in uncoded if name in substances]
    if len(stray) == len(others) == 1 and not any(lexicon.spells_out(code) for code in stray):
        yield others[0], stray.pop()


def _votes(documents: Sequence[Document]) -> dict[str, Votes]:
    votes: dict[str, Votes] = defaultdict(lambda: defaultdict(Counter))
    for document in documents:
        for mention in document.mentions:
            form = short_form_at(document, mention.start, mention.end)
            best = form.senses[0] if form else None
            is_decided = best and best.probability >= _DECIDED and best.kind != DEFINED
            if mention.code:
                votes[spelling(mention.text)][best.long_form if best and is_decided else _UNDECIDED][mention.code] += 1
    return votes
