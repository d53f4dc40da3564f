"""New files from annotated folders: ensembles, submissions, re-annotated copies and conversions."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rebotica.batch.ledger import BratFolder
from rebotica.batch.notes import Note
from rebotica.batch.stamps import digest
from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats import conll
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.edits import merged
from rebotica.formats.brat.scheme import Scheme
from rebotica.formats.corpus import annotated_files, read_corpus, track_folder
from rebotica.formats.files import name_in, read_text, walk, write_text
from rebotica.formats.ownership import guard_file, is_our_submission
from rebotica.formats.submission import write_submission
from rebotica.recognizers.ensemble import Rule, combine
from rebotica.text.sentences import segment, split_at_empty_lines
from rebotica.text.tokens import tokens_at

log = logging.getLogger("rebotica")
Annotated = tuple[str, str | None, str]  # an id, the text if there is one, and the .ann


def write_brat(documents: Iterable[Annotated], out: Path, sources: Sequence[Path], overwrite: bool) -> int:
    """Give the number of documents that could not be written."""
    if out.resolve() in [source.resolve() for source in sources]:
        raise ReboticaError(f"{out}: results would be written over the input. Give another folder for them.")
    folder, failed, scheme = BratFolder(out, overwrite), 0, Scheme()
    with folder.opened():
        for name, text, annotations in documents:
            scheme.add_lines(annotations.split("\n"))
            note = Note(name, name, name, text or "")
            try:
                folder.write(note, digest(annotations), annotations, with_text=text is not None, by_model=False)
            except ReboticaError as error:
                failed += 1
                log.error("%s", error)
        folder.configure(scheme, [track_folder(source, 1) for source in sources if source.is_dir()])
        if leftovers := folder.leftovers():
            log.warning(
                "%s: %d results are of other cases, such as %s. Delete them.", out, len(leftovers), leftovers[0]
            )
    return failed


def _ann_files(run: Path) -> dict[str, brat.Annotations]:
    folder = track_folder(run, 1)
    files = {name_in(folder, path): brat.read_ann(path) for path in walk(folder, ".ann")}
    if not files:
        raise ReboticaError(f"{run}: no .ann files. Give a brat folder.")
    return files


def ensemble(runs: Sequence[Path], rule: Rule) -> list[Annotated]:
    """A case that a run lacks counts as empty there. Runs need not hold their texts."""
    cases = list(map(_ann_files, runs))
    folders = [track_folder(run, 1) for run in runs]
    texts = [{name_in(folder, path): path for path in walk(folder, ".txt", quiet=True)} for folder in folders]
    names = sorted({name for run in cases for name in run})
    for run, found in zip(runs, cases, strict=True):
        if missing := len(names) - len(found):
            log.warning("%s: %d of the %d cases are missing, and count as empty", run, missing, len(names))
    joined: list[Annotated] = []
    for name in names:
        versions = {read_text(paths[name]) for paths in texts if name in paths}
        if len(versions) > 1:
            raise ReboticaError(f"{name}: the runs have different texts for it. Annotate the same files in each.")
        files = [run.get(name) or brat.Annotations({}, {}, []) for run in cases]
        mentions = combine([list(file.mentions.values()) for file in files], rule)
        text = next(iter(versions), None)
        joined.append((name, text, merged(files[::-1] if rule == Rule.PRIO2 else files, text, mentions)))
    return joined


def submit(run: Path, path: Path, overwrite: bool = False) -> int:
    """Give the number of cases. One that has a text but no .ann is submitted as empty."""
    guard_file(path, is_our_submission, overwrite)
    folder = track_folder(run, 1)
    found = {name: list(file.mentions.values()) for name, file in _ann_files(run).items()}
    if bare := [name for text in walk(folder, ".txt") if (name := name_in(folder, text)) not in found]:
        log.warning("%s: %d texts have no .ann file and are submitted as empty, such as %s", run, len(bare), bare[0])
    cases: dict[str, Sequence[Mention]] = {}
    for name in sorted([*found, *bare]):
        if (case := name.rpartition("/")[2]) in cases:
            raise ReboticaError(f"{run}: two subfolders hold the case {case}, and a submission has none. Rename one.")
        cases[case] = found.get(name, ())
    write_submission(cases, path)
    return len(cases)


def reannotated(corpus: Path, additions: Iterable[tuple[str, Mention]]) -> Iterator[Annotated]:
    added = defaultdict(list)
    for name, mention in additions:
        added[name].append(mention)
    for name, text_file, ann_file in annotated_files(track_folder(corpus, 1)):
        text, mentions = read_text(text_file), sorted(added[name], key=lambda mention: mention.start)
        yield name, text, brat.with_mentions(brat.read_ann(ann_file), text, mentions)


def as_brat(path: Path) -> list[Annotated]:
    return [(found.id, found.text, brat.format_ann(found.text, found.mentions)) for found in read_corpus(path)]


def write_conll(folder: Path, path: Path, bioes: bool, pretokenized: bool, overwrite: bool) -> None:
    split = _split_at_spaces if pretokenized else segment
    documents = [split(document) for document in read_corpus(folder)]
    written = [conll.format_conll(document, bioes) for document in documents]
    content = "".join(written)
    # A CoNLL file has no place for our mark, so only one with these very bytes is known to be ours.
    guard_file(path, lambda old: old.read_bytes() == content.encode(), overwrite)
    write_text(path, content)
    losses = [conll.losses(document, lines) for document, lines in zip(documents, written, strict=True)]
    fates = ("are nested or overlap, and are left out", "skip words or cut one, and are widened to whole words")
    for counts, fate in zip(zip(*losses, strict=True), fates, strict=True):
        if any(counts):
            first = next(document.id for document, count in zip(documents, counts, strict=True) if count)
            log.warning("CoNLL has one tag for each word. %d mentions %s, first in %s.", sum(counts), fate, first)


def _split_at_spaces(document: Document) -> Document:
    tokens = tokens_at(document.text, (word.span() for word in re.finditer(r"\S+", document.text)))
    return replace(document, tokens=tokens, sentences=split_at_empty_lines(document.text, tokens))
