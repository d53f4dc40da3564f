"""CoNLL files: a word and its BIO or BIOES tag on each line, an empty line after each sentence."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_lines

SUFFIXES = (".conll", ".tsv", ".bio", ".iob", ".bioes")
_DOCUMENT_START = "-DOCSTART-"
_TAG = re.compile(r"O|([BIES])-(\S+)", re.IGNORECASE)
_FIRST_TAG = re.compile(r"\t[BS]-")
_SENTENCES_A_DOCUMENT = 10
Sentence = list[tuple[str, str, str]]


def read_conll(path: Path) -> list[Document]:
    """Words are joined by a space and sentences by an empty line. Without -DOCSTART-, ten sentences make a document."""
    groups: list[list[Sentence]] = [[]]
    for sentence in _sentences(path):
        if sentence:
            groups[-1].append(sentence)
        else:
            groups.append([])
    if len(groups) == 1:
        only = groups[0]
        groups = [only[first : first + _SENTENCES_A_DOCUMENT] for first in range(0, len(only), _SENTENCES_A_DOCUMENT)]
    return [_document(f"{number:06d}", group) for number, group in enumerate(filter(None, groups), 1)]


def _sentences(path: Path) -> Iterator[Sentence]:
    """Sentences of (word, position, label). An empty one starts a document."""
    sentence: Sentence = []
    for number, line in enumerate([*read_lines(path), ""], 1):
        cells = line.split()
        if not cells or cells[0].upper() == _DOCUMENT_START:
            if sentence:
                yield sentence
            sentence = []
            if cells:
                yield []
        elif len(cells) > 1 and (tag := _TAG.fullmatch(cells[-1])):
            word = line.strip().partition("\t")[0].strip() if "\t" in line.strip() else cells[0]  # it may hold spaces
            sentence.append((word, (tag[1] or "O").upper(), tag[2] or ""))
        elif sentence or not line.startswith("#"):
            raise ReboticaError(
                f"{path}, line {number}: not a word and a tag. End the line in O, B-X, I-X, E-X or S-X."
            )


def _document(name: str, sentences: list[Sentence]) -> Document:
    spans: list[tuple[int, int, str]] = []
    offset = 0
    for sentence in sentences:
        open_label = ""
        for word, position, label in sentence:
            if position in "IE" and label == open_label:
                spans[-1] = (spans[-1][0], offset + len(word), label)
            elif label:
                spans.append((offset, offset + len(word), label))
            open_label = label if position in "BI" else ""
            offset += len(word) + 1
        offset += 1
    text = "\n\n".join(" ".join(word for word, _, _ in sentence) for sentence in sentences)
    mentions = tuple(Mention(start, end, label, text[start:end]) for start, end, label in spans)
    return Document(name, text, mentions=mentions)


def format_conll(document: Document, bioes: bool = False) -> str:
    """A document that has tokens. A mention that overlaps an earlier one cannot be written, and is left out."""
    lines = [f"{_DOCUMENT_START}\tO", ""]
    sentence_ends = {stop for _, stop in document.sentences}
    pending = sorted(document.mentions, key=lambda mention: (-mention.start, mention.end))
    current: Mention | None = None
    for index, token in enumerate(document.tokens, 1):
        begins = False
        while pending and pending[-1].start < token.end:
            mention = pending.pop()
            if current is None and mention.end > token.start:
                current, begins = mention, True
        tag = "O"
        if current:
            ends = index == len(document.tokens) or document.tokens[index].start >= current.end
            tag = f"{('IB', 'ES')[bioes and ends][begins]}-{current.label}"
            current = None if ends else current
        lines.append(f"{_one_word(token.form)}\t{tag}")
        if index in sentence_ends and current is None:
            lines.append("")
    return "\n".join(lines) + "\n"


def losses(document: Document, written: str) -> tuple[int, int]:
    """How many of a document's mentions `format_conll` left out, and how many are not runs of whole words."""
    starts, ends = {token.start for token in document.tokens}, {token.end for token in document.tokens}
    inexact = [m for m in document.mentions if m.start not in starts or m.end not in ends or _skips_words(document, m)]
    return len(document.mentions) - len(_FIRST_TAG.findall(written)), len(inexact)


def _skips_words(document: Document, mention: Mention) -> bool:
    return any(document.text[end:start].strip() for (_, end), (start, _) in pairwise(mention.fragments))


def _one_word(form: str) -> str:
    """White space would start another column, and a token of invisible characters would leave none."""
    word = "_".join(form.split()) or "_"
    return f"_{word}" if word.upper() == _DOCUMENT_START else word
