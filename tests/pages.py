"""What the tests of the report and of review share: a browser, and ways to read the page as a person does."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from rebotica.cli import main
from rebotica.document import DETAILS, Evidence
from samples import write

DESKTOP, PHONE = {"width": 1300, "height": 800}, {"width": 390, "height": 700}
expect.set_options(timeout=20_000)  # a busy machine is no fault


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-software-rasterizer"]
        )
        yield browser.new_context(viewport=DESKTOP, permissions=["clipboard-read", "clipboard-write"])


@contextmanager
def watched_tab(browser):
    """A tab in which no script may fail, no rule of the page's policy be broken, and no other site be asked."""
    tab, faults, own = browser.new_page(), [], ("file:", "blob:", "http://127.0.0.1:")
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield tab
    for opened in browser.pages:
        opened.close()
    assert faults == []


def with_facts(mention, text, cue=None, **facts):
    quoted = {name: words for name, words in facts.items() if name in DETAILS} | ({"status": cue} if cue else {})
    evidence = (Evidence(name, text.index(words), text.index(words) + len(words)) for name, words in quoted.items())
    return replace(mention, evidence=tuple(evidence), **facts)


EXPORT = """id,nhc,fecha,servicio,texto
a1,A,03/02/2025,MIR,"Alergia a Augmentine. Fibrilación auricular. Creatinina 1,6 mg/dl.
Tratamiento habitual: Sintrom 4 mg, omeprazol 20 mg 1-0-0."
a2,A,10/02/2025,CAR,"Informe de alta. Creatinina 1,2 mg/dl. TA 130/80. Se suspende Sintrom.
Tratamiento al alta:
- Furosemida 40 mg 1-1-0"
n22_hda,B,05/02/2025,DIG,"Ingresa por HDA. Alergia a penicilinas. Creatinina 2,4 mg/dl. Toma Eliquis 5 mg 1-0-1."
c1,C,06/02/2025,ONC,"Cáncer de colon. Toma Adiro 100 mg al día. Lleva heparina sódica."
"""


def annotate_export(run):
    """Three model-written patients, as a brat run with every layer."""
    table = write(run.with_name("export.csv"), EXPORT)
    columns = ["--patient-column", "nhc", "--date-column", "fecha", "--keep-column", "servicio"]
    with pytest.raises(SystemExit, match="0"):
        main(["annotate", str(table), str(run), *columns, "--layers", "all", "--facts", "--workers", "1"])


def choose(page, typed=None):
    """Type in the dialog that opens, and take what it marks."""
    expect(page.locator("dialog[open] input").first).to_be_focused()
    if typed:
        page.keyboard.type(typed)
    press(page, "Enter")


def selected(page):
    return page.locator("#case mark.selected")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
