"""Speed and memory beside release 1, whose source is taken from git. Usage: releases.py DATA [REPEATS]"""

import subprocess
import sys
import zipfile
from pathlib import Path
from statistics import median

from measuring import REBOTICA, Cost, fresh, measure

FIRST_RELEASE = "219f0db"
STARTS = 7


def first_release() -> list[object]:
    """The command that runs it."""
    folder = fresh("release-1").absolute()
    subprocess.run(["git", "archive", "--output", folder / "source.zip", FIRST_RELEASE], check=True)
    with zipfile.ZipFile(folder / "source.zip") as archive:
        archive.extractall(folder)
    program = f"import sys; sys.path.insert(0, {str(folder / 'pipeline')!r}); from rebotica.cli import main; main()"
    return [sys.executable, "-c", program]


def main(data: Path, repeats: int) -> None:
    notes = data / "pharmaconer/background"
    words = sum(len(path.read_text(encoding="utf-8").split()) for path in notes.glob("*.txt"))
    commands: dict[str, list[object]] = {
        "Release 1": [*first_release(), "annotate"],
        "Default": [*REBOTICA, "annotate"],
        "`--facts`": [*REBOTICA, "annotate", "--facts"],
        "`--layers all --facts`": [*REBOTICA, "annotate", "--layers", "all", "--facts"],
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(repeats):  # in turns, so that a busy spell of the machine strikes all alike
        for name, command in commands.items():
            costs[name].append(measure(*command, notes, fresh("annotated")))
    medians = {name: sorted(found)[repeats // 2] for name, found in costs.items()}
    baseline = medians["Release 1"]
    print("| Run | Words/s | Against release 1 | Peak MB | Against release 1 | First result, s |\n" + "|---" * 6 + "|")
    for name, cost in medians.items():
        start = median(measure(*commands[name], min(notes.glob("*.txt")), "-").seconds for _ in range(STARTS))
        speed = f"{words / cost.seconds:,.0f} | {baseline.seconds / cost.seconds:.2f}×"
        memory = f"{cost.megabytes:.0f} | {cost.megabytes / baseline.megabytes:.2f}×"
        print(f"| {name} | {speed} | {memory} | {start:.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3)
