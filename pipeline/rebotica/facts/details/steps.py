"""A drug's details as the steps of a taper. Of a change of dose, only the new one is left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rebotica.facts.details.pieces import DOSAGE, SEPARATORS, NotePiece, last_figure

_MOST_STEPS = 12
_BORDERS = frozenset([*SEPARATORS, "semicolon", "break"])


@dataclass
class Step:
    """One way of taking a drug. `asides` are the starts of those of its details that stand in brackets."""

    details: list[NotePiece] = field(default_factory=list)
    asides: set[int] = field(default_factory=set)
    borders: list[int] = field(default_factory=list)  # where each comma, colon or `y` starts
    former_frequencies: list[NotePiece] = field(default_factory=list)  # they hold unless the step has its own
    time: NotePiece | None = None
    is_unsure: bool = False  # `50 mcg alternando con 75`, or a count that was not understood
    is_limit: bool = False  # `hasta 3 veces al día`

    def of_kind(self, kind: str) -> list[NotePiece]:
        return [piece for piece in self.details if piece.kind == kind]

    def first(self, kind: str) -> NotePiece | None:
        return next((piece for piece in self.details if piece.kind == kind), None)

    def has_sort(self, sort: str) -> bool:
        return any(sort_of(piece) == sort for piece in self.details)

    @property
    def has_ended(self) -> bool:
        time = self.time.quantity.time if self.time and self.time.quantity else None
        return self.first("duration") is not None or (time is not None and time.bound == "until")


def sort_of(piece: NotePiece) -> str:
    """What a detail says, and so what it can replace: a `dose`, a `count`, a `frequency`, and so on."""
    if piece.kind != "amount":
        return piece.kind
    is_spelled = piece.use == "bare" and not piece.text[0].isdecimal() and piece.text[0] not in ".,"
    is_fraction = piece.use == "bare" and piece.text in ("1/2", "1/4", "3/4")
    return "count" if piece.use == "form" or is_spelled or is_fraction else "dose"


class StepReader:
    """`is_changed` if a verb such as `se sube` stands before the drug's name."""

    def __init__(self, words: Mapping[str, frozenset[str]], is_changed: bool) -> None:
        self._words, self._is_changed = words, is_changed
        self._steps = [Step()]
        self._depth = 0

    def read(self, own: Sequence[NotePiece]) -> list[Step]:
        between: list[NotePiece] = []
        for place, piece in enumerate(own):
            if piece.kind not in DOSAGE:
                between.append(piece)
                self._note(piece)
                self._repeat_duration(between)
            elif self._take(piece, between, own[place + 1 :]) and len(self._steps) <= _MOST_STEPS:
                between = []
            else:
                break
        first, *later = self._steps
        return [first, *(step for step in later if step.first("amount") or step.first("frequency"))]

    def _note(self, piece: NotePiece) -> None:
        step = self._steps[-1]
        if piece.kind in ("open", "close"):
            self._depth += 1 if piece.kind == "open" else -1
        elif piece.kind in _BORDERS or piece.text in (":", "="):
            step.borders.append(piece.start)
        elif piece.kind == "time" and not step.time and piece.quantity and piece.quantity.time:
            step.time = piece if piece.quantity.time.tense not in ("baseline", "after_event", "within") else None
        self._is_changed |= piece.kind == "change"
        step.is_unsure |= piece.text in self._words["alternating"]

    def _repeat_duration(self, between: Sequence[NotePiece]) -> None:
        """In `10 mg dos semanas, 5 mg otras dos` the second step has the first one's duration."""
        if len(self._steps) < 2 or len(between) < 2 or between[-2].text not in self._words["another"]:
            return
        former, step = self._steps[-2].first("duration"), self._steps[-1]
        if former and former.text.split()[0] == between[-1].text and not step.first("duration"):
            step.details.append(former)

    def _take(self, piece: NotePiece, between: Sequence[NotePiece], rest: Sequence[NotePiece]) -> bool:
        """False where the words go on to something else than how the drug is taken now."""
        step, kinds = self._steps[-1], {each.kind for each in between}
        if not (step.first("amount") or step.first("frequency")):
            return self._take_first(piece, between)
        leads_to = any(each.kind == "arrow" or each.text in self._words["to"] for each in between[-2:])
        if piece.kind in ("amount", "frequency") and _is_not_yet_so(step, piece, kinds, leads_to, rest):
            return False
        step.is_unsure |= "stray" in kinds and piece.kind in ("amount", "frequency")
        is_added = "and" in kinds and sort_of(piece) == "dose" and not step.first("frequency")  # 100 mg + 50 mg
        step.is_unsure |= is_added and step.has_sort("dose") and not step.has_ended and "then" not in kinds
        is_update = sort_of(piece) == "dose" and bool(kinds & _BORDERS) and any(map(_is_now, between))
        self._is_changed |= is_update
        if self._opens_step(piece, kinds):
            self._steps.append(Step())
        elif (leads_to or is_update) and not self._replace(piece, between):
            return False
        self._add(piece)
        return True

    def _take_first(self, piece: NotePiece, between: Sequence[NotePiece]) -> bool:
        """`aumentar en 2 UI` gives no dose, and `levotiroxina de 88 a 112 mcg` is a change."""
        lead = between[-1].text if between and piece.kind == "amount" else ""
        is_increment = lead in self._words["by"] and self._words["stays"].isdisjoint(each.text for each in between)
        if self._is_changed and is_increment:
            return False
        is_from_to = piece.quantity is not None and piece.quantity.joint in self._words["to"]
        self._is_changed |= is_from_to and len(between) == 1 and lead in self._words["of"]
        self._add(piece)
        return True

    def _opens_step(self, piece: NotePiece, kinds: set[str]) -> bool:
        step = self._steps[-1]
        if piece.kind == "duration":  # `5 días 30 mg, 5 días 20 mg`
            return step.has_ended and (
                "then" in kinds or (step.details[0].kind == "duration" and bool(kinds & _BORDERS))
            )
        if piece.kind not in ("amount", "frequency"):
            return False
        if "then" in kinds:
            return piece.form not in ("as_needed", "moments") or step.has_ended
        is_repeated = step.has_sort(sort_of(piece)) and piece.form not in ("as_needed", "moments", "period")
        is_listed = len(self._steps) > 1 and bool(kinds & _BORDERS) and sort_of(piece) == "dose"
        is_over = (step.has_ended and step.details[0].kind != "duration") or (is_listed and not _has_moment(step))
        is_new_count = sort_of(piece) == "count" and bool(kinds & _BORDERS) and step.first("frequency") is not None
        return is_over and (is_repeated or is_new_count) and (self._depth <= 0 or step.details[-1].start in step.asides)

    def _replace(self, piece: NotePiece, between: Sequence[NotePiece]) -> bool:
        """Drops what `de 10 mg a 5 mg` changes. False for a limit: `1 g, hasta 4 g al día`."""
        step, sort = self._steps[-1], sort_of(piece)
        if not self._is_changed and any(each.text in self._words["up_to"] for each in between[-2:]):
            step.is_limit |= sort == "frequency"
            return sort == "frequency" or not step.has_sort(sort)
        is_change = self._is_changed or any(each.kind == "arrow" for each in between) or piece.form == "intakes"
        if sort == "dose" and step.has_sort(sort) and is_change:
            step.former_frequencies = [old for old in step.of_kind("frequency") if not counts_units(old)]
            step.details = [old for old in step.details if old.kind not in ("amount", "frequency")]
        elif is_change and sort in ("count", "frequency"):
            if sort == "count":
                step.former_frequencies = [old for old in step.of_kind("frequency") if not counts_units(old)]
            step.details = [old for old in step.details if sort_of(old) not in (sort, "frequency")]
        return True

    def _add(self, piece: NotePiece) -> None:
        step = self._steps[-1]
        if self._is_changed and piece.kind == "amount" and piece.quantity and piece.quantity.joint in self._words["to"]:
            piece = last_figure(piece)
        step.details.append(piece)
        if self._depth > 0:
            step.asides.add(piece.start)


def counts_units(piece: NotePiece) -> bool:
    """Whether a schedule says more than when: `2-0-1/2` does, and `1-0-1` does not."""
    schedule = piece.schedule
    return schedule is not None and not set(schedule.intakes) <= {0, 1}


def _has_moment(step: Step) -> bool:
    return step.details[-1].form == "moments"


def _is_now(piece: NotePiece) -> bool:
    time = piece.quantity.time if piece.quantity else None
    return time is not None and time.away is not None and time.away.count == 0


def _is_not_yet_so(step: Step, piece: NotePiece, kinds: set[str], leads_to: bool, rest: Sequence[NotePiece]) -> bool:
    """`…, subir a 5 mg si tolera`, `…, bajando 5 mg`, `… y otro si dolor`."""
    if piece.form == "as_needed":
        return "and" in kinds and step.first("frequency") is not None
    if "change" not in kinds and "condition" not in kinds:
        return False
    is_increment = piece.kind == "amount" and not leads_to
    return is_increment or (not step.has_ended and "then" not in kinds and _is_for_later(kinds, rest))


def _is_for_later(kinds: set[str], rest: Sequence[NotePiece]) -> bool:
    times = (piece.quantity.time for piece in rest[:4] if piece.quantity and piece.quantity.time)
    is_put_off = any(
        time.bound != "since" and not time.away and not time.year and time.tense != "earlier" for time in times
    )
    return "condition" in kinds or is_put_off or any(piece.kind == "condition" for piece in rest[:4])
