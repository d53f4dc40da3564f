"""The spaCy component: `nlp.add_pipe("rebotica")` fills `doc.ents`, with each code in `kb_id_`."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from rebotica.model import Options
from rebotica.pipeline import Pipeline

_DEFAULTS: dict[str, object] = {
    "model": None,
    "terminology": [],
    "semantic_tags": [],
    "gazetteer": None,
    "threshold": None,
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
) -> Callable[[Doc], Doc]:
    return _Component(Options.of(model, terminology, semantic_tags, gazetteer, threshold), name)


class _Component:
    """A mention that starts or ends inside a spaCy token is widened to it. `doc.spans[name]` holds every one."""

    def __init__(self, options: Options, name: str) -> None:
        self._options, self._name = options, name
        self._pipeline = Pipeline(options)

    def __reduce__(self) -> tuple[type, tuple[Options, str]]:
        return type(self), (self._options, self._name)  # for nlp.pipe with several processes

    def __call__(self, doc: Doc) -> Doc:
        spans = (
            doc.char_span(mention.start, mention.end, mention.label, mention.code or "", alignment_mode="expand")
            for mention in self._pipeline(doc.text).mentions
        )
        doc.spans[self._name] = found = [span for span in spans if span is not None]
        ours = filter_spans(found)
        taken = {token.i for span in ours for token in span}
        doc.set_ents([*ours, *(span for span in doc.ents if taken.isdisjoint(range(span.start, span.end)))])
        return doc
