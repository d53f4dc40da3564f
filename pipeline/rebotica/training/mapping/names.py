"""Turns wordings with their codes into the table of `IncludingNames`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from rebotica.formats.packed import PackedTable
from rebotica.mapping.cie10.coder import CATEGORY
from rebotica.mapping.including import CodedName
from rebotica.mapping.reading import BODY, DENIAL, FILLER, MODIFIER, SenseReader

_MOST_SENSES = 7
# Many words share each of these senses, so a name that has one would include mentions that it does not name.
_EPISODE = "episode"
_LOOSE_SENSES = frozenset(("focus", _EPISODE, "antecedent", "uncomplicated"))


def listed_names(wordings: Iterable[tuple[str, str]], reader: SenseReader, rank: int) -> list[CodedName]:
    """A wording is left out if its senses name nothing by themselves, as those of 'grave' and 'lengua' do."""
    names = [CodedName(code, frozenset(reader.key(text)), rank) for code, text in wordings]
    names = [_without_episode(name, reader) for name in names]
    return [name for name in names if len(name.senses) <= _MOST_SENSES and _names_something(name, reader)]


def _without_episode(name: CodedName, reader: SenseReader) -> CodedName:
    """'Cuadro psicótico' names what 'psicótico' does, but 'cuadro viral' is more than 'viral'."""
    rest = name.senses - {_EPISODE}
    return name._replace(senses=rest) if len(rest) > 1 or not reader.kinds.keys() & rest else name


def _names_something(name: CodedName, reader: SenseReader) -> bool:
    """A name that was not written as a wording must have more than one common word, and more than sites."""
    if not _LOOSE_SENSES.isdisjoint(name.senses):
        return False
    kinds = [reader.kinds.get(sense, "") for sense in name.senses if len(sense) > 1 and not sense.isdecimal()]
    telling = [kind for kind in kinds if kind not in (MODIFIER, FILLER)]
    if name.rank:
        return DENIAL not in name.senses and ("" in telling or (len(telling) > 1 and set(telling) != {BODY}))
    return bool(telling) and (len(name.senses) > 1 or telling[0] not in (BODY, "result"))


def agreed(names: Iterable[CodedName]) -> list[CodedName]:
    """One name for each set of senses, with as much of the code as all its wordings share."""
    codes = defaultdict(list)
    for name in names:
        codes[name.senses, name.rank].append(name.code)
    shared = {(senses, rank): _shared_code(alike, rank) for (senses, rank), alike in codes.items()}
    return [CodedName(code, senses, rank) for (senses, rank), code in shared.items() if len(code) >= CATEGORY]


def _shared_code(codes: Sequence[str], rank: int) -> str:
    """A code stands for those under it: 'Asthma' and 'Unspecified asthma' have the second's.

    Of written wordings of one category, the first is the plainest, and decides.
    """
    longest, shared = max(codes, key=len), commonprefix(codes).rstrip(".X")  # noqa: RUF071
    if not rank and len(shared) >= CATEGORY:
        return codes[0]
    return longest if all(map(longest.startswith, codes)) else shared


def first_of_each(names: Iterable[CodedName]) -> list[CodedName]:
    first: dict[frozenset[str], CodedName] = {}
    for name in names:
        first.setdefault(name.senses, name)
    return list(first.values())


def lines_by_sense(names: Sequence[CodedName]) -> PackedTable:
    counts = Counter(sense for name in names for sense in name.senses)
    lines = defaultdict(list)
    for name in names:
        rarest, *others = sorted(name.senses, key=lambda sense: (counts[sense], sense))
        lines[rarest].append(" ".join((*others, rarest, str(name.rank), name.code)))
    return PackedTable.of({sense: "\n".join(lines[sense]) for sense in sorted(lines)})
