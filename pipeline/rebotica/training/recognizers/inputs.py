"""The word lists and model-written notes of the shipped recognizers, as the folders that `rebotica train` takes.

python -m rebotica.training.recognizers.inputs DATA OUT
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from random import Random

from rebotica import bundled
from rebotica.document import Document
from rebotica.formats.brat import standoff as brat
from rebotica.formats.files import read_lines, write_text
from rebotica.formats.records import read_record
from rebotica.formats.tables import read_rows
from rebotica.manifest import MEDICINES
from rebotica.medicines.stored import NAMES_FILE, StoredNames
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.terminology.readers import SemanticTags, read_source
from rebotica.text.tokens import words
from rebotica.training.linking.clinical.words import read_spanish_names, read_words
from rebotica.training.medicines.building import listed_names
from rebotica.training.medicines.notes import Name, generate_notes
from rebotica.training.recognizers.clinical_lines import read_hospital_lines
from rebotica.training.recognizers.columns.stream import label_of_list
from rebotica.training.recognizers.word_lists import as_spanish, label_terms

_GLOBAL_PATIENT_SET = "ValueSet-snomed-intl-gps.json"
_OPEN_LISTS = (_GLOBAL_PATIENT_SET, "drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml")
_REGISTER = "Medicamentos-2023-02-26.xlsx"
_LONGEST_NAME = 3
_NOTES, _UNLABELLED_NOTES, _REPORTS = 2000, 300, 1000
# Findings are a poor match for symptoms: many are states, habits or results. So their names are only evidence.
_TAGS = {"disorder": "ENFERMEDAD", "finding": "findings", "procedure": "PROCEDIMIENTO"}
_NO_SUBSTANCES = bundled.SOURCES / "substances-recognizer" / "no-substances.txt"
NAMES = _NO_SUBSTANCES.with_name("names")
_REPORT_TEMPLATES = _NO_SUBSTANCES.with_name("reports")
_REPORT_SLOTS = {"gene": "PROTEINAS.genes", "protein": "PROTEINAS.written", "chemical": "NORMALIZABLES.written"}
_LEGAL_FORM = re.compile(r"^Laboratori\w+ |(?:[,(]| \w\.| (?:Pharm|Farm|Espa|Gmbh|Ltd|Limited|Europe|Ag\b)).*", re.I)
_SLOT = re.compile(r"\{(\w+)\}")
_LINES_A_NOTE = 8
_KINDS = {"E": "ENFERMEDAD", "S": "SINTOMA", "P": "PROCEDIMIENTO"}


def write_inputs(data: Path, out: Path) -> None:
    names = listed_names(read_record(bundled.DEFAULT_MODEL / MEDICINES / NAMES_FILE, StoredNames))
    terminology = data / "terminology"
    written = read_lists(NAMES)
    _write_lists(out / "substances-lists", _respelt_terms(terminology) | _medicine_lists(names) | written)
    _write_lists(out / "clinical-lists", _concept_lists(terminology) | _abbreviation_lists())
    notes = generate_notes(names, _NOTES)
    reports = _case_reports(names, written, _makers(terminology / _REGISTER))
    write_notes(out / "substances-notes", [*notes, *reports, *_notes_without_substances(names)])
    write_notes(out / "clinical-notes", read_hospital_lines())
    write_notes(out / "clinical-unlabelled", notes[:_UNLABELLED_NOTES])


def _terms(path: Path, tag: str) -> list[str]:
    return [term.text for term in read_source([path], SemanticTags([tag])).terms]


def _respelt_terms(terminology: Path) -> dict[str, list[str]]:
    terms = sorted({term for name in _OPEN_LISTS for term in _terms(terminology / name, "substance")})
    short = [term for term in terms if len(words(term)) <= _LONGEST_NAME]
    labelled = label_terms(short, read_lists(bundled.WORD_LISTS))
    return {f"{label}.respelt": list(map(as_spanish, names)) for label, names in labelled.items()}


def _makers(register: Path) -> list[str]:
    """Case reports name a drug's maker beside it, where it looks like one more brand."""
    headings, *rows = (row for _, row in read_rows(register))
    firms = {row[headings.index("Laboratorio")] for row in rows}
    return sorted({_LEGAL_FORM.sub("", firm).strip() for firm in firms} - {""})


def _case_reports(names: Iterable[Name], lists: Mapping[str, Iterable[str]], makers: Iterable[str]) -> list[Document]:
    fillers = [Name(maker, "maker", "", False) for maker in makers]
    for slot, title in _REPORT_SLOTS.items():
        fillers += [Name(text, slot, label_of_list(title), False) for text in lists[title]]
    reports = generate_notes([*names, *fillers], _REPORTS, folder=_REPORT_TEMPLATES)
    return [replace(report, id=f"report-{report.id}") for report in reports]


def _medicine_lists(names: Iterable[Name]) -> dict[str, list[str]]:
    """A list that is named after no label is only evidence: its names are never put in a sentence."""
    lists = defaultdict(list)
    for name in names:
        lists[f"ambiguous-{name.kind}" if name.is_ambiguous else f"{name.label}.{name.kind}"].append(name.text)
    return lists


def _concept_lists(terminology: Path) -> dict[str, list[str]]:
    """The Global Patient Set's English terms, and their model-written Spanish names."""
    lists, spanish = {}, read_spanish_names()
    for tag, label in _TAGS.items():
        terms = read_source([terminology / _GLOBAL_PATIENT_SET], SemanticTags([tag])).terms
        lists[f"english-{tag}"] = [term.text for term in terms]
        lists[f"{label}.names"] = [name for term in terms for name in spanish.get(term.code, ())]
    return lists


def _abbreviation_lists() -> dict[str, list[str]]:
    """A short form with readings of several kinds, or that is also a word, is ambiguous."""
    lists, kinds = defaultdict(list), defaultdict(set)
    for reading in read_words().readings:
        kind = _KINDS.get(reading.kind, "other")
        lists[f"{kind}.long"].append(reading.long_form)
        kinds[reading.short_form].add("ambiguous" if reading.is_case_bound else kind)
    for short_form, (kind, *others) in kinds.items():
        lists[f"{'ambiguous' if others else kind}.short"].append(short_form)
    return lists


def _notes_without_substances(names: Iterable[Name]) -> list[Document]:
    lines = [line for line in read_lines(_NO_SUBSTANCES) if line and not line.startswith("#")]
    templates = [line for line in lines if "{" in line]
    definitions = (line.split(": ") for line in lines if "{" not in line)
    slots = {slot: choices.split(", ") for slot, choices in definitions}
    substances, short_forms = {name.text.lower() for name in names}, _abbreviation_lists()
    for slot, label in (("disease", "ENFERMEDAD"), ("procedure", "PROCEDIMIENTO")):
        slots[slot] = [form for form in short_forms[f"{label}.short"] if form.lower() not in substances]
    random, notes = Random(0), []
    for number in range(_NOTES // 2):
        template = "\n".join(random.choices(templates, k=_LINES_A_NOTE))
        notes.append(Document(f"none-{number}", _SLOT.sub(lambda slot: random.choice(slots[slot[1]]), template)))
    return notes


def _write_lists(folder: Path, lists: Mapping[str, Iterable[str]]) -> None:
    for name, expressions in lists.items():
        write_text(folder / f"{name}.txt", "".join(f"{expression}\n" for expression in sorted(set(expressions))))


def write_notes(folder: Path, documents: Iterable[Document]) -> None:
    for document in documents:
        write_text(folder / f"{document.id}.txt", document.text)
        write_text(folder / f"{document.id}.ann", brat.format_ann(document.text, document.mentions))


if __name__ == "__main__":
    write_inputs(*map(Path, sys.argv[1:]))
