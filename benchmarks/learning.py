"""What `rebotica learn` gains and forgets, with PharmaCoNER's gold annotations standing in for a reviewer's.

    python benchmarks/learning.py DATA MODEL

A MODEL that was fitted on dev shows only what is forgotten.
"""

import logging
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import rebotica
from rebotica.batch.learning import learn
from rebotica.document import Document
from rebotica.evaluation.scores import Case, Scorer, indexing_counts, ner_counts, total
from rebotica.formats.corpus import read_corpus
from rebotica.options import Options


def f1_scores(model: Path, documents: Sequence[Document]) -> str:
    pipeline = rebotica.load(model)
    gold = {document.id: Case.of(document.mentions) for document in documents}
    run = {document.id: Case.of(pipeline(document.text).mentions) for document in documents}
    # CodaLab would count the codes that gold gives to UNCLEAR mentions as errors, once they are learnt.
    counts = (ner_counts(gold, run), indexing_counts(gold, run, Scorer.STANDALONE))
    return " | ".join(f"{total(each).f1:.4f}" for each in counts)


def measure(base: Path, split: Path, count: int, scored: Sequence[Document]) -> None:
    with TemporaryDirectory() as work:
        reviewed, learnt = Path(work, "reviewed"), Path(work, "model")
        reviewed.mkdir()
        for ann in sorted(split.glob("*.ann"))[:count]:
            shutil.copy(ann, reviewed)
            shutil.copy(ann.with_suffix(".txt"), reviewed)
        start = time.process_time()
        outcome = learn(reviewed, learnt, Options.of(base), overwrite=False)
        seconds = time.process_time() - start
        corrections = len(outcome.teaching.learnt)
        held = corrections - len(outcome.not_holding)
        print(f"| {count} of {split.name} | {corrections} | {held} | {seconds:.1f} | {f1_scores(learnt, scored)} |")


def main(data: Path, base: Path) -> None:
    logging.getLogger("rebotica").setLevel(logging.ERROR)
    corpus = data / "pharmaconer"
    dev = read_corpus(corpus / "dev")
    half = len(dev) // 2
    print("| Cases learnt from | Corrections | Reproduced | CPU seconds | NER F1 | Indexing F1 |")
    for name, scored, split, counts in (
        ("dev", dev, "train", (100,)),
        ("dev's second half", dev[half:], "dev", (half,)),
    ):
        print(f"| None; scored on {name} | | | | {f1_scores(base, scored)} |")
        for count in counts:
            measure(base, corpus / split, count, scored)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
