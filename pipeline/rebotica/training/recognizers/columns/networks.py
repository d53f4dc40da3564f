"""Making a column tagger's networks, and what is kept of them: a student's files, and a teacher's labels."""

import copy
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from rebotica.formats.files import replacing
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.columns import layout
from rebotica.recognizers.columns.spellings import WordTables
from rebotica.recognizers.networks.column_teacher import EncoderColumns
from rebotica.recognizers.networks.columns import ColumnNetwork, ContextNetwork, GeneralWords, SpellingNetwork
from rebotica.recognizers.words.features import word_key
from rebotica.training.recognizers.columns.data import weights_of
from rebotica.training.recognizers.columns.pieces import PieceTable
from rebotica.training.recognizers.columns.stored_weights import read_stored_weights
from rebotica.training.recognizers.columns.stream import CERTAIN, DEV, Stream
from rebotica.training.recognizers.columns.trainer import ColumnTrainer
from rebotica.training.recognizers.export import export
from rebotica.training.recognizers.words import loop

_PROJECTION, _PROJECTED = "spelling.general.projection.weight", "spelling.general.weight"
_HIDDEN = "spelling.hidden.1.weight"
_VECTOR_SCALE = 0.4  # the standard deviation of the other features


def encoder_trainer(settings: RecognizerSettings, stream: Stream, tables: WordTables) -> ColumnTrainer:
    pieces = PieceTable(settings.features.encoder, stream.spellings)
    marks = torch.from_numpy(tables.list_marks(stream.spellings)).to(loop.device())
    return ColumnTrainer(settings, stream, EncoderColumns(settings, stream.shape, marks, pieces.ends), pieces)


def tagger_trainer(
    settings: RecognizerSettings,
    stream: Stream,
    tables: WordTables,
    counts: Mapping[str, int],
    vectors: np.ndarray | None,
    general: np.ndarray | None,
) -> ColumnTrainer:
    arrays = tables.features(stream.spellings)
    uses = np.array([counts.get(word_key(form), 0) for form in stream.spellings], np.float32)
    arrays["rarity"] = 4 / (4 + uses)
    features = {name: torch.from_numpy(values).to(loop.device()) for name, values in arrays.items()}
    spelling = SpellingNetwork(settings, len(tables.known), arrays["marks"].shape[1], vectors, general)
    network = ColumnNetwork(settings, spelling, ContextNetwork(settings, *stream.shape), features)
    return ColumnTrainer(settings, stream, network)


def save_tagger(trainer: ColumnTrainer, tables: WordTables, folder: Path) -> None:
    network, settings = trainer.network, trainer.settings
    assert isinstance(network, ColumnNetwork)
    # Only tables are rounded: int8 arithmetic would make each row's result depend on the rows read with it.
    sample = tables.features(["a", "bb", "ccc"])
    spelling = copy.deepcopy(network.spelling)
    if isinstance(spelling.general, GeneralWords):
        spelling.general = spelling.general.as_table()
    export(spelling, sample, folder / layout.SPELLING_NETWORK, settings.quantize, operators=["Gather"])
    sample = {"vectors": np.zeros((1, 5, settings.spelling_size), np.float32), "gaps": np.zeros((1, 5), np.int64)}
    export(network.context, sample, folder / layout.CONTEXT_NETWORK, quantize=False, lengths=layout.LENGTHS)
    tables.write(folder / layout.WORD_TABLES)
    # The export is rounded to int8, so the float weights are kept for further training.
    loop.save_weights(network.state_dict(), weights_of(folder))


def read_weights(folder: Path) -> dict[str, torch.Tensor]:
    """An earlier fit's float weights, or else the rounded ones of its stored networks."""
    if weights_of(folder).exists():
        return torch.load(weights_of(folder), map_location="cpu", weights_only=True)
    return read_stored_weights(folder)


def start_from(network: torch.nn.Module, weights: dict[str, torch.Tensor]) -> None:
    """A stored network has the projected general vectors, from which least squares gives the projection back.

    Release 2's has none. They then start without effect.
    """
    assert isinstance(network, ColumnNetwork)
    general, weights = network.spelling.general, dict(weights)
    if isinstance(general, GeneralWords) and _PROJECTION not in weights:
        if _PROJECTED in weights:
            weights[_PROJECTION] = torch.linalg.lstsq(general.vectors.cpu(), weights.pop(_PROJECTED)).solution.T
        else:
            weights[_PROJECTION] = general.projection.weight.detach()
            weights[_HIDDEN] = torch.nn.functional.pad(weights[_HIDDEN], (0, general.projection.out_features))
    network.load_state_dict(weights)


def save_lesson(trainer: ColumnTrainer, tables: WordTables, path: Path) -> None:
    """A teacher's chances for the tags of all the text and, if it has an encoder, its vector for each known word."""
    stream, device = trainer.stream, loop.device()
    word_of = tables.word_ids(stream.spellings)[stream.forms]
    word_of[stream.corpus_tokens[DEV]] = 0
    words = torch.from_numpy(word_of).to(device)
    chances, sums = torch.zeros(stream.text_length, *stream.shape, dtype=torch.uint8, device=device), None
    for tokens, outputs in trainer.read(slice(0, stream.text_length)):
        chances[tokens] = (outputs["scores"].softmax(dim=2) * CERTAIN).round().byte()
        if "states" in outputs:
            if sums is None:
                sums = torch.zeros(len(tables.known) + 1, outputs["states"].shape[1], device=device)
            sums.index_add_(0, words[tokens], outputs["states"])
    lesson = {"chances": chances.cpu().numpy()}
    if sums is not None:
        uses = torch.bincount(words[: stream.text_length], minlength=len(sums)).clamp(min=1)
        lesson["vectors"] = _principal_parts((sums / uses[:, None])[1:], trainer.settings.features.vector_size)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **lesson)


def _principal_parts(vectors: torch.Tensor, size: int) -> np.ndarray:
    """Reduce the vectors by PCA, with the largest directions damped, and put zeros first for unknown words."""
    centred = (vectors - vectors.mean(dim=0)).cpu()
    variances, directions = torch.linalg.eigh(centred.T @ centred)
    reduced = centred @ directions[:, -size:] / variances[-size:].clamp(min=1e-6) ** 0.25
    scaled = reduced * _VECTOR_SCALE / reduced.std().clamp(min=1e-6)
    return torch.nn.functional.pad(scaled, (0, 0, 1, 0)).half().numpy()
