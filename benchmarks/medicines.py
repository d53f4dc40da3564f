"""How well medicines are found and named: python benchmarks/medicines.py DATA [--model FOLDER] [--only NAME]

Every measurement runs the whole pipeline. With --errors it also lists what went wrong.
"""

import argparse
import csv
import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Document, Mention
from rebotica.formats.corpus import read_brat, read_texts
from rebotica.formats.files import read_lines, read_text
from rebotica.model import Model
from rebotica.options import Options
from rebotica.pipeline import run_stages, stages_of
from rebotica.terminology.readers import read_source
from rebotica.terminology.terms import SemanticTags
from rebotica.text.folding import fold
from rebotica.training.medicines.translating import Translator

OWN_NOTES = Path(__file__).with_name("medicine_notes.txt")
BACKGROUND_CASES = 300
_MEDICATION = re.compile(r"^T\d+\tMedication (\d+) (\d+)\t(.*)", re.MULTILINE)
_MARK = re.compile(r"\[([^\]=?]+)(?:=([^\]]*)|(\?))?\]")


class Label(NamedTuple):
    note: str
    start: int
    end: int
    text: str
    is_test: bool
    ingredients: str


class Bench:
    def __init__(self, data: Path, model: Path | None, shows_errors: bool) -> None:
        self.data, self.shows_errors = data, shows_errors
        self.model = Model(Options.of(model, facts=True))

    def own_notes(self) -> None:
        notes, labels = [], []
        for number, marked in enumerate(re.split(r"(?m)^===.*\n", read_text(OWN_NOTES))[1:]):
            notes.append(Document(str(number), _MARK.sub(r"\1", marked)))
            for mark in _MARK.finditer(marked):
                start, name = len(_MARK.sub(r"\1", marked[: mark.start()])), mark[1]
                ingredients = name if mark[2] is None else mark[2]
                labels.append(Label(str(number), start, start + len(name), name, bool(mark[3]), ingredients))
        self._score_notes(notes, labels)

    def hospital_notes(self) -> None:
        folder = self.data / "hospital-notes"
        rows = csv.DictReader(read_lines(folder / "facts.tsv"), delimiter="\t", quoting=csv.QUOTE_NONE)
        labels = [
            Label(
                row["note"], int(row["start"]), int(row["end"]), row["text"], row["role"] == "test", row["ingredients"]
            )
            for row in rows
            if row["group"] != "lab_other"
        ]
        self._score_notes(read_texts(folder), labels)

    def pharmaconer_dev(self) -> None:
        """Exact spans with their labels."""
        cases = list(read_brat(self.data / "pharmaconer" / "dev"))
        gold = _spans(cases)
        before, after = self._before_and_after(cases, with_facts=False)
        for name, found in (("network alone", _spans(before)), ("with names", _spans(after))):
            right = len(found & gold)
            f1 = 2 * right / (len(found) + len(gold))
            print(f"  {name}: P {right / len(found):.4f} R {right / len(gold):.4f} F1 {f1:.4f}")

    def substance_ids(self) -> None:
        """Among the drugs to which DrugCentral and dm+d give one id, by their English and their Spanish names."""
        paths = (next((self.data / "terminology").glob(name)) for name in ("drugcentral*.tsv", "f_ingredient*.xml"))
        first, second = ({(t.text.lower(), t.code) for t in read_source([p], SemanticTags()).terms} for p in paths)
        translate, linker = Translator({}), self.model.layers.chosen[0].linker
        agreed = sorted(first & second)
        for language, spell in (("English", str), ("Spanish", translate)):
            wrong = [name for name, code in agreed if [c.code for c in linker.lookup(spell(name))[:1]] != [code]]
            print(f"  {language}: {1 - len(wrong) / len(agreed):.3f} of {len(agreed)}")
            self._show("not", wrong)

    def cardio_dev(self) -> None:
        self._recall(list(read_brat(self.data / "cardio-dev")), "FARMACO")

    def trials_dev(self) -> None:
        self._recall(list(read_brat(self.data / "trials-dev")), "CHEM")

    def referrals_dev(self) -> None:
        """Some of its lines are not well-formed brat, so only the medicines' spans are read."""
        referrals = []
        for referral in read_texts(self.data / "referrals-dev"):
            spans = _MEDICATION.findall(read_text(self.data / "referrals-dev" / f"{referral.id}.ann"))
            drugs = tuple(Mention(int(start), int(end), "Medication", text) for start, end, text in spans)
            referrals.append(replace(referral, mentions=drugs))
        self._recall(referrals, "Medication")

    def ordinary_spanish(self) -> None:
        paths = sorted((self.data / "ud-spanish-gsd").glob("*.conllu"))
        lines = [line for path in paths for line in read_lines(path) if line.startswith("# text = ")]
        self._added([Document(str(number), line.removeprefix("# text = ")) for number, line in enumerate(lines)])

    def background(self) -> None:
        self._added(read_texts(self.data / "pharmaconer" / "background")[:BACKGROUND_CASES])

    def _before_and_after(
        self, documents: Sequence[Document], with_facts: bool = True
    ) -> tuple[list[Document], list[Document]]:
        batch = [replace(document, mentions=()) for document in documents]
        for stage in stages_of(self.model, with_facts):
            before, began = batch, time.process_time()
            batch = stage.run(batch)
            if stage.name == "registered names":
                words = sum(len(document.text.split()) for document in batch)
                print(f"  {words} words; the names took {time.process_time() - began:.2f} s of CPU")
                return before, batch
        raise SystemExit("This model has no medicines part.")

    def _added(self, documents: Sequence[Document]) -> None:
        before, after = self._before_and_after(documents, with_facts=False)
        added = _spans(after) - _spans(before)
        print(f"  {len(added)} mentions added to the network's {len(_spans(before))}")
        self._show("added", (span[-1] for span in added))

    def _recall(self, documents: Sequence[Document], label: str) -> None:
        """A drug is found if a mention overlaps it."""
        for name, results in zip(("network alone", "with names"), self._before_and_after(documents), strict=True):
            pairs = zip(documents, results, strict=True)
            drugs = [(drug, result) for gold, result in pairs for drug in gold.mentions if drug.label == label]
            missed = [drug.text for drug, result in drugs if not any(map(drug.overlaps, result.mentions))]
            print(f"  {name}: {1 - len(missed) / len(drugs):.3f} of {len(drugs)} found")
        self._show("missed", missed)

    def _score_notes(self, notes: Sequence[Document], labels: Sequence[Label]) -> None:
        results = {note.id: note.mentions for note in run_stages(self.model, notes)}
        found = {
            label: [m for m in results[label.note] if m.start < label.end and label.start < m.end] for label in labels
        }
        drugs = [label for label in labels if not label.is_test]
        named = [label for label in drugs if label.ingredients]
        described = [label for label in named if _ingredients(found[label])]

        def report(name: str, among: Sequence[Label], holds: Callable[[Label], object]) -> None:
            failed = [label for label in among if not holds(label)]
            print(f"  {name}: {1 - len(failed) / len(among):.3f} of {len(among)}")
            self._show("not", (f"{label.text} {sorted(_ingredients(found[label])) or ''}".strip() for label in failed))

        def is_right(label: Label) -> bool:
            return _are_alike(set(fold_all(label.ingredients).split("+")), _ingredients(found[label]))

        report("drugs found", drugs, found.get)
        report("tests found", [label for label in labels if label.is_test], found.get)
        report("ingredients", named, is_right)
        report("ingredients' precision", described, is_right)
        report("ATC given", named, lambda label: any(mention.atc for mention in found[label]))
        report("coded", named, lambda label: any(mention.concept for mention in found[label]))
        matched = {id(mention) for mentions in found.values() for mention in mentions}
        spurious = [mention.text for mentions in results.values() for mention in mentions if id(mention) not in matched]
        print(f"  mentions of nothing labelled: {len(spurious)}")
        self._show("these", spurious)

    def _show(self, title: str, texts: Iterable[str]) -> None:
        if self.shows_errors and (counts := Counter(texts)):
            print(f"    {title}:", "; ".join(text if n == 1 else f"{text} ({n})" for text, n in counts.most_common()))


def fold_all(text: str) -> str:
    return " ".join(map(fold, text.split()))


def _ingredients(mentions: Iterable[Mention]) -> set[str]:
    return {fold_all(name) for mention in mentions for name in mention.ingredients}


def _are_alike(names: set[str], others: set[str]) -> bool:
    """A name matches one that holds it: ipratropio and bromuro de ipratropio."""
    pairs = [(name, other) for name in names for other in others if name in other or other in name]
    return {name for name, _ in pairs} == names and {other for _, other in pairs} == others


def _spans(documents: Iterable[Document]) -> set[tuple[str, int, int, str, str]]:
    return {(document.id, m.start, m.end, m.label, m.text) for document in documents for m in document.mentions}


if __name__ == "__main__":
    checks = [
        "hospital_notes",
        "own_notes",
        "pharmaconer_dev",
        "substance_ids",
        "cardio_dev",
        "trials_dev",
        "referrals_dev",
        "ordinary_spanish",
        "background",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--only", choices=checks, action="append")
    parser.add_argument("--errors", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    bench = Bench(arguments.data, arguments.model, arguments.errors)
    for check in arguments.only or checks:
        print(check)
        getattr(bench, check)()
