"""What a note itself says of its names: its definitions, and the synonyms that it gives in brackets."""

import re
from collections import Counter
from functools import cached_property

from rebotica.document import Abbreviation, Document, Mention
from rebotica.linking.substances.meanings import Note
from rebotica.linking.terms.brackets import bracketed_pairs, is_other_name
from rebotica.terminology.keys import spelling
from rebotica.text.folding import FUNCTION_WORDS, cognate, fold
from rebotica.text.tokens import words

# Up to this length, letter case tells abbreviations apart: NA and Na.
_CASED_LETTERS = 3
_STEM_LENGTH = 5
_SHORTEST_WORD = 4
_DOSE = re.compile(r"[ ®:(]{0,3}\d[\d.,/]{0,9} ?(?:(?:[mµμ]|mc)?gr?\b(?!/[dm]?l)|ui\b(?!/)|comp|-\d)", re.IGNORECASE)
_AFTER_LONG_FORM = re.compile(r"\s*[)\]]|\s*[(\[]\s*[^\s,;:=]{1,12}\s*(?:[)\]]|[,;]\s*(?:por|del?|en)\s)")


class NoteClues:
    """What the note says of a name anywhere holds throughout it."""

    def __init__(self, document: Document) -> None:
        self.note = Note(document.text)
        self._document = document
        self._long_forms: dict[str, str] = {}
        for abbreviation in document.abbreviations:
            if _fills_its_brackets(document.text, abbreviation):
                self._long_forms.setdefault(_identity(abbreviation.short_form), abbreviation.long_form)

    def long_form(self, text: str) -> str:
        return self._long_forms.get(_identity(text), "") if self._long_forms else ""

    def has_dose(self, mention: Mention) -> bool:
        return bool(_DOSE.match(self.note.text, mention.end))

    def other_name(self, text: str) -> Mention | None:
        return self._other_names.get(spelling(text))

    @cached_property
    def _other_names(self) -> dict[str, Mention]:
        found: dict[str, Mention] = {}
        for first, second in bracketed_pairs(self._document):
            for unknown, beside in ((first, second), (second, first)):
                is_defined = spelling(self.long_form(beside.text)) == spelling(unknown.text)
                if is_defined or is_other_name(self._document.text, unknown, beside):
                    found.setdefault(spelling(unknown.text), beside)
        return found


def shared_stems(name: str, other: str) -> float:
    """The share of the longer name's words that begin like one of the other's."""
    stems, other_stems = _stems(name), _stems(other)
    return len(stems & other_stems) / max(len(stems), len(other_stems), 1)


def fits_by_chance(long_form: str, abbreviation: str) -> bool:
    """A class before one of its members, 'hormonas tiroideas (TSH)', or a long form that lacks its first word."""
    is_class = all(word.endswith("s") for word in long_form.split()[:2]) and not abbreviation.endswith("s")
    initials = {fold(word)[0] for word in words(long_form)}
    return is_class or spelling(abbreviation)[:1] not in initials


def has_initials_of(long_form: str, abbreviation: str) -> bool:
    """Whether initials make up most of it. Ab3P also finds letters inside words, as in 'autoinmunidad (ANA)'."""
    initials = Counter(word[0] for word in map(fold, words(long_form)) if word not in FUNCTION_WORDS)
    letters = Counter(spelling(abbreviation))
    return 2 * (initials & letters).total() > letters.total()


def _fills_its_brackets(text: str, abbreviation: Abbreviation) -> bool:
    """'Hormonas tiroideas (TSH: 4, T4: 1)' opens a list, and defines nothing."""
    return bool(_AFTER_LONG_FORM.match(text, abbreviation.end))


def _stems(name: str) -> set[str]:
    return {cognate(word)[:_STEM_LENGTH] for word in words(name) if len(word) >= _SHORTEST_WORD}


def _identity(abbreviation: str) -> str:
    spelt = spelling(abbreviation)
    return "".join(words(abbreviation)) if len(spelt) <= _CASED_LETTERS else spelt
