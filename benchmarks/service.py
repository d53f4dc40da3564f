"""The service's latency for a note of 300 words, and its memory over 10,000 requests. Usage: service.py DATA"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx
import psutil

import rebotica
from measuring import REBOTICA
from rebotica.formats.corpus import read_texts

WORDS, REQUESTS, SAMPLE = 300, 10_000, 500


def median_milliseconds(work: Callable[[str], object], notes: Iterable[str]) -> float:
    seconds = []
    for note in notes:
        began = time.perf_counter()
        work(note)
        seconds.append(time.perf_counter() - began)
    return 1000 * median(seconds)


def main(data: Path) -> None:
    cases = [document.text.split(" ") for document in read_texts(data / "pharmaconer/background")]
    notes = [" ".join(words[:WORDS]) for words in cases if len(words) >= WORDS]
    process = psutil.Popen([*REBOTICA, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True)
    try:
        with httpx.Client(base_url=process.stderr.readline().split()[-1], trust_env=False) as client:

            def ask(**options: object) -> Callable[[str], object]:
                return lambda note: client.post("/annotate", json={"text": note, **options}).raise_for_status()

            print("| Request | Median ms | Against a call in Python |\n|---|---|---|")
            for layers, facts in (("substances", False), ("substances", True), ("all", True)):
                served = median_milliseconds(ask(layers=layers, facts=facts), notes[:SAMPLE])
                called = median_milliseconds(rebotica.load(layers=layers, facts=facts), notes[:SAMPLE])
                print(f"| {layers}{', facts' * facts} | {served:.1f} | {served / called:.2f}× |")
            endless, megabytes = cycle(notes), []
            for _ in range(5):
                median_milliseconds(ask(facts=True), islice(endless, REQUESTS // 5))
                megabytes.append(f"{process.memory_info().rss / 1e6:.0f}")
            print(f"\nMB after each {REQUESTS // 5:,} requests with facts: {', '.join(megabytes)}")
    finally:
        process.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
