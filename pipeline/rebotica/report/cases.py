"""The cases of a run, as the page shows them."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.header import NoteHeader, read_header
from rebotica.formats.brat.review_marks import ReviewMarks, read_marks
from rebotica.formats.corpus import annotated_files, place, read_corpus, track_folder
from rebotica.formats.files import decode, read_lines, walk
from rebotica.progress import track

KnownCode = Callable[[str], object] | None
MOST_CASES = 20_000
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".jsonl", ".json", ".ndjson")
_ANNOTATE_AGAIN = "Write the run as a folder with 'rebotica annotate NOTES RUN', and give RUN."


class CaseFiles(NamedTuple):
    id: str
    text: Path
    ann: Path


@dataclass(frozen=True)
class RunCase:
    """`written` has the mentions as the file gives them, and `mentions` those that fit the text, both by brat id."""

    id: str
    text: str = field(repr=False)
    file: brat.Annotations = field(default_factory=lambda: brat.Annotations({}, {}, []), repr=False)
    mentions: dict[str, Mention] = field(default_factory=dict, repr=False)
    ann: str = field(default="", repr=False)
    marks: ReviewMarks = field(default_factory=ReviewMarks)
    version: str = ""
    header: NoteHeader | None = field(default=None, repr=False)

    @property
    def written(self) -> dict[str, Mention]:
        return self.file.mentions

    @property
    def has_place_in_record(self) -> bool:
        return bool(self.header and self.header.patient and self.header.date)

    @classmethod
    def of(cls, document: Document) -> "RunCase":
        mentions = {f"T{number}": mention for number, mention in enumerate(document.mentions, 1)}
        return cls(document.id, document.text, brat.Annotations(mentions, {}, []), mentions)


def read_cases(run: Path) -> list[RunCase]:
    """Of a brat folder or a CoNLL file."""
    if is_conll(run):
        return [RunCase.of(document) for document in read_corpus(run)]
    return read_all(case_files(run), None)


def is_conll(run: Path) -> bool:
    return run.is_file() and run.suffix.lower() not in (*_TABLES, ".ann", ".zip")


def read_all(files: Sequence[CaseFiles], is_known_code: KnownCode) -> list[RunCase]:
    pairs = track(files, "Reading cases", len(files))
    return [parse_case(pair, pair.text.read_bytes(), pair.ann.read_bytes(), is_known_code) for pair in pairs]


def labels_in(files: Iterable[CaseFiles]) -> set[str]:
    """The labels tell which layers to load, which comes first: only a linker tells a user's code from a remark."""
    lines = (line.strip() for pair in files for line in read_lines(pair.ann))
    return {span[2] for span in map(brat.SPAN.fullmatch, lines) if span}


def case_files(run: Path) -> list[CaseFiles]:
    if run.is_file():
        raise ReboticaError(f"{run}: {_why_not_a_run(run)}")
    folder = track_folder(run, 1)
    if not any(walk(folder, ".ann")):
        raise ReboticaError(f"{run}: no .ann files. {_ANNOTATE_AGAIN}")
    if any(islice(walk(folder, ".ann"), MOST_CASES, None)):
        raise ReboticaError(
            f"{run}: more than the limit of {MOST_CASES:,} cases. Give one of its subfolders, or a part."
        )
    return sorted(CaseFiles(*found) for found in annotated_files(folder))


def parse_case(files: CaseFiles, text_bytes: bytes, ann_bytes: bytes, is_known_code: KnownCode) -> RunCase:
    text, ann = decode(text_bytes, files.text), decode(ann_bytes, files.ann)
    annotations = brat.parse_ann(split_lines(ann), files.ann, is_known_code)
    placed = {key: place(mention, text, f"{files.ann}, {key}") for key, mention in annotations.mentions.items()}
    fitting = {key: mention for key, mention in placed.items() if mention}
    marks = read_marks(annotations.lines)
    header = read_header(annotations.lines, files.ann)
    # The lines are in `ann` already, and a large run should not hold them twice.
    file = replace(annotations, lines=[], notes={})
    return RunCase(files.id, text, file, fitting, ann, marks, version_of(text_bytes, ann_bytes), header)


def version_of(text_bytes: bytes, ann_bytes: bytes) -> str:
    return hashlib.sha256(text_bytes + b"\0" + ann_bytes).hexdigest()[:20]


def split_lines(ann: str) -> list[str]:
    return ann.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _why_not_a_run(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix in _TABLES:
        return f"a table, but the page needs the notes' texts with their mentions. {_ANNOTATE_AGAIN}"
    if suffix == ".zip":
        return "an archive. Unpack it, and give the folder of .txt and .ann files."
    return "a file. Give the folder that holds the .txt and .ann files."
