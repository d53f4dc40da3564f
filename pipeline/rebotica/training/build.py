"""Building the shipped model: its parts in order, and then its manifest."""

import logging
import pkgutil
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rebotica import bundled
from rebotica.document import SUBSTANCES
from rebotica.errors import ReboticaError
from rebotica.formats.records import read_record, write_record
from rebotica.manifest import FORMAT_VERSION, MANIFEST, Manifest, open_model
from rebotica.parts import Data, read_part
from rebotica.recipes import load_recipe
from rebotica.training.job import Builder, BuildJob
from rebotica.training.publishing import check_is_ours, publish
from rebotica.training.recognizers.data import fingerprint

log = logging.getLogger("rebotica")

# Each part, and its builder in rebotica.training. A builder may read the parts that stand before its own.
BUILDERS = {
    "quantities": "quantities.parts:build_quantities",
    "measurements": "quantities.parts:build_measurements",
    "abbreviations": "abbreviations.part:build",
    "medicines": "medicines.building:build",
    "substances-recognizer": "recognizers.substances:build",
    "substances-linker": "linking.substances.part:build",
    "clinical-recognizer": "recognizers.clinical:build",
    "diseases-linker": "linking.clinical.parts:build",
    "symptoms-linker": "linking.clinical.parts:build",
    "procedures-linker": "linking.clinical.parts:build",
    "cie10": "mapping.cie10:build",
    "facts": "facts.part:build",
    "patients": "patients.part:build",
}
# The recipes in configs/ that each recognizer is trained by, in order.
RECIPES = {
    "substances-recognizer": ("substances-teacher", "substances"),
    "clinical-recognizer": ("clinical-teacher", "clinical"),
}


class _Progress(BaseModel):
    """The parts that a build has finished, so that the same command goes on after a stop."""

    done: list[str] = []


def build_model(data: Path, parts: Sequence[str], out: Path, work: Path, with_dev: bool = True) -> None:
    """Rebuild the named parts, or all. The others stay as `out` has them, or else as the bundled model has them."""
    chosen = _in_order(parts)
    if not data.is_dir():
        raise ReboticaError(f"{data}: no such folder. Give the folder of corpora that docs/rebuilding.md describes.")
    check_is_ours(out, (), overwrite=False)
    if not (out / MANIFEST).exists():
        publish(bundled.DEFAULT_MODEL, out)
    path = work / f"build-{fingerprint([str(data.resolve()), str(out.resolve()), chosen, with_dev])}.json"
    progress = read_record(path, _Progress) if path.exists() else _Progress()
    for part in (part for part in chosen if part not in progress.done):
        log.info("Building %s", part)
        learnt_from = _build_part(part, BuildJob(data, out, work / "new" / part, work / part, with_dev))
        progress.done.append(part)
        manifest = open_model(out).manifest
        has_seen_dev = with_dev or (manifest.fitted_on_dev and len(progress.done) < len(BUILDERS))
        write_record(out / MANIFEST, describe_part(manifest, part, learnt_from, has_seen_dev), indent=1)
        write_record(path, progress)
    path.unlink()


def describe_part(manifest: Manifest, part: str, learnt_from: Sequence[Data], has_seen_dev: bool) -> Manifest:
    """The manifest once a part is rebuilt. Its layers are the bundled model's, and scores of the old part go."""
    shipped, prefix = open_model(bundled.DEFAULT_MODEL).manifest, f"{part}: "
    data = [entry for entry in manifest.data if not entry.role.startswith(prefix)]
    data += [entry.model_copy(update={"role": prefix + entry.role}) for entry in learnt_from]
    recipes: dict[str, Any] = {name: load_recipe(name).model_dump(mode="json") for name in RECIPES.get(part, ())}
    scored = shipped.layers[SUBSTANCES]
    return Manifest(
        format_version=FORMAT_VERSION,
        layers=shipped.layers,
        default_layers=shipped.default_layers,
        parts=[name for name in shipped.parts if name in (*manifest.parts, part)],
        recipe=manifest.recipe | recipes,
        data=data,
        fitted_on_dev=has_seen_dev,
        dev_scores={} if part in (scored.recognizer, scored.linker) else manifest.dev_scores,
    )


def _in_order(parts: Sequence[str]) -> list[str]:
    if unknown := [part for part in parts if part not in BUILDERS]:
        raise ReboticaError(f"No part is named {unknown[0]}. Give some of: {', '.join(BUILDERS)}.")
    return [part for part in BUILDERS if part in parts or not parts]


def _build_part(part: str, job: BuildJob) -> list[Data]:
    """The model keeps its old part until the new one is whole."""
    shutil.rmtree(job.out, ignore_errors=True)
    job.out.mkdir(parents=True)
    job.work.mkdir(parents=True, exist_ok=True)
    builder: Builder = pkgutil.resolve_name(f"rebotica.training.{BUILDERS[part]}")
    learnt_from = builder(job)
    read_part(job.out)
    shutil.rmtree(job.model / part, ignore_errors=True)
    shutil.move(job.out, job.model / part)
    return learnt_from
