"""All that `rebotica evaluate` says of its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebotica.evaluation import analysis, runs, significance
from rebotica.evaluation.scores import (
    Case,
    Cases,
    Counts,
    Scorer,
    Track,
    counts_by_label,
    indexing_counts,
    ner_counts,
    total,
)
from rebotica.formats.corpus import read_corpus
from rebotica.formats.records import read_record
from rebotica.linking.stored import LINKER_FILE, StoredLinker
from rebotica.manifest import open_model


def seen_in_corpus(corpus: Path, track: Track) -> frozenset[str]:
    mentions = [mention for document in read_corpus(corpus, "train") for mention in document.mentions]
    return frozenset(analysis.spelling_of(m.text) if track == Track.NER else m.code or "" for m in mentions)


def seen_by_model(model: Path, track: Track) -> frozenset[str]:
    stored = open_model(model)
    linker = stored.part(stored.manifest.layers[stored.manifest.default_layers[0]].linker)
    senses = read_record(linker.folder / LINKER_FILE, StoredLinker).senses
    return frozenset(analysis.spelling_of(sense.text) if track == Track.NER else sense.code for sense in senses)


@dataclass(frozen=True)
class Evaluation:
    """`seen` holds the spellings that training had or, for indexing, the codes."""

    track: Track
    scorer: Scorer = Scorer.CODALAB
    skip_missing: bool = False
    errors: bool = False
    seen: frozenset[str] | None = None

    def summaries(
        self, gold_path: Path, paths: Sequence[Path], mentions: Path | None = None
    ) -> Iterator[dict[str, Any]]:
        """One for each run. Those after the first are tested against it."""
        is_ner = self.track == Track.NER
        read, count = (runs.read_mentions, ner_counts) if is_ner else (runs.read_indexing, indexing_counts)
        whole: Cases = read(gold_path)
        if not is_ner and self.scorer == Scorer.CODALAB:
            whole = runs.with_gold_mentions(whole, gold_path, mentions)
        first: dict[str, Counts] = {}
        for path in paths:
            run = read(path)
            runs.check_same_words(gold_path, path)
            gold = runs.cases_to_score(whole, run, path, self.skip_missing)
            counts = dict(zip(gold, count(gold, run, self.scorer), strict=True))
            summary: dict[str, Any] = {"run": str(path), "track": self.track, "scorer": self.scorer, "cases": len(gold)}
            summary |= total(counts.values()).as_dict() | {"f1_interval": significance.interval([*counts.values()])}
            if shared := [name for name in first if name in counts]:
                summary["p_value"] = significance.paired_p_value(
                    *([side[n] for n in shared] for side in (first, counts))
                )
            first = first or counts
            yield summary | self._details(gold, run)

    def _details(self, gold: Cases, run: Cases) -> dict[str, Any]:
        groups = {}
        if self.track == Track.NER:
            groups["types"] = counts_by_label(gold, run, self.scorer)
        if self.seen is not None:
            split = analysis.by_spelling if self.track == Track.NER else analysis.by_code
            groups["novelty"] = split(gold, run, self.scorer, self.seen)
        details = {key: {name: counts.as_dict() for name, counts in group.items()} for key, group in groups.items()}
        return details | ({"errors": list(self._errors(gold, run))} if self.errors else {})

    def _errors(self, gold: Cases, run: Cases) -> Iterator[dict[str, object]]:
        with_codes = analysis.has_codes(gold) and analysis.has_codes(run)
        for name, case in gold.items():
            found = run.get(name, Case())
            if self.track == Track.NER:
                for error in analysis.mention_errors(case, found, self.scorer, with_codes):
                    yield {"case": name} | error.as_dict()
            else:
                for kind, code in analysis.code_errors(case, found, self.scorer):
                    yield {"case": name, "kind": kind, "code": code}
