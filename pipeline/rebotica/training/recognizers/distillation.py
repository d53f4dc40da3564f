"""Teachers label unlabelled text, for a small student to learn from."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rebotica.errors import ReboticaError
from rebotica.formats.files import write_text
from rebotica.progress import track
from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE, Viterbi
from rebotica.recognizers.words.neural import NeuralRecognizer
from rebotica.training.recognizers.words.examples import TrainingSentence

_SENTENCES_A_PART = 1000
# A sentence in which the first teacher's 'outside' always leads by this much is not shown to the others.
_SETTLED_MARGIN = 6.0


class Panel:
    """Teachers whose tag scores and transitions are averaged. The first should be the fastest."""

    def __init__(self, teachers: Sequence[object]) -> None:
        self.teachers = [teacher for teacher in teachers if isinstance(teacher, NeuralRecognizer)]
        if len(self.teachers) < len(teachers) or len({tuple(teacher.tags.tags) for teacher in self.teachers}) > 1:
            raise ReboticaError("Teachers must be networks with one tag scheme. Change 'teachers' in the recipe.")
        self.tags = self.teachers[0].tags
        transitions = [teacher.featurizer.vocabulary.transitions for teacher in self.teachers]
        self.viterbi = Viterbi(self.tags, np.mean(transitions, axis=0))

    def spans(self, examples: Sequence[TrainingSentence]) -> list[list[Span]]:
        first = self.teachers[0].score([example.tokens for example in examples])
        open_ = [
            row for row, scores in enumerate(first) if (scores[:, OUTSIDE] < scores[:, 1:].T + _SETTLED_MARGIN).any()
        ]
        others = [teacher.score([examples[row].tokens for row in open_]) for teacher in self.teachers[1:]]
        found: list[list[Span]] = [[] for _ in examples]
        for row, *scores in zip(open_, *others, strict=True):
            found[row] = self.tags.decode(self.viterbi(np.mean([first[row], *scores], axis=0)))
        return found

    def label(self, examples: Sequence[TrainingSentence], folder: Path) -> list[TrainingSentence]:
        """The examples with the teachers' spans. Each part is kept in `folder`, so a stopped run goes on."""
        labelled = []
        starts = range(0, len(examples), _SENTENCES_A_PART)
        for start in track(starts, "The teachers read the unlabelled text", len(starts)):
            part, path = examples[start : start + _SENTENCES_A_PART], folder / f"{start}.json"
            if not path.exists():
                write_text(path, json.dumps(self.spans(part)))
            for example, spans in zip(part, json.loads(path.read_bytes()), strict=True):
                labelled.append(example._replace(spans=[Span(*span) for span in spans]))
        return labelled
