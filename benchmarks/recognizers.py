"""The two recognizers by themselves, as tables. Usage: recognizers.py DATA MODEL [substances] [clinical]

The rows for dev mean something only for a model that `rebotica build --without-dev` made.
No model learns from the other sets.
"""

import re
import sys
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from rebotica.document import Document, Mention
from rebotica.evaluation.scores import UNSCORED_LABEL, Counts
from rebotica.formats.corpus import read_corpus, read_texts
from rebotica.formats.files import read_text
from rebotica.layers import Recognizer
from rebotica.parts import read_part
from rebotica.recognizers.storage import load_recognizer
from rebotica.text.sentences import segment

Found = set[tuple[str, int, int, str, str]]
# Each keeps the length of the text, and so the gold offsets.
CHANGES: dict[str, Callable[[str], str]] = {
    "in capitals": lambda text: "".join(upper if len(upper := letter.upper()) == 1 else letter for letter in text),
    "without accents": lambda text: text.translate(str.maketrans("áéíóúüÁÉÍÓÚÜ", "aeiouuAEIOUU")),
    "wrapped at 70 columns": lambda text: re.sub(r"(?=.{71})(.{1,70}) ", "\\1\n", text),
}


def as_set(documents: Sequence[Document], mentions: Sequence[Sequence[Mention]]) -> Found:
    pairs = zip(documents, mentions, strict=True)
    return {(d.id, m.start, m.end, m.label, d.text[m.start : m.end].lower()) for d, found in pairs for m in found}


def gold_of(documents: Sequence[Document]) -> Found:
    return as_set(documents, [document.mentions for document in documents])


def run(recognizer: Recognizer, documents: Sequence[Document], change: Callable[[str], str] = str) -> Found:
    changed = [segment(replace(document, text=change(document.text))) for document in documents]
    return as_set(documents, recognizer(changed))


def show(name: str, gold: Found, found: Found, labels: Collection[str] = ()) -> None:
    """As in the shared task, mentions labelled UNCLEAR do not count."""
    scored = set(labels or (entry[3] for entry in gold | found)) - {UNSCORED_LABEL}
    counts = Counts.between(*({entry for entry in entries if entry[3] in scored} for entries in (gold, found)))
    print(f"| {name} | {counts.precision:.3f} | {counts.recall:.3f} | {counts.f1:.4f} | {counts.gold:,} |", flush=True)


def report(recognizer: Recognizer, corpus: Path) -> None:
    dev = read_corpus(corpus / "dev")
    gold, found = gold_of(dev), run(recognizer, dev)
    show(f"{corpus.name}/dev", gold, found)
    for label in sorted({entry[3] for entry in gold} - {UNSCORED_LABEL}):
        show(f"`{label}`", gold, found, [label])
    seen = {entry[4] for entry in gold_of(read_corpus(corpus / "train"))}
    for name, wanted in (("Spellings that train has", True), ("Spellings that it lacks", False)):
        chosen = {entry for entry in gold | found if (entry[4] in seen) == wanted}
        show(name, gold & chosen, found & chosen)
    for name, change in CHANGES.items():
        show(f"The text {name}", gold, run(recognizer, dev, change))


def report_referrals(recognizer: Recognizer, folder: Path, gold_label: str, labels: Collection[str]) -> None:
    """Their boundaries follow other conventions, so a mention counts if it overlaps. Only offsets are read."""
    overlapped = []
    for path in sorted(folder.glob("*.ann")):
        [found] = recognizer([segment(Document(path.stem, read_text(path.with_suffix(".txt"))))])
        for start, end in re.findall(rf"^T\d+\t{gold_label} (\d+) (?:\S+ )*?(\d+)\t", read_text(path), re.MULTILINE):
            overlapped.append(any(m.label in labels and m.start < int(end) and int(start) < m.end for m in found))
    print(f"| {gold_label} in {folder.name}, overlapped | | {fmean(overlapped):.3f} | | {len(overlapped):,} |")


def report_general_text(recognizer: Recognizer, treebank: Path) -> None:
    """Few of its words are clinical, so nearly every mention is a false one."""
    texts = [text for path in treebank.glob("*.conllu") for text in re.findall(r"# text = (.*)", read_text(path))]
    count = sum(map(len, recognizer([segment(Document("", text)) for text in texts])))
    print(f"\nMentions in the {len(texts):,} sentences of {treebank.name}: {count}")


def substances(data: Path, recognizer: Recognizer) -> None:
    report(recognizer, data / "pharmaconer")
    cardiology = read_corpus(data / "cardio-dev")
    gold, found = ({entry[:3] for entry in each} for each in (gold_of(cardiology), run(recognizer, cardiology)))
    print(f"| Drugs in cardio-dev, whatever the label | | {Counts.between(gold, found).recall:.3f} | | {len(gold)} |")
    labels = ("NORMALIZABLES", "NO_NORMALIZABLES", "PROTEINAS", "UNCLEAR")
    report_referrals(recognizer, data / "referrals-dev", "Medication", labels)


def clinical(data: Path, recognizer: Recognizer) -> None:
    report(recognizer, data / "clinical")
    cardiology = read_corpus(data / "cardio-dev-all")
    gold, found = gold_of(cardiology), run(recognizer, cardiology)
    for label in ("ENFERMEDAD", "PROCEDIMIENTO", "SINTOMA"):
        show(f"`{label}` in cardio-dev-all", gold, found, [label])
    report_referrals(recognizer, data / "referrals-dev", "Disease", ("ENFERMEDAD", "SINTOMA"))


def cost(data: Path, recognizer: Recognizer) -> None:
    seconds = 0.0
    for document in map(segment, read_texts(data / "pharmaconer/background")):
        began = time.process_time()
        recognizer([document])
        seconds += time.process_time() - began
    print(f"\nCPU time on pharmaconer/background: {seconds:.1f} s\n")


if __name__ == "__main__":
    data, model = map(Path, sys.argv[1:3])
    benchmarks = {"substances": substances, "clinical": clinical}
    for name in sys.argv[3:] or benchmarks:
        part = read_part(model / f"{name}-recognizer")
        print("| | Precision | Recall | F1 | Gold |\n|---|---|---|---|---|")
        benchmarks[name](data, load_recognizer(part))
        report_general_text(load_recognizer(part), data / "ud-spanish-gsd")
        cost(data, load_recognizer(part))
