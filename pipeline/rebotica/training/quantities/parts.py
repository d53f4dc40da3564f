"""The words of both parts are edited where they ship. Building checks them, and adds what follows from public data."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rebotica import bundled
from rebotica.errors import ReboticaError
from rebotica.facts.details.strengths import STRENGTHS_FILE, StoredStrengths, ingredient_key
from rebotica.facts.details.vocabulary import DETAILS_FILE, DetailVocabulary, DetailWords
from rebotica.formats.records import write_record
from rebotica.manifest import MEASUREMENTS, QUANTITIES
from rebotica.measurements.measures import MEASURES_FILE, SCALES_FILE, Measures, MeasureWords
from rebotica.measurements.scales import Scales
from rebotica.medicines.register import Product, read_register
from rebotica.parts import Data, seal_part
from rebotica.text.quantities import Grammar, NoteQuantities, read_grammar
from rebotica.text.quantities.grammar import GRAMMAR_FILE
from rebotica.text.quantities.words import read_words
from rebotica.training.job import BuildJob

LOINC_NOTICE = (
    "This material contains content from LOINC (http://loinc.org). LOINC is copyright © 1995-2020, Regenstrief "
    "Institute, Inc. and the Logical Observation Identifiers Names and Codes (LOINC) Committee and is available at no "
    "cost under the license at http://loinc.org/license. LOINC® is a registered United States trademark of Regenstrief "
    "Institute, Inc."
)
_REGISTER = "terminology/Medicamentos-2023-02-26.xlsx"
_REGISTER_CREDIT = "Strengths: CIMA, the register of medicines of AEMPS, exported on 26 February 2023."


def build_quantities(job: BuildJob) -> list[Data]:
    _copy_words(QUANTITIES, (GRAMMAR_FILE, DETAILS_FILE), job.out)
    DetailVocabulary(read_words(job.out / DETAILS_FILE, DetailWords), ())
    products = read_register(job.data / _REGISTER)
    write_record(job.out / STRENGTHS_FILE, sold_strengths(products, read_grammar(job.out)))
    seal_part(job.out, QUANTITIES, credits=[_REGISTER_CREDIT])
    return [Data(role="strengths", name=Path(_REGISTER).name, size=len(products))]


def build_measurements(job: BuildJob) -> list[Data]:
    _copy_words(MEASUREMENTS, (MEASURES_FILE, SCALES_FILE), job.out)
    measures = Measures(read_words(job.out / MEASURES_FILE, MeasureWords), Scales(job.out / SCALES_FILE))
    if wrong := sorted(code for code in measures.scales.loinc_codes if not has_its_check_digit(code)):
        raise ReboticaError(f"{job.out / SCALES_FILE}: {wrong[0]} is no LOINC code. Correct it.")
    if lacking := [measure.display for measure in measures.by_display.values() if not measure.scales]:
        raise ReboticaError(f"{job.out / SCALES_FILE}: no row is of {lacking[0]!r}. Add its unit and its values.")
    seal_part(job.out, MEASUREMENTS, credits=[LOINC_NOTICE])
    return []


def sold_strengths(products: Iterable[Product], grammar: Grammar) -> StoredStrengths:
    """The strength in the name of each product that has one ingredient. A concentration is none."""
    sold: dict[str, dict[str, set[float]]] = defaultdict(lambda: defaultdict(set))
    for product in (product for product in products if len(product.ingredients) == 1):
        for figure in NoteQuantities(product.name, grammar).between(0, len(product.name)):
            below = (figure.unit.ucum or "").partition("/")[2] if figure.unit else "none"
            is_one_dose = below in ("", "{dose}") or (figure.unit and figure.unit.ucum is None)
            if figure.amount and figure.unit and is_one_dose and figure.unit.base[0] in ("mass", "units"):
                kind, factor = figure.unit.base
                key = " ".join(sorted(ingredient_key(product.ingredients[0])))
                sold[key][kind].add(round(figure.amount * factor, 3))
    return StoredStrengths(
        strengths={name: {kind: sorted(sizes) for kind, sizes in sorted(sold[name].items())} for name in sorted(sold)}
    )


def has_its_check_digit(code: str) -> bool:
    """LOINC uses Luhn's."""
    digits = (
        [int(digit) for digit in reversed(code.replace("-", "", 1))] if code.replace("-", "", 1).isdecimal() else [1]
    )
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0


def _copy_words(part: str, names: Iterable[str], out: Path) -> None:
    for name in names:
        source = bundled.DEFAULT_MODEL / part / name
        if source.resolve() != (out / name).resolve():
            shutil.copyfile(source, out / name)
