"""Reading gold standards and runs for scoring."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rebotica.document import Concept, Mention
from rebotica.errors import ReboticaError
from rebotica.evaluation.scores import Case, Cases, as_set
from rebotica.formats.brat import standoff as brat
from rebotica.formats.conll import read_conll
from rebotica.formats.corpus import track_folder
from rebotica.formats.files import name_in, walk
from rebotica.formats.submission import read_codes
from rebotica.terminology import codes

log = logging.getLogger("rebotica")
_NO_VALUE = re.compile(r"#|(?:nan|n/a|<na>|none|null|inf|infinity)$", re.IGNORECASE)


def read_mentions(path: Path) -> dict[str, Case]:
    """A brat folder or a CoNLL file. Offsets count as they are written, as in the official scorers."""
    if path.is_file():
        return {document.id: Case.of(document.mentions) for document in read_conll(path)}
    folder = track_folder(path, 1)
    cases = {name_in(folder, ann): Case.of([*brat.read_ann(ann).mentions.values()]) for ann in walk(folder, ".ann")}
    if not cases:
        raise ReboticaError(f"{path}: no .ann files. Give a brat folder or a CoNLL file.")
    return cases


def read_indexing(path: Path) -> dict[str, Case]:
    """A folder of .tsv files or, if it has none, of brat files."""
    folder = track_folder(path, 2)
    cases = {name_in(folder, table): Case(codes=read_codes(table)) for table in walk(folder, ".tsv")}
    if not cases and not any(walk(path, ".ann")):
        raise ReboticaError(f"{path}: no .tsv or .ann files. Check the path.")
    return cases or read_mentions(path)


def with_plain_codes(cases: Cases, path: Path) -> Cases:
    """Puts each composite code in one order, and reads 372877000.0 as 372877000. A ruined code is reported."""
    holders = {code: name for name, case in reversed(list(cases.items())) for code in case.codes}
    restored = {code: tidied for code in holders if (tidied := _restored(code)) != code}
    if restored:
        code = min(restored)
        log.warning(
            "%s: %d codes look as if a spreadsheet has rewritten them, such as %s in %s. They are read here as %s, "
            "which the official scorers would not do. Keep codes as text.",
            *(path, len(restored), code, holders[code], restored[code]),
        )
    if ruined := sorted(
        code for code in holders if codes.is_rounded(restored.get(code, code)) or _NO_VALUE.match(code)
    ):
        log.warning(
            "%s: a spreadsheet has ruined %d codes, such as %s in %s, so they count as wrong. Keep codes as text.",
            *(path, len(ruined), ruined[0], holders[ruined[0]]),
        )
    plain = {code: as_set(restored.get(code, code)) for code in holders}
    return {
        name: Case([_recoded(mention, plain) for mention in case.mentions], {plain[code] for code in case.codes})
        for name, case in cases.items()
    }


def _restored(code: str) -> str:
    tidied = codes.tidy(code)
    return tidied if tidied.isdecimal() else code


def _recoded(mention: Mention, plain: Mapping[str, str]) -> Mention:
    code = mention.code
    return replace(mention, concept=Concept(plain[code])) if code and plain.get(code, code) != code else mention


def with_gold_mentions(gold: Cases, path: Path, mentions: Path | None) -> Cases:
    """CodaLab's rule on UNCLEAR needs the mentions behind .tsv files. They are looked for beside them."""
    if mentions is None and any(case.mentions for case in gold.values()):
        return gold
    folder = track_folder(path, 2).resolve()
    beside = folder.with_name(re.sub(r"(subtrack|subtask)2", r"\g<1>1", folder.name.removesuffix("-codes")))
    if mentions is None and not (beside.is_dir() and any(walk(beside, ".ann"))):
        log.warning("%s: no brat files lie beside it, so codes of UNCLEAR mentions count. Give --gold-mentions.", path)
        return gold
    annotated = with_plain_codes(read_mentions(mentions or beside), mentions or beside)
    return {name: Case(annotated.get(name, Case()).mentions, case.codes) for name, case in gold.items()}


def cases_to_score(gold: Cases, run: Cases, name: Path, skip_missing: bool) -> Cases:
    """The gold cases that count for a run. What does not match is reported."""
    missing, extra = gold.keys() - run.keys(), run.keys() - gold.keys()
    if len(missing) == len(gold):
        raise ReboticaError(
            f"{name}: none of its cases is in the gold standard, which has {min(gold)}. Check the paths."
        )
    if missing:
        fate = "left out" if skip_missing else "scored as empty (--skip-missing leaves them out)"
        log.warning("%s: %d of %d gold cases are missing, and are %s", name, len(missing), len(gold), fate)
    if extra:
        log.warning("%s: %d cases are not in the gold standard, and are left out", name, len(extra))
    return {key: case for key, case in gold.items() if not (skip_missing and key in missing)}


def check_same_words(gold: Path, run: Path) -> None:
    if gold.is_file() and run.is_file():
        for expected, found in zip(read_conll(gold), read_conll(run), strict=False):
            if expected.text.split() != found.text.split():
                raise ReboticaError(
                    f"{run}: document {found.id} has other words than in {gold}. Convert it with --pretokenized."
                )
