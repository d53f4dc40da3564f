"""From one patient's notes to their record."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from itertools import groupby

from rebotica.document import NO_CONCEPT
from rebotica.errors import ReboticaError
from rebotica.model import Model
from rebotica.patients.allergies import AllergyList, alerts_of
from rebotica.patients.drugs import DrugIdentifier
from rebotica.patients.medications import MedicationList
from rebotica.patients.problems import ProblemList
from rebotica.patients.record import DatedNote, MentionRow, PatientRecord, RecordTables, owned_by
from rebotica.patients.results import results_of

_MEDICATION_STATES = ("current", "held", "unclear", "stopped")
_ALLERGY_STATES = ("active", "suspected", "refuted")
# The chapters of CIE-10 that hold no diseases: symptoms, external causes and circumstances.
_NO_DISEASES = tuple("RVWXYZ")


class Reconciler:
    def __init__(self, model: Model) -> None:
        if not model.patients:
            raise ReboticaError("A record is made of facts. Load the model with facts=True.")
        self._model = model
        self._identify = DrugIdentifier(model.patients.classes, self.atc_of)
        self._stay_words = frozenset(model.patients.words.word_sets["stay"])
        self._signs = (*model.patients.classes.signs, *_NO_DISEASES)
        self._finding_of = cache(self._kind_of_finding)

    def __call__(self, patient: str, notes: Sequence[DatedNote], as_of: date | None = None) -> PatientRecord:
        day = as_of or max(note.day for note in notes)
        return PatientRecord(patient, day.isoformat(), **owned_by(patient, self.tables_of(notes, day)))

    def tables_of(self, notes: Iterable[DatedNote], as_of: date | None) -> RecordTables:
        """The record on the day `as_of`, or else on that of the last note. No note may be later than that day."""
        ordered = in_order_of_time(notes)
        medication, allergies, problems = (
            MedicationList(self._identify),
            AllergyList(self._identify),
            ProblemList(self._is_disease),
        )
        for note in ordered:
            medication.read(note)
            allergies.read(note)
            allergies.stop_allergens(medication.histories, note)
            problems.read(note)
        day = as_of or ordered[-1].day
        medication.advance(day)
        alerts = {key: "; ".join(said) for key, said in alerts_of(medication.histories, allergies.allergies).items()}
        drugs = [each.row(day) | {"alert": alerts.get(each)} for each in medication.histories if each.now.state]
        allergens = [each.row() | {"alert": alerts.get(each)} for each in allergies.allergies]
        return {
            "medications": sorted(drugs, key=lambda row: _MEDICATION_STATES.index(row["state"])),
            "changes": sorted(medication.changes, key=lambda row: row["date"]),
            "allergies": sorted(allergens, key=lambda row: _ALLERGY_STATES.index(row["state"])),
            "problems": problems.rows(),
            "results": results_of(ordered, self._stay_words),
        }

    def atc_of(self, name: str) -> tuple[str, ...]:
        return self._model.medicines.atc_of(name) if self._model.medicines else ()

    def _is_disease(self, row: MentionRow) -> bool:
        """A symptom counts where the note lists it among the diseases and CIE-10 files it as one, as with insomnia.

        A sign, a circumstance or a vague `lesión` that was taken for a disease must be listed there too.
        """
        kind = self._finding_of(row["type"])
        if kind in (None, "own"):
            return kind is not None
        is_listed, cie10 = row["section"] in ("history", "diagnosis"), row["cie10"] or ""
        if kind == "symptom":
            return is_listed and bool(cie10) and not cie10.startswith(_NO_DISEASES)
        is_named = bool(cie10) or (row["code"] not in (None, NO_CONCEPT) and " " in row["text"])
        return is_listed or (is_named and not cie10.startswith(self._signs))

    def _kind_of_finding(self, label: str) -> str | None:
        """A finding of a user's `own` layer, which has no tags to go by, always counts."""
        manifest = self._model.stored.manifest
        if manifest.kind_of(label) != "finding":
            return None
        tags = [tag for entry in manifest.layers.values() if label in entry.labels for tag in entry.semantic_tags]
        return "disease" if "disorder" in tags else "symptom" if "finding" in tags else "own"


def in_order_of_time(notes: Iterable[DatedNote]) -> list[DatedNote]:
    """Notes of one day go by their times if all have one, and else stay in the order in which they came."""
    ordered = []
    for _, of_day in groupby(sorted(notes, key=lambda note: note.day), lambda note: note.day):
        same_day = list(of_day)
        are_timed = all(note.moment[10:] for note in same_day)
        ordered += sorted(same_day, key=lambda note: note.moment[11:]) if are_timed else same_day
    return ordered
