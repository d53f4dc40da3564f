"""NUBes's sentences with their scopes, and what those tell of the mentions that the recognizers find in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Document, Kind, Mention
from rebotica.facts.context.features import NameMark
from rebotica.facts.context.outcomes import OUTCOMES
from rebotica.facts.context.words import WordClasses
from rebotica.formats.files import read_lines, read_text
from rebotica.text.folded import words_of
from rebotica.training.facts.lessons import Answer, LabelledNote

Span = tuple[int, int]
_STATUS_OF_CUE = {"Neg": "negated", "Unc": "possible"}
_ANY = frozenset(OUTCOMES)
_ENDED = frozenset(["past", "stopped", "held", "finished"])
_ALSO_ALLOWED = {
    "year": "past",
    "month": "past",
    "surgery": "past",
    "to_rule_out": "suspected",
    "no_known_allergy": "negated",
}
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_ENDING_CLASSES = frozenset(["resolved", "stop", "stop_taking", "leave", "no_longer"])


class NubesScope(NamedTuple):
    status: str
    start: int
    end: int
    cue: str = ""


ScopedSentence = tuple[Document, list[NubesScope]]


def related_spans(path: Path) -> tuple[dict[str, tuple[str, Span]], list[tuple[str, str, str]]]:
    """An .ann file's labelled spans by id, and its relations."""
    spans, relations = {}, []
    for line in read_lines(path):
        if line.startswith(("T", "R")):
            key, fields = line.split("\t")[:2]
            label, *rest = fields.replace(";", " ").split()
            if key.startswith("T"):
                spans[key] = (label, (int(rest[0]), int(rest[-1])))
            else:
                relations.append((label, rest[0].partition(":")[2], rest[1].partition(":")[2]))
    return spans, relations


def read_nubes(folder: Path) -> Iterator[ScopedSentence]:
    """Each line is a document, since none continues the one before it."""
    for path in sorted(folder.glob("*.ann")):
        spans, relations = related_spans(path)
        text, offset = read_text(path.with_suffix(".txt")), 0
        governed = [
            NubesScope(_STATUS_OF_CUE[spans[cue][0][:3]], *spans[scope][1], text[slice(*spans[cue][1])])
            for kind, cue, scope in relations
            if kind.endswith("Scope")
        ]
        for line in text.split("\n"):
            own = (scope for scope in governed if 0 <= scope.start - offset < len(line))
            scopes = [scope._replace(start=scope.start - offset, end=scope.end - offset) for scope in own]
            yield Document(path.stem, line), scopes
            offset += len(line) + 1


def scope_of(scopes: Iterable[NubesScope], mention: Mention) -> NubesScope | None:
    """The innermost at the mention's start, if one of the same status holds its end too."""
    scopes = sorted(scopes, key=lambda scope: scope.end - scope.start)
    first, last = (next((s for s in scopes if s.start <= at < s.end), None) for at in (mention.start, mention.end - 1))
    return first if first and last and first.status == last.status else None


def nubes_note(sentence: ScopedSentence, kinds: Sequence[Kind], classes: WordClasses) -> LabelledNote:
    """`kinds` are those of the sentence's mentions."""
    document, scopes = sentence
    said = _classes_in(document.text, classes)
    told = {outcome for name in said for outcome in classes.tells[classes.names.index(name)]}
    said |= {"year"} if _YEAR.search(document.text) else set()
    answers = []
    for mention, kind in zip(document.mentions, kinds, strict=True):
        scope = scope_of(scopes, mention)
        if scope:
            outcomes = _inside_scope(scope, kind, _classes_in(scope.cue, classes))
        else:
            outcomes = _outside_scopes(kind, told, said)
        answers.append(Answer(kind, outcomes, name_mark=NameMark.MEDICINE if mention.ingredients else NameMark.CODED))
    return LabelledNote(replace(document, tokens=(), sentences=()), answers)


def _classes_in(text: str, classes: WordClasses) -> set[str]:
    return set(classes.names_in(words_of(text)))


def _inside_scope(scope: NubesScope, kind: Kind, cue: set[str]) -> frozenset[str]:
    """NUBes also negates what has ceased, what is to be ruled out, and a test with a negative result."""
    if scope.status == "possible":
        return frozenset(["suspected"]) if kind == "finding" else _ANY
    if cue & _ENDING_CLASSES:
        return _ENDED | {"present"} if kind == "procedure" else _ENDED
    if kind == "finding":
        return frozenset(["negated", "suspected"] if "to_rule_out" in cue else ["negated"])
    return _ANY if kind == "substance" or "negative" in cue else frozenset(["negated", "planned"])


def _outside_scopes(kind: Kind, told: set[str], said: set[str]) -> frozenset[str]:
    """NUBes marks no other status, so any is allowed for which the sentence has a word."""
    if kind == "substance":
        return frozenset({"present"} | told & _ANY - {"negated", "suspected"})
    outcomes = {"present"} | told & {"past", "other_person", "planned", "conditional", "prevented"}
    outcomes |= {outcome for name, outcome in _ALSO_ALLOWED.items() if name in said}
    return frozenset(outcomes | {"planned"} if kind == "procedure" else outcomes)
