"""The stage that gives mentions their details. It follows the one that gives their role and status."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from rebotica.document import Document, Kind, Mention
from rebotica.facts.details.dosage import DosageReader
from rebotica.facts.details.passages import ClauseRun, clause_runs, cut_passage
from rebotica.facts.details.pieces import NotePiece, PieceCutter, Span, frequency_piece, piece_at
from rebotica.facts.details.posology import Posologies
from rebotica.facts.details.results import FirstResults
from rebotica.facts.details.rows import DetailRow, with_details
from rebotica.facts.details.steps import Step, StepReader
from rebotica.facts.details.strengths import STRENGTHS_FILE, Strengths
from rebotica.facts.details.tables import Tables
from rebotica.facts.details.times import Times
from rebotica.facts.details.values import ValueReader
from rebotica.facts.details.vocabulary import DETAILS_FILE, DetailVocabulary, DetailWords
from rebotica.facts.places import clause_number
from rebotica.measurements.measures import Measures
from rebotica.parts import Part
from rebotica.text.quantities import DoseSchedule, quantities_of
from rebotica.text.quantities.words import read_words

_WITHOUT_RESULT = ("negated", "possible")
_REACH_OF_VERB = 8


class Details:
    """`own_phrases` are a hospital's routes, frequencies and results, each with its meaning and its doses a day."""

    def __init__(
        self,
        part: Part,
        measures: Measures,
        kind_of: Callable[[Mention], Kind],
        own_phrases: Iterable[tuple[str, str, float | None]] = (),
    ) -> None:
        stored = read_words(part.folder / DETAILS_FILE, DetailWords)
        self.vocabulary = DetailVocabulary(stored, measures.plain_names, list(own_phrases))
        self.strengths = Strengths(part.folder / STRENGTHS_FILE)
        self.measures, self.kind_of = measures, kind_of

    def __call__(self, document: Document) -> Document:
        if not document.clauses or not document.mentions:
            return document
        document = replace(document, quantities=quantities_of(document))
        rows = dict(_NoteDetails(document, self).rows())
        mentions = (with_details(document.text, m, rows.get(n, ())) for n, m in enumerate(document.mentions))
        return replace(document, mentions=tuple(mentions))


class _NoteDetails:
    def __init__(self, document: Document, details: Details) -> None:
        self._document, self._details, self._vocabulary = document, details, details.vocabulary
        self._quantities = quantities_of(document)
        self._cutter = PieceCutter(self._quantities, details.vocabulary)
        self._times = Times(document, self._quantities, details.vocabulary.words)
        self._tables = Tables(document, self._quantities)

    @cached_property
    def _values(self) -> ValueReader:
        measures = self._details.measures
        return ValueReader(self._document, self._vocabulary, measures, self._cutter, self._times, self._tables)

    def rows(self) -> Iterator[tuple[int, list[DetailRow]]]:
        """The rows of each mention, by its number."""
        document, substances = self._document, []
        for number, mention in enumerate(document.mentions):
            kind = self._details.kind_of(mention)
            if kind == "substance" and not self._names_a_moment(mention):
                substances.append(number)
                continue
            clause = clause_number(document.clauses, mention.start)
            has_result = kind == "measurement" and mention.status not in _WITHOUT_RESULT
            rows = self._values.of_measurement(mention, clause) if has_result else []
            yield number, rows or self._time_alone(mention, clause)
        runs = list(clause_runs(document, substances))
        limits = [document.mentions[run.held[0]].start for run in runs[1:]] + [len(document.text)]
        for run, limit in zip(runs, limits, strict=False):
            yield from self._rows_of_run(run, limit)

    def _names_a_moment(self, mention: Mention) -> bool:
        """A meal that was taken for a substance is still part of the schedule before it."""
        return not mention.ingredients and mention.text.lower() in self._quantities.grammar.moments

    def _name_of(self, mention: Mention) -> Span:
        """Without a strength that the mention took in, as in `candesartán 16`, unless a dose follows."""
        name, _, last = mention.text.rpartition(" ")
        if name and last.isdecimal() and mention.role == "medication" and not mention.fragments:
            following = self._quantities.after(mention.end)
            is_sold = self._details.strengths.usual_unit(mention.ingredients, float(last), may_be_count=True)
            if is_sold and not (following and following.kind == "amount" and following.is_dose):
                return mention.start, mention.start + len(name)
        return mention.start, mention.end

    def _rows_of_run(self, run: ClauseRun, limit: int) -> Iterator[tuple[int, list[DetailRow]]]:
        document = self._document
        mentions = [document.mentions[number] for number in run.held]
        is_read = any(m.role == "medication" or _has_result(m) for m in mentions)
        names = list(map(self._name_of, mentions))
        pieces, places = cut_passage(document, run, names, limit, self._cutter) if is_read else ([], [0] * len(names))
        results = FirstResults(pieces, self._vocabulary)
        for number, mention, at in zip(run.held, mentions, places, strict=True):
            clause = run.first if run.first == run.last else clause_number(document.clauses, mention.start)
            rows = []
            if mention.role == "medication":
                rows = self._dosage(mention, clause, pieces, at)
            elif _has_result(mention) and (result := results.of(at)):
                rows = self._values.of_substance(mention, clause, result, pieces, at)
            yield number, rows or self._time_alone(mention, clause)

    def _time_alone(self, mention: Mention, clause: int) -> list[DetailRow]:
        time = self._times.of(mention, clause)
        return [DetailRow({"when": time})] if time else []

    def _dosage(self, mention: Mention, clause: int, pieces: Sequence[NotePiece], at: int) -> list[DetailRow]:
        posologies = Posologies(pieces, self._vocabulary, self._quantities.grammar.numbers)
        own = self._with_columns(posologies.own(at), clause)
        is_changed = any(piece.kind in ("change", "result_noun") for piece in pieces[max(at - _REACH_OF_VERB, 0) : at])
        steps = StepReader(self._vocabulary.words, is_changed).read(own)
        _add_shared(steps[0], posologies, at)
        steps[0].time = steps[0].time if steps[0].details else None
        rows = DosageReader(mention, self._details.strengths, self._vocabulary.words).rows(steps)
        if "when" not in rows[0].spans and (time := self._times.of(mention, clause)):
            rows[0].spans["when"] = time
        return rows

    def _with_columns(self, own: list[NotePiece], clause: int) -> list[NotePiece]:
        """In a table, the columns of meals are the schedule, and so is a last cell `De`, for breakfast."""
        if intakes := self._tables.intakes(clause):
            outside = [piece for piece in own if piece.end <= intakes.start or piece.start >= intakes.end]
            return sorted([*outside, intakes], key=lambda piece: piece.start)
        last, earlier = piece_at(own, len(own) - 1), piece_at(own, len(own) - 2)
        is_last_cell = last.end == self._document.clauses[clause].end and (
            earlier.kind == "route" or earlier.text in "|;"
        )
        if last.text in self._vocabulary.words["breakfast"] and is_last_cell and len(own) > 1:
            return [*own[:-1], frequency_piece(last.start, last.end, last.text, DoseSchedule("moments", 1))]
        return own


def _has_result(mention: Mention) -> bool:
    return mention.role == "test" and mention.status not in _WITHOUT_RESULT


def _add_shared(step: Step, posologies: Posologies, at: int) -> None:
    """A drug without a schedule of its own may have that of its list."""
    if step.first("frequency"):
        step.details += [] if step.first("duration") else posologies.shared_duration(at)
        return
    if step.first("route"):
        step.details += posologies.heading()
        return
    has_dose = bool(step.first("amount") or step.first("dose_words"))
    step.details += [piece for piece in posologies.shared(at, has_dose) if not step.first(piece.kind)]
