"""The spaCy component: `nlp.add_pipe("rebotica")` fills `doc.ents`, with each code in `kb_id_`, and span groups."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from rebotica.options import Options
from rebotica.pipeline import Pipeline

_DEFAULTS: dict[str, object] = {
    "model": None,
    "terminology": [],
    "semantic_tags": [],
    "gazetteer": None,
    "threshold": None,
    "layers": [],
    "facts": False,
    "medicines": None,
    "cues": [],
}


@Language.factory("rebotica", default_config=_DEFAULTS, assigns=["doc.ents", "doc.spans"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    terminology: str | list[str],
    semantic_tags: str | list[str],
    gazetteer: str | None,
    threshold: float | None,
    layers: str | list[str],
    facts: bool,
    medicines: str | None,
    cues: str | list[str],
) -> Callable[[Doc], Doc]:
    options = Options.of(model, terminology, semantic_tags, gazetteer, threshold, layers, facts, medicines, cues)
    return _Component(Pipeline(options), name, with_layers=bool(options.layers))


class _Component:
    """A mention that starts or ends inside a spaCy token is widened to it. `doc.spans[name]` holds every one."""

    def __init__(self, pipeline: Pipeline, name: str, with_layers: bool) -> None:
        self._pipeline, self._name = pipeline, name
        self._layers = pipeline.layers if with_layers else ()

    def __call__(self, doc: Doc) -> Doc:
        document = self._pipeline(doc.text)
        found = []
        for mention, row in zip(document.mentions, document.to_rows(), strict=True):
            span = doc.char_span(mention.start, mention.end, mention.label, mention.code or "", alignment_mode="expand")
            if span is not None:
                found.append((mention.layer, span, row))
        _add_group(doc, self._name, found)
        for layer in self._layers:
            _add_group(doc, layer, [entry for entry in found if entry[0] == layer])
        ours = filter_spans(doc.spans[self._name])
        taken = {token.i for span in ours for token in span}
        doc.set_ents([*ours, *(span for span in doc.ents if taken.isdisjoint(range(span.start, span.end)))])
        return doc


def _add_group(doc: Doc, name: str, found: Sequence[tuple[str, Span, dict[str, Any]]]) -> None:
    """The rows travel with the group, which needs no attribute registered on every Span of the process."""
    spans, rows = [span for _, span, _ in found], [row for _, _, row in found]
    doc.spans[name] = SpanGroup(doc, name=name, spans=spans, attrs={"rows": rows})
