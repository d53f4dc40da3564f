"""Word vectors, read from word2vec and fastText files or trained on the text at hand."""

import logging
import struct
from collections.abc import Iterable, Sequence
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
    table = vectors.vectors[list(rows.values())]
    table = table - table.mean(axis=0)
    table *= 0.4 / (table.std() or 1)  # the scale of the other features
    return list(rows), np.vstack([np.zeros_like(table[:1]), table]).astype(np.float32)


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
