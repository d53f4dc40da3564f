"""The SNOMED CT concept that surely includes a mention which has none of its own."""

from collections.abc import Sequence

from rebotica.document import Kind
from rebotica.mapping.cie10.coder import CATEGORY, Coder, Coding
from rebotica.mapping.cie10.stored import StoredCoder
from rebotica.mapping.including import IncludingNames, Inclusion
from rebotica.mapping.reading import BODY, CONJUNCTION, NORMAL, SensePhrase, SenseReader


class BroaderConcepts:
    def __init__(self, stored: StoredCoder, reader: SenseReader, coder: Coder) -> None:
        self._stored, self._reader, self._coder = stored, reader, coder
        self._names = {kind: IncludingNames(lines, reader) for kind, lines in stored.broader_names.items()}

    def of(self, coding: Coding, kind: Kind) -> str | None:
        for found in self._names[kind].inclusions(coding.phrases):
            if self._leaves_out_another(found, coding.phrases):
                return None
            # Only a concept that is itself a normal finding includes one.
            if coding.is_normal and found.name.code in self._stored.of_concepts:
                return None
            if kind != "finding" or self._is_of_its_class(found, coding):
                return found.name.code
        return None

    def _leaves_out_another(self, found: Inclusion, phrases: Sequence[SensePhrase]) -> bool:
        """Cough does not include all of 'tos y fiebre', nor does a disease include 'VIH negativo'."""
        following = phrases[found.length : found.length + 1]
        is_pair = bool(following) and following[0].joint == CONJUNCTION and bool(following[0].heads)
        return is_pair or self._reader.has_kind(found.unexplained, NORMAL)

    def _is_of_its_class(self, found: Inclusion, coding: Coding) -> bool:
        """Sharing words is not enough: diabetes insípida is in another category than diabetes mellitus.

        The exceptions are the names, such as 'herida', that include whatever is called by them.
        """
        general = self._stored.general.get(found.name.key)
        if (general and general.includes_all) or not found.unexplained:
            return True
        if not coding.codes:
            has_kind = self._reader.has_kind
            return not has_kind(found.unexplained, BODY) or has_kind(found.name.senses, BODY)
        category = self._stored.of_concepts.get(found.name.code, "?")[:CATEGORY]
        return coding.codes[0].startswith(category) or self._coder.of_head(coding.phrases).startswith(category)
