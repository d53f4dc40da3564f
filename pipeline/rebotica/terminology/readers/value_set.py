"""A FHIR ValueSet, such as the Global Patient Set. Its expansion says what is in it, or else its definition does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rebotica.document import SNOMED_CT
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_text
from rebotica.formats.records import describe
from rebotica.terminology import systems
from rebotica.terminology.readers.own_table import clashes
from rebotica.terminology.terms import (
    FORMATS,
    Listed,
    SemanticTags,
    Terminology,
    known_tag,
    spellings,
    split_tag,
    without_known_tag,
)

_EXPAND = "Have a terminology server $expand it, without paging"
_MARKS_OF_A_PART = ("valueset-toocostly", "valueset-unclosed")


class _Element(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Designation(_Element):
    value: str


class _Concept(_Element):
    system: str = ""
    code: str = ""
    display: str = ""
    abstract: bool = False
    inactive: bool = False
    designation: Sequence[_Designation] = ()
    contains: Sequence["_Concept"] = ()


class _Selection(_Element):
    """With neither concepts nor a rule, it is the whole system."""

    system: str = ""
    concept: list[_Concept] = []
    filter: list[Any] = []
    value_sets: list[str] = Field([], alias="valueSet")

    @property
    def is_listed(self) -> bool:
        return bool(self.concept) and not self.filter and not self.value_sets

    @property
    def is_whole_system(self) -> bool:
        return not (self.concept or self.filter or self.value_sets)


class _Compose(_Element):
    include: list[_Selection] = []
    exclude: list[_Selection] = []


class _Extension(_Element):
    url: str = ""
    is_true: bool = Field(False, alias="valueBoolean")


class _Expansion(_Element):
    total: int = 0
    offset: int = 0
    next: str = ""
    extension: list[_Extension] = []
    contains: list[_Concept] = []


class _ValueSet(_Element):
    kind: Literal["ValueSet"] = Field(alias="resourceType")
    compose: _Compose = _Compose()
    expansion: _Expansion = _Expansion()


def read_value_set(path: Path, tags: SemanticTags) -> Terminology:
    try:
        resource = _ValueSet.model_validate_json(read_text(path).removeprefix("\ufeff"))
    except ValidationError as error:
        raise ReboticaError(f"{path}: not a whole FHIR ValueSet ({describe(error)[:150]}). {FORMATS}") from error
    terminology = Terminology(path.name)
    concepts = _members(path, resource, terminology.problems)
    foreign = Counter(concept.system for concept in concepts if concept.system != SNOMED_CT)
    if concepts and foreign.total() == len(concepts):
        _add_as_own_list(path, concepts, terminology)
        return terminology
    for system, count in foreign.items():
        terminology.problems.append(f"{path}: {count} codes of {system} are left out, as the rest are SNOMED CT's")
    _add_ids(path, [concept for concept in concepts if concept.system == SNOMED_CT], tags, terminology)
    return terminology


def _members(path: Path, resource: _ValueSet, problems: list[str]) -> list[_Concept]:
    defined = list(_listed_in(resource.compose.include))
    if resource.expansion.contains:
        members = _expanded(path, resource.expansion, problems)
        codes = set(map(_identity, members))
        members = [concept for concept in defined if _identity(concept) in codes] + members  # for their terms
    else:
        members = defined
        _check_definition(path, resource.compose, problems)
    excluded = set(map(_identity, _listed_in(resource.compose.exclude)))
    whole_systems = {_system(part.system) for part in resource.compose.exclude if part.is_whole_system}
    return [each for each in members if _identity(each) not in excluded and each.system not in whole_systems]


def _check_definition(path: Path, compose: _Compose, problems: list[str]) -> None:
    included = {_system(part.system) for part in compose.include}
    for part in compose.exclude:
        if not (part.is_listed or part.is_whole_system) and (not part.system or _system(part.system) in included):
            raise ReboticaError(f"{path}: it excludes codes by a filter or another ValueSet. {_EXPAND}.")
    if not all(part.is_listed for part in compose.include):
        problems.append(
            f"{path}: incomplete, as it includes codes by a filter, another ValueSet or a whole system, and does not "
            f"list them. {_EXPAND}"
        )


def _expanded(path: Path, expansion: _Expansion, problems: list[str]) -> list[_Concept]:
    nodes = list(expansion.contains)
    for node in nodes:
        nodes.extend(node.contains)
    is_marked = any(mark.is_true and mark.url.endswith(_MARKS_OF_A_PART) for mark in expansion.extension)
    if expansion.total > len(nodes) or expansion.offset or expansion.next or is_marked:
        whole = f" of {expansion.total}" if expansion.total > len(nodes) else ""
        problems.append(f"{path}: incomplete, as it is one page of an expansion: {len(nodes)}{whole} codes. {_EXPAND}")
    usable = [node for node in nodes if node.code and not node.abstract and not node.inactive]
    return [node.model_copy(update={"system": _system(node.system)}) for node in usable]


def _listed_in(parts: Sequence[_Selection]) -> Iterator[_Concept]:
    for part in parts:
        system = _system(part.system)
        for concept in part.concept if part.is_listed else ():
            concept.system = system
            if concept.code and not concept.inactive:
                yield concept


def _system(stated: str) -> str:
    return systems.stated_system(stated) if stated else SNOMED_CT


def _identity(concept: _Concept) -> tuple[str, str]:
    return concept.system, concept.code


def _add_ids(path: Path, concepts: Sequence[_Concept], tags: SemanticTags, terminology: Terminology) -> None:
    # Displays are either all fully specified names or all ordinary terms, a few of which end in brackets.
    are_specified = 2 * sum(bool(split_tag(concept.display)[1]) for concept in concepts) > len(concepts)
    for concept in concepts:
        others = [designation.value for designation in concept.designation]
        name, tag = split_tag(concept.display) if are_specified else (without_known_tag(concept.display), "")
        tag = tag or next(filter(None, map(known_tag, [concept.display, *others])), "")
        if terminology.admits(concept.code, tag, tags):
            terminology.add(concept.code, [name, *map(without_known_tag, others)], str(path))
    terminology.terms = list(dict.fromkeys(terminology.terms))
    named = {concept.code for concept in concepts if concept.display or concept.designation}
    if nameless := {concept.code for concept in concepts} - named:
        terminology.problems.append(f"{path}: {len(nameless)} codes are left out, as they have no display. {_EXPAND}")


def _add_as_own_list(path: Path, concepts: Sequence[_Concept], terminology: Terminology) -> None:
    terminology.own = True
    for position, concept in enumerate(concepts, 1):
        if names := spellings([concept.display, *(designation.value for designation in concept.designation)]):
            terminology.add_terms(concept.code, names)
            terminology.listed.append(Listed(concept.code, concept.system, names, f"concept {position}"))
    terminology.problems += clashes(path, terminology.listed)
