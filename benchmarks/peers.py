"""The systems that rebotica is compared with. Usage: peers.py {train,annotate} {bert,spacy} MODEL CORPUS [OUT]

spaCy learns from the sentences with a mention, and a quarter of the rest.
"""

import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from rebotica import Document, Mention
from rebotica.formats.brat import standoff as brat
from rebotica.formats.corpus import read_corpus, read_texts
from rebotica.formats.files import write_text
from rebotica.recognizers.tags import OUTSIDE, TagSet
from rebotica.text.sentences import segment
from rebotica.training.recognizers.words.examples import TrainingSentence, labels_of, to_examples

BERT = "google-bert/bert-base-multilingual-cased"
SPACY_EPOCHS = 12
_EMPTY_SHARE = 0.25
_SURE = 20.0


def sample(examples: Sequence[TrainingSentence], random: Random) -> list[TrainingSentence]:
    chosen = [example for example in examples if example.spans or random.random() < _EMPTY_SHARE]
    random.shuffle(chosen)
    return chosen


def sentences(document: Document) -> Iterator[tuple[int, str]]:
    for first, stop in document.sentences:
        yield (start := document.tokens[first].start), document.text[start : document.tokens[stop - 1].end]


def prepare_bert(documents: Sequence[Document], folder: Path) -> None:
    """The encoder under an untrained head. It is timed and not scored: its speed does not depend on its weights."""
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tags = TagSet(labels_of(to_examples(documents)), "BIO")
    names = {index: f"{position}-{label}".strip("-") for index, (position, label) in enumerate(tags.tags)}
    model = AutoModelForTokenClassification.from_pretrained(BERT, id2label=names)
    model.classifier.bias.data[OUTSIDE] = _SURE  # or it would spend time on grouping a mention at every word
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(BERT).save_pretrained(folder)


def annotate_bert(documents: Sequence[Document], folder: Path) -> Iterator[list[Mention]]:
    """Sentences in batches of like length, which is the pipeline at its fastest."""
    from transformers import pipeline

    tagger: Any = pipeline("token-classification", str(folder), aggregation_strategy="first", device="cpu")
    rows = [(index, start, text) for index, document in enumerate(documents) for start, text in sentences(document)]
    rows.sort(key=lambda row: len(row[2]))
    found: list[list[Mention]] = [[] for _ in documents]
    for (index, start, _), entities in zip(rows, tagger([row[2] for row in rows], batch_size=16), strict=True):
        found[index] += [Mention(start + e["start"], start + e["end"], e["entity_group"], "") for e in entities]
    yield from found


def train_spacy(documents: Sequence[Document], folder: Path) -> None:
    import spacy

    spacy.util.fix_random_seed(1)
    nlp, random = spacy.blank("es"), Random(1)
    nlp.add_pipe("ner")
    examples, texts = to_examples(documents), {document.id: document.text for document in documents}

    def for_spacy(example: TrainingSentence) -> Any:
        tokens, offset = example.tokens, example.tokens[0].start
        plain = nlp.make_doc(texts[example.document][offset : tokens[-1].end])
        gold = plain.copy()
        spans = (
            gold.char_span(tokens[first].start - offset, tokens[stop - 1].end - offset, label, alignment_mode="expand")
            for first, stop, label in example.spans
        )
        gold.ents = spacy.util.filter_spans(filter(None, spans))
        return spacy.training.Example(plain, gold)

    optimizer = nlp.initialize(lambda: [for_spacy(example) for example in examples if example.spans])
    for _ in range(SPACY_EPOCHS):
        for batch in spacy.util.minibatch(map(for_spacy, sample(examples, random)), 16):
            nlp.update(batch, drop=0.1, sgd=optimizer)
    nlp.to_disk(folder)


def annotate_spacy(documents: Sequence[Document], folder: Path) -> Iterator[list[Mention]]:
    import spacy

    for found in spacy.load(folder).pipe((document.text for document in documents), batch_size=16):
        yield [Mention(span.start_char, span.end_char, span.label_, "") for span in found.ents]


def main(action: str, peer: str, model: str, corpus: str, out: str = "") -> None:
    if action == "train":
        logging.basicConfig(level=logging.WARNING)
        logging.getLogger("rebotica").setLevel(logging.INFO)
        {"bert": prepare_bert, "spacy": train_spacy}[peer](list(map(segment, read_corpus(Path(corpus)))), Path(model))
        return
    documents = read_texts(Path(corpus))
    found = (
        annotate_bert(list(map(segment, documents)), Path(model))
        if peer == "bert"
        else annotate_spacy(documents, Path(model))
    )
    for document, mentions in zip(documents, found, strict=True):
        write_text(Path(out, f"{document.id}.ann"), brat.format_ann(document.text, mentions))


if __name__ == "__main__":
    main(*sys.argv[1:])
