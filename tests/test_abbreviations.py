"""One inventory and one scorer for the short forms of every layer. The sentences are model-written."""

import gc
import json
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from rebotica import bundled
from rebotica.abbreviations.inventory import SUBSTANCE_KINDS, Needs
from rebotica.abbreviations.mentions import ShortFormMentions
from rebotica.abbreviations.senses import chosen_sense, short_form_at, spell_out
from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.document import AbbreviationSense, Document, Mention
from rebotica.layers import Layer, Layers, in_order
from rebotica.linking.release_2 import migrated_inventory
from rebotica.linking.terms.stored import StoredLinker
from rebotica.manifest import open_model
from rebotica.medicines.storage import load_medicines
from rebotica.parts import read_part, seal_part
from rebotica.text.phrase_index import WordFilter
from rebotica.training.abbreviations.part import read_inventory

MANIFEST = open_model(bundled.DEFAULT_MODEL).manifest
ENTRIES = {name: MANIFEST.layers[name] for name in ("substances", "diseases", "symptoms", "procedures")}
LAYERS = Layers(
    [Layer(name, frozenset(entry.labels), None, None, tuple(entry.semantic_tags)) for name, entry in ENTRIES.items()],
    kind_of=MANIFEST.kind_of,
)


def marked(text, abbreviations=None):
    """The document, and the mention that stands between braces."""
    before, words, after = text.replace("}", "{").split("{")
    document = (abbreviations or shipped_abbreviations()).read(Document("", before + words + after))
    return document, Mention(len(before), len(before + words), "X", words)


def sense(text, abbreviations=None):
    document, mention = marked(text, abbreviations)
    form = short_form_at(document, mention.start, mention.end)
    chosen = form and chosen_sense(form)
    return chosen and chosen.long_form


@pytest.mark.parametrize(
    ("text", "long_form"),
    [
        ("{Ca.} ductal de mama", "cáncer"),
        ("{CA} GASTRICO OPERADO", "cáncer"),
        ("Intervenida de {ca} de ovario", "cáncer"),
        ("{Ca} 9,1 mg/dl", "calcio"),
        ("Na 140, K 4, {Ca} 8,8", "calcio"),
        ("{FA} 310 U/L", "fosfatasa alcalina"),
        ("{FA} a 140 lpm", "fibrilación auricular"),
        ("HTA, {FA} y dislipemia", "fibrilación auricular"),
        ("{PCR} 12 mg/l", "proteína C reactiva"),
        ("Sufre {PCR} presenciada", "parada cardiorrespiratoria"),
        ("{PCR} de gripe negativa", "reacción en cadena de la polimerasa"),
        ("{NA} a 0,2 mcg/kg/min", "noradrenalina"),
        ("{IRA} con creatinina de 3", "insuficiencia renal aguda"),
        ("Creatinina de 3, con oliguria. Se trata de una {IRA}.", "insuficiencia renal aguda"),
        ("{IRA}", None),
        ("{AVP} 500 mg", None),
        ("Anticoagulada por arritmia, en ritmo sinusal, con {FA} 310 U/L", "fosfatasa alcalina"),
        ("Se retira la {NA}.", "noradrenalina"),
        ("Se corrige el {Na}.", "sodio"),
        ("Se comenta la {FA}. GGT y bilirrubina altas.", "fibrilación auricular"),
        ("{E.P.O.C.} grave", "enfermedad pulmonar obstructiva crónica"),
        ("{DM II} de larga data", "diabetes mellitus tipo 2"),
        ("{DHC} Child B", "daño hepático crónico"),
        ("Fisura anal (FA) crónica. La {FA} sangra.", "Fisura anal"),
        ("Enfermedad periodontal (EP). La {EP} avanza.", "Enfermedad periodontal"),
        ("Hormonas tiroideas (TG: 4, T4: 1). {TG} 300 mg/dl", "triglicéridos"),
        ("Anticuerpos contra el receptor de TG (Ac anti-TGr) y {TG} de 300 mg/dl", "triglicéridos"),
        ("{Se} retira la sonda.", None),
        ("Gammagrafía con {TC}99m", None),
    ],
)
def test_the_evidence_chooses_a_sense(text, long_form):
    assert sense(text) == long_form


def test_letter_case_is_evidence_unless_all_is_in_capitals():
    def chance_of_sodium(text):
        [form] = shipped_abbreviations().read(Document("", text)).short_forms
        return next(each.probability for each in form.senses if each.long_form == "sodio")

    assert chance_of_sodium("Miramos NA hoy") < chance_of_sodium("MIRAMOS NA HOY") <= chance_of_sodium("Miramos Na hoy")


@pytest.mark.parametrize("text", ["Elevación de GGT y de {FA} en sangre", "Creatinina de 3. Se trata de una {IRA}."])
def test_lines_and_decomposed_accents_change_no_sense(text):
    others = (text.replace(" ", "\n"), text.replace(" ", "\n\n"), unicodedata.normalize("NFD", text))
    assert {sense(other) for other in others} == {sense(text)} != {None}


@pytest.mark.parametrize(
    ("text", "wording"),
    [
        ("{insuf. cardiaca}", "insuficiencia. cardiaca"),
        ("{Fx cadera izq}", "fractura cadera izquierdo"),
        ("{Sd. de Down}", "síndrome. de Down"),
        ("{Ca gástrico}", "cáncer gástrico"),
        ("{edemas en MMII}", "edemas en miembros inferiores"),
        ("{tomografía computarizada (TC) de tórax}", "tomografía computarizada de tórax"),
        ("{déficit de vitamina D}", "déficit de vitamina D"),
        ("{broncoespasmo leve}", "broncoespasmo leve"),
        ("{DOLOR QUE LES IMPIDE DORMIR}", "DOLOR QUE LES IMPIDE DORMIR"),
        ("{ENF RENAL CR}", "enfermedad RENAL crónica"),
        ("{DOLOR AL CAMINAR}", "DOLOR AL CAMINAR"),
    ],
)
def test_a_mention_is_spelt_out(text, wording):
    assert spell_out(*marked(text), ["disorder"]) == [(wording, 1.0)]


def test_an_undecided_form_gives_each_wording_as_a_guess():
    wordings = spell_out(*marked("{IRA}"), ["disorder"])
    assert len(wordings) == 2 and all(wording.share < 0.5 for wording in wordings)


def settled(text, *proposed, adds_mentions=False):
    """The layers and words of the mentions that remain of those that recognizers proposed."""
    mentions = [
        Mention(text.index(words), text.index(words) + len(words), ENTRIES[layer].labels[0], words, layer=layer)
        for layer, words in proposed
    ]
    document = replace(shipped_abbreviations().read(Document("", text)), mentions=in_order(mentions))
    stage = ShortFormMentions(LAYERS, shipped_abbreviations().inventory if adds_mentions else None)
    return [(mention.layer, mention.text) for mention in stage(document).mentions]


@pytest.mark.parametrize(
    ("text", "winner"),
    [
        ("HTA, FA y dislipemia", "diseases"),
        ("FA 2015, cardiovertida", "diseases"),
        ("Seguimos la FA.", "diseases"),
        ("Fosfatasa alcalina (FA) de 90. Seguimos la FA.", "substances"),
        ("GOT 30, FA 112 U/l", "substances"),
        ("Elevación de GGT y FA", "substances"),
        ("PCR 12 mg/l", "substances"),
        ("Sufre PCR presenciada y se inicia RCP", "diseases"),
        ("PCR de gripe negativa", "procedures"),
    ],
)
def test_one_layer_has_a_short_form(text, winner):
    form = "PCR" if "PCR" in text else "FA"
    layers = ("substances", "diseases", "procedures") if form == "PCR" else ("substances", "diseases")
    assert settled(text, *((layer, form) for layer in layers)) == [(winner, form)]


@pytest.mark.parametrize(
    ("text", "layer", "words"),
    [
        ("Ca. ductal de mama", "substances", "Ca"),
        ("Tiene FA paroxística.", "substances", "FA"),
        ("Alergias: NAMC.", "diseases", "NAMC"),
        ("NRAM conocidas", "symptoms", "NRAM"),
    ],
)
def test_a_mention_that_the_sense_contradicts_is_refused(text, layer, words):
    assert settled(text, (layer, words)) == []


@pytest.mark.parametrize(
    ("text", "proposed"),
    [
        ("elevación de FA", [("symptoms", "elevación de FA"), ("substances", "FA")]),
        ("toma AINE", [("substances", "AINE"), ("procedures", "AINE")]),
        ("con FA", [("diseases", "FA"), ("symptoms", "FA")]),
        ("Células positivas para AR.", [("substances", "AR")]),
    ],
)
def test_true_overlaps_stay_as_does_a_use_that_the_inventory_lacks(text, proposed):
    assert settled(text, *proposed) == proposed


def test_short_forms_that_the_network_missed_are_added():
    text = "-HTA, DM, EPOC grave, tiempo de coagulación activado (TCA) alto, IgG-ERC. Pido ETT. FA 90. Vino la tea."
    assert settled(text, ("diseases", "EPOC grave"), adds_mentions=True) == [
        ("diseases", "HTA"),
        ("diseases", "DM"),
        ("diseases", "EPOC grave"),
        ("procedures", "ETT"),
    ]


@pytest.mark.parametrize("name", ["Ca gástrico", "Ca. ductal de mama", "CA DE PULMON"])
def test_a_missed_clipped_word_takes_the_words_that_complete_it(name):
    assert settled(f"Operada de {name} en 2015.", adds_mentions=True) == [("diseases", name)]


def test_the_shipped_part_is_built_from_its_sources():
    assert shipped_abbreviations().inventory.model_dump() == read_inventory().model_dump()


def test_no_form_is_both_in_the_inventory_and_in_the_medicines_and_each_drug_is_known():
    catalogue = load_medicines(read_part(bundled.DEFAULT_MODEL / "medicines")).catalogue
    senses = [each for each in shipped_abbreviations().inventory.senses if each.kind in SUBSTANCE_KINDS]
    entries = [entry for entries in catalogue.stored.entries.values() for entry in entries]
    short = {written for written, kind, _, needs, *_ in entries if kind != "brand" and needs < Needs.RECOGNIZER}
    assert not short.intersection(form for each in senses for form in each.forms + each.word_forms)
    sought = [AbbreviationSense(each.long_form, each.kind, 1) for each in senses if each.needs < Needs.RECOGNIZER]
    assert [each.long_form for each in sought if not catalogue.senses_of(each)] == []


@given(st.lists(st.sampled_from(["FA", "Ca", "DM", "2", "x", "AC", "K", "é", *" .-/(+)\n'"]), max_size=14).map("".join))
def test_short_forms_are_in_order_and_their_probabilities_are_shares(text):
    document = shipped_abbreviations().read(Document("", text))
    edges = [edge for form in document.short_forms for edge in (form.start, form.end)]
    assert edges == sorted(edges)
    assert all(0 < sum(each.probability for each in form.senses) < 1.01 for form in document.short_forms)
    assert spell_out(document, Mention(0, len(text), "X", text), ["disorder"])


def test_release_2s_tables_become_one_inventory():
    shutil.copytree(Path(__file__).with_name("released") / "format-2/model", "model")
    linker = Path("model/substances-linker/linker.json")
    meaning = {"forms": ["FA"], "name": "fosfatasa alcalina", "is_substance": True, "prior": 0.0, "units": "@enzyme"}
    meaning |= {"values": [20, 5000], "cues": "@liver", "codes": {"fa": "57056007"}}
    tables = {"meanings": [meaning], "sets": {"@enzyme": "u/l", "@liver": "@more got", "@more": "ggt"}}
    linker.write_text(json.dumps(json.loads(linker.read_bytes()) | {"inventory": tables}), "utf-8")
    settings = json.loads(linker.with_name("part.json").read_bytes())["settings"]
    seal_part(linker.parent, "term-matcher")
    record = json.loads(linker.with_name("part.json").read_bytes()) | {"settings": settings}
    linker.with_name("part.json").write_text(json.dumps(record), "utf-8")

    parts = [read_part(Path("model", name)) for name in ("substances-linker", "analytes-linker")]
    migrated = Abbreviations(migrated_inventory(parts, None))
    found = [sense(text, migrated) for text in ("{FA} 300 U/L", "GGT y {FA}", "Con {FA}.", "{HTA}")]
    assert found == ["fosfatasa alcalina", "fosfatasa alcalina", "fibrilación auricular", "hipertensión arterial"]
    assert StoredLinker.model_validate_json(linker.read_bytes()).sense_codes == {"fa": {meaning["name"]: "57056007"}}
    document = Document("", "FA 300 U/L", mentions=(Mention(0, 2, "DRUG", "FA"),))
    assert rebotica.load("model").link(document).mentions[0].code == "57056007"


def test_a_note_that_defines_a_form_leaves_none_of_its_words_to_the_collector(pipeline):
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        pipeline("La zona quística residual (ZQR) no cambia. La ZQR mide poco.")
        gc.collect()
        left = [each for each in gc.garbage if isinstance(each, WordFilter)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert left and not any(each._verdicts for each in left)
