"""Turns Spanish clinical text into coded facts: medicines, tests, diseases, symptoms and procedures.

The names in `__all__` are the public interface. The modules under this one are not.
"""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING, Any

from rebotica.document import Concept, Document, Mention
from rebotica.errors import ReboticaError

if TYPE_CHECKING:
    from rebotica.patients.record import PatientRecord
    from rebotica.pipeline import Pipeline

__all__ = ["Concept", "Document", "Mention", "PatientRecord", "Pipeline", "ReboticaError", "load", "patient_records"]

# ONNX Runtime reads this as it is imported. Without it, it reports to its maker and stores a device id.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def load(
    model: str | PathLike[str] | None = None,
    *,
    terminology: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    semantic_tags: str | Iterable[str] = (),
    gazetteer: str | PathLike[str] | None = None,
    threshold: float | None = None,
    layers: str | Iterable[str] | None = None,
    facts: bool = False,
    medicines: str | PathLike[str] | None = None,
    cues: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
) -> "Pipeline":
    """Load a model folder, or the default model. The other arguments are the options of `rebotica annotate`."""
    from rebotica.options import Options
    from rebotica.pipeline import Pipeline

    return Pipeline(Options.of(model, terminology, semantic_tags, gazetteer, threshold, layers, facts, medicines, cues))


def patient_records(
    notes: Iterable[Mapping[str, Any]], *, as_of: date | str | None = None, pipeline: "Pipeline | None" = None
) -> "dict[str, PatientRecord]":
    """Each patient's record, as `rebotica patients` gives it. A person must check it before any use in care.

    A note is a dictionary, or a row of a pandas frame, with `patient`, `date`, `text` and perhaps `id`. A `pipeline` of
    your own must have facts. Without one, the default model is loaded with all its layers.
    """
    from rebotica.patients.interface import records_of

    return records_of(notes, pipeline or load(layers="all", facts=True), as_of)


def __getattr__(name: str) -> Any:
    # Imported late, so that commands which run no model start at once.
    if name == "Pipeline":
        from rebotica.pipeline import Pipeline

        return Pipeline
    if name == "PatientRecord":
        from rebotica.patients.record import PatientRecord

        return PatientRecord
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
