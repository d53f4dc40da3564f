"""The status of a disease, a symptom or a procedure. No other mention has a say in it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from rebotica.facts.rules import Cue, Rules
from rebotica.text.folded import WORD, Folded, without_stops

_WORD_OR_SIGN = re.compile(rf"{WORD}|\d+(?:[.,]\d+)?|\S")
_FARTHEST = 45
_LONGEST_ITEM = 7
_DESCRIBES = re.compile(
    r"(?:(?:y|e|i|,|su|una?|que|quien|no|se|le|es|era|fue|esta|ha|han|mayor|menor|[mp]atern\w+|herman\w+|[mp]adre) )*"
    r"(?:[:(,]|con |amb |sin |en |de (?:\d|primer)|de $|tambien|fallec|muri|exitus|diagnos|afect|tuvo|tiene|tenia|padec"
    r"|sufr|present|portador|operad|interven|lactante|gestante|\w+(?:ic|ns|os|or|ac)[oa]?s? |$)"
)
_DENYING_WORDS = frozenset(
    re.findall(r"\w+", "no ninguna ninguno niega nega se conocen conocidas conocidos refiere referidas presenta")
)
_ONLY_QUALIFIES = ("suge", "sugi", "sospech", "posible")
_TELLS_OUTCOME = ("que", "siendo", "donde", "mostr", "observ", "objetiv", "apreci", "evidenc", "confirm", "result")


class Marker(NamedTuple):
    """A cue at `words[first:stop]`."""

    cue: Cue
    first: int
    stop: int


class Wording:
    """A clause's words and signs, with the cues among them."""

    def __init__(self, text: str, rules: Rules) -> None:
        self.folded = Folded(text)
        matches = list(_WORD_OR_SIGN.finditer(self.folded.text))
        self.words = [without_stops(match[0]) for match in matches]
        self.starts = [match.start() for match in matches]
        self.ends = [match.end() for match in matches]
        self.markers = list(self._find_markers(rules))

    def _find_markers(self, rules: Rules) -> Iterator[Marker]:
        at = 0
        while at < len(self.words):
            stop, cue = rules.of_findings.longest(self.words, at) or (at + 1, None)
            if cue and cue.meaning != "ignore":
                yield Marker(cue, at, stop)
            at = stop

    def words_at(self, start: int, end: int) -> tuple[int, int]:
        """The first word and the stop of a span of the clause."""
        first = bisect_left(self.ends, self.folded.inward(start) + 1)
        return first, max(bisect_left(self.starts, self.folded.inward(end)), first + 1)

    def span_of(self, marker: Marker) -> tuple[int, int]:
        return self.folded.outward(self.starts[marker.first]), self.folded.outward(self.ends[marker.stop - 1])

    def between(self, marker: Marker, first: int, stop: int) -> list[str]:
        return self.words[marker.stop : first] if marker.stop <= first else self.words[stop : marker.first]


# Whether a cue's scope holds the words from `first` to `stop`.
ScopeTest = Callable[[Wording, Marker, int, int], bool]


def candidates(wording: Wording, first: int, stop: int, target: str) -> list[Marker]:
    """The cues that face the mention, the nearest first."""
    facing = []
    for marker in wording.markers:
        cue = marker.cue
        is_before = marker.stop <= first and cue.direction != "backward"
        is_after = marker.first >= stop and cue.direction != "forward"
        is_status = cue.meaning in ("negated", "possible", "past", "other_person")
        distance = first - marker.stop if is_before else marker.first - stop + 0.5
        if is_status and target in cue.applies_to and (is_before or is_after) and distance <= _FARTHEST:
            facing.append((distance, marker))
    return [marker for _, marker in sorted(facing, key=lambda pair: pair[0])]


def governing_cue(wording: Wording, first: int, stop: int, target: str, in_scope: ScopeTest) -> Marker | None:
    """A relative, or else the nearest cue whose scope holds the mention."""
    if answer := _denying_answer(wording, stop):
        return answer
    facing = sorted(candidates(wording, first, stop, target), key=lambda marker: marker.cue.meaning != "other_person")
    nearest = next((marker for marker in facing if in_scope(wording, marker, first, stop)), None)
    if nearest and wording.words[nearest.first].startswith(_ONLY_QUALIFIES):
        return _denial_of(wording, nearest) or nearest
    return nearest


def _denying_answer(wording: Wording, stop: int) -> Marker | None:
    """A form's `Alergias: no conocidas`, where the denial has no object of its own."""
    if wording.words[stop : stop + 1] != [":"]:
        return None
    answer = list(takewhile(str.isalpha, wording.words[stop + 1 : stop + 6]))
    if not answer or not _DENYING_WORDS.issuperset(answer):
        return None
    opening = (marker for marker in wording.markers if marker.first == stop + 1)
    return next((marker for marker in opening if marker.cue.meaning == "negated"), None)


def _denial_of(wording: Wording, doubt: Marker) -> Marker | None:
    """In `no hay signos sugestivos de A`, the doubt is itself denied."""
    for marker in wording.markers:
        if marker.cue.meaning == "negated" and 0 <= doubt.first - marker.stop <= _LONGEST_ITEM:
            between = wording.words[marker.stop : doubt.first]
            if all(word.isalpha() and word not in ("pero", "y") for word in between):
                return marker
    return None


def in_scope_by_rule(wording: Wording, marker: Marker, first: int, stop: int) -> bool:
    between = wording.between(marker, first, stop)
    is_relative = marker.cue.meaning == "other_person"
    if marker.first >= stop:
        return _reaches_back(wording, marker, between)
    if ";" in between or _leaves_brackets(between) or between[:1] == [","] * (not is_relative) != []:
        return False
    enders = ("stop",) if is_relative else ("stop", "present", "except", "link")
    ends = [other for other in wording.markers if marker.stop <= other.first < first and other.cue.meaning in enders]
    if any(is_relative or other.cue.meaning != "present" or other.first > marker.stop + 2 for other in ends):
        return False
    if is_relative:
        return is_description(between)
    if "finding" not in marker.cue.applies_to and marker.cue.meaning == "possible":
        ahead = wording.words[stop : stop + 8]
        if any(word.startswith(_TELLS_OUTCOME) for word in ahead) or len(between) > _LONGEST_ITEM:
            return False  # it was asked for, and done
    items = " ".join(between).split(",")
    if len(items) > 1:
        # A comma goes on with a list only where that ends in `ni` or `o`, or follows a verb of denial.
        rest = [*items[-1].split(), *wording.words[first : stop + 12]]
        is_list = "ni" in rest or "o" in rest or wording.words[marker.first].startswith(("nieg", "descart"))
        if not is_list or "no" in rest[:2] or "sin" in rest[:2]:
            return False
    last_item = re.split(r"\b(?:ni|o|y|e|u)\b", items[-1])[-1]
    longest = _LONGEST_ITEM if marker.cue.meaning != "past" else marker.cue.reach
    return len(last_item.split()) <= longest


def is_description(following: Sequence[str]) -> bool:
    """Whether the words after a relative describe them. In real notes most relatives only report, visit or decide."""
    return bool(_DESCRIBES.match("".join(f"{word} " for word in following[:8])))


def _leaves_brackets(between: list[str]) -> bool:
    return between.count(")") > between.count("(")


def _reaches_back(wording: Wording, marker: Marker, between: list[str]) -> bool:
    following = wording.words[marker.stop : marker.stop + 1]
    ends_item = not following or not following[0].isalpha() or following[0] in ("y", "con", "tras", "en", "por", "a")
    if marker.cue.direction == "both" and not ends_item:
        return False
    if marker.cue.reach == 0 and following and following[0].isalpha():
        return False
    words = [word for word in between if word.isalnum()]
    is_parted = ";" in between or ("," in between and between[-1] not in (",", "que", "ya"))
    return len(words) <= marker.cue.reach and not is_parted
