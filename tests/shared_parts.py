"""Most of a small test's time would go to loading the same parts of the bundled model, so all tests share them."""

import pytest

from rebotica import bundled
from rebotica.model import Model
from samples import ROOT

_UNCHANGING = (bundled.DEFAULT_MODEL, ROOT / "tests/released")


def _is_unchanging(folder):
    return any(map(folder.is_relative_to, _UNCHANGING))


def _is_plain(load, options):
    """Whether a part is loaded as in any other run. Linkers and coders are built on the run's other parts."""
    reads_files = options.terminologies or options.medicines or options.cues
    if load.__name__ in ("load_linker", "load_diagnoses"):
        is_tuned = options.semantic_tags or options.threshold is not None
        return not (options.model or reads_files or is_tuned)
    return load.__name__ in ("load_recognizer", "load_abbreviations", "load_measures") or not reads_files


@pytest.fixture(scope="session", autouse=True)
def shared_parts():
    loaded, initialize = {}, Model.__init__

    def plain(parts, options):
        return {key: part for key, part in parts.items() if _is_unchanging(key[1]) and _is_plain(key[0], options)}

    def sharing(model, options, shared=None):
        if shared is not None:
            return initialize(model, options, shared)
        initialize(model, options, parts := plain(loaded, options))
        loaded.update(plain(parts, options))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Model, "__init__", sharing)
        yield
