"""A folder of corrected brat files, and how far each can be taken as a person's word."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.header import is_header
from rebotica.formats.brat.review_marks import ReviewMarks, read_marks
from rebotica.formats.corpus import place
from rebotica.formats.files import read_text


@dataclass(frozen=True)
class ReviewedNote:
    """`vouched` holds the mentions that `review` has marked, and `added` those of them that were added there."""

    document: Document
    marks: ReviewMarks
    vouched: Collection[Mention]
    discontinuous: Collection[Mention]
    added: Collection[Mention] = ()
    header: str = ""  # the line with its patient and date

    @property
    def is_partly_reviewed(self) -> bool:
        return bool(self.marks) and not self.marks.finished

    @property
    def has_facts(self) -> bool:
        return any(mention.status or mention.role for mention in self.document.mentions)


def read_note(name: str, text_file: Path, ann_file: Path, is_known_code: Callable[[str], object]) -> ReviewedNote:
    """A mention whose offsets do not fit stops it, since what the model finds there would seem deleted."""
    text, annotations = read_text(text_file), brat.read_ann(ann_file, is_known_code)
    marks = read_marks(annotations.lines)
    mentions = {}
    for key, written in annotations.mentions.items():
        if not (mention := place(written, text, f"{ann_file}, {key}")):
            raise ReboticaError(f"{ann_file}: it does not fit its text. Restore the .txt file that it was made for.")
        mentions[key] = _trimmed(_joined(mention, text), text)
    vouched = {mention for key, mention in mentions.items() if marks.finished or key in marks.reviewed}
    discontinuous = [mention for mention in mentions.values() if mention.fragments]
    whole = tuple(dict.fromkeys(mention for mention in mentions.values() if not mention.fragments))
    added = {mention for key, mention in mentions.items() if marks.reviewed.get(key) == "added"}
    header = "".join(f"{line}\n" for line in annotations.lines if is_header(line))
    return ReviewedNote(Document(name, text, mentions=whole), marks, vouched, discontinuous, added, header)


def _joined(mention: Mention, text: str) -> Mention:
    """brat cuts a mention at a line break."""
    whole = text[mention.start : mention.end]
    return replace(mention, text=whole, fragments=()) if whole.split() == mention.text.split() else mention


def _trimmed(mention: Mention, text: str) -> Mention:
    """A selection with the mouse often takes a space along."""
    bare = mention.text.strip()
    if mention.fragments or not bare or bare == mention.text:
        return mention
    start = text.index(bare, mention.start)
    return replace(mention, start=start, end=start + len(bare), text=bare)
