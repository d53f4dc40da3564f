"""New .ann files from old ones, with every line that is not ours to change."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rebotica.document import Mention
from rebotica.formats.brat import facts
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.header import is_header
from rebotica.formats.brat.remarks import code_in
from rebotica.formats.brat.review_marks import OF_THE_NOTE, REVIEWED

_LINE = re.compile(r"\s*(\S+)\s+(\S+)([^\t]*)(.*)")  # an id, a type, its arguments and any free text
_CODE = "code"
_REFERENCE = re.compile(r"(?<=[ :])[TER]\d\S*")


def updated(annotations: brat.Annotations, text: str, changed: Mapping[str, Mention]) -> str:
    """The file with the codes and facts of `changed`, which is by id. A line that still holds stays where it is."""
    differences = {key: _differences(annotations.mentions[key], mention) for key, mention in changed.items()}
    spans = annotations.spans
    lines = [line for line in annotations.lines if not _is_outdated(line.strip(), spans, differences)]
    unused = (annotations.details.keys() & _all_references(annotations.lines)) - _all_references(lines)
    writer = brat.AnnWriter(text, (line for line in lines if line.split()[0] not in unused))
    writer.know({key: span for key, span in spans.items() if key not in unused})
    for key, mention in changed.items():
        if mention.code and _CODE in differences[key]:
            writer.note(key, mention.code)
    for key, mention in changed.items():
        writer.add_facts(key, mention, only=differences[key])
    return str(writer)


def _differences(old: Mention, new: Mention) -> set[str]:
    return facts.differences(old, new) | ({_CODE} if old.code != new.code else set())


def _is_outdated(line: str, spans: Mapping[str, Mention], differences: Mapping[str, set[str]]) -> bool:
    if note := brat.NOTE.fullmatch(line):
        return _CODE in differences.get(note[1], ()) and _is_code_of(spans[note[1]], note[2])
    statement = facts.statement_in(line, spans)
    return statement is not None and statement.fact in differences.get(statement.key, ())


def _is_code_of(mention: Mention, note: str | None) -> bool:
    words = (note or "").strip()
    return bool(mention.code) and mention.code in (words, code_in(words))


def _all_references(lines: Sequence[str]) -> set[str]:
    return {key for line in lines for key in _references(line)}


def _references(line: str) -> list[str]:
    """The ids of the annotations that a line is about."""
    parts = _LINE.fullmatch(line)
    return [] if not parts or parts[1].startswith("T") else _REFERENCE.findall(f" {parts[2]}{parts[3]}")


def merged(files: Sequence[brat.Annotations], text: str | None, mentions: Sequence[Mention]) -> str:
    """The chosen mentions, with what each file says of them: attributes, details, relations and remarks.

    Where files disagree on an attribute, most of them win, and then the earliest. A detail is the earliest file's.
    """
    headers = [line for file in files for line in file.lines if is_header(line)]
    merger = _Merger(text, mentions, headers[:1])
    for file in files:
        merger.add(file)
    return merger.finish()


class _Merger:
    def __init__(self, text: str | None, mentions: Sequence[Mention], header: Iterable[str]) -> None:
        self.writer = brat.AnnWriter(text, header)
        self.keys = {(m.label, m.start, m.end): self.writer.span(m, m.code or "") for m in mentions}
        self.writer.know({self.keys[m.label, m.start, m.end]: m for m in mentions})
        self.votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.copied: dict[str, str] = {}  # the id of each line, by its content
        self.versions: dict[str, list[Mention]] = defaultdict(list)  # each mention as each file has it

    def add(self, file: brat.Annotations) -> None:
        places = {key: (m.label, m.start, m.end) for key, m in file.mentions.items()}
        renamed = {key: self.keys[place] for key, place in places.items() if place in self.keys}
        for key, new_key in renamed.items():
            self.versions[new_key].append(file.mentions[key])
        spans = file.spans
        self.writer.quotes |= {(span.start, span.end): span.text for span in spans.values()}
        waiting = [line.strip() for line in file.lines if _is_copied(line.strip(), file, spans)]
        while waiting:  # a line may be about an event that a later line defines
            left = [line for line in waiting if not self._copy(line, renamed)]
            waiting = left if len(left) < len(waiting) else []

    def _copy(self, line: str, renamed: dict[str, str]) -> bool:
        """Give whether the line is dealt with. One that is about a mention which was not chosen never is."""
        parts = _LINE.fullmatch(line)
        if not parts or not all(key in renamed for key in _references(line)):
            return False
        if (attribute := facts.ATTRIBUTE.fullmatch(line)) and attribute[2] in renamed:
            self.votes[attribute[1], renamed[attribute[2]]][attribute[3] or ""] += 1
            return True
        content = _REFERENCE.sub(lambda key: renamed[key[0]], f" {parts[2]}{parts[3]}")[1:] + parts[4]
        if content not in self.copied:
            self.copied[content] = "*" if parts[1] == "*" else self.writer.new_id(parts[1][0])
            self.writer.lines.append(f"{self.copied[content]}\t{content}")
        renamed[parts[1]] = self.copied[content]
        return True

    def finish(self) -> str:
        chosen = {about: votes.most_common(1)[0][0] for about, votes in self.votes.items()}
        for (name, key), value in chosen.items():
            self.writer.add("A", f"{name} {key} {value}".rstrip())
        for key, versions in self.versions.items():
            self._add_details(key, versions, chosen.get(("Role", key)), chosen.get(("Status", key)))
        return str(self.writer)

    def _add_details(self, key: str, versions: list[Mention], role: str | None, status: str | None) -> None:
        """A dose or a value speaks for one role, and a cue or a qualifier for one status."""
        of_role = [version for version in versions if version.role in (None, role)]
        for fact in (*facts.QUOTED_FACTS, facts.SERIES):
            for giver in [version for version in of_role if getattr(version, fact)][:1]:
                self.writer.add_facts(key, giver, only=[fact])
        of_status = [version for version in versions if version.status in (None, status)]
        for giver in [version for version in of_status if facts.places_of("status", version)][:1]:
            self.writer.add_facts(key, replace(giver, status=None), only=["status"])
        for giver in [version for version in of_status if version.qualifier][:1]:
            self.writer.add_facts(key, giver, only=["qualifier"])


def _is_copied(line: str, file: brat.Annotations, spans: Mapping[str, Mention]) -> bool:
    """Spans, codes and details are written anew, and nobody has reviewed the merged file."""
    if statement := facts.statement_in(line, spans):
        return statement.fact not in (*facts.QUOTED_FACTS, facts.SERIES, "qualifier") and not statement.span
    if (note := brat.NOTE.fullmatch(line)) and note[1] in file.mentions:
        return not _is_code_of(file.mentions[note[1]], note[2])
    is_mark = line.startswith("#") and line.split()[1:2] in ([REVIEWED], [OF_THE_NOTE])
    return not (line.startswith("T") or is_mark or is_header(line))
