"""Which column of a user's table holds what. A header is optional, and may be in Spanish, Catalan or English."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.headers import HEADER_WITHIN, Fit, find_header
from rebotica.terminology import codes, systems
from rebotica.terminology.readers.rows import TableRow, is_workbook, usual_width
from rebotica.terminology.terms import FORMATS
from rebotica.text.folding import FUNCTION_WORDS, fold

_SAMPLE = 1000
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS = re.compile(r"[^\W\d_]+")
_CODE_WORD = re.compile(r"cod.*|.*code|snomed.*|sct.*|conceptid|id|identif.*|cn|ref|referencia|clave|cie|icd|loinc")
_SYSTEM_HEADING = re.compile(r"(?:code ?|coding ?)?system(?: ur[il])?|(?:ur[il] )?sistema(?: codi\w+| ur[il])?")
_LAYER_HEADING = re.compile(r"layer|capa")
_ACTIVE_HEADING = re.compile(r"activ[eoa]|actiu|vigente")
_INGREDIENT_HEADING = re.compile(r"(?:nombre )?(?:principi\w* ?(?:acti\w+)?|(?:active ?)?ingredient\w*(?: activos?)?)")
_WORDS_OF_TAG = {
    "disorder": re.compile(r"diagnos\w+|enfermedad\w*|diseases?|trastornos?|disorders?"),
    "finding": re.compile(r"sintomas?|symptoms?|hallazgos?|findings?"),
    "procedure": re.compile(r"procedimientos?|procedures?"),
}
_TERM_WORD = re.compile(
    r"(?:preferred)?term(?:s|e|es|inos?)?|(?:drug)?names?|nom|nombres?|descrip\w*|denominaci\w+|display|fsn|literal|component\w*|pruebas?"
    r"|s[iy]non[iy]m\w*|alias|abreviaturas?|sub?stanc\w+|farmacs?|farmacos?|medicament\w*|concepto?s?|drugs?"
    r"|medicines?|medications?|medicacion|" + "|".join(words.pattern for words in _WORDS_OF_TAG.values())
)
# These name the terms only where no other column does.
_WEAK_TERM_WORD = re.compile(r"product\w*|articulos?|especialidad|presentacion|item|label|texto?|marca|brand")
# What may stand beside a word for terms. Any other word makes it the name of something else: a ward, a maker, a price.
_QUALIFIER = re.compile(
    r"prefer\w+|comercial\w*|generic\w*|trade|complet\w+|full\w*|specified|cort[oa]|short|larg[oa]|long|local|oficial"
    r"|otr[oa]s?|other|alternativ\w+|principal|main|es|ca|us|gb|espanol|castellano|catalan?|ingles|spanish|english"
    r"|snomed|ct|sct|dci|inn|activ[oae]|common|of|the|farmaceutic[oa]|" + _WEAK_TERM_WORD.pattern
)
_OTHER_THING = re.compile(
    r"precio|price|coste?|planta|ward|servicio|unidad|department|laboratorio|proveedor|supplier|manufacturer|grupo"
    r"|group|fecha|date|tipo|type|via|route|forma?|almacen|usuario|user|medico"
)
_AMOUNT = re.compile(r"\d{1,5}[.,]\d{1,4}")


@dataclass(frozen=True)
class TermColumns:
    """`body` is the position of the first row under the header and any title."""

    body: int
    code: int
    terms: list[int]
    header: TableRow | None = None
    system: int | None = None
    ingredient: int | None = None
    atc: int | None = None
    layer: int | None = None
    active: int | None = None
    tag_of_all: str = ""  # the semantic tag that the headings imply
    passed_over: list[str] = field(default_factory=list)  # headings that might have been taken for terms


def find_columns(path: Path, rows: Sequence[TableRow]) -> TermColumns:
    position = _header_position(rows)
    if position is None:
        code = _code_column(path, rows, [])
        body = next(position for position, row in enumerate(rows) if _is_entry(row, code))
        width = None if is_workbook(path) else usual_width(rows[body:])
        return TermColumns(body, code, _only_one(path, _wordy_columns(rows[body:], {code}, width)))
    header, body_rows = rows[position], rows[position + 1 :]
    if not body_rows:
        raise ReboticaError(f"{path}: it has no rows under its header. Export the table again.")
    headings = [_words(cell) for cell in header.cells]
    code = _code_column(path, body_rows, headings)
    system, layer = _headed(headings, _SYSTEM_HEADING), _headed(headings, _LAYER_HEADING)
    atc = next((column for column, words in enumerate(headings) if _is_atc(words)), None)
    active = _headed(headings, _ACTIVE_HEADING)
    ingredient = _headed(headings, _INGREDIENT_HEADING)
    wordy = _wordy_columns(body_rows, {code, system, layer, atc, active}, len(headings))
    named = [column for column in wordy if _any(_TERM_WORD, headings[column])]
    terms = _term_columns(headings, wordy, named, ingredient) or _only_one(path, wordy)
    said = [word for column in (code, *terms) if column < len(headings) for word in headings[column]]
    return TermColumns(
        position + 1,
        code,
        terms,
        header,
        system,
        ingredient,
        atc,
        layer,
        active,
        tag_of_all=next((name for name, words in _WORDS_OF_TAG.items() if _any(words, said)), ""),
        passed_over=[header.cell(column) for column in named if column not in terms],
    )


def _term_columns(
    headings: Sequence[list[str]], wordy: list[int], named: list[int], ingredient: int | None
) -> list[int]:
    """Those headed plainly as terms, or else as products, or else the only one whose heading could mean terms."""
    weak = [column for column in wordy if _any(_WEAK_TERM_WORD, headings[column])]
    possible = [column for column in named if column != ingredient and not _any(_OTHER_THING, headings[column])]
    terms = [column for column in named if _names_terms(headings[column])]
    terms = terms or [column for column in weak if _names_terms(headings[column])]
    terms = terms or (possible if len(possible) == 1 else [])
    return sorted({*terms, *(column for column in wordy if column == ingredient)})


def _words(heading: str) -> list[str]:
    words = map(fold, _LETTERS.findall(_CAMEL_CASE.sub(" ", heading)))
    return [word for word in words if word not in FUNCTION_WORDS and len(word) > 1]


def _any(pattern: re.Pattern[str], words: Sequence[str]) -> bool:
    return any(map(pattern.fullmatch, words))


def _headed(headings: Sequence[list[str]], pattern: re.Pattern[str]) -> int | None:
    return next((column for column, words in enumerate(headings) if pattern.fullmatch(" ".join(words))), None)


def _is_atc(words: Sequence[str]) -> bool:
    return "atc" in words and not _any(_TERM_WORD, words)


def _names_terms(words: Sequence[str]) -> bool:
    return all(_TERM_WORD.fullmatch(word) or _QUALIFIER.fullmatch(word) for word in words)


def _header_position(rows: Sequence[TableRow]) -> int | None:
    """Of the rows above the first entry, the one that most looks like a header. A title may well say 'códigos'."""
    fits: dict[int, Fit] = {}
    for position, row in enumerate(rows[:HEADER_WITHIN]):
        if any(_is_entry(row, column) for column in range(len(row.cells))):
            if fits or any(codes.is_concept_id(codes.tidy(cell)) for cell in row.cells):
                break
        elif fit := _fit_as_header(row, position):
            fits[position] = fit
    header = find_header([row.cells for row in rows[:_SAMPLE]], fits.get)
    return header.place if header else None


def _fit_as_header(row: TableRow, position: int) -> Fit | None:
    headings = [_words(cell) for cell in row.cells if cell.strip()]
    has_code = any(_any(_CODE_WORD, words) or _is_atc(words) for words in headings)
    has_term = any(_any(_TERM_WORD, words) and _names_terms(words) for words in headings)
    if len(headings) < 2 or not (has_code or has_term):
        return None
    return Fit(has_code + has_term, preference=(len(headings), position))


def _is_entry(row: TableRow, code_column: int) -> bool:
    """The heading CIE-10 looks like a code, but is none."""
    cell = row.cell(code_column)
    return (
        codes.looks_like_code(cell)
        and not systems.side_system_named(cell)
        and sum(bool(cell.strip()) for cell in row.cells) > 1
    )


def _code_column(path: Path, rows: Sequence[TableRow], headings: Sequence[list[str]]) -> int:
    """A column of SNOMED CT ids, or else the one that is headed as codes, or else the only one that could be."""
    alike = _code_like_cells(rows)
    plain = [column for column, words in enumerate(headings) if words in (["code"], ["codigo"], ["codi"], ["cod"])]
    if len(plain) == 1 and _headed(headings, _SYSTEM_HEADING) is not None:
        return plain[0]
    fullest = max(map(len, alike.values()), default=0)
    full = [column for column, cells in sorted(alike.items()) if 2 * len(cells) > fullest]
    headed = _headed_as_codes(headings, alike)
    if (of_ids := _column_of_ids(alike)) is not None and of_ids in (*full, *headed):
        return of_ids
    possible = plain or headed or _likeliest_codes(alike, full, has_header=bool(headings))
    if not possible:
        raise ReboticaError(f"{path}: no column of codes beside a column of terms. {FORMATS}")
    if len(possible) > 1:
        numbers = " and ".join(str(column + 1) for column in possible)
        raise ReboticaError(f"{path}: columns {numbers} could each hold the codes. Head the right one 'code'.")
    return possible[0]


def _headed_as_codes(headings: Sequence[list[str]], alike: dict[int, list[str]]) -> list[int]:
    headed = [column for column, words in enumerate(headings) if _any(_CODE_WORD, words) and not _is_atc(words)]
    return [column for column in headed if column in alike] or headed


def _column_of_ids(alike: dict[int, list[str]]) -> int | None:
    """The column with most SNOMED CT ids, if they are at least half of its codes."""
    sound = Counter({column: sum(map(codes.is_concept_id, cells)) for column, cells in alike.items()})
    return next((column for column, count in sound.most_common(1) if 2 * count >= len(alike[column])), None)


def _code_like_cells(rows: Sequence[TableRow]) -> dict[int, list[str]]:
    alike: dict[int, list[str]] = {}
    for row in rows[:_SAMPLE]:
        for column in range(len(row.cells)):
            if _is_entry(row, column):
                alike.setdefault(column, []).append(codes.tidy(row.cells[column]))
    return alike


def _likeliest_codes(alike: dict[int, list[str]], columns: list[int], has_header: bool) -> list[int]:
    """Prices are no codes and, without a header, codes with letters are likelier than plain numbers."""
    no_amounts = [column for column in columns if not any(map(_AMOUNT.fullmatch, alike[column]))] or columns
    lettered = [column for column in no_amounts if all(code[0].isalpha() for code in alike[column])]
    return no_amounts if has_header else lettered or no_amounts


def _wordy_columns(rows: Sequence[TableRow], taken: set[int | None], width: int | None) -> list[int]:
    found = {column for row in rows for column, cell in enumerate(row.cells[:width]) if _LETTERS.search(cell)}
    return sorted(column for column in found if column not in taken)


def _only_one(path: Path, wordy: list[int]) -> list[int]:
    if len(wordy) != 1:
        raise ReboticaError(
            f"{path}: {len(wordy)} columns could hold the terms. Head the columns 'code' and 'term', and quote any "
            f"term that holds the separator. {FORMATS}"
        )
    return wordy
