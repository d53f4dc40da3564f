"""Fitting the inventory of abbreviations to a corpus: the code that the corpus gives each meaning."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set

from rebotica.document import NO_CONCEPT, Document
from rebotica.linking.substances.clues import NoteClues, shared_stems
from rebotica.linking.substances.meanings import Inventory, Meaning, Meanings
from rebotica.linking.terms.lexicon import Lexicon
from rebotica.terminology.keys import spelling
from rebotica.terminology.terms import Term

_DECIDED = 0.5
_ENOUGH_MENTIONS = 3
_UNDECIDED = ""
Votes = dict[str, dict[str, Counter[str]]]  # by spelling, by the meaning's name: the codes


def fit_inventory(
    inventory: Inventory, documents: Sequence[Document], lexicon: Lexicon, substances: Set[str]
) -> Inventory:
    """An abbreviation whose use in the corpus the inventory cannot explain is left to the corpus."""
    fitted = inventory.model_copy(deep=True)
    meanings = Meanings(fitted)
    for spelt, by_name in _votes(meanings, documents).items():
        undecided = by_name.pop(_UNDECIDED, Counter()).total()
        if undecided >= _ENOUGH_MENTIONS and undecided > sum(votes.total() for votes in by_name.values()):
            for meaning in meanings.of(spelt):
                meaning.forms = [form for form in meaning.forms if spelling(form) != spelt]
        else:
            for meaning, code in _learnt_codes(meanings.of(spelt), by_name, lexicon, substances):
                meaning.codes[spelt] = code
    return fitted


def _learnt_codes(
    meanings: Sequence[Meaning], by_name: dict[str, Counter[str]], lexicon: Lexicon, substances: Set[str]
) -> Iterator[tuple[Meaning, str]]:
    """For the meanings of one abbreviation that the corpus never spells out. No two get the same code."""
    taken = {sense.code for meaning in meanings for sense, _ in lexicon.look_up(meaning.name)}
    uncoded = [meaning for meaning in meanings if not lexicon.look_up(meaning.name)]
    for meaning in sorted(uncoded, key=lambda meaning: -by_name.get(meaning.name, Counter()).total()):
        for code, _ in by_name.get(meaning.name, Counter()).most_common(1):
            if code not in taken:
                taken.add(code)
                uncoded.remove(meaning)
                yield meaning, code
    # A corpus that looked the letters up gave them another meaning's code: TG, thyroglobulin, in a row of lipids.
    stray = {code for votes in by_name.values() for code in votes} - taken
    others = [meaning for meaning in uncoded if meaning.name in substances]
    if len(stray) == len(others) == 1 and not any(lexicon.spells_out(code) for code in stray):
        yield others[0], stray.pop()


def learnt_names(inventory: Inventory, lexicon: Lexicon) -> Iterator[Term]:
    """The names of the meanings that the corpus only ever abbreviates."""
    for meaning in inventory.meanings:
        if not lexicon.look_up(meaning.name):
            yield from (Term(code, meaning.name) for code in sorted(set(meaning.codes.values()) - {NO_CONCEPT}))


def _votes(meanings: Meanings, documents: Sequence[Document]) -> Votes:
    votes: Votes = defaultdict(lambda: defaultdict(Counter))
    for document in documents:
        clues = NoteClues(document)
        for mention in document.mentions:
            if mention.code and (possible := meanings.of(mention.text)):
                long_form = clues.long_form(mention.text)
                defined = next((m for m in possible if shared_stems(m.name, long_form) >= _DECIDED), None)
                meaning, share = meanings.weigh(clues.note, mention, defined)[0]
                is_decided = share >= _DECIDED and (defined or not long_form)
                votes[spelling(mention.text)][meaning.name if is_decided else _UNDECIDED][mention.code] += 1
    return votes
