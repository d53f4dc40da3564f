"""SNOMED CT ids for the Spanish names, and one Spanish name for each code."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from rebotica.abbreviations.inventory import Needs
from rebotica.document import NO_CONCEPT, Document
from rebotica.medicines.editing import NamesEditor
from rebotica.medicines.medicine import ANALYTE, CLASS, GENERIC
from rebotica.medicines.spelling import key_of, sound_of, words_of
from rebotica.training.medicines.open_lists import OpenLists
from rebotica.training.medicines.translating import Translator

_SHORTEST_LISTED = 8
_SHORTEST_FULL_NAME = 6


def add_listed_codes(editor: NamesEditor, lists: OpenLists, translate: Translator) -> None:
    """An ingredient's own name decides its id, and another of its names only if that fails."""
    by_synonym: list[tuple[str, str]] = []
    for english, code in lists.substances.items():
        spanish = translate(english)
        meanings = _meanings(editor, spanish)
        if not meanings and english in lists.drugs and _is_drug_name(editor, english, spanish, translate):
            is_word = key_of(words_of(spanish)) in editor.stored.ordinary_words or len(spanish) < _SHORTEST_LISTED
            editor.add_ingredient(spanish, Needs.RECOGNIZER if is_word else Needs.NOTHING)
            meanings = [spanish]
        for meaning in meanings:
            if sound_of(words_of(meaning)) == sound_of(words_of(spanish)):
                _set_code(editor, meaning, code)
            elif not any(entry.kind == CLASS for entry in editor.entries(meaning)):
                by_synonym.append((meaning, code))
    for meaning, code in by_synonym:
        _set_code(editor, meaning, code)


def add_corpus_codes(editor: NamesEditor, documents: Iterable[Document]) -> None:
    """For what the open lists lack, such as proteins: the code that the corpus gives the full name."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for text, code in _coded_mentions(documents):
        for entry in editor.entries(text):
            if entry.kind in (GENERIC, ANALYTE, CLASS) and not entry.needs and code.isdecimal():
                votes[entry.meaning][code] += 1
    for meaning, codes in votes.items():
        _set_code(editor, meaning, codes.most_common(1)[0][0])


def displays_of(
    editor: NamesEditor, lists: OpenLists, translate: Translator, documents: Iterable[Document]
) -> dict[str, str]:
    """From the least trusted source to the most: the corpus, the English lists, our own names, names given by code."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, code in _coded_mentions(documents):
        spellings[code][" ".join(text.split())] += 1
    displays = {code: _best_spelling(editor, counts) for code, counts in spellings.items()}
    for code, english in lists.names.items():
        spanish = translate(english)
        alike = [name for name in _meanings(editor, spanish) if sound_of(words_of(name)) == sound_of(words_of(spanish))]
        displays[code] = alike[0] if alike else spanish
    for name, (code, *_) in reversed(list(editor.stored.meanings.items())):
        displays[code] = name
    displays |= {
        code.upper(): name for code, name in translate.names.items() if code.removeprefix("chebi:").isdecimal()
    }
    displays.pop("", None)
    return dict(sorted(displays.items()))


def _coded_mentions(documents: Iterable[Document]) -> list[tuple[str, str]]:
    mentions = (mention for document in documents for mention in document.mentions)
    return [(mention.text, mention.code.upper()) for mention in mentions if mention.code not in (None, NO_CONCEPT)]


def _best_spelling(editor: NamesEditor, counts: Counter[str]) -> str:
    """A name written out comes before an acronym, and a generic before a brand."""

    def rank(text: str) -> tuple[bool, bool, int, int]:
        return len(text) >= _SHORTEST_FULL_NAME and not text.isupper(), text[0].islower(), counts[text], len(text)

    best = max(counts, key=rank)
    if meanings := {entry.meaning for entry in editor.entries(best) if entry.meaning and not entry.needs}:
        return min(meanings)
    first_word = best.split()[0]
    return (
        best[0].lower() + best[1:]
        if first_word.isalpha() and first_word[1:].islower() and len(first_word) > 4
        else best
    )


def _meanings(editor: NamesEditor, spanish: str) -> list[str]:
    words = words_of(spanish)
    keys = (key_of(words), editor.stored.sounds.get(sound_of(words), ""))
    entries = [entry for key in keys for entry in editor.stored.entries.get(key, ())]
    named = [entry.meaning for entry in entries if entry.kind in (GENERIC, ANALYTE, CLASS) and "+" not in entry.meaning]
    return list(dict.fromkeys(named))


def _is_drug_name(editor: NamesEditor, english: str, spanish: str, translate: Translator) -> bool:
    """One word or an acid, that is no salt and no ordinary English word."""
    stem, words = english.removesuffix(" acid"), spanish.split()
    is_salt = words[-1] in editor.stored.wording.anions or words[-1] in editor.stored.wording.metals
    return stem.isalpha() and stem not in translate.words and not is_salt and not editor.entries(spanish)


def _set_code(editor: NamesEditor, meaning: str, code: str) -> None:
    if not editor.meaning(meaning).code:
        editor.amend(meaning, code=code)
