"""Reading a corrections part, and writing a model folder that has one."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from rebotica import bundled
from rebotica.corrections.mending import Corrections
from rebotica.corrections.stored import CORRECTIONS_FILE, KIND, StoredCorrections
from rebotica.errors import ReboticaError
from rebotica.formats.ownership import guard_model_folder, is_our_manifest
from rebotica.formats.records import read_record, write_record
from rebotica.layers import Layers
from rebotica.linking.terms import stored as linker_files
from rebotica.manifest import CORRECTIONS, FORMAT_VERSION, MANIFEST, POS_TAGGER, Manifest, ModelFolder
from rebotica.parts import PART, Data, Part, checksum, seal_part


def load_corrections(part: Part, layers: Layers) -> Corrections:
    if part.kind != KIND:
        raise part.unknown_kind()
    return Corrections(read_record(part.folder / CORRECTIONS_FILE, StoredCorrections), layers)


def is_learnt(folder: Path) -> bool:
    return is_our_manifest(folder / MANIFEST) and (folder / CORRECTIONS / PART).is_file()


def guard(out: Path, base: ModelFolder, overwrite: bool) -> None:
    """Only a model that `learn` wrote is replaced unasked, and the package's own never is."""
    target = out.resolve()
    if target.is_relative_to(bundled.DEFAULT_MODEL.resolve()) or base.folder.resolve() in target.parents:
        raise ReboticaError(f"{out}: that is the default model, or inside the base model. Give --out another folder.")
    guard_model_folder(out, [*_part_names(base.manifest), CORRECTIONS], overwrite)
    if is_our_manifest(out / MANIFEST) and not is_learnt(out) and not overwrite:
        raise ReboticaError(f"{out}: holds a model that 'learn' did not write, so it is kept. --overwrite replaces it.")


def write_model(out: Path, base: ModelFolder, corrections: StoredCorrections, notes: int) -> None:
    try:
        _write_aside_and_move(out, base, corrections, notes)
    except OSError as error:  # its own file name would be the base model's, or that of a folder which is gone
        raise OSError(error.errno, error.strerror, str(out)) from error


def _write_aside_and_move(out: Path, base: ModelFolder, corrections: StoredCorrections, notes: int) -> None:
    """All is made aside first, so that a failure leaves what `out` held."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".rebotica-", dir=out) as aside:
        new, old = Path(aside, "new"), Path(aside, "old")
        old.mkdir()
        for name in _part_names(base.manifest):
            if name in base.migrated or (base.folder / name).is_dir():
                _copy_part(base, name, new / name)
        write_record(new / CORRECTIONS / CORRECTIONS_FILE, corrections, indent=1)
        seal_part(new / CORRECTIONS, KIND)
        write_record(Path(aside, MANIFEST), _manifest(base.manifest, corrections, notes), indent=1)
        for part in sorted(new.iterdir()):
            if (out / part.name).exists():
                (out / part.name).rename(old / part.name)
            part.rename(out / part.name)
        Path(aside, MANIFEST).replace(out / MANIFEST)


def _part_names(manifest: Manifest) -> list[str]:
    of_layers = [name for entry in manifest.layers.values() for name in (entry.recognizer, entry.linker)]
    return [name for name in dict.fromkeys([*of_layers, *manifest.parts]) if name != CORRECTIONS]


def _copy_part(base: ModelFolder, name: str, folder: Path) -> None:
    part = base.part(name)
    files = list(_format_1_files(part, name) if name in base.migrated else part.record.files)
    folder.mkdir(parents=True)
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(part.folder / file, folder / file)
    record = part.record.model_copy(update={"files": {file: checksum(folder / file) for file in files}})
    write_record(folder / PART, record, indent=1)


def _format_1_files(part: Part, name: str) -> Iterable[str]:
    """Format 1 has one list of files for all its parts."""
    if name == POS_TAGGER:
        return [path.relative_to(part.folder).as_posix() for path in sorted(part.folder.rglob("*")) if path.is_file()]
    of_linker = (linker_files.LINKER_FILE, linker_files.MATCHER)
    own = (file for file in part.record.files if (file in of_linker) == (part.kind == linker_files.KIND))
    return [file for file in own if not file.startswith(f"{POS_TAGGER}/")]


def _manifest(base: Manifest, corrections: StoredCorrections, notes: int) -> Manifest:
    """A type of the reviewer's own joins the layer that finds it."""
    manifest = base.model_copy(deep=True)
    manifest.format_version = FORMAT_VERSION
    manifest.parts = list(dict.fromkeys([*base.parts, CORRECTIONS]))
    manifest.data = [*base.data, Data(role=CORRECTIONS, name="reviewed notes", size=notes)]
    for lesson in (lesson for lesson in corrections.lessons if lesson.aspect == "type"):
        labels = manifest.layers[lesson.layer].labels
        labels += sorted({example.outcome for example in lesson.examples} - {"", *labels})
    return manifest
