"""Which short forms are mentions, of which layer. The sense that was chosen decides that for every layer at once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from rebotica.abbreviations import inventory as kinds
from rebotica.abbreviations.inventory import SUBSTANCE_KINDS, Needs, StoredInventory
from rebotica.abbreviations.senses import SURE, short_form_at
from rebotica.document import Document, Kind, Mention, ShortForm
from rebotica.layers import Layers, in_order
from rebotica.text.folding import FUNCTION_WORDS, fold

# The senses that each kind of mention has. A mention of an unknown kind may have any.
_SENSES_OF: dict[Kind, frozenset[str]] = {
    "substance": SUBSTANCE_KINDS,
    "finding": frozenset({kinds.DISORDER, kinds.FINDING}),
    "procedure": frozenset({kinds.PROCEDURE}),
    "measurement": frozenset({kinds.MEASUREMENT}),
}
# Corpora also label a drug as the treatment with it, and an analyte as the test for it.
_PROCEDURE_BY_EXTENSION = SUBSTANCE_KINDS | {kinds.MEASUREMENT}
_CLINICAL = (kinds.DISORDER, kinds.FINDING, kinds.PROCEDURE)
_MOST_COMPLETING = 5
_JOINING = ("-", "‑")


class ShortFormMentions:
    """Each layer also takes the forms of its semantic tags that its recognizer missed, if they are `sought`.

    A mention that `is_vouched` for stays, whatever its sense: a person has corrected one like it.
    """

    def __init__(
        self,
        layers: Layers,
        sought: StoredInventory | None,
        is_vouched: Callable[[Mention, Document], bool] | None = None,
    ) -> None:
        self._is_vouched = is_vouched
        self._kind_of = layers.kind_of
        takers = [layer for layer in reversed(layers.chosen) if len(layer.labels) == 1] if sought else []
        self._completing = sought.beside if sought else {}
        self._layer_of_sense = {tag: layer for layer in takers for tag in layer.semantic_tags if tag in _CLINICAL}

    def __call__(self, document: Document) -> Document:
        claims: dict[ShortForm, list[Mention]] = {}
        for mention in document.mentions:
            if form := short_form_at(document, mention.start, mention.end):
                claims.setdefault(form, []).append(mention)
        doubted = (mention for form, rivals in claims.items() for mention in self._refused(form, rivals))
        refused = {id(m) for m in doubted if not (self._is_vouched and self._is_vouched(m, document))}
        kept = [mention for mention in document.mentions if id(mention) not in refused]
        added = list(self._missed(document, kept)) if self._layer_of_sense else []
        return replace(document, mentions=in_order(kept + added)) if refused or added else document

    def _refused(self, form: ShortForm, rivals: Sequence[Mention]) -> Iterator[Mention]:
        """Those that the sense contradicts, if it is sure or if another layer's mention has it."""
        best = form.senses[0]
        is_taken = any(best.kind in _SENSES_OF.get(self._kind_of(mention.label), ()) for mention in rivals)
        for mention in rivals:
            allowed = _allowed_senses(self._kind_of(mention.label), form)
            if allowed is None or best.kind in allowed:
                continue
            against = sum(sense.probability for sense in form.senses if sense.kind not in allowed)
            # A recognizer may know a use that the inventory lacks, and then only evidence overrules it.
            is_weighed = best.is_backed or any(sense.kind in allowed - {kinds.DEFINED} for sense in form.senses)
            if is_taken or (against >= SURE and (is_weighed or best.kind == kinds.STATEMENT)):
                yield mention

    def _missed(self, document: Document, mentions: Sequence[Mention]) -> Iterator[Mention]:
        text = document.text
        wanted = [form for form in document.short_forms if form.senses[0].kind in self._layer_of_sense]
        wanted = [form for form in wanted if _is_mention(form) and not _is_joined(text, form)]
        covered: dict[str, bytearray] = defaultdict(lambda: bytearray(len(text)))  # by layer, a byte a character
        for mention in mentions if wanted else ():
            covered[mention.layer][mention.start : mention.end] = b"\1" * (mention.end - mention.start)
        for start, end, senses in wanted:
            layer = self._layer_of_sense[senses[0].kind]
            if not covered[layer.name][start] and not covered[layer.name][end - 1]:
                end = _end_of_name(document, end, self._completing.get(senses[0].long_form, ()))
                yield Mention(start, end, min(layer.labels), text[start:end], layer=layer.name)


def _end_of_name(document: Document, end: int, completing: Sequence[str]) -> int:
    """A name goes on through the words that are cues only beside its form: Ca. ductal de mama."""
    first = bisect_left(document.tokens, end, key=attrgetter("start"))
    for place, token in enumerate(document.tokens[first : first + _MOST_COMPLETING]):
        word = fold(token.form)
        if word in completing:
            end = token.end
        elif word not in FUNCTION_WORDS and not (word == "." and not place):
            break
    return end


def _allowed_senses(kind: Kind, form: ShortForm) -> frozenset[str] | None:
    if kind not in _SENSES_OF:
        return None
    allowed = _SENSES_OF[kind] | {kinds.DEFINED}
    if kind == "procedure" and all(sense.kind != kinds.PROCEDURE for sense in form.senses):
        return allowed | _PROCEDURE_BY_EXTENSION
    return allowed


def _is_mention(form: ShortForm) -> bool:
    best = form.senses[0]
    return best.probability >= SURE and best.needs <= (Needs.CONTEXT if best.is_backed else Needs.NOTHING)


def _is_joined(text: str, form: ShortForm) -> bool:
    """True of the ERC of IgG-ERC, but not of one after a list's dash."""
    before, after = text[max(form.start - 2, 0) : form.start], text[form.end : form.end + 2]
    return (before.endswith(_JOINING) and before[0].isalnum()) or (after.startswith(_JOINING) and after[-1].isalnum())
