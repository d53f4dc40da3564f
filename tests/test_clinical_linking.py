"""The linkers of diseases, symptoms and procedures, their training, and the choice among competing readings."""

import shutil
from dataclasses import replace
from functools import cache
from random import Random

import pytest

from rebotica import bundled
from rebotica.document import SNOMED_CT, Abbreviation, Concept, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.layers import Layer, Layers, in_order
from rebotica.linking.clinical.finder import find_short_forms
from rebotica.linking.clinical.storage import load_clinical_linker, seen_in_training
from rebotica.linking.readings import choose_readings
from rebotica.parts import read_part
from rebotica.terminology.codes import check_digit, fault
from rebotica.terminology.terms import Term, Terminology
from rebotica.training.linking.clinical.linker import ClinicalLinkerSettings, ClinicalLinkerTraining
from rebotica.training.linking.clinical.words import read_corpus_names, read_spanish_names

LABELS = {"diseases": "ENFERMEDAD", "symptoms": "SINTOMA", "procedures": "PROCEDIMIENTO"}


def part_of(layer):
    return read_part(bundled.DEFAULT_MODEL / f"{layer}-linker")


@cache
def shipped(layer):
    return load_clinical_linker(part_of(layer), (), ())[0]


def linked(linker, marked, **fields):
    """The one mention of a text, which stands between bars."""
    before, text, after = marked.split("|") if "|" in marked else ("", marked, "")
    mention = Mention(len(before), len(before + text), "X", text)
    return linker(Document("", before + text + after, mentions=(mention,), **fields)).mentions[0]


def display(layer, marked, **fields):
    concept = linked(shipped(layer), marked, **fields).concept
    return concept and concept.display


def made_up_id(number):
    return f"{number}10" + check_digit(f"{number}10")


@pytest.mark.parametrize(
    ("spanish", "other"),
    [
        ("nefrectomía", "Excision of kidney"),
        ("hiperpotasemia", "Hyperkalemia"),
        ("TAC toraco-abdominal", "tomografía computarizada de tórax y abdomen"),
        ("METASTASIS HEPATICAS", "Secondary malignant neoplasm of liver"),
        ("hemograma sin alteraciones", "hemogramas normales"),
    ],
)
def test_names_of_one_concept_have_the_same_senses(spanish, other):
    senses = shipped("diseases").senses
    assert set(senses.of(spanish).split()) == set(senses.of(other).split())


@pytest.mark.parametrize(
    ("one", "other"), [("años", "ano"), ("hepatitis A", "hepatitis"), ("hipotiroidismo", "hipertiroidismo")]
)
def test_names_of_different_concepts_do_not(one, other):
    assert shipped("diseases").senses.of(one) != shipped("diseases").senses.of(other)


@pytest.mark.parametrize(
    ("layer", "marked", "expected"),
    [
        ("diseases", "HTA", "hipertensión arterial"),
        ("diseases", "dm2", "diabetes mellitus tipo 2"),
        ("diseases", "E.P.O.C.", "enfermedad pulmonar obstructiva crónica"),
        ("diseases", "AC x FA", "fibrilación auricular"),
        ("diseases", "ECG: |FA| a 120 lpm", "fibrilación auricular"),
        ("diseases", "gonartrosis derecha leve", "gonartrosis"),
        ("diseases", "insuficencia cardiaca", "insuficiencia cardíaca"),
        ("diseases", "|IRA| con creatinina de 3", "insuficiencia renal aguda"),
        ("diseases", "|IRA| hipoxémica", "insuficiencia respiratoria aguda"),
        ("symptoms", "edemas en MMII", "edema de miembros inferiores"),
        ("procedures", "TAC", "tomografía computarizada"),
        ("procedures", "PTR izquierda", "prótesis total de rodilla izquierda"),
    ],
)
def test_hospital_wordings_get_their_concept(layer, marked, expected):
    assert display(layer, marked) == expected


@pytest.mark.parametrize("marked", ["IRA", "GGT 90, |FA| 340 U/l", "síndrome de Zzyzx", "...", "de la"])
def test_what_is_unsure_gets_no_code(marked):
    assert display("diseases", marked) is None


def test_an_undecided_abbreviation_offers_each_reading():
    offered = {concept.display for concept in shipped("diseases").lookup("IRA")}
    assert offered >= {"insuficiencia renal aguda", "insuficiencia respiratoria aguda"}


def test_a_definition_outweighs_the_list():
    defined = (Abbreviation("FA", "fisura anal", 0, 0),)
    assert display("diseases", "FA", abbreviations=defined) == "fisura anal"


def test_a_side_or_a_result_is_never_its_opposite():
    assert all("derecha" not in found.display for found in shipped("diseases").lookup("hernia inguinal izquierda"))
    assert all("negativ" not in found.term for found in shipped("symptoms").lookup("Mantoux positivo"))
    assert all("leve" not in found.display for found in shipped("diseases").lookup("deterioro cognitivo moderado"))


def test_two_concepts_in_one_mention_make_a_composite():
    linker = shipped("symptoms")
    concept = linked(linker, "cefalea y hemoptisis").concept
    assert concept.code == "+".join(linker.lookup(name)[0].code for name in ("cefalea", "hemoptisis"))
    assert (concept.display, concept.system) == ("cefalea + hemoptisis", SNOMED_CT)


def test_runners_up_change_no_code():
    linker, text = shipped("diseases"), "neumonía basal"
    document = Document("", text, mentions=(Mention(0, len(text), "X", text),))
    full, bare = (linker(document, runners_up).mentions[0] for runners_up in (True, False))
    assert full.concept and full.concept == bare.concept
    assert full.candidates and not bare.candidates and full.concept not in full.candidates


def test_a_code_has_one_display_in_every_layer():
    displays = {}
    for layer in LABELS:
        linker = shipped(layer)
        for code in linker.inventory.by_code:
            assert displays.setdefault(code, linker.display_of(code)) == linker.display_of(code) != ""


def test_a_concept_has_a_term_and_spanish_names():
    linker = shipped("diseases")
    code = linker.lookup("neumonía")[0].code
    assert (linker.name_of(code), linker.names_of(code)[0]) == ("Pneumonia", "neumonía")
    assert (linker.name_of("1"), linker.names_of("1")) == ("", [])


def test_a_damaged_part_is_named(tmp_path):
    folder = shutil.copytree(part_of("procedures").folder, tmp_path / "part")
    part = read_part(folder)
    (folder / "concepts.json.gz").write_bytes(b"nothing")
    with pytest.raises(ReboticaError, match=r"concepts\.json\.gz"):
        load_clinical_linker(part, (), ())


def write_release(folder, names):
    concepts = ["id\teffectiveTime\tactive\tmoduleId\tdefinitionStatusId"]
    terms = ["id\teffectiveTime\tactive\tmoduleId\tconceptId\tlanguageCode\ttypeId\tterm\tcaseSignificanceId"]
    for code, name in names.items():
        concepts.append(f"{code}\t20240101\t1\t1\t1")
        for type_id, term in (("900000000000003001", name), ("900000000000013009", name.split(" (")[0])):
            terms.append(f"{len(terms)}\t20240101\t1\t1\t{code}\tes\t{type_id}\t{term}\t1")
    folder.mkdir()
    (folder / "sct2_Concept_Snapshot_INT_20240101.txt").write_text("\r\n".join(concepts), "utf-8")
    (folder / "sct2_Description_Snapshot-es_INT_20240101.txt").write_text("\r\n".join(terms), "utf-8")
    return folder


@pytest.mark.slow
def test_each_layer_searches_its_own_tags_of_a_release(tmp_path):
    tags = ("trastorno", "hallazgo", "procedimiento", "sustancia")
    ids = {tag: made_up_id(7000 + number) for number, tag in enumerate(tags)}
    names = {code: f"zorbulosis renal ({tag})" for tag, code in ids.items()} | {
        made_up_id(8000): "quelvina (sustancia)"
    }
    release = write_release(tmp_path / "release", names)
    for layer, tag in zip(LABELS, tags, strict=False):
        # The substances' tag is not meant for these layers.
        linker, _ = load_clinical_linker(part_of(layer), [release], ["sustancia"])
        concept = linked(linker, "zorbulosis del riñón").concept
        assert (concept.code, concept.display) == (ids[tag], "zorbulosis renal")
        assert linker.lookup("zorbulosis renal leve")[0].code == ids[tag]
        assert linked(linker, "quelvina").concept is None
    linker, _ = load_clinical_linker(part_of("diseases"), [release], ["hallazgo"])
    assert linked(linker, "zorbulosis renal").code == ids["hallazgo"]


def coded(text, code):
    return Document(text, text, mentions=(Mention(0, len(text), "LESION", text, Concept(code) if code else None),))


def trained(folder, documents, lists=(), **settings):
    training = ClinicalLinkerTraining(ClinicalLinkerSettings(**settings), lists, seed=1)
    training.calibrate(documents)
    training.save(documents, folder)
    return load_clinical_linker(read_part(folder), (), ())[0]


@pytest.mark.slow
def test_a_missing_code_means_unknown(tmp_path):
    documents = [
        coded("úlcera del talón", "A1"),
        coded("grieta rara", "<null>"),
        *[coded("úlcera del talón", None)] * 20,
    ]
    linker = trained(tmp_path, documents, [Terminology("list", [Term("B2", "Fracture of elbow")])])
    assert linked(linker, "úlceras en el talón").code == "A1"
    assert linked(linker, "fractura de codo").code == "B2"
    assert ("úlcera del talón", "A1") in seen_in_training(read_part(tmp_path))
    assert linker.lookup("grieta rara")[0].code == "<null>"


@pytest.mark.slow
def test_an_abbreviation_that_meant_something_else_is_not_learnt_as_the_list_has_it(tmp_path):
    documents = [coded("CCR", "KIDNEY"), coded("hipernefroma", "KIDNEY"), coded("EPOC", "LUNG")]
    linker = trained(tmp_path, documents, short_form_kinds=("E",))
    assert linked(linker, "cáncer colorrectal").concept is None
    assert linked(linker, "enfermedad pulmonar obstructiva crónica").code == "LUNG"


@pytest.mark.slow
def test_a_large_corpus_fits_its_own_ranker(tmp_path):
    """Here, unlike in the shipped corpus, a side makes another concept."""
    random = Random(1)
    names = ["".join(random.choices("bcdfglmnprst", k=7)) for _ in range(500)]
    documents = [coded(name, name) for name in names * 2]
    documents += [coded(f"{name} derecha", f"{name}-right") for name in names[:200]]
    borrowed = trained(tmp_path / "few", documents[:300]).lookup(f"{names[250]} derecha")[0]
    assert borrowed.code == names[250]
    linker = trained(tmp_path / "many", documents, folds=3)
    assert linked(linker, names[250]).code == names[250]
    assert linker.lookup(f"{names[250]} derecha")[0].confidence < borrowed.confidence / 4


def test_the_lists_hold_sound_codes():
    assert not [code for code in read_spanish_names() if fault(code)]
    assert read_corpus_names().keys().isdisjoint(read_spanish_names())


def with_mentions(text, *readings, **fields):
    mentions = [
        Mention(text.index(words), text.index(words) + len(words), LABELS.get(layer, "PROTEINAS"), words, layer=layer)
        for layer, words in readings
    ]
    return Document("", text, mentions=in_order(mentions), **fields)


@pytest.mark.parametrize(
    ("text", "winner"),
    [
        ("HTA, FA y dislipemia", "diseases"),
        ("FA 2015, cardiovertida", "diseases"),
        ("FA a 130 lpm", "diseases"),
        ("GOT 30, FA 112 U/l", "substances"),
        ("Elevación de GGT y FA", "substances"),
        ("PCR 12 mg/l", "substances"),
        ("Sufre PCR presenciada y se inicia RCP", "diseases"),
        ("PCR de gripe negativa", "procedures"),
    ],
)
def test_one_reading_of_an_abbreviation_wins(text, winner):
    form = "PCR" if "PCR" in text else "FA"
    layers = ("substances", "diseases", "procedures") if form == "PCR" else ("substances", "diseases")
    chosen = choose_readings(with_mentions(text, *((layer, form) for layer in layers)))
    assert [mention.layer for mention in chosen.mentions] == [winner]


def test_a_longer_mention_competes_and_a_definition_decides():
    longer = with_mentions("FA paroxística", ("substances", "FA"), ("diseases", "FA paroxística"))
    assert [mention.text for mention in choose_readings(longer).mentions] == ["FA paroxística"]
    bare = with_mentions("Seguimos la FA.", ("substances", "FA"), ("diseases", "FA"))
    defined = replace(bare, abbreviations=(Abbreviation("FA", "fosfatasa alcalina", 0, 0),))
    assert [choose_readings(document).mentions[0].layer for document in (bare, defined)] == ["diseases", "substances"]


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("infusión de heparina", [("procedures", "infusión de heparina"), ("substances", "heparina")]),
        ("elevación de FA", [("symptoms", "elevación de FA"), ("substances", "FA")]),
        ("toma AINE", [("procedures", "AINE"), ("substances", "AINE")]),
        ("con FA", [("diseases", "FA"), ("symptoms", "FA")]),
    ],
)
def test_true_overlaps_stay(text, readings):
    document = with_mentions(text, *readings)
    assert choose_readings(document) == document


@pytest.mark.parametrize("layer", ["diseases", "symptoms"])
def test_a_substance_is_also_a_finding_only_with_a_code(layer):
    document = with_mentions("Toma cocaína", ("substances", "cocaína"), (layer, "cocaína"))
    coded = replace(document, mentions=tuple(replace(m, concept=Concept("78267003")) for m in document.mentions))
    assert [mention.layer for mention in choose_readings(document).mentions] == ["substances"]
    assert choose_readings(coded) == coded


def test_abbreviations_that_the_network_missed_are_added():
    layers = Layers([Layer(name, frozenset([label]), None, shipped(name)) for name, label in LABELS.items()])
    text = "HTA, EPOC grave, TCA alta, IgG-ERC. Pido ETT. FA 90."
    defined = (Abbreviation("TCA", "tiempo de coagulación activado", 0, 0),)
    found = find_short_forms(with_mentions(text, ("diseases", "EPOC grave"), abbreviations=defined), layers)
    assert [(mention.text, mention.label) for mention in found.mentions] == [
        ("HTA", "ENFERMEDAD"),
        ("EPOC grave", "ENFERMEDAD"),
        ("ETT", "PROCEDIMIENTO"),
    ]
