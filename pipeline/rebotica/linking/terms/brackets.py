"""When a name in brackets says what the name before it is, and does not merely stand beside it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rebotica.document import Document, Mention
from rebotica.terminology.keys import spelling
from rebotica.text.folding import fold

_OPENING = re.compile(r"[\s®]*\(\s*")
_CLOSING = re.compile(r"[\s®]*\)")
_TRADE_MARK = re.compile(r"\s?[®™]")
_GENERIC_ENDING = re.compile(
    r"(?:[io]na|[ai]n|[ao]l|il[oa]?|[ai]t[oa]|id[oa]|i[nc]o|[ei]no|[ao]sa|io|uro|[mn][ai]b|vir|[aeo]s|ante?)$"
)
_LONGEST_ABBREVIATION = 6


def bracketed_pairs(document: Document) -> Iterator[tuple[Mention, Mention]]:
    """Each mention with the one that stands alone in brackets after it."""
    for first, second in pairwise(sorted(document.mentions, key=lambda mention: mention.start)):
        if _OPENING.fullmatch(document.text, first.end, second.start) and _CLOSING.match(document.text, second.end):
            yield first, second


def is_other_name(text: str, unknown: Mention, beside: Mention) -> bool:
    """Whether there is evidence that the two name one substance: one is a brand, or abbreviates the other."""
    if any(_TRADE_MARK.match(text, mention.end) for mention in (unknown, beside)):
        return True
    return _looks_like_brand(unknown.text) or _abbreviates(unknown.text, beside.text)


def _looks_like_brand(name: str) -> bool:
    first_word = name.split()[0] if name.strip() else ""
    return first_word.istitle() and len(first_word) > 3 and not _GENERIC_ENDING.search(fold(first_word))


def _abbreviates(short: str, long: str) -> bool:
    letters, name = spelling(short), spelling(long)
    if short.islower() or len(letters) > _LONGEST_ABBREVIATION or letters[:1] != name[:1]:
        return False
    remaining = iter(name)
    return 2 * len(letters) <= len(name) and all(letter in remaining for letter in letters)
