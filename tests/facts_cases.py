"""Model-written notes with their facts marked: `{Sintrom|past|d=4 mg}`. Lines of dashes part the notes of a file.

A mark is a present medication unless it says otherwise, or a test if it has a value.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rebotica import bundled
from rebotica.document import ROLES, STATUS_OF_QUALIFIER, STATUSES, Concept, Document, Mention
from rebotica.facts.storage import load_facts
from rebotica.manifest import open_model
from rebotica.text.sentences import segment

FIELDS = {"d": "dose", "r": "route", "f": "frequency", "t": "duration", "v": "value", "u": "unit"}
FIELDS |= {"w": "reason", "e": "adverse_effect"}
LABELS = {"disease": "ENFERMEDAD", "symptom": "SINTOMA", "procedure": "PROCEDIMIENTO", "measurement": "MEDICION"}
_MARK = re.compile(r"\{(.*?)\}", re.DOTALL)
MODEL = open_model(bundled.DEFAULT_MODEL)


def unmarked(marked: str) -> tuple[Document, list[dict[str, str]]]:
    """The note with its mentions as they are after linking, and the facts that each should get."""
    text, mentions, expected = "", [], []
    for number, part in enumerate(_MARK.split(marked)):
        name, *marks = part.split("|") if number % 2 else [part]
        if number % 2:
            label = next((LABELS[mark] for mark in marks if mark in LABELS), "NORMALIZABLES")
            expected.append(_facts(marks, label))
            is_medicine = expected[-1].get("role") in ("medication", "allergen")
            known = {"concept": Concept("1"), "ingredients": (name,) if is_medicine else ()}
            mentions.append(Mention(len(text), len(text) + len(name), label, name, **known))
        text += name
    return Document("note", text, mentions=tuple(mentions)), expected


def _facts(marks: list[str], label: str) -> dict[str, str]:
    facts = {FIELDS[mark[0]]: mark[2:] for mark in marks if mark[1] == "="}
    if label in ("NORMALIZABLES", "MEDICION"):
        usual_role = "test" if "value" in facts or label == "MEDICION" else "medication"
        facts["role"] = next((mark for mark in marks if mark in ROLES), usual_role)
    facts["status"] = next((mark for mark in marks if mark in STATUSES), "present")
    for qualifier in STATUS_OF_QUALIFIER.keys() & marks:
        facts |= {"status": STATUS_OF_QUALIFIER[qualifier], "qualifier": qualifier}
    return facts


def marked_notes() -> Iterator[str]:
    for path in sorted(Path(__file__).with_name("facts_notes").glob("*.txt")):
        yield from path.read_text(encoding="utf-8").strip().split("\n----\n")


@cache
def shipped_facts():
    return load_facts(MODEL.part("facts"))


def in_context(document: Document, facts=None) -> Document:
    facts = facts or shipped_facts()
    return facts.context([facts.sections(segment(document))], lambda mention: MODEL.manifest.kind_of(mention.label))[0]


def wrong_facts(marked: str, facts=None, names=("role", "status", "qualifier", "reason", "adverse_effect")) -> list:
    """Each marked fact of these names that a mention does not get."""
    document, expected = unmarked(marked)
    pairs = zip(in_context(document, facts).mentions, expected, strict=True)
    found = ((m.text, name, getattr(m, name), wanted[name]) for m, wanted in pairs for name in names if name in wanted)
    return [miss for miss in found if miss[2] != miss[3]]
