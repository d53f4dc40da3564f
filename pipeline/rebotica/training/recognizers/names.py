"""The names that the shipped recognizers learn: as lists of evidence, and as the choices of the templates' slots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rebotica import bundled
from rebotica.abbreviations.inventory import SUBSTANCE_KINDS
from rebotica.document import Document
from rebotica.formats.records import read_record
from rebotica.formats.tables import read_rows
from rebotica.manifest import MEDICINES
from rebotica.medicines.stored import NAMES_FILE, StoredNames
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.terminology.readers import SemanticTags, read_source
from rebotica.text.tokens import words
from rebotica.training.abbreviations.part import read_inventory
from rebotica.training.linking.clinical.words import read_spanish_names
from rebotica.training.medicines.building import listed_names
from rebotica.training.recognizers.columns.stream import label_of_list
from rebotica.training.recognizers.word_lists import as_spanish, label_terms
from rebotica.training.recognizers.written_notes import LABELS, can_fill_a_slot, marked
from rebotica.training.sources import Several, SourceRow, read_list, read_table

Lists = dict[str, list[str]]
SUBSTANCES_SOURCES = bundled.SOURCES / "substances-recognizer"
CLINICAL_SOURCES = bundled.SOURCES / "clinical-recognizer"
DISEASE, SYMPTOM, PROCEDURE, CHEMICAL = (LABELS[tag] for tag in ("dis", "sym", "proc", "chem"))

_GLOBAL_PATIENT_SET = "ValueSet-snomed-intl-gps.json"
_OPEN_LISTS = (_GLOBAL_PATIENT_SET, "drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml")
_REGISTER = "Medicamentos-2023-02-26.xlsx"
_LONGEST_SUBSTANCE, _LONGEST_FILLER = 3, 5  # in words
# Findings are a poor match for symptoms: many are states, habits or results. So their names are only evidence.
_LIST_OF_TAG = {"disorder": DISEASE, "finding": "findings", "procedure": PROCEDURE}
_LABEL_OF_KIND = {"disorder": DISEASE, "finding": SYMPTOM, "procedure": PROCEDURE}
_REPORT_SLOTS = {"gene": "PROTEINAS.genes", "protein": "PROTEINAS.written", "chemical": "NORMALIZABLES.written"}
_LEGAL_FORM = re.compile(r"^Laboratori\w+ |(?:[,(]| \w\.| (?:Pharm|Farm|Espa|Gmbh|Ltd|Limited|Europe|Ag\b)).*", re.I)
# The codes of diseases: not of germs (B95 to B97), symptoms (R), external causes or circumstances (V to Z).
_DISEASE_CODE = re.compile(r"(?!B9[5-7])[A-QST]\d\w(?:\.\w+)?", re.I)
_CATCH_ALL = re.compile(r"\b(?:otr[oa]s?|especifica\w+|clasificad\w+)\b|[,(]")
# The written names are the commonest in notes, so each is drawn this many times as often as another.
_WRITTEN_WEIGHT = 4


class _Cie10Names(SourceRow):
    """A row of either table."""

    code: str
    name: str = ""
    wordings: Several = ()


def read_names(sources: Path) -> Lists:
    return {path.stem: read_list(path) for path in sorted((sources / "names").glob("*.txt"))}


def substance_lists(data: Path, model: Path) -> Lists:
    """A list that is named after no label is only evidence: its names are never put in a sentence."""
    lists = defaultdict(list, _respelt_terms(data / "terminology") | read_names(SUBSTANCES_SOURCES))
    for name in listed_names(read_record(model / MEDICINES / NAMES_FILE, StoredNames)):
        lists[f"ambiguous-{name.kind}" if name.is_ambiguous else f"{name.label}.{name.kind}"].append(name.text)
    return _sorted(lists)


def clinical_lists(data: Path) -> Lists:
    """The Global Patient Set's terms and their Spanish names, CIE-10's names, abbreviations and written names."""
    lists, spanish = read_names(CLINICAL_SOURCES) | _abbreviation_lists(), read_spanish_names()
    for tag, title in _LIST_OF_TAG.items():
        terms = read_source([data / "terminology" / _GLOBAL_PATIENT_SET], SemanticTags([tag])).terms
        lists[f"english-{tag}"] = [term.text for term in terms]
        lists[f"{title}.names"] = [name for term in terms for name in spanish.get(term.code, ())]
    lists[f"{DISEASE}.cie10"] = cie10_names()
    return _sorted(lists)


def slot_choices(data: Path, model: Path, train: Sequence[Document] = ()) -> Lists:
    """The names for the templates' slots. `train` adds the wordings of its own mentions."""
    choices = _substance_choices(data, model) | _clinical_choices(clinical_lists(data), train)
    choices["dis_name"] += _coded_diagnoses(data)
    return choices


def cie10_names() -> list[str]:
    folder = bundled.SOURCES / "cie10"
    named = [(row.code, row.name) for row in read_table(folder / "categories.tsv", _Cie10Names)]
    named += [(row.code, name) for row in read_table(folder / "wordings.tsv", _Cie10Names) for name in row.wordings]
    return [name for code, name in named if _DISEASE_CODE.fullmatch(code) and not _CATCH_ALL.search(name)]


def _substance_choices(data: Path, model: Path) -> Lists:
    choices, written = defaultdict(list), read_names(SUBSTANCES_SOURCES)
    for name in listed_names(read_record(model / MEDICINES / NAMES_FILE, StoredNames)):
        if can_fill_a_slot(name.text):
            choices[name.kind].append(marked(name.text, name.label))
            if name.kind == "generic" and name.label == CHEMICAL and name.text.isalpha():
                choices["plain_generic"].append(name.text)
    for slot, title in _REPORT_SLOTS.items():
        choices[slot] = [marked(name, label_of_list(title)) for name in written[title] if can_fill_a_slot(name)]
    return {**choices, "maker": _makers(data / "terminology" / _REGISTER)}


def _clinical_choices(lists: Lists, train: Sequence[Document]) -> Lists:
    choices = {}
    for tag in ("dis", "sym", "proc"):
        label = LABELS[tag]
        names = [name for title, own in lists.items() if label_of_list(title) == label for name in own]
        names += [*lists[f"{label}.written"], *lists[f"{label}.short"]] * (_WRITTEN_WEIGHT - 1)
        if label != SYMPTOM:  # the corpus's symptoms are often whole clauses, which fit no list
            names += sorted({m.text for document in train for m in document.mentions if m.label == label})
        choices[f"{tag}_name"] = _short_enough(names)
        choices[f"{tag}_short"] = [marked(name, label) for name in lists[f"{label}.short"]]
    return choices


def _coded_diagnoses(data: Path) -> list[str]:
    """CodiEsp's wordings, from train cases that are not in the clinical corpus's dev. A lone word is often a germ."""
    held_out = {path.stem for path in (data / "clinical" / "dev").glob("*.txt")}
    rows = (line.split("\t") for line in read_list(data / "codiesp" / "train" / "codes.tsv"))
    wordings = {
        wording
        for case, kind, code, wording, offsets in rows
        if case not in held_out and kind == "DIAGNOSTICO" and _DISEASE_CODE.fullmatch(code) and ";" not in offsets
    }
    return _short_enough(wording for wording in sorted(wordings) if " " in wording)


def _short_enough(names: Iterable[str]) -> list[str]:
    return [name for name in names if can_fill_a_slot(name) and len(words(name)) <= _LONGEST_FILLER]


def _respelt_terms(terminology: Path) -> Lists:
    sources = (read_source([terminology / name], SemanticTags(["substance"])) for name in _OPEN_LISTS)
    terms = sorted({term.text for source in sources for term in source.terms})
    short = [term for term in terms if len(words(term)) <= _LONGEST_SUBSTANCE]
    labelled = label_terms(short, read_lists(bundled.WORD_LISTS))
    return {f"{label}.respelt": list(map(as_spanish, names)) for label, names in labelled.items()}


def _makers(register: Path) -> list[str]:
    """Case reports name a drug's maker beside it, where it looks like one more brand."""
    headings, *rows = (row for _, row in read_rows(register))
    firms = {row[headings.index("Laboratorio")] for row in rows}
    return sorted({_LEGAL_FORM.sub("", firm).strip() for firm in firms} - {""})


def _abbreviation_lists() -> Lists:
    """A short form with senses of several kinds, or that is also a word, is ambiguous."""
    lists: Lists = defaultdict(list)
    kinds: dict[str, set[str]] = defaultdict(set)
    senses = read_inventory().senses
    for sense in senses:
        kind = _LABEL_OF_KIND.get(sense.kind, "other")
        lists[f"{kind}.long"] += [sense.long_form] * (sense.kind not in SUBSTANCE_KINDS)
        for form in sense.forms + sense.word_forms:
            kinds[form].add("ambiguous" if form in sense.word_forms else kind)
    clinical = {
        form for sense in senses if sense.kind not in SUBSTANCE_KINDS for form in sense.forms + sense.word_forms
    }
    for short_form, (kind, *others) in kinds.items():
        lists[f"{'ambiguous' if others else kind}.short"] += [short_form] * (short_form in clinical)
    return lists


def _sorted(lists: Mapping[str, Iterable[str]]) -> Lists:
    return {title: sorted(set(names)) for title, names in lists.items()}
