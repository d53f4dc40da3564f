"""The rules that Ion, Păiș and Mitrofan apply to RPCN's output."""

from collections.abc import Sequence

from rebotica.document import Token
from rebotica.recognizers.lists.gazetteer import with_closing_bracket
from rebotica.recognizers.spans import Span
from rebotica.recognizers.words.features import Featurizer
from rebotica.text.folding import FUNCTION_WORDS
from rebotica.text.spans import keep_longest

_PROTEIN = "PROTEINAS"


def apply_rules(spans: list[Span], tokens: Sequence[Token], featurizer: Featurizer) -> list[Span]:
    listed = featurizer.gazetteers[0].find(tokens) if featurizer.gazetteers else []
    spans = agree_with_gazetteer(trim_function_words(join_complements(spans, tokens), tokens), listed, tokens)
    if _PROTEIN in featurizer.vocabulary.labels:
        spans += cluster_markers(tokens)
    return keep_longest(spans)


def join_complements(spans: list[Span], tokens: Sequence[Token]) -> list[Span]:
    """In 'W1 de W2', where W2 is a mention too or 'de' was tagged, 'de W2' takes the label of W1."""
    joined: list[Span] = []
    for span in spans:
        if joined and joined[-1].stop + 1 == span.first and tokens[span.first - 1].form == "de":
            joined[-1] = joined[-1]._replace(stop=span.stop)
        elif span.stop - span.first > 1 and tokens[span.stop - 1].form == "de" and span.stop < len(tokens):
            joined.append(span._replace(stop=span.stop + tokens[span.stop].form.isalpha()))
        else:
            joined.append(span)
    return joined


def trim_function_words(spans: list[Span], tokens: Sequence[Token]) -> list[Span]:
    """Function words count in lower case only, which spares the A of 'vitamina A'."""
    trimmed = []
    for first, stop, label in spans:
        content = [index for index in range(first, stop) if tokens[index].form not in FUNCTION_WORDS]
        if any(tokens[index].form[0].isalnum() for index in content):
            trimmed.append(Span(content[0], content[-1] + 1, label))
    return trimmed


def agree_with_gazetteer(spans: list[Span], listed: list[Span], tokens: Sequence[Token]) -> list[Span]:
    """Under a gazetteer match, a span with the same label takes its boundaries and one with another is dropped."""
    covering = {index: match for match in listed for index in range(match.first, match.stop)}
    agreed = []
    for span in spans:
        matches = {covering[index] for index in range(span.first, span.stop) if index in covering}
        if all(match.label == span.label for match in matches):
            agreed += [with_closing_bracket(match, tokens) for match in sorted(matches)] or [span]
    return agreed


def cluster_markers(tokens: Sequence[Token]) -> list[Span]:
    """'CD' and a number is a protein."""
    return [
        Span(index, index + 2, _PROTEIN)
        for index in range(len(tokens) - 1)
        if tokens[index].form == "CD" and tokens[index + 1].form.isdigit()
    ]
