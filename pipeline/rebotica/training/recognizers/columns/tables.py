"""The words that a column tagger knows: those of its text, and those of its lists."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rebotica.recognizers.columns.spellings import WordTables, checksums
from rebotica.recognizers.words.features import word_key
from rebotica.text.folding import FUNCTION_WORDS, cognate
from rebotica.text.tokens import words
from rebotica.training.recognizers.columns.stream import DEV, Stream

_FEWEST_USES = 2
# The ways in which a word can be on a list.
_WHOLE_NAME, _FIRST_WORD, _LATER_WORD = _WAYS = range(3)


def word_counts(stream: Stream) -> Counter[str]:
    """How often each word occurs outside dev, so that dev's words are as new to the network as a user's."""
    forms = np.delete(stream.forms[: stream.text_length], stream.corpus_tokens[DEV])
    counts: Counter[str] = Counter()
    for form, count in zip(stream.spellings, np.bincount(forms).tolist(), strict=False):
        counts[word_key(form)] += count
    return counts


def word_tables(counts: Mapping[str, int], lists: Mapping[str, Sequence[str]]) -> WordTables:
    known = np.unique(checksums(word for word, count in counts.items() if count >= _FEWEST_USES))
    bits: dict[str, set[int]] = defaultdict(set)
    for number, names in enumerate(lists.values()):
        for name in names:
            parts = words(name)
            for position, word in enumerate(parts):
                way = _WHOLE_NAME if len(parts) == 1 else _LATER_WORD if position else _FIRST_WORD
                if way == _WHOLE_NAME or (word.lower() not in FUNCTION_WORDS and not word.isdigit()):
                    bits[cognate(word)].add(number * len(_WAYS) + way)
    listed, rows = np.unique(checksums(bits), return_inverse=True)
    marks = np.zeros((len(listed) + 1, max(len(lists), 1) * len(_WAYS)), bool)
    for row, own in zip(rows, bits.values(), strict=True):
        marks[row + 1, list(own)] = True
    return WordTables(known, listed, np.packbits(marks, axis=1))


def with_general_words(tables: WordTables, rows: Mapping[str, int]) -> WordTables:
    general, places = np.unique(checksums(rows), return_index=True)
    numbers = np.append(0, np.array(list(rows.values()))[places])
    return replace(tables, general=general, general_rows=numbers.astype(np.min_scalar_type(numbers.max())))
