"""The part `cie10`: written, and loaded with the user's own table."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.formats.packed import read_packed, write_packed
from rebotica.mapping.cie10 import stored
from rebotica.mapping.cie10.classification import with_point
from rebotica.mapping.cie10.stored import StoredClassification, StoredCoder
from rebotica.mapping.diagnoses import Diagnoses
from rebotica.parts import Part, seal_part
from rebotica.terminology.cache import side_rows
from rebotica.terminology.index import TermIndex
from rebotica.terminology.systems import CIE10


def load_diagnoses(
    part: Part, terminologies: Sequence[TermIndex] = (), abbreviations: Abbreviations | None = None
) -> Diagnoses:
    """Of the user's `terminologies`, it takes the tables of CIE-10."""
    if part.kind != stored.KIND:
        raise part.unknown_kind()
    given: dict[str, list[str]] = {}
    for row in side_rows(terminologies, CIE10):
        given.setdefault(row.code.upper() if "-" in row.code else with_point(row.code), []).extend(row.names)
    coder = read_packed(part.folder / stored.CODER_FILE, StoredCoder)
    classification = partial(read_packed, part.folder / stored.CLASSIFICATION_FILE, StoredClassification)
    return Diagnoses(coder, classification, given, abbreviations or shipped_abbreviations())


def save_diagnoses(
    folder: Path, coder: StoredCoder, classification: StoredClassification, credits: Iterable[str]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_packed(folder / stored.CODER_FILE, coder)
    write_packed(folder / stored.CLASSIFICATION_FILE, classification)
    seal_part(folder, stored.KIND, credits=credits)
