"""What the tests of the report and of review share: a browser, and ways to read the page as a person does."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from rebotica.document import DETAILS, Evidence

DESKTOP, PHONE = {"width": 1300, "height": 800}, {"width": 375, "height": 700}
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


def selected(page):
    return page.locator("#case mark.selected")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
