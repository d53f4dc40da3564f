"""What a run asks of a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from rebotica.errors import ReboticaError

AnyPath = str | PathLike[str]
ALL_LAYERS = "all"


@dataclass(frozen=True)
class Options:
    """All that a model is loaded from, in a form that can be sent to a worker."""

    model: Path | None = None
    terminologies: tuple[Path, ...] = ()
    semantic_tags: tuple[str, ...] = ()
    gazetteer: Path | None = None
    threshold: float | None = None
    layers: tuple[str, ...] = ()
    facts: bool = False
    medicines: Path | None = None
    cues: tuple[Path, ...] = ()
    runners_up: bool = True  # without them the codes are the same, and a known spelling needs no search
    for_records: bool = True  # without it the rows are the same, and documents have no directions

    @classmethod
    def of(
        cls,
        model: AnyPath | None = None,
        terminology: AnyPath | Iterable[AnyPath] | None = None,
        semantic_tags: str | Iterable[str] | None = None,
        gazetteer: AnyPath | None = None,
        threshold: float | None = None,
        layers: str | Iterable[str] | None = None,
        facts: bool = False,
        medicines: AnyPath | None = None,
        cues: AnyPath | Iterable[AnyPath] | None = None,
    ) -> "Options":
        if threshold is not None and not 0 <= threshold <= 1:
            raise ReboticaError(f"The threshold {threshold} is not a confidence. Give a number from 0 to 1.")
        if cues and not facts:
            raise ReboticaError("Cues and headings serve only for facts. Add --facts.")
        layer_names = ",".join(_several(layers)).split(",")
        return cls(
            Path(model).absolute() if model else None,
            tuple(Path(path).absolute() for path in _several(terminology)),
            _several(semantic_tags),
            Path(gazetteer).absolute() if gazetteer else None,
            threshold,
            tuple(name.strip().lower() for name in layer_names if name.strip()),
            bool(facts),
            Path(medicines).absolute() if medicines else None,
            tuple(Path(path).absolute() for path in _several(cues)),
        )


def _several(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, str | PathLike) else tuple(given or ())
