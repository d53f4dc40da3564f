"""Codes on dev, and how reliable their confidences are. Usage: linking.py DATA MODEL_THAT_NEVER_SAW_DEV"""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import rebotica
from rebotica.document import Document
from rebotica.evaluation.scores import Case, indexing_counts, total
from rebotica.formats.corpus import read_corpus
from rebotica.terminology.readers import SemanticTags, read_source

BIN_STARTS = (0.6, 0.8, 0.9, 0.95, 0.98, 0.995)


def indexing(name: str, gold: Sequence[Document], run: Sequence[Document]) -> None:
    cases = [{document.id: Case.of(document.mentions) for document in side} for side in (gold, run)]
    scores = total(indexing_counts(cases[0], cases[1])).as_dict()
    print(f"| {name} | {scores['precision']:.3f} | {scores['recall']:.3f} | {scores['f1']:.4f} |")


def reliability(gold: Sequence[Document], linked: Sequence[Document]) -> None:
    """Each spelling counts once a case. A gold mention with no code cannot be judged."""
    bins: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for document, result in zip(gold, linked, strict=True):
        pairs = zip(document.mentions, result.mentions, strict=True)
        for expected, found in {pair[0].text: pair for pair in pairs}.values():
            if expected.code and found.concept and (confidence := found.concept.confidence):
                is_right = expected.code.upper() == found.concept.code.upper()
                bins[bisect_right(BIN_STARTS, confidence)].append((confidence, is_right))
    print("\n| Confidence from | Codes | Mean confidence | Right |\n|---|---|---|---|")
    gaps = []
    for number, answers in sorted(bins.items()):
        confidence, right = (mean(column) for column in zip(*answers, strict=True))
        gaps += [abs(confidence - right)] * len(answers)
        print(f"| {(0, *BIN_STARTS)[number]} | {len(answers)} | {confidence:.3f} | {right:.3f} |")
    print(f"\nExpected calibration error: {mean(gaps):.3f}")


def agreed_ids(data: Path, pipeline: rebotica.Pipeline) -> None:
    named = []
    for name in ("drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml"):
        terms = read_source([data / "terminology" / name], SemanticTags()).terms
        named.append({(term.text.lower(), term.code) for term in terms})
    agreed = named[0] & named[1]
    given = sum(found.code == code for name, code in agreed for found in pipeline.lookup(name)[:1])
    print(f"Names on whose id DrugCentral and dm+d agree: lookup gives it for {given} of {len(agreed)}")


def main(data: Path, model: Path) -> None:
    pipeline, gold = rebotica.load(model), read_corpus(data / "pharmaconer/dev")
    linked = list(map(pipeline.link, gold))
    print("| Codes on dev | Precision | Recall | F1 |\n|---|---|---|---|")
    indexing("Of gold mentions", gold, linked)
    indexing("End to end", gold, list(pipeline.pipe((document.id, document.text) for document in gold)))
    reliability(gold, linked)
    agreed_ids(data, pipeline)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
