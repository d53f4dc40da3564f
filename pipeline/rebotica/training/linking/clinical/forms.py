"""Which hospital abbreviations are a layer's mentions wherever they stand."""

from collections import Counter
from collections.abc import Collection, Sequence

from rebotica.document import Document
from rebotica.linking.clinical.finder import occurrences
from rebotica.linking.clinical.stored import Reading

_SHORTEST_SURE = 3
_LEAST_LABELLED = 0.75


def sure_forms(
    readings: Sequence[Reading], kind: str, documents: Sequence[Document], labels: Collection[str]
) -> dict[str, str]:
    """This kind's forms that are no ordinary word, spelt out, less those that the corpus passes over."""
    kinds_of = {reading.short_form: set[str]() for reading in readings}
    for reading in readings:
        kinds_of[reading.short_form].add(reading.kind)
    forms = {
        reading.short_form: reading.long_form
        for reading in readings
        if kinds_of[reading.short_form] == {kind} and reading.is_default and not reading.is_case_bound
    }
    seen: Counter[str] = Counter()
    labelled: Counter[str] = Counter()
    for document in documents:
        own = [mention for mention in document.mentions if mention.label in labels]
        for word in occurrences(document.text, forms):
            seen[word[0]] += 1
            labelled[word[0]] += any(mention.start <= word.start() < mention.end for mention in own)
    return {
        form: long_form
        for form, long_form in forms.items()
        if labelled[form] >= _LEAST_LABELLED * seen[form] and len(form) >= _SHORTEST_SURE and not form.islower()
    }
