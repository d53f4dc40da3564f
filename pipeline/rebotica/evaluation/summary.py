"""All that `rebotica evaluate` says of its runs."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rebotica import bundled
from rebotica.errors import ReboticaError
from rebotica.evaluation import alignment, analysis, runs, scores, significance
from rebotica.evaluation.scope import Scope, labels_in, without_unjudged_codes
from rebotica.evaluation.scores import Case, Cases, Counts, Scorer, Track
from rebotica.evaluation.seen import Seen

log = logging.getLogger("rebotica")
_COUNTERS = {Track.NER: scores.ner_counts, Track.INDEXING: scores.indexing_counts, Track.LINKING: scores.linking_counts}


@dataclass(frozen=True)
class Evaluation:
    """Without `layers`, those of the gold standard are scored."""

    track: Track
    scorer: Scorer = Scorer.CODALAB
    skip_missing: bool = False
    errors: bool = False
    seen: Seen | None = None
    layers: frozenset[str] | None = None
    scope: Scope = field(default_factory=lambda: Scope.of(bundled.DEFAULT_MODEL))

    def summaries(
        self, gold_path: Path, paths: Sequence[Path], mentions: Path | None = None
    ) -> Iterator[dict[str, Any]]:
        """One for each run. Those after the first are tested against it."""
        whole = self._read_gold(gold_path, mentions)
        first: dict[str, Counts] = {}
        for path in paths:
            as_given = self._read(path)
            runs.check_same_words(gold_path, path)
            gold = runs.cases_to_score(whole, as_given, path, self.skip_missing)
            as_given = {name: case for name, case in as_given.items() if name in gold}
            run = self._comparable(whole, as_given, gold_path, path)
            counts = dict(zip(gold, _COUNTERS[self.track](gold, run, self.scorer), strict=True))
            summary: dict[str, Any] = {"run": str(path), "track": self.track, "scorer": self.scorer, "cases": len(gold)}
            summary |= scores.total(counts.values()).as_dict()
            summary["f1_interval"] = significance.interval([*counts.values()])
            if shared := [name for name in first if name in counts]:
                sides = ([side[name] for name in shared] for side in (first, counts))
                summary["p_value"] = significance.paired_p_value(*sides)
            if left_out := labels_in(as_given) - labels_in(run):
                summary["left_out"] = dict(sorted(left_out.items()))
            first = first or counts
            yield summary | self._details(gold, run)

    def _read(self, path: Path) -> Cases:
        read = runs.read_indexing if self.track == Track.INDEXING else runs.read_mentions
        return runs.with_plain_codes(read(path), path)

    def _read_gold(self, path: Path, mentions: Path | None) -> Cases:
        gold = self._read(path)
        if self.track == Track.INDEXING and self.scorer == Scorer.CODALAB:
            gold = runs.with_gold_mentions(gold, path, mentions)
        if self.layers is not None:
            gold = self.scope.only(gold, self.layers)
        if self.track == Track.LINKING:
            if not analysis.has_codes(gold):
                raise ReboticaError(f"{path}: no mention has a code, so linking cannot be scored. Use 'evaluate ner'.")
            if uncoded := sum(not mention.code for case in gold.values() for mention in case.mentions):
                log.warning("%s: %d mentions have no code. Whatever a run gives them is left out.", path, uncoded)
        return gold

    def _comparable(self, gold: Cases, run: Cases, gold_path: Path, path: Path) -> Cases:
        if self.track != Track.INDEXING or labels_in(gold):
            run = alignment.aligned(gold, run, gold_path, path)
        run = self.scope.shared_with(gold, run, path) if self.layers is None else self.scope.only(run, self.layers)
        return without_unjudged_codes(gold, run, path) if self.track == Track.INDEXING else run

    def _details(self, gold: Cases, run: Cases) -> dict[str, Any]:
        is_linking, groups = self.track == Track.LINKING, {}
        seen = self.seen(self.scope.layers_in(gold)) if self.seen else None
        if is_linking:
            gold, run = scores.coded_only(gold, run)
        if self.track != Track.INDEXING:
            groups["types"] = scores.counts_by_label(gold, run, self.scorer, is_linking)
        if seen is not None and self.track == Track.INDEXING:
            groups["novelty"] = analysis.by_code(gold, run, self.scorer, seen)
        elif seen is not None:
            groups["novelty"] = analysis.by_spelling(gold, run, self.scorer, seen, is_linking)
        details = {key: {name: counts.as_dict() for name, counts in group.items()} for key, group in groups.items()}
        return details | ({"errors": list(self._errors(gold, run))} if self.errors else {})

    def _errors(self, gold: Cases, run: Cases) -> Iterator[dict[str, object]]:
        with_codes = analysis.has_codes(gold) and analysis.has_codes(run)
        for name, case in gold.items():
            found = run.get(name, Case())
            if self.track == Track.INDEXING:
                for kind, code in analysis.code_errors(case, found, self.scorer):
                    yield {"case": name, "kind": kind, "code": code}
            else:
                for error in analysis.mention_errors(case, found, self.scorer, with_codes, self.scope):
                    yield {"case": name} | error.as_dict()
