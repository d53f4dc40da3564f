"""Spanish names for the open lists' English ones. Drug names follow rules, and other words model-written lists."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rebotica.medicines.spelling import with_accents
from rebotica.training.medicines.lists import LISTS
from rebotica.training.sources import SourceRow, read_table

_LETTERS = (
    "ph>f th>t rh>r ch(?=[eiy])>qu ch>c y(?![aeou])>i (?<=.)y>i ^s(?=[cpt])>es qu(?=[ao])>cu [ao]e(?=..)>e "
    "mm(?=un)>nm m(?=f)>n ([lsmntfpbd])\\1>\\1 ck>c ^iod>yod"
)
_ENDINGS = (
    "dipine>dipino platine?>platino oxacin>oxacino ine?>ina (osid|oxid|pid)e>\\1o saccaride>sacárido oide?>oide "
    "ide>ida one>ona ole>ol ([ai]t|en|an|il)e>\\1o ([ao]s|im)e>\\1a i?um(?<=ium)>io um>o "
    "(fen|ogen|ic|ac|afil|anil|onil)>\\1o tion>ción ous>oso ive>ivo "
    "amer>ámero omer>ómero ent>ente (?<=...)ins>inas ates>atos"
)
_METALS = {
    "sodio": "sódico",
    "potasio": "potásico",
    "calcio": "cálcico",
    "magnesio": "magnésico",
    "disodio": "disódico",
}
_MARK = re.compile(r"[A-Z]{1,3}|[a-z]|[IVXivx]+|.*[\d\[(].*|alfa|alpha|beta|gamma|delta|zeta|theta|pegol")
_FILLERS = re.compile("^Substance with | mechanism of action$| ingredient$")
_AFTER_DRUG = ("axetilo", "cilexetilo", "fosamilo", "medocarilo", "medoxomilo", "pivoxilo", "proxetilo")
_SALT = ("ato", "uro", "ito", "óxido")
_FEMININE = ("a", "as", "ión", "dad", "leche", "sangre", "carne", "sal", "miel", "flor", "raíz", "superficie")


class _Word(NamedTuple):
    text: str
    is_adjective: bool = False


class _EnglishRow(SourceRow):
    english: str
    spanish: str
    is_adjective: bool = False


def _rules(listed: str, after: str = "") -> list[tuple[re.Pattern[str], str]]:
    pairs = (rule.split(">") for rule in listed.split())
    return [(re.compile(f"(?:{pattern}){after}"), replacement) for pattern, replacement in pairs]


class Translator:
    def __init__(self, spanish_words: Mapping[str, str]) -> None:
        """`spanish_words` gives known words their accents."""
        self._spanish_words = spanish_words
        names, words = (read_table(LISTS / f"english_{table}.tsv", _EnglishRow) for table in ("names", "words"))
        self.names = {row.english.lower(): row.spanish for row in names}
        self.words = {row.english: _Word(row.spanish, row.is_adjective) for row in words}
        phrases = sorted((re.escape(words) for words in self.words if " " in words), key=len, reverse=True)
        self._units = re.compile(rf"(?:{'|'.join(phrases)})(?!\S)|\S+", re.IGNORECASE)
        self._letters, self._endings = _rules(_LETTERS), _rules(_ENDINGS, "$")

    def __call__(self, english: str) -> str:
        if english.lower() in self.names:
            return self.names[english.lower()]
        if english.endswith(" stain") and not all(word.is_adjective for word in self._words(english)[:-1]):
            return "tinción de " + self(english.removesuffix(" stain"))
        return " y ".join(map(self._phrase, _FILLERS.sub("", english).split(" and ")))

    def _words(self, english: str) -> list[_Word]:
        """Letters and numbers stay behind the word that they mark."""
        words: list[_Word] = []
        for word in self._units.findall(english):
            if words and " " not in word and _MARK.fullmatch(word):
                words[-1] = words[-1]._replace(text=f"{words[-1].text} {self._word(word).text}")
            else:
                words.append(self._word(word))
        return words

    def _phrase(self, english: str) -> str:
        """English names the head last, and Spanish first. A drug's name keeps its order: trastuzumab emtansina."""
        words = self._words(english)
        places = [place for place, word in enumerate(words) if not word.is_adjective] or [len(words) - 1]
        nouns = [words[place].text for place in places]
        before, after = reversed(words[: places[-1]]), words[places[-1] + 1 :]
        adjectives = [word.text for word in (*before, *after) if word.is_adjective]
        if len(nouns) > 1 and nouns[-1] in _METALS:
            adjectives.insert(0, _METALS[nouns.pop()])
        has_common_word = any(unit.lower() in self.words for unit in self._units.findall(english))
        is_drug = nouns[-1] in _AFTER_DRUG or not (has_common_word or nouns[0] in _METALS)
        is_head_last = nouns[-1].split()[0].endswith(_SALT) or not is_drug
        head = nouns[-1] if is_head_last else nouns[0]
        phrase = " de ".join(reversed(nouns)) if is_head_last else " ".join(nouns)
        return " ".join([phrase, *(_agreeing(adjective, head.split()[0]) for adjective in adjectives)])

    def _word(self, word: str) -> _Word:
        if word.lower() in self.words:
            return self.words[word.lower()]
        is_adjective = word.endswith(("ic", "ous"))
        return _Word(re.sub(r"[A-Za-z]?[a-z]{3,}", lambda run: self._respell(run[0].lower()), word), is_adjective)

    def _respell(self, word: str) -> str:
        if word in self.words:
            return self.words[word].text
        ends_in_yl = word.endswith("yl")
        for pattern, replacement in self._letters:
            word = pattern.sub(replacement, word)
        ending = next((rule for rule in self._endings if rule[0].search(word)), None)
        if ends_in_yl:
            word += "o"
        elif ending:
            word = ending[0].sub(ending[1], word)
        return self._spanish_words.get(word) or with_accents(word)


def _agreeing(adjective: str, noun: str) -> str:
    if " " in adjective:
        return adjective
    if noun.endswith(_FEMININE) and adjective.endswith(("o", "dor")):
        adjective = adjective.removesuffix("o") + "a"
    if noun.endswith(("os", "as", "es")):
        adjective += "s" if adjective[-1] in "aeo" else "es"
    return adjective
