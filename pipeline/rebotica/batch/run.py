"""A run over many notes: skip what is done, compute the rest, and write it."""

import errno
import json
import logging
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from rebotica.batch import stage_files
from rebotica.batch.exports import Export, Reducer, check_options, files_of
from rebotica.batch.ledger import BratFolder, State
from rebotica.batch.notes import STANDARD_STREAM, Failure, Note, Source
from rebotica.batch.row_store import Entry
from rebotica.batch.stamps import digest
from rebotica.batch.table_file import TableFiles
from rebotica.batch.tally import Sample, Tally
from rebotica.batch.task import MAIN, Result, Task
from rebotica.batch.workers import Processes, ThisProcess, Workers, available_cores, in_order
from rebotica.errors import ReboticaError
from rebotica.formats.brat.scheme import CONFIGURATION
from rebotica.formats.writers.athena import Vocabulary
from rebotica.formats.writers.fhir import identifier_system_of
from rebotica.formats.writers.omop import NOTE_IDS
from rebotica.formats.writers.results import Format, NoteResult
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
    prune: bool = False
    vocabulary: Path | None = None
    identifier_system: str | None = None
    reducer: Reducer | None = None


@dataclass(frozen=True)
class _Item:
    """A note, and the outputs that it still lacks."""

    note: Note
    job: str
    lacking: list[str]


_Finished = tuple[_Item, Result | None]  # with what this run computed for it


class Run:
    def __init__(self, source: Source, destination: Destination, task: Task) -> None:
        self.source, self.destination, self.tally = source, destination, Tally()
        kind, with_facts = destination.kind, task.options.facts
        if not destination.reducer:
            check_options(
                kind, source.carried if kind == Format.FHIR else source.carries, with_facts, destination.vocabulary
            )
        system = identifier_system_of(destination.identifier_system, kind == Format.FHIR)
        self.to_stdout = destination.out == STANDARD_STREAM
        self.folders, self.table = _outputs(source, destination, with_facts)
        self._own_paths = [output.folder for output in self.folders.values()]
        self._own_paths += self.table.paths.values() if self.table else ()
        _check_apart(source, self._own_paths)
        self.total = source.count(self._own_paths)
        if self.to_stdout and kind == Format.BRAT and self.total != 1:
            raise ReboticaError("Standard output takes brat for one note only. Add --format jsonl, or give a folder.")
        self.task, model = task.loaded()
        self.schemes = {name: stage_files.scheme_of(name, model) for name in self.folders}
        vocabulary = Vocabulary(destination.vocabulary) if destination.vocabulary else None
        self.export = Export(kind, model, with_facts, source.carries, vocabulary, system, destination.reducer)
        self._today = self.export.today()
        # The first four are release 1's, so that its runs go on.
        marks = ["facts"] * with_facts + ["recode"] * task.recode
        self._job = digest(model.release, self.task.fingerprint, str(task.link_only), str(task.resume), *marks)

    def __call__(self, workers: int | None = None, scheduler: str | None = None) -> Tally:
        with ExitStack() as stack:
            for output in self.folders.values():
                stack.enter_context(output.opened())
            if self.table:
                stack.enter_context(self.table.opened())
            self._configure()
            finished = stack.enter_context(closing(self._finished(workers or available_cores(), scheduler)))
            self._deliver(track(finished, "Notes", self.total))
            for folder in self._configure():
                log.warning("%s: yours, so it is kept, but it lacks types that these files use", folder / CONFIGURATION)
            if self.source.path.is_dir() or self.source.is_table:
                self._settle_leftovers()
        return self.tally

    def _deliver(self, finished: Iterator[_Finished]) -> None:
        first = list(islice(finished, 1))
        if not first and not self._may_write_nothing():
            return
        finished = chain(first, finished)
        if self.table:
            with self.table.store.renewed() as keep, self.table.replaced() as open_file:
                self.export.write(self._note_results(finished, keep), open_file)
        elif self.destination.kind != Format.BRAT:
            with Path(os.devnull).open("wb") as unprinted:
                results = self._note_results(finished, lambda _: None)
                self.export.write(results, lambda name: unprinted if name == NOTE_IDS else sys.stdout.buffer)
        else:
            printed = (
                self._ann(item.note, result.outputs[MAIN]) for item, result in finished if result and self.to_stdout
            )
            sys.stdout.buffer.writelines(annotations.encode() for annotations in printed)

    def _may_write_nothing(self) -> bool:
        """An empty table never takes the place of results."""
        if not self.tally.failed:
            log.warning("%s: it holds no notes", self.source.path)
        earlier = next(filter(Path.exists, self.table.paths.values()), None) if self.table else None
        if earlier and (self.tally.failed or not self.destination.overwrite):
            log.error("%s: no note was done, so it is left as the last run wrote it", earlier)
            self.tally.is_incomplete = True
            return False
        return True

    def _note_results(self, finished: Iterable[_Finished], keep: Callable[[Entry], object]) -> Iterator[NoteResult]:
        for item, result in finished:
            if self.table and MAIN not in item.lacking:
                entry = self.table.store[item.job]
            else:
                assert result
                entry = Entry(item.job, self._today, result.outputs[MAIN])
            keep(entry)
            yield self.export.result(item.note, json.loads(entry.rows), entry.date)

    def _finished(self, count: int, scheduler: str | None) -> Generator[_Finished, None, None]:
        """Each note whose results are all written."""
        groups = ((group, [item.note.for_worker() for item in group if item.lacking]) for group in self._groups())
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
                        yield item, outcome

    def _workers(self, count: int, scheduler: str | None) -> Workers:
        if scheduler:
            from rebotica.batch.cluster import Cluster

            return Cluster(self.task, scheduler)
        return Processes(self.task, count) if count > 1 else ThisProcess(self.task)

    def _groups(self) -> Iterator[list[_Item]]:
        group: list[_Item] = []
        characters = 0
        for note in self.source.notes(self._own_paths):
            item = note if isinstance(note, Failure) else self._item(note)
            if isinstance(item, Failure):
                self._report(item)
                continue
            group.append(item)
            characters += len(item.note.text)
            if len(group) == _GROUP_NOTES or characters > _GROUP_CHARACTERS:
                yield group
                group, characters = [], 0
        if group:
            yield group

    def _item(self, note: Note) -> _Item | Failure:
        # Only brat keeps a note's cells with its result. Rows that are added above it do not make it another note.
        header = self.source.carries.header_of(replace(note, row=0)) if self.folders else ""
        job = digest(self._job, note.id, note.text, *note.ann, *filter(None, [header]))
        try:
            states = {name: output.state(note, job) for name, output in self.folders.items()}
        except OSError as error:
            return Failure(f"{error.filename}: {error.strerror}. Check it, or rename {note.origin}.")
        if self.table:
            states[MAIN] = self.table.state(note, job)
        lacking = [name for name, state in states.items() if state == State.TO_DO] + [MAIN] * self.to_stdout
        self.tally.corrected += State.CORRECTED in states.values()
        self.tally.skipped += not lacking
        self.tally.count_encoding(note)
        if self.source.carries.patient and not note.patient:
            self.tally.without_patient.add(note.origin)
        if self.task.link_only and MAIN in self.schemes:
            self.schemes[MAIN].add_lines(note.ann)
        return _Item(note, job, lacking)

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
            self.table.store.add(Entry(item.job, self._today, result.outputs[MAIN]))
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
        """They are moved only on request, since several inputs may share one OUT, and never after a failure."""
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


def _outputs(source: Source, destination: Destination, facts: bool) -> tuple[dict[str, BratFolder], TableFiles | None]:
    out, overwrite = destination.out, destination.overwrite
    folders, table = {}, None
    if out != STANDARD_STREAM:
        _check_apart(source, [out] if out.is_file() else [])
        if destination.kind == Format.BRAT:
            folders[MAIN] = BratFolder(out, overwrite)
        else:
            paths = destination.reducer.files(out) if destination.reducer else files_of(destination.kind, out)
            table = TableFiles(paths, overwrite)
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
