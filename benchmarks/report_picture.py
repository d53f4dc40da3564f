"""Renews docs/report.png with a patient's page from the example export. Usage: report_picture.py"""

import shutil

from playwright.sync_api import sync_playwright

from measuring import REBOTICA, fresh, measure


def main() -> None:
    folder = fresh("picture").resolve()
    measure(*REBOTICA, "examples", folder / "notes")
    options = ["--patient-column", "nhc", "--date-column", "fecha", "--layers", "all", "--facts", "--workers", 1]
    measure(*REBOTICA, "annotate", folder / "notes" / "pacientes.csv", folder / "examples", *options)
    measure(*REBOTICA, "report", folder / "examples", folder / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 846})
        page.goto((folder / "report.html").as_uri())
        page.screenshot(path="docs/report.png")


if __name__ == "__main__":
    main()
