import doctest
import re

from rebotica import recipes
from samples import ROOT, read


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
