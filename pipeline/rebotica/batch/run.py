"""A run over many notes: skip what is done, compute the rest, and write it."""

import errno
import logging
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from rebotica.batch import stage_files
from rebotica.batch.exports import Destination, Export
from rebotica.batch.ledger import BratFolder, State
from rebotica.batch.notes import STANDARD_STREAM, Failure, Note
from rebotica.batch.repeats import Repeats
from rebotica.batch.row_store import StoredRows
from rebotica.batch.source import Source
from rebotica.batch.stamps import digest
from rebotica.batch.table_file import TableFiles
from rebotica.batch.table_output import TableOutput
from rebotica.batch.tally import Sample, Tally
from rebotica.batch.task import MAIN, Result, Task
from rebotica.batch.workers import Workers, alone, available_cores, in_order, start_workers
from rebotica.document import FACT_COLUMNS
from rebotica.errors import ReboticaError
from rebotica.formats.brat.scheme import CONFIGURATION
from rebotica.progress import track
from rebotica.stage import BATCH_DOCUMENTS, in_batches

log = logging.getLogger("rebotica")
_GROUP_NOTES = BATCH_DOCUMENTS
_HEAVY_NOTE = 1_000_000  # characters
# These concern one name. Any other failure to write, such as a full disk, would strike every later note too.
_FAULTS_OF_ONE_NAME = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EINVAL)


@dataclass
class _Item:
    """A note, and the outputs that it still lacks."""

    note: Note
    job: str
    lacking: list[str]
    is_repeat: bool = False  # of a text that is annotated earlier in this run

    @property
    def needs_worker(self) -> bool:
        return bool(self.lacking) and not self.is_repeat


_Finished = tuple[_Item, Result | None]  # with what this run computed for it


class Run:
    def __init__(self, source: Source, destination: Destination, task: Task) -> None:
        self.source, self.destination, self.tally = source, destination, Tally()
        writer, with_facts = destination.kind.writer, task.options.facts
        destination.check(source.carried, source.carries, with_facts)
        self.to_stdout = destination.out == STANDARD_STREAM
        self.folders, files = _outputs(source, destination, with_facts)
        self._own_paths = [
            *(output.folder for output in self.folders.values()),
            *(files.paths.values() if files else ()),
        ]
        _check_apart(source, self._own_paths)
        self.total = source.count(self._own_paths)
        if self.to_stdout and not writer and self.total != 1:
            raise ReboticaError("Standard output takes brat for one note only. Add --format jsonl, or give a folder.")
        self.task, model = task.loaded(for_records=destination.serves_records(source.carries))
        self.schemes = {name: stage_files.scheme_of(name, model) for name in self.folders}
        # The first four parts are release 1's, so that its runs go on. Results that lack a fact are worked out again.
        marks = [*FACT_COLUMNS] * with_facts + ["recode"] * task.recode
        self._job = digest(model.release, self.task.fingerprint, str(task.link_only), str(task.resume), *marks)
        self.export = Export(destination, writer, model, source.carries) if writer else None
        self.table = TableOutput(files, self.export, self._job, destination.append) if files and self.export else None

    def __call__(self, workers: int | None = None, scheduler: str | None = None) -> Tally:
        with ExitStack() as stack:
            for output in self.folders.values():
                stack.enter_context(output.opened())
            if self.table:
                stack.enter_context(self.table.opened())
            self._repeats = stack.enter_context(closing(Repeats()))
            self._configure()
            finished = stack.enter_context(closing(self._finished(workers or available_cores(), scheduler)))
            self._deliver(track(finished, "Notes", self.total))
            for folder in self._configure():
                log.warning("%s: yours, so it is kept, but it lacks types that these files use", folder / CONFIGURATION)
            if (self.source.path.is_dir() or self.source.is_table) and not self.destination.append:
                self._settle_leftovers()
        return self.tally

    def _deliver(self, finished: Iterator[_Finished]) -> None:
        first = list(islice(finished, 1))
        if not first and not self._may_write_nothing():
            return
        finished = chain(first, finished)
        if self.table:
            self.table.write(self._with_rows(finished))
        elif self.export:
            self._print(self.export, finished)
        else:
            for item, result in finished:  # going through them is what writes their files
                if result and self.to_stdout:
                    sys.stdout.buffer.write(self._ann(item.note, result.outputs[MAIN]).encode())

    def _print(self, export: Export, finished: Iterable[_Finished]) -> None:
        done = self._with_rows(finished)
        with Path(os.devnull).open("wb") as nowhere:
            export.write(done, lambda name: nowhere if name in export.writer.unprinted else sys.stdout.buffer)

    def _may_write_nothing(self) -> bool:
        """An empty table never takes the place of results. A night without notes is no fault of a run that appends."""
        if not self.tally.failed:
            log.warning("%s: it holds no notes", self.source.path)
        earlier = next(iter(self.table.earlier_paths.values()), None) if self.table else None
        if earlier and self.destination.append:
            return False
        if earlier and (self.tally.failed or not self.destination.overwrite):
            log.error("%s: no note was done, so it is left as the last run wrote it", earlier)
            self.tally.is_incomplete = True
            return False
        return True

    def _with_rows(self, finished: Iterable[_Finished]) -> Iterator[tuple[Note, StoredRows]]:
        for item, result in finished:
            if self.table and MAIN not in item.lacking:
                yield item.note, self.table.store[item.job]
            elif result:
                yield item.note, self._stored(item, result)

    def _stored(self, item: _Item, result: Result) -> StoredRows:
        return StoredRows(item.job, self.export.today if self.export else "", result.outputs[MAIN], item.note.id)

    def _finished(self, count: int, scheduler: str | None) -> Generator[_Finished, None, None]:
        """Each note whose results are all written."""
        batches = in_batches(self._items(), lambda item: len(item.note.text), _GROUP_NOTES)
        groups = ((group, [item.note.for_worker() for item in group if item.needs_worker]) for group in batches)
        first = list(islice(groups, count))
        with closing(start_workers(self.task, len(first), scheduler, _is_heavy)) as workers:
            for group, outcomes in in_order(workers, chain(first, groups)):
                computed = iter(outcomes)
                for item in group:
                    outcome = self._outcome(item, computed, workers) if item.lacking else None
                    if isinstance(outcome, Result):
                        outcome = self._write(item, outcome)
                    if isinstance(outcome, Failure):
                        self._report(outcome)
                    else:
                        yield item, outcome

    def _outcome(
        self, item: _Item, computed: Iterator[Result | Failure], workers: Workers[Note, Result]
    ) -> Result | Failure:
        if item.is_repeat:
            return self._repeats.result_of(item.note) or alone(workers, item.note.for_worker())
        if isinstance(outcome := next(computed), Result):
            self._repeats.keep(item.note, outcome)
        return outcome

    def _items(self) -> Iterator[_Item]:
        for note in self.source.notes(self._own_paths):
            item = note if isinstance(note, Failure) else self._item(note)
            if isinstance(item, Failure):
                self._report(item)
            else:
                yield item

    def _item(self, note: Note) -> _Item | Failure:
        # Only brat keeps a note's cells with its result. Rows that are added above it do not make it another note.
        header = self.source.carries.header_of(note, with_row=False) if self.folders else ""
        job = digest(self._job, note.id, note.text, *note.ann, *filter(None, [header]))
        try:
            states = {name: output.state(note, job) for name, output in self.folders.items()}
        except OSError as error:
            return Failure(f"{error.filename}: {error.strerror}. Check it, or rename {note.origin}.")
        if self.table:
            states[MAIN] = State.DONE if job in self.table.store else State.TO_DO
        lacking = [name for name, state in states.items() if state == State.TO_DO] + [MAIN] * self.to_stdout
        self.tally.corrected += State.CORRECTED in states.values()
        self.tally.skipped += not lacking
        self.tally.count_faults(note, needs_patient=bool(self.source.carries.patient))
        if self.task.link_only and MAIN in self.schemes:
            self.schemes[MAIN].add_lines(note.ann)
        return _Item(note, job, lacking, bool(lacking) and self._repeats.is_repeat(note))

    def _write(self, item: _Item, result: Result) -> Result | Failure:
        try:
            for name, output in self.folders.items():
                if name in item.lacking:
                    output.write(
                        item.note, item.job, self._ann(item.note, result.outputs[name]), by_model=result.by_model
                    )
        except ReboticaError as error:
            return Failure(str(error))
        except OSError as error:
            if error.errno not in _FAULTS_OF_ONE_NAME:
                raise
            return Failure(f"{error.filename}: {error.strerror}. Rename {item.note.origin}.")
        if self.table and MAIN in item.lacking:
            self.table.store.add(self._stored(item, result))
        self.tally.written += 1
        self.tally.inactive_codes |= result.inactive_codes
        self.tally.foreign_labels.update(result.foreign_labels)
        self.tally.kept_by_hand += result.kept_by_hand
        return result

    def _ann(self, note: Note, annotations: str) -> str:
        return self.source.carries.header_of(note) + annotations

    def _report(self, failure: Failure) -> None:
        self.tally.failed += 1
        log.error("%s", failure.message)

    def _configure(self) -> list[Path]:
        """Give the folders whose own annotation.conf lacks a type."""
        sources = [self.source.folder] if self.task.link_only else []
        return [out.folder for name, out in self.folders.items() if not out.configure(self.schemes[name], sources)]

    def _settle_leftovers(self) -> None:
        """Results whose notes have left IN are moved only on request, since several inputs may share one OUT.

        They are never moved after a failure, since a note that could not be read has not left.
        """
        for name, output in self.folders.items():
            leftovers = output.leftovers()
            sample = Sample()
            for leftover in leftovers:
                sample.add(leftover)
            if leftovers and self.destination.prune and not self.tally.failed:
                output.prune(leftovers)
                log.info("%s: %d results were moved under .rebotica: %s", output.folder, sample.count, sample)
            elif leftovers and name == MAIN:
                log.warning(
                    "%s: %d results are of notes that were not read from IN, and would still be scored: %s. "
                    "--prune moves them away, in a run without failures.",
                    output.folder,
                    sample.count,
                    sample,
                )


def _is_heavy(note: Note) -> bool:
    return len(note.text) > _HEAVY_NOTE


def _outputs(source: Source, destination: Destination, facts: bool) -> tuple[dict[str, BratFolder], TableFiles | None]:
    out, overwrite = destination.out, destination.overwrite
    folders, table = {}, None
    if out != STANDARD_STREAM:
        _check_apart(source, [out] if out.is_file() else [])
        if destination.kind.writer:
            table = TableFiles(destination.paths, overwrite)
        else:
            folders[MAIN] = BratFolder(out, overwrite)
    if destination.stages:
        folders |= {name: BratFolder(destination.stages / name, overwrite) for name in stage_files.folders_of(facts)}
    return folders, table


def _check_apart(source: Source, outputs: Iterable[Path]) -> None:
    inputs = [source.path.resolve()]
    if source.path.is_file() and source.path.suffix.lower() == ".txt":
        inputs.append(inputs[0].parent)
    for path in outputs:
        if path.resolve() in inputs:
            raise ReboticaError(f"{path}: results would be written over the input. Give another place for them.")
