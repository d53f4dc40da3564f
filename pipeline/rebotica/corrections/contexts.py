"""The words around a mention, and how alike two such contexts are.

Stored corrections depend on all of this. A change that alters a context or a likeness needs a new kind of part.
"""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from rebotica.corrections.stored import Context
from rebotica.document import Document, Token
from rebotica.text.folding import CACHED_WORDS, fold

SAME, ALIKE = 100.0, 1.0
_TOKENS_A_SIDE, _WORDS_A_SIDE, _NEAR, _WHOLE = 16, 5, 2, 4
_STEM = 5
_DIGEST_BYTES = 3
_FUNCTION_WORDS = frozenset("a al con de del e el en la las le lo los o para por que se su sus u un una y".split())  # noqa: SIM905
_TELLING_FUNCTION_WORDS = frozenset(("para", "por", "a"))
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "doctor doctora dr dra sr sra senor senora don dona",
        "hospital clinica centro residencia",
        "calle avenida avda plaza paseo",
        "positivo positiva positivos positivas negativo negativa negativos negativas",
    )
    for word in group.split()
}
_MEASURE = re.compile(
    r"[\s:=(]{0,4}(?:(?:de|a|en) )?[<>]? ?\d[\d.,/]{0,12} ?"
    r"(?:(?P<level>[a-zµμ]{1,4} ?/ ?(?:[dmµμ]?l|mm3)\b|%)|(?P<dose>(?:[mµμu]?g|mcg|gr|m?ui?|meq|ml|comp\w*)\b))",
    re.IGNORECASE,
)


@lru_cache(CACHED_WORDS)
def _digest(word: str) -> str:
    stem = _SYNONYMS.get(word, word)
    stem = stem[:_STEM] if len(stem) > _STEM else re.sub(r"(?<=...)[aeo]?s?$", "", stem, count=1)
    return _hashed(stem)


def _hashed(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()


def _digests(words: str) -> frozenset[str]:
    return frozenset(map(_digest, words.split()))


# Words that any sentence of a note may have, and words which say that a drug or a test is meant.
_EMPTY = _digests(
    "paciente presenta presento refiere tiene fue es era esta estaba ha habia como mas muy tras desde hasta durante "
    "cada dia dias hoy ayer ano anos mes meses semana semanas hora horas realiza realizo solicita observa mostro"
)
_OF_USE = _digests(
    "toma tomaba tomando pauta pautado tratamiento tratado administra inicia inicio recibe recibio prescribe dosis "
    "oral intravenoso perfusion suspende niveles deficit serico analitica elevado alergia mg comprimidos"
)
_COMMON = _EMPTY | _OF_USE
_TELLING = frozenset(map(_hashed, _TELLING_FUNCTION_WORDS))


def context_at(document: Document, start: int, end: int) -> Context:
    tokens, sentences = document.tokens, document.sentences
    first = bisect_right(tokens, start, key=lambda token: token.end)
    stop = bisect_left(tokens, end, key=lambda token: token.start)
    if not sentences:
        return Context()
    opening = sentences[max(bisect_right(sentences, first, key=lambda sentence: sentence.first) - 1, 0)].first
    closing = sentences[max(bisect_left(sentences, stop, key=lambda sentence: sentence.first) - 1, 0)].stop
    before = _forms(reversed(tokens[max(opening, first - _TOKENS_A_SIDE) : first]))
    after = _forms(tokens[stop : min(closing, stop + _TOKENS_A_SIDE)])
    return Context(
        before=_words(before),
        after=_words(after),
        previous=_neighbour(before),
        next=_neighbour(after),
        whole=_hashed(" ".join([*before[:_WHOLE], "|", *after[:_WHOLE]])),
        measure=_measure(document.text, end),
    )


def likeness(example: Context, found: Context) -> float:
    """ALIKE or more where a name is used in the same way. A dose or a verb that the example lacks speaks against it."""
    if example.whole == found.whole and (example.before, example.after) == (found.before, found.after):
        return SAME
    around, score = {*found.before, *found.after}, 0.0
    for ours, theirs in ((example.before, found.before), (example.after, found.after)):
        for rank, word in enumerate(ours):
            if rank == 0 and theirs[:1] == (word,):
                score += 0.5 if word in _EMPTY else 1 if word in _OF_USE else 2
            elif word in around and word not in _COMMON:
                score += 1 if rank < _NEAR else 0.5
    neighbours = ((example.previous, found.previous), (example.next, found.next))
    score += sum(0.5 for ours, theirs in neighbours if ours == theirs and ours in _TELLING)
    if found.measure:
        score += 0.5 if found.measure == example.measure else -1.5
    return score - (_speaks_of_use(found) and not _speaks_of_use(example))


def is_used_unlike(found: Context, examples: Sequence[Context]) -> bool:
    """Whether the name has a dose, a level or a verb of drugs here, as it had in none of the examples."""
    has_new_measure = bool(found.measure) and all(found.measure != example.measure for example in examples)
    return has_new_measure or (_speaks_of_use(found) and not any(map(_speaks_of_use, examples)))


def shares_cue(example: Context, found: Context, is_same_name: bool) -> bool:
    """For a status or a role. Any of the example's words may have been the cue, so most of them must be there."""
    if example.whole == found.whole and is_same_name:
        return True
    sides = ((example.before, found.before), (example.after, found.after))
    shared = [word in theirs[: _NEAR + 1] for ours, theirs in sides for word in ours[:_NEAR] if word not in _COMMON]
    if not any(shared) or not is_same_name:
        return any(shared) and all(shared)
    follows_same_word = example.previous == found.previous and example.previous in set(example.before) - _COMMON
    return 2 * sum(shared) > len(shared) or (follows_same_word and 2 * sum(shared) == len(shared))


def _speaks_of_use(context: Context) -> bool:
    return not _OF_USE.isdisjoint((*context.before[:_NEAR], *context.after[:_NEAR]))


def _forms(tokens: Iterable[Token]) -> list[str]:
    """Figures are all alike, so that no date or record number is kept."""
    return ["0" if token.form[0].isdigit() else fold(token.form) for token in tokens]


def _words(forms: Sequence[str]) -> tuple[str, ...]:
    words = [form for form in forms if form[0].isalpha() and len(form) > 1 and form not in _FUNCTION_WORDS]
    return tuple(map(_digest, words[:_WORDS_A_SIDE]))


def _neighbour(forms: Sequence[str]) -> str:
    if not forms or not forms[0].isalpha():
        return ""
    return _hashed(forms[0]) if forms[0] in _FUNCTION_WORDS else _digest(forms[0])


def _measure(text: str, end: int) -> Literal["", "dose", "level"]:
    found = _MEASURE.match(text, end)
    return "" if not found else "level" if found["level"] else "dose"
