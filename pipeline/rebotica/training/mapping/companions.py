"""Learns from CodiEsp which single words are a finding of their own within a longer mention."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from rebotica.mapping.cie10.coder import CATEGORY, Coder
from rebotica.mapping.reading import SenseReader

_FEWEST_CASES = 2
_SHORTEST_SENSE = 4  # unlike words may share a shorter root
# Signs, germs, scars and erythema are true of the patient whatever they describe. A disease's adjective may not be.
_COMPANION_CODES = ("R", "B95", "B96", "B97", "L53", "L29", "L90")


def coded_wordings(folders: Iterable[Path]) -> Iterator[tuple[str, str, str]]:
    """The case, the code and the words of each diagnosis."""
    for folder in folders:
        with (folder / "codes.tsv").open(encoding="utf-8", newline="") as file:
            for case, kind, code, words, *_ in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if kind == "DIAGNOSTICO":
                    yield case, code.upper(), words


def companions(wordings: Iterable[tuple[str, str, str]], coder: Coder, reader: SenseReader) -> dict[str, str]:
    """By sense: its code. The coders and our own wordings must agree on the category, since the corpus has slips."""
    agreed = set()
    for case, code, words in wordings:
        senses, own = reader.key(words), coder(words).codes
        if len(senses) != 1 or len(senses[0]) < _SHORTEST_SENSE or not code.startswith(_COMPANION_CODES):
            continue
        if len(own) == 1 and own[0][:CATEGORY] == code[:CATEGORY]:
            agreed.add((case, senses[0], own[0]))
    cases = Counter((sense, code) for _, sense, code in sorted(agreed))
    return {sense: code for (sense, code), count in reversed(cases.most_common()) if count >= _FEWEST_CASES}
