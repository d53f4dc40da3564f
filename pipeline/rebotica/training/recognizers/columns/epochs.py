"""Drawing an epoch's text from the stream, with other names and other cases than those that it was written in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rebotica.recipes import Augmentation
from rebotica.recognizers.columns.layout import GLUED, SENTENCE_START, ranges
from rebotica.recognizers.tags import OUTSIDE
from rebotica.training.recognizers.columns.stream import CERTAIN, Stream

_SURE = 0.8 * CERTAIN
_LISTED_SHARE = 0.6
_NAME_CASE_SHARE = 0.1


class Text(NamedTuple):
    """For each token: its number in the stream, its form's number, and what stands before it."""

    tokens: np.ndarray
    forms: np.ndarray
    gaps: np.ndarray


class Epochs:
    """`repeats` says how often each corpus is read in an epoch. A fraction is a share of its sentences."""

    def __init__(self, stream: Stream, repeats: Sequence[float], empty_share: float, shares: Augmentation) -> None:
        self.stream, self.repeats, self.empty_share, self.shares = stream, repeats, empty_share, shares
        text = stream.targets[: stream.text_length]
        is_known = text.max(axis=2) > 0
        is_inside = (is_known & (text[:, :, OUTSIDE] < _SURE)).any(axis=1)
        self._has_mention = np.logical_or.reduceat(is_inside, stream.firsts)
        self._is_taught = np.any(is_known[stream.firsts], axis=1)
        self._is_word = np.array([form[0].isalnum() for form in stream.spellings])
        self._label_at = np.full(stream.text_length, -1)
        self._stop_at = np.zeros(stream.text_length, np.int64)
        self._pools = [self._pool(number, label) for number, label in enumerate(stream.names)] if shares.swap else []

    def draw(self, random: np.random.Generator) -> Text:
        stream, sentences = self.stream, self._sentences(random)
        text = self._swapped(stream.tokens_of(sentences), random)
        sentence_of = np.cumsum(text.gaps >= SENTENCE_START)
        forms = text.forms.copy()
        in_capitals = (random.random(len(sentences) + 1) < self.shares.capitals)[sentence_of]
        forms[in_capitals] = stream.upper[stream.forms[text.tokens[in_capitals]]]
        return Text(text.tokens, forms, text.gaps)

    def _sentences(self, random: np.random.Generator) -> np.ndarray:
        repeats, drawn = np.array(self.repeats)[self.stream.corpus_of], []
        for done in range(int(np.ceil(max(self.repeats)))):
            is_read = random.random(len(repeats)) < repeats - done
            is_worth_it = self._has_mention | (random.random(len(repeats)) < self.empty_share)
            drawn.append(np.flatnonzero(is_read & is_worth_it & self._is_taught))
        return np.concatenate(drawn)

    def _swapped(self, tokens: np.ndarray, random: np.random.Generator) -> Text:
        """Replace some mentions by other names. A mention's first token becomes the name, and the rest is dropped."""
        stream = self.stream
        firsts, stops = tokens.copy(), tokens + 1
        is_swapped = (self._label_at[tokens] >= 0) & (random.random(len(tokens)) < self.shares.swap)
        places = np.flatnonzero(is_swapped)
        gone = ranges(places + 1, places + self._stop_at[tokens[places]] - tokens[places])
        stops[gone] = firsts[gone]
        for number, (bounds, chances) in enumerate(self._pools):
            own = places[self._label_at[tokens[places]] == number]
            if len(own):
                firsts[own], stops[own] = bounds[random.choice(len(bounds), len(own), p=chances)].T
        drawn, lengths = ranges(firsts, stops), stops - firsts
        forms, gaps = stream.forms[drawn], stream.gaps[drawn]
        name_firsts = (lengths.cumsum() - lengths)[places]
        gaps[name_firsts] = stream.gaps[tokens[places]]
        cases = random.random(len(places)) / _NAME_CASE_SHARE
        for table, is_chosen in ((stream.upper, cases < 1), (stream.lower, (cases >= 1) & (cases < 3))):
            changed = ranges(name_firsts[is_chosen], name_firsts[is_chosen] + lengths[places][is_chosen])
            forms[changed] = table[forms[changed]]
        opens_sentence = gaps[name_firsts] >= SENTENCE_START
        titled = name_firsts[(cases >= 3) & (opens_sentence | (cases < 4))]
        forms[titled] = stream.title[forms[titled]]
        return Text(drawn, forms, gaps)

    def _pool(self, number: int, label: str) -> tuple[np.ndarray, np.ndarray]:
        """The names that may stand for a label's mentions, and the chance of each. Also marks those mentions."""
        stream, mentions = self.stream, self._free_mentions(label)
        self._label_at[mentions[:, 0]] = number
        self._stop_at[mentions[:, 0]] = mentions[:, 1]
        by_spelling = {stream.lower[stream.forms[first:stop]].tobytes(): (first, stop) for first, stop in mentions}
        met = np.array(list(by_spelling.values()), np.int64).reshape(-1, 2)
        # A list that is a hundred times as long is drawn from only ten times as often.
        lists = stream.names[label]
        weights = np.sqrt([len(names) for names in lists])
        shares = [1 - _LISTED_SHARE, *(_LISTED_SHARE * weights / weights.sum())]
        sizes = np.array([len(names) for names in (met, *lists)])
        chances = np.repeat(shares / sizes.clip(min=1), sizes)
        return np.concatenate([met, *lists]), chances / (chances.sum() or 1)

    def _free_mentions(self, label: str) -> np.ndarray:
        """The mentions that can be swapped: sure ones, of the corpora in use, that lie inside no word or mention."""
        stream = self.stream
        column = next(index for index, labels in enumerate(stream.columns) if label in labels)
        targets = stream.targets[: stream.text_length]
        tags = targets.argmax(axis=2)
        is_sure = targets[:, column].max(axis=1) >= _SURE
        spans = [span for span in stream.tag_sets[column].decode(tags[:, column] * is_sure) if span.label == label]
        firsts, stops = np.array([span[:2] for span in spans], np.int64).reshape(-1, 2).T
        is_free = np.ones(len(spans), bool)
        for other, tag_set in enumerate(stream.tag_sets):
            positions = np.array([position for position, _ in tag_set.tags] + ["O"] * stream.shape[1])
            is_free &= np.isin(positions[tags[firsts, other]], list("OBS"))
            is_free &= np.isin(positions[tags[stops - 1, other]], list("OES"))
        is_word = self._is_word[stream.forms]
        continues_word = np.append((stream.gaps == GLUED) & is_word & np.roll(is_word, 1), False)
        sentences = stream.firsts.searchsorted(firsts, side="right") - 1
        is_free &= ~continues_word[firsts] & ~continues_word[stops] & (stops <= stream.stops[sentences])
        is_free &= np.array(self.repeats)[stream.corpus_of[sentences]] > 0
        return np.stack([firsts, stops], axis=1)[is_free]
