"""Time and memory of `rebotica patients` as an unsorted export grows.

    python benchmarks/patients.py [SIZE…] [--workers N]

The sizes are counts of notes, by default 10,000 and 100,000. Each invented patient of two check sets is copied under
many ids, with other figures after their decimal commas, and the notes are shuffled.

A second run finds every note done. Its time is that of all but annotating: starting, reading, sorting by patient,
reconciling and writing. Reconciling alone is timed in this process, on the same patients.
"""

import argparse
import csv
import re
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path
from random import Random

import rebotica
from measuring import REBOTICA, fresh, measure
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import DatedNote

Chart = list[tuple[str, str]]  # one patient's notes, each a date and a text
_DECIMAL = re.compile(r"(?<=\d,)\d\b(?! m?c?g\b[^/])")
_REPEATS = 20


def charts() -> list[Chart]:
    by_patient = defaultdict(list)
    for name in ("first", "second"):
        folder = fresh("patients-labelled")
        measure(REBOTICA[0], Path(__file__).with_name("check_sets.py"), Path(__file__).parent / "checks" / name, folder)
        with (folder / "notes.csv").open(encoding="utf-8", newline="") as file:
            for note in csv.DictReader(file):
                by_patient[note["patient"]].append((note["date"], note["text"]))
    return list(by_patient.values())


def write_export(path: Path, originals: list[Chart], size: int) -> None:
    random = Random(size)
    copies = ((f"{number:07d}", *note) for number, chart in enumerate(cycle(originals)) for note in chart)
    notes = list(islice(copies, size))
    random.shuffle(notes)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("id", "patient", "date", "text"))
        for number, (patient, day, text) in enumerate(notes):
            writer.writerow((number, patient, day, _DECIMAL.sub(lambda _: str(random.randrange(10)), text)))


def reconciling_seconds_a_note(originals: list[Chart]) -> float:
    pipeline = rebotica.load(layers="all", facts=True)
    annotated = [[(pipeline(text, day), day) for day, text in chart] for chart in originals]
    copies = [[DatedNote.of(*note) for note in chart] for chart in annotated * _REPEATS]
    reconcile, began = Reconciler(pipeline._model), time.process_time()
    for notes in copies:
        reconcile("", notes)
    return (time.process_time() - began) / sum(map(len, copies))


def main(sizes: list[int], workers: int) -> None:
    originals = charts()
    a_note = reconciling_seconds_a_note(originals)
    print("| Notes | Seconds | A note, against the smallest | Peak MB | Reconciling | All but annotating |")
    print("|---|---|---|---|---|---|")
    smallest = None
    for size in sorted(sizes):
        folder = fresh("patients")
        write_export(folder / "notes.csv", originals, size)
        options = ("--patient-column", "patient", "--date-column", "date", "--workers", workers)
        whole, again = (
            measure(*REBOTICA, "patients", folder / "notes.csv", folder / "out", *options) for _ in range(2)
        )
        smallest = smallest or whole.seconds / size
        shares = f"{a_note * size / whole.seconds:.1%} | {again.seconds / whole.seconds:.1%}"
        pace = whole.seconds / size / smallest
        print(f"| {size:,} | {whole.seconds:.1f} | {pace:.2f}× | {whole.megabytes:.0f} | {shares} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--workers", type=int, default=1)
    main(**vars(parser.parse_args()))
