"""NUBes's sentences with their scopes, and the likely mentions in them. NUBes itself labels none outside a scope."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Document, Mention
from rebotica.formats.corpus import read_corpus
from rebotica.formats.files import read_lines, read_text
from rebotica.text.folding import FUNCTION_WORDS, fold

Span = tuple[int, int]
_STATUS_OF_CUE = {"Neg": "negated", "Unc": "possible"}
_WORD_OR_SIGN = re.compile(r"\w+|\S")


class Scope(NamedTuple):
    status: str
    start: int
    end: int


Labelled = tuple[Document, list[Scope]]


def related_spans(path: Path) -> tuple[dict[str, tuple[str, Span]], list[tuple[str, str, str]]]:
    """An .ann file's labelled spans by id, and its relations."""
    spans, relations = {}, []
    for line in read_lines(path):
        if line.startswith(("T", "R")):
            key, fields = line.split("\t")[:2]
            label, *rest = fields.replace(";", " ").split()
            if key.startswith("T"):
                spans[key] = (label, (int(rest[0]), int(rest[-1])))
            else:
                relations.append((label, rest[0].partition(":")[2], rest[1].partition(":")[2]))
    return spans, relations


def read_nubes(folder: Path) -> Iterator[Labelled]:
    """Each line is a document, since none continues the one before it."""
    for path in sorted(folder.glob("*.ann")):
        spans, relations = related_spans(path)
        governed = [(spans[cue][0][:3], spans[scope][1]) for kind, cue, scope in relations if kind.endswith("Scope")]
        offset = 0
        for line in read_text(path.with_suffix(".txt")).split("\n"):
            own = [(cue, start - offset, end - offset) for cue, (start, end) in governed]
            scopes = [Scope(_STATUS_OF_CUE[cue], start, end) for cue, start, end in own if 0 <= start < len(line)]
            yield Document(path.stem, line), scopes
            offset += len(line) + 1


def status_at(scopes: Iterable[Scope], offset: int) -> str | None:
    """Of the innermost scope."""
    holding = [scope for scope in scopes if scope.start <= offset < scope.end]
    return min(holding, key=lambda scope: scope.end - scope.start).status if holding else None


class LikelyMentions:
    """Marks runs of the words that mostly stand in a mention of a corpus. With it, the scopes depend on no network."""

    def __init__(self, corpus: Path) -> None:
        seen: Counter[str] = Counter()
        inside: Counter[str] = Counter()
        opening: dict[str, Counter[str]] = {}
        for document in read_corpus(corpus):
            labels = {mention.start: mention.label for mention in document.mentions}
            covered = {offset for mention in document.mentions for offset in range(mention.start, mention.end)}
            for match in _WORD_OR_SIGN.finditer(document.text):
                word = fold(match[0])
                seen[word] += 1
                inside[word] += match.start() in covered
                if match.start() in labels:
                    opening.setdefault(word, Counter())[labels[match.start()]] += 1
        self._inner = {word for word in seen if word.isalpha() and 2 * inside[word] > seen[word]} - FUNCTION_WORDS
        self._openers = {word: labels.most_common(1)[0][0] for word, labels in opening.items() if word in self._inner}

    def __call__(self, document: Document) -> Document:
        mentions: list[Mention] = []
        is_open = False
        for match in _WORD_OR_SIGN.finditer(document.text):
            word = fold(match[0])
            if is_open and word in self._inner:
                start = mentions[-1].start
                mentions[-1] = replace(mentions[-1], end=match.end(), text=document.text[start : match.end()])
            elif word in self._openers:
                mentions.append(Mention(*match.span(), self._openers[word], match[0]))
                is_open = True
            elif word not in ("de", "del"):
                is_open = False
        return replace(document, mentions=tuple(mentions))
