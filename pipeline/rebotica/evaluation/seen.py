"""The spellings or, for indexing, the codes that training had."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from rebotica.evaluation.analysis import spelling_of
from rebotica.evaluation.scores import Track, as_set
from rebotica.formats.corpus import read_corpus
from rebotica.formats.records import read_record
from rebotica.linking.terms import stored
from rebotica.manifest import open_model
from rebotica.parts import Part

# It takes the layers that are scored, so that no other layer's linker has to be read.
Seen = Callable[[Collection[str]], frozenset[str]]


def seen_in_corpus(corpus: Path, track: Track) -> Seen:
    mentions = [mention for document in read_corpus(corpus, "train") for mention in document.mentions]
    seen = _seen(((mention.text, mention.code or "") for mention in mentions), track)
    return lambda layers: seen


def seen_by_model(model: Path, track: Track) -> Seen:
    folder = open_model(model)
    manifest = folder.manifest

    def seen(layers: Collection[str]) -> frozenset[str]:
        names = [name for name in manifest.layers if name in layers] or manifest.default_layers
        linkers = [folder.part(manifest.layers[name].linker) for name in names]
        return _seen((mention for linker in linkers for mention in _learnt_by(linker)), track)

    return seen


def _learnt_by(linker: Part) -> list[tuple[str, str]]:
    if linker.kind == stored.KIND:
        senses = read_record(linker.folder / stored.LINKER_FILE, stored.StoredLinker).senses
        return [(sense.text, sense.code) for sense in senses]
    if linker.kind == "clinical-concepts":
        from rebotica.linking.clinical.storage import seen_in_training

        return seen_in_training(linker)
    raise linker.unknown_kind()


def _seen(mentions: Iterable[tuple[str, str]], track: Track) -> frozenset[str]:
    return frozenset(as_set(code) if track == Track.INDEXING else spelling_of(text) for text, code in mentions)
