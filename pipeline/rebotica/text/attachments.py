"""Stretches of a note that are not language, such as an attachment in base64. They get no tokens."""

import re

_SHORTEST_RUN = 56
_LONGEST_WRITTEN_RUN = 1000
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{_SHORTEST_RUN},}}")
_FULL_LINE = rf"[A-Za-z0-9+/_-]{{{_SHORTEST_RUN},}}+"
_BREAK = r"[ \t]*+\r?\n[ \t>]*+"
_LAST_LINE = r"(?:[A-Za-z0-9+/_-]{4})*[A-Za-z0-9+/_-]{2}[A-Za-z0-9+/_=-]{2}(?=[ \t]*+(?:\r?\n|\Z))"
_WRAPPED_BASE64 = re.compile(rf"(?<![A-Za-z0-9+/_-]){_FULL_LINE}(?:{_BREAK}{_FULL_LINE})+=*(?:{_BREAK}({_LAST_LINE}))?")
_WORD = re.compile(r"[^\W_]+")
_CASE_SWITCH = re.compile("[a-z][A-Z]")
_LONGEST_WORD = 50
# One pair in six of random letters and digits steps from lower to upper case. So do few words but IgG and its like,
# which are short.
_CHARACTERS_A_SWITCH = 14
_USUAL_WORD = 7
_LONGEST_LIST_OF_ACRONYMS = 300


def without_attachments(text: str) -> str:
    """The text with spaces in their place, so that offsets stay."""
    if not _LONG_RUN.search(text):
        return text
    text = _WRAPPED_BASE64.sub(_blank_block, text)
    return _LONG_RUN.sub(lambda run: run[0] if _is_language(run[0]) else " " * len(run[0]), text)


def _blank_block(block: re.Match[str]) -> str:
    """Lines that were wrapped by a program are equally long, unlike two long lists of drugs."""
    last_line = block[1] or ""
    lines = block[0].removesuffix(last_line).replace(">", " ").split()
    if all(map(_is_language, lines)) and len({len(line) for line in lines[1:-1] or lines}) > 1:
        return block[0]
    is_word = last_line.isalpha() and not _CASE_SWITCH.search(last_line)
    kept = last_line if is_word else ""
    return kept.rjust(len(block[0]))


def _is_language(run: str) -> bool:
    """People do write long runs: drugs joined by '+', markers by '/', results by commas."""
    words = _WORD.findall(run)
    if len(run) > _LONGEST_WRITTEN_RUN or any(len(word) > _LONGEST_WORD for word in words):
        return False
    looks_random = len(_CASE_SWITCH.findall(run)) * _CHARACTERS_A_SWITCH > len(run)
    has_short_words = len(words) * _USUAL_WORD > len(run)
    return not looks_random or (has_short_words and len(run) < _LONGEST_LIST_OF_ACRONYMS)
