"""The stage that adds the hospital abbreviations which a network, taught on published cases, has passed over."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from rebotica.document import Document, Mention
from rebotica.layers import Layers, in_order
from rebotica.linking.clinical.linker import ClinicalLinker
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.short_forms import definitions_in

_WORD = re.compile(r"(?<![\w-])[^\W\d_]\w{1,7}(?![\w-])")


def find_short_forms(document: Document, layers: Layers) -> Document:
    """Each layer adds its own, and only where it has no mention yet."""
    defined = definitions_in(document)
    added = []
    for layer in layers.chosen:
        if not isinstance(layer.linker, ClinicalLinker) or len(layer.labels) != 1:
            continue
        [label] = layer.labels
        forms = layer.linker.short_forms.sure_forms
        own = [mention for mention in document.mentions if mention.layer == layer.name]
        taken = {position for mention in own for position in range(mention.start, mention.end)}
        for word in occurrences(document.text, forms):
            is_redefined = spelling_of(defined.get(word[0], forms[word[0]])) != spelling_of(forms[word[0]])
            if not is_redefined and taken.isdisjoint(range(*word.span())):
                added.append(Mention(*word.span(), label, word[0], layer=layer.name))
    return replace(document, mentions=in_order([*document.mentions, *added])) if added else document


def occurrences(text: str, forms: Collection[str]) -> Iterator[re.Match[str]]:
    return (word for word in _WORD.finditer(text) if word[0] in forms)
