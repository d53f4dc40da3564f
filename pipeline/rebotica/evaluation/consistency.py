"""The expressions that a corpus labels in one place and not in another (Ion, Păiș and Mitrofan)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rebotica.document import Document, Mention
from rebotica.recognizers.lists.gazetteer import Gazetteer, GazetteerRecognizer, key_of
from rebotica.text.sentences import segment
from rebotica.text.tokens import words


class Inconsistency(NamedTuple):
    expression: str
    labels: Counter[str]
    unlabelled: list[tuple[str, Mention]]  # with the id of each one's document

    @property
    def can_be_mended(self) -> bool:
        """With two labels, or labelled less often than not, the expression depends on its context."""
        return len(self.labels) == 1 and self.labels.total() >= len(self.unlabelled)


def find_inconsistencies(documents: Sequence[Document]) -> list[Inconsistency]:
    """The most often unlabelled first. Each unlabelled place carries the commonest label and code."""
    labelled: dict[str, list[Mention]] = defaultdict(list)
    for document in documents:
        for mention in document.mentions:
            if key := _key(mention):
                labelled[key].append(mention)
    labels = {key: Counter(mention.label for mention in mentions) for key, mentions in labelled.items()}
    finder = GazetteerRecognizer([Gazetteer({key: seen.most_common(1)[0][0] for key, seen in labels.items()}, "cased")])
    unlabelled = defaultdict(list)
    for document in documents:
        (matches,) = finder([segment(document)])
        for match in matches:
            if not any(map(match.overlaps, document.mentions)):
                usual = Counter(mention.concept for mention in labelled[_key(match)]).most_common(1)[0][0]
                unlabelled[_key(match)].append((document.id, replace(match, concept=usual)))
    found = (
        Inconsistency(labelled[key][0].text, seen, unlabelled[key])
        for key, seen in labels.items()
        if unlabelled[key] or len(seen) > 1
    )
    return sorted(found, key=lambda item: (-len(item.unlabelled), item.expression))


def additions(inconsistencies: Sequence[Inconsistency]) -> Iterator[tuple[str, Mention]]:
    for item in inconsistencies:
        if item.can_be_mended:
            yield from item.unlabelled


def _key(mention: Mention) -> str:
    return key_of(words(mention.text), "cased")
