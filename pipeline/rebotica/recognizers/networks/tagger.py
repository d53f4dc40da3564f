"""Any network under an output layer and a CRF for each corpus."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from rebotica.errors import ReboticaError
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.networks.layers import Batch, real_positions
from rebotica.recognizers.networks.multichannel import MultichannelNetwork
from rebotica.recognizers.networks.rpcn import RpcnNetwork
from rebotica.recognizers.networks.word_tagger import WordTaggerNetwork
from rebotica.recognizers.tags import OUTSIDE, TagSet
from rebotica.recognizers.words.features import Featurizer

_NETWORKS = {"word-tagger": WordTaggerNetwork, "rpcn": RpcnNetwork, "multichannel": MultichannelNetwork}
_OUTSIDE_PRIOR = 4.0


class Tagger(nn.Module):
    """Corpus 0 is the main one: only its output layer is exported."""

    network: Any
    outputs: Any
    crfs: Any

    def __init__(
        self,
        settings: RecognizerSettings,
        featurizer: Featurizer,
        vectors: np.ndarray | None,
        tag_sets: Sequence[TagSet],
    ) -> None:
        super().__init__()
        self.network = _NETWORKS[settings.kind](
            settings, featurizer, None if vectors is None else torch.from_numpy(vectors)
        )
        if not self.network.size:
            raise ReboticaError("The recipe switches every feature off. Set one under [recognizer.features].")
        self.outputs = nn.ModuleList(nn.Linear(self.network.size, len(tags)) for tags in tag_sets)
        self.crfs = nn.ModuleList(CRF(len(tags), batch_first=True) for tags in tag_sets if settings.crf)
        for output in self.outputs:
            output.bias.data[OUTSIDE] = _OUTSIDE_PRIOR
        for crf in self.crfs:
            # The decoder treats a sentence's edges as outside tags, so they get no scores of their own.
            crf.start_transitions.requires_grad_(False).zero_()
            crf.end_transitions.requires_grad_(False).zero_()

    def forward(self, batch: Batch, corpus: int = 0) -> Tensor:
        return self.outputs[corpus](self.network(batch)).float()

    def loss(self, scores: Tensor, tags: Tensor, lengths: Tensor, corpus: int) -> Tensor:
        """The negative log-likelihood of a batch."""
        mask = real_positions(lengths, tags)
        if not self.crfs:
            return nn.functional.cross_entropy(scores[mask], tags[mask], reduction="sum")
        return -self.crfs[corpus](scores, tags, mask, reduction="sum")

    def transitions(self) -> list[list[float]]:
        tags = self.outputs[0].out_features
        return (self.crfs[0].transitions if self.crfs else torch.zeros(tags, tags)).tolist()
