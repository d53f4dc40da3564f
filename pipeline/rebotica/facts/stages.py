"""The four stages that give mentions their facts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from rebotica.document import DETAILS, Clause, Document, Evidence, Mention
from rebotica.facts.dosage import dosage_of
from rebotica.facts.findings import ScopeTest, Wording, governing_cue
from rebotica.facts.headings import Headings
from rebotica.facts.passages import (
    PROCEDURE,
    Passage,
    are_adjacent,
    clause_number,
    is_substance,
    joined_clauses,
    section_at,
)
from rebotica.facts.pieces import DOSAGE, Piece, Span, cut_into_pieces
from rebotica.facts.places import lead_in, place_mentions
from rebotica.facts.quantities import Grammar, amount_of
from rebotica.facts.results import result_of
from rebotica.facts.role import role_cue, role_of
from rebotica.facts.rules import Rules
from rebotica.facts.status import ended_by, status_of
from rebotica.text.folded import Folded

# Three stages read the same passages, a batch at a time.
_CACHED_PASSAGES = 1024
_MOST_ADDED_CLAUSES = 4
_LONGEST_ADDED_CLAUSE = 120
_ORDERS = ("home_medication", "treatment", "plan")
_NO_DETAILS = dict.fromkeys([*DETAILS, "amount", "amount_unit", "per_day"])


@dataclass(frozen=True)
class _Site:
    """A substance in its passage, which starts at `offset` of the document."""

    document: Document
    mention: Mention
    passage: Passage
    at: int
    offset: int

    def evidence(self, fact: str, piece: Piece | None) -> list[Evidence]:
        return [Evidence(fact, *self.passage.span(piece.start, piece.end, self.offset))] if piece else []


class Facts:
    def __init__(self, rules: Rules, grammar: Grammar, in_scope: ScopeTest, headings: Headings) -> None:
        self.headings = headings
        self.rules, self.grammar, self._in_scope = rules, grammar, in_scope
        self._passage = lru_cache(_CACHED_PASSAGES)(self._read_passage)
        self._wording = lru_cache(8)(lambda text: Wording(text, rules))
        self._usual_role = lru_cache(_CACHED_PASSAGES)(rules.usual_role)

    def sections(self, document: Document) -> Document:
        """Adds the sections and clauses, and each mention's `section` and `sentence`."""
        return place_mentions(document, self.headings)

    def role(self, document: Document) -> Document:
        return self._for_substances(document, self._with_role)

    def status(self, document: Document) -> Document:
        document = self._for_substances(document, self._with_status)
        mentions = (m if is_substance(m) else self._with_finding_status(document, m) for m in document.mentions)
        return replace(document, mentions=tuple(mentions))

    def details(self, document: Document) -> Document:
        return self._for_substances(document, _with_details)

    def _for_substances(self, document: Document, step: Callable[[_Site], Mention]) -> Document:
        mentions = list(document.mentions)
        for number, site in self._sites(document):
            mentions[number] = step(site)
        return replace(document, mentions=tuple(mentions))

    def _sites(self, document: Document) -> Iterator[tuple[int, _Site]]:
        """Only the clauses that hold a substance are read."""
        numbers = [number for number, mention in enumerate(document.mentions) if is_substance(mention)]
        substances = [document.mentions[number] for number in numbers]
        runs = list(joined_clauses(document.clauses, substances)) if document.clauses else []
        next_firsts = [first for first, _, _ in runs[1:]] + [len(document.clauses)]
        for (first, last, held), next_first in zip(runs, next_firsts, strict=False):
            start = min(document.clauses[first].start, substances[held[0]].start)
            end = max(self._end_of_passage(document, last, next_first), *(substances[n].end for n in held))
            spans = tuple((substances[n].start - start, substances[n].end - start) for n in held)
            passage = self._passage(document.text[start:end], spans)
            for n, at in zip(held, passage.places, strict=True):
                yield numbers[n], _Site(document, substances[n], passage, at, start)

    def _read_passage(self, text: str, spans: Sequence[Span]) -> Passage:
        """Mentions that overlap share a piece."""
        folded = Folded(text)
        apart: list[Span] = []
        owners = []
        for start, end in ((folded.inward(start), folded.inward(end)) for start, end in spans):
            if apart and start < apart[-1][1]:
                apart[-1] = (apart[-1][0], max(end, apart[-1][1]))
            else:
                apart.append((start, end))
            owners.append(len(apart) - 1)
        pieces = cut_into_pieces(folded, apart, self.rules, self.grammar)
        places = [place for place, piece in enumerate(pieces) if piece.kind == "mention"]
        return Passage(folded, pieces, [places[owner] for owner in owners])

    def _end_of_passage(self, document: Document, last: int, limit: int) -> int:
        """A prescription may go on in further clauses: `1 comprimido cada 8 horas`, `Suspendido en mayo`."""
        clauses = document.clauses
        for number in range(last + 1, min(last + 1 + _MOST_ADDED_CLAUSES, limit)):
            clause = clauses[number]
            is_near = clause.end - clause.start <= _LONGEST_ADDED_CLAUSE and are_adjacent(
                document, clauses[last], clause
            )
            if (
                not is_near
                or document.text[clause.end - 1] == ":"
                or not _goes_on(self._passage(document.text[clause.start : clause.end], ()).pieces)
            ):
                break
            last = number
        return clauses[last].end

    def _lead_in(self, site: _Site) -> _Site | None:
        """The mention as if it stood right after the line that announces its list."""
        document = site.document
        clause = lead_in(document, clause_number(document.clauses, site.mention.start))
        if clause is None:
            return None
        words = document.text[clause.start : clause.end]
        passage = self._passage(f"{words} _", ((len(words) + 1, len(words) + 2),))
        return _Site(document, site.mention, passage, passage.places[0], clause.start)

    def _with_role(self, site: _Site) -> Mention:
        mention = site.mention
        lent, lent_evidence = self._section_default(site.document, mention, "role")
        if (above := self._lead_in(site)) and (cue := role_cue(above.passage.pieces, above.at)) and cue.cue:
            lent, lent_evidence = cue.cue.role, above.evidence("role", cue)
        role, piece = role_of(site.passage.pieces, site.at, mention, self._usual_role, lent)
        evidence = site.evidence("role", piece) or (lent_evidence if role == lent else [])
        return _with(mention, evidence, role=role)

    def _with_status(self, site: _Site) -> Mention:
        mention = site.mention
        status, piece = status_of(site.passage.pieces, site.at, mention.role)
        if status in (None, "present") and mention.role == "medication" and mention.section not in _ORDERS:
            until = ended_by(site.passage.pieces, site.at)
            status, piece = ("past", until) if until else (status, piece)
        if status == "present" and mention.section == "allergies" and piece and piece.text.startswith("toler"):
            status = "past"
        evidence = site.evidence("status", piece)
        if status is None and (above := self._lead_in(site)):
            status, piece = status_of(above.passage.pieces, above.at, mention.role)
            evidence = above.evidence("status", piece)
        default, heading = self._section_default(site.document, mention, "status")
        is_about_patient = piece is not None and piece.meaning in ("start", "switch", "past") and status != "present"
        if default == "other_person" and piece and status != default:
            is_about_patient |= not self._follows_relative(site, heading[0].start)
        is_overridden = status is not None and (default != "other_person" or status == default or is_about_patient)
        if default and not is_overridden:
            status, evidence = default, heading
        return _with(mention, evidence, status=status or "present")

    def _follows_relative(self, site: _Site, heading: int) -> bool:
        """False after `AF: sin interés.`, where the line goes on about the patient."""
        clause = site.document.clauses[clause_number(site.document.clauses, heading)]
        words = [piece.text for piece in self._passage(site.document.text[clause.start : clause.end], ()).pieces]
        return site.mention.start < clause.end or not {"sin", "no", "niega", "sense"} & set(words)

    def _with_finding_status(self, document: Document, mention: Mention) -> Mention:
        if not document.clauses:
            return mention
        clause = _clause_of(document, mention)
        wording = self._wording(document.text[clause.start : clause.end])
        first, stop = wording.words_at(mention.start - clause.start, mention.end - clause.start)
        target = "procedure" if mention.label == PROCEDURE else "finding"
        marker = governing_cue(wording, first, stop, target, self._in_scope)
        default, heading = self._section_default(document, mention, "status")
        section = section_at(document.sections, mention.start)
        if marker is None and target == "finding" and section and mention.end <= section.heading_end:
            return _with(mention, [], status=None)  # `Hábitos tóxicos:` names a topic, and affirms nothing
        if marker is None or (default == "other_person" and marker.cue.meaning not in (default, "negated")):
            return _with(mention, heading, status=default or "present")
        start, end = wording.span_of(marker)
        return _with(mention, [Evidence("status", clause.start + start, clause.start + end)], status=marker.cue.meaning)

    def _section_default(self, document: Document, mention: Mention, fact: str) -> tuple[str | None, list[Evidence]]:
        section = section_at(document.sections, mention.start)
        default = (
            getattr(self.rules.sections[section.kind], fact) if section else None
        )
        return (default, [Evidence(fact, section.start, section.heading_end)]) if section and default else (None, [])


def _goes_on(pieces: Sequence[Piece]) -> bool:
    """Whether a clause without a substance says nothing but how the one before it is taken, or that it no longer is."""
    telling = [piece for piece in pieces if piece.kind not in ("filler", "sign", "comma")]
    if not telling:
        return False
    first = telling[0]
    if first.cue and first.kind == "cue":
        opening = first.text.split()
        has_other_object = opening[0] in ("no", "sin", "sense", "niega") and not {"lo", "la", "se"} & set(opening)
        looks_back = first.cue.direction != "forward" and first.cue.role == "medication" and not has_other_object
        if looks_back and (len(telling) == 1 or telling[1].kind in ("link", "date")):
            return True
        first = telling[1] if first.cue.role == "medication" and len(telling) > 1 else first
    is_age = first.kind == "duration" and pieces[0].text not in ("duracion", first.text)
    is_dosage = first.kind in DOSAGE and not is_age and first.use not in ("bare", "either")
    return is_dosage and 2 * sum(piece.kind == "word" for piece in telling) < len(telling)


def _with(mention: Mention, evidence: Sequence[Evidence], **facts: Any) -> Mention:
    """The facts replace any that the mention had, with their evidence."""
    kept = [item for item in mention.evidence if item.fact not in facts]
    return replace(mention, evidence=(*kept, *evidence), **facts)


def _clause_of(document: Document, mention: Mention) -> Clause:
    first = document.clauses[clause_number(document.clauses, mention.start)]
    last = document.clauses[clause_number(document.clauses, mention.end - 1)]
    return Clause(min(first.start, mention.start), max(last.end, mention.end))


def _with_details(site: _Site) -> Mention:
    pieces, folded, mention = site.passage.pieces, site.passage.folded, site.mention
    found: dict[str, Piece | None] = {}
    facts: dict[str, Any] = dict(_NO_DETAILS)
    figure = None
    if mention.role == "medication":
        dosage = dosage_of(pieces, site.at)
        if mention.status == "possible" and dosage.frequency and dosage.frequency.kind == "as_needed":
            dosage = replace(dosage, frequency=None)  # it is the condition for starting
        found, figure = vars(dosage), dosage.dose
        facts["per_day"] = dosage.frequency.per_day if dosage.frequency else None
    elif mention.role == "test" and (result := result_of(pieces, site.at)):
        found = {"value": result}
        if result.kind == "amount":
            figure, found = result, {"value": replace(result, end=result.figures_end)}
        if result.measure:
            found["unit"] = replace(result, start=result.unit_start, end=result.daily_end or result.end)
    if figure:
        facts["amount"] = amount_of(folded.text[figure.start : figure.figures_end], folded.text)
        ucum = figure.measure.ucum if figure.measure else None
        is_daily_output = ucum and figure.daily_end and mention.role == "test"
        facts["amount_unit"] = None if facts["amount"] is None else f"{ucum}/d" if is_daily_output else ucum
    evidence = [item for fact, piece in found.items() for item in site.evidence(fact, piece)]
    facts |= {fact: " ".join(site.document.text[start:end].split()) for fact, start, end in evidence}
    return _with(mention, evidence, **facts)
