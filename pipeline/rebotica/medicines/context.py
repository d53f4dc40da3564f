"""What the words around a name say that it is."""

import re

from rebotica.medicines.spelling import plain
from rebotica.medicines.stored import Wording

_REACH = 48  # characters
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = r"\d+(?:[.,']\d+)*"
_PER_VOLUME = r"\s?/\s?[dm]?l\b"
_DOSE_UNIT = r"(?:mgs?|mcgr?|[µμu]gr?|grs?|g|m?ui|u|meq|ml|cc|amp\w*|comp\w*|cp|caps?|gotas|puffs?|inh\w*|gammas?)\b"
_DOSE = re.compile(
    rf"[ \t®:(]*(?:(?:a|de|al)\s+)?(?:{_NUMBER}(?:\s?[/-]\s?{_NUMBER})*\s?{_DOSE_UNIT}(?!{_PER_VOLUME})"
    r"|(?<=\ba )0[.,]\d+"
    rf"|(?:{_NUMBER}(?:/{_NUMBER})?\s*)?\(?(?:[\d½]-[\d½]-[\d½](?!\d)|(?:c/|cada\s|/)\s?\d+\s?(?:h|d[ií]a)))",
    re.IGNORECASE,
)
_BEFORE_RESULT = r"\+{0,2}(?:[ \t:=.(]|\b(?:de|en|s[eé]ric[oa]|basal|actual|control|hoy|total|pico)\b){0,24}[<>≤≥]?\s?"
_ACRONYM = re.compile(r"[A-Z]{2,4}\b")
_RESULT = re.compile(rf"{_BEFORE_RESULT}(?>{_NUMBER})", re.IGNORECASE)
_LAB_UNIT = re.compile(r"[\s*]*[mµμunpk]?(?:g|gr|mol|eq|ui?)\s?/\s?[dm]?l\b", re.IGNORECASE)
_OTHER_UNIT = re.compile(
    rf"[-/]\d+[-/]\d|[ºª°]|\)\s*\w|\.-|\s?(?:[lr]pm|x'|kg|[cm]m|años|d[ií]as|meses|semanas|veces|horas|h)\b"
    rf"|\s?(?!u \d){_DOSE_UNIT}(?!\s?/)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"\b(?:19|20)\d\d$")
_VITAL_SIGN = re.compile(r"\b(?:TA|FC|Sat\w*|SpO2|Tª|talla|peso)\b", re.IGNORECASE)
_BETWEEN_RESULTS = re.compile(
    rf"{_BEFORE_RESULT}(?:{_NUMBER}[\s*]*(?:%|\w{{1,4}}/\w{{1,2}})?)?[\s,;./)(-]*(?:[yi]\s)?", re.IGNORECASE
)
_BETWEEN_DRUGS = re.compile(
    rf"®?(?:\s*{_NUMBER}\s?\w{{0,3}}(?:/\d*\s?\w{{1,3}})?)?[ \t]*(?:[,;+/(]|\s(?:y|e|i|o|ni|por|m[aá]s)\s)[ \t]*",
    re.IGNORECASE,
)
_LINKING_WORDS = frozenset({"a", "al", "amb", "con", "de", "habitual", "actual", "en"})
_BEFORE_NOUN = frozenset({"al", "con", "de", "del", "ni", "por", "sin", "su", "un", "una"})
_ARTICLES = frozenset({"el", "la", "los", "las", "l"})
_AFTER_NAME = frozenset(
    {
        "a",
        "al",
        "amb",
        "con",
        "desde",
        "durante",
        "e",
        "en",
        "hasta",
        "i",
        "ni",
        "o",
        "para",
        "per",
        "por",
        "si",
        "tras",
        "y",
        "x",
    }
)


class Context:
    """Each question is about `text[start:end]`."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._given_as = (
            wording.routes
            | wording.qualifiers
            | (wording.forms - {"sobre", "liquido", "oral", "nasal", "rectal", "vaginal"})
        )

    def has_dose(self, text: str, end: int) -> bool:
        return bool(_DOSE.match(text, end, end + _REACH))

    def has_route(self, text: str, end: int) -> bool:
        following = re.match(r"[ ®]+(?:\d+ )?(?:en )?([^\W\d_](?:\.?[^\W\d_])+)", text[end : end + _REACH])
        return bool(following and plain(following[1]).replace(".", "") in self._given_as) or text.startswith("®", end)

    def has_cue(self, text: str, start: int, with_article: bool = True) -> bool:
        skipped = _LINKING_WORDS | _ARTICLES if with_article else _LINKING_WORDS
        return _word_before(text, start, skipped) in self._wording.cues

    def has_warning(self, text: str, start: int) -> bool:
        return _word_before(text, start, _LINKING_WORDS | _ARTICLES) in self._wording.warnings

    def is_noun(self, text: str, start: int) -> bool:
        """El betabloqueante, but not tratamiento betabloqueante."""
        previous = _word_before(text, start, frozenset())
        return previous in _ARTICLES or previous in _BEFORE_NOUN or not previous

    def is_unit(self, text: str, start: int, end: int) -> bool:
        """The inh of "1 inh/24 h" is not isoniazid."""
        word = plain(text[start:end])
        is_counted = text[max(start - 2, 0) : start].strip().isdecimal()
        return word in self._given_as and (is_counted or text[start].islower()) and not self.has_amount(text, end)

    def has_amount(self, text: str, end: int) -> bool:
        return bool(re.match(r" \d+ ?mg", text[end : end + _REACH], re.IGNORECASE))

    def follows_title(self, text: str, start: int) -> bool:
        previous = re.search(r"([^\W\d_]+)[.,:ª]{0,2} $", text[max(start - 14, 0) : start])
        if not previous or previous[1] == "DNA":  # which without accents is also Dña.
            return False
        is_acronym = previous[1].islower() and _ACRONYM.match(text, start)  # hermano HLA compatible
        return not is_acronym and plain(previous[1]) in self._wording.titles

    def stands_alone(self, text: str, end: int) -> bool:
        """Whether it ends its phrase, which "leve" in "inicia leve mejoría" does not."""
        following = re.match(r" +([^\W\d_]+)", text[end : end + _REACH])
        return not following or plain(following[1]) in _AFTER_NAME

    def has_result(self, text: str, end: int) -> bool:
        result = _RESULT.match(text, end, end + _REACH)
        if not result or re.match(r"\.\s+\d", result[0]):
            return False
        after = text[result.end() : result.end() + _REACH]
        return bool(_LAB_UNIT.match(after)) or not (_OTHER_UNIT.match(after) or _YEAR.search(result[0]))

    def has_lab_unit(self, text: str, end: int) -> bool:
        result = _RESULT.match(text, end, end + _REACH)
        return bool(result and _LAB_UNIT.match(text, result.end(), result.end() + _REACH))

    def is_among_vital_signs(self, text: str, start: int) -> bool:
        return bool(_VITAL_SIGN.search(text[max(start - _REACH // 2, 0) : start]))

    def joins_results(self, text: str, end: int, next_start: int) -> bool:
        return 0 <= next_start - end <= _REACH and bool(_BETWEEN_RESULTS.fullmatch(text, end, next_start))

    def joins_drugs(self, text: str, end: int, next_start: int) -> bool:
        return 0 <= next_start - end <= _REACH and bool(_BETWEEN_DRUGS.fullmatch(text, end, next_start))

    def words_beside(self, text: str, start: int, end: int) -> set[str]:
        """Those of the name, the two before it and the three after it, short of any other item of a list."""
        before = re.split(r"[\n,;.+]| y ", text[max(start - _REACH, 0) : start])[-1]
        after = re.split(r"[\n;+]|[,.](?!\d)| y | con ", text[end : end + _REACH])[0]
        words = [*_WORD.findall(before)[-2:], *_WORD.findall(text[start:end]), *_WORD.findall(after)[:3]]
        return set(map(plain, words))


def _word_before(text: str, start: int, skipped: frozenset[str]) -> str:
    """In the same sentence and line."""
    before = re.split(r"[\n;]|(?<!tto)(?<!adm)\.", text[max(start - _REACH, 0) : start].lower())[-1]
    words = map(plain, reversed(re.findall(r"\w+", before.replace("·", ""))))
    return next((word for word in words if word not in skipped), "")
