"""Loading a medicines part, with a newer export of the register if the user gives one."""

from pathlib import Path

from rebotica.formats.records import read_record
from rebotica.medicines.stages import Medicines
from rebotica.medicines.stored import DISPLAYS_FILE, KIND, NAMES_FILE, StoredDisplays, StoredNames
from rebotica.parts import Part


def load_medicines(part: Part, register: Path | None = None) -> Medicines:
    if part.kind != KIND:
        raise part.unknown_kind()
    stored = read_record(part.folder / NAMES_FILE, StoredNames)
    if register:
        stored = _with_register(stored, register)
    return Medicines(stored, lambda: read_record(part.folder / DISPLAYS_FILE, StoredDisplays).names)


def _with_register(stored: StoredNames, register: Path) -> StoredNames:
    from rebotica.medicines.deriving import add_products
    from rebotica.medicines.editing import Editor
    from rebotica.medicines.register import read_register

    editor = Editor(stored)
    add_products(editor, read_register(register))
    return editor.finish()
