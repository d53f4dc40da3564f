"""A reviewer's decisions, and what each does to an .ann file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rebotica.corrections.cells import GIVE_NUMBERS
from rebotica.document import Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import facts
from rebotica.report.case_facts import with_gaps_filled
from rebotica.report.cases import CaseFiles, RunCase, parse_case
from rebotica.report.catalogue import RunCatalogue
from rebotica.report.review.ann_file import AnnFile
from rebotica.report.review.typed_cells import checked_cells, with_cells

# One word: white space would begin another field or line of the file.
_Word = Annotated[str, Field(pattern=r"^[^\s\x00-\x1f\x7f-\x9f]*$", max_length=200)]
_Cell = Annotated[str, Field(max_length=500)]
_FROM_CODE = [name for name, column in facts.COLUMNS.items() if column.source == "concept"]
_FROM_WORDS = [name for name, column in facts.COLUMNS.items() if column.source == "number"]


class Edit(BaseModel):
    """`key` is a mention's brat id. `value` is the new type, status, role or code, or the code of an added mention.

    `code` is the new code of a mention that is resized or retyped. `cells` are facts as they were typed, for the `row`
    of a series that has that number. A cell that is None is worked out by the model again.
    """

    model_config = ConfigDict(extra="forbid", strict=True)

    action: Literal["accept", "delete", "add", "resize", "type", "status", "role", "facts", "code", "finish", "reopen"]
    key: _Word = ""
    start: int = 0
    end: int = 0
    label: _Word = ""
    value: _Word = ""
    code: _Word | None = None
    cells: dict[str, _Cell | None] = {}
    row: int = Field(0, ge=0)


def edited(case: RunCase, files: CaseFiles, edits: Sequence[Edit], catalogue: RunCatalogue, with_facts: bool) -> str:
    """The content of the case's .ann file after the edits. In a run `with_facts`, an added mention gets them too."""
    editor = _Editor(case, files, catalogue, with_facts)
    for edit in edits:
        editor.apply(edit)
    editor.check_codes()
    return editor.file.content()


class _Editor:
    def __init__(self, case: RunCase, files: CaseFiles, catalogue: RunCatalogue, with_facts: bool) -> None:
        self.file = AnnFile(case.ann, case.text, files.ann)
        self._files, self._catalogue, self._with_facts = files, catalogue, with_facts
        self._filed = dict(case.mentions)  # as the file has them
        self.mentions = dict(catalogue.shown(case).facts.mentions)  # as the page shows them
        self._codes: dict[str, str | None] = {}

    def apply(self, edit: Edit) -> None:
        if edit.action == "add":
            self._add(edit)
        elif edit.action in ("finish", "reopen"):
            self._finish(edit.action == "finish")
        elif edit.key not in self.mentions:
            raise self._refusal(f"it has no mention {edit.key}. Reload the page")
        elif edit.action == "accept":
            self._accept([edit.key])
        elif edit.action == "delete":
            self._delete(edit.key)
        else:
            self._change(edit, self.mentions[edit.key])

    def check_codes(self) -> None:
        """A note that does not look like a code would be read back as a remark."""
        read_back = self.file.parsed(self._catalogue.model.name_of).mentions
        for key, code in self._codes.items():
            if key in read_back and read_back[key].code != code:
                raise self._refusal(f"{key} would not be read back with that code. Choose one from the search")

    def _add(self, edit: Edit) -> None:
        mention = self._spanned(Mention(0, 0, edit.label, ""), edit)
        self._claim(mention)
        key = self.file.add_span(mention)
        self.mentions[key] = self._filed[key] = mention
        self._set_code(key, edit.value)
        self.file.mark_reviewed(key, "added")
        if self._with_facts:
            self._read_facts_anew(key)

    def _accept(self, keys: Sequence[str]) -> None:
        """The model adds no fact to a reviewed mention, so all that the page showed is written to the file."""
        for key in keys:
            self._store(key, self.mentions[key])
        self.file.accept_unreviewed(keys)

    def _delete(self, key: str) -> None:
        self._give_up(key)
        self.file.remove(key)
        del self.mentions[key]

    def _change(self, edit: Edit, mention: Mention) -> None:
        key = edit.key
        self._store(key, mention)
        self.file.mark_reviewed(key, "changed")
        if (code := edit.value if edit.action == "code" else edit.code) is not None:
            self._set_code(key, code)
        if edit.action == "resize":
            self._move(key, self._spanned(mention, edit))
        elif edit.action == "type":
            self._retype(key, edit.value)
        elif edit.action == "facts":
            self._set_cells(key, edit.cells, edit.row)
        elif edit.action != "code":
            self._set_context(key, edit.action, edit.value)

    def _retype(self, key: str, label: str) -> None:
        """A drug that becomes a disease has no dose, and a disease that becomes a drug may have one."""
        old, kind_of = self.mentions[key], self._catalogue.model.stored.manifest.kind_of
        self._move(key, replace(old, label=label))
        if self._with_facts and kind_of(label) != kind_of(old.label):
            self._read_facts_anew(key)

    def _set_context(self, key: str, fact: str, value: str) -> None:
        cells = checked_cells({fact: value}, self._catalogue, self._refusal)
        self._store(key, with_cells(self.mentions[key], cells, 0, self.file.text))

    def _set_cells(self, key: str, typed: dict[str, str | None], row: int) -> None:
        cells = checked_cells(typed, self._catalogue, self._refusal)
        if not (self.mentions[key].role or self.mentions[key].status):
            self._read_facts_anew(key)
        if row > len(self.mentions[key].series) + 1:
            raise self._refusal(f"{key} has no row {row + 1}. Reload the page")
        read = {name: value for name, value in cells.items() if name in facts.READ_FACTS}
        self._store(key, with_cells(self.mentions[key], read, row, self.file.text))
        for name in (name for name in cells if name not in read):
            if typed[name] is None:
                self.file.remove_facts(key, [name])
            else:
                self.file.set_cell(key, name, cells[name])

    def _store(self, key: str, mention: Mention) -> None:
        """Only the facts that differ from the file's are written."""
        if changed := facts.changed_cells(self._filed[key], mention):
            self.file.set_facts(key, mention, changed)
        for name in sorted(name for name in changed if not getattr(mention, name)):
            self.file.keep_empty(key, name)
        if not GIVE_NUMBERS.isdisjoint(changed):
            self.file.remove_facts(key, _FROM_WORDS)
        self.mentions[key] = mention
        self._filed[key] = replace(mention, concept=self._filed[key].concept)

    def _read_facts_anew(self, key: str) -> None:
        self.file.remove_facts(key, [*facts.COLUMNS, facts.SERIES])
        contents = self.file.text.encode(), self.file.content().encode()
        case = parse_case(self._files, *contents, self._catalogue.model.name_of)
        self._filed[key] = case.mentions[key]
        self._store(key, with_gaps_filled(self._catalogue.fact_model, case)[key])

    def _finish(self, is_finished: bool) -> None:
        if is_finished:
            self._accept(list(self.mentions))
        self.file.mark_finished(is_finished)

    def _move(self, key: str, moved: Mention) -> None:
        self._give_up(key)
        del self.mentions[key]
        self._claim(moved)
        self.file.set_span(key, moved)
        self.mentions[key] = moved

    def _set_code(self, key: str, code: str) -> None:
        old = self._codes.get(key, self._filed[key].code)
        if old != (code or None):
            self.file.remove_facts(key, _FROM_CODE)
        self.file.set_code(key, old, code or None)
        self._codes[key] = code or None

    def _claim(self, mention: Mention) -> None:
        if not mention.label:
            raise self._refusal("a mention needs a type. Choose one")
        place = (mention.start, mention.end, mention.label)
        if any((other.start, other.end, other.label) == place for other in self.mentions.values()):
            raise self._refusal(f"it has a mention of that type at {mention.start}-{mention.end}. Change that one")
        self.file.mark_deleted(mention, False)

    def _give_up(self, key: str) -> None:
        """Mark the mention's place as deleted, unless the reviewer had added it: the model never found that one."""
        if not self.file.was_added(key):
            self.file.mark_deleted(self.mentions[key], True)

    def _spanned(self, mention: Mention, edit: Edit) -> Mention:
        """The mention at the edit's offsets, less the white space at their ends."""
        chosen = self.file.text[edit.start : edit.end]
        if not 0 <= edit.start < edit.end <= len(self.file.text) or not chosen.strip():
            raise self._refusal(f"its text has no words at {edit.start}-{edit.end}. Choose some")
        start = edit.start + len(chosen) - len(chosen.lstrip())
        return replace(mention, start=start, end=start + len(chosen.strip()), text=chosen.strip(), fragments=())

    def _refusal(self, why: str) -> ReboticaError:
        return ReboticaError(f"{self.file.path}: {why}.")
