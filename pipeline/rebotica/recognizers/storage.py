"""A recognizer's files in a model folder."""

from rebotica.errors import ReboticaError
from rebotica.formats.records import read_record
from rebotica.layers import Recognizer
from rebotica.parts import Part
from rebotica.recognizers.columns.layout import KIND as COLUMN_TAGGER
from rebotica.recognizers.columns.recognizer import ColumnRecognizer
from rebotica.recognizers.lists.gazetteer import GazetteerRecognizer
from rebotica.recognizers.words.features import FeatureLayout, Featurizer, TaggerVocabulary
from rebotica.recognizers.words.neural import NeuralRecognizer, Scorer
from rebotica.recognizers.words.pieces import PieceEncoder
from rebotica.recognizers.words.rpcn import RpcnFeaturizer, RpcnRecognizer
from rebotica.runtime import OnnxScorer

VOCABULARY = "recognizer.json"
NETWORK = "recognizer.onnx"
TOKENIZER = "tokenizer.json"


def load_recognizer(part: Part) -> Recognizer:
    if part.kind == COLUMN_TAGGER:
        return ColumnRecognizer(part)
    if part.kind not in ("word-tagger", "multichannel", "rpcn", "gazetteer"):
        raise part.unknown_kind()
    vocabulary = read_record(part.folder / VOCABULARY, TaggerVocabulary)
    if part.kind == "gazetteer":
        return GazetteerRecognizer(vocabulary.gazetteers())
    layout = part.settings(FeatureLayout)
    pieces = _load_pieces(part, vocabulary.piece_limit) if layout.encoder else None
    return recognizer_for(featurizer_for(part.kind, layout, vocabulary, pieces), OnnxScorer(part.folder / NETWORK))


def featurizer_for(
    kind: str, layout: FeatureLayout, vocabulary: TaggerVocabulary, pieces: PieceEncoder | None
) -> Featurizer:
    return (RpcnFeaturizer if kind == "rpcn" else Featurizer)(layout, vocabulary, pieces)


def recognizer_for(featurizer: Featurizer, scorer: Scorer) -> NeuralRecognizer:
    return (RpcnRecognizer if isinstance(featurizer, RpcnFeaturizer) else NeuralRecognizer)(featurizer, scorer)


def _load_pieces(part: Part, limit: int) -> PieceEncoder:
    from tokenizers import Tokenizer

    try:
        return PieceEncoder(Tokenizer.from_file(str(part.folder / TOKENIZER)), limit)
    except Exception as error:  # the library raises nothing narrower
        raise ReboticaError(f"{part.folder / TOKENIZER}: missing or damaged. Copy the model folder again.") from error
