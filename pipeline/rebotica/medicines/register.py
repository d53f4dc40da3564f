"""Spain's register of medicines, as CIMA exports it and as spreadsheets save it again."""

import re
from pathlib import Path
from typing import NamedTuple

from rebotica.errors import ReboticaError
from rebotica.formats.headers import Fit, find_header
from rebotica.formats.tables import read_rows
from rebotica.medicines.spelling import key_of, words_of

_HEADINGS = {
    "Medicamento": ("medicamento", "medicamentos", "nombre", "nombredelmedicamento"),
    "Principios Activos": ("principiosactivos", "principioactivo", "pactivos"),
    "Cód. ATC": ("codatc", "codigoatc", "atc"),
}
_ATC = re.compile(r"\b[A-Z]\d\d(?:[A-Z]{1,2}(?:\d\d)?)?\b")
_BETWEEN_INGREDIENTS = re.compile(r",\s+|\s*;\s*|\s+\+\s+")


class Product(NamedTuple):
    name: str
    ingredients: tuple[str, ...]
    atc: str


def read_register(path: Path) -> list[Product]:
    """Withdrawn products count too, since old notes name them."""
    if path.suffix.lower() == ".xls":
        raise ReboticaError(f"{path}: the old Excel format cannot be read. Save it as .xlsx or .csv.")
    rows = [row for _, row in read_rows(path)]
    header = find_header(rows, lambda place: Fit() if _places_of_columns(rows[place]) else None)
    places = _places_of_columns(rows[header.place]) if header else None
    if header is None or places is None:
        raise ReboticaError(
            f"{path}: no row has the headings {', '.join(_HEADINGS)}. "
            "Give --medicines the list of medicines that AEMPS's CIMA exports."
        )
    products = []
    for row in rows[header.place + 1 :]:
        name, listed, atc = (" ".join(row[place].split()) if place < len(row) else "" for place in places)
        ingredients = tuple(filter(words_of, _BETWEEN_INGREDIENTS.split(listed)))
        if words_of(name) and ingredients and not _places_of_columns([name, listed, atc]):
            code = _ATC.search(atc.upper())
            products.append(Product(name, ingredients, code[0] if code else ""))
    if not products:
        raise ReboticaError(f"{path}: no row has both a medicine and its ingredients. Export the list again.")
    return products


def _places_of_columns(row: list[str]) -> list[int] | None:
    cells = [key_of(words_of(cell)) for cell in row]
    places = [next((cells.index(name) for name in names if name in cells), -1) for names in _HEADINGS.values()]
    return None if -1 in places else places
