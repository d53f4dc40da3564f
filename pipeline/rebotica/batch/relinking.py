"""New codes and facts for the mentions of .ann files, without the loss of what a person put there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rebotica.batch.notes import Note
from rebotica.document import DETAILS, Concept, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.edits import updated
from rebotica.formats.brat.review_marks import read_marks
from rebotica.formats.corpus import place
from rebotica.model import Model
from rebotica.pipeline import run_stages
from rebotica.stage import Fills

_SHORTEST_ID = 6  # in SNOMED CT
# A number is worked out from the words of these details, and falls with them.
_NUMBERS = {
    "dose": ("amount", "amount_unit"),
    "value": ("amount", "amount_unit"),
    "unit": ("amount_unit",),
    "frequency": ("per_day",),
}


@dataclass
class Relinked:
    """One file on its way through the stages."""

    note: Note
    file: brat.Annotations
    mentions: dict[str, Mention]  # by id, in the file's order
    keys: list[str]  # of the mentions whose labels the model has, in the order of the text
    reviewed: set[str]
    is_by_hand: bool
    kept: set[str] = field(default_factory=set)  # the mentions on which the model is overruled
    has_facts: bool = False

    @property
    def document(self) -> Document:
        return Document(self.note.id, self.note.text, mentions=tuple(self.mentions.values()), has_facts=self.has_facts)

    @property
    def foreign_labels(self) -> list[str]:
        ours = set(self.keys)
        return [mention.label for key, mention in self.mentions.items() if key not in ours]

    @property
    def had_findings(self) -> bool:
        given = self.file.mentions.values()
        return bool(self.reviewed) or any(m.code or m.role or m.status or m.evidence for m in given)

    def format_ann(self) -> str:
        return updated(self.file, self.note.text, self.mentions)


def relink(model: Model, notes: Sequence[Note], recode: bool) -> list[Relinked]:
    """Codes are settled first, since a code that is kept decides the facts that follow from it."""
    files = [_read(model, note, recode) for note in notes]
    documents = [
        Document(file.note.id, file.note.text, mentions=tuple(_bare(file.mentions[key]) for key in file.keys))
        for file in files
    ]
    documents = run_stages(model, documents, given=[Fills.MENTIONS, Fills.FACTS])
    documents = [_with_own_codes(model, file, document) for file, document in zip(files, documents, strict=True)]
    documents = run_stages(model, documents, given=set(Fills) - {Fills.FACTS})
    for file, document in zip(files, documents, strict=True):
        file.has_facts = model.options.facts
        for key, found in zip(file.keys, document.mentions, strict=True):
            file.mentions[key] = _with_own_facts(file, key, found)
    return files


def _read(model: Model, note: Note, recode: bool) -> Relinked:
    file = brat.parse_ann(note.ann, note.origin, model.name_of)
    mentions = {}
    for key, mention in file.mentions.items():
        if not (placed := place(mention, note.text, f"{note.origin}, {key}")):
            raise ReboticaError(f"{note.origin}: some offsets do not fit the text. Correct them, or check --encoding.")
        mentions[key] = placed
    labels = set(model.labels)
    keys = [key for key, mention in mentions.items() if mention.label in labels]
    keys.sort(key=lambda key: (mentions[key].start, mentions[key].end, mentions[key].label))
    reviewed = set() if recode else set(read_marks(file.lines).reviewed)
    return Relinked(note, file, mentions, keys, reviewed, is_by_hand=not recode and not note.by_model)


def _bare(mention: Mention) -> Mention:
    return Mention(mention.start, mention.end, mention.label, mention.text, fragments=mention.fragments)


def _with_own_codes(model: Model, file: Relinked, document: Document) -> Document:
    mentions = []
    for key, found in zip(file.keys, document.mentions, strict=True):
        code = file.mentions[key].code
        is_settled = key in file.reviewed or (file.is_by_hand and code and not _is_placeholder(model, code, found))
        if is_settled and code != found.code:
            file.kept.add(key)
            found = replace(found, concept=_concept(model, code, found) if code else None)
        mentions.append(found)
    return replace(document, mentions=tuple(mentions))


def _is_placeholder(model: Model, code: str, found: Mention) -> bool:
    """A number that no terminology has, and too short to be an id, gives way to a real code."""
    return bool(found.code) and code.isdecimal() and len(code) < _SHORTEST_ID and not model.name_of(code)


def _concept(model: Model, code: str, found: Mention) -> Concept:
    name = model.name_of(code)
    known = [*found.candidates, *model.layers.of(found.label).linker.lookup(name)] if name else []
    same = next((concept for concept in known if concept.code == code), Concept(code))
    return Concept(code, name, system=same.system, display=same.display)


def _with_own_facts(file: Relinked, key: str, found: Mention) -> Mention:
    own = file.mentions[key]
    facts = ("role", "status", *DETAILS)
    if not file.has_facts or (key in file.reviewed and (own.role or own.status)):
        settled = list(facts)
    elif file.is_by_hand:
        is_other_role = own.role and own.role != found.role  # the model's details would be those of its own role
        settled = [fact for fact in facts if getattr(own, fact) or (is_other_role and fact in DETAILS)]
    else:
        return found
    changed = [fact for fact in settled if getattr(own, fact) != getattr(found, fact)]
    if changed and file.has_facts:
        file.kept.add(key)
    numbers: dict[str, Any] = {number: None for fact in changed for number in _NUMBERS.get(fact, ())}
    evidence = [item for item in found.evidence if item.fact not in settled]
    evidence += [item for item in own.evidence if item.fact in settled]
    return replace(found, **{fact: getattr(own, fact) for fact in changed}, **numbers, evidence=tuple(evidence))
