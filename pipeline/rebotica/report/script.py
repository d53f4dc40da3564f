"""The page's script modules as one script, since a page opened from a file cannot import any.

A module may use `import { a, b } from "./other.js";` and `export` before a function, class or constant.
"""

import re
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def joined(entry: Path) -> str:
    """The entry module, after all that it imports. Each keeps its own scope."""
    numbers: dict[Path, int] = {}
    parts = ['"use strict";', "{"]

    def include(module: Path) -> int:
        def imported(found: re.Match[str]) -> str:
            return f"const {found[1]} = module{include((module.parent / found[2]).resolve())};"

        if module not in numbers:
            source = _IMPORT.sub(imported, module.read_text(encoding="utf-8"))
            exported = ", ".join(_EXPORT.findall(source))
            body = _EXPORT.sub("", source)
            numbers[module] = len(numbers)
            parts.append(f"const module{numbers[module]} = (() => {{\n{body}\nreturn {{ {exported} }};\n}})();")
        return numbers[module]

    include(entry.resolve())
    return "\n".join([*parts, "}"])
