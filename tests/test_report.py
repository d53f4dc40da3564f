import csv
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from pages import PHONE, annotate_export, choose, chromium, press, selected, watched_tab, with_facts
from rebotica.cli import main
from rebotica.document import Concept, Document, Mention
from rebotica.formats.ownership import is_our_page
from rebotica.report import cases
from samples import mention_in, read, write, write_case

DRUG, PROTEIN = "NORMALIZABLES", "PROTEINAS"
POTASSIUM, FOLIC_ACID, ASPIRIN = "88480006", "63718003", "387458008"
TEXT = "Toma ácido fólico y ferritina."
FILLER = "Sigue estable y sin cambios.\n" * 80
LONG = f"{FILLER}Analítica: K 4,1. Viaja con el niño.\n{FILLER}"
SALTS = "\ufeff😀 Toma bipotasio.\r\n😀 Potasio normal, y tiras de potasio."
FACTS = "No toma aspirina 100 mg. Déficit de ácido fólico grave. Zzqx, contraste y Wwvk."
MARKUP = '</script><script>window.hit = 1</script><img src="data:," onerror="window.hit = 1"> =1+1;@x, "y" <!--<script>'
PLAIN_CASES = 105


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with watched_tab(browser) as tab:
        yield tab


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    run = tmp_path_factory.mktemp("report") / "run"
    aspirin = mention_in(FACTS, "aspirina", DRUG, ASPIRIN)
    facts = [
        with_facts(aspirin, FACTS, cue="No", status="negated", role="medication", dose="100 mg"),
        mention_in(FACTS, "Déficit de ácido fólico", "FINDING", "190633005"),
        mention_in(FACTS, "fólico grave", "SEVERITY", "24484000"),
        replace(mention_in(FACTS, "ácido fólico", DRUG, FOLIC_ACID), status="present"),
        mention_in(FACTS, "Zzqx", PROTEIN),
        mention_in(FACTS, "contraste", "UNCLEAR"),
        mention_in(FACTS, "Wwvk", DRUG, "<null>"),
    ]
    write_case(run / "facts", FACTS, facts)
    write_case(run / "long", LONG, [mention_in(LONG, "K", DRUG, POTASSIUM)])
    write_case(run / "salts", SALTS, [mention_in(SALTS, "Potasio", DRUG, POTASSIUM)])
    for number in range(PLAIN_CASES):
        mentions = [mention_in(TEXT, "ácido fólico", DRUG), mention_in(TEXT, "ferritina", PROTEIN, f"7{number:06d}")]
        write_case(run / f"ward/{number:03d}", TEXT, mentions)
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(run), str(run.with_name("report.html"))])
    return run.with_name("report.html").as_uri()


def open_new_report(page, cli, *options):
    cli("report", "run", "report.html", *options)
    page.goto(Path("report.html").resolve().as_uri())


def saved_rows(page):
    with page.expect_download() as download:
        page.click("#save-csv")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def search(page, words):
    page.fill("#search", words)
    page.press("#search", "Enter")


@pytest.mark.slow
def test_an_address_gives_the_same_case_filters_and_mention(page, address):
    page.goto(address)
    page.select_option("#filter-type", PROTEIN)
    page.click("#case-list a:has-text('ward/007')")
    copied = page.url
    page.select_option("#filter-type", DRUG)
    press(page, "n")
    page.reload()
    expect(page.locator("#mention h2")).to_have_text("ácido fólico")
    page.go_back()
    for _ in ("after Back", "in a new visit"):
        expect(page.locator("#filter-type")).to_have_value(PROTEIN)
        expect(page.locator("#case-list [aria-current] strong")).to_have_text("ward/007")
        expect(selected(page)).to_have_text("ferritina")
        page.goto("about:blank")
        page.goto(copied)
    page.goto(f"{address}#case=gone")
    expect(page.locator("#case")).to_contain_text("does not have")


@pytest.mark.slow
def test_a_search_finds_the_concept_and_whole_words_and_shows_the_match(page, address):
    page.goto(address)
    page.fill("#search", "potasio")
    expect(page.locator("#count")).to_have_text("2 mentions and 1 text hit in 2 cases")
    expect(selected(page)).to_have_text("K")
    expect(selected(page)).to_be_in_viewport()
    page.click("#case-list a:has-text('salts')")
    expect(page.locator("#case .hit")).to_have_text(["Potasio", "potasio"])
    assert page.text_content("#case .text") == SALTS
    search(page, "NINO")
    expect(selected(page)).to_have_text("niño")
    expect(selected(page)).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#search")).to_have_value("potasio")
    for words, found in (
        (POTASSIUM, "2 mentions in 2 cases"),
        ("Potassium", "2 mentions in 2 cases"),
        ("aspir", "1 mention in 1 case (by the word's beginning)"),
        ("*otasio normal", "1 text hit in 1 case"),
        ("ward/012", "2 mentions in 1 case"),
        ("(.*[", "0 mentions in 0 cases"),
    ):
        search(page, words)
        expect(page.locator("#count")).to_have_text(found)


@pytest.mark.slow
def test_one_mention_must_meet_all_filters_and_the_concepts_follow_them(page, address):
    page.goto(f"{address}#type={PROTEIN}")
    page.click("#tabs [value=concepts]")
    expect(page.locator("#concepts tbody tr")).to_have_count(PLAIN_CASES)
    page.select_option("#filter-code", "none")
    expect(page.locator("#count")).to_have_text("1 mention in 1 case")
    page.click("#clear")
    page.click(f"#concepts tr:has-text('{POTASSIUM}') .link")
    expect(page.locator("#count")).to_have_text("2 mentions in 2 cases")
    page.click("#mention .code")
    assert page.evaluate("navigator.clipboard.readText()") == POTASSIUM
    rows = [(row["document"], row["start"], row["text"], row["code"]) for row in saved_rows(page)]
    assert saved_rows(page)[0]["sentence"] == "Analítica: K 4,1."
    places = str(LONG.index("K")), str(SALTS.index("Potasio"))
    assert rows == [("long", places[0], "K", POTASSIUM), ("salts", places[1], "Potasio", POTASSIUM)]


@pytest.mark.slow
def test_uncoded_mentions_are_stepped_through_each_with_its_reason(page, address):
    page.goto(f"{address}#code=none")
    reasons = {"Zzqx": "declined", "contraste": "UNCLEAR mentions", "Wwvk": "no concept", "ácido fólico": FOLIC_ACID}
    for words, reason in reasons.items():
        expect(selected(page)).to_have_text(words)
        expect(page.locator("#mention")).to_contain_text(reason)
        page.click("#next-mention")
    expect(page.locator("#case-name")).to_have_text("ward/001")
    press(page, "p", "p")
    expect(page.locator("#mention-place")).to_have_text(f"3 of {PLAIN_CASES + 3} mentions")


@pytest.mark.slow
def test_the_keyboard_reaches_overlapping_mentions_and_their_facts(page, address):
    page.goto(address)
    press(page, "Tab", "Enter", "Tab", "Tab", "Tab", "Tab")
    expect(page.locator("#mention")).to_contain_text(re.compile("negated from No.*medication.*100 mg"))
    expect(page.locator("#case .evidence.selected")).to_contain_text(["No", "100 mg"])
    look = "mark => [getComputedStyle(mark).textDecorationLine, getComputedStyle(mark, '::after').content]"
    line, tag = selected(page).evaluate(look)
    assert line == "line-through" and "negated" in tag
    press(page, "Enter", "Tab")
    expect(page.locator("#mention .code")).to_be_focused()
    press(page, "Escape")
    for words in ("Déficit de ácido fólico", "ácido fólico", "fólico grave"):
        press(page, "Tab")
        expect(page.locator("#mention h2")).to_have_text(words)
        assert "".join(selected(page).all_text_contents()) == words
    assert page.text_content("#case .text") == FACTS
    search(page, "toma aspi*")
    expect(page.locator("#case .hit")).to_have_text(["toma ", "aspi"])
    expect(page.locator("#case .mention").first).to_have_text("aspirina")
    page.click("#clear")
    press(page, "Shift+N")
    expect(page.locator("#case-name")).to_have_text("long")
    page.select_option("#filter-status", "negated")
    (row,) = saved_rows(page)
    assert (row["text"], row["dose"], row["ingredients"]) == ("aspirina", "100 mg", "ácido acetilsalicílico")


@pytest.mark.slow
def test_at_a_phones_width_the_page_stays_still(page, address):
    page.set_viewport_size(PHONE)
    page.goto(address)
    panes = "['top', 'note', 'inspector'].map(id => document.getElementById(id).getBoundingClientRect().toJSON())"
    before = page.evaluate(panes)
    for _ in range(8):
        press(page, "n")
        expect(selected(page).first).to_be_in_viewport()
        assert page.evaluate(panes) == before
    search(page, "ferritina")
    assert page.evaluate(panes) == before
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.goto(f"{address}#type={PROTEIN}&code=coded&order=doubt&search=ferritina")
    expect(page.locator("#filter-order")).to_be_in_viewport(ratio=1)
    expect(page.locator("#filters select:visible")).to_have_count(3)
    page.click("#tabs [value=cases]")
    page.click("#next-page")
    page.click("#case-list a:has-text('ward/104')")
    expect(selected(page)).to_be_visible()
    page.go_back()
    expect(page.locator("#case-list")).to_be_visible()


@pytest.mark.slow
def test_all_the_chosen_cases_are_printed_with_their_marks(page, address):
    page.goto(f"{address}#type={PROTEIN}&code=coded")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) > PLAIN_CASES / 10
    page.emulate_media(media="print")
    expect(page.locator("#paper article")).to_have_count(PLAIN_CASES)
    expect(page.locator("#note")).to_be_hidden()
    mark = page.locator("#paper mark").last
    expect(mark).to_have_css("print-color-adjust", "exact")
    expect(mark).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.emulate_media(media="screen")
    page.click("#tabs [value=concepts]")
    page.emulate_media(media="print")
    expect(page.locator("#paper tbody tr")).to_have_count(PLAIN_CASES)
    expect(page.locator("#paper article")).to_have_count(0)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    run = tmp_path_factory.mktemp("records") / "run"
    annotate_export(run)
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(run), str(run.with_name("report.html"))])
    return run.with_name("report.html").as_uri()


@pytest.mark.slow
def test_a_patients_page_has_the_record_and_each_item_leads_to_its_sentence(page, records):
    page.goto(records)
    expect(page.locator("#record .medication tbody tr")).to_have_text([re.compile("Furosemida.*80 mg/day")])
    expect(page.locator("#record .allergies")).to_contain_text("Amoxicilina")
    expect(page.locator("#record .problems")).to_contain_text("I48")
    expect(page.locator("#record .results li:has-text('Creatinina')")).to_contain_text(re.compile("1,2 mg/dl.*was 1,6"))
    expect(page.locator(".timeline li:has-text('Acenocumarol') .piece")).to_contain_text(["4 mg", "stopped"])
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 1
    page.click(".timeline li:has-text('Acenocumarol') .piece.stopped")
    expect(page.locator("#case-name")).to_have_text("a2")
    expect(selected(page)).to_have_text("Sintrom")
    page.go_back()
    page.click(".changes li:has-text('left out') a")
    expect(page.locator("#case .quote").first).to_contain_text("Tratamiento al alta")
    page.set_viewport_size(PHONE)
    page.click("#case a:has-text('Patient A')")
    expect(page.locator("#record .medication")).to_be_visible()
    assert page.locator("#patient").evaluate("pane => pane.scrollWidth") <= PHONE["width"]


@pytest.mark.slow
def test_a_cohort_joins_classes_diagnoses_and_ranges_with_or_and_not(page, records):
    patients = page.locator("#patient-list strong")
    page.goto(records)
    page.click("#add-criterion")
    choose(page, "anticoagulantes orales")
    expect(patients).to_contain_text(["B", "C"])  # A's Sintrom is stopped
    expect(patients).to_have_count(2)
    page.click("#cohort .or")
    choose(page, "I48")
    expect(patients).to_have_count(3)
    page.click("#add-criterion")
    choose(page, "cancer")
    page.click("#cohort .condition:has-text('C00-C96') .not")
    expect(page.locator("#count")).to_have_text("2 of 3 patients")
    page.click("#add-criterion")
    choose(page, "creatinina")
    expect(page.locator("dialog[open] form")).to_be_visible()
    choose(page, "1,5")  # A's latest is lower
    page.reload()
    (row,) = saved_rows(page)
    assert (row["patient"], row["takes anticoagulante"], row["allergies"]) == ("B", "apixabán", "penicilina")


@pytest.mark.slow
def test_mentions_are_found_by_class_and_code_and_saved_with_their_context(page, records):
    page.goto(f"{records}#tab=cases")
    search(page, "HDA")
    assert {row["text"] for row in saved_rows(page)} == {"HDA"}
    search(page, "anticoagulante")
    assert {row["text"] for row in saved_rows(page)} == {"Sintrom", "Eliquis", "heparina sódica"}
    search(page, "J01C")
    page.focus("#filter-role")
    page.keyboard.type("al")
    page.focus("#filter-status")
    page.keyboard.type("pre")
    expect(page.locator("#filter-status")).to_have_value("present")
    expect(selected(page)).to_have_attribute("data-tag", "allergen")
    expect(page.locator("#case .mentions .allergen")).to_have_count(1)
    first, second = saved_rows(page)
    context = [first[name] for name in ("text", "sentence", "nhc", "servicio")]
    assert context == ["Augmentine", "Alergia a Augmentine.", "A", "MIR"] and second["text"] == "penicilinas"


@pytest.mark.slow
def test_a_blood_pressure_is_shown_as_a_pair_and_saved_with_both_codes(page, records):
    page.goto(f"{records}#tab=cases")
    search(page, "TA")
    expect(page.locator("#case .mentions")).to_contain_text("130/80")
    assert [(row["value"], row["loinc"]) for row in saved_rows(page)] == [("130", "8480-6"), ("80", "8462-4")]


@pytest.mark.slow
def test_markup_and_formulas_stay_text(page, cli):
    formula = MARKUP[MARKUP.index("=1") :]
    write_case("run/=<b>a", MARKUP, [mention_in(MARKUP, formula, "<i>", '"><u>1')])
    write_case("gold/=<b>a", MARKUP, [mention_in(MARKUP, MARKUP[:40], "<i>")])
    open_new_report(page, cli, "--gold", "gold")
    press(page, "n")
    assert page.text_content("#case .text") == MARKUP
    assert page.evaluate("window.hit") is None and page.locator("img, b, i, u").count() == 0
    missed, row = saved_rows(page)
    assert (missed["error"], missed["text"], missed["start"], missed["gold_text"]) == ("missed", "", "", MARKUP[:40])
    assert (row["document"], row["text"]) == ("'=<b>a", "'=1+1;'@x, \"y\" <!--<script>")


@pytest.mark.slow
def test_scores_and_error_totals_are_those_of_evaluate(page, cli):
    acid, ferritin = mention_in(TEXT, "ácido fólico", DRUG, FOLIC_ACID), mention_in(TEXT, "ferritina", PROTEIN)
    runs = {
        "boundary": [mention_in(TEXT, "fólico y ferritina", DRUG)],
        "code": [replace(acid, concept=Concept(ASPIRIN)), ferritin, mention_in(TEXT, "Toma", DRUG)],
        "type": [replace(acid, label=PROTEIN)],
        "slip": [acid],
        "unscored": [acid],
    }
    for name, mentions in runs.items():
        write_case(f"run/{name}", TEXT, mentions)
    for name in ("boundary", "code", "type", "lacking"):
        write_case(f"gold/{name}", TEXT, [acid, ferritin])
    write("gold/slip.txt", TEXT)
    write("gold/slip.ann", f"T1\t{DRUG} 4 16\tácido fólico\n")
    crlf, lf = FILLER.replace("\n", "\r\n") + TEXT, FILLER + TEXT
    write_case("run/crlf", crlf, [mention_in(crlf, words, DRUG) for words in ("Toma", "ácido fólico")])
    write_case("gold/crlf", lf, [mention_in(lf, words, DRUG) for words in ("ácido fólico", "ferritina")])
    mentions = json.loads(cli("evaluate", "ner", "gold", "run", "--json", "--errors").out)
    codes = json.loads(cli("evaluate", "indexing", "gold", "run", "--json").out)
    open_new_report(page, cli, "--gold", "gold")
    totals = page.locator("#totals")
    expect(totals).to_contain_text(f"Mentions F1 {mentions['f1']:.4f}Codes F1 {codes['f1']:.4f}")
    expect(totals).to_contain_text("Gold covers only 5 of the run's 6 cases. The run lacks 1 gold case")
    assert sorted(filter(None, (row["error"] for row in saved_rows(page)))) == sorted(
        e["kind"] for e in mentions["errors"]
    )
    for kind, total in {"missed": 4, "spurious": 2, "boundary": 3, "type": 1, "code": 1}.items():
        assert sum(error["kind"] == kind for error in mentions["errors"]) == total
        page.click(f"#totals [value={kind}]:has-text('{total}')")
        expect(page.locator("#count")).to_contain_text(f"{total} error")
        expect(selected(page).last).to_have_attribute("data-tag", re.compile(kind))
    page.goto(f"{page.url}&error=boundary".replace("error=code", "case=slip"))
    expect(page.locator("#mention")).to_contain_text("scored as written")
    page.goto(page.url.replace("case=slip", "case=crlf"))
    expect(page.locator("#case mark")).to_have_text(["Toma", "ácido fólico", "ferritina"])
    expect(page.locator("#case [data-error]")).to_have_text(["Toma", "ferritina"])
    expect(page.locator("#scores")).to_contain_text("other line ends")


def test_what_cannot_be_shown_is_refused_with_a_remedy(cli, monkeypatch):
    for name in "ab":
        write_case(f"run/{name}", TEXT, [])
    assert "ends in .html" in cli("report", "run", write("gold.ann", "mine"), status=2).err
    for table in (write("mentions.csv", "document,start\n"), write("omop/note_nlp.csv", "note_id\n").parent):
        assert "rebotica annotate NOTES RUN" in cli("report", table, "report.html", status=2).err
        assert "rebotica annotate NOTES RUN" in cli("review", table, status=2).err
    monkeypatch.setattr(cases, "MOST_CASES", 1)
    assert "limit of 1 " in cli("report", "run", "report.html", status=2).err


@pytest.mark.slow
def test_only_a_report_is_replaced(cli):
    write("run.conll", "Toma O\naspirina B-DRUG\n")
    write("report.html", "<!doctype html><title>Mine</title>")
    assert "--overwrite" in cli("report", "run.conll", "report.html", status=2).err
    assert "Mine" in read("report.html")
    cli("report", "run.conll", "report.html", "--overwrite")
    assert "Toma aspirina" in read("report.html") and is_our_page(Path("report.html"))


class MarkedWords(HTMLParser):
    """All the text, and that inside the marks of each title."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.marked, self._open = "", {}, []
        self.feed(markup.partition("</style>")[2])

    def handle_starttag(self, tag, attributes):
        self._open.append(dict(attributes).get("title"))

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        self.text += data
        for title in filter(None, self._open):
            self.marked[title] = self.marked.get(title, "") + data


@given(st.text("ab<&😀 ", min_size=12, max_size=12), st.lists(st.sets(st.integers(0, 12), min_size=2, max_size=2)))
def test_a_notebook_marks_the_whole_of_every_mention(text, ends):
    spans = enumerate(map(sorted, ends))
    mentions = tuple(Mention(start, end, f"L{number}", text[start:end]) for number, (start, end) in spans)
    shown = MarkedWords(Document("", text, mentions=mentions)._repr_html_())
    assert shown.text == text
    assert shown.marked == {mention.label: mention.text for mention in mentions}
