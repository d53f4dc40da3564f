"""A reviewer's decisions, and what each does to an .ann file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rebotica.document import Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import facts
from rebotica.report.cases import Case, KnownCode
from rebotica.report.review.ann_file import STATUS, AnnFile

# One word: white space would begin another field or line of the file.
_Word = Annotated[str, Field(pattern=r"^[^\s\x00-\x1f\x7f-\x9f]*$", max_length=200)]


class Edit(BaseModel):
    """`key` is a mention's brat id. `value` is the new type, status, role or code, or the code of an added mention."""

    model_config = ConfigDict(extra="forbid", strict=True)

    action: Literal["accept", "delete", "add", "resize", "type", "status", "role", "code", "finish", "reopen"]
    key: _Word = ""
    start: int = 0
    end: int = 0
    label: _Word = ""
    value: _Word = ""


def edited(case: Case, path: Path, edits: Sequence[Edit], is_known_code: KnownCode) -> str:
    """The content of the case's .ann file after the edits."""
    editor = _Editor(case, path)
    for edit in edits:
        editor.apply(edit)
    editor.check_codes(is_known_code)
    return editor.file.content()


class _Editor:
    def __init__(self, case: Case, path: Path) -> None:
        self.file = AnnFile(case.ann, case.text, path)
        self.mentions = dict(case.mentions)
        self._codes: dict[str, str | None] = {}

    def apply(self, edit: Edit) -> None:
        if edit.action == "add":
            self._add(edit)
        elif edit.action in ("finish", "reopen"):
            self._finish(edit.action == "finish")
        elif edit.key not in self.mentions:
            raise self._refusal(f"it has no mention {edit.key}. Reload the page")
        elif edit.action == "accept":
            self.file.accept_unreviewed([edit.key])
        elif edit.action == "delete":
            self._delete(edit.key)
        else:
            self._change(edit, self.mentions[edit.key])

    def check_codes(self, is_known_code: KnownCode) -> None:
        """A note that does not look like a code would be read back as a remark."""
        read_back = self.file.mentions(is_known_code)
        for key, code in self._codes.items():
            if key in read_back and read_back[key].code != code:
                raise self._refusal(f"{key} would not be read back with that code. Choose one from the search")

    def _add(self, edit: Edit) -> None:
        mention = self._spanned(Mention(0, 0, edit.label, ""), edit)
        self._claim(mention)
        key = self.file.add_span(mention)
        self.mentions[key] = mention
        self._set_code(key, edit.value)
        self.file.mark_reviewed(key, "added")

    def _delete(self, key: str) -> None:
        self._give_up(key)
        self.file.remove(key)
        del self.mentions[key]

    def _change(self, edit: Edit, mention: Mention) -> None:
        if edit.action == "resize":
            self._move(edit.key, self._spanned(mention, edit))
        elif edit.action == "type":
            self._move(edit.key, replace(mention, label=edit.value))
        elif edit.action == "code":
            self._set_code(edit.key, edit.value)
        elif edit.action in ("status", "role"):
            self._set_attribute(edit, mention)
        self.file.mark_reviewed(edit.key, "changed")

    def _finish(self, is_finished: bool) -> None:
        if is_finished:
            self.file.accept_unreviewed(self.mentions)
        self.file.mark_finished(is_finished)

    def _move(self, key: str, moved: Mention) -> None:
        self._give_up(key)
        del self.mentions[key]
        self._claim(moved)
        self.file.set_span(key, moved)
        self.mentions[key] = moved

    def _set_code(self, key: str, code: str) -> None:
        old = self._codes.get(key, self.mentions[key].code)
        self.file.set_code(key, old, code or None)
        self._codes[key] = code or None

    def _set_attribute(self, edit: Edit, mention: Mention) -> None:
        name = edit.action.capitalize()
        allowed = facts.ATTRIBUTES[name]
        if edit.value and edit.value not in allowed:
            raise self._refusal(f"a {edit.action} is one of {', '.join(allowed)}. Choose one of them")
        if name == STATUS and edit.value != mention.status:
            self.file.remove_cues(edit.key)  # they were the evidence for the old status
        self.file.set_attribute(edit.key, name, edit.value)

    def _claim(self, mention: Mention) -> None:
        if not mention.label:
            raise self._refusal("a mention needs a type. Choose one")
        place = (mention.start, mention.end, mention.label)
        if any((other.start, other.end, other.label) == place for other in self.mentions.values()):
            raise self._refusal(f"it has a mention of that type at {mention.start}-{mention.end}. Change that one")
        self.file.mark_deleted(mention, False)

    def _give_up(self, key: str) -> None:
        """Taking back one's own addition says nothing about the model."""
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
