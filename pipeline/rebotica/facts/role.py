"""Whether a substance is a medication, an allergen, a test or something else."""

from collections.abc import Callable, Sequence

from rebotica.document import Mention
from rebotica.facts.dosage import dosage_of
from rebotica.facts.pieces import Piece
from rebotica.facts.results import result_of
from rebotica.facts.rules import Cue
from rebotica.facts.scopes import cue_after, cue_before, leftward

# A role, and the piece that it was read from.
Verdict = tuple[str | None, Piece | None]
# The role that goes with a name.
UsualRole = Callable[[str], str | None]
_PROTEIN = "PROTEINAS"
_LOOSE_LABELS = ("UNCLEAR", "NO_NORMALIZABLES")


def role_cue(pieces: Sequence[Piece], at: int) -> Piece | None:
    def tells_role(cue: Cue) -> bool:
        return cue.role is not None

    after, before = cue_after(pieces, at, tells_role), cue_before(pieces, at, tells_role)
    places = sorted((place for place in (before, after) if place is not None), key=lambda place: abs(place - at))
    cues = [pieces[place] for place in places]
    allergy = next((piece for piece in cues if piece.cue and piece.cue.role == "allergen"), None)
    if allergy and allergy.start < pieces[at].start and _is_remedy(pieces, at):
        return None
    return allergy or next(iter(cues), None) or _allergy_excepted(pieces, at)


def _is_remedy(pieces: Sequence[Piece], at: int) -> bool:
    """`Alergia al polen con A`, `alergia estacional: A`."""
    if at < 2 or pieces[at - 1].text not in ("con", ":") or pieces[at - 2].kind != "word":
        return False
    if at > 3 and pieces[at - 3].kind == "open" and pieces[at - 4].kind == "mention":
        return False  # intolerancia a estatinas (mialgias con A)
    return pieces[at - 1].text == "con" or not pieces[at - 2].text.startswith(("farmac", "medic"))


def _allergy_excepted(pieces: Sequence[Piece], at: int) -> Piece | None:
    """`Sin alergias conocidas, salvo a A`."""
    exception = cue_before(pieces, at, lambda cue: cue.meaning == "except" or cue.role is not None)
    if exception is None or pieces[exception].meaning != "except":
        return None
    cues = (pieces[place] for place in leftward(pieces, exception) if pieces[place].kind == "cue")
    nearest = next(cues, None)
    return nearest if nearest and nearest.cue and nearest.cue.role == "allergen" else None


def role_of(pieces: Sequence[Piece], at: int, mention: Mention, usual_role: UsualRole, lent: str | None) -> Verdict:
    """`lent` is the role of the section, or of the line above a list."""
    cue, usual = role_cue(pieces, at), usual_role(mention.text)
    said = cue.cue.role if cue and cue.cue else None
    dosage, result = dosage_of(pieces, at), result_of(pieces, at)
    dose = dosage.dose if dosage.dose and dosage.dose.use in ("dose", "form") else None
    schedule = dosage.route or dosage.frequency
    is_drug = usual == "medication" or (usual is None and bool(mention.ingredients or mention.atc))
    is_analyte = usual == "test" or (usual is None and mention.label == _PROTEIN and not is_drug)
    is_measured = result is not None and result.use == "level"
    is_prescribed = bool(dosage.dose and dosage.frequency)
    if not is_prescribed and not (is_analyte and (result or mention.label == _PROTEIN)):
        if said == "allergen":
            return said, cue
        if lent == "allergen" and not said:
            return lent, None
    said = None if said == "allergen" else said
    if usual == "other" and not (said == "test" or is_measured or (result and result.kind == "result")):
        return ("medication", cue) if said == "medication" and dose and dosage.route else ("other", None)
    if said == "other" and not dose and not is_measured:
        return said, cue
    if is_analyte:
        return _of_analyte(dose, schedule, result, cue, lent)
    is_scheduled = dose and schedule and not _is_daily_output(dose)
    is_only_requested = is_drug and cue is not None and cue.meaning != "role" and not _has_tests(pieces, usual_role)
    if said == "test" and not is_only_requested and not is_scheduled and (result or not dose):
        return said, cue
    if dose or (schedule and (dosage.dose or not is_measured)):
        return "medication", dose or schedule
    if is_measured and not (is_drug and _is_strength(result) and lent != "test") and said != "medication":
        return "test", result
    if said and not is_only_requested:
        return said, cue
    if result and (lent == "test" or _follows_result(pieces, at, usual_role)):
        return "test", result
    may_be_analyte = result is not None and not is_drug and lent != "medication"
    if result and may_be_analyte and (result.kind == "result" or mention.code or _has_tests(pieces, usual_role)):
        return "test", result
    if is_drug or lent == "medication":
        return "medication", None
    if lent or mention.label in _LOOSE_LABELS:
        return lent, None
    return "medication", None


def _has_tests(pieces: Sequence[Piece], usual_role: UsualRole) -> bool:
    names = (piece.text for piece in pieces if piece.kind == "mention")
    return any(usual_role(name) == "test" or name.startswith("vit") for name in names)


def _follows_result(pieces: Sequence[Piece], at: int, usual_role: UsualRole) -> bool:
    """Whether a name goes on with a row of results: `Cr 0,9, vit B12 310`."""
    earlier = next((place for place in leftward(pieces, at) if pieces[place].kind in ("mention", "cue")), None)
    if earlier is None or pieces[earlier].kind != "mention" or at - earlier > 6:
        return False
    return usual_role(pieces[earlier].text) == "test" and result_of(pieces, earlier) is not None


def _is_strength(figure: Piece | None) -> bool:
    """Solutions are sold by mg/ml or UI/ml, while drugs in blood are measured in smaller units."""
    return bool(figure and figure.measure and figure.measure.ucum in ("mg/mL", "[iU]/mL", "U/mL", "mg/g", "g/mL"))


def _of_analyte(
    dose: Piece | None, schedule: Piece | None, result: Piece | None, cue: Piece | None, lent: str | None
) -> Verdict:
    """Potassium, iron and albumin are measured more often than they are given."""
    said = cue.cue.role if cue and cue.cue else None
    is_given = said == "medication" or (said is None and lent == "medication")
    if result and result.use == "level" and not (is_given and dose):
        return ("medication", schedule) if schedule and is_given and _is_strength(result) else ("test", result)
    if said == "test" or (lent == "test" and not said):
        return "test", cue or result
    is_volume = dose and dose.measure and dose.measure.ucum in ("mL", "L")
    is_by_weight = dose and dose.measure and "/kg" in (dose.measure.ucum or "")
    if dose and (
        is_given or is_by_weight or is_volume or dose.use == "form" or (schedule and not _is_daily_output(dose))
    ):
        return "medication", dose
    if schedule and schedule.kind == "route" and (not result or result.use == "either"):
        return "medication", schedule
    if is_given and (schedule or not result or (said and result.use == "either")):
        return "medication", cue or schedule
    return "test", result


def _is_daily_output(amount: Piece) -> bool:
    """Proteínas 2 g/24 h."""
    return bool(amount.daily_end) and amount.daily_end - amount.end > len("/día")
