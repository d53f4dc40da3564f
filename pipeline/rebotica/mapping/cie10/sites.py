"""The words near a name that decide its code, such as the site and side of 'artrosis de rodilla derecha'."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rebotica.abbreviations.senses import chosen_sense, short_form_at
from rebotica.document import Document
from rebotica.linking.clinical.senses import plain_words, spelling_of
from rebotica.mapping.cie10.stored import Refinement
from rebotica.mapping.reading import BODY, MODIFIER, PREPOSITION, SIDES, SenseReader
from rebotica.text.folding import FUNCTION_WORDS, RECENT_WORDS

# A single line break may be a wrap, but as often parts the items of a list, so a site never crosses one.
_NEXT_WORD = re.compile(r"[^\S\r\n]+([^\W\d_]+)(?![\w:])")
_MOST_WORDS = 7
# Other modifiers may open what comes next, as in 'secundaria a' and 'grado 2'.
_LAST_MODIFIERS = frozenset((*SIDES, "acute", "chronic"))
_JOINING, _NAMING = "joining", "naming"


class Site(NamedTuple):
    """`words` have their short forms spelt out, and are empty if no site follows."""

    end: int
    words: str = ""


class SiteReader:
    def __init__(self, reader: SenseReader) -> None:
        self._reader = reader
        self._role = lru_cache(RECENT_WORDS)(self._role_afresh)

    def after(self, document: Document, end: int) -> Site:
        words: list[str] = []
        site = Site(end)
        while len(words) < _MOST_WORDS and (found := _NEXT_WORD.match(document.text, end)):
            words.append(found[1] if found[1].islower() else _spelt_out(document, found))
            if not (role := self._role(words[-1])):
                break
            end = found.end()
            site = Site(end, " ".join(words)) if role == _NAMING else site
        return site

    def _role_afresh(self, written: str) -> str:
        words = plain_words(written)
        senses = self._reader.senses.of_words(words)
        kinds = set(map(self._reader.kinds.get, senses))
        if kinds <= {PREPOSITION}:
            return _JOINING if FUNCTION_WORDS.issuperset(words) else ""
        if not kinds <= {BODY, MODIFIER, PREPOSITION}:
            return ""
        return _NAMING if BODY in kinds or not _LAST_MODIFIERS.isdisjoint(senses) else _JOINING


def refining_words(refinements: Sequence[Refinement], code: str, sentence: str) -> str:
    """What the sentence adds to a mention with this code: the side, if it names one eye only."""
    fitting = [refinement for refinement in refinements if code.startswith(refinement.codes)]
    if not fitting:
        return ""
    spelling = f" {spelling_of(sentence)} "
    cued = [refinement.words for refinement in fitting if any(f" {cue} " in spelling for cue in refinement.cues)]
    return cued[0] if len(cued) == 1 else ""


def _spelt_out(document: Document, word: re.Match[str]) -> str:
    form = short_form_at(document, *word.span(1))
    sense = chosen_sense(form) if form else None
    return (sense and sense.wording) or word[1]
