"""A run as one web page, with everything that it needs inside it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from secrets import token_hex
from typing import Any

from jinja2 import Environment, FileSystemLoader

from rebotica.document import NO_CONCEPT, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.evaluation import analysis
from rebotica.evaluation.runs import cases_to_score
from rebotica.evaluation.scores import Case, Cases, Counts, Scorer, counts_by_label, indexing_counts, ner_counts, total
from rebotica.formats.corpus import read_corpus
from rebotica.formats.files import write_text
from rebotica.report.notebook import STYLE, highlight, label_colour

_TEMPLATES = Path(__file__).parent / "assets"
_COMMONEST = 30
LARGEST_REPORT = 20_000


def write_report(run: Path, gold: Path | None, name_of: Callable[[str], str], page: Path) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise ReboticaError(f"{page}: a report is a web page. Give a name that ends in .html.")
    name_of = cache(name_of)
    found = _read_named(run, name_of)
    expected = _read_named(gold, name_of) if gold else {}
    run_cases, gold_cases = ({name: Case.of(d.mentions) for name, d in side.items()} for side in (found, expected))
    if gold:
        cases_to_score(gold_cases, run_cases, run, skip_missing=False)
    with_codes = analysis.has_codes(gold_cases) and analysis.has_codes(run_cases)
    cases = [
        _case(found.get(name) or replace(expected[name], mentions=()), expected.get(name), with_codes)
        for name in sorted(found | expected)
    ]
    labels = Counter(mention.label for document in found.values() for mention in document.mentions)
    environment = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)
    content = environment.get_template("report.html").render(
        title=run.resolve().name,
        cases=cases,
        labels=[(label, count, label_colour(label)) for label, count in labels.most_common()],
        concepts=_commonest([*found.values()], name_of),
        scores=_scores(gold_cases, run_cases, with_codes) if gold else {},
        kinds=analysis.KINDS,
        highlight_style=STYLE,
        nonce=token_hex(16),
    )
    write_text(page, content)


def _read_named(path: Path, name_of: Callable[[str], str]) -> dict[str, Document]:
    def named(mention: Mention) -> Mention:
        concept = mention.concept
        return replace(mention, concept=replace(concept, name=name_of(concept.code))) if concept else mention

    documents = read_corpus(path, most=LARGEST_REPORT)
    return {document.id: replace(document, mentions=tuple(map(named, document.mentions))) for document in documents}


def _case(found: Document, gold: Document | None, with_codes: bool) -> dict[str, Any]:
    mentions = [*found.mentions, *(gold.mentions if gold else ())]
    case = {
        "id": found.id,
        "found": highlight(found),
        "labels": sorted({mention.label for mention in mentions}),
        "codes": sorted({mention.code for mention in mentions if mention.code}),
        "uncoded": any(not mention.code for mention in found.mentions),
    }
    if gold is None:
        return case | {"errors": []}
    errors = analysis.mention_errors(Case.of(gold.mentions), Case.of(found.mentions), Scorer.CODALAB, with_codes)
    return case | {"gold": highlight(gold), "errors": [error.as_dict() for error in errors]}


def _commonest(documents: Sequence[Document], name_of: Callable[[str], str]) -> list[tuple[str, str, int, int]]:
    """The code, term, cases and mentions of each."""
    codes = [[m.code for m in document.mentions if m.code and m.code != NO_CONCEPT] for document in documents]
    mentions = Counter(code for found in codes for code in found)
    cases = Counter(code for found in codes for code in dict.fromkeys(found))
    return [(code, name_of(code), count, mentions[code]) for code, count in cases.most_common(_COMMONEST)]


def _scores(gold: Cases, run: Cases, with_codes: bool) -> dict[str, Counts]:
    scores = counts_by_label(gold, run) | {"All mentions": total(ner_counts(gold, run))}
    return scores | ({"Codes": total(indexing_counts(gold, run))} if with_codes else {})
