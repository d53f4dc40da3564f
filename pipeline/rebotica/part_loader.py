"""Loading a model's parts, and keeping count of those that decide a run's results."""

from collections.abc import Callable
from typing import Any, TypeVar

from rebotica import bundled
from rebotica.manifest import ModelFolder, open_model
from rebotica.parts import Part

T = TypeVar("T")


class PartLoader:
    """A model that lacks a part which serves no one layer borrows the default model's."""

    def __init__(self, stored: ModelFolder, shared: dict[object, Any]) -> None:
        self._stored, self._shared = stored, shared
        self.used: list[Part] = []
        self.borrowed: list[Part] = []

    def has(self, name: str) -> bool:
        return name in self._stored.manifest.parts

    def own(self, name: str) -> Part:
        self.used.append(self._stored.part(name))
        return self.used[-1]

    def default(self, name: str) -> Part:
        self.borrowed.append(_default_part(name))
        return self.borrowed[-1]

    def own_or_default(self, name: str) -> Part:
        return self.own(name) if self.has(name) else self.default(name)

    def for_search(self, name: str) -> Part:
        """A part that decides none of the run's results, and so is not counted."""
        return self._stored.part(name) if self.has(name) else _default_part(name)

    def once(self, load: Callable[..., T], part: Part, *others: object, layer: str = "") -> T:
        """What `load` makes of a part. Models that were given one `shared` dictionary get the same object."""
        if (key := (load, part.folder, layer)) not in self._shared:
            self._shared[key] = load(part, *others)
        return self._shared[key]


def _default_part(name: str) -> Part:
    return open_model(bundled.DEFAULT_MODEL).part(name)
