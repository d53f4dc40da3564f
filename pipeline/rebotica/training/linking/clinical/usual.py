"""The usual concept wins over the corpus: its annotators gave `cardiopatía isquémica` the code of angina."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from rebotica.linking.clinical.senses import Senses, plain_words, stem
from rebotica.training.linking.clinical.concepts import Example


class UsualConcepts:
    """`spanish_names` are translated from the Global Patient Set's own terms, so they surely name their concepts."""

    def __init__(
        self,
        codes: Collection[str],
        spanish_names: Mapping[str, Sequence[str]],
        corpus_names: Mapping[str, str],
        senses: Senses,
    ) -> None:
        self._senses, self._spanish_names, self._corpus_names = senses, spanish_names, corpus_names
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for code in sorted(spanish_names.keys() & set(codes)):
            for name in spanish_names[code]:
                self._by_name[_uninflected(name)].append(code)

    def recoded(self, examples: Sequence[Example]) -> list[Example]:
        """A listed name gets its own code, and so does a longer mention that shares both the name and the slip."""
        overruled: dict[str, dict[frozenset[str], str]] = defaultdict(dict)
        for example in examples:
            if usual := self._overruling(example):
                overruled[example.code][self._key(example.text)] = usual
        twins = self._twins(examples)
        return [
            example._replace(code=self._code_of(example, overruled.get(example.code, {}), twins))
            for example in examples
        ]

    def _overruling(self, example: Example) -> str | None:
        listed = self._by_name.get(_uninflected(example.text))
        return listed[0] if listed and example.code not in listed else None

    def _twins(self, examples: Sequence[Example]) -> dict[str, str]:
        """The unlisted codes whose display, or half of whose mentions, is a listed name: a second code for `fiebre`."""
        votes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for example in examples:
            if example.code.isdecimal() and example.code not in self._spanish_names:
                votes[example.code][self._overruling(example)] += 1
        twins = {}
        for code, counts in votes.items():
            shown = self._by_name.get(_uninflected(self._corpus_names.get(code, "")), [None])[0]
            commonest, count = counts.most_common(1)[0]
            if twin := shown or (2 * count >= counts.total() and commonest):
                twins[code] = twin
        return twins

    def _code_of(self, example: Example, overruled: Mapping[frozenset[str], str], twins: Mapping[str, str]) -> str:
        if usual := self._overruling(example):
            return usual
        if overruled and example.code not in twins and _uninflected(example.text) not in self._by_name:
            key = self._key(example.text)
            own_names = self._spanish_names.get(example.code) or [self._corpus_names.get(example.code, example.text)]
            within = [name for name in overruled if name <= key]
            if within and not any(self._key(name) <= key for name in own_names):
                return overruled[max(within, key=len)]
        return "+".join(dict.fromkeys(twins.get(part, part) for part in example.code.split("+")))

    def _key(self, text: str) -> frozenset[str]:
        return frozenset(self._senses.of(text).split())


def _uninflected(text: str) -> str:
    """The spelling without gender or number."""
    return " ".join(map(stem, plain_words(text)))
