"""SNOMED CT releases in RF2, as folders or zips. Only Snapshot files count: Full holds past versions too."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.files import walk
from rebotica.progress import track
from rebotica.terminology.terms import FORMATS, SemanticTags, Term, Terminology, split_tag

_FULLY_SPECIFIED_NAME = "900000000000003001"
_SYNONYM = "900000000000013009"
_SNAPSHOT = re.compile(r"x?sct2_(Concept|Description)_.*Snapshot.*\.txt", re.IGNORECASE)
_DESCRIPTION_COLUMNS = ("id", "effectiveTime", "active", "conceptId", "languageCode", "typeId", "term")
File = Path | zipfile.Path


def is_release(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def snapshot_files(release: Path) -> list[File]:
    """A folder's own, and those of the zips in it. A file that is there both packed and unpacked counts once."""
    if not release.is_dir():
        return _packed_files(release)
    found: list[File] = [path for path in walk(release, ".txt") if _SNAPSHOT.fullmatch(path.name)]
    unpacked = {file.name for file in found}
    for archive in walk(release, ".zip"):
        if zipfile.is_zipfile(archive) or not unpacked:
            found += [file for file in _packed_files(archive) if file.name not in unpacked]
    return found


def files_on_disk(release: Path) -> list[Path]:
    """Those whose change would change what is read."""
    found = walk(release, ".txt", ".zip") if release.is_dir() else [release]
    return [path for path in found if path.suffix.lower() != ".txt" or _SNAPSHOT.fullmatch(path.name)]


def _packed_files(path: Path) -> list[File]:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError) as error:
        raise ReboticaError(f"{path}: not a whole zip file. Download it again.") from error
    files = [zipfile.Path(archive, name) for name in sorted(archive.namelist())]
    return [file for file in files if _SNAPSHOT.fullmatch(file.name)]


def read_releases(releases: Sequence[Path], tags: SemanticTags) -> Terminology:
    concept_files, description_files = [], []
    for release in releases:
        files = snapshot_files(release)
        descriptions = [file for file in files if "_description_" in file.name.lower()]
        if not descriptions:
            raise ReboticaError(f"{release}: holds no sct2_Description_*Snapshot*.txt file. {FORMATS}")
        description_files += descriptions
        concept_files += [file for file in files if file not in descriptions]
    terminology = Terminology(" + ".join(release.resolve().name for release in releases))
    # An extension's own concept file lacks the concepts that it translates, so only a stated inactivation counts.
    concepts = _latest(concept_files, ("id", "effectiveTime", "active"))
    terminology.inactive = {code for code, _, active in concepts if active != "1"}

    wanted = set()
    found = []
    for _, _, active, code, language, kind, text in _latest(description_files, _DESCRIPTION_COLUMNS):
        if active != "1" or code in terminology.inactive or kind not in (_FULLY_SPECIFIED_NAME, _SYNONYM):
            continue
        if kind == _FULLY_SPECIFIED_NAME:
            text, tag = split_tag(text)
            if tag and terminology.admits(code, tag, tags):
                wanted.add(code)
        is_spanish = language.lower().partition("-")[0] == "es"
        found.append((2 * (not is_spanish) + (kind == _SYNONYM), Term(code, text)))
    found.sort(key=itemgetter(0))  # so that the Spanish fully specified name names a concept
    terminology.terms = list(dict.fromkeys(term for _, term in found if term.code in wanted))
    return terminology


def _latest(files: Sequence[File], columns: Sequence[str]) -> Iterator[list[str]]:
    """Each id's newest row: an extension can restate a row of its edition."""
    newest: dict[str, str] = {}
    for file in files:
        for row in track(_rows(file, columns), f"Reading {file.name}"):
            if row[0] not in newest or newest[row[0]].split("\t", 2)[1] <= row[1]:
                newest[row[0]] = "\t".join(row)  # a fifth of the memory of a tuple
    return (row.split("\t") for row in newest.values())


def _rows(file: File, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    try:
        with file.open("r", encoding="utf-8-sig", newline="\n") as lines:
            header = lines.readline().rstrip("\r\n").split("\t")
            if missing := [column for column in columns if column not in header]:
                raise ReboticaError(f"{file}: the header lacks {', '.join(missing)}. Use the release as downloaded.")
            pick = itemgetter(*map(header.index, columns))
            for number, line in enumerate(lines, 2):
                cells = line.rstrip("\r\n").split("\t")  # RF2 has no quoting
                if len(cells) == len(header):
                    yield pick(cells)
                elif line.strip():
                    raise ReboticaError(f"{file}, line {number}: not {len(header)} columns. Download it again.")
    except (UnicodeError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise ReboticaError(f"{file}: damaged, or not UTF-8. Use the release as downloaded.") from error
