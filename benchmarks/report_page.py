"""How soon a report of 20,000 cases answers, in Chromium. Usage: report_page.py RUN

RUN, a brat folder, is copied over and over. The peer is the same file without its script.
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


class Stopwatch:
    """Of a page. Its process's CPU time means something on a busy machine too."""

    def __init__(self, page: Page) -> None:
        self.page, self._session = page, page.context.new_cdp_session(page)
        self._session.send("Performance.enable")

    def __call__(self, action: Callable[[], object]) -> tuple[float, float]:
        """The seconds until the result is painted, on the clock and of CPU."""
        began, used = time.perf_counter(), self._cpu_seconds()
        action()
        self.page.evaluate(_PAINTED)
        return time.perf_counter() - began, self._cpu_seconds() - used

    def _cpu_seconds(self) -> float:
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")


def time_page(page: Page, report: Path) -> None:
    def search(words: str) -> None:
        page.fill("#search", words)
        page.press("#search", "Enter")

    bare = report.with_name("bare.html")
    bare.write_bytes(report.read_bytes().rpartition(b"<script>")[0])
    page.goto(report.parent.as_uri())  # files share a process, which is now the one that is timed
    stopwatch = Stopwatch(page)
    actions: dict[str, Callable[[], object]] = {
        "Open it without its script (the peer)": lambda: page.goto(bare.as_uri()),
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
    times = {name: stopwatch(action) for name, action in actions.items()}
    _, peer = next(iter(times.values()))
    print("| Action | Seconds | CPU seconds | CPU against the peer |\n|---|---|---|---|")
    for name, (seconds, cpu_seconds) in times.items():
        print(f"| {name} | {seconds:.2f} | {cpu_seconds:.2f} | {cpu_seconds / peer:.1f}× |")


def main(source: Path) -> None:
    report = (fresh("report") / "report.html").resolve()
    cost = measure(*REBOTICA, "report", large_run(source), report)
    print(f"Written in {cost.seconds:.0f} s with {cost.megabytes:.0f} MB: {report.stat().st_size / 1e6:.0f} MB\n")
    with sync_playwright() as playwright:
        time_page(playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), report)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
