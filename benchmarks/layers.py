"""Accuracy of the clinical layers. Usage: layers.py DATA [MODEL] [--gold-only]

DATA holds clinical/dev. Give a MODEL that has not learnt from dev. `--gold-only` leaves the recognizer out.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import rebotica
from rebotica import bundled
from rebotica.abbreviations.stage import shipped_abbreviations
from rebotica.document import Document, Mention
from rebotica.evaluation.scores import Case, Cases, Counts, as_set, coded_only, counts_by_label
from rebotica.formats.corpus import read_corpus
from rebotica.linking.clinical.storage import load_clinical_linker
from rebotica.parts import read_part

LAYERS = {"diseases": "ENFERMEDAD", "symptoms": "SINTOMA", "procedures": "PROCEDIMIENTO"}
THRESHOLDS = (0.3, 0.4, 0.5, 0.7, 0.9)
BANDS = ((0.0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1.01))


def cases(documents: Sequence[Document], threshold: float = 0.0) -> Cases:
    """Without the codes whose confidence is under the threshold."""
    found = {}
    for document in documents:
        mentions = [
            replace(m, concept=None) if m.concept and (m.concept.confidence or 0) < threshold else m
            for m in document.mentions
        ]
        found[document.id] = Case.of(mentions)
    return found


def cells(counts: Counts) -> str:
    return f"{counts.precision:.3f} | {counts.recall:.3f} | {counts.f1:.3f}"


def show_linking(title: str, gold: Sequence[Document], run: Sequence[Document]) -> None:
    print(f"\n| {title} | Threshold | Precision | Recall | F1 |\n|---|---|---|---|---|")
    scores = {at: counts_by_label(*coded_only(cases(gold), cases(run, at)), with_codes=True) for at in THRESHOLDS}
    for layer, label in LAYERS.items():
        for threshold in THRESHOLDS:
            print(f"| {layer} | {threshold} | {cells(scores[threshold][label])} |")


def on_gold_mentions(gold: Sequence[Document], model: Path) -> None:
    linkers = {
        label: load_clinical_linker(read_part(model / f"{name}-linker"), (), ())[0] for name, label in LAYERS.items()
    }
    prepared = [shipped_abbreviations().read(document) for document in gold]
    run, outcomes = [], []
    started = time.process_time()
    for document in prepared:
        linked: list[Mention] = []
        for label, linker in linkers.items():
            linker.threshold = 0.0
            own = [mention for mention in document.mentions if mention.label == label]
            found = linker(replace(document, mentions=tuple(own)), runners_up=False).mentions
            linked += found
            for expected, mention in zip(own, found, strict=True):
                if expected.code and mention.concept:
                    is_right = as_set(expected.code) == as_set(mention.concept.code)
                    outcomes.append((mention.concept.confidence or 0, is_right))
        run.append(replace(document, mentions=tuple(linked)))
    seconds = time.process_time() - started
    show_linking("Codes of gold mentions", gold, run)
    print("\n| Confidence | Mentions | Right |\n|---|---|---|")
    for low, high in BANDS:
        within = [is_right for confidence, is_right in outcomes if low <= confidence < high]
        print(f"| {low} to {min(high, 1)} | {len(within)} | {sum(within) / max(len(within), 1):.2f} |")
    print(f"\n{1000 * seconds / sum(len(document.mentions) for document in gold):.2f} ms of CPU a mention, from cold")


def end_to_end(gold: Sequence[Document], model: Path) -> None:
    pipeline = rebotica.load(model, layers=list(LAYERS), threshold=0.0)
    run = list(pipeline.pipe((document.id, document.text) for document in gold))
    print("\n| Spans | Precision | Recall | F1 |\n|---|---|---|---|")
    spans = counts_by_label(cases(gold), cases(run))
    for layer, label in LAYERS.items():
        print(f"| {layer} | {cells(spans[label])} |")
    show_linking("Spans and codes", gold, run)


if __name__ == "__main__":
    data, *models = (Path(argument) for argument in sys.argv[1:] if argument != "--gold-only")
    documents, model = read_corpus(data / "clinical" / "dev"), models[0] if models else bundled.DEFAULT_MODEL
    on_gold_mentions(documents, model)
    if "--gold-only" not in sys.argv:
        end_to_end(documents, model)
