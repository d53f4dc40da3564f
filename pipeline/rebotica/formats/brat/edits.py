"""New .ann files from old ones, with every line that is not ours to change."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from rebotica.document import Mention
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.remarks import code_in
from rebotica.formats.brat.review_marks import OF_THE_NOTE, REVIEWED

_LINE = re.compile(r"\s*(\S+)\s+(\S+)([^\t]*)(.*)")  # an id, a type, its arguments and any free text
_REFERENCE = re.compile(r"(?<=[ :])[TER]\d\S*")


def updated(annotations: brat.Annotations, text: str, changed: Mapping[str, Mention]) -> str:
    """The file with the codes and facts of `changed`, which is by id. A line that still holds stays where it is."""
    differences = {key: _differences(annotations.mentions[key], mention) for key, mention in changed.items()}
    lines = [line for line in annotations.lines if not _is_outdated(line.strip(), annotations, differences)]
    were_used, still_used = _all_references(annotations.lines), _all_references(lines)
    unused = (annotations.details.keys() & were_used) - still_used
    writer = brat.Writer(text, (line for line in lines if line.split()[0] not in unused))
    writer.spans = {(s.label, s.start, s.end): key for key, s in annotations.details.items() if key not in unused}
    for key, mention in changed.items():
        if mention.code and "code" in differences[key]:
            writer.note(key, mention.code)
    for key, mention in changed.items():
        for name in brat.ATTRIBUTES:
            if name in differences[key]:
                writer.attribute(key, name, mention)
        for relation, fact in brat.FACT_OF_RELATION.items():
            if relation in differences[key]:
                writer.detail(key, fact, mention)
    return str(writer)


def _differences(old: Mention, new: Mention) -> set[str]:
    """'code', and the names of the attributes and relations in which two versions of a mention differ."""
    found = {name for name in brat.ATTRIBUTES if getattr(old, name.lower()) != getattr(new, name.lower())}
    for relation, fact in brat.FACT_OF_RELATION.items():
        if brat.places_of(fact, old) != brat.places_of(fact, new):
            found.add(relation)
    return found | {"code"} if old.code != new.code else found


def _is_outdated(line: str, annotations: brat.Annotations, differences: Mapping[str, set[str]]) -> bool:
    if note := brat.NOTE.fullmatch(line):
        return "code" in differences.get(note[1], ()) and _is_code_of(annotations.mentions[note[1]], note[2])
    if attribute := brat.ATTRIBUTE.fullmatch(line):
        name, key, value = attribute.groups()
        return value in brat.ATTRIBUTES.get(name, ()) and name in differences.get(key, ())
    if relation := brat.RELATION.fullmatch(line):
        return relation[1] in differences.get(relation[2], ()) and relation[3] in annotations.details
    return False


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
    merger = _Merger(text, mentions)
    for file in files:
        merger.add(file)
    return merger.finish()


class _Merger:
    def __init__(self, text: str | None, mentions: Sequence[Mention]) -> None:
        self.writer = brat.Writer(text)
        self.keys = {(m.label, m.start, m.end): self.writer.span(m, m.code or "") for m in mentions}
        self.votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.copied: dict[str, str] = {}  # the id of each line, by its content
        self.details: list[tuple[str, str, Mention, Mention]] = []

    def add(self, file: brat.Annotations) -> None:
        places = {key: (m.label, m.start, m.end) for key, m in file.mentions.items()}
        renamed = {key: self.keys[place] for key, place in places.items() if place in self.keys}
        waiting = [line.strip() for line in file.lines if not line.lstrip().startswith("T")]
        while waiting:  # a line may be about an event that a later line defines
            left = [line for line in waiting if not self._copy(line, file, renamed)]
            waiting = left if len(left) < len(waiting) else []

    def _copy(self, line: str, file: brat.Annotations, renamed: dict[str, str]) -> bool:
        """Whether the line is dealt with. One that is about a mention which was not chosen never is."""
        relation, note = brat.RELATION.fullmatch(line), brat.NOTE.fullmatch(line)
        if relation and relation[1] in brat.FACT_OF_RELATION and relation[3] in file.details:
            if relation[2] in renamed and relation[2] in file.mentions:
                owner, span = file.mentions[relation[2]], file.details[relation[3]]
                self.details.append((renamed[relation[2]], relation[1], owner, span))
            return True
        if note and note[1] in file.mentions and _is_code_of(file.mentions[note[1]], note[2]):
            return True
        parts = _LINE.fullmatch(line)
        if parts and parts[1].startswith("#") and parts[2] in (REVIEWED, OF_THE_NOTE):
            return True  # nobody has reviewed the merged file
        if not parts or not all(key in renamed for key in _references(line)):
            return False
        if (attribute := brat.ATTRIBUTE.fullmatch(line)) and attribute[2] in renamed:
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
        givers: dict[tuple[str, str], Mention] = {}
        for key, relation, owner, span in self.details:
            # A cue speaks for one status, and a dose or a value for one role.
            name = "Status" if relation == "HasCue" else "Role"
            agrees = getattr(owner, name.lower()) in (None, chosen.get((name, key)))
            if agrees and givers.setdefault((key, relation), owner) is owner:
                place = (span.label, span.start, span.end)
                if place not in self.writer.spans:
                    self.writer.spans[place] = self.writer.span(span)
                self.writer.add("R", f"{relation} Arg1:{key} Arg2:{self.writer.spans[place]}")
        return str(self.writer)
