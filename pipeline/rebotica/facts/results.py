"""A test's result: the figure or the word that is its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rebotica.facts.numbers import DIGITS
from rebotica.facts.pieces import SEPARATORS, Piece
from rebotica.facts.scopes import is_plural, leftward

_MOST_UNKNOWN_WORDS = 5
_LONGEST_RUN = 12
_FIGURE = re.compile(rf"[<>]?\s?{DIGITS}")
_RANGE = re.compile(rf"{DIGITS}\s?-\s?{DIGITS}")
_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_LEADS_TO_FIGURE = frozenset(["de", "en", "a", "hasta", "fue", "era", "es", ":", "=", "(", "del"])
_LEADS_TO_NAMES = frozenset(["para", "a", "frente", "con", "de", "per", ":", "al", "del", "incluyendo"])


def result_of(pieces: Sequence[Piece], at: int) -> Piece | None:
    if threshold_cue(pieces, at):
        return None
    first, last = _run_of_names(pieces, at)
    if first < last:
        return _result_in_run(pieces, at, first, last)
    return _respective(pieces, at) or _figure_before(pieces, at) or _after(pieces, at) or _shared_word(pieces, at)


def threshold_cue(pieces: Sequence[Piece], at: int) -> Piece | None:
    """The word that makes a test's figure a condition or a goal: `si K > 5,5`, `objetivo de LDL < 55`."""
    earlier = next((pieces[place] for place in leftward(pieces, at) if pieces[place].kind != "filler"), None)
    is_goal = earlier is not None and earlier.text in ("objetivo", "meta", "diana", "mantener")
    return earlier if earlier and (is_goal or earlier.text in ("si", "en caso de")) else None


def _run_of_names(pieces: Sequence[Piece], at: int) -> tuple[int, int]:
    """Na/K/Cl. A name in the run may have been missed."""
    first = last = at
    while (
        first >= max(2, at - _LONGEST_RUN)
        and pieces[first - 1].kind == "slash"
        and pieces[first - 2].kind in ("mention", "word")
    ):
        first -= 2
    limit = min(len(pieces), at + _LONGEST_RUN)
    while last + 2 < limit and pieces[last + 1].kind == "slash" and pieces[last + 2].kind in ("mention", "word"):
        last += 2
    return first, last


def _result_in_run(pieces: Sequence[Piece], at: int, first: int, last: int) -> Piece | None:
    result = _after(pieces, last)
    if not result or result.kind != "amount":
        return result or _shared_word(pieces, at)
    figures = list(_FIGURE.finditer(result.text, 0, result.figures_end - result.start))
    if len(figures) == (last - first) // 2 + 1:
        own = figures[(at - first) // 2]
        return replace(result, start=result.start + own.start(), figures_end=result.start + own.end())
    # One figure after two names is their ratio, unless they are two names of one test.
    names = {piece.text for piece in pieces[first : last + 1 : 2]}
    is_one_test = names <= {"got", "ast", "tgo", "asat"} or names <= {"gpt", "alt", "tgp", "alat"}
    return result if is_one_test and len(figures) == 1 else None


def _after(pieces: Sequence[Piece], at: int) -> Piece | None:
    word = None
    unknown = depth = 0
    after_comma = is_reference = False
    for place in range(at + 1, len(pieces)):
        piece = pieces[place]
        if piece.kind == "amount":
            is_led = not unknown or pieces[place - 1].text in _LEADS_TO_FIGURE or piece.use == "level" or unknown == 1
            is_earlier = pieces[place - 1].text in ("basal", "previa", "previo", "anterior", "habitual")
            is_aside = is_reference or (depth > 0 and (is_earlier or _RANGE.match(piece.text)))
            if is_aside:
                is_reference = is_reference and depth > 0
                continue
            if (
                not is_led
                or piece.use == "form"
                or pieces[place - 1].text == "durante"
                or _belongs_to_next(pieces, place, at)
            ):
                break
            if after_comma and (word or not (piece.use == "level" or _stands_alone(pieces, place))):
                break
            if piece.use == "bare" and piece.text[-1].isdigit() and _counts_something(pieces, place):
                break
            if unknown and _YEAR.fullmatch(piece.text):
                break
            return _chosen(pieces, place)
        if piece.kind == "result":
            if word and depth > 0 and piece.text.startswith("normal"):
                is_reference = True
            elif _is_noun(piece) and (unknown or _leads_to_names(pieces, place) or piece.text.endswith(("de", "del"))):
                unknown += 1
            elif after_comma or (_leads_to_names(pieces, place) and _is_listed_before(pieces, at)):
                break
            elif not word:
                word, unknown = piece, 0
        elif piece.kind in ("open", "close"):
            depth += 1 if piece.kind == "open" else -1
            is_reference = False
        elif piece.kind == "mention":
            is_other_name = depth > 0 and pieces[place - 1].kind == "open" and not word
            is_same_name = place == at + 1 and piece.start - pieces[at].end <= 1 and not _starts_row(pieces, place)
            if not (is_other_name and _closes(pieces, place)) and not is_same_name:
                break
        elif piece.kind == "reference":
            is_reference = True
        elif piece.kind == "semicolon" or piece.meaning == "stop" or (piece.kind == "and" and depth <= 0):
            break
        elif piece.kind == "comma":
            after_comma = depth <= 0 and [ahead.text for ahead in pieces[place + 1 : place + 2]] != ["que"]
        elif piece.kind in ("word", "link", "route"):
            unknown += depth <= 0 or bool(word)
            if after_comma or unknown > (1 if word else _MOST_UNKNOWN_WORDS):
                break
    return word


def _stands_alone(pieces: Sequence[Piece], at: int) -> bool:
    """`sodio, 138; potasio, 4`."""
    return pieces[at - 2].kind == "mention" and all(ahead.kind == "semicolon" for ahead in pieces[at + 1 : at + 2])


def _closes(pieces: Sequence[Piece], at: int) -> bool:
    return at + 1 < len(pieces) and pieces[at + 1].kind in ("close", "slash")


def _starts_row(pieces: Sequence[Piece], at: int) -> bool:
    """In `PCR Hb 12` the first name has no result; in `colesterol LDL 90` both are one."""
    return pieces[at - 1].text.split()[0] not in ("colesterol", "anticuerpos", "ac", "troponina", "proteina", "factor")


def _counts_something(pieces: Sequence[Piece], at: int) -> bool:
    following = pieces[at + 1].text if at + 1 < len(pieces) else ""
    return following in ("veces", "ocasiones", "muestras", "determinaciones", "pacientes", "cm", "mm")


def _belongs_to_next(pieces: Sequence[Piece], at: int, own: int) -> bool:
    ahead = pieces[at + 1 : at + 3]
    names_another = len(ahead) == 2 and ahead[0].text == "de" and ahead[1].kind == "mention"
    return names_another and any(piece.kind in SEPARATORS or piece.text == "con" for piece in pieces[own:at])


def _chosen(pieces: Sequence[Piece], at: int) -> Piece:
    """`Sube de 1,2 a 2,1` gives where it ends. Of a series, the figure beside the name is given, with their unit."""
    result = pieces[at]
    if (
        at + 1 < len(pieces)
        and result.text in "0123"
        and (pieces[at + 1].text, pieces[at + 1].start) == ("+", result.end)
    ):
        return replace(result, kind="result", end=result.end + 1)  # a grade: 3+
    if result.use == "dose" and at + 1 < len(pieces) and pieces[at + 1].kind == "amount":
        return replace(result, measure=None, end=result.figures_end)  # in Cl 112 Mg 1,5 the unit is the next test
    while at + 2 < len(pieces) and pieces[at + 1].kind == "arrow" and pieces[at + 2].kind == "amount":
        at += 2
    if not result.measure and (final := pieces[at]).measure:
        return replace(result, measure=final.measure, unit_start=final.unit_start, end=final.end)
    if " a " in result.text and pieces[at - 1].text == "de":
        return replace(result, start=result.start + result.text.index(" a ") + 3)
    return result


def _figure_before(pieces: Sequence[Piece], at: int) -> Piece | None:
    """`197 mg/dl de glucosa`."""
    if at < 2 or pieces[at - 1].text != "de" or pieces[at - 2].kind != "amount":
        return None
    follows_a_name = at > 2 and pieces[at - 3].kind == "mention"
    return None if follows_a_name or pieces[at - 2].text.endswith("mm") else pieces[at - 2]


def _leads_to_names(pieces: Sequence[Piece], at: int) -> bool:
    ahead = pieces[at + 1 : at + 6]
    if not ahead or ahead[0].text not in _LEADS_TO_NAMES:
        return False
    return next((piece.kind for piece in ahead if piece.kind not in ("filler", "sign")), "") == "mention"


def _is_listed_before(pieces: Sequence[Piece], at: int) -> bool:
    return _word_before(pieces, at) is not None


def _shared_word(pieces: Sequence[Piece], at: int) -> Piece | None:
    before = _word_before(pieces, at)
    return before if before and not _is_noun(before) else _word_after_list(pieces, at) or before


def _word_before(pieces: Sequence[Piece], at: int) -> Piece | None:
    """`positivo para A, B y C`."""
    unknown = 0
    for place in leftward(pieces, at):
        piece = pieces[place]
        if piece.kind == "result":
            return piece if _heads_list(pieces, place, unknown) else None
        if piece.kind in SEPARATORS or piece.kind == "mention":
            unknown = 0
        elif piece.kind in ("word", "link"):
            unknown += 1
        is_other_cue = piece.kind == "cue" and not (piece.cue and piece.cue.role == "test")
        if unknown > 3 or is_other_cue or piece.kind == "semicolon" or piece.use in ("level", "dose"):
            break
    return None


def _heads_list(pieces: Sequence[Piece], at: int, unknown: int) -> bool:
    """Whether a result speaks of the names after it, the first of them `unknown` words away."""
    result, following = pieces[at], pieces[at + 1]
    earlier = pieces[at - 1] if at else following
    if result.text in ("bajo", "baja", "alto") or following.kind in SEPARATORS:
        return False
    if _is_noun(result):
        return unknown <= (3 if result.text.endswith("dad") else 1)
    follows_verb = earlier.text in ("siendo", "fueron", "resultaron", "resultando") or following.text in ("los", "las")
    if follows_verb and is_plural(result):
        return True
    return earlier.kind != "mention" and any(piece.text in _LEADS_TO_NAMES for piece in pieces[at + 1 : at + 3])


def _is_noun(result: Piece) -> bool:
    return result.text.split()[0].endswith(("tividad", "cion", "enso", "aumento"))


def _word_after_list(pieces: Sequence[Piece], at: int) -> Piece | None:
    """`A, B y C fueron normales`."""
    unknown = depth = 0
    for place in range(at + 1, min(at + 80, len(pieces))):
        piece = pieces[place]
        if piece.kind in ("open", "close"):
            depth += 1 if piece.kind == "open" else -1
        elif depth > 0:
            continue
        elif piece.kind == "result":
            covers_list = is_plural(piece) or depth < 0 or " " in piece.text or pieces[place - 1].text == "resultado"
            return piece if covers_list and not _is_noun(piece) and not _leads_to_names(pieces, place) else None
        elif piece.kind in SEPARATORS or piece.kind == "mention":
            unknown = 0
        elif piece.kind == "word":
            unknown += 1
        is_figure = piece.kind == "amount" and pieces[place - 1].text != "-"
        if unknown > 4 or is_figure or piece.kind == "semicolon" or piece.meaning == "stop":
            return None
    return None


def _respective(pieces: Sequence[Piece], at: int) -> Piece | None:
    """`A y B de 12 y 30 U/l`, with or without `respectivamente`."""
    names = [*reversed(list(_listed_names(pieces, at, -1))), at, *_listed_names(pieces, at, 1)]
    if len(names) == 1:
        return None
    last = names[-1]
    figures: list[Piece] = []
    for piece in pieces[last + 1 : last + 16]:
        if piece.kind == "amount":
            figures.append(piece)
        elif piece.kind in ("mention", "semicolon") or (figures and piece.kind not in SEPARATORS):
            if piece.kind == "word" and piece.text != "respectivamente":
                return None  # 12 y 9.000 leucocitos
            break
    if len(figures) != len(names):
        return None
    own, final = figures[names.index(at)], figures[-1]
    return own if own.measure else replace(own, measure=final.measure, unit_start=final.unit_start, end=final.end)


def _listed_names(pieces: Sequence[Piece], at: int, step: int) -> Iterator[int]:
    """The places of the names that are listed with this one, in one direction."""
    is_parted = False
    for place in range(at + step, max(at - 16, -1) if step < 0 else min(at + 16, len(pieces)), step):
        kind = pieces[place].kind
        if kind == "mention" and is_parted:
            yield place
        elif kind != "filler" and kind not in SEPARATORS:
            return
        is_parted = kind in SEPARATORS or (is_parted and kind == "filler")
