"""The abbreviations part, from the model-written tables in resources/sources/abbreviations."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from rebotica import bundled
from rebotica.abbreviations import inventory as kinds
from rebotica.abbreviations.inventory import INVENTORY_FILE, KIND, ListedSense, Needs, StoredInventory
from rebotica.abbreviations.units import with_unit_codes
from rebotica.errors import ReboticaError
from rebotica.parts import Data, seal_part
from rebotica.training.job import BuildJob
from rebotica.training.sources import Several, SourceRow, read_table

SOURCES = bundled.SOURCES / "abbreviations"
NeedsCell = Annotated[Needs, BeforeValidator(lambda cell: Needs.__members__.get(str(cell).upper(), cell))]
_PRIORS = {"usual": 3.0, "common": 1.0, "possible": 0.0, "rare": -2.0}
_NOT_SPELT_OUT = (kinds.OTHER, kinds.STATEMENT, kinds.DRUG, kinds.SUBSTANCE)
_FORM_COLUMNS = ("forms", "word_forms")
_CREDITS = ("A model-written inventory, which no clinician has checked",)


class _SenseRow(SourceRow):
    forms: Several = ()
    word_forms: Several = ()
    long_form: str
    kind: Literal[
        "disorder", "finding", "procedure", "measurement", "drug", "analyte", "substance", "word", "statement", "other"
    ]
    prior: Literal["usual", "common", "possible", "rare"] = "usual"
    needs: NeedsCell = Needs.RECOGNIZER
    measures: Several = ()
    units: Several = ()
    values: Several = ()
    topics: Several = ()
    cues: Several = ()
    beside: Several = ()
    wording: str = ""

    def senses(self) -> Iterator[ListedSense]:
        """A letter stays as it is inside a mention (vitamina D), as does a word that may be an analyte (col)."""
        fields = self.model_dump() | {"prior": _PRIORS[self.prior], "values": self.values or None}
        wording = self.wording or self.long_form * (self.kind not in _NOT_SPELT_OUT)
        kept = {form for form in self.forms + self.word_forms if len(form.rstrip("+")) == 1}
        kept.update(self.word_forms if self.kind == kinds.ANALYTE else ())
        for is_kept in (False, True):
            forms = {
                column: [form for form in getattr(self, column) if (form in kept) == is_kept]
                for column in _FORM_COLUMNS
            }
            if any(forms.values()):
                yield ListedSense.model_validate(fields | forms | {"wording": "" if is_kept else wording})


class _MembersRow(SourceRow):
    group: str
    members: Several = ()
    includes: Several = ()


def build(job: BuildJob) -> list[Data]:
    inventory = read_inventory()
    (job.out / INVENTORY_FILE).write_text(inventory.model_dump_json(exclude_defaults=True), encoding="utf-8")
    seal_part(job.out, KIND, credits=_CREDITS)
    return [Data(role="list", name="abbreviations", size=len(inventory.senses))]


def read_inventory(folder: Path = SOURCES) -> StoredInventory:
    senses = [sense for row in read_table(folder / "inventory.tsv", _SenseRow) for sense in row.senses()]
    measures, topics = _groups(folder / "measures.tsv"), _groups(folder / "topics.tsv")
    for sense in senses:
        if unknown := (set(sense.measures) - measures.keys()) | (set(sense.topics) - topics.keys()):
            raise ReboticaError(f"{folder}: {sense.long_form!r} names the unknown group {min(unknown)!r}. Define it.")
    return with_unit_codes(StoredInventory(senses=senses, measures=measures, topics=topics))


def _groups(path: Path) -> dict[str, tuple[str, ...]]:
    rows = {row.group: row for row in read_table(path, _MembersRow)}
    return {group: tuple(dict.fromkeys(_members(group, rows))) for group in rows}


def _members(group: str, rows: Mapping[str, _MembersRow]) -> Iterator[str]:
    yield from rows[group].members
    for included in rows[group].includes:
        yield from _members(included, rows)
