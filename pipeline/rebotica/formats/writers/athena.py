"""The user's OMOP vocabulary, as Athena gives it: from a SNOMED CT id to concept_ids."""

import csv
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rebotica.errors import ReboticaError
from rebotica.formats.scratch import scratch_database
from rebotica.formats.tables import DELIMITERS, stream_lines

log = logging.getLogger("rebotica")
_SNOMED, _MAPS_TO = "SNOMED", "Maps to"
_NOTHING = ("", "NULL", "NA", "\\N")


class AthenaVocabulary:
    def __init__(self, path: Path) -> None:
        """`path` is the unpacked download, or its CONCEPT.csv."""
        folder = path if path.is_dir() else path.parent
        files = {file.name.upper(): file for file in folder.iterdir()} if path.exists() else {}
        concepts = files.get("CONCEPT.CSV") if path.is_dir() else path
        if not files or not concepts or concepts.suffix.lower() == ".zip":
            raise ReboticaError(f"{path}: no CONCEPT.csv is there. Unpack Athena's download, and give its folder.")
        self._database = scratch_database(
            "concepts (code PRIMARY KEY, id, is_standard)", "maps (source, target, PRIMARY KEY (source, target))"
        )
        self._read_concepts(concepts)
        if relationships := files.get("CONCEPT_RELATIONSHIP.CSV"):
            self._read_maps(relationships)
        else:
            log.warning("%s: no CONCEPT_RELATIONSHIP.csv, so a concept that is not standard maps to 0", folder)

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()

    def concepts(self, code: str) -> list[tuple[int, int]]:
        """(standard concept_id, source concept_id) for each concept that a SNOMED CT id maps to. 0 stands for none."""
        found = self._database.execute("SELECT id, is_standard FROM concepts WHERE code = ?", (code,)).fetchone()
        if not found:
            return [(0, 0)]
        source, is_standard = found
        if is_standard:
            return [(source, source)]
        targets = self._database.execute("SELECT target FROM maps WHERE source = ? ORDER BY target", (source,))
        return [(target, source) for (target,) in targets] or [(0, source)]

    def _read_concepts(self, path: Path) -> None:
        rows = _rows(path, _SNOMED, ("vocabulary_id", "concept_code", "concept_id", "standard_concept"))
        values = ((code.strip(), _id(name, path), standard.upper() == "S") for code, name, standard in rows)
        if self._database.executemany("INSERT OR IGNORE INTO concepts VALUES (?, ?, ?)", values).rowcount < 1:
            raise ReboticaError(f"{path}: it has no SNOMED concepts. Download it from Athena with that vocabulary.")

    def _read_maps(self, path: Path) -> None:
        rows = _rows(path, _MAPS_TO, ("relationship_id", "concept_id_1", "concept_id_2", "invalid_reason"))
        valid = ((source, target) for source, target, invalid in rows if source != target and invalid in _NOTHING)
        values = ((_id(source, path), _id(target, path)) for source, target in valid)
        self._database.executemany("INSERT OR IGNORE INTO maps VALUES (?, ?)", values)


def _rows(path: Path, kind: str, columns: Sequence[str]) -> Iterator[list[str]]:
    """The other columns of the rows that have `kind` in the first. Most lines of these huge files are never split."""
    lines = stream_lines(path, None, lenient=True)
    header = next((line for line in lines if columns[0] in line.lower()), "")
    delimiter = max(DELIMITERS, key=header.count)
    # Athena's own files have no quoting. One that went through a database or a spreadsheet has.
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and '"' not in header else csv.QUOTE_MINIMAL
    headings = [heading.strip(' "\r\n').lower() for heading in header.split(delimiter)]
    if lacking := [column for column in columns if column not in headings]:
        raise ReboticaError(f"{path}: no column is headed {lacking[0]}. Give the file as Athena wrote it.")
    places = [headings.index(column) for column in columns]
    for cells in csv.reader((line for line in lines if kind in line), delimiter=delimiter, quoting=quoting):
        cells += [""] * (len(headings) - len(cells))
        if cells[places[0]].strip() == kind:
            yield [cells[place].strip() for place in places[1:]]


def _id(cell: str, path: Path) -> int:
    if not cell.isdecimal() or len(cell) > 18:
        raise ReboticaError(f"{path}: a concept_id is not a whole number. Give the file as Athena wrote it.")
    return int(cell)
