"""What a note says of its drugs as a whole, which no mention's status tells and a patient's record needs.

The stage leaves it in `Document.directions`, since a record reads no text. A direction is about one of three things:

- **The note.** It is a `discharge`, `ward` or `emergency` note; it says `rest_unchanged` (resto igual), `usual_goes_on`
  (su medicación de siempre) or `nothing_taken`; or it names a `group` of drugs in everyday words (su inhalador).
- **A list**, over whose items it reaches: a `home_list`, `complete_list`, `discharge_list`, `ward_list` or `orders`.
- **A mention.** It is an `item` of a list, or `started`, `switched_to`, `continued`, `resumed`, `redosed`, `tapered`,
  `given` on the spot, `bygone`, `for_the_stay` or `unneeded`; `infused`, `swapped`, `lasting`, `preventive` or
  `for_now` (hasta la revisión). After its duration it `goes_on`, or `returns` to its dose. A clause may be `ruled_out`.
  A later sentence may say that it is `stopped` (Se lo retiro), an `allergen`, or an allergy that is `withdrawn`.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, compress, count, groupby
from typing import Literal, NamedTuple

from pydantic import BaseModel

from rebotica.document import Clause, Direction, Document, Mention
from rebotica.text.folded import words_of
from rebotica.text.folding import CACHED_WORDS, fold
from rebotica.text.phrase_index import PhraseIndex, spellings

# Where a cue acts: in the note's title or anywhere in the note; on the list that it opens or closes; on the drugs that
# it stands before or after; on all of its clause; or on the last drug or allergen that an earlier sentence named.
CuePlace = Literal["title", "note", "list", "list_end", "before", "after", "clause", "last_drug", "last_allergen"]
_IN_TITLE = frozenset(["title"])
_ANYWHERE = frozenset(["note", "list", "group", "clause", "last_drug", "last_allergen"])
_BESIDE_DRUGS = _ANYWHERE | {"before", "after", "list_end"}
_LIST_OF_SECTION = {"home_medication": "home_list", "treatment": "orders", "plan": "orders"}
# Of the settings that a note's words suggest, the first here is taken.
_SETTINGS = ("discharge", "ward", "emergency")
_TITLE_WORDS = 12
_REACH_BEFORE, _REACH_AFTER = 6, 14
_WORDS_BEFORE_ITEM = 4
_SHORTEST_RUN = 3
_CLAUSES_BACK = 2  # how far a pronoun may stand from its drug
_SEPARATORS = frozenset(":;,+-*•·–—|/)>=.")
_LONGEST_QUOTE = 300


class OrderCue(BaseModel):
    kind: str
    place: CuePlace
    phrases: list[str]


class ListWords(BaseModel):
    """`groups` gives the phrases for each group of drugs, whose ATC groups are joined by +."""

    word_sets: dict[str, list[str]]
    cues: list[OrderCue]
    groups: dict[str, list[str]]


class _Hit(NamedTuple):
    """A cue at `words[first:stop]` of its clause."""

    kind: str
    first: int
    stop: int


class _Placed(NamedTuple):
    """A mention at `words[first:stop]` of its clause."""

    mention: Mention
    first: int
    stop: int


class _ReadClause(NamedTuple):
    clause: Clause
    words: list[str]
    starts: list[int]
    hits: dict[str, list[_Hit]]  # by their place
    drugs: list[_Placed]


class _CueIndex:
    """The cues of each place. A clause is searched only for those of which it has the rarest word."""

    def __init__(self, cues: Iterable[tuple[str, str, list[str]]], sets: Mapping[str, frozenset[str]]) -> None:
        self._cues: dict[str, PhraseIndex[str]] = defaultdict(PhraseIndex)
        self._rare_words: dict[str, PhraseIndex[str]] = defaultdict(PhraseIndex)
        self._places_of = lru_cache(CACHED_WORDS)(self._places_with)
        for place, kind, phrases in cues:
            for slots in (slots for phrase in phrases for slots in spellings(phrase, sets)):
                self._cues[place].add(slots, kind)
                # Short words are the common ones.
                self._rare_words[place].add((max(slots, key=lambda slot: min(map(len, slot))),), kind)

    def hits(self, words: Sequence[str], places: frozenset[str]) -> dict[str, list[_Hit]]:
        """Of each place's cues, the longest that do not overlap."""
        hits: dict[str, list[_Hit]] = defaultdict(list)
        for place in places.intersection(chain.from_iterable(map(self._places_of, words))):
            index, found = self._cues[place], hits[place]
            for at in compress(count(), map(index.may_start, words)):
                if (not found or found[-1].stop <= at) and (match := index.longest(words, at)):
                    found.append(_Hit(match[1], at, match[0]))
        return hits

    def _places_with(self, word: str) -> tuple[str, ...]:
        return tuple(place for place, index in self._rare_words.items() if index.may_start(word))


class ListReader:
    def __init__(self, words: ListWords) -> None:
        self._sets = {name: frozenset(members) for name, members in words.word_sets.items()}
        cues: list[tuple[str, str, list[str]]] = [(cue.place, cue.kind, cue.phrases) for cue in words.cues]
        self._index = _CueIndex(cues + [("group", atc, phrases) for atc, phrases in words.groups.items()], self._sets)

    def __call__(self, document: Document) -> Document:
        clauses = list(self._read(document))
        directions = [*self._of_note(document, clauses), *self._lists(document, clauses), *_runs(document, clauses)]
        for clause in clauses:
            directions += self._of_drugs(clause)
        directions += self._of_earlier_mentions(document, clauses)
        directions += _of_whole_clauses(clauses)
        return replace(document, directions=tuple(directions))

    def _read(self, document: Document) -> Iterator[_ReadClause]:
        starts = [token.start for token in document.tokens]
        words = [fold(token.form) for token in document.tokens]
        drugs = sorted((m for m in document.mentions if m.role in ("medication", "allergen")), key=lambda m: m.start)
        drug_starts = [mention.start for mention in drugs]
        for clause in document.clauses:
            first, stop = bisect_left(starts, clause.start), bisect_left(starts, clause.end)
            own_words, own_starts = words[first:stop], starts[first:stop]
            placed = [
                _Placed(
                    mention, max(bisect_right(own_starts, mention.start) - 1, 0), bisect_left(own_starts, mention.end)
                )
                for mention in drugs[bisect_left(drug_starts, clause.start) : bisect_left(drug_starts, clause.end)]
            ]
            hits = self._index.hits(own_words, _BESIDE_DRUGS if placed else _ANYWHERE)
            yield _ReadClause(clause, own_words, own_starts, hits, placed)

    def _of_note(self, document: Document, clauses: Sequence[_ReadClause]) -> Iterator[Direction]:
        said = [(hit, clause) for clause in clauses for hit in clause.hits["note"] if not self._is_denied(hit, clause)]
        titled = self._title_kinds(clauses)
        # A clinic's note may tell of an admission or a discharge, and a title outweighs what the body tells.
        settings = titled & ({"discharge"} if "outpatient" in titled else {"discharge", "ward"})
        if not settings and "outpatient" not in titled:
            settings = titled | {hit.kind for hit, _ in said}
        if setting := next((kind for kind in _SETTINGS if kind in settings), None):
            yield _quoting(setting, clauses[0].clause, document)
        if "emergency" in titled and setting != "emergency":
            yield _quoting("emergency", clauses[0].clause, document)
        yield from (_quoting(hit.kind, read.clause, document) for hit, read in said if hit.kind not in _SETTINGS)
        for read in clauses:
            for hit in read.hits["group"]:
                start, last = read.starts[hit.first], hit.stop - 1
                yield Direction("group", start, read.starts[last] + len(read.words[last]), hit.kind)

    def _title_kinds(self, clauses: Sequence[_ReadClause]) -> set[str]:
        """The title is the note's first clauses, as long as they are short and name no drug."""
        words: list[str] = []
        for read in clauses[:3]:
            if len(words) + len(read.words) > _TITLE_WORDS or read.drugs:
                words = words or read.words[:3]
                break
            words += read.words
        return {hit.kind for hit in self._index.hits(words, _IN_TITLE)["title"]}

    def _is_denied(self, hit: _Hit, read: _ReadClause) -> bool:
        return not self._sets["denial"].isdisjoint(read.words[max(hit.first - 1, 0) : hit.first])

    def _lists(self, document: Document, clauses: Sequence[_ReadClause]) -> Iterator[Direction]:
        for section in document.sections:
            if kind := _LIST_OF_SECTION.get(section.kind):
                yield Direction(kind, section.start, section.end, document.text[section.start : section.heading_end])
        for number, read in enumerate(clauses):
            for hit in read.hits["list"][:1]:
                if _leads_in(hit, read) and not self._is_denied(hit, read):
                    start, end = read.starts[hit.first], _end_of_items(clauses, number)
                    yield _quoting(hit.kind, read.clause, document)._replace(start=start, end=end)
            for hit in read.hits["list_end"][:1]:
                yield _quoting(hit.kind, read.clause, document)

    def _of_drugs(self, read: _ReadClause) -> Iterator[Direction]:
        if not read.drugs:
            return
        kinds: list[set[str]] = [set() for _ in read.drugs]
        is_item = [self._heads_item(read, drug) for drug in read.drugs]
        cues = read.hits["before"]
        cue_stops = [cue.stop for cue in cues]
        for number, drug in enumerate(read.drugs):
            if is_item[number]:
                kinds[number].add("item")
            if not self._sets["infused"].isdisjoint(
                words_of(f"{drug.mention.route or ''} {drug.mention.frequency or ''}")
            ):
                kinds[number].add("infused")
            if not (nearest := bisect_right(cue_stops, drug.first)):
                continue
            cue = cues[nearest - 1]
            is_first = number == 0 or read.drugs[number - 1].first < cue.first
            is_near = drug.first - cue.stop <= _REACH_BEFORE
            if is_near if is_first else is_item[number] and cue.kind in kinds[number - 1]:
                kinds[number].add(cue.kind)
        self._add_following_cues(read, kinds)
        for drug, own in zip(read.drugs, kinds, strict=True):
            yield from (Direction(kind, drug.mention.start, drug.mention.end) for kind in sorted(own))

    def _add_following_cues(self, read: _ReadClause, kinds: Sequence[set[str]]) -> None:
        """In `Tamsulosina y alprazolam igual`, the cue is of both drugs."""
        stops = [drug.stop for drug in read.drugs]
        leading = {hit.first for hit in read.hits["before"]}
        for cue in read.hits["after"]:
            following = bisect_right(stops, cue.first)
            leads_next = cue.first in leading and following < len(stops) and read.drugs[following].first - cue.stop < 3
            number = following - 1
            if number < 0 or leads_next or cue.first - stops[number] > _REACH_AFTER:
                continue
            kinds[number].add(cue.kind)
            while number and self._are_joined(read, read.drugs[number - 1], read.drugs[number]):
                number -= 1
                kinds[number].add(cue.kind)

    def _are_joined(self, read: _ReadClause, left: _Placed, right: _Placed) -> bool:
        between = read.words[left.stop : right.first]
        return all(word == "," or word in self._sets["joiner"] or word in self._sets["article"] for word in between)

    def _heads_item(self, read: _ReadClause, drug: _Placed) -> bool:
        """Whether the drug opens its clause or follows a comma or `y`, unlike that of `tos por enalapril`."""
        at = drug.first
        if at and read.words[at - 1] in self._sets["article"]:
            at -= 1
        before = read.words[at - 1] if at else ":"
        is_joined = before in self._sets["joiner"] and before not in self._sets["preposition"]
        return is_joined or before in _SEPARATORS or not (before.isalpha() or before == "(")

    def _of_earlier_mentions(self, document: Document, clauses: Sequence[_ReadClause]) -> Iterator[Direction]:
        last_allergen = None
        for number, read in enumerate(clauses):
            earlier = (each.drugs for each in reversed(clauses[max(number - _CLAUSES_BACK, 0) : number]))
            before = next(filter(None, earlier), [])
            for hit in read.hits["last_drug"]:
                drugs = [drug for drug in read.drugs if drug.stop <= hit.first]
                # That a drug is stopped in its own sentence is its status.
                named = _likeliest(drugs or before) if hit.kind != "stopped" or not drugs else None
                if named and self._has_no_object(hit, read) and not self._is_denied(hit, read):
                    yield _quoting(hit.kind, read.clause, document)._replace(start=named.start, end=named.end)
            allergens = [drug.mention for drug in read.drugs if drug.mention.role == "allergen"]
            for hit in read.hits["last_allergen"]:
                if last_allergen and not read.drugs and not self._is_denied(hit, read):
                    quoted = _quoting(hit.kind, read.clause, document)
                    yield quoted._replace(start=last_allergen.start, end=last_allergen.end)
            last_allergen = allergens[-1] if allergens else last_allergen

    def _has_no_object(self, hit: _Hit, read: _ReadClause) -> bool:
        """`Se retira para siempre` has none, unlike `Se retira la sonda`."""
        following = read.words[hit.stop] if hit.stop < len(read.words) else "."
        is_drug_near = any(0 <= drug.first - hit.stop <= _WORDS_BEFORE_ITEM for drug in read.drugs)
        if following in self._sets["joiner"] or following in (",", ";", "."):
            return True
        return following in self._sets["adverb"] and not is_drug_near


def _quoting(kind: str, clause: Clause, document: Document) -> Direction:
    words = document.text[clause.start : min(clause.end, clause.start + _LONGEST_QUOTE)]
    return Direction(kind, clause.start, clause.end, " ".join(words.split()))


def _runs(document: Document, clauses: Sequence[_ReadClause]) -> Iterator[Direction]:
    """Lines that each open with a drug and its dose are a list, whatever stands above them."""
    for is_item, numbers in groupby(range(len(clauses)), lambda number: _is_prescription(clauses[number])):
        run = list(numbers)
        above = clauses[max(run[0] - 1, 0)]
        has_lead_in = is_item and above.words[-1:] == [":"]
        if is_item and sum(len(clauses[number].drugs) for number in run) >= _SHORTEST_RUN - has_lead_in:
            first = above if has_lead_in else clauses[run[0]]
            yield _quoting("orders", first.clause, document)._replace(end=clauses[run[-1]].clause.end)


def _is_prescription(read: _ReadClause) -> bool:
    return _opens_with_drug(read) and bool(read.drugs[0].mention.dose or read.drugs[0].mention.frequency)


def _opens_with_drug(read: _ReadClause) -> bool:
    return bool(read.drugs) and not any(map(str.isalpha, read.words[: read.drugs[0].first]))


def _leads_in(hit: _Hit, read: _ReadClause) -> bool:
    """A drug follows the words, or they are a heading. `Al alta: 65 kg, TA 126/70` opens no list,
    and nor does `Toma solo medio comprimido de furosemida`.
    """
    following = next((drug.first for drug in read.drugs if drug.first >= hit.stop), None)
    if following is None:
        return read.words[-1] == ":" or (not read.drugs and len(read.words) - hit.stop <= _WORDS_BEFORE_ITEM)
    return sum(map(str.isalpha, read.words[hit.stop : following])) <= 1 or ":" in read.words[hit.stop - 1 : following]


def _end_of_items(clauses: Sequence[_ReadClause], lead_in: int) -> int:
    """A list goes on while its clauses open with a drug. It may pass over one that does not.

    A list of several drugs in the sentence of its lead-in ends with that sentence.
    """
    end, passed_over = clauses[lead_in].clause.end, 0
    for number in range(lead_in + 1, len(clauses)):
        read = clauses[number]
        if read.hits["list"] or passed_over > 1 or len(clauses[lead_in].drugs) > 1:
            break
        if _opens_with_drug(read):
            end, passed_over = read.clause.end, 0
        else:
            passed_over += 1
    return end


def _likeliest(drugs: Sequence[_Placed]) -> Mention | None:
    """The drug that a pronoun stands for: one that did harm, or the only one."""
    medications = [drug.mention for drug in drugs if drug.mention.role == "medication"]
    harmful = [mention for mention in medications if mention.adverse_effect] or medications
    return harmful[0] if len(harmful) == 1 else None


def _of_whole_clauses(clauses: Sequence[_ReadClause]) -> Iterator[Direction]:
    for read in clauses:
        for kind in sorted({hit.kind for hit in read.hits["clause"]}):
            spans = [read.clause] if kind == "ruled_out" else [(d.mention.start, d.mention.end) for d in read.drugs]
            yield from (Direction(kind, *span) for span in spans)
