"""The task's submission: a zip with subtask1/<case>.ann and subtask2/<case>.tsv."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from rebotica.document import Mention
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_lines, replacing

_TABBED_LINE = re.compile(r'([^\t]*[^\s]) *\t+ *"?([^\s;"]*[^\s;,"])"?[\s;,]*')
_CODE_LINE = re.compile(r'\s*(.*[^\s;,])[\s;,]+"?([^\s;,"]+)"?[\s;,]*')


def read_codes(path: Path) -> set[str]:
    """The codes of a case, from lines of <case><TAB><code>."""
    cases, codes = set(), set()
    for number, line in enumerate(read_lines(path), 1):
        if cells := _TABBED_LINE.fullmatch(line) or _CODE_LINE.fullmatch(line):
            cases.add(cells[1].strip('" ').casefold())
            codes.add(cells[2])
            if len(cases) > 1:
                raise ReboticaError(f"{path}, line {number}: a second case, or a title above it. Keep to one case.")
        elif line.strip(" \t;,"):
            raise ReboticaError(f"{path}, line {number}: not a case and a code. Write it as CASE<TAB>CODE.")
    return codes


def write_submission(cases: Mapping[str, Sequence[Mention]], path: Path) -> None:
    """The official scorers fail on fragments, so a mention is written as one span."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, mentions in cases.items():
            spans = (
                f"T{number}\t{mention.label} {mention.start} {mention.end}\t{mention.text}\n"
                for number, mention in enumerate(mentions, 1)
            )
            codes = (f"{name}\t{code}\n" for code in dict.fromkeys(mention.code for mention in mentions) if code)
            for member, lines in ((f"subtask1/{name}.ann", spans), (f"subtask2/{name}.tsv", codes)):
                entry = zipfile.ZipInfo(member)  # with no date, so that one run always gives the same bytes
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, "".join(lines), zipfile.ZIP_DEFLATED)
