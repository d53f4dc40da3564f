"""Word vectors, read from word2vec and fastText files or trained on the text at hand."""

import logging
import struct
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rebotica.errors import ReboticaError
from rebotica.formats.files import replacing
from rebotica.recognizers.words.features import word_key
from rebotica.training.recognizers.data import workplace

log = logging.getLogger("rebotica")
TRAIN = "train"
_MOST_WORDS = 200_000
_GENERAL_GAIN = 2  # a new projection shrinks its input by about this much
_FASTTEXT_MAGIC = struct.pack("<i", 793712314)


def vector_file(name: str, text: Sequence[Sequence[str]], size: int, work: Path) -> Path:
    """The file of that name or, for `TRAIN`, one that is trained on the sentences' forms."""
    if name != TRAIN:
        return Path(name)
    path = workplace(work, "vectors", size, [" ".join(forms) for forms in text]) / "vectors.bin"
    if not path.exists():
        log.info("Training word vectors on %d sentences", len(text))
        _train_vectors(text, size, path)
    return path


def _train_vectors(text: Iterable[Sequence[str]], size: int, path: Path) -> None:
    """Write fastText vectors in word2vec's binary format. One worker, since more would not repeat."""
    from gensim.models import FastText

    sentences = [list(map(word_key, forms)) for forms in text]
    model = FastText(
        sentences, vector_size=size, sg=1, window=4, min_count=2, epochs=8, min_n=4, max_n=5, sample=1e-4,
        bucket=300_000, workers=1, seed=1,
    )  # fmt: skip
    with replacing(path) as partial:
        model.wv.save_word2vec_format(str(partial), binary=True)


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """The commonest words, and their vectors after a row of zeros for unknown words."""
    vectors = _load(path)
    rows: dict[str, int] = {}
    for row, word in enumerate(vectors.index_to_key[:_MOST_WORDS]):
        rows.setdefault(word_key(word), row)
    return list(rows), _scaled(vectors.vectors[list(rows.values())])


@cache
def _general_vocabulary(pipeline: str) -> Any:
    import spacy

    try:
        vocabulary = spacy.load(pipeline, enable=[]).vocab
    except OSError as error:
        raise ReboticaError(f"{pipeline}: no such spaCy pipeline. Install it, or give its folder.") from error
    if not vocabulary.vectors.n_keys:
        raise ReboticaError(f"{pipeline}: it has no word vectors. Give one that has, such as es_core_news_md.")
    return vocabulary


def general_words(pipeline: str) -> list[list[str]]:
    """A spaCy pipeline's words, in groups that share a vector. The commonest word of each comes first."""
    vocabulary = _general_vocabulary(pipeline)
    groups: dict[int, list[str]] = {}
    for key, row in vocabulary.vectors.key2row.items():
        groups.setdefault(row, []).append(vocabulary.strings[key])
    return list(groups.values())


def read_general_vectors(pipeline: str) -> tuple[dict[str, int], np.ndarray]:
    """A spaCy pipeline's vectors, after a row of zeros, and the row of each word. Rare words share a common one's."""
    vocabulary = _general_vocabulary(pipeline)
    rows: dict[str, int] = {}
    for key, row in vocabulary.vectors.key2row.items():  # the commonest spelling of a word comes first
        if (word := vocabulary.strings[key]).isalpha():
            rows.setdefault(word_key(word), row + 1)
    table = np.asarray(vocabulary.vectors.data)
    return rows, _scaled(table / np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-6)) * _GENERAL_GAIN


def _scaled(table: np.ndarray) -> np.ndarray:
    table = table - table.mean(axis=0)
    table *= 0.4 / (table.std() or 1)  # the scale of the other features
    return np.vstack([np.zeros_like(table[:1]), table]).astype(np.float32)


def _load(path: Path) -> Any:
    from gensim.models import KeyedVectors, fasttext

    try:
        with path.open("rb") as file:
            if file.read(len(_FASTTEXT_MAGIC)) == _FASTTEXT_MAGIC:
                return fasttext.load_facebook_vectors(str(path))
        return KeyedVectors.load_word2vec_format(str(path), binary=".bin" in path.suffixes, limit=_MOST_WORDS)
    except (OSError, ValueError, EOFError) as error:
        raise ReboticaError(
            f"{path}: missing, or not word vectors. Give word2vec's text format (.vec, .txt) or binary format (.bin), "
            "or a fastText .bin."
        ) from error
