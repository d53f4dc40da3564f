"""`rebotica learn`: a base model is run on corrected notes, and the differences become a new model's corrections."""

import logging
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from rebotica import bundled
from rebotica.batch.stamps import StampFinder, short_digest
from rebotica.corrections import storage
from rebotica.corrections.differences import NoteComparison, Observation, absences, identity
from rebotica.corrections.layers_asked import layers_asked
from rebotica.corrections.mending import Corrections
from rebotica.corrections.reviewed import ReviewedNote, read_note
from rebotica.corrections.stored import StoredConcept, StoredCorrections
from rebotica.corrections.teaching import Teaching, teach
from rebotica.document import NO_CONCEPT, Concept, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.scheme import CONFIGURATION
from rebotica.formats.corpus import annotated_files, track_folder
from rebotica.formats.files import read_text
from rebotica.manifest import Manifest, open_model
from rebotica.model import Model
from rebotica.options import Options
from rebotica.pipeline import run_stages
from rebotica.stage import Fills
from rebotica.terminology import codes
from rebotica.terminology.systems import named_system
from rebotica.text.phrase_index import Phrases
from rebotica.text.quantities import with_quantities

log = logging.getLogger("rebotica")
_NOTES_AT_ONCE = 32
# Where more mentions than this lack the model's code, the corpus is only partly coded.
_SHARE_OF_REMOVED_CODES = 0.2


@dataclass(frozen=True)
class Outcome:
    """`not_holding` are the corrections that the new model does not reproduce in their own notes."""

    teaching: Teaching
    notes: int
    unreviewed: int
    unreadable: int
    not_holding: list[Observation]


@dataclass(frozen=True)
class _Files:
    notes: list[ReviewedNote]
    as_written: dict[str, str]  # the checksum that the run left for each .ann file
    headers: dict[str, str]
    is_of_a_run: bool
    untouched: int
    unreadable: int


def learn(reviewed: Path, out: Path, options: Options, overwrite: bool) -> Outcome:
    """`options` are those of the run that was corrected. Without layers, they are worked out from the files."""
    base = open_model(options.model or bundled.DEFAULT_MODEL)
    storage.guard(out, base, overwrite)
    folder = track_folder(reviewed, 1)
    files = _read(folder, Model(options))
    notes, configured = files.notes, _configured_layers(folder, base.manifest)
    labels = {mention.label for note in notes for mention in note.document.mentions}
    layers = {*base.manifest.default_layers, *configured, *_layers_with(labels, base.manifest), *options.layers}
    model = Model(replace(options, layers=tuple(layers), facts=any(note.has_facts for note in notes)))
    if own_types := labels.difference(model.labels):
        log.warning("The model lacks these types, and learns their names too: %s", ", ".join(sorted(own_types)))
    found = _results(model, notes)
    asked = _asked(model, options, notes, found, configured)
    if len(model.layers.chosen) > len(asked) > 0:  # layers compete for some words
        found = _with_only(asked, model, notes, found)
    found = [with_quantities(_as_shown(model, ours, files, asked), model.grammar) for ours in found]
    observations = list(_observe(model, files, found, asked))
    earlier = model.corrections.stored if model.corrections else StoredCorrections()
    teaching = teach(earlier, observations, lambda code, name: _concept(model, code, name))
    corrected = {seen.note for seen in observations if seen.is_correction}
    not_holding = _not_holding(model, teaching, [note for note in notes if note.document.id in corrected])
    if storage.is_learnt(out) and out.resolve() != base.folder.resolve():
        log.warning("%s: what it had learnt before is replaced. To add to a model, give it as --model too.", out)
    taught = len(corrected | {note.document.id for note in notes if note.marks})
    storage.write_model(out, base, teaching.stored, taught)
    return Outcome(teaching, taught, files.untouched + len(notes) - taught, files.unreadable, not_holding)


def _read(folder: Path, model: Model) -> _Files:
    as_written: dict[str, str] = {}
    notes, untouched, unreadable, finder = [], 0, 0, StampFinder()
    for name, text_file, ann_file in annotated_files(folder):
        stamp = next((stamp for _, stamp in finder.find(ann_file) if stamp.by_model), None)
        if stamp and stamp.ann == short_digest(ann_file.read_bytes()):
            untouched += 1
            continue
        try:
            notes.append(read_note(name, text_file, ann_file, model.name_of))
        except ReboticaError as error:
            log.error("%s", error)
            unreadable += 1
        as_written |= {name: stamp.ann} if stamp else {}
    if not notes and not untouched:
        raise ReboticaError(f"{folder}: no notes to learn from. Give a folder of .txt files with their .ann files.")
    headers = {note.document.id: note.header for note in notes}
    return _Files(notes, as_written, headers, bool(as_written), untouched, unreadable)


def _layers_with(labels: Collection[str], manifest: Manifest) -> set[str]:
    return {name for name, entry in manifest.layers.items() if any(label in labels for label in entry.labels)}


def _configured_layers(folder: Path, manifest: Manifest) -> set[str]:
    path = folder / CONFIGURATION
    return _layers_with(set(read_text(path).split()), manifest) if path.is_file() else set()


def _run(model: Model, documents: Sequence[Document], given: Collection[Fills] = ()) -> list[Document]:
    batches = (documents[start : start + _NOTES_AT_ONCE] for start in range(0, len(documents), _NOTES_AT_ONCE))
    return list(chain.from_iterable(run_stages(model, batch, given) for batch in batches))


def _results(model: Model, notes: Sequence[ReviewedNote]) -> list[Document]:
    return _run(model, [Document(note.document.id, note.document.text) for note in notes])


def _bare_mentions(model: Model, note: ReviewedNote) -> Document:
    mentions = (
        Mention(m.start, m.end, m.label, m.text, layer=model.layers.of(m.label).name) for m in note.document.mentions
    )
    return replace(note.document, mentions=tuple(mentions))


def _asked(
    model: Model, options: Options, notes: Sequence[ReviewedNote], found: Sequence[Document], configured: set[str]
) -> set[str]:
    chosen = {layer.name for layer in model.layers.chosen}
    if options.layers:
        return chosen if "all" in options.layers else set(options.layers)
    reviewed = [_bare_mentions(model, note) for note in notes]
    asked = layers_asked(found, reviewed, configured, model.stored.manifest.default_layers)
    asked |= {model.layers.of(label).name for note in notes for _, _, label in note.marks.deleted}
    for layer in sorted(chosen - asked):
        log.info("The run seems to have had no %s, so none counts as deleted. --layers says otherwise.", layer)
    return asked


def _with_only(
    asked: Collection[str], model: Model, notes: Sequence[ReviewedNote], found: Sequence[Document]
) -> list[Document]:
    """The layers that the run had as it gave them, beside what the model finds of the others."""
    as_run = _results(Model(replace(model.options, layers=tuple(asked))), notes)
    return [
        replace(ours, mentions=(*ours.mentions, *(m for m in whole.mentions if m.layer not in asked)))
        for ours, whole in zip(as_run, found, strict=True)
    ]


def _as_shown(model: Model, found: Document, files: _Files, asked: Collection[str]) -> Document:
    """A run without facts finds fewer names, and a reviewer may still have added facts to it."""
    if not found.has_facts or not _is_of_another_run(found, files, asked):
        return found
    (plain,) = run_stages(model, [Document(found.id, found.text)], given=[Fills.FACTS])
    if _is_of_another_run(plain, files, asked):
        return found
    del files.as_written[found.id]  # it is this model's work after all, though not with these facts
    shown = set(map(identity, plain.mentions))
    return replace(found, mentions=tuple(mention for mention in found.mentions if identity(mention) in shown))


def _compare(
    model: Model, files: _Files, found: Sequence[Document], asked: Collection[str], is_removal: bool
) -> Iterator[Observation]:
    linked = _run(model, [_bare_mentions(model, note) for note in files.notes], given=[Fills.MENTIONS])
    for note, ours, theirs in zip(files.notes, found, linked, strict=True):
        is_as_annotated = ours.id in files.as_written and not _is_of_another_run(ours, files, asked)
        yield from NoteComparison(note, ours, theirs, asked, is_removal, is_as_annotated).observations()


def _observe(model: Model, files: _Files, found: Sequence[Document], asked: Collection[str]) -> Iterator[Observation]:
    is_removal = files.is_of_a_run or _is_wholly_coded(model, files.notes, found)
    observations = list(_compare(model, files, found, asked, is_removal))
    stale = [note for note, ours in zip(files.notes, found, strict=True) if _is_of_another_run(ours, files, asked)]
    if stale and model.corrections:
        observations = _beyond_earlier_lessons(observations, model, replace(files, notes=stale), asked)
    elif stale:
        log.warning(
            "%d notes were annotated with another model or other options, whose results may be taken for corrections. "
            "Give the --model and the options of that run.",
            len(stale),
        )
    yield from observations
    added = {seen.mention.text: seen.mention for seen in observations if seen.aspect == "type" and not seen.was}
    for layer in {mention.layer for mention in added.values()}:
        names = Phrases(name for name, mention in added.items() if mention.layer == layer)
        for note, ours in zip(files.notes, found, strict=True):
            places = [Mention(start, end, "", ours.text[start:end], layer=layer) for start, end, _ in names.find(ours)]
            yield from absences(note, ours, places) if layer in asked else ()


def _is_wholly_coded(model: Model, notes: Sequence[ReviewedNote], found: Sequence[Document]) -> bool:
    has_code = []
    for note, ours in zip(notes, found, strict=True):
        coded = {identity(mention) for mention in ours.mentions if mention.code}
        pairs = zip(note.document.mentions, _bare_mentions(model, note).mentions, strict=True)
        has_code += [bool(stated.code) for stated, bare in pairs if identity(bare) in coded]
    return any(has_code) and has_code.count(False) <= max(1, _SHARE_OF_REMOVED_CODES * len(has_code))


def _is_of_another_run(found: Document, files: _Files, asked: Collection[str]) -> bool:
    written = files.headers.get(found.id, "")
    written += brat.format_ann(found.text, [mention for mention in found.mentions if mention.layer in asked])
    return files.as_written.get(found.id, short_digest(written)) != short_digest(written)


def _beyond_earlier_lessons(
    observations: Sequence[Observation], model: Model, stale: _Files, asked: Collection[str]
) -> list[Observation]:
    """A note that was annotated before the model learnt a lesson lacks that lesson, which is no correction of it."""
    untaught = copy(model)
    untaught.corrections = None
    compared = _compare(untaught, stale, _results(untaught, stale.notes), asked, True)
    changed = {seen.decision for seen in compared if seen.is_correction}
    names = {note.document.id for note in stale.notes}
    return [s for s in observations if s.note not in names or not s.is_correction or s.decision in changed]


def _concept(model: Model, code: str, given_to: str) -> StoredConcept:
    """A concept that the model does not know is named by the mention that got its code."""
    if code == NO_CONCEPT:
        return StoredConcept(name="", system="")
    if name := model.name_of(code):
        known = next((concept for concept in model.lookup(name) if concept.code == code), Concept(code))
        return StoredConcept(name=name, system=known.system, display=known.display)
    system = Concept(code).system
    if not system or any(map(codes.fault, code.split("+"))):
        system = named_system("corrections")
        log.warning("%s, the code of %r, is no SNOMED CT id. It is learnt as a code of your own.", code, given_to)
    return StoredConcept(name=given_to, system=system, display=given_to)


def _not_holding(model: Model, teaching: Teaching, notes: Sequence[ReviewedNote]) -> list[Observation]:
    taught = copy(model)
    taught.corrections = Corrections(teaching.stored, model.layers)
    found = {document.id: {identity(m): m for m in document.mentions} for document in _results(taught, notes)}

    def holds(seen: Observation) -> bool:
        mention = found[seen.note].get(identity(seen.mention))
        return (getattr(mention, "label" if seen.aspect == "type" else seen.aspect, "") or "") == seen.outcome

    return [seen for seen in teaching.learnt if not holds(seen)]
