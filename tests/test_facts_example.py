"""The worked example of docs/facts.md, run as the page gives it."""

import csv
import re

import pytest

from samples import ROOT, read, write

NOTES = [
    ("b", "P1", "2025-06-01", "Se cambia acenocumarol por apixabán 5 mg cada 12 h. Creatinina 1,4 mg/dl."),
    ("a", "P1", "2025-01-10", "Alergias: amoxicilina.\nToma acenocumarol 4 mg. Creatinina 0,9 mg/dl."),
    ("c", "P2", "2025-02-03", "Niega alergia a penicilina. Su padre toma warfarina. Creatinina en orina 80 mg/dl."),
    ("d", "P3", "2025-03-04", "Madre alérgica a ceftriaxona. Se suspende enoxaparina. Creatinina de 88 µmol/L."),
]


def block(language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", read(ROOT / "docs/facts.md"), re.DOTALL)
    return next(found for found in blocks if holding in found)


def answers(cli, notes):
    with open("notes.csv", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([("id", "patient", "date", "text"), *notes])
    cli(*block("sh", "--keep-column").split()[1:])
    exec(block("python", "pandas"), found := {})
    return found["anticoagulated"], list(found["allergic"]), found["creatinine"]


@pytest.mark.slow
def test_three_questions(cli):
    anticoagulated, allergic, creatinine = answers(cli, NOTES)
    assert anticoagulated.to_dict("index") == {
        "P1": {"ingredients": "apixabán", "dose": "5 mg", "frequency": "cada 12 h"}
    }
    assert allergic == ["P1"]
    assert creatinine.to_dict("index") == {
        "P1": {"value": "1,4", "unit": "mg/dl"},
        "P3": {"value": "88", "unit": "µmol/L"},
    }


@pytest.mark.slow
def test_three_questions_on_the_check_notes(cli, shared):
    folder = shared / "data/hospital-notes"
    notes, patients = (
        csv.DictReader(read(folder / name).splitlines(), delimiter="\t") for name in ("notes.tsv", "patients.tsv")
    )
    rows = [(note["note"], note["patient"], note["date"], read(folder / f"{note['note']}.txt")) for note in notes]
    anticoagulated, allergic, creatinine = answers(cli, rows)
    wrong = []
    for patient in patients:
        name = patient["patient"]
        found = {
            "anticoagulant_now": anticoagulated.ingredients.get(name, ""),
            "betalactam_allergy": "yes" if name in allergic else "no",
            "last_creatinine": creatinine.value.get(name, ""),
        }
        wrong += [(name, question, answer) for question, answer in found.items() if answer != patient[question]]
    assert len(wrong) <= 3, wrong


@pytest.mark.slow
def test_the_table_of_cues(cli):
    write("notes/a.txt", "Heparina en barbecho.")
    cli("annotate", "notes", "run.csv", "--facts", "--cues", write("cues.csv", block("csv", "phrase")))
    assert ",medication,past," in read("run.csv")
