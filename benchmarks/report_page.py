"""How soon a report of 20,000 cases answers, in Chromium. Usage: report_page.py RUN

RUN, a brat folder, is copied over and over. The peer is the same file without its script: what the browser needs anyway.
"""

import shutil
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from measuring import REBOTICA, fresh, measure
from rebotica.formats.corpus import annotated_files
from rebotica.report.cases import MOST_CASES

_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def large_run(source: Path) -> Path:
    run = fresh("large-run")
    for number, (_, text, ann) in enumerate(islice(cycle(annotated_files(source)), MOST_CASES)):
        shutil.copyfile(text, run / f"{number:05d}.txt")
        shutil.copyfile(ann, run / f"{number:05d}.ann")
    return run


def seconds(page: Page, action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    page.evaluate(_PAINTED)
    return time.perf_counter() - began


def time_page(page: Page, report: Path) -> None:
    def search(words: str) -> None:
        page.fill("#search", words)
        page.press("#search", "Enter")

    bare = report.with_name("bare.html")
    bare.write_bytes(report.read_bytes().rpartition(b"<script>")[0])
    peer = seconds(page, lambda: page.goto(bare.as_uri()))
    page.goto("about:blank")
    actions: dict[str, Callable[[], object]] = {
        "Open the report": lambda: page.goto(report.as_uri()),
        "Next mention": lambda: page.keyboard.press("n"),
        "Filter: without a code": lambda: page.select_option("#filter-code", "none"),
        "Clear the filter": lambda: page.click("#clear"),
        "First search: potasio": lambda: search("potasio"),
        "Search for a common word: de": lambda: search("de"),
        "Search for a word's beginning: pacie": lambda: search("pacie"),
        "Clear the search": lambda: page.click("#clear"),
        "Least certain first": lambda: page.select_option("#filter-order", "doubt"),
        "The concept table": lambda: page.click("#tabs [value=concepts]"),
    }
    print(f"| Action | Seconds | Against the peer |\n|---|---|---|\n| Open it without its script | {peer:.2f} | 1.0× |")
    for name, action in actions.items():
        taken = seconds(page, action)
        print(f"| {name} | {taken:.2f} | {taken / peer:.1f}× |")


def main(source: Path) -> None:
    report = (fresh("report") / "report.html").resolve()
    cost = measure(*REBOTICA, "report", large_run(source), report)
    print(f"Written in {cost.seconds:.0f} s with {cost.megabytes:.0f} MB: {report.stat().st_size / 1e6:.0f} MB\n")
    with sync_playwright() as playwright:
        time_page(playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), report)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
