"""A run over many notes: skip what is done, compute the rest, and write it."""

import errno
import json
import logging
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from rebotica.batch import stage_files
from rebotica.batch.ledger import BratFolder, State, digest, locked
from rebotica.batch.notes import STANDARD_STREAM, Failure, Note, Source
from rebotica.batch.table_file import TableFile
from rebotica.batch.task import MAIN, Result, Task
from rebotica.batch.workers import Processes, ThisProcess, Workers, available_cores, in_order
from rebotica.document import columns_of
from rebotica.errors import ReboticaError, require
from rebotica.formats.brat_scheme import Scheme
from rebotica.formats.results import Format, write_rows
from rebotica.progress import track

log = logging.getLogger("rebotica")
_GROUP_CHARACTERS = 16_000
_GROUP_NOTES = 64
# These concern one name. Any other failure to write, such as a full disk, would strike every later note too.
_FAULTS_OF_ONE_NAME = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EINVAL)


@dataclass(frozen=True)
class Destination:
    out: Path
    kind: Format = Format.BRAT
    stages: Path | None = None
    overwrite: bool = False


@dataclass
class Tally:
    written: int = 0
    skipped: int = 0
    corrected: int = 0
    failed: int = 0
    inactive_codes: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Item:
    """A note, and the outputs that it still lacks."""

    note: Note
    job: str
    lacking: list[str]


class Run:
    def __init__(self, source: Source, destination: Destination, task: Task) -> None:
        self.source, self.destination, self.tally = source, destination, Tally()
        self.to_stdout = destination.out == STANDARD_STREAM
        self.outputs = _outputs(source, destination)
        self.folders = [output.folder for output in self.outputs.values() if isinstance(output, BratFolder)]
        self.total = source.count(self.folders)
        if self.to_stdout and destination.kind == Format.BRAT and self.total != 1:
            raise ReboticaError("Standard output takes brat for one note only. Add --format jsonl, or give a folder.")
        self.task, model = task.loaded()
        self.labels = {name: Scheme(set(stage_files.LABELS.get(name, model.labels))) for name in self.outputs}
        if task.options.facts and MAIN in self.labels:
            self.labels[MAIN].add_facts()
        self._job = digest(model.release, self.task.fingerprint, str(task.link_only), str(task.resume))

    def __call__(self, workers: int | None = None, scheduler: str | None = None) -> Tally:
        with ExitStack() as stack:
            for output in self.outputs.values():
                stack.enter_context(locked(output.hidden, self.destination.out))
            self._configure()
            finished = stack.enter_context(closing(self._finished(workers or available_cores(), scheduler)))
            self._deliver(track(finished, "Notes", self.total))
            self._configure()
        return self.tally

    def _deliver(self, finished: Iterator[tuple[Note, Result | None]]) -> None:
        main, columns = self.outputs.get(MAIN), columns_of(self.task.options.facts)
        if isinstance(main, TableFile):
            main.assemble((row for note, _ in finished for row in main.rows(note)), columns)
            return
        printed = (result.outputs[MAIN] for _, result in finished if result and self.to_stdout)
        if self.destination.kind == Format.BRAT:
            sys.stdout.buffer.writelines(annotations.encode() for annotations in printed)
        else:
            write_rows(chain.from_iterable(map(json.loads, printed)), self.destination.kind, sys.stdout.buffer, columns)

    def _finished(self, count: int, scheduler: str | None) -> Generator[tuple[Note, Result | None], None, None]:
        """Each note whose results are all written, with what this run computed for it."""
        groups = ((group, [item.note for item in group if item.lacking]) for group in self._groups())
        first = list(islice(groups, count))
        with closing(self._workers(len(first), scheduler)) as workers:
            for group, outcomes in in_order(workers, chain(first, groups)):
                computed = iter(outcomes)
                for item in group:
                    outcome = next(computed) if item.lacking else None
                    if isinstance(outcome, Result):
                        outcome = self._write(item, outcome)
                    if isinstance(outcome, Failure):
                        self._report(outcome)
                    else:
                        yield item.note, outcome

    def _workers(self, count: int, scheduler: str | None) -> Workers:
        if scheduler:
            from rebotica.batch.cluster import Cluster

            return Cluster(self.task, scheduler)
        return Processes(self.task, count) if count > 1 else ThisProcess(self.task)

    def _groups(self) -> Iterator[list[_Item]]:
        group: list[_Item] = []
        for note in self.source.notes(self.folders):
            item = note if isinstance(note, Failure) else self._item(note)
            if isinstance(item, Failure):
                self._report(item)
                continue
            group.append(item)
            if len(group) == _GROUP_NOTES or sum(len(item.note.text) for item in group) > _GROUP_CHARACTERS:
                yield group
                group = []
        if group:
            yield group

    def _item(self, note: Note) -> _Item | Failure:
        job = digest(self._job, note.id, note.text, *note.ann)
        try:
            states = {name: output.state(note, job) for name, output in self.outputs.items()}
        except OSError as error:
            return Failure(f"{error.filename}: {error.strerror}. Check it, or rename {note.origin}.")
        lacking = [name for name, state in states.items() if state == State.TO_DO] + [MAIN] * self.to_stdout
        self.tally.corrected += State.CORRECTED in states.values()
        self.tally.skipped += not lacking
        if self.task.link_only and MAIN in self.labels:
            self.labels[MAIN].add_lines(note.ann)
        return _Item(note, job, lacking)

    def _write(self, item: _Item, result: Result) -> Result | Failure:
        try:
            for name, output in self.outputs.items():
                if name in item.lacking:
                    output.write(item.note, item.job, result.outputs[name])
        except ReboticaError as error:
            return Failure(str(error))
        except OSError as error:
            if error.errno not in _FAULTS_OF_ONE_NAME:
                raise
            return Failure(f"{error.filename}: {error.strerror}. Rename {item.note.origin}.")
        self.tally.written += 1
        self.tally.inactive_codes |= result.inactive_codes
        return result

    def _report(self, failure: Failure) -> None:
        self.tally.failed += 1
        log.error("%s", failure.message)

    def _configure(self) -> None:
        for name, output in self.outputs.items():
            if isinstance(output, BratFolder):
                output.configure(self.labels[name])


def _outputs(source: Source, destination: Destination) -> dict[str, BratFolder | TableFile]:
    out, overwrite = destination.out, destination.overwrite
    if destination.kind == Format.PARQUET:
        require("pyarrow", "tables")
    outputs: dict[str, BratFolder | TableFile] = {}
    if out != STANDARD_STREAM:
        is_brat = destination.kind == Format.BRAT
        outputs[MAIN] = BratFolder(out, overwrite) if is_brat else TableFile(out, destination.kind, overwrite)
    if destination.stages:
        outputs |= {name: BratFolder(destination.stages / name, overwrite) for name in stage_files.FOLDERS}
    own = [source.path.resolve()]
    if source.path.is_file() and source.path.suffix.lower() == ".txt":
        own.append(own[0].parent)
    for output in outputs.values():
        path = output.folder if isinstance(output, BratFolder) else output.path
        if path.resolve() in own:
            raise ReboticaError(f"{path}: results would be written over the input. Give another place for them.")
    return outputs
