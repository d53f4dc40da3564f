"""The manual's links, options, commands and shown results, held to the product."""

import csv
import doctest
import json
import re
import shlex
import shutil
from pathlib import Path

import pandas
import pytest
import typer.main

import rebotica
from held_models import held_models  # noqa: F401
from rebotica import recipes
from rebotica.cli import app_of
from samples import ROOT, read, write, write_corpus

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app_of()).commands
OPTIONS = {name: {flag for each in command.params for flag in each.opts} for name, command in COMMANDS.items()}
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# A table of a guide follows a paragraph that names the file, or the sheet of records.xlsx, whose rows it shows.
SHOWN_ROWS = re.compile(r"(?:sheet `(\w+)`|`(\S+\.(?:csv|parquet))`) has[^\n]*:\n\n((?:\|.*\n)+)")


def cells_of(table):
    """A Markdown table's headings and rows."""
    headings, _, *rows = [[cell.strip() for cell in line[1:-1].split("|")] for line in table.strip().splitlines()]
    return headings, rows


def table_headed(page, heading):
    return cells_of(re.search(rf"^\| {heading} \|.*\n(?:\|.*\n)+", page, re.MULTILINE)[0])


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def follow(page, cli):
    """Runs the page's commands, less those that need a person, the network or a placeholder's value."""
    for line in re.findall(r"^    ((?:rebotica|cp) .*)", page, re.MULTILINE):
        program, *arguments = shlex.split(line)
        if program == "cp":
            shutil.copytree(*arguments[1:])
        elif arguments[0] not in ("review", "download") and not re.search(r" [A-Z]{2}", line):
            cli(*arguments)


def test_links_lead_to_files_and_headings():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^:)#]*)#?([^:)]*)\)", read(page))]
    targets = [(page.name, page.parent / (name or page.name), anchor) for page, name, anchor in links]
    broken = [link for link in targets if not link[1].exists() or (link[2] and link[2] not in anchors_of(link[1]))]
    assert targets and broken == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in read(PAGES[0])] == []


def test_pages_that_the_code_names_exist():
    files = [*ROOT.glob("pipeline/**/*.py"), *ROOT.glob("resources/model/*/*.toml"), *ROOT.glob("configs/*.toml")]
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", read(file))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_each_command_is_shown_with_options_that_it_has():
    shown = [
        found for page in PAGES for found in re.findall(r"(?:^ *|`|bin/)rebotica (\w+)([^`\n]*)", read(page), re.M)
    ]
    shown = [(name, rest) for name, rest in shown if name in OPTIONS or FLAG.search(rest)]
    assert {name for name, _ in shown} == OPTIONS.keys()
    assert [line for line in shown if not set(FLAG.findall(line[1])) <= {*OPTIONS[line[0]], "--help"}] == []


def test_the_options_that_the_manual_names_are_those_that_exist():
    existing = {flag for flags in OPTIONS.values() for flag in flags if flag.startswith("--")}
    manual = "".join(map(read, PAGES))
    assert existing - set(FLAG.findall(manual)) == set()
    of_dask = {"--no-dashboard", "--dashboard-address"}
    of_benchmarks = {flag for script in ROOT.glob("benchmarks/*.py") for flag in FLAG.findall(read(script))}
    assert set(re.findall(rf"`({FLAG.pattern})", manual)) - existing - of_dask - of_benchmarks == set()


def test_every_setting_is_documented():
    tables = recipes.Settings.__subclasses__()
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", read(ROOT / "docs/recipes.md")))))
    assert {name for table in tables for name in table.model_fields} <= documented


def test_the_readme_quotes_its_export():
    with (ROOT / "resources/examples/pacientes.csv").open(encoding="utf-8", newline="") as file:
        notes = {(row["nhc"], row["fecha"]): " ".join(row["texto"].split()) for row in csv.DictReader(file)}
    _, quoted = table_headed(read(PAGES[0]), "nhc")
    assert all(words.strip("… ") in notes[patient, date] for patient, date, words in quoted)


@pytest.mark.slow
def test_the_readmes_note_gives_its_table(cli):
    readme = read(PAGES[0])
    columns, shown = table_headed(readme, "text")
    note = write("note.txt", re.search(r"^> (.*)", readme, re.MULTILINE)[1])
    printed = cli("annotate", note, "-", "--format", "jsonl", "--layers", "all", "--facts").out
    assert [[json.loads(line)[column] or "" for column in columns] for line in printed.splitlines()] == shown


@pytest.mark.slow
def test_the_python_examples():
    outcome = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pharmacy.md", "research.md", "loading.md"])
def test_a_guide_gives_the_rows_that_it_shows(cli, name):
    page = read(ROOT / "docs" / name)
    follow(page, cli)
    tables = SHOWN_ROWS.findall(page)
    assert tables
    for sheet, file, table in tables:
        if sheet:
            frame = pandas.read_excel("records.xlsx", sheet, dtype=str)
        else:
            frame = pandas.read_csv(file, dtype=str) if file.endswith(".csv") else pandas.read_parquet(file)
        columns, shown = cells_of(table)
        written = frame[columns].fillna("").astype(str).replace(" 00:00:00$", "", regex=True).to_numpy().tolist()
        assert [row for row in shown if row not in written] == []
    assert not doctest.testfile(str(ROOT / "docs" / name), module_relative=False, encoding="utf-8").failed


@pytest.mark.slow
def test_the_entrants_guide_ends_in_a_submission(cli):
    for seed, split in enumerate(("train", "dev", "test")):
        write_corpus(Path(f"data/pharmaconer/{split}-set_1.1/{split}/subtrack1"), documents=4, seed=seed)
    follow(read(ROOT / "docs/scoring.md").replace("train small", "train gazetteer"), cli)  # which trains at once
    shutil.unpack_archive("submission.zip", "submitted")
    scores = json.loads(cli("evaluate", "ner", "data/pharmaconer/test-set_1.1", "submitted", "--json").out)
    assert scores["cases"] == 4 and scores["f1"] > 0.5


@pytest.mark.slow
def test_the_corrections_of_the_learning_page_teach_what_it_says(cli):
    page = read(ROOT / "docs/learning.md")
    for number, (words, _) in enumerate(table_headed(page, "The note says")[1]):
        write(f"notes/{number}.txt", words.strip("`"))
    cli("annotate", "notes", "run", "--facts")
    write("run/0.ann", "T1\tNORMALIZABLES 8 25\tpastilla del agua\n#1\tAnnotatorNotes T1\t387475002\n")
    write("run/1.ann", "")
    write("run/2.ann", read("run/2.ann").replace("22165008", "100234"))
    write("run/3.ann", read("run/3.ann").replace("T1 present", "T1 past"))
    *printed, _ = cli("learn", "run", "--out", "my-model").out.splitlines()
    shown = re.search(r"^    learnt .*?\n\n", page, re.MULTILINE | re.DOTALL)[0].strip().splitlines()
    assert list(map(str.split, printed)) == list(map(str.split, shown))
    pipeline = rebotica.load("my-model", facts=True)
    for words, *mention, _ in table_headed(page, "A later note says")[1]:
        found = [[each.text, each.code, each.status] for each in pipeline(words.strip("`")).mentions]
        assert found == ([mention] if any(mention) else [])
