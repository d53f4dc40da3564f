"""The places in a note where a name may stand, before their context is weighed."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

from rebotica.abbreviations.inventory import ANALYTE, DRUG, SUBSTANCE_KINDS, Needs
from rebotica.abbreviations.senses import chosen_sense
from rebotica.document import Document, ShortForm, Token
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.choosing import PossibleName
from rebotica.medicines.medicine import BRAND, GENERIC, Medicine
from rebotica.medicines.spelling import OF, plain, sound, sound_of, sounds_as_plain, words_of
from rebotica.text.folding import CACHED_WORDS, FUNCTION_WORDS, RECENT_WORDS
from rebotica.text.phrase_index import WordFilter, is_inside_word

_SHORTEST_GUESS = 6
_LONGEST_WORD = 40
_LONGEST_ACRONYM = 5
_MOST_TOKENS = 16
_LONGEST_ABBREVIATED = 4
_INSIDE_NAME = re.compile(r"\s*(?:[-‐‑–/+][ \xa0]?)?|[·•.'’]")
_DOUBLE_L = re.compile(r"l[·•.]l[^\W\d_]", re.IGNORECASE)
_RAISED_DOT = re.compile(r"[·•.](?<=[lL].)[lL][^\W\d_]")
_INNER_SIGNS = frozenset("-‐‑–/+·•.,'’(")
_IS_OF = re.compile(rf"{OF}\b|{OF[0]}['’]", re.IGNORECASE)
_JOINED = re.compile(r" ?/ ?|-")


class NameScanner:
    def __init__(self, catalogue: MedicineCatalogue) -> None:
        self._catalogue, self._stored = catalogue, catalogue.stored
        self._starts = WordFilter(self._may_start_name)
        self._senses = lru_cache(RECENT_WORDS)(self._senses_of_name)
        self._leads_nowhere = lru_cache(CACHED_WORDS)(self._opens_no_name)
        self._prose_endings = tuple(catalogue.words.prose_endings)
        self._sound = lru_cache(CACHED_WORDS)(lambda word: sound_of(words_of(word)))

    def __call__(self, document: Document) -> list[PossibleName]:
        """The longest name at each place, with its salt. The drugs of a fixed combination are one name."""
        text, tokens = document.text, document.tokens
        forms = {_place_of(tokens, form.start): form for form in document.short_forms if _may_be_substance(form)}
        # Catalan's raised dot cuts a word in two: al·lopurinol.
        cut_words = (_place_of(tokens, cut.start() - 1) for cut in _RAISED_DOT.finditer(text) if tokens)
        starts = {*self._starts.places(tokens), *cut_words}
        # A name ends with its sentence, unless the splitter took the name's own dot for a full stop: Trop. I.
        stops = [*(first for first, _ in document.sentences[1:] if tokens[first - 1].form != "."), len(tokens)]
        found: list[PossibleName] = []
        for first in sorted(starts.union(forms)):
            if found and tokens[first].start < found[-1].end:
                continue
            stop = stops[bisect_right(stops, first)]
            name = self._listed_at(text, tokens, first, stop) if first in starts else None
            form = forms.get(first)
            if form and not (name and name.end > form.end):
                name = self._of_short_form(text, form, name)
            if name:
                if found and name.start < found[-1].end:
                    found.pop()
                found.append(name)
                self._join_last(text, found)
        return found

    def _of_short_form(self, text: str, form: ShortForm, listed: PossibleName | None) -> PossibleName | None:
        """The sense that was chosen for it decides. `listed` is what the same letters are in our own tables."""
        chosen = chosen_sense(form)
        if (chosen and chosen.kind not in SUBSTANCE_KINDS) or _is_after_prefix(text, form.start):
            return None
        if not chosen or chosen.kind not in (DRUG, ANALYTE) or (listed and not chosen.is_backed):
            return listed
        senses = [sense for sense in self._catalogue.senses_of(chosen) if sense.needs != Needs.RECOGNIZER]
        return PossibleName(form.start, form.end, senses) if senses else None

    def _may_start_name(self, form: str) -> bool:
        if not form[0].isalnum() or len(form) > _LONGEST_WORD:
            return False
        key = plain(form)
        if key in FUNCTION_WORDS and not form.isupper():
            return False
        is_ordinary, opening_words = key in self._stored.ordinary_words, self._stored.opening_words
        if is_ordinary and opening_words and sounds_as_plain(form, key):
            return key in opening_words
        if key in self._stored.entries or sound(form) in self._stored.openings:
            return True
        if is_ordinary or not form.isalpha() or key.endswith(self._prose_endings):
            return False
        return bool(self._senses(form))

    def _opens_no_name(self, word: str, following: str) -> bool:
        """A quick way out for the many common words that are only the start of some name."""
        if self._senses(word) or following.lower() in (OF, OF[0]) or following in _INNER_SIGNS:
            return False
        if not following[0].isalnum():
            return True
        stored, both = self._stored, self._sound(word) + self._sound(following)
        is_name = both in stored.sounds or plain(word) + plain(following) in stored.entries
        return not (is_name or both in stored.openings or plain(following).endswith("l"))

    def _listed_at(self, text: str, tokens: Sequence[Token], first: int, stop: int) -> PossibleName | None:
        if self._leads_nowhere(tokens[first].form, tokens[min(first + 1, stop - 1)].form):
            return None
        start = tokens[first].start
        for last in reversed(self._ends(text, tokens, first, stop)):
            if (senses := self._senses(text[start : tokens[last].end])) and not _is_part_of_code(
                text, tokens, first, last
            ):
                return self._with_its_words(text, tokens, first, last, stop, senses)
        return None

    def _ends(self, text: str, tokens: Sequence[Token], first: int, stop: int) -> list[int]:
        """The places at which a name could end: each word but 'de', for as long as their sounds open some name."""
        ends: list[int] = []
        start, opening = tokens[first].start, ""
        for last in _word_ends(text, tokens, first, stop):
            word, start = text[start : tokens[last].end], tokens[last].end
            if not ends or not _IS_OF.match(text, tokens[last].start):
                ends.append(last)
                if (opening := opening + self._sound(word)) not in self._stored.openings:
                    break
        return ends

    def _senses_of_name(self, name: str) -> Sequence[Medicine]:
        words = words_of(name)
        senses = self._catalogue.listed(name, words) if words else []
        if not senses and len(words) == 1 and len(name) >= _SHORTEST_GUESS:
            senses = list(filter(None, [self._catalogue.guessed(words[0])]))
        return [sense for sense in senses if sense.needs != Needs.RECOGNIZER]

    def _with_its_words(
        self, text: str, tokens: Sequence[Token], first: int, last: int, stop: int, senses: Sequence[Medicine]
    ) -> PossibleName:
        """The name with its salt, its brand's ending or its bracket: sulfato de morfina, Adalat Oros, Lp(a)."""
        kinds, salts = {sense.kind for sense in senses}, self._catalogue.salts
        start, end = tokens[first].start, tokens[last].end
        if kinds == {GENERIC} and first >= 2 and tokens[first - 1].form.lower() == OF:
            start = tokens[first - 2].start if salts.is_anion(tokens[first - 2].form) else start
        if last + 1 < stop and not tokens[last + 1].glued and self._ends_name(plain(tokens[last + 1].form), kinds):
            end = tokens[last + 1].end
        if "(" in text[start:end]:
            end += text.startswith(")", end)
        return PossibleName(start, end, senses)

    def _ends_name(self, word: str, kinds: set[str]) -> bool:
        if kinds == {GENERIC}:
            return self._catalogue.salts.is_salt(word) and word not in self._catalogue.words.metals and word != "base"
        return kinds == {BRAND} and word in self._catalogue.words.brand_endings

    def _join_last(self, text: str, found: list[PossibleName]) -> None:
        for count in (2, 3):
            parts = found[-count:]
            if len(parts) < count or not all(_JOINED.fullmatch(text, a.end, b.start) for a, b in pairwise(parts)):
                return
            drugs = [next((sense for sense in part.senses if sense.is_drug), part.senses[0]) for part in parts]
            if self._catalogue.is_sold_together(drugs) and any(part.senses[0].is_drug for part in parts):
                named = tuple(each for part in parts for each in part.parts or [part])
                found[-count:] = [
                    PossibleName(parts[0].start, parts[-1].end, [self._catalogue.combination(drugs)], named)
                ]
                return


def _place_of(tokens: Sequence[Token], offset: int) -> int:
    """The place of the token that holds the character."""
    return max(bisect_right(tokens, offset, key=attrgetter("start")) - 1, 0)


def _may_be_substance(form: ShortForm) -> bool:
    return any(sense.kind in SUBSTANCE_KINDS for sense in form.senses)


def _word_ends(text: str, tokens: Sequence[Token], first: int, stop: int) -> Iterator[int]:
    """The places of the words that one name could run through."""
    previous = None
    for place in range(first, min(first + _MOST_TOKENS, stop)):
        token = tokens[place]
        if not token.form[0].isalnum():
            continue
        if previous and not _is_inside_name(text, previous, token) and not _ends_in_dot(text, previous, token):
            return
        previous = token
        if not _DOUBLE_L.match(text, token.end - 1):
            yield place


def _is_inside_name(text: str, word: Token, following: Token) -> bool:
    """Whether what parts two words may stand inside a name. A bracket may only around a letter: Lp(a)."""
    gap = text[word.end : following.start]
    is_bracket = gap.strip() == "(" and len(following.form) == 1 and text.startswith(")", following.end)
    return is_bracket or bool(_INSIDE_NAME.fullmatch(gap)) or (gap == "," and following.form.isdecimal())


def _ends_in_dot(text: str, word: Token, following: Token) -> bool:
    """True of the first word of 'ác. úrico' and of 'vit. D'."""
    is_short = len(word.form) <= _LONGEST_ABBREVIATED and word.form.isalpha()
    return is_short and text[word.end : following.start] == ". " and not following.form.isdecimal()


def _is_part_of_code(text: str, tokens: Sequence[Token], first: int, last: int) -> bool:
    """True of the CK of CK7, the T4 of pT4N1, and the insulin of anti-insulina."""
    if is_inside_word(tokens, first) or _is_after_prefix(text, tokens[first].start):
        return True
    is_short = tokens[last].end - tokens[first].start < _LONGEST_ACRONYM
    return is_short and last + 1 < len(tokens) and is_inside_word(tokens, last + 1)


def _is_after_prefix(text: str, start: int) -> bool:
    return text[max(start - 5, 0) : start].lower() == "anti-"
