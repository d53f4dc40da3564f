"""Results on standard output, and messages on standard error."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

# A note or a file name could otherwise send commands to the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_MEASURES = ("precision", "recall", "f1", "correct", "predicted", "gold")


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + _CONTROL.sub(" ", record.getMessage()), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_summary(summary: dict[str, Any]) -> None:
    print(_cell(f"{summary['run']}: {summary['track']}, {summary['cases']} cases, {summary['scorer']} rules"))
    groups = [*summary.get("types", {}).items(), *summary.get("novelty", {}).items(), ("all", summary)]
    print_table(["", *_MEASURES], ([name, *(scores[key] for key in _MEASURES)] for name, scores in groups))
    print("F1 {:.4f} to {:.4f}, with 95% confidence".format(*summary["f1_interval"]))
    if "p_value" in summary:
        print(f"Against the first run: p = {summary['p_value']:.4f}")
    if errors := summary.get("errors"):
        kinds = Counter(error["kind"] for error in errors)
        print("\nErrors: " + ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
        ordered = sorted(errors, key=lambda error: (-kinds[error["kind"]], error["kind"]))
        columns = [key for key in ("kind", "case", "gold", "found", "code") if key in errors[0]]
        print_table(columns, ([error[key] for key in columns] for error in ordered))
    print()


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(_cell(part) for part in value.values() if part is not None)
    return f"{value:.4f}" if isinstance(value, float) else _CONTROL.sub(" ", "" if value is None else str(value))
