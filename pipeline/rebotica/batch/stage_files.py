"""Each stage's result as brat, and the early stages read back from it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import pairwise
from typing import TYPE_CHECKING

from rebotica.document import Abbreviation, Concept, Document, Mention, Sentence
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.scheme import Scheme
from rebotica.stage import Fills
from rebotica.text.sentences import segment
from rebotica.text.shapes import shape
from rebotica.text.tokens import tokens_at

if TYPE_CHECKING:
    from rebotica.model import Model

FOLDERS = ("1-sentences", "2-tokens", "3-abbreviations", "4-mentions", "5-candidates", "6-links")
SECTIONS, FACTS = "7-sections", "8-facts"
SENTENCE, TOKEN, LONG_FORM, HEADING, CLAUSE = "Sentence", "Token", "LongForm", "Heading", "Clause"
_LABELS = {FOLDERS[0]: [SENTENCE], FOLDERS[1]: [SENTENCE, TOKEN], FOLDERS[2]: [LONG_FORM], SECTIONS: [HEADING, CLAUSE]}


class Resume(StrEnum):
    SENTENCES = "sentences"
    TOKENS = "tokens"
    ABBREVIATIONS = "abbreviations"

    @property
    def gives(self) -> tuple[Fills, ...]:
        """What the stage's files settle, so that no stage works it out again."""
        return (Fills.TOKENS, Fills.ABBREVIATIONS) if self == Resume.ABBREVIATIONS else (Fills.TOKENS,)


def folders_of(with_facts: bool) -> tuple[str, ...]:
    return (*FOLDERS, SECTIONS, FACTS) if with_facts else FOLDERS


def scheme_of(folder: str, model: "Model") -> Scheme:
    """The types of a stage's folder or, for any other name, of the result."""
    if folder in _LABELS:
        return Scheme(set(_LABELS[folder]), may_overlap=folder == SECTIONS)
    scheme = Scheme(set(model.labels), may_overlap=len(model.layers.chosen) > 1)
    if model.options.facts and folder not in FOLDERS:
        scheme.add_facts()
    return scheme


def format_stages(document: Document, overlaps: Sequence[Mention], with_facts: bool) -> dict[str, str]:
    """The .ann text for each folder, from a document that has been through every stage."""
    tokens = document.tokens
    sentences = [(Mention(tokens[a].start, tokens[b - 1].end, SENTENCE, ""), "") for a, b in document.sentences]
    words = [
        (Mention(t.start, t.end, TOKEN, ""), _facts(shape=shape(t.form), pos=t.pos, lemma=t.lemma)) for t in tokens
    ]
    long_forms = [(Mention(a.start, a.end, LONG_FORM, ""), a.short_form) for a in document.abbreviations]
    mentions = [(mention, "") for mention in document.mentions]
    displaced = [(mention, "displaced by a longer match") for mention in overlaps]
    candidates = [(m, _ranking([*filter(None, [m.concept]), *m.candidates])) for m in document.mentions]
    links = [(mention, mention.code or "") for mention in document.mentions]
    contents = (sentences, sentences + words, long_forms, mentions, candidates + displaced, links)
    files = {folder: brat.format_noted(document.text, noted) for folder, noted in zip(FOLDERS, contents, strict=True)}
    return files | _format_facts(document) if with_facts else files


def _format_facts(document: Document) -> dict[str, str]:
    headed = (section for section in document.sections if section.start < section.heading_end)
    headings = [(Mention(s.start, s.heading_end, HEADING, ""), f"{s.kind}, up to {s.end}") for s in headed]
    clauses = [(Mention(start, end, CLAUSE, ""), "") for start, end in document.clauses if start < end]
    return {
        SECTIONS: brat.format_noted(document.text, headings + clauses),
        FACTS: brat.format_ann(document.text, document.mentions),
    }


def read_stage(document: Document, stage: Resume, lines: Iterable[str], name: str) -> Document:
    """The document with sentences and tokens, and with abbreviations if that is the stage."""
    annotations = brat.parse_ann(lines, name)
    wanted = {Resume.SENTENCES: SENTENCE, Resume.TOKENS: TOKEN, Resume.ABBREVIATIONS: LONG_FORM}[stage]
    spans = sorted(annotations.mentions.items(), key=lambda item: item[1].start)
    for key, mention in spans:
        if not brat.fits(mention, document.text):
            raise ReboticaError(f"{name}, {key}: its offsets do not fit the text. Correct them.")
    own = [(key, mention) for key, mention in spans if mention.label == wanted]
    if not own and (spans or (stage != Resume.ABBREVIATIONS and document.text.strip())):
        raise ReboticaError(f"{name}: no {wanted} spans. Give the folder that --stages wrote for the {stage}.")
    document = segment(document)
    if stage == Resume.ABBREVIATIONS:
        found = (Abbreviation(annotations.notes.get(key, ""), m.text, m.start, m.end) for key, m in own)
        return replace(document, abbreviations=tuple(found))
    if stage == Resume.TOKENS:
        document = replace(document, tokens=tokens_at(document.text, [(m.start, m.end) for _, m in own]))
    starts = [token.start for token in document.tokens]
    edges = (edge for _, m in spans if m.label == SENTENCE for edge in (m.start, m.end))
    cuts = sorted({0, len(starts), *(bisect_left(starts, edge) for edge in edges)})
    return replace(document, sentences=tuple(Sentence(*pair) for pair in pairwise(cuts)))


def _facts(**facts: str) -> str:
    return " ".join(f"{name}: {value}" for name, value in facts.items() if value)


def _ranking(concepts: Sequence[Concept]) -> str:
    return " | ".join(f"{concept.code} {concept.term} ({concept.confidence})" for concept in concepts)
