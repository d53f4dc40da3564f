"""The places in a note where a name may stand, before their context is weighed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rebotica.document import Document, Token
from rebotica.medicines.catalogue import Catalogue
from rebotica.medicines.medicine import BRAND, GENERIC, NETWORK, Medicine
from rebotica.medicines.spelling import plain, sound, sound_of, words_of
from rebotica.text.folding import CACHED_WORDS, FUNCTION_WORDS, RECENT_WORDS

_SHORTEST_GUESS = 6
_LONGEST_WORD = 40
_LONGEST_ACRONYM = 5
_MOST_TOKENS = 16
_LONGEST_ABBREVIATED = 4
_INSIDE_NAME = re.compile(r"[ \xa0]{0,2}(?:[-‐‑–/+][ \xa0]?)?|[ \xa0]?\r?\n|[·•.'’]")
_DOUBLE_L = re.compile(r"l[·•.]l[^\W\d_]", re.IGNORECASE)
_BEFORE_MORE = ("de", "De", "DE", "d")
_JOINED = re.compile(r" ?/ ?|-")


class Candidate(NamedTuple):
    start: int
    end: int
    senses: Sequence[Medicine]


class Scanner:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._stored = catalogue.stored
        self._may_start = lru_cache(2 * CACHED_WORDS)(self._may_start_name)
        self._read = lru_cache(RECENT_WORDS)(self._read_name)

    def __call__(self, document: Document) -> list[Candidate]:
        text, tokens = document.text, document.tokens
        # A name ends with its sentence, unless the splitter took the name's own dot for a full stop: Trop. I.
        cuts = [first for first, _ in document.sentences[1:] if tokens[first - 1].form != "."]
        stretches = (tokens[first:stop] for first, stop in pairwise([0, *cuts, len(tokens)]))
        return [name for stretch in stretches for name in self._names(text, stretch)]

    def _names(self, text: str, tokens: Sequence[Token]) -> list[Candidate]:
        """The longest name at each place, with its salt. The drugs of a fixed combination are one name."""
        found: list[Candidate] = []
        may_start = self._may_start
        for place in [place for place, token in enumerate(tokens) if may_start(token.form)]:
            if (found and tokens[place].start < found[-1].end) or self._leads_nowhere(tokens, place):
                continue
            if name := self._name_at(text, tokens, place):
                candidate = self._with_its_words(text, tokens, place, *name)
                if found and candidate.start < found[-1].end:
                    found.pop()
                found.append(candidate)
                self._join_last(text, found)
        return found

    def _may_start_name(self, form: str) -> bool:
        if not form[0].isalnum() or len(form) > _LONGEST_WORD:
            return False
        key = plain(form)
        if key in FUNCTION_WORDS and not form.isupper():
            return key == "al"  # al·lopurinol
        if key in self._stored.entries or sound(form) in self._stored.openings:
            return True
        if key in self._stored.ordinary_words or not form.isalpha():
            return False
        may_be_cut = key.endswith("l")  # by Catalan's raised dot
        return may_be_cut or bool(self._read(form)[0])

    def _leads_nowhere(self, tokens: Sequence[Token], place: int) -> bool:
        """A quick way out for the many common words that are only the start of some name."""
        first, second = tokens[place].form, tokens[min(place + 1, len(tokens) - 1)].form
        if first == "mg":
            return True
        if self._read(first)[0] or second in _BEFORE_MORE or not second[0].isalnum():
            return False
        spelt, stored = sound(first) + sound(second), self._stored
        is_known = spelt in stored.openings or spelt in stored.sounds or plain(first) + plain(second) in stored.entries
        return not is_known and not plain(second).endswith("l")

    def _name_at(self, text: str, tokens: Sequence[Token], first: int) -> tuple[int, Sequence[Medicine]] | None:
        """The place of its last token, and its senses."""
        start, longest = tokens[first].start, None
        for last in _word_ends(text, tokens, first):
            senses, may_go_on = self._read(text[start : tokens[last].end])
            if senses and not _is_part_of_code(tokens, first, last):
                longest = last, senses
            if not may_go_on:
                break
        return longest

    def _read_name(self, name: str) -> tuple[Sequence[Medicine], bool]:
        """Its senses, and whether a longer name starts with it."""
        words = words_of(name)
        if not words:
            return (), False
        senses = self._catalogue.listed(name, words)
        if not senses and len(words) == 1 and len(name) >= _SHORTEST_GUESS:
            senses = list(filter(None, [self._catalogue.guessed(words[0])]))
        may_go_on = sound_of(words) in self._stored.openings or (len(words) > 1 and plain(words[-1]) in ("de", "d"))
        return [sense for sense in senses if sense.needs != NETWORK], may_go_on

    def _with_its_words(
        self, text: str, tokens: Sequence[Token], first: int, last: int, senses: Sequence[Medicine]
    ) -> Candidate:
        """Sulfato de morfina, naproxeno sódico, Adalat Oros, Lp(a)."""
        kinds, wording, salts = {sense.kind for sense in senses}, self._stored.wording, self._catalogue.salts
        start, end = tokens[first].start, tokens[last].end
        if kinds == {GENERIC} and first >= 2 and tokens[first - 1].form.lower() == "de":
            start = tokens[first - 2].start if salts.is_anion(tokens[first - 2].form) else start
        if last + 1 < len(tokens) and text[end : tokens[last + 1].start] == " ":
            word = plain(tokens[last + 1].form)
            is_salt = kinds == {GENERIC} and salts.is_salt(word) and word not in wording.metals and word != "base"
            if is_salt or (kinds == {BRAND} and word in wording.brand_endings):
                end = tokens[last + 1].end
        if "(" in text[start:end]:
            end += text.startswith(")", end)
        return Candidate(start, end, senses)

    def _join_last(self, text: str, found: list[Candidate]) -> None:
        for count in (2, 3):
            parts = found[-count:]
            gaps = [text[one.end : other.start] for one, other in pairwise(parts)]
            if len(parts) < count or not all(map(_JOINED.fullmatch, gaps)):
                return
            drugs = [next((sense for sense in part.senses if sense.is_drug), part.senses[0]) for part in parts]
            if self._catalogue.is_sold_together(drugs) and any(part.senses[0].is_drug for part in parts):
                found[-count:] = [Candidate(parts[0].start, parts[-1].end, [self._catalogue.combination(drugs)])]
                return


def _word_ends(text: str, tokens: Sequence[Token], first: int) -> Iterator[int]:
    """The places of the words that one name could run through."""
    previous = None
    for place in range(first, min(first + _MOST_TOKENS, len(tokens))):
        token = tokens[place]
        if not token.form[0].isalnum():
            continue
        if previous and not _is_inside_name(text, previous, token) and not _ends_in_dot(text, previous, token):
            return
        previous = token
        if not _DOUBLE_L.match(text, token.end - 1):
            yield place


def _is_inside_name(text: str, word: Token, following: Token) -> bool:
    """A bracket is, only around a letter: Lp(a)."""
    gap = text[word.end : following.start]
    is_bracket = gap.strip() == "(" and len(following.form) == 1
    return is_bracket or bool(_INSIDE_NAME.fullmatch(gap)) or (gap == "," and following.form.isdecimal())


def _ends_in_dot(text: str, word: Token, following: Token) -> bool:
    """Ác. úrico, vit. D."""
    is_short = len(word.form) <= _LONGEST_ABBREVIATED and word.form.isalpha()
    return is_short and text[word.end : following.start] == ". " and not following.form.isdecimal()


def _is_part_of_code(tokens: Sequence[Token], first: int, last: int) -> bool:
    """CK7, pT4N1, and the insulin of anti-insulina."""
    if first >= 2 and tokens[first].glued and plain(tokens[first - 2].form) == "anti":
        return True
    if first and tokens[first].glued and tokens[first - 1].form[0].isalnum():
        return True
    is_short = tokens[last].end - tokens[first].start < _LONGEST_ACRONYM
    return is_short and last + 1 < len(tokens) and tokens[last + 1].glued and tokens[last + 1].form[0].isalnum()
