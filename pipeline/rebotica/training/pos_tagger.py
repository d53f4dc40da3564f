"""A small spaCy tagger and lemmatizer, trained on a Universal Dependencies treebank."""

import logging
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from rebotica.errors import ReboticaError, require
from rebotica.formats.files import read_lines, walk
from rebotica.recipes import PosSettings
from rebotica.text.tokens import tokenize

log = logging.getLogger("rebotica")
Sentence = list[tuple[str, str, str]]
_BATCH_SENTENCES = 16
_MODEL = {
    "@architectures": "spacy.Tagger.v2",
    "tok2vec": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "pretrained_vectors": None,
        "width": 64,
        "depth": 2,
        "embed_size": 3000,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": True,
    },
}


def train_pos_tagger(settings: PosSettings, seed: int, train: Path, dev: Path | None, out: Path) -> dict[str, float]:
    """Write a spaCy pipeline, and give its accuracy on `dev`."""
    require("spacy", "train")
    import spacy

    spacy.util.fix_random_seed(seed)
    nlp = spacy.blank(settings.language)
    nlp.add_pipe("morphologizer", config={"model": _MODEL})
    nlp.add_pipe("trainable_lemmatizer", config={"model": _MODEL})
    examples, held_out = _examples(nlp, train), _examples(nlp, dev) if dev else []
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 3e-3
    random = Random(seed)
    for epoch in range(1, settings.epochs + 1):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, _BATCH_SENTENCES):
            nlp.update(batch, drop=0.2, sgd=optimizer)
        log.info("POS tagger, epoch %d of %d", epoch, settings.epochs)
    out.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(out)
    scores = nlp.evaluate(held_out) if held_out else {}
    return {name: scores[name] for name in ("pos_acc", "lemma_acc") if name in scores}


def _examples(nlp: Any, treebank: Path) -> list[Any]:
    from spacy.tokens import Doc
    from spacy.training import Example

    examples = []
    for path in [treebank] if treebank.is_file() else walk(treebank, ".conllu"):
        for sentence in _sentences(path):
            forms, lemmas, tags = map(list, zip(*sentence, strict=True))
            examples.append(Example(Doc(nlp.vocab, forms), Doc(nlp.vocab, forms, lemmas=lemmas, pos=tags)))
    if not examples:
        raise ReboticaError(f"{treebank}: no sentences. Give a .conllu file, or a folder of them.")
    return examples


def _sentences(path: Path) -> Iterator[Sentence]:
    """(form, lemma, tag) in our own tokens. A contraction such as 'del' takes the tag of its first word."""
    sentence: Sentence = []
    contraction, covered = "", 0
    for number, line in enumerate([*read_lines(path), ""], 1):
        cells = line.split("\t")
        if not line.strip():
            if sentence:
                yield sentence
            sentence, covered = [], 0
        elif line.startswith("#") or "." in cells[0]:
            continue
        elif len(cells) != 10 or not cells[0].replace("-", "").isdecimal():
            raise ReboticaError(f"{path}, line {number}: not CoNLL-U, which has a number and nine more columns.")
        elif "-" in cells[0]:
            contraction, covered = cells[1], int(cells[0].split("-")[1])
        elif contraction or int(cells[0]) > covered:
            forms = [token.form for token in tokenize(contraction or cells[1])]
            tag = "" if cells[3] == "_" else cells[3]
            sentence += [(form, cells[2] if len(forms) == 1 else form, tag) for form in forms]
            contraction = ""
