"""New files from annotated folders: ensembles, submissions, re-annotated copies and conversions."""

import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rebotica.batch.ledger import BratFolder, digest, locked, refusal
from rebotica.batch.notes import Note
from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.evaluation.runs import read_mentions
from rebotica.formats import brat, conll
from rebotica.formats.brat_scheme import Scheme
from rebotica.formats.corpus import annotated_files, read_corpus, track_folder
from rebotica.formats.files import name_in, read_text, walk, write_text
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
    folder, failed, labels = BratFolder(out, overwrite), 0, Scheme()
    with locked(folder.hidden, out):
        for name, text, annotations in documents:
            labels.add_lines(annotations.split("\n"))
            try:
                folder.write(Note(name, name, name, text or ""), digest(annotations), annotations, text is not None)
            except ReboticaError as error:
                failed += 1
                log.error("%s", error)
        folder.configure(labels)
    return failed


def ensemble(runs: Sequence[Path], rule: Rule) -> list[Annotated]:
    """A case that a run lacks counts as empty there. Runs need not hold their texts."""
    cases = [read_mentions(run) for run in runs]
    folders = [track_folder(run, 1) for run in runs]
    texts = [{name_in(folder, path): path for path in walk(folder, ".txt")} for folder in folders]
    names = sorted({name for run in cases for name in run})
    for run, found in zip(runs, cases, strict=True):
        if len(found) < len(names):
            log.warning(
                "%s: %d of the %d cases are missing, and count as empty", run, len(names) - len(found), len(names)
            )
    joined: list[Annotated] = []
    for name in names:
        versions = {read_text(paths[name]) for paths in texts if name in paths}
        if len(versions) > 1:
            raise ReboticaError(f"{name}: the runs have different texts for it. Annotate the same files in each.")
        mentions = combine([run[name].mentions if name in run else () for run in cases], rule)
        text = next(iter(versions), None)
        joined.append((name, text, brat.format_ann(text, mentions)))
    return joined


def submit(run: Path, path: Path) -> int:
    """Give the number of cases. One that has a text but no .ann is submitted as empty."""
    if path.exists() and not zipfile.is_zipfile(path):
        raise ReboticaError(f"{path}: exists, and is not a zip. Give another name.")
    folder = track_folder(run, 1)
    found = {name: case.mentions for name, case in read_mentions(folder).items()}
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
    content = "".join(conll.format_conll(split(document), bioes) for document in read_corpus(folder))
    if path.exists() and not overwrite and path.read_bytes() != content.encode():
        raise refusal(path)
    write_text(path, content)


def _split_at_spaces(document: Document) -> Document:
    tokens = tokens_at(document.text, (word.span() for word in re.finditer(r"\S+", document.text)))
    return replace(document, tokens=tokens, sentences=split_at_empty_lines(document.text, tokens))
