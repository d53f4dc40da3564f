"""Turns wordings with their codes into the table of `IncludingNames`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from rebotica.mapping.cie10.coder import CATEGORY
from rebotica.mapping.including import ListedName
from rebotica.mapping.reading import BODY, FILLER, MODIFIER, Reader

_MOST_SENSES = 7
# Many words share each of these senses, so a name that has one would include mentions that it does not name.
_IDLE = (MODIFIER, FILLER, "")  # the kinds of sense that a name may do without
_EPISODE = "episode"
_LOOSE_SENSES = frozenset(("focus", _EPISODE, "antecedent", "uncomplicated"))


def listed_names(wordings: Iterable[tuple[str, str]], reader: Reader, rank: int) -> list[ListedName]:
    """A wording is left out if its senses name nothing by themselves, as those of 'grave' and 'lengua' do."""
    names = [ListedName(code, frozenset(reader.key(text)), rank) for code, text in wordings]
    names = [_without_episode(name, reader) for name in names]
    return [name for name in names if len(name.senses) <= _MOST_SENSES and _names_something(name, reader)]


def _without_episode(name: ListedName, reader: Reader) -> ListedName:
    """'Cuadro psicótico' names what 'psicótico' does, but 'cuadro viral' is more than 'viral'."""
    rest = name.senses - {_EPISODE}
    return name._replace(senses=rest) if len(rest) > 1 or not reader.kinds.keys() & rest else name


def _names_something(name: ListedName, reader: Reader) -> bool:
    """A name that was not written as a wording must have more than one common word, and more than sites."""
    if not _LOOSE_SENSES.isdisjoint(name.senses):
        return False
    kinds = [reader.kinds.get(sense, "") for sense in name.senses if len(sense) > 1 and not sense.isdecimal()]
    telling = [kind for kind in kinds if kind not in (MODIFIER, FILLER)]
    if name.rank:
        return "" in telling or (len(telling) > 1 and set(telling) != {BODY})
    return bool(telling) and (telling != [BODY] or len(name.senses) > 1)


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
    return longest if all(map(longest.startswith, codes)) else commonprefix(codes).rstrip(".X")  # noqa: RUF071


def first_of_each(names: Iterable[ListedName]) -> list[ListedName]:
    first: dict[frozenset[str], ListedName] = {}
    for name in names:
        first.setdefault(name.senses, name)
    return list(first.values())


def without_redundant(names: Sequence[ListedName], reader: Reader) -> list[ListedName]:
    """Leaves out a name if all those with one sense less have its code: 'neumonía nosocomial', beside 'neumonía'."""
    codes = {name.senses: name.code for name in names}
    kept = []
    for name in names:
        shorter = {sense: codes[name.senses - {sense}] for sense in name.senses if name.senses - {sense} in codes}
        if set(shorter.values()) != {name.code} or any(reader.kinds.get(sense, "") not in _IDLE for sense in shorter):
            kept.append(name)
    return kept


def lines_by_sense(names: Sequence[ListedName]) -> dict[str, str]:
    counts = Counter(sense for name in names for sense in name.senses)
    lines = defaultdict(list)
    for name in names:
        lines[min(name.senses, key=lambda sense: (counts[sense], sense))].append(name.as_line())
    return {sense: "\n".join(lines[sense]) for sense in sorted(lines)}
