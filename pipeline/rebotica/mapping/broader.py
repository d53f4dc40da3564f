"""The SNOMED CT concept that surely includes a mention which has none of its own."""

from collections.abc import Sequence

from rebotica.document import Kind
from rebotica.mapping.cie10.coder import CATEGORY
from rebotica.mapping.cie10.stored import StoredCoder
from rebotica.mapping.including import IncludingNames, Inclusion
from rebotica.mapping.reading import BODY, CONJUNCTION, NORMAL, Phrase, Reader


class BroaderConcepts:
    def __init__(self, stored: StoredCoder, reader: Reader) -> None:
        self._stored, self._reader = stored, reader
        self._names = {kind: IncludingNames(lines, reader) for kind, lines in stored.broader_names.items()}

    def of(self, phrases: Sequence[Phrase], kind: Kind, categories: Sequence[str]) -> str | None:
        """`categories` are those of the mention's head alone, and of the whole mention."""
        for found in self._names[kind].inclusions(phrases):
            if self._leaves_out_another(found, phrases):
                return None
            if kind != "finding" or self._is_of_its_class(found, categories):
                return found.name.code
        return None

    def _leaves_out_another(self, found: Inclusion, phrases: Sequence[Phrase]) -> bool:
        """No concept of the first includes both of 'tos y fiebre', and no disease includes its own absence."""
        following = phrases[found.length : found.length + 1]
        is_pair = bool(following) and following[0].joint == CONJUNCTION and bool(following[0].heads)
        return is_pair or self._reader.has_kind(found.unexplained, NORMAL)

    def _is_of_its_class(self, found: Inclusion, categories: Sequence[str]) -> bool:
        """Sharing words is not enough: diabetes insípida is in another category than diabetes mellitus.

        The exceptions are the names, such as 'herida', that include whatever is called by them.
        """
        general = self._stored.general.get(found.name.key)
        if (general and general.includes_all) or not found.unexplained:
            return True
        own = self._stored.of_concepts.get(found.name.code, "")[:CATEGORY]
        if categories:
            return own in categories
        return not self._reader.has_kind(found.unexplained, BODY) or self._reader.has_kind(found.name.senses, BODY)
