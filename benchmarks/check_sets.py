"""Turn a set of invented, marked-up patients into a table of notes and its labels.

    python benchmarks/check_sets.py benchmarks/checks/first OUT

The sets are model-written and model-labelled, and no clinician has checked them. OUT gets notes.csv and seven tables:
facts, problems, measures and relations label mentions, and medication, allergies and conditions hold the truth after
each patient's last note.

A file is one patient. A line `=== 2025-02-03` starts a note, and `{head text|extra}` labels some of its text.

    {g enalapril}           A drug, by how it is named: g generic, b brand, s shorthand, t typo, x Latin American,
    {b Seguril|furosemida}  c class. A capital letter makes it an allergen. The extra gives its ingredients, which are
                            remembered for the rest of the file. A generic's are otherwise its own name.
    {d 5 mg} {r oral} {f 1-0-0}  The last drug's dose, route and frequency. `{d> 5 mg}` belongs to the next drug.
    {l PCR|96|mg/L}         A test of a substance, or with `o` of anything else, with its value and unit. All three are
                            written, with spaces between them. `{= 96}` and `{u mg/L}` label ones that stand apart.
                            Tests get no ingredients.
    {p neumonía|J18|J15}    A disease, with each CIE-10 category that is right. They are remembered too.
    {bp 130/80} {ht 1,61|161}  A measure (see MEASURES). The extra is its value in the usual unit, where that differs.
    {w tos}                 Words that are labelled only as a reason or an adverse effect.

A sign after the head's letter gives the status: none for present, `-` negated, `?` possible, `<` past and `^` another
person's. Digits after a point link mentions within a note: `{g<.1 enalapril} por {w.e1 tos}` is an adverse effect, and
`.r1` is a reason. Each digit is one link, so `.12` takes part in two.

After `=== truth`, a line is a key, a colon and items joined by `;`. The keys are `allergies`, `conditions` and the
states of a drug: `current`, `held`, `stopped` and `unclear`. `enalapril=10` gives the milligrams taken in a day.
The sets after the fifth have only this truth, and no marks.
"""

import argparse
import csv
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

Row = dict[str, str | int]
Tables = dict[str, list[Row]]

COLUMNS = {
    "facts": "note start end text group role status ingredients dose route frequency value unit",
    "problems": "note start end text status cie10",
    "measures": "note start end text kind value",
    "relations": "note drug_start drug_end kind start end text",
    "medication": "patient ingredients state daily_mg",
    "allergies": "patient allergen",
    "conditions": "patient cie10",
}
DRUGS = {"g": "generic", "b": "brand", "s": "shorthand", "t": "typo", "x": "latam", "c": "class"}
TESTS = {"l": "lab", "o": "lab_other"}
DETAILS = {"d": "dose", "r": "route", "f": "frequency", "=": "value", "u": "unit"}
MEASURES = {
    "bp": "systolic/diastolic",
    "hr": "heart_rate",
    "rr": "respiratory_rate",
    "tc": "temperature",
    "sat": "oxygen_saturation",
    "kg": "weight",
    "ht": "height",
    "bmi": "bmi",
    "ef": "ejection_fraction",
    "gfr": "gfr",
}
STATUSES = {"": "present", "-": "negated", "?": "possible", "<": "past", "^": "other_person"}
RELATIONS = {"r": "reason", "e": "adverse_effect"}
STATES = ("current", "held", "stopped", "unclear")
TAG = re.compile(r"\{(?P<kind>[A-Za-z=]+)(?P<sign>[-?<^>]?)(?:\.(?P<links>[re\d]+))? (?P<body>[^{}]+)\}")


@dataclass
class NoteLabeller:
    """Adds one note's labels to the tables, while it takes the markup out of its text."""

    note: str
    tables: Tables
    remembered: dict[str, str]
    text: str = ""
    next_details: Row = field(default_factory=dict)
    drugs: list[tuple[str, Row]] = field(default_factory=list)
    causes: list[tuple[str, str, Row]] = field(default_factory=list)

    def read(self, markup: str) -> str:
        position = 0
        for tag in TAG.finditer(markup):
            self.text += markup[position : tag.start()]
            self._label(tag["kind"], tag["sign"], tag["links"] or "", *tag["body"].split("|"))
            position = tag.end()
        self.text += markup[position:]
        if re.search("[{}]", self.text):
            raise ValueError(f"{self.note}: a tag is malformed")
        self._relate()
        return self.text

    def _write(self, words: str) -> Row:
        start = len(self.text)
        self.text += words
        return {"note": self.note, "start": start, "end": len(self.text), "text": words.replace("\n", " ")}

    def _recall(self, words: str, extras: tuple[str, ...], default: str | None = None) -> str:
        key = " ".join(words.lower().split())
        if extras:
            self.remembered[key] = "|".join(extras)
        if (known := self.remembered.get(key, default)) is None:
            raise ValueError(f"{self.note}: the first mention of {words!r} needs its ingredients or its category")
        return known

    def _label(self, kind: str, sign: str, links: str, words: str, *extras: str) -> None:
        if kind in MEASURES:
            self._measure(kind, words, extras)
            return
        span = self._write(words)
        facts = self.tables["facts"]
        if kind in DETAILS:
            (self.next_details if sign == ">" else facts[-1])[DETAILS[kind]] = span["text"]
        elif kind in TESTS:
            self.text += "".join(f" {extra}" for extra in extras)
            result = dict(zip(("value", "unit"), extras, strict=False))
            facts.append({**span, **result, "group": TESTS[kind], "role": "test", "status": STATUSES[sign]})
        elif group := DRUGS.get(kind.lower()):
            default = {"generic": str(span["text"]).lower(), "class": ""}.get(group)
            role = "allergen" if kind.isupper() else "medication"
            drug = {"group": group, "role": role, "ingredients": self._recall(words, extras, default)}
            facts.append({**span, **drug, **self.next_details, "status": STATUSES[sign]})
            self.next_details = {}
            self.drugs += [(link, span) for link in links]
        elif kind in ("p", "w"):
            if kind == "p":
                self.tables["problems"].append({**span, "status": STATUSES[sign], "cie10": self._recall(words, extras)})
            self.causes += [(link, RELATIONS[letter], span) for letter, link in re.findall(r"([re])(\d)", links)]
        else:
            raise ValueError(f"{self.note}: {kind!r} is no kind of tag")

    def _measure(self, kind: str, words: str, extras: tuple[str, ...]) -> None:
        values = extras[0] if extras else re.sub("[,']", ".", words)
        parts = zip(MEASURES[kind].split("/"), words.split("/"), values.split("/"), strict=True)
        for index, (name, number, value) in enumerate(parts):
            self.text += "/" if index else ""
            self.tables["measures"].append({**self._write(number), "kind": name, "value": value})

    def _relate(self) -> None:
        if unmatched := {link for link, _ in self.drugs} ^ {link for link, _, _ in self.causes}:
            raise ValueError(f"{self.note}: the links {sorted(unmatched)} have only one end")
        self.tables["relations"] += [
            {**cause, "kind": kind, "drug_start": drug["start"], "drug_end": drug["end"]}
            for link, drug in self.drugs
            for other, kind, cause in self.causes
            if link == other
        ]


def read_truth(patient: str, lines: str, tables: Tables) -> None:
    for line in lines.splitlines():
        key, _, items = line.partition(":")
        for item in filter(None, map(str.strip, items.split(";"))):
            if key in STATES:
                name, _, daily = item.partition("=")
                tables["medication"].append({"patient": patient, "ingredients": name, "state": key, "daily_mg": daily})
            else:
                tables[key].append(dict(zip(COLUMNS[key].split(), (patient, item), strict=True)))


def read_patient(path: Path, tables: Tables) -> None:
    _, *parts = re.split(r"^=== (\S+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    remembered: dict[str, str] = {}
    for number, (heading, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), start=1):
        if heading == "truth":
            read_truth(path.stem, body, tables)
        else:
            note = f"{path.stem}_{number}"
            text = NoteLabeller(note, tables, remembered).read(body.strip("\n"))
            tables["notes"].append({"id": note, "patient": path.stem, "date": heading, "text": text})


def write_tables(tables: Tables, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "notes.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "patient", "date", "text"], lineterminator="\n")
        writer.writeheader()
        writer.writerows(tables["notes"])
    for name, header in COLUMNS.items():
        columns = header.split()
        rows = [columns, *([str(row.get(column, "")) for column in columns] for row in tables[name])]
        (folder / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8", newline="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder with a .txt file for each patient")
    parser.add_argument("out", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.source.glob("*.txt"))):
        parser.error(f"{arguments.source} holds no .txt files")
    tables: Tables = defaultdict(list)
    for path in paths:
        read_patient(path, tables)
    write_tables(tables, arguments.out)


if __name__ == "__main__":
    main()
