"""Time and memory as the archive and a single note grow. Usage: scaling.py DATA"""

import re
import sys
from itertools import cycle, islice
from pathlib import Path

from measuring import Cost, annotate, fresh
from rebotica.formats.files import read_text, write_text


def show(name: str, cost: Cost, smaller: Cost) -> None:
    ratios = f"{cost.seconds / smaller.seconds:.1f}× | {cost.megabytes:.0f} | {cost.megabytes / smaller.megabytes:.2f}×"
    print(f"| {name} | {cost.seconds:.1f} | {ratios} |")


def main(data: Path) -> None:
    texts = list(map(read_text, sorted((data / "pharmaconer/background").glob("*.txt"))))[:2700]
    print("| Input | Seconds | Against the smallest | Peak MB | Against the smallest |\n|---|---|---|---|---|")
    costs = []
    for count in (2700, 27_000):
        folder = fresh("archive")
        for number, text in enumerate(islice(cycle(texts), count)):
            write_text(folder / f"{number:05d}.txt", f"Caso {number}.\n{text}")  # an exact copy would not be read
        costs.append(annotate(folder)[1])
        show(f"{count:,} cases", costs[-1], costs[0])
    prose = "\n".join(texts)
    for name, text in (("prose", prose), ("one line without punctuation", re.sub(r"\W+", " ", prose))):
        costs = []
        for size in (250_000, 1_000_000, 4_000_000):
            write_text(note := fresh("note") / "note.txt", text[:size])
            costs.append(annotate(note)[1])
            show(f"{size / 1e6:g} MB of {name}", costs[-1], costs[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
