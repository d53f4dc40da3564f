"""Notes that are files: plain text, documents, and brat's pairs of .txt and .ann."""

import logging
import stat
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from rebotica.batch.notes import LARGEST_NOTE, STANDARD_STREAM, TOO_LARGE, Failure, Note, file_name
from rebotica.batch.stamps import StampFinder, short_digest
from rebotica.errors import ReboticaError
from rebotica.formats.brat.header import NoteHeader, is_header, read_header
from rebotica.formats.files import decode, encoding_of, name_in, read_lines, walk
from rebotica.formats.notes import documents
from rebotica.formats.ownership import is_our_page

if TYPE_CHECKING:
    from rebotica.batch.source import Source

log = logging.getLogger("rebotica")
_SUFFIXES = (".txt", *documents.SUFFIXES)
_WORD_LOCK = "~$"  # starts the name of the file that Word keeps beside an open document
_IGNORES_ANN = (
    "%s: its .ann files, and any corrections in them, are ignored, since only the texts are read. "
    "To keep them, run 'rebotica link' on it instead."
)


class NoteFiles:
    """`outputs` are this run's files and folders, which may lie inside the source."""

    def __init__(self, source: "Source", outputs: list[Path]) -> None:
        self._source, self._root = source, source.folder
        root = self._root.resolve()
        self._outputs = [
            self._root / out.resolve().relative_to(root) for out in outputs if root in out.resolve().parents
        ]
        self._stamps = StampFinder()
        self._shared_stems = lru_cache(1)(_shared_stems)
        self._earlier_results, self._passed_over = Counter[Path](), Counter[str]()

    def count(self) -> int:
        if found := sum(isinstance(path, Path) for path in self._paths(quiet=True)):
            return found
        if passed_over := self._passed_over.total():
            raise ReboticaError(f"{self._source.path}: no .txt files, but {passed_over} documents. Add --documents.")
        raise ReboticaError(
            f"{self._source.path}: no .txt files, but for any results. Give a folder of notes, one file or a table."
        )

    def __iter__(self) -> Iterator[Note | Failure]:
        source = self._source
        has_warned = source.with_ann
        for path in self._in_order(self._paths()) if source.path.is_dir() else [source.path]:
            if isinstance(path, Failure):
                yield path
                continue
            try:
                if not has_warned and (has_warned := path.with_suffix(".ann").exists()):
                    log.warning(_IGNORES_ANN, source.path)
                yield self._read(path)
            except ReboticaError as error:
                yield Failure(str(error))
            except OSError as error:
                yield Failure(f"{error.filename}: {error.strerror}. Check the file and its permissions.")
        self._report()

    def _report(self) -> None:
        for holder, count in self._earlier_results.items():
            log.info("%s: its %d texts are an earlier run's results, and are left out", holder, count)
        if passed_over := self._passed_over:
            kinds = ", ".join(f"{count} {suffix}" for suffix, count in passed_over.most_common())
            message = "%s: %d documents were passed over (%s). --documents reads them."
            log.warning(message, self._source.path, passed_over.total(), kinds)

    def _paths(self, quiet: bool = False) -> Iterator[Path | Failure]:
        unreadable: list[OSError] = []
        suffixes = (".txt",) if self._source.with_ann else _SUFFIXES
        for path in walk(self._root, *suffixes, onerror=unreadable.append, quiet=quiet):
            if not any(map(path.is_relative_to, self._outputs)) and self._is_wanted(path):
                yield path
        yield from (Failure(f"{error.filename}: {error.strerror}. Check its permissions.") for error in unreadable)

    def _is_wanted(self, path: Path) -> bool:
        """A file that is left out for a reason that the user should know is counted."""
        if _is_document(path):
            if path.name.startswith(_WORD_LOCK) or _is_our_report(path):
                return False
            if not self._source.with_documents:
                self._passed_over[path.suffix.lower()] += 1
            return self._source.with_documents
        if holder := None if self._source.with_ann else self._run_that_wrote(path):
            self._earlier_results[holder] += 1
        return not holder

    def _run_that_wrote(self, path: Path) -> Path | None:
        """The subfolder of results that a text belongs to, if any."""
        if path.parent == self._root:
            return None
        root = self._root.absolute()
        holders = (folder for folder, _ in self._stamps.find(path) if root in folder.parents)
        return next((self._root / holder.relative_to(root) for holder in holders), None)

    def _in_order(self, files: Iterable[Path | Failure]) -> Iterable[Path | Failure]:
        """A run's notes come in the order of the table that it was made from."""
        if not (rows := self._source.run_headers.rows if self._source.with_ann else None):
            return files
        return sorted(files, key=lambda path: rows.get(name_in(self._root, path), 0) if isinstance(path, Path) else 0)

    def _with_header(self, note: Note) -> Note:
        carries = self._source.carries
        header = read_header(note.ann, note.origin) or NoteHeader(id=note.id)
        # Runs of several tables may share a folder, and name these two columns differently.
        cells = {carries.patient or "": header.patient, carries.date or "": header.date, **header.columns}
        return replace(
            note,
            **header.model_dump(include={"row", "patient", "date", "time"}),
            id=header.id if file_name(header.id) == note.name else note.id,
            ann=tuple(line for line in note.ann if not is_header(line)),
            cells=tuple(cells.get(heading, "") for heading in carries.headings),
        )

    def _read(self, path: Path) -> Note:
        if _is_document(path):
            return self._read_document(path)
        name, origin = (
            ("stdin", "standard input") if path == STANDARD_STREAM else (name_in(self._root, path), str(path))
        )
        data = self._bytes(path, LARGEST_NOTE)
        if data is None:
            raise ReboticaError(f"{origin}: {TOO_LARGE}.")
        encoding = self._source.encoding or encoding_of(data)
        note = Note(_as_text(name), name, origin, decode(data, path, encoding), encoding=encoding)
        return self._with_header(self._with_ann(note, path)) if self._source.with_ann else note

    def _read_document(self, path: Path) -> Note:
        data = self._bytes(path, documents.LARGEST_DOCUMENT)
        if data is None:
            limit = documents.LARGEST_DOCUMENT // 10**6
            raise ReboticaError(f"{path}: larger than the limit of {limit} MB for one document. Split it.")
        text = documents.document_text(data, path, self._source.encoding)
        if len(text.encode()) > LARGEST_NOTE:
            raise ReboticaError(f"{path}: its text is {TOO_LARGE}.")
        name = name_in(self._root, path)
        # Beside alta.txt or alta.docx, the note in alta.pdf needs its suffix to have an id of its own.
        if path != self._source.path and path.stem.casefold() in self._shared_stems(path.parent):
            name += path.suffix
        return Note(_as_text(name), name, str(path), text)

    def _bytes(self, path: Path, most: int) -> bytes | None:
        """None if there are more than `most`."""
        if path == STANDARD_STREAM:
            data = sys.stdin.buffer.read(most + 1)
        elif stat.S_ISREG((about := path.stat()).st_mode):
            return path.read_bytes() if about.st_size <= most else None
        elif path == self._source.path:
            with path.open("rb") as pipe:
                data = pipe.read(most + 1)
        else:  # a pipe in a folder would block the run
            raise ReboticaError(f"{path}: not an ordinary file. Remove it.")
        return data if len(data) <= most else None

    def _with_ann(self, note: Note, path: Path) -> Note:
        beside = next(filter(Path.exists, map(path.with_suffix, (".ann", ".ANN"))), path.with_suffix(".ann"))
        ann, found = tuple(read_lines(beside)), short_digest(beside.read_bytes())
        by_model = any(stamp.by_model and stamp.ann == found for _, stamp in self._stamps.find(beside))
        return replace(note, origin=str(beside), ann=ann, by_model=by_model)


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in documents.SUFFIXES


def _is_our_report(path: Path) -> bool:
    try:
        return path.suffix == ".html" and path.is_file() and is_our_page(path)
    except OSError:  # it is reported when it is read
        return False


def _shared_stems(folder: Path) -> set[str]:
    stems = Counter(path.stem.casefold() for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES)
    return {stem for stem, count in stems.items() if count > 1}


def _as_text(name: str) -> str:
    """A name that is not UTF-8 stays as it is on disk, but a table needs it as text."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
