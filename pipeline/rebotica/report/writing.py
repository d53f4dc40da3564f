"""The report: a run's page as a file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.files import replacing
from rebotica.formats.ownership import guard_file, is_our_page
from rebotica.options import Options
from rebotica.progress import track
from rebotica.report.bundle import Bundle, Json
from rebotica.report.cases import RunCase, case_files, is_conll, labels_in, read_all, read_cases
from rebotica.report.catalogue import RunCatalogue
from rebotica.report.comparison import GoldComparison, compare
from rebotica.report.page import render


def write_report(run: Path, page: Path, gold: Path | None, options: Options, overwrite: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise ReboticaError(f"{page}: a report is a web page. Give a name that ends in .html.")
    guard_file(page, is_our_page, overwrite)
    if gold and gold.is_file() and not is_conll(gold):
        raise ReboticaError(f"{gold}: not a gold standard. Give a folder of .txt and .ann files, or a CoNLL file.")
    cases, catalogue = _read(run, options)
    bundle, settings = Bundle(catalogue), {}
    if gold:
        settings["gold"] = _add_compared(bundle, cases, gold, compare(gold, run, options.model))
    else:
        for case in track(cases, "Naming concepts", len(cases)):
            bundle.add(case)
    content = render(run.resolve().name, bundle, settings).html
    with replacing(page) as partial:
        partial.write_bytes(content)


def _read(run: Path, options: Options) -> tuple[list[RunCase], RunCatalogue]:
    if is_conll(run):
        cases = read_cases(run)
        return cases, RunCatalogue(options, (mention.label for case in cases for mention in case.mentions.values()))
    files = case_files(run)
    catalogue = RunCatalogue(options, labels_in(files))
    return read_all(files, cache(catalogue.model.name_of)), catalogue


def _add_compared(bundle: Bundle, cases: Sequence[RunCase], gold: Path, comparison: GoldComparison) -> Json:
    """A gold case that the run lacks is scored as empty, and so it is shown. Returns what to say of the scores."""
    lacking = comparison.gold_ids - {case.id for case in cases}
    empty = [RunCase(case.id, case.text) for case in read_cases(gold) if case.id in lacking] if lacking else []
    shown = sorted([*cases, *empty], key=lambda case: case.id)
    for case in track(shown, "Naming concepts", len(shown)):
        errors = comparison.errors.get(case.id, ())
        bundle.add(case, errors, unscored=case.id not in comparison.gold_ids, lacking=case.id in lacking)
    covered = len(comparison.gold_ids) - len(lacking)
    coverage = {"run": len(cases), "covered": covered, "lacking": len(lacking), "leftOut": comparison.left_out}
    return coverage | {"scores": list(comparison.scores.items()), "warnings": comparison.warnings}
