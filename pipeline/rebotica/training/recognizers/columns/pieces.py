"""A text as the subword pieces of a teacher's encoder."""

from collections.abc import Sequence

import numpy as np

from rebotica.recognizers.columns.layout import GLUED, ranges
from rebotica.training.recognizers.columns.epochs import Text
from rebotica.training.recognizers.words.vocabulary import piece_encoder

_MOST_PIECES_A_WORD = 10
# A sign put before a form, so that the form is not split as the start of a word.
_GLUE = "|"


class PieceTable:
    """The pieces of each spelling, as it stands after a space and as it stands glued to the token before it."""

    def __init__(self, encoder: str, spellings: Sequence[str]) -> None:
        pieces = piece_encoder(encoder)
        self.room = pieces.room
        opening, filler, *_, closing = pieces.tokenizer.encode("a").ids
        self.ends = (opening, closing)
        texts = [prefix + form for form in spellings for prefix in (" ", _GLUE)]
        split = []
        for text, encoded in zip(texts, pieces.tokenizer.encode_batch(texts, add_special_tokens=False), strict=True):
            skipped = len(_GLUE) if text.startswith(_GLUE) else 0
            own = [piece for piece, (_, end) in zip(encoded.ids, encoded.offsets, strict=True) if end > skipped]
            split.append(own[:_MOST_PIECES_A_WORD] or [filler])
        self._lengths = np.array(list(map(len, split)))
        self._firsts = self._lengths.cumsum() - self._lengths
        self._pieces = np.array([piece for own in split for piece in own])

    def split(self, text: Text) -> dict[str, np.ndarray]:
        """An entry for each piece. Only a token's first piece is tagged: the others have the token number -1."""
        entries = 2 * text.forms + (text.gaps == GLUED)
        firsts, lengths = self._firsts[entries], self._lengths[entries]
        tokens, gaps = np.full(lengths.sum(), -1), np.full(lengths.sum(), GLUED)
        heads = lengths.cumsum() - lengths
        tokens[heads], gaps[heads] = text.tokens, text.gaps
        pieces = self._pieces[ranges(firsts, firsts + lengths)]
        return {"tokens": tokens, "forms": np.repeat(text.forms, lengths), "gaps": gaps, "pieces": pieces}
