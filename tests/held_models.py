"""A fixture for test files that run many small commands, most of whose time would go to loading the model."""

from functools import cache

import pytest

from rebotica.batch import task
from rebotica.model import Model
from samples import ROOT

_held = cache(Model)


def _model(options):
    """A test's own files may change between its commands, so a model that reads any is loaded anew."""
    is_fixed = options.model is None or options.model.is_relative_to(ROOT / "tests/released")
    reads_files = options.terminologies or options.gazetteer or options.medicines or options.cues
    return _held(options) if is_fixed and not reads_files else Model(options)


@pytest.fixture(autouse=True)
def held_models(monkeypatch):
    monkeypatch.setattr(task, "Model", _model)
