import shutil
from pathlib import Path

import pytest

from rebotica.evaluation import report
from samples import mention_in, write, write_case

TEXT = "Toma ácido fólico y ferritina."
MARKUP = '</script><script>window.hit = 1</script><img src="data:," onerror="window.hit = 1"> zinc'


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, cli):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))

    def open_report(*options):
        cli("report", "run", "report.html", *options)
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def test_a_thousand_cases_can_be_paged_searched_and_filtered(opened, pipeline):
    concept = pipeline.lookup("ácido fólico")[0]
    for number in range(1000):
        mentions = (
            [mention_in(TEXT, "ácido fólico", "A", concept.code)]
            if number % 4
            else [mention_in(TEXT, "ferritina", "B")]
        )
        write_case(f"run/{number:03d}", TEXT + " Niño." * (number == 777), mentions)
    page = opened()
    assert page.locator("article").count() == 20
    page.click("#next")
    assert page.inner_text("#count") == "21–40 of 1000"
    page.fill("#search", "NINO")
    assert page.locator("article h2").all_inner_texts() == ["777"]
    assert page.get_attribute("mark", "data-note") == f"{concept.code} {concept.name}"
    page.fill("#search", "")
    page.select_option("#label", "B")
    assert page.inner_text("#count") == "1–20 of 250"
    page.select_option("#label", "")
    page.click("#concepts button")
    assert page.inner_text("#count") == "1–20 of 750"


def test_markup_in_a_note_a_name_a_label_or_a_code_stays_text(opened):
    write_case("run/<b>a", MARKUP, [mention_in(MARKUP, "zinc", "<i>", '"><u>1')])
    write_case("gold/<b>a", MARKUP, [mention_in(MARKUP, MARKUP[:40], "<i>")])
    page = opened("--gold", "gold")
    assert page.locator(".rebotica-text").all_inner_texts() == [MARKUP, MARKUP]
    assert page.evaluate("window.hit") is None and page.locator("img, b, i, u").count() == 0


def test_scores_and_errors_stand_beside_the_gold(opened):
    for name in "ab":
        write_case(f"gold/{name}", TEXT, [mention_in(TEXT, "ácido fólico")])
    write_case("run/a", TEXT, [mention_in(TEXT, "ácido fólico")])
    write_case("run/b", TEXT, [mention_in(TEXT, "fólico")])
    page = opened("--gold", "gold")
    assert "All mentions\t0.500\t0.500\t0.500" in page.inner_text("#scores")
    page.select_option("#kind", "boundary")
    assert page.locator("mark").all_inner_texts() == ["fólico", "ácido fólico"]


def test_a_wrong_target_and_too_many_cases_are_refused(cli, monkeypatch):
    for name in "ab":
        write_case(f"run/{name}", TEXT, [])
    assert "ends in .html" in cli("report", "run", write("gold.ann", "mine"), status=2).err
    monkeypatch.setattr(report, "LARGEST_REPORT", 1)
    assert "limit of 1 cases" in cli("report", "run", "report.html", status=2).err
