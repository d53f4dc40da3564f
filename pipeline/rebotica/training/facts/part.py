"""Builds the part `facts`. Usage: python -m rebotica.training.facts.part FOLDER [DATA]

It seals FOLDER after its rules have changed. With DATA, it first learns the scopes again from DATA/nubes/train.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rebotica.facts.findings import Wording, candidates
from rebotica.facts.learnt_scopes import ScopeWeights, cue_words, features, is_learnt
from rebotica.facts.rules import Rules
from rebotica.facts.storage import KIND, SCOPE_WEIGHTS, read_rules
from rebotica.formats.records import write_record
from rebotica.parts import seal_part
from rebotica.training.facts.nubes import Labelled, LikelyMentions, read_nubes, status_at

SOURCE = "NUBes (Lima-López, Perez, Cuadros and Rigau, 2020), samples 1 to 7"
LICENCE = "CC BY-SA 3.0 ES"
_LEAST_SIGHTINGS = 3
_INVERSE_PENALTY = 0.1
_SMALLEST_WEIGHT = 0.02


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
        mark = LikelyMentions(data / "clinical/train")
        sentences = ((mark(document), scopes) for document, scopes in read_nubes(data / "nubes/train"))
        write_record(folder / SCOPE_WEIGHTS, learn_scopes(rules, sentences))
    credits = [f"{SCOPE_WEIGHTS}: learnt from {SOURCE}. {LICENCE}"] if (folder / SCOPE_WEIGHTS).exists() else []
    seal_part(folder, KIND, credits=credits)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
