"""What a recognizer knows before its weights are trained."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer

from rebotica import bundled
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.lists.gazetteer import Gazetteer, read_lists
from rebotica.recognizers.words.features import TaggerVocabulary, WordList, word_key
from rebotica.recognizers.words.pieces import PieceEncoder
from rebotica.text.tokens import words
from rebotica.training.recognizers import word_lists
from rebotica.training.recognizers.data import TrainingData
from rebotica.training.recognizers.words.examples import TrainingSentence, labels_of

_LONGEST_SWAP = 3
_MOST_PIECES = 512
# RoBERTa and its relatives reserve two positions for padding.
_RESERVED_POSITIONS = 2


class Lists:
    """The expressions that come from outside the annotations, under the labels that the corpus uses."""

    def __init__(self, settings: RecognizerSettings, data: TrainingData) -> None:
        self.labels = labels_of([*data.train, *data.dev])
        self.written: dict[str, list[str]] = defaultdict(list)
        spelling = {label.upper(): label for label in self.labels}
        for lists in (read_lists(bundled.WORD_LISTS) if settings.features.bundled_lists else {}, data.lists):
            for name, expressions in lists.items():
                if label := spelling.get(name.upper(), name if settings.kind == "gazetteer" else ""):
                    self.written[label] += expressions
        known = {label: self.written.get(label, []) + found for label, found in _mentions(data.train).items()}
        self.terms = word_lists.label_terms(data.terms, known)

    def word_lists(self, settings: RecognizerSettings) -> list[WordList]:
        written = Gazetteer.from_lists(self.written, "cased" if settings.kind == "gazetteer" else "cognate")
        respelt = {label: [*terms, *map(word_lists.as_spanish, terms)] for label, terms in self.terms.items()}
        gazetteers = (written, Gazetteer.from_lists(respelt, "cognate"))
        return [WordList(spelling=found.spelling, labels=found.labels) for found in gazetteers if found.labels]

    def swap_pool(self) -> dict[str, list[str]]:
        """Written expressions count thrice: a terminology is far longer, and its names are far rarer in notes."""
        pool = {}
        for label in self.labels:
            short = [term for term in self.terms.get(label, []) if len(words(term)) <= _LONGEST_SWAP]
            expressions = 3 * self.written.get(label, []) + [word_lists.as_spanish(term) for term in short]
            pool[label] = [expression for expression in expressions if words(expression)]
        return pool


def gazetteer_vocabulary(
    settings: RecognizerSettings, lists: Lists, examples: Sequence[TrainingSentence]
) -> TaggerVocabulary:
    found = [word_lists.LearntList(examples, "cased").word_list(), *lists.word_lists(settings)]
    labels = sorted({*lists.labels, *lists.written})
    return TaggerVocabulary(labels=labels, lists=[word_lists.reliable(entries, examples) for entries in found])


def network_vocabulary(settings: RecognizerSettings, data: TrainingData, lists: Lists) -> TaggerVocabulary:
    """All but the learnt word list, which changes when dev joins the training data."""
    vocabulary = TaggerVocabulary(labels=lists.labels)
    if settings.features.words:
        # Dev's words get rows, which stay at zero, the vector of an unknown word, until the last fit.
        corpora = (data.train, data.unlabelled, *data.auxiliary)
        counts = _word_counts(example for corpus in corpora for example in corpus)
        dev_counts = _word_counts(data.dev)
        vocabulary.words = sorted({word for seen in (counts, dev_counts) for word, count in seen.items() if count > 1})
    if settings.features.lists:
        vocabulary.lists = [WordList(spelling="folded", labels={}), *lists.word_lists(settings)]
    if settings.kind == "rpcn":
        vocabulary.dash_prefixes = word_lists.dash_prefixes(data.train)
        vocabulary.word_odds = word_lists.word_odds(lists.word_lists(settings), lists.labels)
    return vocabulary


def piece_encoder(name: str) -> PieceEncoder:
    from transformers import AutoConfig, AutoTokenizer

    from rebotica.recognizers.networks.layers import from_hub

    positions = getattr(from_hub(AutoConfig, name), "max_position_embeddings", _MOST_PIECES)
    tokenizer = Tokenizer.from_str(from_hub(AutoTokenizer, name).backend_tokenizer.to_str())
    return PieceEncoder(tokenizer, min(positions - _RESERVED_POSITIONS, _MOST_PIECES))


def _word_counts(examples: Iterable[TrainingSentence]) -> Counter[str]:
    return Counter(word_key(token.form) for example in examples for token in example.tokens)


def _mentions(examples: Iterable[TrainingSentence]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for example in examples:
        for first, stop, label in example.spans:
            found[label].append(" ".join(token.form for token in example.tokens[first:stop]))
    return found
