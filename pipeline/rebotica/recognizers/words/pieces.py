"""Words as the subword pieces of a Hugging Face encoder."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from rebotica.document import Token
from rebotica.text.folding import CACHED_WORDS

if TYPE_CHECKING:
    from tokenizers import Tokenizer


class PieceEncoder:
    def __init__(self, tokenizer: "Tokenizer", limit: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # so that '[SEP]' in a note is read as plain text
        self.tokenizer = tokenizer
        self.limit = limit
        probe = tokenizer.encode("a")
        ordinary = [index for index, special in enumerate(probe.special_tokens_mask) if not special]
        self._before, self._after = probe.ids[: ordinary[0]], probe.ids[ordinary[-1] + 1 :]
        self._filler = probe.ids[ordinary[0]]
        self.room = limit - len(self._before) - len(self._after)
        self._pieces = lru_cache(CACHED_WORDS)(self._split)

    def __call__(self, rows: Sequence[Sequence[Token]]) -> dict[str, np.ndarray]:
        """Padded piece ids, and the position of each word's first piece. A row may have up to `room` words."""
        encoded = [self._row(row) for row in rows]
        pieces = np.zeros((len(rows), max(len(ids) for ids, _ in encoded)), np.int64)
        mask = np.zeros_like(pieces)
        firsts = np.zeros((len(rows), max(map(len, rows))), np.int64)
        for index, (ids, starts) in enumerate(encoded):
            pieces[index, : len(ids)] = ids
            mask[index, : len(ids)] = 1
            firsts[index, : len(starts)] = starts
        return {"pieces": pieces, "piece_mask": mask, "first_pieces": firsts}

    def _row(self, tokens: Sequence[Token]) -> tuple[list[int], list[int]]:
        split = [self._pieces(token.form if token.glued else f" {token.form}") for token in tokens]
        # If a row has too many pieces, its words lose their last pieces, so that no word is left out.
        longest = self.room if sum(map(len, split)) <= self.room else self.room // len(tokens)
        ids, starts = list(self._before), []
        for pieces in split:
            starts.append(len(ids))
            ids += pieces[:longest]
        return ids + self._after, starts

    def _split(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids or [self._filler]
