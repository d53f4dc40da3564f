"""Accuracy of --facts. Usage: facts.py SHARED [notes|trials|results|scopes|layers]... [--errors]

SHARED holds score_facts.py and data/. `--errors` prints each miss with its sentence.
"""

import runpy
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import rebotica
from rebotica import bundled
from rebotica.document import DETAILS, Document, Mention
from rebotica.facts.findings import in_scope_by_rule
from rebotica.facts.passages import PROCEDURE
from rebotica.facts.stages import Facts
from rebotica.facts.storage import load_facts
from rebotica.formats.files import read_lines, read_text
from rebotica.parts import read_part
from rebotica.training.facts.nubes import Labelled, LikelyMentions, Span, read_nubes, related_spans, status_at

SHOWS_ERRORS = "--errors" in sys.argv
TARGETS = ("current medication", "allergy", "role", "status", "dose", "route", "frequency", "value", "unit")
TRIAL_RELATIONS = {"Has_Dose_or_Strength": "dose", "Has_Route_or_Mode": "route", "Has_Frequency": "frequency"}


def miss(*about: object) -> None:
    if SHOWS_ERRORS:
        print("   ", *about, sep=" | ")


def around(text: str, mention: Mention, width: int = 90) -> str:
    before, after = text[max(mention.start - width, 0) : mention.start], text[mention.end : mention.end + width]
    return f"{before}«{mention.text}»{after}".replace("\n", "¶")


def show_all(title: str, counts: dict[str, Counter[str]]) -> None:
    print(f"\n| {title} | Precision | Recall | F1 | Gold |\n|---|---|---|---|---|")
    for name, tally in (*counts.items(), ("together", sum(counts.values(), Counter()))):
        right, given, gold = tally["right"], tally["given"], tally["gold"]
        scores = (right / max(given, 1), right / max(gold, 1), 2 * right / max(given + gold, 1))
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} | {gold} |")


def notes(shared: Path) -> None:
    """By score_facts.py: on the labelled spans, which all get one label, and then end to end."""
    scorer = runpy.run_path(str(shared / "score_facts.py"))
    folder, pipeline = shared / "data/hospital-notes", rebotica.load(facts=True)
    gold = scorer["read_gold"](folder / "facts.tsv")
    given, found = [], []
    for path in sorted(folder.glob("*.txt")):
        text, rows = read_text(path), [row for row in gold if row["note"] == path.stem]
        spans = tuple(Mention(int(row["start"]), int(row["end"]), "NORMALIZABLES", row["text"]) for row in rows)
        linked = pipeline.link(Document(path.stem, text, mentions=spans))
        given += linked.to_rows()
        found += pipeline(text, path.stem).to_rows()
        for row, mention in zip(rows, linked.mentions, strict=True):
            for fact in ("role", "status", *DETAILS):
                expected, got = row.get(fact), getattr(mention, fact) or ""
                if expected is not None and expected != got and not scorer["same_detail"](expected, got):
                    miss(path.stem[:3], fact, expected, got, around(text, mention))
    print(f"\n| Hospital notes | {' | '.join(TARGETS)} |\n|{'---|' * (len(TARGETS) + 1)}")
    for name, run in (("Labelled spans", given), ("End to end", found)):
        scores = scorer["score"](gold, run)
        print(f"| {name} | {' | '.join(f'{scores[target]:.3f}' for target in TARGETS)} |")


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def trials(shared: Path) -> None:
    """For each labelled drug that was found. A detail is right if it overlaps one that is linked to that drug."""
    pipeline = rebotica.load(facts=True)
    counts: dict[str, Counter[str]] = {fact: Counter() for fact in TRIAL_RELATIONS.values()}
    for path in sorted((shared / "data/trials-dev").glob("*.ann")):
        document = pipeline(read_text(path.with_suffix(".txt")))
        spans, relations = related_spans(path)
        for key, (label, span) in spans.items():
            mention = next((m for m in document.mentions if overlap(span, (m.start, m.end))), None)
            if label != "CHEM" or mention is None:
                continue
            for relation, fact in TRIAL_RELATIONS.items():
                gold = [spans[to][1] for kind, source, to in relations if kind == relation and source == key]
                given = [(start, end) for name, start, end in mention.evidence if name == fact]
                is_right = any(overlap(one, other) for one in gold for other in given)
                counts[fact].update(right=is_right, given=bool(given), gold=bool(gold))
                if (gold or given) and not is_right:
                    expected = [document.text[start:end] for start, end in gold]
                    miss(fact, expected, getattr(mention, fact), mention.role, around(document.text, mention))
    show_all("Clinical trials", counts)


def results(shared: Path) -> None:
    """stated_results.tsv has 300 random mentions of PharmaCoNER dev, model-labelled with where a result stands."""
    pipeline = rebotica.load(facts=True)
    counts: dict[str, Counter[str]] = {"figures": Counter(), "words": Counter()}
    rows = [line.split("\t") for line in read_lines(Path(__file__).with_name("stated_results.tsv"))[1:] if line]
    for case, labelled in groupby(rows, key=lambda row: row[0]):
        document = pipeline(read_text(shared / f"data/pharmaconer/dev/{case}.txt"))
        for _, start, end, *result in labelled:
            mention = next((m for m in document.mentions if overlap((int(start), int(end)), (m.start, m.end))), None)
            if mention is None:
                continue
            gold = (int(result[0]), int(result[1])) if result[0] else (0, 0)
            stated = document.text[slice(*gold)]
            is_right = any(overlap(gold, (item.start, item.end)) for item in mention.evidence if item.fact == "value")
            kind = "figures" if any(map(str.isdigit, stated or mention.value or "")) else "words"
            counts[kind].update(right=is_right, given=bool(mention.value), gold=bool(stated))
            if (stated or mention.value) and not is_right:
                miss(stated, mention.value, mention.role, around(document.text, mention))
    show_all("Results in case reports", counts)


def scopes(shared: Path) -> None:
    """Rules against learnt scopes on nubes/dev, for mentions that a list of words marks."""
    mark = LikelyMentions(shared / "data/clinical/train")
    sentences = [(mark(document), labelled) for document, labelled in read_nubes(shared / "data/nubes/dev")]
    facts = load_facts(read_part(bundled.DEFAULT_MODEL / "facts"))
    rules_alone = Facts(facts.rules, facts.grammar, in_scope_by_rule)
    for name, judge in (("rules alone", rules_alone), ("learnt scopes", facts)):
        judged = ((judge.status(judge.sections(document)), labelled) for document, labelled in sentences)
        score_statuses(f"NUBes, {name}", judged, shows_errors=judge is facts)


def layers(shared: Path) -> None:
    """The same for the diseases, symptoms and procedures that the model finds."""
    pipeline = rebotica.load(layers="diseases,symptoms,procedures", facts=True)
    judged = ((pipeline(document.text), labelled) for document, labelled in read_nubes(shared / "data/nubes/dev"))
    score_statuses("NUBes, end to end", judged, shows_errors=True)


def score_statuses(title: str, judged: Iterable[Labelled], shows_errors: bool) -> None:
    """A mention should have the status of the scope that holds it whole, and neither status otherwise.

    NUBes negates what has ceased and a test with a negative result, and leaves a pending test unmarked. Our statuses
    differ there on purpose, so the second table leaves out procedures and what is given as past.
    """
    every, alike = ({"negated": Counter[str](), "possible": Counter[str]()} for _ in range(2))
    for document, labelled in judged:
        for mention in document.mentions:
            gold, given = status_at(labelled, mention.start), mention.status
            if gold != status_at(labelled, mention.end - 1):
                gold = None
            is_alike = mention.label != PROCEDURE and given != "past"
            for counts in (every, alike) if is_alike else (every,):
                for status, tally in counts.items():
                    tally.update(right=gold == given == status, given=given == status, gold=gold == status)
            if shows_errors and gold != given and {gold, given} & every.keys():
                miss(gold, given, mention.label[:4], around(document.text, mention))
    show_all(f"{title}: every mention", every)
    show_all(f"{title}: diseases and symptoms, not past", alike)


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (notes, trials, results, scopes, layers)}
    for name in [name for name in sys.argv[2:] if name in benchmarks] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
