"""Accuracy of the CIE-10 codes, from the text. Usage: diagnoses.py DATA [MODEL]

DATA holds codiesp/dev and referrals-dev. The shipped part has learnt from CodiEsp's dev cases too, and the shipped
recognizer may have seen their texts, so that figure flatters the shipped model. Nothing has learnt from the referrals.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import rebotica
from rebotica.document import Document
from rebotica.pipeline import Pipeline

CATEGORY = 3


def annotated(pipeline: Pipeline, folder: Path) -> Iterator[Document]:
    return pipeline.pipe((path.stem, path.read_bytes().decode()) for path in sorted(folder.glob("*.txt")))


def codiesp(pipeline: Pipeline, folder: Path) -> None:
    """Each case's set of diagnosis codes, whatever their status."""
    with (folder / "codes.tsv").open(encoding="utf-8") as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        gold = {(case, code.upper()) for case, kind, code, *_ in rows if kind == "DIAGNOSTICO"}
    cells = [(case.id, mention.cie10) for case in annotated(pipeline, folder) for mention in case.mentions]
    found = {(case, code) for case, cell in cells if cell for code in cell.split("+")}
    print("| CodiEsp | Precision | Recall | F1 |\n|---|---|---|---|")
    for title, length in (("Whole codes", None), ("Categories", CATEGORY)):
        expected, given = ({(case, code[:length]) for case, code in pairs} for pairs in (gold, found))
        right = len(expected & given)
        figures = (right / len(given), right / len(expected), 2 * right / (len(given) + len(expected)))
        print(f"| {title} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")


def referrals(pipeline: Pipeline, folder: Path) -> None:
    """The referrals have no codes, so this counts the labelled diseases that get one."""
    outcomes = []
    for referral in annotated(pipeline, folder):
        for start, end in disease_spans(folder / f"{referral.id}.ann"):
            over = [mention for mention in referral.mentions if mention.start < end and start < mention.end]
            outcomes.append((bool(over), any(mention.cie10 for mention in over)))
    overlapped, coded = (sum(column) / len(outcomes) for column in zip(*outcomes, strict=True))
    print(f"\nOf the referrals' {len(outcomes)} diseases, {overlapped:.3f} are overlapped and {coded:.3f} have a code.")


def disease_spans(path: Path) -> Iterator[tuple[int, int]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        label, *offsets = line.split("\t")[1].split() if line.startswith("T") else [""]
        if label == "Disease":
            yield int(offsets[0]), int(offsets[-1])


if __name__ == "__main__":
    data, *models = map(Path, sys.argv[1:])
    loaded = rebotica.load(*models, layers="diseases,symptoms", facts=True)
    codiesp(loaded, data / "codiesp" / "dev")
    referrals(loaded, data / "referrals-dev")
