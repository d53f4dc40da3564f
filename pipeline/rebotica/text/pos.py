"""Parts of speech and lemmas from a spaCy pipeline, run on our own tokens."""

from dataclasses import replace
from pathlib import Path

from rebotica.document import Document
from rebotica.errors import ReboticaError, require

UNIVERSAL_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
_TOKENS_AT_ONCE = 5000


class PosTagger:
    """The stage that fills `Token.pos` and `Token.lemma`. It needs tokens."""

    def __init__(self, pipeline: str | Path) -> None:
        require("spacy", "spacy")
        import spacy

        try:
            self.nlp = spacy.load(pipeline, exclude=["ner", "parser"])
        except (OSError, ValueError) as error:
            raise ReboticaError(
                f"{pipeline}: not an installed spaCy pipeline, nor a folder that holds one. Install it, or make one "
                f"with: rebotica train pos-tagger --train TREEBANK --out {pipeline}"
            ) from error

    def __call__(self, document: Document) -> Document:
        from spacy.tokens import Doc

        tagged = []
        for first in range(0, len(document.tokens), _TOKENS_AT_ONCE):
            tokens = document.tokens[first : first + _TOKENS_AT_ONCE]
            analysed = self.nlp(Doc(self.nlp.vocab, words=[token.form for token in tokens]))
            for token, word in zip(tokens, analysed, strict=True):
                tagged.append(token._replace(pos=word.pos_, lemma=word.lemma_))
        return replace(document, tokens=tuple(tagged))
