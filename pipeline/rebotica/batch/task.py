"""The work on one note, wherever it runs. It reads no notes and writes no results: the main process does both."""

import json
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from rebotica.batch.notes import Failure, Note
from rebotica.batch.stage_files import Resume, format_stages, read_stage
from rebotica.document import Document
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.model import Model
from rebotica.options import Options
from rebotica.pipeline import run_stages

MAIN = "main"
_held: dict[str, Model] = {}  # the model of this process, by fingerprint
_loading = threading.Lock()


@dataclass(frozen=True)
class Result:
    """`outputs` holds what to write: under MAIN, and under each stage's folder."""

    outputs: dict[str, str] = field(repr=False)
    inactive_codes: frozenset[str]
    by_model: bool = True  # no code or fact in it is a person's
    foreign_labels: tuple[str, ...] = ()
    kept_by_hand: int = 0


@dataclass(frozen=True)
class Task:
    options: Options
    link_only: bool = False
    as_rows: bool = False
    with_stages: bool = False
    resume: Resume | None = None
    recode: bool = False
    fingerprint: str = ""

    def loaded(self, for_records: bool = False) -> "tuple[Task, Model]":
        """The task as it is sent to workers. Those that are forked after this need not load the model."""
        _held.clear()
        model = Model(replace(self.options, runners_up=self.with_stages, for_records=for_records))
        _held[fingerprint := model.fingerprint()] = model
        return replace(self, options=model.options, fingerprint=fingerprint), model

    def __call__(self, notes: Sequence[Note]) -> list[Result | Failure]:
        model = held_model(self.options, self.fingerprint)
        if len(notes) > 1:
            with suppress(Exception):  # each note is then tried alone, to find the faulty one
                return [*self._results(model, notes)]
        return [self._attempt(model, note) for note in notes]

    def _attempt(self, model: Model, note: Note) -> Result | Failure:
        try:
            return self._results(model, [note])[0]
        except ReboticaError as error:
            return Failure(str(error))
        except Exception as error:  # one note must not end the run, and the error's own words may quote it
            return Failure(f"{note.origin}: could not be annotated ({type(error).__name__}). Try it in smaller parts.")

    def _results(self, model: Model, notes: Sequence[Note]) -> list[Result]:
        return self._link(model, notes) if self.link_only else self._annotate(model, notes)

    def _annotate(self, model: Model, notes: Sequence[Note]) -> list[Result]:
        documents = [Document(note.id, note.text) for note in notes]
        if resume := self.resume:
            pairs = zip(documents, notes, strict=True)
            documents = [read_stage(document, resume, note.ann, note.origin) for document, note in pairs]
        results = []
        for document in run_stages(model, documents, given=self.resume.gives if self.resume else ()):
            outputs = format_stages(document, model.displaced(document), self.options.facts) if self.with_stages else {}
            results.append(self._result(document, partial(brat.format_ann, document.text, document.mentions), outputs))
        return results

    def _link(self, model: Model, notes: Sequence[Note]) -> list[Result]:
        from rebotica.batch.relinking import relink

        results = []
        for file in relink(model, notes, self.recode):
            result = self._result(file.document, file.format_ann, {})
            labels, by_model = tuple(file.foreign_labels), not file.is_by_hand
            results.append(replace(result, by_model=by_model, foreign_labels=labels, kept_by_hand=len(file.kept)))
        return results

    def _result(self, document: Document, format_ann: Callable[[], str], outputs: dict[str, str]) -> Result:
        inactive = frozenset(m.concept.code for m in document.mentions if m.concept and m.concept.inactive)
        return Result(outputs | {MAIN: _stored_rows(document) if self.as_rows else format_ann()}, inactive)


def _stored_rows(document: Document) -> str:
    """The filled cells of each row, and any directions for the patient's record. The note's id is left out."""
    rows = [
        {name: cell for name, cell in row.items() if cell is not None and name != "document"}
        for row in document.to_rows()
    ]
    return json.dumps({"rows": rows, "directions": document.directions} if document.directions else rows)


def read_stored_rows(stored: str) -> tuple[list[dict[str, Any]], list[list[Any]]]:
    """The filled cells of each row, and the fields of each direction."""
    content = json.loads(stored)
    return (content["rows"], content["directions"]) if isinstance(content, dict) else (content, [])


def held_model(options: Options, fingerprint: str) -> Model:
    """Loaded once in each process, however many threads it has."""
    with _loading:
        if fingerprint not in _held:
            logging.getLogger("rebotica").info("Loading the model")
            model = Model(options)
            if model.fingerprint() != fingerprint:
                raise ReboticaError(
                    "A worker has another model, terminology or list. Give all machines the same files."
                )
            _held.clear()
            _held[fingerprint] = model
        return _held[fingerprint]
