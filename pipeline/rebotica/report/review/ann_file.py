"""An .ann file that is changed line by line, so that every line which a decision does not concern stays as it is."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Mention
from rebotica.formats.brat import facts
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.remarks import code_in
from rebotica.formats.brat.review_marks import FINISHED, OF_THE_NOTE, REVIEWED, deletion_words
from rebotica.report.cases import KnownCode, split_lines

NOTES = "AnnotatorNotes"
_BOM = "\ufeff"
_ARGUMENT = re.compile(r"(?:[^\s:]*:)?([TERAMN]\d\S*)")


class AnnLine(NamedTuple):
    """`kind` is the word after the id, `targets` are the ids that it refers to, and `tail` is a value or a comment."""

    written: str
    id: str = ""
    kind: str = ""
    targets: tuple[str, ...] = ()
    tail: str = ""

    @classmethod
    def parse(cls, written: str) -> "AnnLine":
        key, kind, target, tail = (*written.split(None, 3), "", "", "", "")[:4]
        if key.startswith(("#", "A", "M", "N")):
            return cls(written, key, kind, (target,), tail.strip())
        if key.startswith(("R", "E", "*")):
            arguments = map(_ARGUMENT.fullmatch, written.split()[1:])
            return cls(written, key, kind, tuple(argument[1] for argument in arguments if argument))
        return cls(written, key, kind)

    def is_foreign_to(self, mention: Mention, spans: dict[str, Mention]) -> bool:
        """Whether this line about the mention is another's work."""
        if self.kind == NOTES:
            return not self.gives_code(mention.code)
        return not (self.is_review_mark or facts.statement_in(self.written, spans))

    def gives_code(self, code: str | None) -> bool:
        return self.kind == NOTES and code is not None and code in (self.tail, code_in(self.tail))

    @property
    def is_review_mark(self) -> bool:
        return self.id.startswith("#") and self.kind == REVIEWED


class AnnFile:
    def __init__(self, content: str, text: str, path: Path) -> None:
        self.text, self.path = text, path
        self._mark = _BOM if content.startswith(_BOM) else ""
        self._line_end = "\r\n" if "\r\n" in content else "\n"
        self.lines = [AnnLine.parse(line) for line in split_lines(content)]
        if not self.lines[-1].written:
            self.lines.pop()
        # It gives the new ids, so one that a deletion frees is not used again in the same save.
        self._writer = brat.AnnWriter(text, (line.written for line in self.lines))
        self._writer.lines.clear()

    def content(self) -> str:
        return self._mark + "".join(line.written + self._line_end for line in self.lines)

    def parsed(self, is_known_code: KnownCode = None) -> brat.Annotations:
        return brat.parse_ann((line.written for line in self.lines), self.path, is_known_code)

    def add_span(self, mention: Mention) -> str:
        key = self._writer.new_id("T")
        self.lines.append(self._span_line(key, mention))
        return key

    def set_span(self, key: str, mention: Mention) -> None:
        self.lines = [self._span_line(key, mention) if line.id == key else line for line in self.lines]

    def remove(self, key: str) -> None:
        """With the lines that refer to it, as brat allows no dangling id, and the doses and cues of it alone."""
        details = {line.targets[-1] for line in self._about(key) if line.kind in facts.FACT_OF_RELATION}
        self._remove_with_dependents(key)
        self._remove_unused(details)

    def set_code(self, key: str, old: str | None, new: str | None) -> None:
        self._drop([line for line in self._about(key) if line.gives_code(old)])
        if new:
            self._append("#", f"{NOTES} {key}\t{new}")

    def set_facts(self, key: str, mention: Mention, names: Collection[str]) -> None:
        """The lines of those facts, as `mention` has them."""
        self.remove_facts(key, names)
        self._writer.spans.clear()
        self._writer.mentions.clear()
        self._writer.know(self.parsed().spans)
        self._take(lambda writer: writer.add_facts(key, mention, only=names))

    def keep_empty(self, key: str, name: str) -> None:
        """Say that a person emptied a fact, which the model would otherwise fill again."""
        if name == facts.SERIES:
            self._append("#", f"Series {key}\t{facts.NO_ROWS}")
        elif name not in facts.SETTLED_BY_REVIEW:
            self.set_cell(key, name, None)

    def set_cell(self, key: str, name: str, value: object) -> None:
        """A cell that is usually worked out, such as a CIE-10 code. An empty one says that it is to stay empty."""
        self.remove_facts(key, [name])
        self._take(lambda writer: writer.cell(key, name, value))

    def remove_facts(self, key: str, names: Collection[str]) -> None:
        spans = self.parsed().spans
        statements = [(line, facts.statement_in(line.written, spans)) for line in self._about(key)]
        ours = [(line, said) for line, said in statements if said and said.key == key and said.fact in names]
        for line, _ in ours:
            self._remove_with_dependents(line.id)
        self._remove_unused({said.span for _, said in ours})

    def accept_unreviewed(self, keys: Iterable[str]) -> None:
        reviewed = {line.targets[0] for line in self.lines if line.is_review_mark}
        for key in keys:
            if key not in reviewed:
                self._append("#", f"{REVIEWED} {key}\taccepted")

    def mark_reviewed(self, key: str, word: str) -> None:
        """A mention that was added stays so when it is changed."""
        if not self.was_added(key):
            self._drop([line for line in self._about(key) if line.is_review_mark])
            self._append("#", f"{REVIEWED} {key}\t{word}")

    def was_added(self, key: str) -> bool:
        return any(line.is_review_mark and line.tail == "added" for line in self._about(key))

    def mark_deleted(self, mention: Mention, is_deleted: bool) -> None:
        self._say_of_note(deletion_words(mention.start, mention.end, mention.label), is_deleted)

    def mark_finished(self, is_finished: bool) -> None:
        self._say_of_note(FINISHED, is_finished)

    def _say_of_note(self, words: str, holds: bool) -> None:
        self._drop([line for line in self.lines if line.kind == OF_THE_NOTE and line.tail == words])
        if holds:
            key = self._writer.new_id("#")
            self.lines.append(AnnLine.parse(f"{key}\t{OF_THE_NOTE} {key}\t{words}"))

    def _remove_with_dependents(self, key: str) -> None:
        dependents = self._about(key)
        self.lines = [line for line in self.lines if line.id != key and line not in dependents]
        for line in dependents:
            if line.id != "*":
                self._remove_with_dependents(line.id)
            elif len(others := [target for target in line.targets if target != key]) > 1:
                self.lines.append(AnnLine.parse(f"*\t{line.kind} {' '.join(others)}"))

    def _remove_unused(self, spans: set[str]) -> None:
        """Of those spans, the words of details to which no line refers. A reason may be a mention, which stays."""
        details = [line for line in self.lines if line.id in spans and line.kind in facts.SPAN_LABELS.values()]
        self._drop([line for line in details if not self._about(line.id)])

    def _take(self, write: Callable[[brat.AnnWriter], None]) -> None:
        write(self._writer)
        self.lines += map(AnnLine.parse, self._writer.lines)
        self._writer.lines.clear()

    def _about(self, key: str) -> list[AnnLine]:
        return [line for line in self.lines if key in line.targets]

    def _drop(self, unwanted: list[AnnLine]) -> None:
        if unwanted:
            self.lines = [line for line in self.lines if line not in unwanted]

    def _append(self, prefix: str, rest: str) -> None:
        self.lines.append(AnnLine.parse(f"{self._writer.new_id(prefix)}\t{rest}"))

    def _span_line(self, key: str, mention: Mention) -> AnnLine:
        _, span = brat.format_noted(self.text, [(mention, "")]).rstrip("\n").split("\t", 1)
        return AnnLine.parse(f"{key}\t{span}")
