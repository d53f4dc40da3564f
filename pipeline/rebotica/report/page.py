"""The one page, with its style, script and cases inside it."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from rebotica.document import FACTS, ROLES, STATUS_OF_QUALIFIER, STATUSES
from rebotica.evaluation.analysis import KINDS
from rebotica.formats.brat import facts
from rebotica.highlighting import hue_of
from rebotica.report import script
from rebotica.report.bundle import Bundle, Json

ASSETS = Path(__file__).parent / "assets"
_CASES_A_PART = 100


class Page(NamedTuple):
    html: bytes
    policy: str  # its Content-Security-Policy


def render(title: str, bundle: Bundle, settings: Json, editable: bool = False) -> Page:
    sheets = ["layout.css", "note.css", "patient.css", *(["review.css"] if editable else []), "print.css"]
    style = "".join((ASSETS / sheet).read_text(encoding="utf-8") for sheet in sheets)
    code = script.joined(ASSETS / "script" / ("review/main.js" if editable else "main.js"))
    policy = _policy(style, code, editable)
    index = bundle.index()
    settings = settings | _vocabulary(bundle, index) | {"title": title, "casesAPart": _CASES_A_PART}
    blocks = [("settings", _as_block(settings)), ("index", _as_block(index))]
    blocks.append(("records", _as_block(bundle.records())))
    blocks += [*_parts("texts", bundle.texts), *_parts("details", bundle.details)]
    environment = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pieces = environment.get_template("report.html").generate(
        title=title, policy=policy, style=Markup(style), script=Markup(code), blocks=blocks, editable=editable
    )
    # A file name that is not Unicode becomes an escape, which JSON reads back.
    return Page(b"".join(piece.encode(errors="backslashreplace") for piece in pieces), policy)


def _vocabulary(bundle: Bundle, index: Json) -> Json:
    catalogue = bundle.catalogue
    known = [label for layer in catalogue.model.layers.chosen for label in catalogue.layer_labels[layer.name]]
    labels = dict.fromkeys([*known, *sorted({form.label for form in index["forms"]})])
    manifest, layers = catalogue.model.stored.manifest, catalogue.model.layers
    types = [
        {"name": label, "hue": hue_of(label), "kind": manifest.kind_of(label), "layer": layers.of(label).name}
        for label in labels
    ]
    columns = [
        {"name": each.name, "source": each.source, "roles": each.roles, "isOwn": each.name in facts.COLUMNS}
        for each in FACTS
    ]
    choices = {"statuses": STATUSES, "roles": ROLES, "qualifiers": STATUS_OF_QUALIFIER, "errors": KINDS}
    return {"types": types, "facts": columns, "drugClasses": catalogue.groups.drug_classes} | choices


def _parts(name: str, by_case: Sequence[object]) -> Iterator[tuple[str, Markup]]:
    for number, first in enumerate(range(0, len(by_case), _CASES_A_PART)):
        yield f"{name}-{number}", _as_block(by_case[first : first + _CASES_A_PART])


def _as_block(value: object) -> Markup:
    """JSON that cannot end its script element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _policy(style: str, code: str, editable: bool) -> str:
    rules = ["default-src 'none'", f"style-src {_hash(style)}", f"script-src {_hash(code)}", "img-src data:"]
    rules += ["base-uri 'none'", "form-action 'none'", *(["connect-src 'self'"] if editable else [])]
    return "; ".join(rules)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
