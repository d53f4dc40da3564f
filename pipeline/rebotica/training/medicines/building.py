"""The medicines part, from the register, the open lists, PharmaCoNER's texts and the model-written lists."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rebotica import bundled
from rebotica.abbreviations.inventory import Needs
from rebotica.abbreviations.stage import shipped_abbreviations
from rebotica.document import AbbreviationSense, Document
from rebotica.errors import ReboticaError
from rebotica.formats.corpus import read_corpus, read_texts
from rebotica.formats.records import write_record
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.deriving import add_products
from rebotica.medicines.editing import NamesEditor
from rebotica.medicines.medicine import GENERIC
from rebotica.medicines.register import read_register
from rebotica.medicines.spelling import plain, sound, with_accents, words_of
from rebotica.medicines.stored import (
    DISPLAYS_FILE,
    KIND,
    NAMES_FILE,
    MedicinesSettings,
    NameEntry,
    StoredDisplays,
    StoredNames,
)
from rebotica.parts import Data, seal_part
from rebotica.training.job import BuildJob
from rebotica.training.medicines import coding, lists
from rebotica.training.medicines.open_lists import read_open_lists
from rebotica.training.medicines.translating import Translator
from rebotica.training.sources import read_list

_SOURCE = "Agencia Española de Medicamentos y Productos Sanitarios (AEMPS), CIMA"
_CREDITS = (
    "SNOMED CT Global Patient Set, SNOMED International. CC BY 4.0",
    "DrugCentral identifiers (2016). CC BY 4.0",
    "NHS dm+d ingredients, NHS Business Services Authority. Open Government Licence",
    "PharmaCoNER (Gonzalez-Agirre et al. 2019). CC BY 4.0",
    "Model-written lists of brands, shorthand, classes, analytes, ATC codes and translations",
)
_LEAST_USES = 2
_SHORTEST_VARIANT = 7


class MedicineName(NamedTuple):
    text: str
    kind: str  # generic, brand, shorthand, class, regimen or analyte
    label: str
    is_ambiguous: bool


def build(job: BuildJob) -> list[Data]:
    """PharmaCoNER's dev cases give only display names, so the part finds and codes as if it had never seen them."""
    data, folder = job.data, job.out
    register = max((data / "terminology").glob("Medicamentos-????-??-??.xlsx"), default=None)
    if register is None:
        raise ReboticaError(f"{data / 'terminology'}: no Medicamentos-YYYY-MM-DD.xlsx. Put CIMA's export there.")
    products, open_lists = read_register(register), read_open_lists(data / "terminology")
    train, dev = (read_corpus(data / "pharmaconer" / split) for split in ("train", "dev"))
    uses = _word_uses([*train, *read_texts(data / "pharmaconer" / "background")])
    accented = _usual_accents(uses)

    editor = NamesEditor(StoredNames(wording=lists.read_wording()))
    lists.add_drugs(editor)
    lists.add_analytes(editor)
    editor.stored.ordinary_words = _ordinary_words(editor, uses)
    add_products(editor, products, accented)
    lists.add_classes(editor)
    editor.stored.ordinary_words = _ordinary_words(editor, uses)
    translate = Translator(accented)
    _add_other_orders(editor)
    coding.add_listed_codes(editor, open_lists, translate)
    coding.add_corpus_codes(editor, train)

    write_record(folder / NAMES_FILE, editor.finish())
    displays = coding.displays_of(editor, open_lists, translate, [*train, *dev])
    write_record(folder / DISPLAYS_FILE, StoredDisplays(names=displays))
    date = register.stem.removeprefix("Medicamentos-")
    settings = MedicinesSettings(register_source=_SOURCE, register_date=date, products=len(products))
    seal_part(folder, KIND, settings, [f"{_SOURCE}, export of {date}", *_CREDITS])
    return [Data(role="terminology", name=register.name, size=len(products))]


def listed_names(stored: StoredNames) -> list[MedicineName]:
    """The names that a recognizer should learn: those that are looked for, and that PharmaCoNER would label."""
    catalogue = MedicineCatalogue(stored)
    listed = [sense for sense in shipped_abbreviations().inventory.senses if sense.needs != Needs.RECOGNIZER]
    short_forms = [
        MedicineName(form, medicine.kind, medicine.label, bool(sense.needs))
        for sense in listed
        for medicine in catalogue.senses_of(AbbreviationSense(sense.long_form, sense.kind, 1))
        for form in (sense.forms + sense.word_forms) * (not medicine.is_broad)
    ]
    entries = [entry for senses in stored.entries.values() for entry in senses]
    wanted = [entry for entry in entries if entry.needs != Needs.RECOGNIZER and not entry.is_broad]
    names = [
        MedicineName(entry.written, entry.kind, catalogue.medicine(entry).label, bool(entry.needs)) for entry in wanted
    ]
    return names + short_forms


def _add_other_orders(editor: NamesEditor) -> None:
    """Prescriptions write FOLICO ACIDO, ac. fólico and POTASIO CLORURO, and prose cloruro potásico."""
    wording = editor.stored.wording
    for name in list(editor.stored.meanings):
        words = [word for word in name.split() if word != "de"]
        if "+" in name or len(words) != 2 or [entry.needs for entry in editor.entries(name)][:1] != [Needs.NOTHING]:
            continue
        if words[0] == "ácido" or (plain(words[0]) in wording.anions and words[1] in wording.metals):
            adjectives = map(with_accents, sorted(wording.metals.get(words[1], ())))
            for other in (f"{words[1]} {words[0]}", *(f"{words[0]} {adjective}" for adjective in adjectives)):
                editor.add(NameEntry(other, GENERIC, name))
        if words[0] == "ácido" and editor.meaning(name).atc:
            editor.add(NameEntry(f"ác. {words[1]}", GENERIC, name))


def _word_uses(documents: Iterable[Document]) -> Counter[str]:
    """Of the words that are not mostly written with a capital, as names are."""
    uses = Counter(word for document in documents for word in words_of(document.text))
    for template in read_list(bundled.SOURCES / "substances-recognizer" / "notes.txt"):
        uses.update(
            _LEAST_USES * [word for word in words_of(re.sub(r"\{.*?\}|\[.*?\]", " ", template)) if word.islower()]
        )
    return Counter({word: count for word, count in uses.items() if word.islower() and 2 * count > uses[word.title()]})


def _usual_accents(uses: Counter[str]) -> dict[str, str]:
    """Of words that mostly have one, and are no past tense."""
    accented = (word for word, _ in reversed(uses.most_common()) if len(word) == len(plain(word)) >= _SHORTEST_VARIANT)
    return {plain(word): word for word in accented if uses[word] > uses[plain(word)] and not word.endswith("ó")}


def _ordinary_words(editor: NamesEditor, uses: Counter[str]) -> frozenset[str]:
    """Words in use that are not just another spelling of an ingredient."""

    def is_variant(word: str) -> bool:
        entries = editor.stored.entries.get(editor.stored.sounds.get(sound(word), ""), ())
        return len(word) >= _SHORTEST_VARIANT and any(
            kind == GENERIC and not needs for _, kind, _, needs, *_ in entries
        )

    common = (word for word, count in uses.items() if count >= _LEAST_USES)
    words = frozenset(plain(word) for word in common if not is_variant(word))
    return (words | editor.stored.wording.ordinary_words) - editor.stored.wording.familiar_brands
