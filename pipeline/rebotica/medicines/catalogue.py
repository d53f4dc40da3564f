"""From a name, however it is written, to what it stands for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from rebotica.abbreviations.inventory import ANALYTE, DEFINED, DRUG, SUBSTANCE_KINDS, Needs
from rebotica.abbreviations.senses import chosen_sense, short_form_at
from rebotica.document import AbbreviationSense, Document, Mention
from rebotica.medicines import medicine as kinds
from rebotica.medicines.medicine import EXACT, SPELLING, TYPO, Medicine
from rebotica.medicines.salts import Salts
from rebotica.medicines.spelling import OF, key_of, plain, sound, sound_of, with_accents, words_of
from rebotica.medicines.stored import KnownSubstance, NameEntry, StoredNames
from rebotica.medicines.typos import Typos
from rebotica.text.folding import CACHED_WORDS, clean, fold

_LONGEST_TEXT = 120
_LONGEST_ACRONYM = 5
_SHORTEST_SURE_SPELLING = 7
_SHORTEST_SURE_TYPO = 9
_SHORTEST_BEFORE_STEM = 3
_INFLECTED = re.compile(r"(?:s|[aei]r|ad[ao]|ndo|aron|aba|er[ao]|nte|ita|cion|ic[ao]|[ao]sa|emia)$")
_SIGN_BETWEEN_DRUGS = r"\s*[/+]\s*|\s*-\s*(?=[^\W\d_]{3})"
_NUMBER = re.compile(r"\d+")
_NUMBERS_IN_A_ROW = re.compile(r"\d\W+\d")
_STRENGTH = re.compile(r"(?<=[^\W\d_]{4})[\s®]*\d[\d\s.,/]*(?:mg|g|mcg|ui|%)?$", re.IGNORECASE)


class MedicineCatalogue:
    def __init__(self, stored: StoredNames) -> None:
        self.stored = stored
        self.words = stored.wording
        self.salts = Salts(self.words)
        self.senses = lru_cache(CACHED_WORDS)(self._senses)
        self._of_long_form = lru_cache(CACHED_WORDS)(self._senses_of_long_form)
        self._stems = tuple(ending for stem in sorted(self.words.stems) for ending in _endings_of(stem))
        self._antibody_stems = tuple(self.words.antibody_stems)
        self._stems += self._antibody_stems
        joining = [rf"\s+{re.escape(word)}\s+" for word in sorted(self.words.between_drugs)]
        self._between_drugs = re.compile("|".join([_SIGN_BETWEEN_DRUGS, *joining]), re.IGNORECASE)
        self._beside_names = self.words.forms | self.words.qualifiers | self.words.makers
        self._beside_names |= self.words.brand_endings - self.words.variants

    def meaning(self, name: str) -> KnownSubstance:
        return self.stored.meanings.get(name) or KnownSubstance()

    def senses_at(self, document: Document, mention: Mention) -> Sequence[Medicine]:
        """What a mention may stand for. A short form has the one sense that was chosen for it."""
        form = short_form_at(document, mention.start, mention.end)
        if form is None:
            return self.senses(mention.text)
        chosen = chosen_sense(form)
        if chosen and (senses := self.senses_of(chosen)):
            return senses
        if chosen and chosen.kind == DEFINED:
            return self.senses(mention.text) if mention.concept else ()
        is_another_listed = any(sense.kind in SUBSTANCE_KINDS for sense in form.senses if sense is not chosen)
        return () if is_another_listed else self.senses(mention.text)

    def senses_of(self, sense: AbbreviationSense) -> Sequence[Medicine]:
        """What a short form stands for in the sense that was chosen for it."""
        is_substance = sense.kind in SUBSTANCE_KINDS or sense.kind == DEFINED
        return self._of_long_form(sense.long_form, sense.kind, sense.needs) if is_substance else ()

    def of_ingredients(self, ingredients: Sequence[str]) -> Medicine:
        name = self._combinations.get(frozenset(ingredients), "+".join(ingredients))
        return self.medicine(NameEntry(name, kinds.GENERIC, name))

    def listed(self, text: str, words: Sequence[str]) -> list[Medicine]:
        """The senses of a name that the tables hold, as it is or as it sounds."""
        senses = self._with_same_letters(text, words)
        if not senses or not _NUMBERS_IN_A_ROW.search(text):
            return senses
        # Keys have no gaps, so 'vitamina B1/2' has the key of vitamin B12 and must be turned away.
        joined = _NUMBER.findall(key_of(words))
        return [sense for sense in senses if _NUMBER.findall(sense.name) != joined]

    def _with_same_letters(self, text: str, words: Sequence[str]) -> list[Medicine]:
        key = key_of(words)
        if entries := self.stored.entries.get(key):
            senses = (self._as_written(entry, text, key) for entry in entries)
            return sorted(filter(None, senses), key=lambda sense: (sense.needs, sense.kind != kinds.ANALYTE))
        if key in self.stored.ordinary_words:
            return []
        senses_of_sound = self._of_sound(sound_of(words), SPELLING)
        if not senses_of_sound:
            return []
        is_long = len(key) >= _SHORTEST_SURE_SPELLING
        is_familiar = self.stored.sounds.get(sound_of(words)) in self.words.familiar_brands
        sure = [sense for sense in senses_of_sound if is_long and (is_familiar or _is_hard_to_mistake(sense))]
        return sure or [_doubted(sense) for sense in senses_of_sound]

    def guessed(self, word: str) -> Medicine | None:
        """For a word that no list has: the name that it misspells, or else a new generic, known by its stem."""
        if not word.isalpha() or plain(word) in self.stored.ordinary_words:
            return None
        spelt = sound(word)
        # A word that lost its last letter may end in a vowel, which its sound lacks: paracetamo.
        names = self._typos.nearest(spelt) or self._with_one_more_letter(spelt + plain(word)[-1])
        near = [sense for name in names for sense in self._of_sound(name, TYPO)[:1] if self._may_be_meant(name, spelt)]
        meant = [sense for sense in near if sense.kind != kinds.BRAND] or near
        if len({sense.name for sense in meant}) == 1 and not meant[0].is_broad and meant[0].needs != Needs.RECOGNIZER:
            return replace(meant[0], needs=max(meant[0].needs, _needs_of_typo(word, meant[0])))
        return self._by_stem(word, is_own_name=not near)

    def combination(self, parts: Sequence[Medicine]) -> Medicine:
        ingredients = list(dict.fromkeys(name for part in parts for name in part.ingredients))
        name = self._combinations.get(frozenset(ingredients), "+".join(ingredients))
        match = max((part.match for part in parts), key=(EXACT, SPELLING, TYPO).index)
        return self.medicine(NameEntry(name, parts[0].kind, name, min(part.needs for part in parts)), match)

    def is_sold_together(self, parts: Sequence[Medicine]) -> bool:
        ingredients = frozenset(name for part in parts for name in part.ingredients)
        return ingredients in self._combinations and all(part.ingredients for part in parts)

    def _senses_of_long_form(self, long_form: str, kind: str, needs: int) -> Sequence[Medicine]:
        senses = [sense for sense in self.senses(long_form) if sense.match != TYPO or kind == DEFINED]
        if kind not in (DRUG, ANALYTE):
            return senses
        fitting = [sense for sense in senses if (sense.kind == kinds.ANALYTE) == (kind == ANALYTE)][:1]
        return [replace(sense, needs=needs, kind=kinds.SHORTHAND if sense.is_drug else sense.kind) for sense in fitting]

    @cached_property
    def _combinations(self) -> dict[frozenset[str], str]:
        return {frozenset(name.split("+")): name for name in self.stored.meanings if "+" in name}

    @cached_property
    def _typos(self) -> Typos:
        return Typos(self.stored.sounds, self.words.prefixes)

    def _senses(self, text: str) -> tuple[Medicine, ...]:
        """Of a whole mention, the surest first."""
        if len(text) > _LONGEST_TEXT:
            return ()
        for name in dict.fromkeys((text, _STRENGTH.sub("", text))):
            if senses := self._of_one_name(name) or self._of_several_names(name):
                return tuple(senses)
        return ()

    def _of_one_name(self, text: str) -> list[Medicine]:
        words = words_of(text)
        senses = self.listed(text, words) if words else []
        if senses or not words:
            return senses
        if key_of(words) in self.stored.entries or re.search("[/+]", text):
            return []
        bare = [word for word in words if plain(word) not in self._beside_names] or words
        bare = words_of(" ".join(bare[1:] if bare[0].lower() == OF and bare[1:] else bare))
        if drugs := self._without_salt(bare, words):
            return drugs
        return self._of_misspelt_words(bare) or self._of_generic_and_maker(bare)

    def _without_salt(self, bare: list[str], written: list[str]) -> list[Medicine]:
        """The drug whose name is left, or else the one that it misspells."""
        names = self.salts.shorter_names(bare)
        for name in (" ".join(shorter) for shorter in names if shorter != written):
            if drugs := [sense for sense in self.listed(name, words_of(name)) if sense.is_drug]:
                return [replace(sense, match=SPELLING) for sense in drugs]
        word, *others = names[-1]
        guess = None if others else self.guessed(word)
        if not others and not (guess and guess.match == TYPO):
            guess = self._garbled(word) or guess
        return [guess] if guess else []

    def _garbled(self, word: str) -> Medicine | None:
        """Only for a word that a recognizer has taken for a substance, and only as the generic of a sold drug."""
        senses = [sense for name in self._typos.garbled(sound(word)) for sense in self._of_sound(name, TYPO)[:1]]
        drugs = {sense.name: sense for sense in senses if sense.kind == kinds.GENERIC and sense.atc}
        return drugs.popitem()[1] if len(drugs) == 1 else None

    def _of_misspelt_words(self, words: Sequence[str]) -> list[Medicine]:
        """Only the one word that nobody knows may be wrong: in a known one, a letter tells names apart."""
        unknown = [
            word for word in words if plain(word) not in self.stored.ordinary_words and not self.listed(word, [word])
        ]
        if len(words) < 2 or len(unknown) != 1 or min(map(len, words)) <= _SHORTEST_BEFORE_STEM:
            return []
        near = self._typos.nearest(sound_of(words))
        return self._of_sound(near[0], TYPO)[:1] if len(near) == 1 else []

    def _of_generic_and_maker(self, words: Sequence[str]) -> list[Medicine]:
        """A generic may be followed by a short proper name that is no medicine's: Atenolol Gador."""
        if len(words) != 2 or not words[1].istitle() or not 3 < len(words[1]) < _SHORTEST_SURE_SPELLING:
            return []
        if self._of_one_name(words[1]) or plain(words[1]) in self.words.variants:
            return []
        senses = self.listed(words[0], words[:1])
        return [replace(sense, match=SPELLING) for sense in senses[:1] if sense.kind == kinds.GENERIC and sense.atc]

    def _of_several_names(self, text: str) -> list[Medicine]:
        for names in (self._between_drugs.split(text), text.split()):
            found = [next((s for s in self._of_one_name(name) if s.ingredients), None) for name in names if names[1:]]
            parts = [part for part in found if part]
            if parts and len(parts) == len(names):
                if self.is_sold_together(parts):
                    return [self.combination(parts)]
                if any(part.needs == Needs.NOTHING and not self._is_analyte(part.name) for part in parts):
                    return [self.combination(parts)]
        return []

    def _is_analyte(self, name: str) -> bool:
        entries = self.stored.entries.get(key_of(words_of(name)), ())
        return any(entry.kind == kinds.ANALYTE and entry.meaning == name for entry in entries)

    def _with_one_more_letter(self, spelt: str) -> list[str]:
        longer = [spelt + letter for letter in "lnrt"] if len(spelt) >= _SHORTEST_SURE_SPELLING else []
        return [name for name in longer if name in self.stored.sounds]

    def _may_be_meant(self, name: str, spelt: str) -> bool:
        """A word one letter away from a little-known brand is more likely a brand of another country."""
        key = self.stored.sounds[name]
        is_brand = any(entry.kind == kinds.BRAND for entry in self.stored.entries.get(key, ()))
        is_slip = abs(len(name) - len(spelt)) == 1 and OSA.distance(name, spelt) == 1
        return not is_brand or key in self.words.familiar_brands or is_slip or sorted(name) == sorted(spelt)

    def _of_sound(self, spelt: str, match: str) -> list[Medicine]:
        key = self.stored.sounds.get(spelt)
        return [self.medicine(entry, match) for entry in self.stored.entries[key]] if key else []

    def _as_written(self, entry: NameEntry, text: str, key: str) -> Medicine | None:
        """In a short name, spaces and letter case count: 'a as' is not AAS, and 'alt' needs more context than ALT."""
        is_short = len(key) <= _LONGEST_ACRONYM and entry.kind != kinds.GENERIC
        is_split = entry.written.isalnum() and re.search(r"[\s/+(]", text.rstrip("+"))
        if is_split and (is_short or min(map(len, text.split())) < _SHORTEST_BEFORE_STEM) and entry.written.isalpha():
            return None
        if not is_short:
            return self.medicine(entry)
        typed, usual = ("".join(words_of(name)) for name in (text, entry.written))
        is_as_usual = typed == usual or (usual[1:].islower() and typed.capitalize() == typed)
        is_as_usual |= entry.kind == kinds.ANALYTE and typed.isupper()
        if not is_as_usual and (entry.needs or key in self.stored.ordinary_words or len(key) <= 2):
            entry = entry._replace(needs=max(entry.needs, min(entry.needs + 1, Needs.FIGURE)))
        return self.medicine(entry, EXACT)

    def _by_stem(self, word: str, is_own_name: bool) -> Medicine | None:
        """A word with a drug's stem is its own ingredient, unless it may be a typo of several known ones."""
        spelt = plain(word)
        if not spelt.endswith(self._stems):
            return None
        stem = next(stem for stem in self._stems if spelt.endswith(stem))
        if len(spelt) < max(len(stem) + _SHORTEST_BEFORE_STEM, _SHORTEST_SURE_TYPO):
            return None
        if spelt.startswith("anti"):
            return None
        name = with_accents(fold(clean(word)))
        label = kinds.PROTEIN if stem in self._antibody_stems else kinds.CHEMICAL
        return Medicine(name, kinds.GENERIC, (name,) if is_own_name else (), label=label, match=SPELLING)

    def medicine(self, entry: NameEntry, match: str = EXACT) -> Medicine:
        whole = self.meaning(entry.meaning)
        names = tuple(entry.meaning.split("+")) if entry.meaning else ()
        parts = [whole] if len(names) == 1 else [self.meaning(name) for name in names]
        codes = [part.code for part in parts]
        atc = entry.atc or whole.atc or ("+".join(part.atc for part in parts) if all(p.atc for p in parts) else "")
        labels = {part.label for part in parts}
        label = labels.pop() if len(labels) == 1 else kinds.CHEMICAL
        return Medicine(
            name=entry.meaning or entry.written,
            kind=entry.kind,
            ingredients=names if entry.kind in kinds.DRUG_KINDS else (),
            atc=tuple(atc.split("+")) if atc and entry.kind != kinds.ANALYTE else (),
            code="+".join(codes) if codes and all(codes) else None,
            label=kinds.MIXTURE if entry.kind == kinds.REGIMEN else label or kinds.CHEMICAL,
            match=match,
            needs=entry.needs,
            is_broad=entry.is_broad,
        )


def _endings_of(stem: str) -> list[str]:
    """Spain writes -dipino, America -dipina, and English -dipine."""
    return [stem[:-1] + vowel for vowel in "aeo"] if stem[-1] in "ao" else [stem]


def _is_hard_to_mistake(medicine: Medicine) -> bool:
    return medicine.kind != kinds.BRAND and bool(medicine.atc or medicine.kind != kinds.GENERIC)


def _needs_of_typo(word: str, meant: Medicine) -> int:
    """A misspelt brand needs more context than a long generic: thousands of words are a slip from some brand."""
    is_inflected = _INFLECTED.search(plain(word))
    if meant.kind == kinds.GENERIC and meant.atc and not is_inflected:
        # In America s, c and z are one sound, so lozartan is hardly a slip.
        sounds_alike = sound(word).replace("s", "c") == sound(meant.name).replace("s", "c")
        return Needs.NOTHING if sounds_alike or len(word) >= _SHORTEST_SURE_TYPO else Needs.CONTEXT
    return Needs.CONTEXT if len(word) >= _SHORTEST_SURE_SPELLING and not is_inflected else Needs.FIGURE


def _doubted(medicine: Medicine) -> Medicine:
    return replace(medicine, needs=max(medicine.needs, Needs.CONTEXT))
