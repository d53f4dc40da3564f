"""The words around a mention, and how alike two such contexts are.

Stored corrections depend on all of this. A change that alters a context or a likeness needs a new kind of part.
"""

import hashlib
import re
import tomllib
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from rebotica.corrections.stored import Context, Measure
from rebotica.document import Document, Token
from rebotica.text.folding import CACHED_WORDS, fold
from rebotica.text.quantities import quantities_of

SAME, ALIKE = 100.0, 1.0
_TOKENS_A_SIDE, _WORDS_A_SIDE, _NEAR, _WHOLE = 16, 5, 2, 4
_STEM = 5
_DIGEST_BYTES = 3
_WORDS = tomllib.loads(Path(__file__).with_name("context_words.toml").read_text(encoding="utf-8"))
_FUNCTION_WORDS = frozenset(_WORDS["function_words"].split())
_SYNONYMS = {word: group.split()[0] for group in _WORDS["synonyms"] for word in group.split()}
_MEASURE_OF_UNIT: dict[str, Measure] = {"level": "level", "either": "level", "dose": "dose", "form": "dose"}


@lru_cache(CACHED_WORDS)
def _digest(word: str) -> str:
    stem = _SYNONYMS.get(word, word)
    stem = stem[:_STEM] if len(stem) > _STEM else re.sub(r"(?<=...)[aeo]?s?$", "", stem, count=1)
    return _hashed(stem)


def _hashed(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()


def _digests(words: str) -> frozenset[str]:
    return frozenset(map(_digest, words.split()))


_EMPTY, _OF_USE = _digests(_WORDS["empty"]), _digests(_WORDS["of_use"])
_COMMON = _EMPTY | _OF_USE
_TELLING = frozenset(map(_hashed, _WORDS["telling_function_words"].split()))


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
        measure=_measure(document, end),
    )


def likeness(example: Context, found: Context) -> float:
    """A score, which reaches ALIKE if the name is used in the same way. A dose or verb that is new here lowers it."""
    if example.whole == found.whole and (example.before, example.after) == (found.before, found.after):
        return SAME
    around = {*found.before, *found.after}
    score = _shared_weight(example.before, found.before, around) + _shared_weight(example.after, found.after, around)
    neighbours = ((example.previous, found.previous), (example.next, found.next))
    score += sum(0.5 for ours, theirs in neighbours if ours == theirs and ours in _TELLING)
    if found.measure:
        score += 0.5 if found.measure == example.measure else -1.5
    return score - (_speaks_of_use(found) and not _speaks_of_use(example))


def _shared_weight(ours: Sequence[str], theirs: Sequence[str], around: Collection[str]) -> float:
    """Of one side of an example. The same word right beside the name counts most, and a common word least."""
    weight = 0.0
    for rank, word in enumerate(ours):
        if rank == 0 and word in theirs[:1]:
            weight += 0.5 if word in _EMPTY else 1 if word in _OF_USE else 2
        elif word in around and word not in _COMMON:
            weight += 1 if rank < _NEAR else 0.5
    return weight


def is_used_unlike(found: Context, examples: Sequence[Context]) -> bool:
    """Whether the name has a dose, a level or a verb of drugs here, as it had in none of the examples."""
    has_new_measure = bool(found.measure) and all(found.measure != example.measure for example in examples)
    return has_new_measure or (_speaks_of_use(found) and not any(map(_speaks_of_use, examples)))


def shares_cue(example: Context, found: Context, is_same_name: bool) -> bool:
    """Whether a fact that was corrected in the example holds here too.

    Any of the words near the example may have been its cue. For the same name most of them must be here, and for
    another name all of them.
    """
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


def _measure(document: Document, end: int) -> Measure:
    quantity = quantities_of(document).after(end)
    return _MEASURE_OF_UNIT.get(quantity.unit.use, "") if quantity and quantity.unit else ""
