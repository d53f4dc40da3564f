"""Where layers read one abbreviation as different things, one reading wins: FA the arrhythmia, or FA the enzyme.

Mentions that overlap without contradiction stay: a drug within a procedure, a disease that is also a symptom.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rebotica.document import SUBSTANCES, Document, Mention
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.short_forms import definitions_in, is_measured

_DISEASES, _SYMPTOMS, _PROCEDURES = "diseases", "symptoms", "procedures"
_LEVEL = r"elevad|elevacion|aument|descen|normaliz|nivel|cifra|analitica|bioquimica|mg |ui? l "
# For each form, the words that speak for a layer's reading. The first layer wins where nothing else decides.
_CLUES = {
    "FA": {
        _DISEASES: r"fibrilacion|parox|permanente|persistente|cronica|anticoag|cardiover|ablacion|ritmo|lpm |ecg |hta ",
        SUBSTANCES: _LEVEL + r"|fosfatasa|ggt |got |gpt |ast |alt |ldh |bilirrubina|transaminasa|colestasis|hepatic",
    },
    "PCR": {
        SUBSTANCES: _LEVEL + r"|proteina c|vsg |procalcitonina|pct |leucocit|reactante|ferritina",
        _PROCEDURES: r"polimerasa|positiv|negativ|virus|sars|covid|gripe|adn |arn |dna |cultivo|muestra|exudado|lcr ",
        _DISEASES: r"parada|paro |rcp |reanima|recuperad|asistolia|desfibril|hospitalaria|presenciada|sufr|entr[ao] en",
    },
    "CA": {
        SUBSTANCES: _LEVEL + r"|calcio|marcador|fosforo|pth ",
        _DISEASES: r"ca (?:de|in situ|epiderm|escam|ductal|basocel|urotel|mama|colon|prostat|pulmon|gastric|vesical)",
    },
    "TEC": {
        _DISEASES: r"traumatismo|caida|accidente|glasgow",
        _PROCEDURES: r"electroconvulsiv|sesion|depresi|psiquiatr",
    },
}
_PATTERNS = {
    form: {layer: re.compile(f" (?:{clues})") for layer, clues in readings.items()} for form, readings in _CLUES.items()
}
_ABOUT_LEVEL = re.compile(f" (?:{_LEVEL}|deficit|determinacion|alta |baja |normal)")
_ACRONYM = re.compile(r"[A-Z]{2,5}")
_NEAR, _FAR = 25, 120
_LONGEST_RIVAL = 80


def choose_readings(document: Document) -> Document:
    """The document, whose mentions are in order, without the readings that lose."""
    mentions = document.mentions
    starts = [mention.start for mention in mentions]
    defined = definitions_in(document)
    losers = _names_taken_for_findings(mentions)
    for short in filter(_is_short_form, mentions):
        nearby = mentions[bisect_left(starts, short.start - _LONGEST_RIVAL) : bisect_left(starts, short.end)]
        sides = {id(mention): side for mention in nearby if (side := _side(mention, short))}
        if len(set(sides.values())) > 1:
            rivals = [mention for mention in nearby if id(mention) in sides]
            winner = _winner(document.text, short, rivals, sides, defined)
            losers.update(key for key, side in sides.items() if side != winner)
    return replace(document, mentions=tuple(mention for mention in mentions if id(mention) not in losers))


def _names_taken_for_findings(mentions: Sequence[Mention]) -> set[int]:
    """To the clinical network, a brand can look like a disease. One with a code stays: cocaína, for its abuse."""
    names = {(name.start, name.end) for name in mentions if name.layer == SUBSTANCES and not _is_short_form(name)}
    unknown = (mention for mention in mentions if mention.layer in (_DISEASES, _SYMPTOMS) and not mention.code)
    return {id(mention) for mention in unknown if (mention.start, mention.end) in names}


def _is_short_form(mention: Mention) -> bool:
    """Whether its readings are weighed by their context."""
    return mention.text.upper() in _PATTERNS or (mention.layer == SUBSTANCES and bool(_ACRONYM.fullmatch(mention.text)))


def _side(mention: Mention, short: Mention) -> str | None:
    """The layer whose reading of the short form this mention takes, if it takes one that another can contradict."""
    if mention.start > short.start or mention.end < short.end:
        return None
    is_same = mention.end - mention.start == short.end - short.start
    readings = _PATTERNS.get(short.text.upper())
    if readings is None:
        # Of any other acronym we know only that no substance is a disease.
        return mention.layer if is_same and mention.layer in (SUBSTANCES, _DISEASES) else None
    if not is_same and mention.layer != SUBSTANCES and _ABOUT_LEVEL.search(f" {spelling_of(mention.text)} "):
        return None  # elevación de FA
    if mention.layer == _SYMPTOMS:
        return _DISEASES if is_same else None
    is_rival = is_same or mention.start == short.start or mention.layer == _DISEASES
    return mention.layer if is_rival and mention.layer in readings else None


def _winner(
    text: str, short: Mention, rivals: Sequence[Mention], sides: Mapping[int, str], defined: Mapping[str, str]
) -> str:
    """By a value after it, the writer's definition, the nearest words, the words around, and then a code."""
    readings = _PATTERNS.get(short.text.upper(), {})
    near, far = (text[max(0, short.start - reach) : short.end + reach] for reach in (_NEAR, _FAR))
    contexts = [f" {spelling_of(words)} " for words in (defined.get(short.text, ""), near, far)]
    order = list(readings) or [SUBSTANCES, _DISEASES]

    def support(side: str) -> tuple[int, ...]:
        clues = [len(readings[side].findall(context)) for context in contexts] if side in readings else []
        has_code = any(mention.code for mention in rivals if sides[id(mention)] == side)
        return side == SUBSTANCES and is_measured(text, short.end), *clues, has_code, -order.index(side)

    return max(set(sides.values()), key=support)
