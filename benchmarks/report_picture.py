"""Renews docs/report.png from the example notes. Usage: report_picture.py"""

import shutil

from playwright.sync_api import sync_playwright

from measuring import REBOTICA, fresh, measure


def main() -> None:
    folder = fresh("picture").resolve()
    measure(*REBOTICA, "examples", folder / "notes")
    measure(*REBOTICA, "annotate", folder / "notes", folder / "examples", "--layers", "all", "--facts", "--workers", 1)
    measure(*REBOTICA, "report", folder / "examples", folder / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 880})
        page.goto(f"{(folder / 'report.html').as_uri()}#case=alta&tab=concepts")
        page.locator("#case mark", has_text="Furosemida").first.click()
        page.screenshot(path="docs/report.png")


if __name__ == "__main__":
    main()
