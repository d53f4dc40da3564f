"""The part `facts` of a model: rules as TOML files, and the weights learnt from NUBes."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from rebotica import bundled
from rebotica.errors import ReboticaError
from rebotica.facts.cue_files import add_cue_file
from rebotica.facts.findings import in_scope_by_rule
from rebotica.facts.headings import Headings, StoredHeadings
from rebotica.facts.learnt_scopes import LearntScopes
from rebotica.facts.quantities import Grammar
from rebotica.facts.rules import Cue, Rules, StoredRules, listed
from rebotica.facts.stages import Facts
from rebotica.formats.records import describe
from rebotica.parts import Part

KIND = "cue-rules"
HEADINGS = "headings.toml"
SCOPE_WEIGHTS = "nubes-scopes.json"


def load_facts(part: Part, cue_files: Iterable[Path] = ()) -> Facts:
    if part.kind != KIND:
        raise part.unknown_kind()
    rules, grammar = read_rules(
        part.folder / name for name in part.record.files if name.endswith(".toml") and name != HEADINGS
    )
    stored = (bundled.DEFAULT_MODEL / "facts" / HEADINGS).read_text(encoding="utf-8")
    headings = Headings(StoredHeadings.model_validate(tomllib.loads(stored)))
    rules.add_headings = headings.add
    for path in cue_files:
        add_cue_file(rules, path)
    if SCOPE_WEIGHTS not in part.record.files:
        return Facts(rules, grammar, in_scope_by_rule, headings)
    return Facts(rules, grammar, LearntScopes(part.folder / SCOPE_WEIGHTS), headings)


def read_rules(paths: Iterable[Path]) -> tuple[Rules, Grammar]:
    files = [_read_file(path) for path in sorted(paths)]
    word_sets = {name: words for stored in files for name, words in stored.word_sets.items()}
    rules = Rules(word_sets, {kind: section for stored in files for kind, section in stored.sections.items()})
    for stored in files:
        for group in stored.cues:
            targets = frozenset(group.applies_to)
            cue = Cue(group.meaning, group.direction, targets, group.role, group.reach, group.per_day)
            rules.add_cues(listed(group.phrases), cue)
        for role, names in stored.names.items():
            rules.add_names(listed(names), role)
    return rules, Grammar([unit for stored in files for unit in stored.units])


def _read_file(path: Path) -> StoredRules:
    try:
        return StoredRules.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except tomllib.TOMLDecodeError as error:
        raise ReboticaError(f"{path}: damaged ({error}). Copy the model folder again.") from error
    except ValidationError as error:
        raise ReboticaError(f"{path}: damaged ({describe(error)[:200]}). Copy the model folder again.") from error
