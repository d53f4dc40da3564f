"""Reading a run with its corrections: new codes and facts for its mentions, and all that a person put there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain, repeat
from typing import Any

from rebotica.batch.notes import Note
from rebotica.corrections.cells import corrected
from rebotica.corrections.mending import SOURCE
from rebotica.document import DETAILS, STATUS_OF_QUALIFIER, Concept, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import facts
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.edits import updated
from rebotica.formats.brat.review_marks import read_marks
from rebotica.formats.corpus import place
from rebotica.model import Model
from rebotica.pipeline import stages_of
from rebotica.stage import Fills

_SHORTEST_ID = 6  # in SNOMED CT


class Trust(Enum):
    """How much of a file stands against the model."""

    NOTHING = auto()  # the model wrote it, or --recode was given
    STATED = auto()  # each code and fact in it, and all of a reviewed mention; the model fills in the rest
    EVERYTHING = auto()  # each mention is taken as reviewed


@dataclass
class Relinked:
    """One file on its way through the stages."""

    id: str
    text: str = field(repr=False)
    file: brat.Annotations
    mentions: dict[str, Mention]  # by id, in the file's order: those that fit the text
    trust: Trust
    reviewed: set[str] = field(default_factory=set)
    keys: list[str] = field(default_factory=list)  # of the mentions whose labels the model has, in the text's order
    kept: set[str] = field(default_factory=set)  # the mentions on which the model is overruled
    staged: Document | None = None

    @property
    def document(self) -> Document:
        staged = self.staged or Document(self.id, self.text)
        return replace(staged, mentions=tuple(self.mentions.values()))

    @property
    def foreign_labels(self) -> list[str]:
        ours = set(self.keys)
        return [mention.label for key, mention in self.mentions.items() if key not in ours]

    @property
    def is_by_hand(self) -> bool:
        """Whether any code or fact in it is a person's."""
        has_findings = self.reviewed or self.file.stated or any(m.code for m in self.file.mentions.values())
        return self.trust != Trust.NOTHING and bool(has_findings)

    def format_ann(self) -> str:
        file = self.file if self.trust != Trust.NOTHING or not self.document.has_facts else _without_cells(self.file)
        return updated(file, self.text, self.mentions)


def relink(model: Model, notes: Sequence[Note], recode: bool) -> list[Relinked]:
    """The notes of a run, each as a `document` with its corrections and with all that follows from them."""
    return rework(model, [_read(model, note, recode) for note in notes])


def rework(model: Model, files: list[Relinked]) -> list[Relinked]:
    """A person's decisions are laid over the result of each stage, so that the later stages build on them."""
    labels = set(model.labels)
    for file in files:
        known = [(m.start, m.end, m.label, key) for key, m in file.mentions.items() if m.label in labels]
        file.keys = [key for *_, key in sorted(known)]
    documents = [Document(f.id, f.text, mentions=tuple(_bare(f.mentions[key]) for key in f.keys)) for f in files]
    stages = [stage for stage in stages_of(model) if stage.fills != Fills.MENTIONS]
    for stage in (stage for stage in stages if stage.fills != Fills.FACTS):
        documents = stage.run(documents)
    documents = [_with_own_codes(model, file, document) for file, document in zip(files, documents, strict=True)]
    settled = [_SettledFacts(file, model.options.facts) for file in files]
    documents = [own.put_in(document) for own, document in zip(settled, documents, strict=True)]
    for stage in (stage for stage in stages if stage.fills == Fills.FACTS):
        results = zip(settled, documents, stage.run(documents), strict=True)
        documents = [own.laid_over(found, before) for own, before, found in results]
    for file, document in zip(files, documents, strict=True):
        file.staged = replace(document, has_facts=model.options.facts, quantities=None)
        file.mentions |= dict(zip(file.keys, file.staged.mentions, strict=True))
    return files


def _read(model: Model, note: Note, recode: bool) -> Relinked:
    file = brat.parse_ann(note.ann, note.origin, model.name_of)
    mentions = {}
    for key, mention in file.mentions.items():
        if not (placed := place(mention, note.text, f"{note.origin}, {key}")):
            raise ReboticaError(f"{note.origin}: some offsets do not fit the text. Correct them, or check --encoding.")
        mentions[key] = placed
    if recode or note.by_model:
        return Relinked(note.id, note.text, file, mentions, Trust.NOTHING)
    return Relinked(note.id, note.text, file, mentions, Trust.STATED, set(read_marks(file.lines).reviewed))


def _bare(mention: Mention) -> Mention:
    return Mention(mention.start, mention.end, mention.label, mention.text, fragments=mention.fragments)


def _without_cells(file: brat.Annotations) -> brat.Annotations:
    """Without the cells that a person set in place of a mapping or a sum."""
    spans = file.spans
    statements = ((line, facts.statement_in(line, spans)) for line in file.lines)
    own = (*facts.READ_FACTS, facts.SERIES)
    return replace(file, lines=[line for line, statement in statements if not statement or statement.fact in own])


def _with_own_codes(model: Model, file: Relinked, document: Document) -> Document:
    mentions = []
    for key, found in zip(file.keys, document.mentions, strict=True):
        code = file.mentions[key].code
        is_stated = file.trust == Trust.STATED and code and not _is_placeholder(model, code, found)
        if code != found.code and (is_stated or key in file.reviewed or file.trust == Trust.EVERYTHING):
            file.kept.add(key)
            found = replace(found, concept=_concept(model, code, found) if code else None)
        mentions.append(found)
    return replace(document, mentions=tuple(mentions))


def _is_placeholder(model: Model, code: str, found: Mention) -> bool:
    """A number that no terminology has, and too short to be an id, gives way to a real code."""
    return bool(found.code) and code.isdecimal() and len(code) < _SHORTEST_ID and not model.name_of(code)


def _concept(model: Model, code: str, found: Mention) -> Concept:
    """Its source tells the mapping stages to follow the code, and not the mention's words."""
    name = model.name_of(code)
    known = [*found.candidates, *model.layers.of(found.label).linker.lookup(name)] if name else []
    same = next((concept for concept in known if concept.code == code), Concept(code))
    return Concept(code, name, source=SOURCE, system=same.system, display=same.display)


class _SettledFacts:
    """The facts of one file that the model may not change."""

    def __init__(self, file: Relinked, model_has_facts: bool) -> None:
        self._file, self._model_has_facts = file, model_has_facts
        cells = {position: self._cells_of(key) for position, key in enumerate(file.keys)}
        self._cells = {position: own for position, own in cells.items() if own is not None}

    def put_in(self, document: Document) -> Document:
        """The bare mentions with the file's own cells. A stage will work out their numbers."""
        mentions = list(document.mentions)
        for position, cells in self._cells.items():
            own = self._file.mentions[self._file.keys[position]]
            mentions[position] = replace(mentions[position], **cells, evidence=own.evidence, series=own.series)
        return replace(document, mentions=tuple(mentions))

    def laid_over(self, found: Document, before: Document) -> Document:
        """A stage's result, less what it changed of the settled cells."""
        mentions = list(found.mentions)
        for position, cells in self._cells.items():
            if mentions[position] is not before.mentions[position]:
                mentions[position] = self._mended(self._file.keys[position], mentions[position], cells)
        return replace(found, mentions=tuple(mentions))

    def _mended(self, key: str, found: Mention, cells: dict[str, Any]) -> Mention:
        own = self._file.mentions[key]
        mended = corrected(found, cells, own.evidence)
        # The model's further rows go on from its own first row, so they fall if that is overruled.
        is_overruled = any(getattr(mended, name) != getattr(found, name) for name in DETAILS if name in cells)
        if is_overruled or facts.SERIES in self._file.file.stated.get(key, {}):
            mended = _with_series(mended, own)
        if mended is not found:
            self._file.kept.add(key)
        return replace(mended, is_corrected=True) if key in self._file.reviewed else mended

    def _is_whole(self, key: str) -> bool:
        own = self._file.mentions[key]
        is_vouched = key in self._file.reviewed and bool(own.role or own.status)
        return is_vouched or self._file.trust == Trust.EVERYTHING or not self._model_has_facts

    def _cells_of(self, key: str) -> dict[str, Any] | None:
        file, own = self._file, self._file.mentions[key]
        if file.trust == Trust.NOTHING and self._model_has_facts:
            return None
        cells: dict[str, Any] = dict.fromkeys(facts.SETTLED_BY_REVIEW if self._is_whole(key) else ())
        cells |= {name: value for name, value in file.file.stated.get(key, {}).items() if name in facts.COLUMNS}
        if own.status and STATUS_OF_QUALIFIER.get(own.qualifier or "", own.status) != own.status:
            cells["qualifier"] = None  # the status was changed in an editor, and its old qualifier was left
        return cells if cells or key in file.file.stated else None


def _with_series(mention: Mention, own: Mention) -> Mention:
    """The model's further rows, with their numbers, stay if they say what the file's do."""
    if list(map(facts.read_cells, mention.series)) == list(map(facts.read_cells, own.series)):
        return mention
    # A row of the model's may have a concept of its own, as the second half of a blood pressure has.
    bases = chain(mention.series, repeat(replace(mention, series=())))
    rows = (corrected(base, facts.read_cells(row), row.evidence) for row, base in zip(own.series, bases, strict=False))
    return replace(mention, series=tuple(rows))
