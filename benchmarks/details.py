"""Accuracy of doses, results and measurements. Usage: details.py SHARED [NOTES_FOLDER]... [--errors]

SHARED holds the scorers and data/. Each NOTES_FOLDER is laid out like data/patients. Without any, the hospital notes,
the clinical trials and the case reports are scored. `--errors` prints each miss: never give it for a blind set.
"""

import csv
import runpy
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import rebotica
from rebotica.document import Document, Mention
from rebotica.formats.files import read_lines, read_text
from rebotica.pipeline import Pipeline
from rebotica.training.facts.nubes import related_spans

SHOWS_ERRORS = "--errors" in sys.argv
CELLS = ("dose", "route", "frequency", "value", "unit")
TRIAL_RELATIONS = {"Has_Dose_or_Strength": "dose", "Has_Route_or_Mode": "route", "Has_Frequency": "frequency"}
Span = tuple[int, int]


def miss(document: Document, span: Span, *about: object) -> None:
    if SHOWS_ERRORS:
        text, (start, end) = document.text, span
        place = f"{text[max(start - 70, 0) : start]}«{text[start:end]}»{text[end : end + 90]}".replace("\n", "¶")
        print("   ", *about, place, sep=" | ")


def show(title: str, counts: dict[str, Counter[str]]) -> None:
    print(f"\n| {title} | Precision | Recall | F1 | Gold |\n|---|---|---|---|---|")
    for name, tally in (*counts.items(), ("together", sum(counts.values(), Counter()))):
        right, given, gold = tally["right"], tally["given"], tally["gold"]
        scores = (right / max(given, 1), right / max(gold, 1), 2 * right / max(given + gold, 1))
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} | {gold} |")


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def mention_at(mentions: Iterable[Mention], span: Span) -> Mention | None:
    return next((mention for mention in mentions if overlap(span, (mention.start, mention.end))), None)


def evidence_of(mention: Mention, fact: str) -> list[Span]:
    return [(start, end) for name, start, end in mention.evidence if name == fact]


def cells(scorer: dict[str, Any], folder: Path, documents: dict[str, Document]) -> None:
    """As score_facts.py scores them: on the labelled substances that were found."""
    counts = {cell: Counter[str]() for cell in CELLS}
    for row in scorer["read_gold"](folder / "facts.tsv"):
        document, span = documents[row["note"]], (int(row["start"]), int(row["end"]))
        mention = mention_at((m for m in document.mentions if m.label in scorer["SUBSTANCES"]), span)
        for cell in {"medication": CELLS[:3], "test": CELLS[3:]}.get(row["role"], ()) if mention else ():
            gold, given = row[cell], getattr(mention, cell)
            is_right = scorer["same_detail"](gold, given)
            counts[cell].update(right=is_right, given=bool(given), gold=bool(gold))
            if mention and (gold or given) and not is_right:
                miss(document, span, cell, gold, given, mention.role, mention.status)
    show(f"{folder.name}: cells", counts)


def measurements(scorer: dict[str, Any], folder: Path, documents: dict[str, Document]) -> None:
    """As score_patients.py scores them: a note's kinds of measurement with their values."""
    found = {}
    for row in (row for document in documents.values() for row in document.to_rows()):
        if (kind := scorer["KINDS"].get(row["loinc"])) and row["amount"] is not None:
            value = row["amount"] * scorer["TO_USUAL_UNIT"].get((kind, row["amount_unit"]), 1)
            found[row["document"], kind, round(value, 2)] = row["start"], row["end"]
    rows = scorer["read_gold"](folder / "measures.tsv")
    gold = {
        (row["note"], row["kind"], round(float(row["value"]), 2)): (int(row["start"]), int(row["end"])) for row in rows
    }
    for key in sorted(gold.keys() ^ found.keys()):
        miss(documents[key[0]], (gold | found)[key], "missed" if key in gold else "spurious", *key[1:])
    tally = Counter(right=len(gold.keys() & found.keys()), given=len(found), gold=len(gold))
    show(f"{folder.name}: measurements", {"measurements": tally})


def trials(pipeline: Pipeline, shared: Path) -> None:
    """For each labelled drug that was found. A detail is right if it overlaps one that is linked to that drug."""
    counts = {fact: Counter[str]() for fact in TRIAL_RELATIONS.values()}
    for path in sorted((shared / "data/trials-dev").glob("*.ann")):
        document = pipeline(read_text(path.with_suffix(".txt")))
        spans, relations = related_spans(path)
        for key, (label, span) in spans.items():
            mention = mention_at(document.mentions, span) if label == "CHEM" else None
            for relation, fact in TRIAL_RELATIONS.items() if mention else ():
                assert mention
                gold = [spans[to][1] for kind, source, to in relations if kind == relation and source == key]
                given = evidence_of(mention, fact)
                is_right = any(overlap(one, other) for one in gold for other in given)
                counts[fact].update(right=is_right, given=bool(given), gold=bool(gold))
                if (gold or given) and not is_right:
                    expected = [document.text[start:end] for start, end in gold]
                    miss(document, span, fact, expected, getattr(mention, fact), mention.role)
    show("Clinical trials", counts)


def case_reports(pipeline: Pipeline, shared: Path) -> None:
    """stated_results.tsv has 300 random mentions of PharmaCoNER dev, model-labelled with where a result stands."""
    counts = {"figures": Counter[str](), "words": Counter[str]()}
    rows = [line.split("\t") for line in read_lines(Path(__file__).with_name("stated_results.tsv"))[1:] if line]
    for case, labelled in groupby(rows, key=lambda row: row[0]):
        document = pipeline(read_text(shared / f"data/pharmaconer/dev/{case}.txt"))
        for _, start, end, *result in labelled:
            if mention := mention_at(document.mentions, (int(start), int(end))):
                gold = (int(result[0]), int(result[1])) if result[0] else (0, 0)
                stated = document.text[slice(*gold)]
                is_right = any(overlap(gold, span) for span in evidence_of(mention, "value"))
                kind = "figures" if any(map(str.isdigit, stated or mention.value or "")) else "words"
                counts[kind].update(right=is_right, given=bool(mention.value), gold=bool(stated))
                if (stated or mention.value) and not is_right:
                    miss(document, (int(start), int(end)), stated, mention.value, mention.role, mention.status)
    show("Results in case reports", counts)


def main(shared: Path, folders: list[Path]) -> None:
    sys.path.insert(0, str(shared))
    scorer = runpy.run_path(str(shared / "score_facts.py")) | runpy.run_path(str(shared / "score_patients.py"))
    pipeline = rebotica.load(layers="substances,measurements" if folders else None, facts=True)
    for folder in folders:
        with (folder / "notes.csv").open(encoding="utf-8-sig", newline="") as file:
            documents = {row["id"]: pipeline(row["text"], row["id"]) for row in csv.DictReader(file)}
        cells(scorer, folder, documents)
        measurements(scorer, folder, documents)
    if not folders:
        folder = shared / "data/hospital-notes"
        cells(scorer, folder, {path.stem: pipeline(read_text(path)) for path in sorted(folder.glob("*.txt"))})
        trials(pipeline, shared)
        case_reports(pipeline, shared)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:] if argument != "--errors"])
