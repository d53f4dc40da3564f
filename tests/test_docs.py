import doctest
import json
import re
from itertools import takewhile

import pytest

from rebotica import recipes
from samples import ROOT, read, write


@pytest.mark.slow
def test_the_python_examples():
    outcome = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


def test_every_setting_is_documented():
    tables = recipes.Settings.__subclasses__()
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", read(ROOT / "docs/recipes.md")))))
    assert {name for table in tables for name in table.model_fields} <= documented


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    targets = [page.parent / link for page in pages for link in re.findall(r"\]\(([^:)#]+)[#)]", read(page))]
    assert targets and [target for target in targets if not target.exists()] == []


@pytest.mark.slow
def test_the_readmes_note_gives_its_table(cli):
    lines = read(ROOT / "README.md").splitlines()
    first = next(number for number, line in enumerate(lines) if line.startswith("> "))
    table = [line[1:-1].split("|") for line in takewhile(bool, lines[first + 2 :])]
    columns, _, *shown = [[cell.strip() for cell in row] for row in table]
    note = write("note.txt", lines[first].removeprefix("> "))
    printed = cli("annotate", note, "-", "--format", "jsonl", "--layers", "all", "--facts").out
    assert [[json.loads(line)[column] or "" for column in columns] for line in printed.splitlines()] == shown
