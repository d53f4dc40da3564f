"""Telling a misspelt name from the name of another substance that looks like it."""

import re
from collections import Counter

from rapidfuzz.distance import OSA

from rebotica.terminology.keys import Keys, near_miss, same_name

# The shortest words in which one, two and three slips are allowed. Other words that agree count for some letters.
_LENGTHS_FOR_SLIPS = (8, 13, 20)
_WORTH_OF_AGREEMENT = 2
# Nitrate and nitrite, lactose and lactase, ethane and ethene, ethanol and ethanal, nucleoside and nucleotide.
_CHEMICAL_ENDING = re.compile(r"(?:[ai]t|[ao]s|[aeio]n|[ao]l|[st]id)$")
_PREFIX = re.compile("iper|ipo|mono|di|tri|tetra|anti|pre|pro|de(?=[sx])|levo|nor|endo|exo")


def is_look_alike(key: str, other: str, keys: Keys) -> bool:
    """Whether two keys differ by more than a writer's slip, or a word such as 'ácido' that one leaves out."""
    if same_name(key, other):
        return False
    own_core, other_core = keys.core(key), keys.core(other)
    own_kind, other_kind = set(key.split()) - set(own_core.split()), set(other.split()) - set(other_core.split())
    if same_name(own_core, other_core):
        # 'Úrico' is 'ácido úrico', but bile is no bile acid. 'Antígeno X' may be 'X', but it is not 'proteína X'.
        lacks_acid = "acid" in own_kind ^ other_kind and not own_core.endswith("ic")
        return lacks_acid or not (own_kind <= other_kind or other_kind <= own_kind)
    return own_kind != other_kind or near_miss(own_core, other_core) or not _is_slip(key, other)


def differs_in_an_affix(key: str, other: str) -> bool:
    """Whether a prefix or an ending, however short, makes another substance of the one."""
    written, name = _differing(key, other)
    # What stands before a name makes another of it: esketamine, dexibuprofen, levofloxacin.
    if written.endswith(name) or name.endswith(written):
        return True
    if len({prefix[0] for prefix in map(_PREFIX.match, (written, name)) if prefix}) > 1:
        return True
    if written.endswith("as") != name.endswith("as"):  # an enzyme and what it acts on
        return True
    return len(written) == len(name) and _CHEMICAL_ENDING.sub("", written) == _CHEMICAL_ENDING.sub("", name)


def _is_slip(key: str, other: str) -> bool:
    written, name = _differing(key, other)
    if written[:1] != name[:1] or differs_in_an_affix(key, other):
        return False
    has_agreement = not set(key.split()).isdisjoint(other.split())
    length = max(len(written), len(name)) + _WORTH_OF_AGREEMENT * has_agreement
    return OSA.distance(written, name) <= sum(length >= enough for enough in _LENGTHS_FOR_SLIPS)


def _differing(key: str, other: str) -> tuple[str, str]:
    """Each without the words that both have, and without spaces."""
    own_words, other_words = Counter(key.split()), Counter(other.split())
    return "".join(own_words - other_words), "".join(other_words - own_words)
