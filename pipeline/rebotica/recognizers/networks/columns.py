"""The column tagger's two networks: one that reads a spelling, and one that reads the spellings' vectors in order."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.columns.layout import GAPS
from rebotica.recognizers.columns.spellings import NGRAM_BUCKETS
from rebotica.recognizers.networks.layers import Batch, CharacterCnn, LearntWords, embedding
from rebotica.recognizers.tags import OUTSIDE

_OUTSIDE_PRIOR = 4.0
_NO_HINT = -5.0
_SPELLING_HIDDEN = 384
_HINT_HIDDEN = 64


def tag_layer(size: int, columns: int, tags: int) -> nn.Linear:
    layer = nn.Linear(size, columns * tags)
    layer.bias.data.view(columns, tags)[:, OUTSIDE] = _OUTSIDE_PRIOR
    return layer


class GeneralWords(nn.Module):
    """Fixed vectors of general language, through a learnt projection. So a word that training never met has a use."""

    def __init__(self, vectors: np.ndarray, size: int) -> None:
        super().__init__()
        self.vectors: Tensor
        self.register_buffer("vectors", torch.from_numpy(vectors), persistent=False)
        self.projection = nn.Linear(vectors.shape[1], size, bias=False)

    def forward(self, ids: Tensor) -> Tensor:
        return self.projection(self.vectors[ids])

    def as_table(self) -> nn.Embedding:
        """The same outputs from a much smaller table, for export."""
        return nn.Embedding.from_pretrained(self.projection(self.vectors).detach())


class SpellingNetwork(nn.Module):
    """Gives each spelling's vector, followed by the log-odds with which it hints at a mention in its sentence."""

    def __init__(
        self,
        settings: RecognizerSettings,
        words: int,
        marks: int,
        vectors: np.ndarray | None,
        general: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        sizes = settings.features
        self.characters = CharacterCnn(sizes.characters, sizes.character_filters)
        self.ngrams = LearntWords(NGRAM_BUCKETS - 1, sizes.affixes)
        self.words = LearntWords(words, sizes.words if vectors is None else vectors.shape[1])
        if vectors is not None:
            self.words.start_from(torch.from_numpy(vectors))
        self.marks = nn.Linear(marks, sizes.lists)
        nn.init.normal_(self.marks.weight, std=0.5)
        joined = self.characters.size + sizes.affixes + self.words.table.embedding_dim + sizes.lists
        self.general: nn.Module | None = None
        if general is not None:
            self.general = GeneralWords(general, sizes.general_size)
            joined += sizes.general_size
        self.hidden = nn.Sequential(nn.Dropout(settings.dropout / 2), nn.Linear(joined, _SPELLING_HIDDEN), nn.ReLU())
        self.vector = nn.Linear(_SPELLING_HIDDEN, settings.spelling_size)
        self.norm = nn.LayerNorm(settings.spelling_size, elementwise_affine=False)
        self.hint = nn.Sequential(
            nn.Linear(settings.spelling_size, _HINT_HIDDEN), nn.ReLU(), nn.Linear(_HINT_HIDDEN, 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        counts = (batch["ngrams"] > 0).float().sum(dim=1, keepdim=True).clamp(min=1)
        ngrams = self.ngrams(batch["ngrams"]).sum(dim=1) / counts.sqrt()
        parts = [self.characters(batch["characters"]), ngrams, self.words(batch["words"]), self.marks(batch["marks"])]
        if self.general:
            parts.append(self.general(batch["general"]))
        vectors = self.norm(self.vector(self.hidden(torch.cat(parts, dim=1))))
        return torch.cat([vectors, self.hint(vectors.detach()) + _NO_HINT], dim=1)


class ContextNetwork(nn.Module):
    """Gives scores as rows by tokens by columns by tags."""

    def __init__(self, settings: RecognizerSettings, columns: int, tags: int) -> None:
        super().__init__()
        self.shape = (columns, tags)
        self.gaps = embedding(GAPS, settings.spelling_size)
        self.gaps.weight.data *= 4  # the scale of the vectors that they are added to
        self.narrowing, self.recurrent = nn.ModuleList(), nn.ModuleList()
        size = settings.spelling_size
        for depth in range(settings.recurrent_layers):
            # Most of a later layer's cost is in reading its input, which a bottleneck makes narrower.
            narrow = settings.bottleneck if depth else 0
            self.narrowing.append(nn.Linear(size, narrow, bias=False) if narrow else nn.Identity())
            self.recurrent.append(nn.LSTM(narrow or size, settings.hidden, batch_first=True, bidirectional=True))
            size = 2 * settings.hidden
        self.output = tag_layer(size, columns, tags)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, batch: Batch) -> Tensor:
        states = batch["vectors"] + self.gaps(batch["gaps"])
        for depth, (narrow, layer) in enumerate(zip(self.narrowing, self.recurrent, strict=True)):
            read = layer(narrow(self.dropout(states)))[0]
            states = states + read if depth else read
        scores = self.output(self.dropout(states))
        return scores.reshape(scores.shape[0], scores.shape[1], *self.shape)


class ColumnNetwork(nn.Module):
    """Both networks, for training. A batch's `forms` point into the features of all the spellings to be learnt from."""

    def __init__(
        self, settings: RecognizerSettings, spelling: SpellingNetwork, context: ContextNetwork, features: Batch
    ) -> None:
        super().__init__()
        self.spelling, self.context, self.features = spelling, context, features
        self.word_dropout, self.hide_lists = settings.word_dropout, settings.augmentation.hide_lists

    def forward(self, batch: Batch) -> Mapping[str, Tensor]:
        forms, places = batch["forms"].unique(return_inverse=True)
        features = {name: table[forms] for name, table in self.features.items()}
        outputs = nn.functional.embedding(places, self.spelling(self._blurred(features) if self.training else features))
        scores = self.context({"vectors": outputs[:, :, :-1], "gaps": batch["gaps"]})
        return {"scores": scores, "hints": outputs[:, :, -1]}

    def _blurred(self, features: Batch) -> Batch:
        """Make some spellings look new, the rare ones most often, by hiding their vectors, lists or n-grams."""
        ngrams, rarity = features["ngrams"], features["rarity"]
        is_unknown = torch.rand_like(rarity) < self.word_dropout * (1 + 4 * rarity)
        is_unlisted = torch.rand_like(rarity) < self.hide_lists
        unmet_share = self.word_dropout * (1 + 2 * is_unknown[:, None])
        is_unmet = (torch.rand(ngrams.shape, device=ngrams.device) < unmet_share) & (ngrams > 0)
        return features | {
            "words": features["words"] * ~is_unknown,
            "general": features["general"] * (torch.rand_like(rarity) >= self.word_dropout),
            "marks": features["marks"] * ~is_unlisted[:, None],
            "ngrams": torch.where(is_unmet, torch.randint_like(ngrams, 1, NGRAM_BUCKETS), ngrams),
        }
