"""Model-written notes with their facts marked: `{Sintrom|past|d=4 mg}`. Lines of dashes part the notes of a file.

A mark is a present medication unless it says otherwise, or a test if it has a value.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from rebotica.document import ROLES, STATUSES, Document, Mention

FIELDS = {"d": "dose", "r": "route", "f": "frequency", "t": "duration", "v": "value", "u": "unit"}
LABELS = {"disease": "ENFERMEDAD", "symptom": "SINTOMA", "procedure": "PROCEDIMIENTO"}
_MARK = re.compile(r"\{(.*?)\}", re.DOTALL)


def unmarked(marked: str) -> tuple[Document, list[dict[str, str]]]:
    """The note with its bare mentions, and the facts that each should get."""
    text, mentions, expected = "", [], []
    for number, part in enumerate(_MARK.split(marked)):
        name, *marks = part.split("|") if number % 2 else [part]
        if number % 2:
            label = next((LABELS[mark] for mark in marks if mark in LABELS), "NORMALIZABLES")
            facts = {FIELDS[mark[0]]: mark[2:] for mark in marks if mark[1] == "="}
            usual_role = "test" if "value" in facts else "medication"
            if label not in LABELS.values():
                facts["role"] = next((mark for mark in marks if mark in ROLES), usual_role)
            facts["status"] = next((mark for mark in marks if mark in STATUSES), "present")
            mentions.append(Mention(len(text), len(text) + len(name), label, name))
            expected.append(facts)
        text += name
    return Document("note", text, mentions=tuple(mentions)), expected


def facts_of(mention: Mention) -> dict[str, str]:
    return {name: fact for name in (*FIELDS.values(), "role", "status") if (fact := getattr(mention, name))}


def marked_notes() -> Iterator[str]:
    for path in sorted(Path(__file__).with_name("facts_notes").glob("*.txt")):
        yield from path.read_text(encoding="utf-8").strip().split("\n----\n")
