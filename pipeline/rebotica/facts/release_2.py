"""The migration of release 2's rules. The network replaces them, and what a user added becomes their own cues."""

import logging
import tomllib
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from rebotica.errors import ReboticaError
from rebotica.facts.cue_files import CUE_MEANINGS, TARGETS, CueRow
from rebotica.facts.headings import listed
from rebotica.parts import Part
from rebotica.text.phrase_index import spellings

log = logging.getLogger("rebotica")
KIND = "cue-rules"
_NEW_MEANINGS = {"start": "present", "given": "present", "adjust": "present", "as_needed": "frequency"}


def added_rows(part: Part, shipped_phrases: Path, section_kinds: Collection[str]) -> list[CueRow]:
    """`shipped_phrases` has the checksum of each phrase of the rules as released, and of each of its words."""
    shipped = set(shipped_phrases.read_text(encoding="utf-8").split())
    try:
        added = [_narrowed(row, shipped) for row in _rows(part) if _checksum(row, row.phrase) not in shipped]
        for row in added:
            spellings(row.phrase, {})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReboticaError(f"{part.folder}: its rules are damaged. Copy the model folder again.") from error
    carried = [row for row in added if row.meaning in (section_kinds if row.kind == "heading" else CUE_MEANINGS)]
    if lost := sorted({row.meaning for row in added} - {row.meaning for row in carried}):
        log.warning("%s: the phrases that were added under %s no longer have any effect.", part.folder, ", ".join(lost))
    return carried


def _checksum(row: CueRow, text: str) -> str:
    return f"{zlib.crc32(f'{row.kind} {row.meaning} {text}'.encode()):08x}"


def _words(phrase: str) -> list[str]:
    return [word for slot in phrase.split() for word in slot.strip("[]").split("|")]


def _narrowed(row: CueRow, shipped: Collection[str]) -> CueRow:
    """Where a user added a word to a choice of words, only theirs is kept: the network reads the others better."""
    slots = []
    for slot in row.phrase.split():
        new = [word for word in _words(slot) if _checksum(row, word) not in shipped]
        slots.append(slot.replace(slot.strip("[]"), "|".join(new)) if new and "|" in slot else slot)
    return row._replace(phrase=" ".join(slots))


def _rows(part: Part) -> Iterator[CueRow]:
    paths = [part.folder / name for name in sorted(part.record.files) if name.endswith(".toml")]
    files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
    word_sets = {name: "|".join(words.split()) for file in files for name, words in file.get("word_sets", {}).items()}
    for phrases, row in (group for file in files for group in _groups(file)):
        yield from (row._replace(phrase=_written_out(phrase, word_sets)) for phrase in listed(phrases))


def _groups(file: Mapping[str, Any]) -> Iterator[tuple[str, CueRow]]:
    """Each list of phrases, with the row that they share."""
    for group in file.get("cues", []):
        direction, targets = group.get("direction", "forward"), frozenset(group.get("applies_to", TARGETS))
        yield group["phrases"], CueRow("", _meaning(group), "cue", direction, targets, group.get("per_day"))
    for kind, section in file.get("sections", {}).items():
        yield section["headings"], CueRow("", kind, "heading")
    for role, names in file.get("names", {}).items():
        yield names, CueRow("", role, "name")


def _meaning(group: Mapping[str, Any]) -> str:
    """A cue of an allergy meant `present` and gave the role. Of the two, the role is what matters."""
    if group["meaning"] == "role" or group.get("role") == "allergen":
        return group["role"]
    return _NEW_MEANINGS.get(group["meaning"], group["meaning"])


def _written_out(phrase: str, word_sets: Mapping[str, str]) -> str:
    for name in sorted(word_sets, key=len, reverse=True) if "@" in phrase else ():
        phrase = phrase.replace(f"@{name}", word_sets[name])
    return phrase
