"""Builds the part `facts`. Usage: python -m rebotica.training.facts FOLDER [DATA]

It seals FOLDER after its rules have changed. With DATA, it first learns the scopes again from DATA/nubes/train.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Document
from rebotica.facts.findings import Wording, candidates
from rebotica.facts.learnt_scopes import ScopeWeights, cue_words, features, is_learnt
from rebotica.facts.rules import Rules
from rebotica.facts.storage import KIND, SCOPE_WEIGHTS, read_rules
from rebotica.formats.files import read_lines, read_text
from rebotica.formats.records import write_record
from rebotica.model import Model, Options
from rebotica.parts import seal_part
from rebotica.text.sentences import segment

SOURCE = "NUBes (Lima-López, Perez, Cuadros and Rigau, 2020), samples 1 to 7"
LICENCE = "CC BY-SA 3.0 ES"
_STATUS_OF_CUE = {"Neg": "negated", "Unc": "possible"}
_LEAST_SIGHTINGS = 3
_INVERSE_PENALTY = 0.3
_SMALLEST_WEIGHT = 0.02
Span = tuple[int, int]


class Scope(NamedTuple):
    status: str
    start: int
    end: int


Labelled = tuple[Document, list[Scope]]


def related_spans(path: Path) -> tuple[dict[str, tuple[str, Span]], list[tuple[str, str, str]]]:
    """An .ann file's labelled spans by id, and its relations."""
    spans, relations = {}, []
    for line in read_lines(path):
        if line.startswith(("T", "R")):
            key, fields = line.split("\t")[:2]
            label, *rest = fields.replace(";", " ").split()
            if key.startswith("T"):
                spans[key] = (label, (int(rest[0]), int(rest[-1])))
            else:
                relations.append((label, rest[0].partition(":")[2], rest[1].partition(":")[2]))
    return spans, relations


def read_nubes(folder: Path) -> Iterator[Labelled]:
    """Each line is a document, since none continues the one before it."""
    for path in sorted(folder.glob("*.ann")):
        spans, relations = related_spans(path)
        governed = [(spans[cue][0][:3], spans[scope][1]) for kind, cue, scope in relations if kind.endswith("Scope")]
        offset = 0
        for line in read_text(path.with_suffix(".txt")).split("\n"):
            own = [(cue, start - offset, end - offset) for cue, (start, end) in governed]
            scopes = [Scope(_STATUS_OF_CUE[cue], start, end) for cue, start, end in own if 0 <= start < len(line)]
            yield Document(path.stem, line), scopes
            offset += len(line) + 1


def status_at(scopes: Iterable[Scope], offset: int) -> str | None:
    """Of the innermost scope."""
    holding = [scope for scope in scopes if scope.start <= offset < scope.end]
    return min(holding, key=lambda scope: scope.end - scope.start).status if holding else None


def found_in(model: Model, folder: Path) -> Iterator[Labelled]:
    """NUBes's sentences, with the mentions that the model finds in them."""
    for document, scopes in read_nubes(folder):
        found = model.layers.recognize([segment(document)])[0]
        yield replace(document, mentions=found.mentions), scopes


def learn_scopes(rules: Rules, sentences: Iterable[Labelled]) -> ScopeWeights:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    pairs, answers = [], []
    cues: Counter[str] = Counter()
    for document, scopes in sentences:
        wording = Wording(document.text, rules)
        for mention in document.mentions:
            first, stop = wording.words_at(mention.start, mention.end)
            for marker in filter(is_learnt, candidates(wording, first, stop, "finding")):
                pairs.append(features(wording, marker, first, stop))
                answers.append(status_at(scopes, mention.start) == marker.cue.meaning)
                cues[cue_words(wording, marker)] += 1
    seen = Counter(feature for pair in pairs for feature in pair)
    columns = DictVectorizer()
    matrix = columns.fit_transform({name: 1 for name in pair if seen[name] >= _LEAST_SIGHTINGS} for pair in pairs)
    fitted = LogisticRegression(C=_INVERSE_PENALTY, fit_intercept=False, max_iter=500).fit(matrix, answers)
    weights = zip(columns.feature_names_, fitted.coef_[0].tolist(), strict=True)
    return ScopeWeights(
        licence=LICENCE,
        source=SOURCE,
        cues=sorted(cue for cue, count in cues.items() if count >= _LEAST_SIGHTINGS),
        weights={name: round(weight, 2) for name, weight in weights if abs(weight) >= _SMALLEST_WEIGHT},
    )


def build(folder: Path, data: Path | None = None) -> None:
    rules, _ = read_rules(folder.glob("*.toml"))
    if data:
        model = Model(Options.of(layers="diseases,symptoms,procedures"))
        write_record(folder / SCOPE_WEIGHTS, learn_scopes(rules, found_in(model, data / "nubes/train")))
    credits = [f"{SCOPE_WEIGHTS}: learnt from {SOURCE}. {LICENCE}"] if (folder / SCOPE_WEIGHTS).exists() else []
    seal_part(folder, KIND, credits=credits)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
