"""What the benchmarks share: timing whole processes, and scoring their results."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

REBOTICA = [sys.executable, "-m", "rebotica"]
WORK = Path("runs/benchmarks")
TERMINOLOGIES = ("ValueSet-snomed-intl-gps.json", "drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml")
_SECONDS_BETWEEN_SAMPLES = 0.05


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object) -> Cost:
    """Memory is the peak of the resident sizes of the process and its workers, added up, shared pages and all."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children())))
        time.sleep(_SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - began, peak / 1e6)


def fresh(name: str) -> Path:
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def annotate(source: Path, *options: object, repeats: int = 1) -> tuple[Path, Cost]:
    """The results, and the cost of the median run."""
    costs = sorted(measure(*REBOTICA, "annotate", source, fresh("annotated"), *options) for _ in range(repeats))
    return WORK / "annotated", costs[repeats // 2]


def evaluate(track: str, gold: Path, run: Path, *options: object) -> dict[str, Any]:
    command = [*REBOTICA, "evaluate", track, gold, run, "--json", *options]
    return json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout)
