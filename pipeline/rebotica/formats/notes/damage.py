"""Signs that a note's text is not what its author wrote or meant. Such a note is annotated, with a warning."""

import re

# Where SQL tools, database columns and Excel's cells cut a text off.
USUAL_LENGTH_LIMITS = frozenset({255, 256, 1000, 1024, 2000, 4000, 8000, 32_767, 65_535, 65_536})
# Excel also saves "CSV (MS-DOS)" and "CSV (Macintosh)". These are their accented letters as Windows-1252 shows them.
_MISREAD_LETTERS = {"cp850": re.compile("[A-Za-z][‚¢£¤][a-z]"), "mac-roman": re.compile("[a-z][‡Ž][a-z]|i—n\\b")}


def likely_encoding(text: str) -> str | None:
    """The encoding that a text which was read as Windows-1252 seems to have had."""
    return next((encoding for encoding, letters in _MISREAD_LETTERS.items() if letters.search(text)), None)


def has_empty_tick_box(text: str) -> bool:
    return "☐" in text or "[ ]" in text
