import http.client
import json
import re
import shutil
import signal
import subprocess
from functools import cache
from pathlib import Path
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from pages import PHONE, annotate_export, choose, chromium, press, selected, watched_tab
from rebotica.batch.relinking import relink
from rebotica.batch.source import Source
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.review_marks import read_marks
from rebotica.formats.files import PARTIAL_SUFFIX
from rebotica.options import Options
from rebotica.report.cases import CaseFiles, parse_case
from rebotica.report.catalogue import RunCatalogue
from rebotica.report.review.edits import Edit, edited
from rebotica.report.review.server import open_server
from rebotica.report.review.store import Change, Store
from samples import NOTE, contents, mentions_of, read, start, write

DRUG, PROTEIN, DISEASE = "NORMALIZABLES", "PROTEINAS", "ENFERMEDAD"
ASPIRIN, OMEPRAZOLE = "387458008", "387137007"
TEXT = "\ufeff😀 No toma aspirina 100 mg.\r\nToma Zzqx forte y omeprazol con agua."
ANN = (
    f"T1\t{DRUG} 11 19\taspirina\r\n#1\tAnnotatorNotes T1\t{ASPIRIN}\r\nA1\tStatus T1 negated\r\n"
    "T2\tCue 3 5\tNo\r\nR1\tHasCue Arg1:T1 Arg2:T2\r\nT3\tDose 20 26\t100 mg\r\nR2\tHasDose Arg1:T1 Arg2:T3\r\n\r\n"
    f"T4\t{DRUG} 34 38\tZzqx\r\n#2\tAnnotatorNotes T4\tpreguntar a farmacia\r\nA2\tDoubtful T4\r\n"
    f"T5\t{DRUG} 61 65\tagua\r\n"
)
NAMES = ("a", "b", "ward/c")
FILES = CaseFiles("a", Path("a.txt"), Path("a.ann"))


@cache
def catalogue():
    return RunCatalogue(Options(), [DRUG, DISEASE])


def after(*edits, ann=ANN):
    case = parse_case(FILES, TEXT.encode(), ann.encode(), None)
    return edited(case, FILES, [Edit(**edit) for edit in edits], catalogue(), with_facts=False)


def test_a_decision_changes_only_its_own_lines():
    assert after({"action": "accept", "key": "T4"}) == f"{ANN}#3\tReviewed T4\taccepted\r\n"
    coded = after({"action": "code", "key": "T4", "value": OMEPRAZOLE})
    assert coded == f"{ANN}#3\tReviewed T4\tchanged\r\n#4\tAnnotatorNotes T4\t{OMEPRAZOLE}\r\n"
    present = after({"action": "status", "key": "T1", "value": "present"})
    assert "Cue" not in present and "negated" not in present and "Status T1 present" in present and "HasDose" in present


def test_a_deletion_leaves_no_id_dangling():
    others = "R3\tHasDose Arg1:T5 Arg2:T3\nE1\tGive:T5 Theme:T1\nA3\tDoubtful E1\n*\tEquiv T1 T4 T5\n"
    lines = after({"action": "delete", "key": "T1"}, ann=ANN + others).split("\r\n")
    assert [line.split("\t")[0] for line in lines if line] == ["T3", "T4", "#2", "A2", "T5", "R3", "#3", "*"]
    assert "*\tEquiv T4 T5" in lines
    assert read_marks(lines).deleted == {(11, 19, DRUG)}


def test_putting_a_mention_back_takes_its_deletion_away():
    again = {"action": "add", "start": 60, "end": 65, "label": DRUG}
    marks = read_marks(after({"action": "delete", "key": "T5"}, again).splitlines())
    assert (marks.deleted, marks.reviewed) == (set(), {"T6": "added"})


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"action": "add", "start": 61, "end": 65, "label": DRUG}, "has a mention of that type"),
        ({"action": "add", "start": 61, "end": 99, "label": DRUG}, "no words"),
        ({"action": "resize", "key": "T1", "start": 27, "end": 29}, "no words"),
        ({"action": "type", "key": "T1"}, "needs a type"),
        ({"action": "status", "key": "T1", "value": "maybe"}, "must be one of present"),
        ({"action": "code", "key": "T1", "value": "500mg"}, "read back"),
        ({"action": "facts", "key": "T1", "cells": {"amount": "mucho"}}, "must be a number"),
        ({"action": "facts", "key": "T1", "cells": {"cie10": "I99.99"}}, "no such code"),
        ({"action": "facts", "key": "T1", "cells": {"start": "1"}}, "no such fact"),
        ({"action": "delete", "key": "T3"}, "no mention T3"),
    ],
)
def test_an_impossible_decision_is_refused(edit, cause):
    with pytest.raises(ReboticaError, match=cause):
        after(edit)


@given(st.sets(st.integers(1, len(TEXT)), min_size=2, max_size=2).map(sorted))
def test_any_added_span_is_read_back_in_its_place(ends):
    words = TEXT[ends[0] : ends[1]]
    if words.strip():
        ann = after({"action": "add", "start": ends[0], "end": ends[1], "label": "NEW"})
        added = parse_case(FILES, TEXT.encode(), ann.encode(), None).written["T6"]
        assert TEXT[added.start : added.end] == words.strip() and brat.fits(added, TEXT)


class Review(NamedTuple):
    run: Path
    address: str
    process: subprocess.Popen

    def ask(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc)
        connection.request(method, path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def own_headers(self):
        token = re.search(r'"token":"([^"]+)"', self.ask("GET", "/")[1])[1]
        return {"Origin": self.address.rstrip("/"), "X-Rebotica-Token": token}

    def finishing(self, *names):
        answers = [self.ask("POST", "/reread", {"case": name}, **self.own_headers())[1] for name in names]
        found = [json.loads(answer)["bundle"]["cases"][0] for answer in answers]
        return {"changes": [{"case": c["id"], "version": c["version"], "edits": [{"action": "finish"}]} for c in found]}


def serve(run):
    process = start("review", run, "--port", 0, stdout=subprocess.PIPE)
    address = process.stdout.readline().strip()
    assert address.startswith("http://127.0.0.1:"), process.stderr.read()
    return Review(Path(run), address, process)


def write_run(run):
    for name in NAMES:
        write(run / f"{name}.txt", TEXT)
        write(run / f"{name}.ann", ANN)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    run = tmp_path_factory.mktemp("review") / "run"
    write_run(run)
    write(run.with_name("outside.txt"), "secreto")
    write(run.with_name("outside.ann"), "")
    for suffix in (".txt", ".ann"):
        (run / f"link{suffix}").symlink_to(run.with_name(f"outside{suffix}"))
    started = serve(run)
    yield started
    started.process.kill()
    started.process.communicate()


@pytest.fixture
def review(server):
    shutil.rmtree(server.run)
    write_run(server.run)
    return server


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, review):
    with watched_tab(browser) as tab:
        tab.goto(review.address)
        yield tab


def saved(page, words):
    expect(page.locator("#last-step")).to_contain_text(words)


@pytest.mark.slow
def test_a_case_is_reviewed_from_the_keyboard_and_all_of_it_undone(page, review):
    ann = review.run / "a.ann"
    write(review.run / "annotation.conf", f"[entities]\n{DRUG}\n\n[relations]\n\n[events]\n\n[attributes]\n")
    press(page, "s")
    choose(page, "past")
    saved(page, "to past")
    press(page, "a", "t")
    choose(page, "prot")
    saved(page, f"Made “Zzqx” {PROTEIN}")
    press(page, "r")
    expect(page.locator("dialog[open] em")).to_have_text("Zzqx")
    press(page, "ArrowRight", "Enter")
    saved(page, "Resized")
    press(page, "c")
    choose(page, "ácido acetilsalicílico")
    saved(page, ASPIRIN)
    press(page, "n", "d", "i")
    choose(page, "OMEPRAZOL")
    expect(page.locator("dialog[open] h2")).to_contain_text("Type of")
    choose(page)
    expect(page.locator("dialog[open] h2")).to_contain_text("Code of")
    choose(page)
    saved(page, "Added")
    expect(page.locator("#progress-words")).to_have_text("3 of 9 mentions reviewed · 0 of 3 cases finished")
    press(page, "f")
    expect(page.locator("#case-name")).to_have_text("b")
    assert [(m.start, m.text, m.label, m.code, m.status) for m in mentions_of(ann)] == [
        (11, "aspirina", DRUG, ASPIRIN, "past"),
        (34, "Zzqx forte", PROTEIN, ASPIRIN, None),
        (47, "omeprazol", DRUG, OMEPRAZOLE, "present"),
    ]
    assert read_marks(read(ann).splitlines()).finished and "preguntar a farmacia\r\nA2\tDoubtful T4" in read(ann)
    assert PROTEIN in read(review.run / "annotation.conf")
    reviewed = read(ann)
    page.reload()
    press(page, *"u" * 8)
    saved(page, "Undone: Set the status")
    assert read(ann) == ANN
    press(page, *["Shift+U"] * 8)
    saved(page, "Redone: Finished")
    assert read(ann) == reviewed


@pytest.mark.slow
def test_words_selected_with_the_mouse_are_added_and_then_their_likes(page, review):
    place = """text => { const node = [...text.childNodes].find(node => node.data?.includes('omeprazol'));
        const range = new Range(), at = node.data.indexOf('omeprazol'); range.setStart(node, at);
        range.setEnd(node, at + 1); return range.getBoundingClientRect().toJSON() }"""
    letter = page.locator("#case .text").evaluate(place)
    page.mouse.dblclick(letter["x"] + 3, letter["y"] + 5)
    page.click("#do-add")
    page.click(f"#options li:has-text('{PROTEIN}')")
    page.click("#options li:has-text('No code')")
    page.click("#do-likes:has-text('2 like mentions')")
    expect(page.locator("dialog[open] em")).to_have_text(["omeprazol"] * 2)
    assert read(review.run / "b.ann") == ANN
    page.click("dialog[open] .primary")
    saved(page, "the same for 2")
    for name in NAMES:
        assert f"T6\t{PROTEIN} 47 56\tomeprazol" in read(review.run / f"{name}.ann")


@pytest.mark.slow
def test_the_least_certain_come_first_and_one_deletion_serves_for_its_likes(page, review):
    page.set_viewport_size(PHONE)
    page.click("#show-filters")
    page.select_option("#filter-order", "doubt")
    expect(selected(page)).to_have_text("Zzqx")
    page.click("#do-delete")
    expect(page.locator("dialog[open]")).to_contain_text("preguntar a farmacia")
    page.click("dialog[open] .primary")
    saved(page, "Deleted")
    expect(page.locator("#case-name")).to_have_text("b")
    expect(selected(page)).to_have_text("Zzqx")
    page.click("#do-likes")
    expect(page.locator("dialog[open] .primary")).to_have_text("Apply to 0 mentions")
    page.check("dialog[open] label:has-text('ward/c') input")
    press(page, "Enter")
    saved(page, "the same for 1 like mention")
    assert ["Zzqx" in read(review.run / f"{name}.ann") for name in NAMES] == [False, True, False]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.slow
def test_a_second_press_or_a_click_during_a_slow_save_harms_nothing_else(page, review):
    held = []
    page.route("**/save", lambda route: held.append(route), times=1)
    with page.expect_request("**/save"):
        press(page, "a", "n", "d", "d")
    page.click("#case-list a:has-text('ward/c')")
    held[0].continue_()
    expect(page.locator("#case-name")).to_have_text("ward/c")
    assert [mention.text for mention in mentions_of(review.run / "a.ann")] == ["aspirina", "Zzqx"]
    assert read(review.run / "ward/c.ann") == ANN
    page.click("#case-list a >> nth=0")
    page.dblclick("#do-finish")
    expect(page.locator("#notice")).to_contain_text("ignored")
    assert read_marks(read(review.run / "a.ann").splitlines()).finished and read(review.run / "b.ann") == ANN


@pytest.mark.slow
def test_a_search_without_a_match_chooses_nothing(page, review):
    press(page, "c")
    with page.expect_response(lambda response: "qwzk" in (response.request.post_data or "")):
        choose(page, "qwzk")
    expect(page.locator("#options [aria-selected=true]")).to_have_count(0)
    press(page, "Enter")
    expect(page.locator("dialog[open]")).to_be_visible()
    assert read(review.run / "a.ann") == ANN


@pytest.mark.slow
def test_the_queue_of_the_least_certain_goes_on_after_a_change_and_a_reload(page):
    page.select_option("#filter-order", "doubt")
    for reopens, name in ((False, "b"), (True, "ward/c")):
        press(page, "c")
        choose(page, "omeprazol")
        expect(page.locator("#mention")).to_contain_text("changed")
        press(page, "r")
        expect(page.locator("dialog[open] em")).to_have_text("Zzqx")
        press(page, "ArrowRight", "Enter")
        page.click("#options li:has-text('<null>')")
        expect(selected(page)).to_have_text("Zzqx forte")
        page.reload() if reopens else press(page, "a")
        expect(page.locator("#case-name")).to_have_text(name)
        expect(selected(page)).to_have_text("Zzqx")


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    run = tmp_path_factory.mktemp("patients") / "run"
    annotate_export(run)
    return Store(run, Options()), contents(run)


@pytest.fixture
def store(annotated):
    """The run of three patients, as `annotate` wrote it."""
    store, files = annotated
    for path, content in files.items():
        write(store.run / path, content)
    store.bundle()
    return store


def decide(store, name, words, **edit):
    """Save a decision on the mention with those words. Give its rows as `link` then has them."""
    path = store.run / f"{name}.ann"
    key = next((key for key, mention in brat.read_ann(path).mentions.items() if mention.text == words), "")
    version = store.bundle([name]).cases[0]["version"]
    store.save([Change(case=name, version=version, edits=[Edit(key=key, **edit)])])
    (note,) = Source(path.with_suffix(".txt"), with_ann=True).notes([])
    (file,) = relink(store.catalogue.model, [note], recode=False)
    return [row for row in file.document.to_rows() if row["text"] == words]


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_cells_are_set_and_cleared_and_their_numbers_follow(store):
    def edit(**typed):
        rows = decide(store, "a2", "Furosemida", action="facts", cells=typed)
        return cells(rows, "dose", "frequency", "intake_amount", "daily_amount")

    assert edit(dose="20 mg") == [("20 mg", "1-1-0", 20, 40)]
    assert edit(daily_amount="35,5") == [("20 mg", "1-1-0", 20, 35.5)]
    assert edit(dose="40 mg", frequency="cada 8 h") == [("40 mg", "cada 8 h", 40, 120)]
    assert "\tdose:" not in read(store.run / "a2.ann")  # the note has these words, so they are a span again
    assert edit(dose="") == [(None, "cada 8 h", None, None)]
    assert edit(dose="40 mg", qualifier="as_needed") == [("40 mg", "cada 8 h", 40, None)]
    assert cells(decide(store, "a2", "Furosemida", action="facts", cells={"qualifier": "held"}), "status") == [
        ("past",)
    ]
    assert cells(decide(store, "a2", "Furosemida", action="status", value="negated"), "qualifier") == [(None,)]


def test_a_further_row_is_mended_added_and_removed(store):
    def edit(row, value):
        return decide(store, "a2", "TA", action="facts", cells={"value": value}, row=row)

    before = decide(store, "a2", "TA", action="accept")
    assert cells(before, "amount") == [(130,), (80,)]
    after = edit(1, "85")
    assert cells(after, "amount") == [(130,), (85,)]
    assert cells(after, "display", "loinc", "amount_unit") == cells(before, "display", "loinc", "amount_unit")
    assert len(edit(2, "90")) == 3 and len(edit(2, "")) == 2
    assert len(decide(store, "a2", "TA", action="facts", cells={"value": "", "unit": "", "when": ""}, row=1)) == 1


def test_the_record_that_follows_a_save_has_the_patients_other_notes(store):
    (record,) = store.bundle(["a2"]).records()
    assert {drug["name"]: drug["state"] for drug in record["medications"]}["omeprazol"] == "stopped"


def test_a_patients_note_without_facts_keeps_those_that_were_shown_when_one_is_changed(store):
    path = store.run / "n22_hda.ann"
    header = read(path).partition("\n")[0]
    write(path, f"{header}\n" + brat.format_noted(None, [(m, m.code or "") for m in mentions_of(path)]))
    rows = decide(store, "n22_hda", "Eliquis", action="status", value="past")
    assert cells(rows, "status", "role", "dose") == [("past", "medication", "5 mg")]


def test_a_drug_that_becomes_a_disease_loses_its_dose(store):
    rows = decide(store, "a2", "Furosemida", action="type", value=DISEASE, code="")
    assert cells(rows, "type", "code", "role", "dose", "ingredients") == [(DISEASE, None, None, None, None)]


def test_a_combination_is_in_the_class_of_each_ingredient(store):
    (allergy,) = store.bundle(["a1"]).records()[0]["allergies"]
    assert "J01CA04" in allergy["atc_of_parts"] and "J01CA04" not in allergy["atc"]


def test_an_emptied_qualifier_is_not_filled_again(store):
    assert cells(decide(store, "a2", "Sintrom", action="accept"), "qualifier") == [("stopped",)]
    rows = decide(store, "a2", "Sintrom", action="facts", cells={"qualifier": ""})
    assert cells(rows, "status", "qualifier") == [("past", None)]


def test_a_changed_role_drops_the_old_roles_details(store):
    rows = decide(store, "a2", "Furosemida", action="role", value="test")
    assert cells(rows, "role", "dose", "frequency", "daily_amount") == [("test", None, None, None)]
    assert "Dose" not in read(store.run / "a2.ann")


def test_an_added_medicine_gets_its_facts(store):
    decide(store, "n22_hda", "Eliquis", action="delete")
    start = read(store.run / "n22_hda.txt").index("Eliquis")
    rows = decide(store, "n22_hda", "Eliquis", action="add", start=start, end=start + 7, label=DRUG)
    assert cells(rows, "role", "ingredients", "daily_amount") == [("medication", "apixabán", 10)]
    assert mentions_of(store.run / "n22_hda.ann")[-1].dose == "5 mg"


def test_a_cie10_code_stays_as_it_was_set_until_the_concept_changes(store):
    def cie10_after(**edit):
        return decide(store, "a1", "Fibrilación auricular", **edit)[0]["cie10"]

    assert cie10_after(action="facts", cells={"cie10": "i480"}) == "I48.0"
    assert cie10_after(action="facts", cells={"cie10": ""}) is None
    assert cie10_after(action="code", value=store.catalogue.search("asma", DISEASE)[0]["code"]).startswith("J45")


def test_a_reason_is_tied_to_its_mention_which_outlives_the_drug(store):
    rows = decide(store, "a1", "Sintrom", action="facts", cells={"reason": "Fibrilación auricular"})
    assert cells(rows, "reason") == [("Fibrilación auricular",)] and "HasReason" in read(store.run / "a1.ann")
    decide(store, "a1", "Sintrom", action="delete")
    assert "Fibrilación auricular" in [mention.text for mention in mentions_of(store.run / "a1.ann")]


@pytest.mark.slow
def test_corrections_show_at_once_in_the_patients_record(browser, store):
    with open_server(store, 0) as server, watched_tab(browser) as page:
        Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"{server.address}#case=c1")
        page.click("#case mark:text-is('Adiro')")
        press(page, "e")
        choose(page, "300 mg")
        saved(page, "Changed the dose")
        press(page, "c")
        choose(page, "clopidogrel")
        expect(page.locator("#mention")).to_contain_text("B01AC04")
        salt = page.locator("#case mark:text-is('heparina sódica')").bounding_box()
        page.mouse.move(salt["x"] + 3, salt["y"] + 8)
        page.mouse.down()
        page.mouse.move(salt["x"] + salt["width"] * 0.55, salt["y"] + 8, steps=3)
        page.mouse.up()
        assert page.evaluate("getSelection().toString().trim()") == "heparina"
        press(page, "r")
        expect(page.locator("dialog[open] h2")).to_contain_text("Code of “heparina”, which was")
        choose(page)
        saved(page, "Resized")
        page.click("#case mark:text-is('Cáncer de colon')")
        press(page, "x")
        choose(page, "C20")
        saved(page, "to C20")
        page.click("#case a:has-text('Patient C')")
        expect(page.locator("#record .medication tr:has-text('Clopidogrel')")).to_contain_text("300 mg/day")
        expect(page.locator("#record .problems")).to_contain_text("C20")
        server.shutdown()
    (heparin,) = [mention for mention in mentions_of(store.run / "c1.ann") if mention.text == "heparina"]
    assert heparin.code == store.catalogue.search("heparina", DRUG)[0]["code"]


@pytest.mark.slow
def test_another_tab_or_program_is_never_overwritten(page, review):
    ann = review.run / "a.ann"
    press(page, "s")
    expect(page.locator("dialog[open]")).to_be_visible()
    other = page.context.new_page()
    other.goto(review.address)
    press(other, "a")
    saved(other, "Accepted")
    theirs = read(ann)
    choose(page, "past")
    expect(page.locator("#warning")).to_contain_text("changed elsewhere")
    expect(page.locator("#mention")).to_contain_text("accepted")
    assert read(ann) == theirs
    write(ann, f"{theirs}A9\tMine T1\r\n")
    press(other, "u")
    expect(other.locator("#warning")).to_contain_text("changed elsewhere")
    assert read(ann) == f"{theirs}A9\tMine T1\r\n"


@pytest.mark.slow
def test_a_failed_save_is_shown_and_changes_nothing(page, review):
    obstacle = review.run / f"a.ann{PARTIAL_SUFFIX}"
    obstacle.mkdir()
    press(page, "a")
    expect(page.locator("#warning")).to_contain_text("Not saved")
    expect(page.locator("#progress-words")).to_contain_text("0 of 9")
    status, _ = review.ask("POST", "/save", review.finishing("b", "a"), **review.own_headers())
    assert status == 500 and read(review.run / "a.ann") == read(review.run / "b.ann") == ANN
    obstacle.rmdir()
    page.route("**/save", lambda route: route.abort(), times=1)
    press(page, "a")
    expect(page.locator("#warning")).to_contain_text("does not answer")
    press(page, "a")
    saved(page, "Accepted “aspirina”")
    expect(page.locator("#warning")).to_be_empty()


@pytest.mark.slow
def test_only_its_own_page_can_write_and_only_inside_the_run(review):
    own, request, before = review.own_headers(), review.finishing("a"), contents(review.run.parent)
    foreign = [
        own | {"Origin": "http://other.example"},
        own | {"Origin": "null"},
        own | {"Host": "other.example", "Origin": "http://other.example"},
        own | {"X-Rebotica-Token": "guess"},
        {"X-Rebotica-Token": own["X-Rebotica-Token"]},
    ]
    assert [review.ask("POST", "/save", request, **headers)[0] for headers in foreign] == [403] * len(foreign)
    assert review.ask("GET", "/", Host="other.example")[0] == 403
    assert review.ask("GET", "/../outside.txt")[0] == review.ask("GET", "/a.txt")[0] == 404
    assert "secreto" not in review.ask("GET", "/")[1]
    (change,) = request["changes"]
    for name in ("../outside", "link", str(review.run / "a")):
        assert review.ask("POST", "/save", {"changes": [change | {"case": name}]}, **own)[0] == 422
    two_lines = [{"action": "code", "key": "T1", "value": f"{ASPIRIN}\n"}]
    assert review.ask("POST", "/save", {"changes": [change | {"edits": two_lines}]}, **own)[0] == 400
    assert contents(review.run.parent) == before
    assert review.ask("POST", "/save", request, **own)[0] == 200


@pytest.mark.slow
def test_annotating_again_keeps_what_was_reviewed(cli):
    write("notes/a.txt", NOTE)
    cli("annotate", "notes", "run", "--workers", 1)
    review = serve("run")
    try:
        assert review.ask("POST", "/save", review.finishing("a"), **review.own_headers())[0] == 200
        assert "is in use" in cli("review", "run", "--port", urlsplit(review.address).port, status=2).err
    finally:
        review.process.send_signal(signal.SIGINT)
        _, messages = review.process.communicate(timeout=60)
    assert review.process.returncode == 0 and "Traceback" not in messages
    reviewed = read("run/a.ann")
    assert "corrected" in cli("annotate", "notes", "run", "--workers", 1).err
    assert read("run/a.ann") == reviewed and read_marks(reviewed.splitlines()).finished
