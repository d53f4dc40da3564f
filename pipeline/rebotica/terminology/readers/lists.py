"""The open lists: the Global Patient Set's table, DrugCentral's identifiers and dm+d's ingredients."""

from collections.abc import Iterator
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.terminology import codes
from rebotica.terminology.readers.rows import TableRow, is_shifted, says_no
from rebotica.terminology.terms import FORMATS, SemanticTags, Terminology, split_tag


def read_drugcentral(path: Path, headings: list[str], rows: list[TableRow], tags: SemanticTags) -> Terminology:
    terminology = Terminology(path.name)
    for place, row in _by_heading(path, headings, rows, terminology):
        if tags.takes_drug_lists and row["idtype"].upper() == "SNOMEDCT_US":
            terminology.add(row["identifier"], [row["drugname"]], place)
    return terminology


def read_patient_set(path: Path, headings: list[str], rows: list[TableRow], tags: SemanticTags) -> Terminology:
    terminology = Terminology(path.name)
    for place, row in _by_heading(path, headings, rows, terminology):
        code, (name, tag) = codes.tidy(row["conceptid"]), split_tag(row["fsn"])
        if says_no(row["active"]):
            terminology.inactive.add(code)
        elif codes.looks_like_code(code) and terminology.admits(code, tag, tags):
            terminology.add(code, [row.get("uspreferredterm", ""), name], place)
    return terminology


def _by_heading(
    path: Path, headings: list[str], rows: list[TableRow], terminology: Terminology
) -> Iterator[tuple[str, dict[str, str]]]:
    for row in rows:
        if is_shifted(row, len(headings)):
            terminology.problems.append(f"{path}, row {row.number}: left out, as it has more cells than the header")
        else:
            yield f"{path}, row {row.number}", {heading: row.cell(column) for column, heading in enumerate(headings)}


def read_dmd(path: Path, tags: SemanticTags) -> Terminology:
    """The ingredients of the NHS dictionary of medicines and devices, which are all substances."""
    from defusedxml import ElementTree

    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, OSError) as error:
        raise ReboticaError(f"{path}: cannot be read as XML ({error}). {FORMATS}") from error
    if root.tag != "INGREDIENT_SUBSTANCES":
        raise ReboticaError(f"{path}: not dm+d's ingredient file, f_ingredient2_*.xml. {FORMATS}")
    terminology = Terminology(path.name)
    for ingredient in root.iter("ING"):
        code = ingredient.findtext("ISID")
        if tags.takes_drug_lists and code and not ingredient.findtext("INVALID", "").strip("0 \r\n"):
            terminology.add(code, [ingredient.findtext("NM", "")], str(path))
    return terminology
