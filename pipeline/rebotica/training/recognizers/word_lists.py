"""The word lists of a recognizer: from training annotations, from LABEL.txt files and from terminologies."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rebotica.document import Token
from rebotica.recognizers.lists.gazetteer import Gazetteer, Spelling, key_of
from rebotica.recognizers.words.features import WordList
from rebotica.text.folding import FUNCTION_WORDS, cognate, fold
from rebotica.text.tokens import words
from rebotica.training.recognizers.words.examples import TrainingSentence

_ENDING_LENGTHS = (4, 3, 2, 0)
_ENDING_EVIDENCE = 3
_AS_SPANISH = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(\w+)ic acid$", r"ácido \1ico"),
        (r"^(\w+) (\w+(?:ate|ide))$", r"\2 de \1"),
        ("ph", "f"),
        ("th", "t"),
        ("ch(?=[ei])", "qu"),
        ("ch", "c"),
        ("y", "i"),
        (r"([lmnpst])\1", r"\1"),
        (r"\bs(?=[cpt])", "es"),
        (r"ine?\b", "ina"),
        (r"(?<=on|id|im|as|os)e\b", "a"),
        (r"(?<=at|en|an)e\b", "o"),
        (r"ole\b", "ol"),
        (r"ium\b", "io"),
    )
]


class LearntList:
    """The expressions that the training data labels, counted by document so that one can be left out."""

    def __init__(self, examples: Iterable[TrainingSentence], spelling: Spelling) -> None:
        self.spelling = spelling
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)
        self._by_document: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for example in examples:
            for first, stop, label in example.spans:
                if key := span_key(example.tokens[first:stop], spelling):
                    self._totals[key][label] += 1
                    self._by_document[example.document][key][label] += 1

    def word_list(self) -> WordList:
        return WordList(spelling=self.spelling, labels={key: _commonest(seen) for key, seen in self._totals.items()})

    def without(self, document: str) -> dict[str, str]:
        """The entries as they would be had this document not been read. An empty label removes its entry."""
        return {key: _commonest(self._totals[key] - own) for key, own in self._by_document.get(document, {}).items()}


def span_key(tokens: Sequence[Token], spelling: Spelling) -> str:
    return key_of([token.form for token in tokens if token.form[0].isalnum()], spelling)


def label_terms(terms: Iterable[str], known: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """Sort terms, which have no label, under the label of the known expressions that end like them (-mab, -asa)."""
    by_ending: dict[str, Counter[str]] = defaultdict(Counter)
    for label, expressions in known.items():
        for key in sorted({key_of(words(expression), "cognate") for expression in expressions}):
            for ending in _endings(key):
                by_ending[ending][label] += 1
    labelled = defaultdict(list)
    for term in terms:
        evidence = [by_ending[ending] for ending in _endings(key_of(words(term), "cognate"))]
        enough = next((seen for seen in evidence if seen.total() >= _ENDING_EVIDENCE), evidence[-1])
        labelled[_commonest(enough)].append(term)
    return dict(labelled)


def _endings(key: str) -> list[str]:
    return [key[-length:] if length else "" for length in _ENDING_LENGTHS]


def as_spanish(term: str) -> str:
    """An English substance name, respelt as Spanish would probably have it."""
    term = term.lower()
    for pattern, replacement in _AS_SPANISH:
        term = pattern.sub(replacement, term)
    return term


def reliable(entries: WordList, examples: Sequence[TrainingSentence]) -> WordList:
    """Without the entries that, where they match the training text, are more often wrong than right."""
    gazetteer = Gazetteer(entries.labels, entries.spelling)
    balance: dict[str, float] = defaultdict(float)
    for example in examples:
        for span in gazetteer.find(example.tokens):
            within_longer = any(gold.first <= span.first and span.stop <= gold.stop for gold in example.spans)
            key = span_key(example.tokens[span.first : span.stop], entries.spelling)
            balance[key] += 1 if span in example.spans else -0.25 if within_longer else -1
    labels = {key: label for key, label in entries.labels.items() if balance[key] >= 0}
    return WordList(spelling=entries.spelling, labels=labels)


def word_odds(lists: Iterable[WordList], labels: Sequence[str]) -> dict[str, list[float]]:
    """RPCN's terminology feature: P(label | word) for each label, then the word's relative frequency."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    function_words = set(map(cognate, FUNCTION_WORDS))
    for entries in lists:
        for key, label in entries.labels.items():
            for word in key.split():
                if word not in function_words:
                    counts[word][label] += 1
    total = sum(seen.total() for seen in counts.values())
    return {
        word: [*(round(seen[label] / seen.total(), 3) for label in labels), round(seen.total() / total, 7)]
        for word, seen in counts.items()
    }


def dash_prefixes(examples: Iterable[TrainingSentence]) -> list[str]:
    """The words that open a mention with a dash after them, such as the 'alfa' of 'alfa-fetoproteína'."""
    return sorted(
        {
            fold(example.tokens[first].form)
            for example in examples
            for first, stop, _ in example.spans
            if stop - first > 2 and example.tokens[first + 1].form == "-" and example.tokens[first].form.isalpha()
        }
    )


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda label: (-counts[label], label), default="")
