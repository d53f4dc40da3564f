"""The part `cie10`: written, and loaded with the user's own table."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from rebotica.linking.clinical.packed import read_packed, write_packed
from rebotica.mapping.cie10 import stored
from rebotica.mapping.cie10.classification import with_point
from rebotica.mapping.cie10.stored import StoredClassification, StoredCoder
from rebotica.mapping.diagnoses import Diagnoses
from rebotica.parts import Part, seal_part


def load_diagnoses(part: Part, given: Mapping[str, Sequence[str]] | None = None) -> Diagnoses:
    """`given` holds the names of each code in the user's own CIE-10 tables."""
    if part.kind != stored.KIND:
        raise part.unknown_kind()
    classification = partial(read_packed, part.folder / stored.CLASSIFICATION_FILE, StoredClassification)
    names = {code.upper() if "-" in code else with_point(code): names for code, names in (given or {}).items()}
    return Diagnoses(read_packed(part.folder / stored.CODER_FILE, StoredCoder), classification, names)


def save_diagnoses(
    folder: Path, coder: StoredCoder, classification: StoredClassification, credits: Iterable[str]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_packed(folder / stored.CODER_FILE, coder)
    write_packed(folder / stored.CLASSIFICATION_FILE, classification)
    seal_part(folder, stored.KIND, credits=credits)
