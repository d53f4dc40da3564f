"""Run in a bare installation: the default model must annotate the bundled cases, with no torch and no socket."""

import importlib.util
import os
import sys
from pathlib import Path

import rebotica
from rebotica.bundled import EXAMPLES
from rebotica.cli import app_of
from rebotica.recipes import load_recipe


def refuse_network(event: str, arguments: object) -> None:
    if event.startswith("socket.") and event != "socket.gethostname":
        print(f"annotate used the network: {event}", file=sys.stderr, flush=True)
        os._exit(1)


assert Path(rebotica.__file__).is_relative_to(Path.cwd()), "this is not the installed copy"
assert not any(map(importlib.util.find_spec, ("torch", "transformers", "spacy", "pandas")))
sys.addaudithook(refuse_network)
for command in (
    "examples cases",
    "annotate cases annotated",
    "annotate cases facts --layers all --facts",
    "annotate cases facts.xlsx --facts",
    "annotate cases fhir --format fhir",
    "report facts report.html",
    f"patients {EXAMPLES / 'pacientes.csv'} records --patient-column nhc --date-column fecha",
):
    assert not app_of()(command.split(), standalone_mode=False), command
assert "\tAnnotatorNotes " in Path("annotated/urologia.ann").read_text(encoding="utf-8")
assert load_recipe("default").recognizer.teachers
print("The installed package works")
