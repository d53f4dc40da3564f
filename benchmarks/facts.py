"""Accuracy of role, status and relations, and how far layout changes them.

    python benchmarks/facts.py SHARED [notes|nubes|layout|recognition]...

SHARED holds score_facts.py, score_patients.py and data/.
"""

import csv
import importlib
import subprocess
import sys
import tempfile
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import rebotica
from rebotica.document import Document
from rebotica.formats.corpus import read_corpus
from rebotica.formats.files import read_text
from rebotica.training.facts.nubes import read_nubes, scope_of

HERE = Path(__file__).parent
FOOTER = "Este documento es confidencial, y su contenido se dirige solo a quien figura en él como destinatario. " * 3
MARKED_SETS = ("first", "second", "third", "fourth", "fifth")  # the others label no mentions
OF_SUBSTANCES = ("role", "status", "current medication", "allergy")
OF_PATIENTS = ("problems' status, macro", "reason", "adverse_effect")
COMPARED = ("role", "status", "dose", "frequency", "value")


def wrapped(text: str, width: int) -> str:
    lines = text.splitlines()
    return "\n".join(textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines)


LAYOUTS: dict[str, Callable[[str], str]] = {
    "Double-spaced": lambda text: text.replace("\n", "\n\n"),
    "Decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "Wrapped at 80": lambda text: wrapped(text, 80),
    "Wrapped at 60": lambda text: wrapped(text, 60),
    "Wrapped at 44": lambda text: wrapped(text, 44),
    "Wrapped at 44, double-spaced, with a long footer": lambda text: f"{wrapped(text, 44)}\n{FOOTER}".replace(
        "\n", "\n\n"
    ),
}


def show(title: str, columns: Sequence[str], rows: dict[str, Sequence[str]]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def check_sets(shared: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """Each set's folder of labels, and its notes."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [shared / "data/patients"]
        for marked in (HERE / "checks" / name for name in MARKED_SETS):
            folders.append(Path(scratch, marked.name))
            subprocess.run(
                [sys.executable, HERE / "check_sets.py", marked, folders[-1]], check=True, capture_output=True
            )
        for folder in folders:
            with (folder / "notes.csv").open(encoding="utf-8-sig", newline="") as file:
                yield folder, {row["id"]: row["text"] for row in csv.DictReader(file)}
    folder = shared / "data/hospital-notes"
    yield folder, {path.stem: read_text(path) for path in sorted(folder.glob("*.txt"))}


def notes(shared: Path) -> None:
    """By the two scorers, end to end."""
    sys.path.append(str(shared))
    of_facts, of_patients = map(importlib.import_module, ["score_facts", "score_patients"])
    pipeline, table = rebotica.load(layers="all", facts=True), {}
    for folder, texts in check_sets(shared):
        run = [row for document in pipeline.pipe(texts) for row in document.to_rows()]
        scores = of_facts.score(of_facts.read_gold(folder / "facts.tsv"), run)
        scores |= of_patients.score_mentions(folder, run) if (folder / "problems.tsv").exists() else {}
        table[folder.name] = [f"{scores[name]:.3f}" if name in scores else "" for name in OF_SUBSTANCES + OF_PATIENTS]
    show("Set", OF_SUBSTANCES + OF_PATIENTS, dict(table))


def nubes(shared: Path) -> None:
    """Diseases and symptoms should have the status of the scope that holds them, and neither status otherwise.

    NUBes negates what has ceased, so what is given as past is left out. It marks no conditions or warnings, so its
    uncertainty is compared both with the qualifier `suspected` and with the whole status `possible`.
    """
    pipeline = rebotica.load(layers="diseases,symptoms", facts=True)
    golds = {"negated": "negated", "suspected": "possible", "possible": "possible"}
    counts = {name: Counter[str]() for name in golds}
    for document, scopes in read_nubes(shared / "data/nubes/dev"):
        for mention in (each for each in pipeline(document.text).mentions if each.status != "past"):
            scope = scope_of(scopes, mention)
            for name, gold in golds.items():
                is_gold, is_given = bool(scope and scope.status == gold), name in (mention.status, mention.qualifier)
                counts[name].update(right=is_gold and is_given, gold=is_gold, given=is_given)
    show(
        "NUBes, sample 8",
        ["Precision", "Recall", "F1", "Gold"],
        {name: _figures(each) for name, each in counts.items()},
    )


def _figures(count: Counter[str]) -> list[str]:
    right, given, gold = count["right"], count["given"], count["gold"]
    return [f"{right / given:.3f}", f"{right / gold:.3f}", f"{2 * right / (given + gold):.3f}", str(gold)]


def _by_letters(document: Document) -> dict[tuple[int, int, str], list[object]]:
    """Each mention's facts, under a place that counts neither white space nor accents."""
    places = [0, *accumulate(not (sign.isspace() or unicodedata.combining(sign)) for sign in document.text)]
    return {
        (places[m.start], places[m.end], m.label): [
            unicodedata.normalize("NFC", getattr(m, name) or "") for name in COMPARED
        ]
        for m in document.mentions
    }


def layout(shared: Path) -> None:
    """The share of substances, in all the sets of notes, that are found otherwise or whose facts change."""
    pipeline = rebotica.load(facts=True)
    texts = [text for _, by_id in check_sets(shared) for text in by_id.values()]
    originals, table = [_by_letters(pipeline(text)) for text in texts], {}
    for name, change in LAYOUTS.items():
        count = Counter[str]()
        for text, before in zip(texts, originals, strict=True):
            after = _by_letters(pipeline(change(text)))
            count.update(all=len(before), found=len(before.keys() ^ after.keys()))
            for place in before.keys() & after.keys():
                count.update(context=before[place][:2] != after[place][:2], any=before[place] != after[place])
        table[name] = [f"{count[key] / count['all']:.2%}" for key in ("found", "context", "any")]
    columns = ["Found otherwise", "Role or status", "Those, or dose, frequency or value"]
    show(f"Of {sum(map(len, originals))} substances", columns, dict(table))


def recognition(shared: Path) -> None:
    """NER F1 on PharmaCoNER dev. The shipped recognizer has learnt from it, so only the differences mean anything."""
    pipeline, cases, table = rebotica.load(), read_corpus(shared / "data/pharmaconer/dev"), {}
    for name, change in {"As published": str, **LAYOUTS}.items():
        count = Counter[str]()
        for case in cases:
            gold, given = _by_letters(case).keys(), _by_letters(pipeline(change(case.text))).keys()
            count.update(right=len(gold & given), gold=len(gold), given=len(given))
        table[name] = _figures(count)
    show("PharmaCoNER dev", ["Precision", "Recall", "F1", "Gold"], dict(table))


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (notes, nubes, layout, recognition)}
    for chosen in sys.argv[2:] or benchmarks:
        benchmarks[chosen](Path(sys.argv[1]))
