"""The gazetteer of Ion, Păiș and Mitrofan: lists of expressions, matched word by word and blind to punctuation."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rebotica.document import Document, Mention, Token
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_lines, walk
from rebotica.recognizers.spans import Span, to_mentions
from rebotica.text.folding import cognate, fold
from rebotica.text.phrase_index import PhraseIndex
from rebotica.text.spans import keep_longest
from rebotica.text.tokens import words

Spelling = Literal["cased", "folded", "cognate"]
_SPELLINGS: dict[Spelling, Callable[[str], str]] = {"cased": fold, "folded": fold, "cognate": cognate}
_SYMBOL_LENGTH = 2


def key_of(forms: Sequence[str], spelling: Spelling) -> str:
    """The form under which words are listed. 'cased' keeps the case of a lone symbol, so that 'Al' is not 'al'."""
    if spelling == "cased" and len(forms) == 1 and len(forms[0]) <= _SYMBOL_LENGTH:
        return forms[0]
    return " ".join(map(_SPELLINGS[spelling], forms))


class Gazetteer:
    """Labels by key. Matching takes a few hash look-ups a word, however long the list is."""

    def __init__(self, labels: dict[str, str], spelling: Spelling) -> None:
        self.labels = labels
        self.spelling = spelling
        self._index: PhraseIndex[str] = PhraseIndex()
        for key in labels:
            folded = fold(key) if spelling == "cased" else key
            self._index.add_words(folded.split(" "), folded)

    @classmethod
    def from_lists(cls, lists: Mapping[str, Iterable[str]], spelling: Spelling) -> "Gazetteer":
        labels = {key_of(words(entry), spelling): label for label, entries in lists.items() for entry in entries}
        labels.pop("", None)
        return cls(labels, spelling)

    def find_all(self, tokens: Sequence[Token], overrides: Mapping[str, str] | None = None) -> Iterator[Span]:
        """Every match, overlaps included. `overrides` relabels keys, and an empty label hides one."""
        respell = _SPELLINGS[self.spelling]
        positions = [index for index, token in enumerate(tokens) if token.form[0].isalnum()]
        keys = [respell(tokens[position].form) for position in positions]
        for first in (place for place, key in enumerate(keys) if self._index.may_start(key)):
            for length, listed in self._index.matches(map(keys.__getitem__, range(first, len(keys)))):
                key = listed if length > 1 else key_of([tokens[positions[first]].form], self.spelling)
                if label := (overrides or {}).get(key, self.labels.get(key)):
                    yield Span(positions[first], positions[first + length - 1] + 1, label)

    def find(self, tokens: Sequence[Token], overrides: Mapping[str, str] | None = None) -> list[Span]:
        return keep_longest(self.find_all(tokens, overrides))


@dataclass(frozen=True)
class GazetteerRecognizer:
    """Keeps the longest match. Between equal ones, the earlier gazetteer wins."""

    gazetteers: Sequence[Gazetteer]

    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        return [to_mentions(document, keep_longest(self._spans(document))) for document in documents]

    def overlaps(self, document: Document) -> tuple[Mention, ...]:
        """The matches that a longer one displaced."""
        spans = list(self._spans(document))
        return to_mentions(document, set(spans) - set(keep_longest(spans)))

    def _spans(self, document: Document) -> Iterator[Span]:
        for first, stop in document.sentences:
            tokens = document.tokens[first:stop]
            for gazetteer in self.gazetteers:
                for span in gazetteer.find_all(tokens):
                    yield with_closing_bracket(span, tokens).shifted(first)


def with_closing_bracket(span: Span, tokens: Sequence[Token]) -> Span:
    """A match ends at a word, which would leave the bracket of 'hierro (III)' open."""
    forms = [token.form for token in tokens[span.first : span.stop + 1]]
    if span.stop < len(tokens) and forms[-1] == ")" and forms.count("(") == forms.count(")"):
        return span._replace(stop=span.stop + 1)
    return span


def read_lists(folder: Path) -> dict[str, list[str]]:
    """The expressions in each LABEL.txt of a folder, one a line."""
    lists: dict[str, list[str]] = {}
    for path in walk(folder, ".txt"):
        label = "_".join(path.stem.split())  # a brat label holds no space
        lists.setdefault(label, []).extend(line.strip() for line in read_lines(path) if line.strip())
    if not any(lists.values()):
        raise ReboticaError(f"{folder}: no word lists. Add files named LABEL.txt, with one expression a line.")
    return lists
