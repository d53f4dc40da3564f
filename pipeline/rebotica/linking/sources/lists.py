"""The open lists that come as JSON or XML."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rebotica.errors import ReboticaError
from rebotica.formats.files import read_text
from rebotica.linking.sources.terms import FORMATS, SemanticTags, Terminology, split_tag, without_known_tag


def read_value_set(path: Path, tags: SemanticTags) -> Terminology:
    """A FHIR ValueSet, composed or expanded, such as the Global Patient Set."""
    terminology = Terminology(path.name)
    try:
        resource = json.loads(read_text(path).removeprefix("\ufeff"))
        if resource["resourceType"] != "ValueSet":
            raise ValueError
        concepts = list(_concepts(resource))
        # Displays are either all fully specified names or all ordinary terms, a few of which end in brackets.
        specified = 2 * sum(bool(split_tag(concept.get("display", ""))[1]) for concept in concepts) > len(concepts)
        for concept in concepts:
            code, display = str(concept["code"]), concept.get("display", "")
            name, tag = split_tag(display) if specified else (display, "")
            if not concept.get("inactive") and terminology.admits(code, tag, tags):
                others = [without_known_tag(other["value"]) for other in concept.get("designation", [])]
                terminology.add(code, [name, *others], str(path))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReboticaError(f"{path}: not a whole FHIR ValueSet. {FORMATS}") from error
    return terminology


def _concepts(resource: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for part in resource.get("compose", {}).get("include", []):
        yield from part.get("concept", [])
    pending = list(resource.get("expansion", {}).get("contains", []))
    for concept in pending:
        pending.extend(concept.get("contains", []))
        if "code" in concept:
            yield concept


def read_dmd(path: Path, tags: SemanticTags) -> Terminology:
    """The ingredients of the NHS dictionary of medicines and devices, which are all substances."""
    from defusedxml import ElementTree

    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, OSError) as error:
        raise ReboticaError(f"{path}: cannot be read as XML ({error}). {FORMATS}") from error
    if root.tag != "INGREDIENT_SUBSTANCES":
        raise ReboticaError(f"{path}: not dm+d's ingredient file, f_ingredient2_*.xml. {FORMATS}")
    terminology = Terminology(path.name)
    for ingredient in root.iter("ING"):
        code = ingredient.findtext("ISID")
        if code and not ingredient.findtext("INVALID", "").strip("0 \r\n"):
            terminology.add(code, [ingredient.findtext("NM", "")], str(path))
    return terminology
