"""Speed and memory beside release 2, whose source is taken from git. Usage: releases.py DATA [REPEATS]"""

import csv
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from measuring import REBOTICA, Cost, fresh, measure

LAST_RELEASE = "cf623ca"
JOBS = ("", "--layers all --facts")
SHORT_NOTE_CASES = 600
STARTS = 5


def last_release() -> list[object]:
    """The command that runs it."""
    folder = fresh("release-2").absolute()
    subprocess.run(["git", "archive", "--output", folder / "source.zip", LAST_RELEASE], check=True)
    with zipfile.ZipFile(folder / "source.zip") as archive:
        archive.extractall(folder)
    program = f"import sys; sys.path.insert(0, {str(folder / 'pipeline')!r}); from rebotica.cli import main; main()"
    return [sys.executable, "-c", program]


def short_notes(cases: Path) -> Path:
    """A table whose notes are the sentences of some cases, as a stand-in for an export of short notes."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(cases.glob("*.txt"))[:SHORT_NOTE_CASES])
    sentences = dict.fromkeys(sentence for text in texts for sentence in re.split(r"(?<=\.)\s+", text) if sentence)
    table = fresh("short-notes") / "notes.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(sentences)])
    return table


def words_in(paths: Iterable[Path]) -> int:
    return sum(len(path.read_text(encoding="utf-8").split()) for path in paths)


def compare(programs: list[list[object]], options: list[str], notes: Path, out: str, repeats: int) -> list[Cost]:
    """The programs run in turns, so that a busy spell of the machine strikes both alike."""
    turns = [
        [measure(*program, "annotate", notes, fresh("annotated") / out, *options) for program in programs]
        for _ in range(repeats)
    ]
    return [sorted(costs)[repeats // 2] for costs in zip(*turns, strict=True)]


def main(data: Path, repeats: int) -> None:
    cases = data / "pharmaconer/background"
    table, one_case = short_notes(cases), min(cases.glob("*.txt"))
    programs: list[list[object]] = [last_release(), [*REBOTICA]]
    inputs = [
        ("Cases", cases, "run", words_in(cases.glob("*.txt")), repeats),
        ("Short notes", table, "run.csv", words_in([table]), repeats),
        ("One case", one_case, "run.csv", words_in([one_case]), STARTS),
    ]
    print("| Input | Options | Seconds | Words/s | Speed against release 2 | Peak MB | Memory against release 2 |")
    print("|---" * 7 + "|")
    for (name, notes, out, words, times), options in product(inputs, JOBS):
        then, now = compare(programs, options.split(), notes, out, times)
        speed = f"{now.seconds:.1f} | {words / now.seconds:,.0f} | {then.seconds / now.seconds:.2f}×"
        memory = f"{now.megabytes:.0f} | {now.megabytes / then.megabytes:.2f}×"
        print(f"| {name} | {f'`{options}`' if options else 'None'} | {speed} | {memory} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3)
