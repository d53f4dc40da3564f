"""A pretrained encoder with tag columns. It is too slow to ship, and teaches the column tagger."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.columns.layout import GAPS
from rebotica.recognizers.networks.columns import tag_layer
from rebotica.recognizers.networks.layers import Batch, load_encoder

# Word vectors are taken at this depth. Lower layers know little of meaning, and the last keep little but the tag.
_TELLING_DEPTH = 2 / 3
_INPUT_GAIN = 0.05


class EncoderColumns(nn.Module):
    """Takes rows of subword pieces, each with the form of its word. `ends` are the encoder's two marks of a row."""

    def __init__(
        self, settings: RecognizerSettings, shape: tuple[int, int], marks: Tensor, ends: tuple[int, int]
    ) -> None:
        super().__init__()
        self.encoder = load_encoder(settings.features.encoder, settings.features.encoder_layers, attention="sdpa")
        self.encoder.get_input_embeddings().requires_grad_(not settings.schedule.freeze_embeddings)
        self.shape, self.marks, self.ends = shape, marks, ends
        self.hide_lists = settings.augmentation.hide_lists
        size = self.encoder.config.hidden_size
        self.evidence = nn.Linear(marks.shape[1] + GAPS, size, bias=False)
        nn.init.zeros_(self.evidence.weight)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = tag_layer(size, *shape)

    def forward(self, batch: Batch) -> Mapping[str, Tensor]:
        marks = self.marks[batch["forms"]]
        if self.training:
            is_listed = torch.rand(len(self.marks), device=marks.device) >= self.hide_lists
            marks = marks * is_listed[batch["forms"], None]
        gaps = nn.functional.one_hot(batch["gaps"], GAPS).float()
        evidence = self.evidence(torch.cat([marks, gaps], dim=2)) * _INPUT_GAIN
        pieces = nn.functional.pad(batch["pieces"], (1, 1), value=self.ends[0])
        pieces[:, -1] = self.ends[1]
        inputs = self.encoder.get_input_embeddings()(pieces) + nn.functional.pad(evidence, (0, 0, 1, 1))
        layers = self.encoder(inputs_embeds=inputs, output_hidden_states=True).hidden_states
        scores = self.output(self.dropout(layers[-1][:, 1:-1])).unflatten(2, self.shape)
        return {"scores": scores, "states": layers[round(_TELLING_DEPTH * (len(layers) - 1))][:, 1:-1]}
