"""What a gold standard can judge: the layers that it labels, and the mentions that it codes."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from rebotica.document import SUBSTANCES, Mention
from rebotica.errors import ReboticaError
from rebotica.evaluation.scores import UNSCORED_LABEL, Case, Cases, unjudged
from rebotica.manifest import open_model

log = logging.getLogger("rebotica")
# In PharmaCoNER, a mention without a code has none, and the official scorers count on that.
_TASK_LABELS = frozenset({"NORMALIZABLES", "NO_NORMALIZABLES", "PROTEINAS", UNSCORED_LABEL})


@dataclass(frozen=True)
class Scope:
    """A label that no layer has goes with the substances, as it does in a run."""

    layers: Mapping[str, str]  # by label

    @classmethod
    def of(cls, *models: Path) -> "Scope":
        entries = [item for model in models for item in open_model(model).manifest.layers.items()]
        return cls({label: name for name, entry in entries for label in entry.labels})

    def layer_of(self, label: str) -> str:
        return self.layers.get(label, SUBSTANCES)

    def layers_in(self, cases: Cases) -> set[str]:
        return {self.layer_of(label) for label in labels_in(cases)}

    def named(self, names: Collection[str]) -> set[str]:
        known = dict.fromkeys([SUBSTANCES, *self.layers.values()])
        if unknown := [name for name in names if name not in (*known, "all")]:
            raise ReboticaError(f"There is no layer {unknown[0]!r}. Give --layers some of: {', '.join(known)}; or all.")
        return set(known if "all" in names else names)

    def only(self, cases: Cases, layers: Collection[str]) -> Cases:
        """Without the mentions of other layers, and the codes that only those have."""
        kept = {}
        for name, case in cases.items():
            inside = [mention for mention in case.mentions if self.layer_of(mention.label) in layers]
            kept[name] = Case(inside, case.codes - (Case.of(case.mentions).codes - Case.of(inside).codes))
        return kept

    def shared_with(self, gold: Cases, run: Cases, path: Path) -> Cases:
        """The run without the layers that the gold standard lacks. Gold codes without mentions count as substances."""
        of_run = self.layers_in(run)
        of_gold = self.layers_in(gold) or {SUBSTANCES}
        if not of_run or not any(case.mentions or case.codes for case in gold.values()):
            return run
        if labels_in(gold) and labels_in(gold).keys().isdisjoint(labels_in(run)):
            log.warning("%s: none of its types is in the gold standard, which has %s", path, _listed(labels_in(gold)))
        elif missing := of_gold - of_run:
            log.warning(
                "%s: has no %s, so the gold standard's count as missed. --layers %s scores the rest alone.",
                *(path, " or ".join(sorted(missing)), ",".join(sorted(of_run & of_gold or of_run))),
            )
        if of_run <= of_gold or of_run.isdisjoint(of_gold):
            return run
        kept = self.only(run, of_gold)
        left_out = _listed(labels_in(run) - labels_in(kept))
        log.warning(
            "%s: the gold standard has no %s. Left out: %s", path, " or ".join(sorted(of_run - of_gold)), left_out
        )
        return kept


def is_coded(gold_mention: Mention) -> bool:
    """Whether the gold standard says what the mention's code is, even that it has none."""
    return bool(gold_mention.code) or gold_mention.label in _TASK_LABELS


def labels_in(cases: Cases) -> Counter[str]:
    return Counter(mention.label for case in cases.values() for mention in case.mentions)


def without_unjudged_codes(gold: Cases, run: Cases, path: Path) -> Cases:
    """For indexing: the run without the codes that it gave only to mentions which nobody coded."""
    kept, count = dict(run), 0
    for name in gold.keys() & run.keys():
        unknown = {m for m in unjudged(gold[name], run[name]) if m.label not in _TASK_LABELS}
        judged: list[Mention] = [mention for mention in run[name].mentions if mention not in unknown]
        dropped = {m.code for m in unknown if m.code} - Case.of(judged).codes - gold[name].codes
        kept[name] = Case(run[name].mentions, run[name].codes - dropped)
        count += len(dropped)
    if count:
        log.warning(
            "%s: %d codes are left out, as they are of mentions that the gold standard does not code", path, count
        )
    return kept


def _listed(labels: Counter[str]) -> str:
    return ", ".join(f"{count} {label}" for label, count in sorted(labels.items()))
