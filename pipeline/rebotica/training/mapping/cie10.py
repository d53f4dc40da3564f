"""Builds the part `cie10`: the coder of diagnoses, the classification, and the broader concepts."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rebotica import bundled
from rebotica.errors import ReboticaError
from rebotica.formats.packed import PackedTable
from rebotica.linking.clinical.senses import Senses, spelling_of
from rebotica.mapping.cie10.coder import CATEGORY, SHORTEST_MISSPELT, Coder
from rebotica.mapping.cie10.storage import save_diagnoses
from rebotica.mapping.cie10.stored import GeneralName, Refinement, StoredClassification, StoredCoder
from rebotica.mapping.diagnoses import TAGS
from rebotica.mapping.including import CodedName
from rebotica.mapping.reading import DENIAL, NORMAL, SenseReader
from rebotica.parts import Data
from rebotica.terminology.readers import read_source
from rebotica.terminology.terms import SemanticTags
from rebotica.training.job import BuildJob
from rebotica.training.linking.clinical.parts import GLOBAL_PATIENT_SET
from rebotica.training.linking.clinical.words import (
    CLINICAL_RESOURCES,
    SenseRow,
    read_spanish_names,
    sense_tables,
)
from rebotica.training.mapping.companions import coded_wordings, companions
from rebotica.training.mapping.findable import FinderWordsRow, findable_names
from rebotica.training.mapping.names import agreed, first_of_each, lines_by_sense, listed_names
from rebotica.training.mapping.tabular import TabularList, codes_of_sides, english_names, read_tabular_list
from rebotica.training.sources import Several, SourceRow, read_table

SOURCES = bundled.SOURCES / "cie10"
_CREDITS = (
    "ICD-10-CM, April 2026 (National Center for Health Statistics), public domain, with model-written Spanish names",
    "CodiEsp (Miranda-Escalada et al. 2020), CC BY 4.0, whose coded mentions guided some of the model-written wordings",
    "SNOMED CT Global Patient Set, September 2020 (SNOMED International), CC BY 4.0, with model-written Spanish names",
)
_EPONYM = re.compile(r"(?:enfermedad|síndrome) de ([A-Z][\w-]{4,}(?: [A-Z]\w+)?)")
_RESIDUAL = re.compile(r"^(?:otr|ciert)|clasifica")
_ASIDE = re.compile(r" \(.*?\)|, sin especificar")


class CategoryRow(SourceRow):
    code: str
    name: str


class WordingsRow(SourceRow):
    code: str
    wordings: Several


class GeneralNameRow(SourceRow, GeneralName):
    name: str


class RefinementRow(SourceRow):
    codes: Several
    cues: Several
    words: str = ""


def build(job: BuildJob) -> list[Data]:
    tabular = read_tabular_list()
    classification = read_classification(tabular)
    rows = read_table(SOURCES / "senses.tsv", SenseRow)
    tables = sense_tables(rows, read_table(CLINICAL_RESOURCES / "senses.tsv", SenseRow))
    reader = SenseReader(Senses(tables), {row.senses: list(row.implies) for row in rows if row.implies})
    wordings = [(code, text) for code, texts in classification.wordings.items() for text in texts]
    wordings.sort(key=lambda pair: len(pair[1]))
    names = first_of_each(
        [
            *agreed(listed_names(wordings, reader, rank=0)),
            *agreed(listed_names(_bare_eponyms(wordings), reader, rank=0)),
            *agreed(listed_names(english_names(tabular), reader, rank=2)),
            *agreed(listed_names(_category_wordings(classification.names), reader, rank=1)),
        ]
    )
    spellings = {spelling_of(text): code for code, text in wordings}
    words = sorted(set(" ".join(spellings).split()))
    finder_words = read_table(SOURCES / "finder-words.tsv", FinderWordsRow)
    [cause] = [row for row in finder_words if row.use == "cause"]
    stored = StoredCoder(
        senses=reader.senses.tables,
        implied={sense: list(others) for sense, others in reader.implied.items()},
        spellings=PackedTable.of(spellings),
        long_words=" ".join(word for word in words if len(word) >= SHORTEST_MISSPELT - 1),
        names=lines_by_sense(names),
        subcodes=_subcodes(tabular.titles),
        general=_general_names(reader),
        sides=PackedTable.of(codes_of_sides(tabular.titles)),
        of_concepts=PackedTable(),
        broader_names={},
        displays=PackedTable(),
        cause_links=list(cause.words),
        caused_by_drug=cause.full,
    )
    refinements = read_table(SOURCES / "refinements.tsv", RefinementRow)
    stored.refinements = [Refinement.model_validate(row.model_dump()) for row in refinements]
    titles = [(code, text) for code, text in _category_wordings(classification.names) if " " in text]
    stored.findable = findable_names([*wordings, *titles], stored, reader, finder_words)
    concepts = _add_concepts(stored, reader, job.data)
    coded = list(coded_wordings(job.data / "codiesp" / split for split in ("train", "dev")[: 1 + job.with_dev]))
    stored.companions = companions(coded, Coder(stored, reader), reader)
    save_diagnoses(job.out, stored, classification, _CREDITS)
    return [
        Data(role="terminology", name="ICD-10-CM", size=len(tabular.titles)),
        Data(role="terminology", name="SNOMED CT Global Patient Set", size=concepts),
        Data(role="terminology", name="CodiEsp's coded wordings", size=len(coded)),
    ]


def read_classification(tabular: TabularList) -> StoredClassification:
    names = {row.code: row.name for row in read_table(SOURCES / "categories.tsv", CategoryRow)}
    wordings = {row.code: list(row.wordings) for row in read_table(SOURCES / "wordings.tsv", WordingsRow)}
    if unknown := [code for codes in wordings for code in codes.split("+") if code not in tabular.titles]:
        raise ReboticaError(f"{SOURCES / 'wordings.tsv'}: {unknown[0]} is no code of ICD-10-CM. Correct the row.")
    return StoredClassification(titles=tabular.titles, names=names, wordings=wordings)


def _subcodes(codes: Iterable[str]) -> PackedTable:
    by_category: dict[str, list[str]] = {}
    for code in codes:
        by_category.setdefault(code[:CATEGORY], []).append(code[CATEGORY + 1 :])
    return PackedTable.of({category: " ".join(subcodes).strip() for category, subcodes in by_category.items()})


def _general_names(reader: SenseReader) -> dict[str, GeneralName]:
    rows = read_table(SOURCES / "general-names.tsv", GeneralNameRow)
    entries = [(row.name, row.model_dump() | {"complicates": " ".join(reader.key(row.complicates))}) for row in rows]
    return {" ".join(sorted(reader.key(name))): GeneralName.model_validate(fields) for name, fields in entries}


def _category_wordings(names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The names that a clinician might write. 'Otras anemias' says only what its category leaves out."""
    for code, name in names.items():
        if "-" not in code and not _RESIDUAL.search(name):
            yield code, _ASIDE.sub("", name)


def _bare_eponyms(wordings: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(code, found[1]) for code, text in wordings if (found := _EPONYM.fullmatch(text))]


def _add_concepts(stored: StoredCoder, reader: SenseReader, data: Path) -> int:
    """The CIE-10 code of each concept of the Global Patient Set, and the names of those that may be broader ones."""
    coder, spanish = Coder(stored, reader), read_spanish_names()
    count, of_concepts, displays = 0, dict[str, str](), dict[str, str]()
    for kind, tags in TAGS.items():
        terms = dict(read_source([data / GLOBAL_PATIENT_SET], SemanticTags(tags)).terms[::-1])
        count += len(terms)
        for code, term in terms.items() if kind == "finding" else ():
            coded = (coder(text).codes for text in (*spanish.get(code, ()), term))
            if codes := next(filter(None, coded), None):
                of_concepts[code] = "+".join(codes)
        named = [(code, text) for code in sorted(terms.keys() & spanish.keys()) for text in spanish[code]]
        names = _unambiguous(named, reader)
        stored.broader_names[kind] = lines_by_sense(names)
        displays |= {name.code: spanish[name.code][0] for name in names}
    stored.of_concepts, stored.displays = PackedTable.of(of_concepts), PackedTable.of(displays)
    return count


def _unambiguous(named: Sequence[tuple[str, str]], reader: SenseReader) -> list[CodedName]:
    """Of the concepts whose names have the same senses, the one with the shortest name is the plainest."""
    names = listed_names(sorted(named, key=lambda pair: len(pair[1])), reader, rank=0)
    # Many unlike words mean "normal" or "without", so a name with one of those includes nothing surely.
    return first_of_each(
        name for name in names if DENIAL not in name.senses and not reader.has_kind(name.senses, NORMAL)
    )
