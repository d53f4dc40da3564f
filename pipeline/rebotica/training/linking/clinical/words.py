"""The model-written lists of the clinical linkers, read into the tables that a clinical linker stores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from rebotica import bundled
from rebotica.linking.clinical.senses import plain_words, respelt, root, stem
from rebotica.linking.clinical.stored import SenseTables, StoredWords
from rebotica.training.sources import Several, SourceRow, read_table

CLINICAL_RESOURCES = bundled.SOURCES / "clinical-linkers"

_SHORTEST_STEM = 4
_SHORTEST_FIRST_PART = 3
_UNINFLECTED = ("and", "with", "of")


class SenseRow(SourceRow):
    senses: str = ""
    kind: str = ""
    words: Several = ()
    first_parts: Several = ()
    last_parts: Several = ()
    implies: Several = ()


class NamesRow(SourceRow):
    code: str
    display: str
    other_names: Several = ()


def read_words(folder: Path = CLINICAL_RESOURCES) -> StoredWords:
    return StoredWords(senses=sense_tables(read_table(folder / "senses.tsv", SenseRow)))


def read_spanish_names(folder: Path = CLINICAL_RESOURCES) -> dict[str, list[str]]:
    """By code of the Global Patient Set: its display, then other names."""
    return {row.code: [row.display, *row.other_names] for row in read_table(folder / "spanish-names.tsv", NamesRow)}


def read_corpus_names(folder: Path = CLINICAL_RESOURCES) -> dict[str, str]:
    """By code of the clinical corpus: a display, where no mention makes a good one."""
    return {row.code: row.display for row in read_table(folder / "corpus-names.tsv", NamesRow)}


def sense_tables(*sources: Sequence[SenseRow]) -> SenseTables:
    """Where two rows have the same word, the first one counts."""
    tables = SenseTables()
    for rows in sources:
        tables.kinds = {row.senses: row.kind for row in rows if row.kind} | tables.kinds
        tables.words = {row.senses: row.senses for row in rows if len(row.senses.split()) == 1} | tables.words
        for row in rows:
            _add_forms(tables, row)
    # An inflected function word is another word: para and paro, como and coma.
    inflected = {word: senses for word, senses in tables.words.items() if senses and senses not in _UNINFLECTED}
    meaningful = {word: senses for word, senses in inflected.items() if len(word) >= _SHORTEST_STEM}
    plurals = {f"{word}s": senses for word, senses in inflected.items()}
    tables.stems = _agreed((stem(word), senses) for word, senses in (plurals | meaningful).items() if len(word) > 3)
    tables.roots = _agreed((root(form), senses) for form, senses in tables.stems.items() if len(form) > _SHORTEST_STEM)
    return tables


def _add_forms(tables: SenseTables, row: SenseRow) -> None:
    for words in map(plain_words, row.words):
        if len(words) > 1:
            tables.phrases.setdefault(" ".join(map(stem, words)), row.senses)
        else:
            tables.words.setdefault(words[0], row.senses)
    for part in (respelt(plain_words(part)[0]) for part in row.first_parts):
        # The vowel that joins two parts is read apart from them.
        is_joined = part.endswith("o") and len(part) > _SHORTEST_FIRST_PART + 1 and part not in ("hipo", "micro")
        tables.first_parts.setdefault(part[:-1] if is_joined else part, row.senses)
    for part in row.last_parts:
        tables.last_parts.setdefault(stem(plain_words(part)[0]), row.senses)


def _agreed(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Without the reduced forms that words of different senses share."""
    meanings = defaultdict(set)
    for form, senses in pairs:
        meanings[form].add(senses)
    return {form: senses.pop() for form, senses in meanings.items() if len(senses) == 1}
