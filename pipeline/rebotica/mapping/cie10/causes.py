"""A disease that a named drug caused may have a code of its own: 'hepatitis por isoniazida' is a toxic hepatitis."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from rebotica.document import Mention, changed

_LONGEST_LINK = 30  # characters, from the end of a mention to the drug


class CausedMention(NamedTuple):
    effect: Mention
    cause: str  # such as 'por heparina'


class DrugCauses:
    """`links` are the words that bring in a cause, such as 'secundaria a'. 'con' is none: 'diabetes con insulina'."""

    def __init__(self, links: Sequence[str]) -> None:
        choices = "|".join(re.escape(link).replace(r"\ ", r"\s+") for link in links)
        self._link = re.compile(rf"\s+(?:{choices})\s+$", re.IGNORECASE)

    def split(self, mention: Mention, drugs: Sequence[Mention], text: str) -> CausedMention | None:
        """Only where its cause is one of these drugs, which may stand in the mention or just after it."""
        place = bisect_right(drugs, mention.start, key=attrgetter("start"))
        if place == len(drugs) or drugs[place].start > mention.end + _LONGEST_LINK or mention.fragments:
            return None
        link = self._link.search(text, mention.start, drugs[place].start)
        if not link or link.start() > mention.end:
            return None
        effect = changed(mention, end=link.start(), text=text[mention.start : link.start()])
        return CausedMention(effect, text[link.start() : drugs[place].end].strip())
