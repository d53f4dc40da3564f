import gc
import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import rebotica
from rebotica.cli import main
from samples import write_corpus
from shared_parts import shared_parts  # noqa: F401

settings.register_profile("quick", max_examples=100, derandomize=True, database=None, deadline=None)
settings.load_profile("quick")
# A shell's background jobs ignore Ctrl-C, and would hand that on to the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# With torch and many models in memory, frequent collections take a tenth of the time.
gc.set_threshold(50_000)
# These take longest. Begun first, they leave no core waiting for another at the end.
_LONGEST_FILES = ("training", "offline", "review", "cluster", "report", "resuming", "service")


def pytest_collection_modifyitems(items):
    ranks = {f"test_{name}": rank for rank, name in enumerate(_LONGEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["REBOTICA_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capfd):
    """Runs a command in this process. It must end with `status`."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        outcome = Outcome(ended.value.code, *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def pipeline():
    return rebotica.load()


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A tiny train and dev split with labels of their own."""
    folder = tmp_path_factory.mktemp("corpus")
    write_corpus(folder / "train", documents=12, seed=1)
    write_corpus(folder / "dev", documents=4, seed=2)
    return folder


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("REBOTICA_SHARED") or Path(__file__).parents[2] / "shared")
    if not (folder / "data").is_dir():
        pytest.skip("needs the public corpora, which are not part of the project: see docs/development.md")
    return folder
