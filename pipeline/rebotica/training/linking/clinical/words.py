"""The model-written lists in resources/clinical, read into the tables that a clinical linker stores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rebotica import bundled
from rebotica.formats.files import read_text
from rebotica.linking.clinical.senses import plain_words, respelt, root, stem
from rebotica.linking.clinical.stored import Reading, SenseTables, StoredWords

CLINICAL_RESOURCES = bundled.SOURCES / "clinical-linkers"

_SHORTEST_STEM = 4
_SHORTEST_FIRST_PART = 3


def read_words(folder: Path = CLINICAL_RESOURCES) -> StoredWords:
    senses = sense_tables(_lines(folder / "senses.txt"))
    return StoredWords(senses=senses, readings=list(readings_in(_lines(folder / "abbreviations.txt"))))


def read_spanish_names(folder: Path = CLINICAL_RESOURCES) -> dict[str, list[str]]:
    """By code of the Global Patient Set: its display, then other names."""
    rows = (line.split("\t") for line in _lines(folder / "spanish-names.tsv"))
    return {code: names for code, *names in rows}


def read_corpus_names(folder: Path = CLINICAL_RESOURCES) -> dict[str, str]:
    """By code of the clinical corpus: a display, where no mention makes a good one."""
    rows = (line.split("\t") for line in _lines(folder / "corpus-names.tsv"))
    return {row[0]: row[1] for row in rows}


def _lines(path: Path) -> list[str]:
    return [line for line in read_text(path).splitlines() if line and not line.startswith("#")]


def sense_tables(lines: Sequence[str]) -> SenseTables:
    tables = SenseTables(kinds=dict(_kinds(lines)))
    for form, senses in _forms(lines):
        words = plain_words(form)
        if form.endswith("-"):
            part = respelt(words[0])
            # The vowel that joins two parts is read apart from them.
            is_joined = part.endswith("o") and len(part) > _SHORTEST_FIRST_PART + 1 and part not in ("hipo", "micro")
            tables.first_parts.setdefault(part[:-1] if is_joined else part, senses)
        elif form.startswith("-"):
            tables.last_parts.setdefault(stem(words[0]), senses)
        elif len(words) > 1:
            tables.phrases.setdefault(" ".join(map(stem, words)), senses)
        else:
            tables.words.setdefault(words[0], senses)
    # An inflected function word is another word: para and paro, como and coma.
    meaningful = {word: senses for word, senses in tables.words.items() if senses and len(word) >= _SHORTEST_STEM}
    plurals = {f"{word}s": senses for word, senses in tables.words.items() if senses}
    tables.stems = _agreed((stem(word), senses) for word, senses in (plurals | meaningful).items() if len(word) > 3)
    tables.roots = _agreed((root(form), senses) for form, senses in tables.stems.items() if len(form) > _SHORTEST_STEM)
    return tables


def _kinds(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    kind = ""
    for line in lines:
        senses = line.partition(": ")[0]
        if line.startswith("["):
            kind = line.strip("[]")
        elif kind and " " not in senses:
            yield senses, kind


def _forms(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    entries = [line.split(": ") for line in lines if not line.startswith("[")]
    for senses, _ in entries:
        if " " not in senses and senses != "-":
            yield senses, senses
    for senses, forms in entries:
        for form in forms.split(", "):
            yield form, senses.strip("-")


def _agreed(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Without the reduced forms that words of different senses share."""
    meanings = defaultdict(set)
    for form, senses in pairs:
        meanings[form].add(senses)
    return {form: senses.pop() for form, senses in meanings.items() if len(senses) == 1}


def readings_in(lines: Iterable[str]) -> Iterator[Reading]:
    for line in lines:
        forms, meaning = line.split(" = ")
        meaning, _, listed = meaning.partition("; ")
        kind, long_form = meaning.split(" ", 1)
        clues = listed.split(", ") if listed else ["*"]
        words = tuple(clue for clue in clues if clue != "*")
        for form in forms.split(", "):
            yield Reading(form.rstrip("!"), form.endswith("!"), kind, long_form, words, "*" in clues)
