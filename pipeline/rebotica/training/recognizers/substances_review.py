"""A teacher's labels for substances in unlabelled text, corrected by lists of reviewed names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from rebotica.document import Document, Mention
from rebotica.text.phrase_index import Phrases, phrase_key
from rebotica.text.sentences import segment
from rebotica.text.spans import keep_longest
from rebotica.training.recognizers.columns.stream import label_of_list

Lists = Mapping[str, Sequence[str]]
Found = tuple[int, int, str]
_LONGEST_ACRONYM = 4


class SubstancesReview:
    """A list that is named after no label holds ambiguous names, which only the teacher can place."""

    def __init__(self, train: Iterable[Document], lists: Lists, reviewed: Lists) -> None:
        annotated: dict[str, Counter[str]] = defaultdict(Counter)
        for mention in (mention for document in train for mention in document.mentions):
            annotated[mention.text][mention.label] += 1
        labels = {label for counts in annotated.values() for label in counts}
        commonest = {name: counts.most_common(1)[0][0] for name, counts in annotated.items() if len(name) > 1}
        self._sure = _Names(_labelled(reviewed, labels))
        self._known = _Names(_labelled(lists, labels) | commonest)
        listed = (name for each in (lists, reviewed) for names in each.values() for name in names)
        self._allowed = set(map(phrase_key, [*listed, *annotated]))

    def without_doubts(self, document: Document) -> Document:
        """For text whose rare names were not reviewed: a sentence is left out if it has one that nobody knows."""
        starts = [m.start for m in document.mentions if phrase_key(m.text) not in self._allowed]
        tokens, reviewed = document.tokens, self(document)
        kept = (
            sentence
            for sentence in document.sentences
            if not any(tokens[sentence.first].start <= start < tokens[sentence.stop - 1].end for start in starts)
        )
        return replace(reviewed, sentences=tuple(kept))

    def __call__(self, document: Document) -> Document:
        """A reviewed name is marked wherever it stands. Of a mention that nobody knows, only known parts stay."""
        document = document if document.tokens else segment(document)
        kept: list[Found] = []
        unknown: list[Found] = []
        for mention in document.mentions:
            is_allowed = phrase_key(mention.text) in self._allowed
            (kept if is_allowed else unknown).append((mention.start, mention.end, mention.label))
        parts = [
            part
            for part in (self._known.find(document) if unknown else ())
            if any(start <= part[0] and part[1] <= end for start, end, _ in unknown)
        ]
        found = keep_longest([*self._sure.find(document), *kept, *parts])
        mentions = tuple(Mention(start, end, label, document.text[start:end]) for start, end, label in found)
        return replace(document, mentions=mentions)


class _Names:
    def __init__(self, labels: Mapping[str, str]) -> None:
        self._written, self._phrases = labels, Phrases(labels)
        self._labels = {phrase_key(name): label for name, label in labels.items()}

    def find(self, document: Document) -> Iterator[Found]:
        """An acronym counts only as it is written: AZA, and not aza."""
        for start, end, key in self._phrases.find(document):
            if len(key.replace(" ", "")) > _LONGEST_ACRONYM or document.text[start:end] in self._written:
                yield start, end, self._labels[key]


def _labelled(lists: Lists, labels: set[str]) -> dict[str, str]:
    own = ((label_of_list(title), names) for title, names in lists.items())
    return {name: label for label, names in own if label in labels for name in names}
