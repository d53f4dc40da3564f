"""Turns wordings with their codes into the table of `IncludingNames`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from rebotica.mapping.cie10.coder import CATEGORY
from rebotica.mapping.including import ListedName
from rebotica.mapping.reading import BODY, FILLER, MODIFIER, Reader

_MOST_SENSES = 7
_FEWEST_MOVED = 2


def listed_names(wordings: Iterable[tuple[str, str]], reader: Reader, rank: int) -> list[ListedName]:
    """A wording is left out if its senses name nothing by themselves, as those of 'grave' and 'lengua' do."""
    names = [ListedName(code, frozenset(reader.key(text)), rank) for code, text in wordings]
    return [name for name in names if len(name.senses) <= _MOST_SENSES and _names_something(name.senses, reader)]


def _names_something(senses: frozenset[str], reader: Reader) -> bool:
    kinds = {reader.kinds.get(sense) for sense in senses if len(sense) > 1 and not sense.isdecimal()} - {MODIFIER}
    return bool(kinds - {BODY, FILLER}) or kinds == {BODY, FILLER}


def agreed(names: Iterable[ListedName]) -> list[ListedName]:
    """One name for each set of senses, with as much of the code as all its wordings share."""
    codes = defaultdict(list)
    for name in names:
        codes[name.senses, name.rank].append(name.code)
    shared = {key: _shared_code(alike) for key, alike in codes.items()}
    return [ListedName(code, senses, rank) for (senses, rank), code in shared.items() if len(code) >= CATEGORY]


def _shared_code(codes: Sequence[str]) -> str:
    """A code stands for those under it: 'Asthma' and 'Unspecified asthma' have the second's."""
    longest = max(codes, key=len)
    return longest if all(map(longest.startswith, codes)) else commonprefix(codes).rstrip(".X")


def first_of_each(names: Iterable[ListedName]) -> list[ListedName]:
    first: dict[frozenset[str], ListedName] = {}
    for name in names:
        first.setdefault(name.senses, name)
    return list(first.values())


def with_open_ones_marked(names: Sequence[ListedName], reader: Reader) -> list[ListedName]:
    """A name without a site is open if the names that add just a site to it are mostly of other categories."""
    categories = defaultdict(list)
    for name in names:
        if sites := {sense for sense in name.senses if reader.kinds.get(sense) == BODY}:
            categories[name.senses - sites].append(name.code[:CATEGORY])
    marked = []
    for name in names:
        sited = [category for senses in _with_implied(name, reader) for category in categories.get(senses, ())]
        moved = sum(category != name.code[:CATEGORY] for category in sited)
        marked.append(name._replace(is_open=moved >= _FEWEST_MOVED and 2 * moved > len(sited)))
    return marked


def _with_implied(name: ListedName, reader: Reader) -> list[frozenset[str]]:
    """The sites of a carcinoma are listed under cancer."""
    implied = [other for sense in name.senses for other in reader.implied.get(sense, ())]
    return [name.senses, *(frozenset([other]) for other in implied if len(name.senses) == 1 and other == "cancer")]


def lines_by_sense(names: Sequence[ListedName]) -> dict[str, str]:
    counts = Counter(sense for name in names for sense in name.senses)
    lines = defaultdict(list)
    for name in names:
        lines[min(name.senses, key=lambda sense: (counts[sense], sense))].append(name.as_line())
    return {sense: "\n".join(lines[sense]) for sense in sorted(lines)}
