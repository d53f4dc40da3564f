"""Model-written notes with the details that they should get, in details_notes/.

A note is one line, with ⏎ for a line break and its mentions in braces; measurements are found, not marked. Each
indented line under it is a row: the mention, and every cell that it has.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from rebotica.document import Document, Mention
from rebotica.model import Model
from rebotica.options import Options
from rebotica.pipeline import stages_of
from rebotica.stage import Fills

LETTERS = {"dose": "d", "route": "r", "frequency": "f", "duration": "t", "value": "v", "unit": "u", "when": "w"}
LETTERS |= {"amount": "a", "amount_unit": "U", "per_day": "n", "intake_amount": "i", "daily_amount": "D", "loinc": "L"}
ROLES = {"doses": "medication", "results": "test", "measurements": "test", "times": None}


@cache
def model_for(layers=None, **options):
    return Model(Options.of(facts=True, layers=layers, **options))


def cases(kind):
    """Each note with its rows."""
    text = (Path(__file__).with_name("details_notes") / f"{kind}.txt").read_text(encoding="utf-8")
    blocks = (block.rstrip("\n").split("\n") for block in re.split(r"\n(?! {4})(?=.)", text))
    return [(note.replace("⏎", "\n"), [row.strip() for row in rows]) for note, *rows in blocks]


def read(kind, marked, model=None, **context):
    """The note through every stage, but with the role and status that the kind of case has, or that are given."""
    text, mentions = "", []
    for number, part in enumerate(re.split(r"(?s)\{(.*?)\}", marked)):
        if number % 2:
            mentions.append(
                Mention(len(text), len(text) + len(part), "ENFERMEDAD" if kind == "times" else "PROTEINAS", part)
            )
            mentions[-1] = replace(mentions[-1], label="NORMALIZABLES") if kind == "doses" else mentions[-1]
        text += part
    context = {"role": ROLES[kind], "status": "present", "qualifier": None} | context
    (document,) = batch = [Document("note", text, mentions=tuple(mentions))]
    for stage in stages_of(model or model_for("measurements" if kind == "measurements" else None)):
        if stage.name == "details":
            batch = [replace(document, mentions=tuple(replace(mention, **context) for mention in document.mentions))]
        if stage.fills != Fills.MENTIONS or not mentions:
            (document,) = batch = stage.run(batch)
    return document


def rows_of(document):
    return [row for mention in document.mentions for row in (mention, *mention.series)]


def written(row):
    cells = ((letter, getattr(row, name)) for name, letter in LETTERS.items())
    said = (
        f"{letter}={cell:g}" if isinstance(cell, float) else f"{letter}={cell}"
        for letter, cell in cells
        if cell is not None
    )
    return f"{' '.join(row.text.split())}: {'; '.join(said)}".strip()
