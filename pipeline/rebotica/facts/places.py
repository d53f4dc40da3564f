"""Where a mention stands: its section, its clause, and the line that announces its list."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

from rebotica.document import Clause, Document, Evidence, Mention, Section, changed
from rebotica.facts.headings import Headings
from rebotica.text.clauses import cut_clauses, split_clauses
from rebotica.text.lines import BULLET, LINE_BREAK, find_lines
from rebotica.text.sections import SectionFinder

_START = attrgetter("start")
_COLONS = (":", ":*", ":**", ":_", ":__")  # plain, and in Markdown
_LONGEST_LIST = 40
_MOST_INNER_SECTIONS = 8
_LONGEST_ORNAMENT = 8
_MOST_WORDS_OF_ITEM = 12


def lay_out(document: Document, headings: Headings) -> Document:
    """The document with its sections and clauses. A heading in mid-line starts a clause."""
    text, lines = document.text, find_lines(document.text)
    clauses = split_clauses(text, lines)
    sections = SectionFinder(text, lines, clauses, headings).sections()
    cuts = [section.start for section in sections if _follows_words(text, clauses, section.start)]
    return replace(document, sections=sections, clauses=cut_clauses(text, clauses, cuts) if cuts else clauses)


def _follows_words(text: str, clauses: Sequence[Clause], offset: int) -> bool:
    return any(map(str.isalpha, text[clauses[clause_number(clauses, offset)].start : offset]))


def place_mentions(document: Document, headings: Headings) -> Document:
    """The stage that adds the sections and clauses, and each mention's `section` and `sentence`."""
    document = lay_out(document, headings)
    if not document.clauses:
        return document
    places: dict[Clause, tuple[str, Evidence]] = {}
    mentions = []
    for mention in document.mentions:
        clause = clause_of(document, mention)
        if clause not in places:
            places[clause] = " ".join(document.text[clause.start : clause.end].split()), Evidence("sentence", *clause)
        sentence, of_sentence = places[clause]
        section = section_at(document.sections, mention.start) if document.sections else None
        evidence = [of_sentence, Evidence("section", section.start, section.heading_end)] if section else [of_sentence]
        mentions.append(with_facts(mention, evidence, {"section": section and section.kind, "sentence": sentence}))
    return replace(document, mentions=tuple(mentions))


def with_facts(mention: Mention, evidence: Sequence[Evidence], facts: Mapping[str, Any]) -> Mention:
    """The facts replace any that the mention had, with their evidence."""
    kept = [item for item in mention.evidence if item.fact not in facts] if mention.evidence else ()
    return changed(mention, evidence=(*kept, *evidence), **facts)


def section_at(sections: Sequence[Section], offset: int) -> Section | None:
    """The innermost. Only brief sections lie inside others, and few stand between two long ones."""
    stop = bisect_right(sections, offset, key=_START)
    for section in reversed(sections[max(stop - _MOST_INNER_SECTIONS, 0) : stop]):
        if offset < section.end:
            return section
    return None


def clause_number(clauses: Sequence[Clause], offset: int) -> int:
    return (bisect_right(clauses, offset, key=_START) or 1) - 1


def clause_of(document: Document, mention: Mention) -> Clause:
    """The clause that holds a mention, or all those that it runs through."""
    first = document.clauses[clause_number(document.clauses, mention.start)]
    if first.start <= mention.start and mention.end <= first.end:
        return first
    last = document.clauses[clause_number(document.clauses, mention.end - 1)]
    return Clause(min(first.start, mention.start), max(last.end, mention.end))


def has_heading(document: Document, clause: Clause) -> bool:
    following = bisect_left(document.sections, clause.start, key=_START)
    return following < len(document.sections) and document.sections[following].start < clause.end


def lead_in(document: Document, number: int) -> Clause | None:
    """The clause that ends in a colon above the list in which a clause stands: `Se suspenden:`."""
    text, clauses = document.text, document.clauses
    for earlier in range(number - 1, max(number - _LONGEST_LIST, -1), -1):
        end = clauses[earlier].end
        if text[end - 1] != "." and text.endswith(_COLONS, 0, end):
            is_parted = has_heading(document, Clause(end, clauses[number].end))
            return None if is_parted or not _is_one_list(text, clauses[earlier : number + 1]) else clauses[earlier]
    return None


def _is_one_list(text: str, clauses: Sequence[Clause]) -> bool:
    """Whether all that follows the first clause is listed under it: every line with its bullet, or else short items."""
    opening, *items = clauses
    own_bullet, bullet = _bullet(text, opening), _bullet(text, items[0])
    if own_bullet and own_bullet == bullet:
        return False
    if not bullet:
        return not any(_bullet(text, item) for item in items) and not any(_is_prose(text, item) for item in items[:-1])
    gaps = ((before.end, item) for before, item in pairwise(clauses))
    return all(_bullet(text, item) == bullet for end, item in gaps if LINE_BREAK.search(text, end, item.start))


def _bullet(text: str, clause: Clause) -> tuple[int, str] | None:
    """Its indent and sign, which all the items of a list share."""
    found = BULLET.match(text, *clause)
    if not found:
        return None
    before = text[max(clause.start - _LONGEST_ORNAMENT, 0) : clause.start]
    sign = found[0].strip()[0]
    return len(before) - len(before.rstrip(" \t")), "1" if sign.isalnum() else sign


def _is_prose(text: str, clause: Clause) -> bool:
    return text[clause.end - 1] == "." and len(text[clause.start : clause.end].split()) > _MOST_WORDS_OF_ITEM
