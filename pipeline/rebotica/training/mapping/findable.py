"""Chooses the names that the finder of diagnoses may mark by themselves."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from rebotica.formats.packed import PackedTable
from rebotica.linking.clinical.senses import plain_words
from rebotica.mapping.cie10.finder import finding_key
from rebotica.mapping.cie10.stored import DISEASE, SYMPTOM, FindableNames, StoredCoder
from rebotica.mapping.reading import DISORDER, SenseReader
from rebotica.training.sources import Several, SourceRow

# Germs, causes of injury and circumstances are no diagnoses. Nor are the titles of their categories.
_UNMARKED = ("B95", "B96", "B97", *"VWXYZ")
# The chapters that hold symptoms too, such as prurito, otalgia and lumbalgia.
_MIXED_CHAPTERS = tuple("HKLMN")
_MOST_WORDS = 7


class FinderWordsRow(SourceRow):
    use: Literal["clipped", "skipped", "not_after", "never", "cause"]
    words: Several
    full: str = ""


def findable_names(
    wordings: Iterable[tuple[str, str]], stored: StoredCoder, reader: SenseReader, rows: Sequence[FinderWordsRow]
) -> FindableNames:
    written: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        written[row.use] += row.words
    clipped = {finding_key(word): finding_key(row.full) for row in rows if row.use == "clipped" for word in row.words}
    names = FindableNames(clipped=clipped, skipped=written["skipped"])
    names.not_after = sorted({_key(word, names) for word in written["not_after"]})
    never = {_key(text, names) for text in written["never"]}
    tags: dict[str, str] = {}
    for code, text in wordings:
        key = _key(text, names)
        # An acronym is left to the inventory of abbreviations, which weighs its other senses.
        if code.startswith(_UNMARKED) or text.isupper() or key in never or key in tags:
            continue
        if key.count(" ") < _MOST_WORDS:
            senses = reader.key(text)
            tags[key] = _tag(code, senses, reader)
            general = stored.general.get(" ".join(sorted(senses)))
            names.general += [key] if general and general.lost_with else []
    names.tags = PackedTable.of(tags)
    return names


def _key(text: str, names: FindableNames) -> str:
    keys = (finding_key(word) for word in plain_words(text) if word not in names.skipped)
    return " ".join(names.clipped.get(key, key) for key in keys)


def _tag(code: str, senses: tuple[str, ...], reader: SenseReader) -> str:
    is_symptom = reader.has_kind(senses, "symptom") and not reader.has_kind(senses, DISORDER)
    return SYMPTOM if code.startswith("R") or (is_symptom and code.startswith(_MIXED_CHAPTERS)) else DISEASE
