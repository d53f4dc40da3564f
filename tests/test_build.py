"""`rebotica build`, with builders that stand in for the long ones."""

import pkgutil
from pathlib import Path

import pytest

from rebotica import bundled
from rebotica.errors import ReboticaError
from rebotica.manifest import open_model
from rebotica.parts import Data, seal_part
from rebotica.training import build
from samples import read, write


@pytest.fixture
def built(monkeypatch):
    """The parts that were built, in order. A part fails while a file of its name is in the data folder."""
    names = []

    def builder(job):
        write(job.out / "built.txt", f"with dev: {job.with_dev}")
        if (job.data / job.out.name).exists():
            raise ReboticaError("stopped")
        seal_part(job.out, "test")
        names.append(job.out.name)
        return [Data(role="train", name="cases", size=len(names))]

    Path("data").mkdir()
    monkeypatch.setattr(pkgutil, "resolve_name", lambda name: builder)
    return names


def test_every_part_of_the_bundled_model_has_a_builder():
    manifest = open_model(bundled.DEFAULT_MODEL).manifest
    used = {*manifest.parts, *(part for layer in manifest.layers.values() for part in (layer.recognizer, layer.linker))}
    assert used == set(build.BUILDERS)
    for name in build.BUILDERS.values():
        assert pkgutil.resolve_name(f"rebotica.training.{name}").__code__.co_varnames[0] == "job"


def test_chosen_parts_are_built_in_order_and_described(cli, built):
    cli("build", "data", "facts", "clinical-recognizer", "--out", "model")
    cli("build", "data", "facts", "--out", "model")
    assert built == ["clinical-recognizer", "facts", "facts"]
    manifest = open_model(Path("model")).manifest
    sizes = [(entry.role, entry.size) for entry in manifest.data if entry.name == "cases"]
    assert sizes == [("clinical-recognizer: train", 1), ("facts: train", 3)]
    assert manifest.recipe["clinical"]["recognizer"]["kind"] == "column-tagger"
    assert read("model/medicines/part.json") == read(bundled.DEFAULT_MODEL / "medicines/part.json")


def test_a_stopped_build_keeps_the_old_part_and_goes_on(built):
    stop = write("data/facts", "")
    arguments = (Path("data"), [], Path("model"), Path("work"), False)
    with pytest.raises(ReboticaError, match="stopped"):
        build.build_model(*arguments)
    assert open_model(Path("model")).part("facts").kind != "test"
    assert open_model(Path("model")).manifest.fitted_on_dev
    Path(stop).unlink()
    build.build_model(*arguments)
    assert built == list(build.BUILDERS)
    assert read("model/facts/built.txt") == "with dev: False"
    assert not open_model(Path("model")).manifest.fitted_on_dev


@pytest.mark.parametrize(
    ("data", "part", "out", "cause"),
    [
        ("data", "fact", "model", "No part is named"),
        ("dta", "facts", "model", "no such"),
        ("data", "facts", ".", "not a model"),
    ],
)
def test_a_wrong_build_is_refused_before_any_work(built, data, part, out, cause):
    with pytest.raises(ReboticaError, match=cause):
        build.build_model(Path(data), [part], Path(out), Path("work"))
    assert not built and not Path("model").exists()


def test_a_real_builder_gives_the_shipped_part_again(cli):
    cli("build", ".", "patients", "--out", "model")
    assert read("model/patients/part.json") == read(bundled.DEFAULT_MODEL / "patients/part.json")
