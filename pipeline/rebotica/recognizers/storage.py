"""A recognizer's files in a model folder."""

from pathlib import Path

from tokenizers import Tokenizer

from rebotica.errors import ReboticaError
from rebotica.formats.records import read_record
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.features import Featurizer, Vocabulary
from rebotica.recognizers.gazetteer import GazetteerRecognizer
from rebotica.recognizers.neural import NeuralRecognizer
from rebotica.recognizers.pieces import PieceEncoder
from rebotica.runtime import OnnxScorer

VOCABULARY = "recognizer.json"
NETWORK = "recognizer.onnx"
TOKENIZER = "tokenizer.json"
POS_TAGGER = "pos-tagger"


def load_recognizer(
    folder: Path, settings: RecognizerSettings, threads: int = 1
) -> NeuralRecognizer | GazetteerRecognizer:
    vocabulary = read_record(folder / VOCABULARY, Vocabulary)
    if settings.kind == "gazetteer":
        return GazetteerRecognizer(vocabulary.gazetteers())
    pieces = None
    if settings.features.encoder:
        try:
            pieces = PieceEncoder(Tokenizer.from_file(str(folder / TOKENIZER)), vocabulary.piece_limit)
        except Exception as error:  # the library raises nothing narrower
            raise ReboticaError(f"{folder / TOKENIZER}: missing or damaged. Copy the model folder again.") from error
    return NeuralRecognizer(Featurizer(settings, vocabulary, pieces), OnnxScorer(folder / NETWORK, threads))
