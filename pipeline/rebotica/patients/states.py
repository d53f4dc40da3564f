"""The states of a drug, the rules that give them, and the change from one to the next."""

from datetime import date
from enum import Enum
from typing import NamedTuple

from rebotica.patients.courses import Course
from rebotica.patients.orders import DrugOrder
from rebotica.patients.record import RecordRow


class Why(Enum):
    """A rule, with the state that it gives and the words that a record says of it."""

    UNKNOWN = "", ""
    LISTED = "current", "in a complete list"
    ORDERED = "current", "prescribed or taken"
    NAMED = "current", "named as taken, with no order"
    ON_WARD = "current", "ordered on the ward"
    USUAL_GOES_ON = "current", "usual medication goes on"
    PAUSE_OVER = "current", "its pause is over"
    HELD = "held", "a note holds it"
    CLASS_HELD = "held", "its class is held"
    STOPPED = "stopped", "a note stops it"
    CLASS_STOPPED = "stopped", "its class is stopped"
    DENIED = "stopped", "not taken, or to be avoided"
    TAKES_NOTHING = "stopped", "takes no medication"
    REPLACED = "stopped", "replaced by another drug"
    LEFT_OUT = "stopped", "left out of a complete list"
    REST_STOPPED = "stopped", "all other medication is stopped"
    ANCHOR_ENDED = "stopped", "taken for as long as another drug, which has ended"
    COURSE_ENDED = "stopped", "its course has run out"
    GIVEN_ONCE = "stopped", "given for a time, with no order to go on"
    WARD_ONLY = "stopped", "given only on the ward"
    ALLERGY = "stopped", "recorded as an allergen since"
    PART_STOPPED = "unclear", "one of its ingredients is stopped"
    PASSED_OVER = "unclear", "left out of a list that may be complete"
    USUALLY_BRIEF = "unclear", "usually taken briefly, and not named since"
    STAY_ENDED = "unclear", "ordered on the ward, and not named at discharge"
    IN_PASSING = "unclear", "named only in passing"
    UNSURE = "unclear", "the note leaves it in doubt"

    def __init__(self, state: str, words: str) -> None:
        self.state, self.words = state, words

    @property
    def is_inferred(self) -> bool:
        """Whether it rests on a silence, so that a later note which names the drug outweighs it."""
        return self in (Why.LEFT_OUT, Why.PASSED_OVER, Why.USUALLY_BRIEF, Why.STAY_ENDED, Why.UNSURE)


class Standing(NamedTuple):
    """Where a drug stands. `source` cites the words that decided it, and `order` is the last order to take it."""

    why: Why
    source: RecordRow
    course: Course
    order: DrugOrder | None = None

    @property
    def state(self) -> str:
        return self.why.state

    @property
    def is_live(self) -> bool:
        return self.state in ("current", "held", "unclear")


def change_between(old: Standing, new: Standing, is_news: bool, day: date | None) -> RecordRow | None:
    """A row of `changes`, less the drug's name. `is_news` says that a drug's first mention tells of a change.

    `day` is given where time made the change, and no note.
    """
    if not (old.state or is_news):
        return None
    day = day or date.fromisoformat(new.source["date"])
    before, after = old.course.on(day), new.course.on(day)
    change = _beginning(old, new, is_news) if new.state == "current" else _ending(old, new, is_news)
    is_redosed = new.order is not None and new.order is not old.order and new.order.is_redosed
    if old.is_live and not change and new.state == "current":
        change = "re-dosed" if after.differs_from(before) or (is_redosed and after.words != before.words) else None
    if not change:
        return None
    doses = {"before": before.words or None, "after": after.words or None}
    doses |= {} if change == "re-dosed" else {"before" if new.state == "current" else "after": None}
    return {"change": change, **doses, "why": new.why.words, **new.source, "date": day.isoformat()}


def _beginning(old: Standing, new: Standing, is_news: bool) -> str | None:
    if old.state == "held":
        return "resumed"
    if old.state == "stopped" and old.order:
        return "started" if new.order and new.order.has("started") else "resumed"
    return "started" if is_news and not old.order else None


def _ending(old: Standing, new: Standing, is_news: bool) -> str | None:
    was_taken = old.state in ("current", "held") or (old.is_live and old.order is not None)
    if new.why in (Why.LEFT_OUT, Why.PASSED_OVER):
        return "left_out" if was_taken and old.why != Why.PASSED_OVER else None
    if new.state in (old.state, "unclear") or not (was_taken or (is_news and not old.state)):
        return None
    return new.state
