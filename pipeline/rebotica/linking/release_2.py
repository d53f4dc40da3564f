"""The migration of release 2's three tables of abbreviations into one inventory.

The substances' linker held `meanings`, each clinical linker `readings`, and the medicines their doubtful names.
"""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rebotica.abbreviations import inventory as kinds
from rebotica.abbreviations.inventory import ListedSense, Needs, StoredInventory
from rebotica.abbreviations.long_forms import shared_stems
from rebotica.abbreviations.units import with_unit_codes
from rebotica.medicines.spelling import key_of, words_of
from rebotica.medicines.stored import NAMES_FILE, NameEntry
from rebotica.parts import Part
from rebotica.terminology.keys import spelling
from rebotica.text.folding import FUNCTION_WORDS, fold

Json = dict[str, Any]
_KINDS_OF_READING = {"E": kinds.DISORDER, "S": kinds.FINDING, "P": kinds.PROCEDURE, "A": kinds.WORD}
_USUAL, _COMMON = 3.0, 1.0
_ALIKE = 0.5
_DENIAL = "sin "


def migrated_inventory(linkers: Sequence[Part], medicines: Part | None) -> StoredInventory | None:
    """None if these parts hold no table of release 2."""
    tables = [table for part in linkers for table in _tables_of(part)]
    inventory = next((table["inventory"] for table in tables if "inventory" in table), None)
    readings = next((table["readings"] for table in tables if table.get("readings")), None)
    if inventory is None and readings is None:
        return None
    meanings, sets = (inventory["meanings"], inventory["sets"]) if inventory else ([], {})
    names = json.loads((medicines.folder / NAMES_FILE).read_bytes())["entries"] if medicines else {}
    sure_forms = {form for table in tables for form in table.get("sure_forms", ())}
    senses = _merged_senses(meanings, readings or (), names, sure_forms)
    groups = {name[1:]: tuple(_members(name, sets)) for name in sets}
    return with_unit_codes(StoredInventory(senses=senses, measures=groups, topics=groups))


def _merged_senses(
    meanings: Sequence[Json], readings: Sequence[Any], names: Mapping[str, Any], sure_forms: set[str]
) -> list[ListedSense]:
    """A sense for each form. A clinical one comes first, and so wins where nothing else decides."""
    by_form: dict[str, list[ListedSense]] = defaultdict(list)
    for meaning in meanings:
        for form in meaning["forms"]:
            by_form[spelling(form)].append(_of_meaning(meaning, form, names))
    with_rivals = set(by_form)
    for reading in readings:
        if reading[2] in _KINDS_OF_READING:
            _add_reading(by_form[spelling(reading[0])], _of_reading(reading, sure_forms, with_rivals))
    return [sense for rivals in by_form.values() for sense in sorted(rivals, key=lambda sense: not sense.wording)]


def _tables_of(part: Part) -> Iterator[Json]:
    if "linker.json" in part.record.files:
        yield json.loads((part.folder / "linker.json").read_bytes())
    if "short_form_kinds" in part.record.settings:
        yield json.loads(gzip.decompress((part.folder / "words.json.gz").read_bytes()))


def _of_meaning(meaning: Json, form: str, names: Mapping[str, Any]) -> ListedSense:
    """The medicines' table tells whether a substance is a drug or an analyte, and when its form was looked for."""
    kind, needs = kinds.SUBSTANCE if meaning["is_substance"] else kinds.OTHER, Needs.RECOGNIZER
    named = {entry.meaning for entry in _entries(meaning["name"], names)}
    for entry in _entries(form, names):
        if entry.meaning in named:
            kind, needs = kinds.ANALYTE if entry.kind == kinds.ANALYTE else kinds.DRUG, Needs(entry.needs)
    units, cues = meaning["units"].split(), meaning["cues"].split()
    is_word = len(form) == 1 or fold(form) in FUNCTION_WORDS
    return ListedSense(
        long_form=meaning["name"],
        kind=kind,
        forms=() if is_word else (form,),
        word_forms=(form,) if is_word else (),
        prior=meaning["prior"],
        needs=needs,
        measures=tuple(unit[1:] for unit in units if unit[0] == "@"),
        units=tuple(unit for unit in units if unit[0] != "@"),
        values=meaning["values"],
        topics=tuple(cue[1:] for cue in cues if cue[0] == "@"),
        cues=tuple(cue for cue in cues if cue[0] != "@"),
    )


def _of_reading(reading: Sequence[Any], sure_forms: set[str], with_rivals: set[str]) -> ListedSense:
    form, is_word, kind, long_form, clues, is_default = reading
    is_statement = long_form.startswith(_DENIAL)
    return ListedSense(
        long_form=long_form,
        kind=kinds.STATEMENT if is_statement else _KINDS_OF_READING[kind],
        forms=() if is_word else (form,),
        word_forms=(form,) if is_word else (),
        wording=long_form,
        prior=(_COMMON if spelling(form) in with_rivals else _USUAL) * is_default,
        needs=Needs.NOTHING if form in sure_forms else Needs.RECOGNIZER,
        cues=tuple(fold(clue) for clue in clues if clue.isalpha()),
        beside=tuple(fold(clue.split()[-1]) for clue in clues if " " in clue),
    )


def _add_reading(rivals: list[ListedSense], reading: ListedSense) -> None:
    """A reading and a meaning of one thing become one sense, which has the meaning's name and prior."""
    for place, sense in enumerate(rivals):
        if not sense.wording and shared_stems(sense.long_form, reading.long_form) >= _ALIKE:
            update = {"wording": reading.wording, "cues": tuple(dict.fromkeys(sense.cues + reading.cues))}
            if sense.kind == kinds.OTHER:
                update |= reading.model_dump(include={"kind", "needs", "forms", "word_forms"})
            rivals[place] = sense.model_copy(update=update)
            return
    rivals.append(reading)


def _entries(name: str, names: Mapping[str, Any]) -> list[NameEntry]:
    return [NameEntry(*entry) for entry in names.get(key_of(words_of(name)), ())]


def _members(name: str, sets: Mapping[str, str]) -> Iterator[str]:
    for word in sets[name].split():
        yield from _members(word, sets) if word[0] == "@" else [word]
