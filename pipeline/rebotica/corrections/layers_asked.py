"""Which layers the run had that a person corrected. The files do not say, and a layer it lacked was not deleted."""

from collections import Counter
from collections.abc import Collection, Sequence

from rebotica.corrections.differences import identity
from rebotica.document import Document

# So few of a layer's mentions may all have been deleted.
_FEW = 5


def layers_asked(
    found: Sequence[Document], reviewed: Sequence[Document], configured: Collection[str], default: Collection[str]
) -> set[str]:
    """`configured` are the layers whose types annotation.conf lists. All mentions have their layers."""
    given = Counter(mention.layer for document in found for mention in document.mentions)
    present = Counter(mention.layer for document in reviewed for mention in document.mentions)
    kept: Counter[str] = Counter()
    for ours, theirs in zip(found, reviewed, strict=True):
        kept.update(layer for layer, _, _ in set(map(identity, ours.mentions)) & set(map(identity, theirs.mentions)))
    # A person who adds a few mentions of another layer hits on some that the model would have found.
    mostly_kept = {layer for layer in kept if 2 * kept[layer] > given[layer]}
    asked = set(mostly_kept)
    for layer in default:
        is_other_run = (configured and layer not in configured) or (
            mostly_kept and not present[layer] and not configured
        )
        asked |= set() if is_other_run else {layer}
    if not asked.intersection(default) or len(configured) > len(default):
        asked |= {layer for layer in configured if given[layer] <= _FEW and not present[layer]}
    return asked or set(configured)
