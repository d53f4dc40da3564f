"""The SNOMED CT concept that surely includes a mention which has none of its own."""

from collections.abc import Sequence

from rebotica.document import Kind
from rebotica.mapping.cie10.coder import CATEGORY, Coder, Coding
from rebotica.mapping.cie10.stored import StoredCoder
from rebotica.mapping.including import IncludingNames, Inclusion
from rebotica.mapping.reading import BODY, CONJUNCTION, SensePhrase, SenseReader

_SYMPTOM = "symptom"


class BroaderConcepts:
    def __init__(self, stored: StoredCoder, reader: SenseReader, coder: Coder) -> None:
        self._stored, self._reader, self._coder = stored, reader, coder
        # A discomfort has the CIE-10 code of a pain, but is not surely one.
        implied = {sense: others for sense, others in reader.implied.items() if reader.kinds.get(sense) != _SYMPTOM}
        strict = SenseReader(reader.senses, implied)
        self._names = {kind: IncludingNames(lines, strict) for kind, lines in stored.broader_names.items()}

    def of(self, coding: Coding, kind: Kind) -> str | None:
        for found in () if coding.is_normal else self._names[kind].inclusions(coding.phrases):
            if self._leaves_out_another(found, coding.phrases):
                return None
            if kind != "finding" or self._is_of_its_class(found, coding):
                return found.name.code
        return None

    def _leaves_out_another(self, found: Inclusion, phrases: Sequence[SensePhrase]) -> bool:
        """Cough does not include all of 'tos y fiebre'."""
        following = phrases[found.length : found.length + 1]
        return bool(following) and following[0].joint == CONJUNCTION and bool(following[0].heads)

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
