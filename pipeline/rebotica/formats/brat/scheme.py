"""annotation.conf, which tells brat the types that a folder uses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from rebotica.formats.brat import facts
from rebotica.formats.brat import standoff as brat

CONFIGURATION = "annotation.conf"
_SECTIONS = ("entities", "relations", "events", "attributes")
_OVERLAP = "<OVERLAP>"
_ANY = "<ENTITY>"
_HEADING = re.compile(r"^[ \t]*\[(\w+)\][ \t\r]*$", re.MULTILINE)
_DEFINED = re.compile(r"^[ \t]*!?([^\s#\[]\S*)", re.MULTILINE)


@dataclass
class Scheme:
    """The types in use. An attribute without values is a flag."""

    labels: set[str] = field(default_factory=set)
    relations: set[str] = field(default_factory=set)
    attributes: dict[str, set[str]] = field(default_factory=dict)
    may_overlap: bool = False

    def __or__(self, other: "Scheme") -> "Scheme":
        names = self.attributes.keys() | other.attributes.keys()
        attributes = {name: self.attributes.get(name, set()) | other.attributes.get(name, set()) for name in names}
        may_overlap = self.may_overlap or other.may_overlap
        return Scheme(self.labels | other.labels, self.relations | other.relations, attributes, may_overlap)

    def add_facts(self) -> None:
        self.labels.update(facts.SPAN_LABELS.values())
        self.relations.update(facts.FACT_OF_RELATION)
        for name, values in facts.ATTRIBUTES.items():
            self.attributes.setdefault(name, set()).update(values)
        self.may_overlap = True

    def add_lines(self, lines: Iterable[str]) -> None:
        """Take in the types of an .ann file."""
        for line in map(str.strip, lines):
            if span := brat.SPAN.fullmatch(line):
                self.labels.add(span[2])
            elif relation := facts.RELATION.fullmatch(line):
                self.relations.add(relation[1])
            elif attribute := facts.ATTRIBUTE.fullmatch(line):
                name, _, value = attribute.groups()
                self.attributes.setdefault(name, set()).update([value] if value else [])
                if value in facts.ATTRIBUTES.get(name, ()):
                    self.add_facts()

    def definitions(self) -> dict[str, list[str]]:
        relations = [f"{name}\tArg1:{_ANY}, Arg2:{self._target(name)}" for name in sorted(self.relations)]
        if self.may_overlap:
            relations.append(f"{_OVERLAP}\tArg1:{_ANY}, Arg2:{_ANY}, <OVL-TYPE>:<ANY>")
        attributes = [
            f"{name}\tArg:{_ANY}" + (f", Value:{'|'.join(sorted(values))}" if values else "")
            for name, values in sorted(self.attributes.items())
        ]
        return {"entities": sorted(self.labels), "relations": relations, "events": [], "attributes": attributes}

    def _target(self, relation: str) -> str:
        label = relation.removeprefix("Has")
        return label if relation in facts.FACT_OF_RELATION and label in self.labels else _ANY


def format_configuration(scheme: Scheme, base: str = "") -> str:
    """`base`, a configuration whose every line stays, with the definitions that it lacks."""
    pieces = _HEADING.split(base.removeprefix("\ufeff"))
    bodies = dict.fromkeys(pieces[1::2], "")
    for name, body in zip(pieces[1::2], pieces[2::2], strict=True):
        bodies[name] += body
    defined = {name: set(_DEFINED.findall(bodies.get(name, ""))) for name in _SECTIONS}
    defined["entities"] |= defined["events"]  # an event's trigger is a span too
    is_whole = True
    for name, definitions in scheme.definitions().items():
        lacking = [line for line in definitions if line.split()[0] not in defined[name]]
        if lacking or name not in bodies:
            is_whole = False
            bodies[name] = "\n".join([bodies.get(name, "").rstrip(), *lacking]) + "\n\n"
    if is_whole:
        return base
    preamble = pieces[0].rstrip() + "\n" if pieces[0].strip() else ""
    return preamble + "\n".join(f"[{name}]{body.rstrip()}\n" for name, body in bodies.items())


def definitions_in(configuration: str) -> Scheme | None:
    """The scheme of a configuration that we could have written, or None if a person has had a hand in it."""
    scheme, section = Scheme(), ""
    for line in filter(None, configuration.split("\n")):
        name, _, arguments = line.partition("\t")
        if heading := _HEADING.fullmatch(line):
            section = heading[1]
        elif section == "entities" and re.fullmatch(r"[^\s#!]\S*", line):
            scheme.labels.add(line)
        elif name == _OVERLAP:
            scheme.may_overlap = True
        elif section == "relations" and name:
            scheme.relations.add(name)
        elif section == "attributes" and name:
            scheme.attributes[name] = set(filter(None, arguments.partition("Value:")[2].split("|")))
    return scheme if format_configuration(scheme) == configuration else None
