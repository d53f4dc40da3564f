"""Time and memory of `rebotica patients` as an unsorted export grows.

    python benchmarks/patients.py [SIZE…] [--workers N]

The sizes are counts of notes, by default 10,000 and 100,000. Each invented patient of the check sets is copied under
many ids, and the notes are shuffled. The networks read a repeated sentence only once, so each sentence of a copy ends
in one of 8,000 invented surnames. Headings repeat, as they do in a real export.

Reconciling is timed again afterwards, in this process, on the rows that the run stored for the patients of some
10,000 notes. Its share is of the whole run's CPU time for a note, workers and all. `All but annotating` is the share
of a second run, which finds every note done: starting, reading, sorting by patient, reconciling and writing. That run
is made only at the smallest size.
"""

import argparse
import csv
import os
import re
import time
from collections import defaultdict
from contextlib import closing
from itertools import cycle, islice, product
from pathlib import Path
from random import Random

from measuring import REBOTICA, Cost, fresh, measure
from rebotica.batch.patients import Charts, ReconcilingTask
from rebotica.batch.row_store import last_run_in
from rebotica.batch.table_file import hidden_beside
from rebotica.batch.task import Task
from rebotica.options import Options

Chart = list[tuple[str, str]]  # one patient's notes, each a date and a text
_SETS = ("first", "second", "third", "fourth", "sixth", "seventh")
_TIMED_NOTES = 10_000
_SENTENCE_END = re.compile(r"(?=\.(?:\s|$))|(?<=[^.:\s])$", re.MULTILINE)
_OPENINGS = "Bal Cas Cor Fer Gal Gar Her Lar Mar Men Mon Pal Per Quin Ren Sal San Tor Val Var".split()  # noqa: SIM905
_MIDDLES = "ba be ca da do ga go la le ma me na ne que ra ro ta te va za".split()  # noqa: SIM905
_ENDINGS = "bal cho da dez do gui ja jo les lla llo nes ra res ro ros rra s z za".split()  # noqa: SIM905
_SURNAMES = ["".join(parts) for parts in product(_OPENINGS, _MIDDLES, _ENDINGS)]


def charts() -> list[Chart]:
    by_patient = defaultdict(list)
    for name in _SETS:
        folder = fresh("patients-labelled")
        measure(REBOTICA[0], Path(__file__).with_name("check_sets.py"), Path(__file__).parent / "checks" / name, folder)
        with (folder / "notes.csv").open(encoding="utf-8", newline="") as file:
            for note in csv.DictReader(file):
                by_patient[note["patient"]].append((note["date"], note["text"]))
    return list(by_patient.values())


def write_export(path: Path, originals: list[Chart], size: int) -> int:
    """It gives the count of words."""
    random, words = Random(size), 0
    copies = ((f"{number:07d}", *note) for number, chart in enumerate(cycle(originals)) for note in chart)
    notes = list(islice(copies, size))
    random.shuffle(notes)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("id", "patient", "date", "text"))
        for number, (patient, day, text) in enumerate(notes):
            distinct = _SENTENCE_END.sub(lambda _: f" {random.choice(_SURNAMES)}", text)
            writer.writerow((number, patient, day, distinct))
            words += len(distinct.split())
    return words


def timed_run(folder: Path, workers: int) -> tuple[Cost, float]:
    """With its seconds of CPU time."""
    options = ("--patient-column", "patient", "--date-column", "date", "--workers", workers)
    before = os.times()
    cost = measure(*REBOTICA, "patients", folder / "notes.csv", folder / "out", *options)
    after = os.times()
    return cost, after.children_user + after.children_system - before.children_user - before.children_system


def reconciling_seconds_a_note(out: Path) -> float:
    loaded, _ = Task(Options.of(layers="all", facts=True)).loaded(for_records=True)
    reconcile, seconds, notes = ReconcilingTask(loaded.options, loaded.fingerprint, None), 0.0, 0
    with closing(Charts()) as stored:
        for note in last_run_in(hidden_beside(out / "medications.csv")):
            stored.add(note)
        for _, group in stored.groups():
            began = time.process_time()
            reconcile(group)
            seconds += time.process_time() - began
            if (notes := notes + sum(len(chart.notes) for chart in group)) >= _TIMED_NOTES:
                break
    return seconds / notes


def main(sizes: list[int], workers: int) -> None:
    originals, smallest = charts(), None
    print("| Notes | Words | Seconds | A note, against the smallest | Peak MB | Reconciling | All but annotating |")
    print("|---|---|---|---|---|---|---|")
    for size in sorted(sizes):
        folder = fresh("patients")
        words = write_export(folder / "notes.csv", originals, size)
        whole, cpu = timed_run(folder, workers)
        rest = "" if smallest else f"{timed_run(folder, workers)[1] / cpu:.1%}"
        smallest = smallest or whole.seconds / size
        costs = f"{whole.seconds:.1f} | {whole.seconds / size / smallest:.2f}× | {whole.megabytes:.0f}"
        shares = f"{reconciling_seconds_a_note(folder / 'out') * size / cpu:.1%} | {rest}"
        print(f"| {size:,} | {words:,} | {costs} | {shares} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--workers", type=int, default=1)
    main(**vars(parser.parse_args()))
