"""Accuracy on dev, on changed copies of it and on cardiology. Usage: accuracy.py DATA MODEL_THAT_NEVER_SAW_DEV"""

import re
import sys
import unicodedata
from pathlib import Path

from measuring import REBOTICA, TERMINOLOGIES, annotate, evaluate, fresh, measure, terminology_options
from rebotica.evaluation.runs import read_mentions
from rebotica.evaluation.scores import UNSCORED_LABEL, Counts
from rebotica.formats.corpus import read_corpus
from rebotica.formats.files import read_text, write_text
from rebotica.linking.candidates import Retriever
from rebotica.linking.linker import Linker
from rebotica.linking.queries import DocumentQueries
from rebotica.model import Model, Options
from rebotica.text.abbreviations import find_abbreviations
from rebotica.text.sentences import segment

# Each keeps the length of the text, and so the gold offsets.
CHANGES = {
    "in capitals": lambda text: "".join(upper if len(upper := letter.upper()) == 1 else letter for letter in text),
    "without accents": lambda text: "".join(unicodedata.normalize("NFD", letter)[0] for letter in text),
    "wrapped at 70 columns": lambda text: re.sub(r"(?=.{71})(.{1,70}) ", "\\1\n", text),
}


def show(name: str, scores: dict[str, float]) -> None:
    print(f"| {name} | {scores['precision']:.3f} | {scores['recall']:.3f} | {scores['f1']:.4f} | {scores['gold']} |")


def recognition(data: Path, model: Path) -> None:
    dev = data / "pharmaconer/dev"
    scores = evaluate("ner", dev, annotate(dev, "--model", model)[0], "--train", data / "pharmaconer/train")
    for name, part in (
        ("NER, F1 {:.3f} to {:.3f}".format(*scores["f1_interval"]), scores),
        *scores["types"].items(),
        *scores["novelty"].items(),
    ):
        show(name, part)
    for name, change in CHANGES.items():
        changed = fresh("changed")
        for path in dev.glob("*.txt"):
            write_text(changed / path.name, change(read_text(path)))
        show(f"NER {name}", evaluate("ner", dev, annotate(changed, "--model", model)[0]))


def cardiology(data: Path, model: Path) -> None:
    for name, options in (("the given model", ["--model", model]), ("the shipped model", [])):
        gold, run = (
            {
                (case, mention.start, mention.end)
                for case, found in read_mentions(folder).items()
                for mention in found.mentions
            }
            for folder in (data / "cardio-dev", annotate(data / "cardio-dev", *options)[0])
        )
        print(f"Recall of {len(gold)} drug spans in cardiology, {name}: {Counts.between(gold, run).recall:.3f}")


def indexing(data: Path, model: Path) -> None:
    dev, gold = data / "pharmaconer/dev", data / "pharmaconer/dev-codes"
    for name, options in (("no flag", []), ("three lists", terminology_options(data))):
        show(f"Indexing end to end, {name}", evaluate("indexing", gold, annotate(dev, "--model", model, *options)[0]))
        measure(*REBOTICA, "link", dev, linked := fresh("linked"), "--recode", "--model", model, *options)
        show(f"Indexing of gold mentions, {name}", evaluate("indexing", gold, linked))


def new_codes(data: Path, model: Path) -> None:
    """Mention by mention, where the gold or the given code is one that train lacks and a list has."""
    linker = Model(Options.of(model, [data / "terminology" / name for name in TERMINOLOGIES])).layers.chosen[0].linker
    assert isinstance(linker, Linker)
    top_forty = Retriever(
        linker.given, linker.stored.substance_shares, linker.settings.model_copy(update={"candidates": 40})
    )

    def is_new(code: str | None) -> bool:
        return bool(code and code not in linker.lexicon.labels and linker.name_of(code))

    counts, proposed = Counts(), 0
    for document in map(find_abbreviations, map(segment, read_corpus(data / "pharmaconer/dev"))):
        names = DocumentQueries(document, linker.glossary)
        for gold, found in zip(document.mentions, linker(document, runners_up=False).mentions, strict=True):
            if gold.label != UNSCORED_LABEL:
                counts += Counts(is_new(gold.code) and gold.code == found.code, is_new(found.code), is_new(gold.code))
                if is_new(gold.code):
                    proposed += gold.code in [candidate.term.code for candidate in top_forty(names.queries(gold.text))]
    show("Mentions whose code train lacks and a list has", counts.as_dict())
    print(f"\nRecall of 40 candidates on those mentions: {proposed / counts.gold:.3f}")


if __name__ == "__main__":
    print("| | Precision | Recall | F1 | Gold |\n|---|---|---|---|---|")
    for benchmark in (recognition, indexing, new_codes, cardiology):
        benchmark(*map(Path, sys.argv[1:]))
