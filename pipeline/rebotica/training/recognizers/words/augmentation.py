"""Changed copies of training sentences, so that a network learns more than the spellings that it has seen."""

from collections.abc import Mapping, Sequence
from random import Random

from rebotica.document import Token
from rebotica.recipes import Augmentation
from rebotica.recognizers.spans import Span
from rebotica.recognizers.words import features
from rebotica.text.folding import strip_accents
from rebotica.text.tokens import tokenize
from rebotica.training.recognizers.words.examples import TrainingSentence


def augment(
    example: TrainingSentence, shares: Augmentation, pool: Mapping[str, Sequence[str]], random: Random
) -> TrainingSentence:
    if example.spans and random.random() < shares.swap:
        example = swap_mentions(example, pool, random)
    for share, change in ((shares.capitals, str.upper), (shares.unaccented, strip_accents)):
        if random.random() < share:
            tokens = [token._replace(form=change(token.form)) for token in example.tokens]
            example = example._replace(tokens=tokens)
    return example


def swap_mentions(example: TrainingSentence, pool: Mapping[str, Sequence[str]], random: Random) -> TrainingSentence:
    """Put other expressions with the same label in the place of about half of the mentions."""
    tokens: list[Token] = []
    spans = []
    position = 0
    for first, stop, label in example.spans:
        tokens += example.tokens[position:first]
        mention, position = example.tokens[first:stop], stop
        touches_word = any(
            0 < edge < len(example.tokens)
            and example.tokens[edge].glued
            and (example.tokens[edge - 1].form + example.tokens[edge].form).isalnum()
            for edge in (first, stop)
        )
        if pool.get(label) and not touches_word and random.random() < 0.5:
            text = random.choice(pool[label])
            if mention[0].form.istitle() and len(mention[0].form) > 3:
                text = text[0].upper() + text[1:]
            new = [token._replace(pos=mention[0].pos) for token in tokenize(text)]
            mention = [new[0]._replace(glued=mention[0].glued), *new[1:]]
        spans.append(Span(len(tokens), len(tokens) + len(mention), label))
        tokens += mention
    return TrainingSentence(example.document, [*tokens, *example.tokens[position:]], spans)


def hide_mentions(passage: features.TaggerInput, spans: Sequence[Span], share: float, random: Random) -> None:
    """Make some mentions look new: on no list, and half of those in no vocabulary either."""
    for first, stop, _ in spans:
        if (draw := random.random()) < share:
            passage.columns[first:stop, features.FIRST_LIST :] = 0
            for index in range(first, stop):
                if draw < share / 2 and len(passage.tokens[index].form) > 2:
                    passage.columns[index, [features.WORD, features.VECTOR]] = 0
