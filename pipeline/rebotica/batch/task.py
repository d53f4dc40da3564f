"""The work on one note, wherever it runs. It reads no notes and writes no results: the main process does both."""

import json
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rebotica.batch.notes import Failure, Note
from rebotica.batch.stage_files import Resume, format_stages, read_stage
from rebotica.document import Document
from rebotica.errors import ReboticaError
from rebotica.formats import brat
from rebotica.formats.corpus import place
from rebotica.pipeline import Options, Stages
from rebotica.text.abbreviations import find_abbreviations
from rebotica.text.sentences import segment

MAIN = "main"
_held: dict[str, Stages] = {}  # the model of this process, by fingerprint
_loading = threading.Lock()


@dataclass(frozen=True)
class Result:
    """`outputs` holds what to write: under MAIN, and under each stage's folder."""

    outputs: dict[str, str] = field(repr=False)
    inactive_codes: frozenset[str]


@dataclass(frozen=True)
class Task:
    options: Options
    link_only: bool = False
    as_rows: bool = False
    with_stages: bool = False
    resume: Resume | None = None
    fingerprint: str = ""

    def loaded(self) -> "tuple[Task, Stages]":
        """The task as it is sent to workers. Those that are forked after this need not load the model."""
        _held.clear()
        stages = Stages(self.options)
        _held[fingerprint := stages.fingerprint()] = stages
        return replace(self, fingerprint=fingerprint), stages

    def __call__(self, notes: Sequence[Note]) -> list[Result | Failure]:
        stages = _stages(self.options, self.fingerprint)
        return [self._attempt(stages, note) for note in notes]

    def _attempt(self, stages: Stages, note: Note) -> Result | Failure:
        try:
            return self._link(stages, note) if self.link_only else self._annotate(stages, note)
        except ReboticaError as error:
            return Failure(str(error))
        except Exception as error:  # one note must not end the run, and the error's own words may quote it
            return Failure(f"{note.origin}: could not be annotated ({type(error).__name__}). Try it in smaller parts.")

    def _annotate(self, stages: Stages, note: Note) -> Result:
        document = Document(note.id, note.text)
        document = stages.tag(
            read_stage(document, self.resume, note.ann, note.origin) if self.resume else segment(document)
        )
        if self.resume != Resume.ABBREVIATIONS:
            document = find_abbreviations(document)
        document = stages.linker(stages.recognize(document), runners_up=self.with_stages)
        outputs = format_stages(document, stages.overlaps(document)) if self.with_stages else {}
        return self._result(document, brat.format_ann(document.text, document.mentions), outputs)

    def _link(self, stages: Stages, note: Note) -> Result:
        annotations = brat.parse_ann(note.ann, note.origin)
        placed = [place(mention, note.text, f"{note.origin}, {key}") for key, mention in annotations.mentions.items()]
        if not all(placed):
            raise ReboticaError(f"{note.origin}: some offsets do not fit the text. Correct them, or check --encoding.")
        document = segment(Document(note.id, note.text, mentions=tuple(filter(None, placed))))
        document = stages.linker(find_abbreviations(document), runners_up=False)
        return self._result(document, brat.with_codes(annotations, document.mentions), {})

    def _result(self, document: Document, annotations: str, outputs: dict[str, str]) -> Result:
        inactive = frozenset(m.concept.code for m in document.mentions if m.concept and m.concept.inactive)
        return Result(outputs | {MAIN: json.dumps(document.to_rows()) if self.as_rows else annotations}, inactive)


def _stages(options: Options, fingerprint: str) -> Stages:
    """Loaded once in each process, however many threads it has."""
    with _loading:
        if fingerprint not in _held:
            logging.getLogger("rebotica").info("Loading the model")
            stages = Stages(options)
            if stages.fingerprint() != fingerprint:
                raise ReboticaError(
                    "A worker has another model, terminology or list. Give all machines the same files."
                )
            _held.clear()
            _held[fingerprint] = stages
        return _held[fingerprint]
