"""Word shapes."""

from itertools import groupby

_LONGEST_RUN = 4


def shape(word: str) -> str:
    """Upper case as A, lower case as a, digits as 0, long runs cut: 'IgG' gives 'AaA', 'metamizol' gives 'aaaa'."""
    classes = ("A" if char.isupper() else "a" if char.isalpha() else "0" if char.isdigit() else char for char in word)
    return "".join("".join(run)[:_LONGEST_RUN] for _, run in groupby(classes))
