"""The network of Xiong et al.: an encoder's word vectors joined with character, POS and shape vectors."""

import torch
from torch import Tensor, nn

from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.networks.layers import (
    Batch,
    Bidirectional,
    CharacterCnn,
    LearntWords,
    embedding,
    load_encoder,
    pick,
)
from rebotica.recognizers.words import features
from rebotica.text.pos import UNIVERSAL_TAGS

_AFFIXES_A_WORD = 5
_SPACINGS, _SPACING_SIZE = 4, 4


class WordTaggerNetwork(nn.Module):
    """Every feature has a switch, the encoder too: without it, and with recurrent layers, this is the small student."""

    def __init__(self, settings: RecognizerSettings, featurizer: features.Featurizer, vectors: Tensor | None) -> None:
        super().__init__()
        sizes = settings.features
        self.encoder = load_encoder(sizes.encoder, sizes.encoder_layers) if sizes.encoder else None
        self.size = self.encoder.config.hidden_size if self.encoder else 0
        # Tables for the arrays that are given once a form, and for the columns that are given for each token.
        self.by_form = nn.ModuleDict()
        self.by_column = nn.ModuleDict()
        if sizes.characters:
            self.by_form["characters"] = characters = CharacterCnn(sizes.characters, sizes.character_filters)
            self.size += characters.size
        if sizes.affixes:
            self.by_form["affixes"] = LearntWords(features.AFFIXES, sizes.affixes, settings.word_dropout)
            self.size += sizes.affixes * _AFFIXES_A_WORD
        if sizes.shape:
            self.by_form["shapes"] = embedding(features.SHAPES, sizes.shape)
            self.size += sizes.shape
            self._add(features.SPACING, embedding(_SPACINGS, _SPACING_SIZE), _SPACING_SIZE)
        if sizes.words:
            words = LearntWords(len(featurizer.vocabulary.words), sizes.words, settings.word_dropout)
            self._add(features.WORD, words, sizes.words)
        if vectors is not None:
            self._add(features.VECTOR, nn.Embedding.from_pretrained(vectors), vectors.shape[1])
        if sizes.pos:
            self._add(features.POS, embedding(len(UNIVERSAL_TAGS) + 1, sizes.pos), sizes.pos)
        for index in range(len(featurizer.gazetteers)):
            self._add(features.FIRST_LIST + index, embedding(len(featurizer.list_tags), sizes.lists), sizes.lists)
        self.recurrent = nn.ModuleList()
        for _ in range(settings.recurrent_layers):
            self.recurrent.append(Bidirectional(nn.LSTM, self.size, settings.hidden))
            self.size = 2 * settings.hidden
        self.dropout = nn.Dropout(settings.dropout)

    def _add(self, column: int, table: nn.Module, size: int) -> None:
        self.by_column[str(column)] = table
        self.size += size

    def forward(self, batch: Batch) -> Tensor:
        parts = [table(batch["columns"][:, :, int(column)]) for column, table in self.by_column.items()]
        if len(self.by_form):
            spellings = torch.cat([table(batch[name]).flatten(1) for name, table in self.by_form.items()], dim=1)
            parts.append(nn.functional.embedding(batch["forms"], spellings))
        if self.encoder is not None:
            encoded = self.encoder(input_ids=batch["pieces"], attention_mask=batch["piece_mask"]).last_hidden_state
            parts.append(pick(encoded, batch["first_pieces"]))
        states = self.dropout(torch.cat(parts, dim=2))
        for layer in self.recurrent:
            states = self.dropout(torch.cat(layer(states, batch["lengths"]), dim=2))
        return states
