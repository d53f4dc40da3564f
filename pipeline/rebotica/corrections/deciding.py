"""What a lesson says of one place in a new note."""

import re
from collections import Counter
from collections.abc import Sequence

from rebotica.corrections.contexts import ALIKE, is_used_unlike, likeness
from rebotica.corrections.stored import Context, DecidedPlace, NameLesson
from rebotica.text.folding import FUNCTION_WORDS, clean
from rebotica.text.phrase_index import phrase_key

_SYMBOL_LENGTH = 2
_LONGEST_ABBREVIATION = 4
# A name that was deleted in this many different contexts, and never kept, is left out everywhere.
_DELETIONS_FOR_ALL = 5


def name_key(text: str) -> str:
    """Without case or accents, but for a symbol: 'NA' is not 'Na'."""
    return clean(text) if len(clean(text)) <= _SYMBOL_LENGTH else phrase_key(text)


def shape_key(text: str) -> str:
    """With all figures alike, so that what was cut off 'Adiro 100' is cut off 'Adiro 300'."""
    return re.sub(r"\d+(?: \d+)*", "0", phrase_key(text))


def is_abbreviation(name: str) -> bool:
    """Such a name may have several meanings."""
    return len(name) <= _SYMBOL_LENGTH or (len(name) <= _LONGEST_ABBREVIATION and name.isupper())


def needs_its_context(name: str) -> bool:
    return len(name) < _SYMBOL_LENGTH or not re.search(r"[^\W\d_]", name) or name in FUNCTION_WORDS


def decide(lesson: NameLesson, context: Context, current: str) -> str:
    """The outcome of the examples whose context is most like this one, or else the outcome that holds anywhere."""
    examples = lesson.examples
    is_short_forms_code = lesson.aspect == "code" and bool(current) and is_abbreviation(lesson.name)
    if is_short_forms_code and _is_other_sense(examples, current):
        return current
    scores = [likeness(example.context, context) for example in examples]
    if (best := max(scores, default=0)) >= ALIKE:
        outcomes = {example.outcome for example, score in zip(examples, scores, strict=True) if score == best}
        return outcomes.pop() if len(outcomes) == 1 else current
    if lesson.aspect == "type" and current and _is_unwanted(examples, context):
        return ""
    if is_short_forms_code and _is_newly_measured(examples, context):
        return current
    general = general_outcome(lesson)
    return current if general is None else general


def general_outcome(lesson: NameLesson) -> str | None:
    """What holds in any context: the commonest outcome of the newest round that has general corrections.

    There is none after a tie, or if a person has since agreed with the model more often than corrected it.
    """
    general = [example for example in lesson.examples if example.general]
    if not general:
        return None
    latest = max(example.round for example in general)
    votes = Counter(example.outcome for example in general if example.round == latest)
    agreed = Counter(e.outcome for e in lesson.examples if not e.is_correction and e.round >= latest and e.outcome)
    (outcome, count), *others = votes.most_common(2)
    count += agreed.pop(outcome, 0)
    is_outvoted = any(other >= count for _, other in others) or agreed.total() > count
    return None if is_outvoted else outcome


def _is_other_sense(examples: Sequence[DecidedPlace], code: str) -> bool:
    """Whether the model reads the abbreviation here as something that no correction was about."""
    return all(example.was and code not in (example.was, example.outcome) for example in examples)


def _is_newly_measured(examples: Sequence[DecidedPlace], context: Context) -> bool:
    """`PCR 12 mg/l` is not the `PCR para virus` that was corrected."""
    return context.measure == "level" and all(example.context.measure != "level" for example in examples)


def _is_unwanted(examples: Sequence[DecidedPlace], context: Context) -> bool:
    if any(example.outcome for example in examples):
        return False
    deleted = [example.context for example in examples if example.is_correction]
    # With nothing around it to tell by, a deletion can only be meant for the name itself.
    is_bare = any(not each.before and not each.after for each in deleted) and not (context.before or context.after)
    return (len(set(deleted)) >= _DELETIONS_FOR_ALL or is_bare) and not is_used_unlike(context, deleted)
