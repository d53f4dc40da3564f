"""Loading a medicines part, with a newer export of the register if the user gives one."""

from pathlib import Path

from rebotica import bundled
from rebotica.formats.records import read_record
from rebotica.manifest import MEDICINES
from rebotica.medicines.stages import Medicines
from rebotica.medicines.stored import DISPLAYS_FILE, KIND, NAMES_FILE, MedicineWords, StoredDisplays, StoredNames
from rebotica.parts import Part


def load_medicines(part: Part, register: Path | None = None) -> Medicines:
    if part.kind != KIND:
        raise part.unknown_kind()
    stored = read_record(part.folder / NAMES_FILE, StoredNames)
    if not stored.wording.atc_routes:
        stored.wording = _completed(stored.wording)
    if register:
        stored = _with_register(stored, register)
    return Medicines(stored, lambda: read_record(part.folder / DISPLAYS_FILE, StoredDisplays).names)


def _completed(words: MedicineWords) -> MedicineWords:
    """The migration of release 2's lists of words."""
    shipped = read_record(bundled.DEFAULT_MODEL / MEDICINES / NAMES_FILE, StoredNames).wording
    kept = {*words.model_fields_set, "coded_combinations"}
    return shipped.model_copy(update={name: getattr(words, name) for name in kept})


def _with_register(stored: StoredNames, register: Path) -> StoredNames:
    from rebotica.medicines.deriving import add_products
    from rebotica.medicines.editing import NamesEditor
    from rebotica.medicines.register import read_register

    editor = NamesEditor(stored)
    add_products(editor, read_register(register))
    return editor.finish()
