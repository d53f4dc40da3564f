"""CIE-10 codes and broader concepts: from words, from a person's concept, and from a user's own table."""

import doctest
import json
from dataclasses import replace

import pytest

import rebotica
from rebotica import bundled
from rebotica.abbreviations.stage import shipped_abbreviations
from rebotica.document import Concept, Document, Mention
from rebotica.layers import Layer, Layers
from rebotica.linking.clinical.linker import TRAINING
from rebotica.mapping.cie10.storage import load_diagnoses
from rebotica.parts import read_part
from rebotica.training.mapping.cie10 import SOURCES, CategoryRow, WordingsRow
from rebotica.training.mapping.companions import companions
from rebotica.training.mapping.tabular import codes_of_sides
from rebotica.training.sources import read_table, unmark
from samples import ROOT, write

HEART_FAILURE = "84114007"


@pytest.fixture(scope="module")
def diagnoses():
    return load_diagnoses(read_part(bundled.DEFAULT_MODEL / "cie10"))


def mapped(diagnoses, marked, kind="finding", **fields):
    """The mentions of a text, each marked as [words|status]. Words without a mark are one mention."""
    text, marks = unmark(marked if "[" in marked else f"[{marked}|present]")
    mentions = [Mention(start, end, "X", text[start:end], status=status, **fields) for start, end, (status,) in marks]
    document = shipped_abbreviations().read(Document("", text, mentions=tuple(mentions)))
    return diagnoses(document, lambda mention: kind).mentions


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Insuficiencia cardiaca descompensada", "I50.9"),
        ("insuf. cardiaca", "I50.9"),
        ("ERC estadio 4", "N18.4"),
        ("DM2", "E11.9"),
        ("DIABETES MELLITUS TIPO I", "E10.9"),
        ("diabetes insípida", "E23.2"),
        ("hipertensión portal", "K76.6"),
        ("hepatitis A", "B15.9"),
        ("hepatitis crónica C", "B18.2"),
        ("Ca gástrico", "C16.9"),
        ("tumor gástrico", "D49.0"),
        ("carcinoma epidermoide de laringe", "C32.9"),
        ("leiomiosarcoma vesical", "C67.9"),
        ("recidiva de adenocarcinoma de recto", "C20"),
        ("fractura de cadera derecha", "S72.001"),
        ("hipoacusia bilateral", "H91.93"),
        ("metástasis pulmonares bilaterales", "C78.01+C78.02"),
        ("adenocarcinoma de colon con metástasis hepáticas y pulmonares", "C18.9+C78.7+C78.00"),
        ("metástasis de adenocarcinoma de colon", "C79.9+C18.9"),
        ("insuficiencia mitral y tricuspídea", "I34.0+I07.1"),
        ("enfermedad renal crónica por nefropatía diabética", "N18.9+E11.21"),
        ("neumonía bilateral por Klebsiella", "J15.0"),
        ("neumonía sin derrame pleural", "J18.9"),
        ("migraña sin aura", "G43.009"),
        ("angina estable", "I20.89"),
        ("gonartosis", "M17.9"),
        ("rinosporidiosis", "B48.1"),  # only the English title has it
        ("periodontitis apical aguda pieza 2.4", "K04.4"),
        ("ITU febril", "N39.0+R50.9"),
        ("anemia ferropénica", "D50.9"),  # CodiEsp's coders add D64.9, which is an anemia of unknown kind
        ("cultivo de secreción fue Escherichia coli", "B96.20"),
        ("come mal", "R63.0"),
        ("infección por VIH", "B20"),
        ("fractura de L1", "S32.019"),
        ("herida quirúrgica", "Z98.890"),
        ("infección de la herida quirúrgica", "T81.4"),
        ("F84.0", "F84.0"),
        ("S72.001A", "S72.001A"),
        ("cuadro crónico (k30)", "K30"),
    ],
)
def test_words_get_the_code_that_they_support(diagnoses, words, expected):
    assert mapped(diagnoses, words)[0].cie10 == expected


@pytest.mark.parametrize(
    "words",
    [
        "absceso del uraco",
        "infarto de epiplón",
        "riesgo de neumonía",
        "síndrome de Zzyzx",
        "F99.9",
        "foco hiperdenso",
        "riesgo de sangrado",
        "...",
    ],
)
def test_what_is_unsure_gets_no_code(diagnoses, words):
    assert mapped(diagnoses, words)[0].cie10 is None
    assert not diagnoses._coder(words).is_normal


@pytest.mark.parametrize(
    "words",
    [
        "afebril",
        "abdomen blando y depresible",
        "sin edemas",
        "VIH, VHB y VHC negativos",
        "buen estado general",
        "heridas limpias",
    ],
)
def test_a_normal_finding_is_told_and_has_no_code(diagnoses, words):
    [mention] = mapped(diagnoses, words)
    assert diagnoses._coder(words).is_normal and mention.cie10 is None


@pytest.mark.parametrize(
    "words", ["asma estable", "cirrosis estable", "anemia normocítica", "sepsis por gram negativos"]
)
def test_a_disease_is_no_normal_finding(diagnoses, words):
    assert not diagnoses._coder(words).is_normal


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Diabetes tipo 1|present]. Su [diabetes|present] va bien.", "E10.9"),
        ("[DM1|present]. Ingresa por [cetoacidosis diabética|present].", "E10.10"),
        ("Madre con [diabetes tipo 1|other_person]. Tiene [diabetes|present].", "E11.9"),
        ("[Diabetes insípida|present] y [diabetes|present].", "E11.9"),
        ("[Carcinoma de mama|present]. Se extirpa el [tumor|present].", "C50.9"),
        ("[Cáncer de mama|present], [cáncer de colon|present]. El [tumor|present] crece.", None),
        ("[Cáncer de mama|past]. Hay un [tumor|present].", "D49.9"),
        ("[Cáncer de próstata|present]. Es un [adenocarcinoma poco diferenciado|present].", "C61"),
        ("[Liposarcoma de muslo|present]. Hay un [adenocarcinoma|present].", "C80.1"),
        ("[Trombo apical|present]. El [trombo|present] no crece.", "I51.3"),
    ],
)
def test_a_general_name_stands_for_the_notes_one_fuller_diagnosis(diagnoses, marked, expected):
    assert mapped(diagnoses, marked)[-1].cie10 == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[ca|present] mama en qt", "C50.9"),
        ("[Artrosis|present] de rodilla derecha, sin derrame", "M17.11"),
        ("[Dolor|present]\nRodilla: normal", "R52"),
        ("[Fumador|present] de 20 cigarrillos al día", "F17.210"),
        ("[Fumador|present] de pipa", "F17.200"),
        ("En el OI hay un [desprendimiento de retina|present].", "H33.22"),
        ("Tiene un [desprendimiento de retina|present], y el OD ve más que el OI.", "H33.20"),
    ],
)
def test_the_site_or_side_outside_a_mention_refines_its_code(diagnoses, marked, expected):
    assert mapped(diagnoses, marked, sentence=unmark(marked)[0])[0].cie10 == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Hepatitis|finding] por [isoniazida|drug]", "K71.6"),
        ("[DM|finding] secundaria a [prednisona|drug]", "E09.9"),
        ("[Trombocitopenia|finding] por [heparina|drug]", "D75.82"),
        ("[Trombocitopenia|finding] por [linezolid|drug]", "D69.59"),
        ("[Diabetes|finding] con [insulina|drug]", "E11.9"),
        ("[Hepatitis|finding], ya vista por [isoniazida|drug]", "K75.9"),
        ("[Neumonía|finding] por [rituximab|drug]", "J18.9"),
    ],
)
@pytest.mark.parametrize("takes_in_the_drug", [False, True])
def test_a_disease_that_a_named_drug_caused_has_that_code(diagnoses, marked, expected, takes_in_the_drug):
    text, [(start, end, _), (first, last, _)] = unmark(marked)
    end = last if takes_in_the_drug and "," not in text else end
    drug = Mention(first, last, "substance", text[first:last], ingredients=(text[first:last],))
    document = Document("", text, mentions=(Mention(start, end, "finding", text[start:end]), drug))
    coded = diagnoses(shipped_abbreviations().read(document), lambda mention: mention.label)
    assert coded.mentions[0].cie10 == expected


def found_in(diagnoses, marked, names=("diseases", "symptoms")):
    """What the finder adds to the mentions that are marked."""
    text, marks = unmark(marked)
    known = tuple(Mention(start, end, "SYMPTOMS", text[start:end]) for start, end, _ in marks)
    tags = {"diseases": "disorder", "symptoms": "finding"}
    chosen = [Layer(name, frozenset([name.upper()]), None, None, (tags[name],)) for name in names]
    document = shipped_abbreviations().read(Document("", text, mentions=known))
    found = diagnoses.finder(document, Layers(chosen, kind_of=lambda label: "finding"))
    return [(mention.text, mention.layer) for mention in found.mentions if mention not in known]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AP: Parkinson, malaria", ["Parkinson", "malaria"]),
        ("INSUF. CARDIACA; Ca gástrico", ["INSUF. CARDIACA", "Ca gástrico"]),
        ("con fractura de radio derecho tras caerse", ["fractura de radio derecho"]),
        ("vicio refraccion y neumonías", ["vicio refraccion", "neumonías"]),
        ("Dx F84.0 y F99.9", ["F84.0"]),
        ("Tiene [neumonía grave|x] y asma", ["asma"]),
        ("Alergias: no. Enfermedad actual: que coma y tome una gota", []),
        ("Unidad de Ictus, Dr. Parkinson, vacuna de la gripe, riesgo de neumonía", []),
        ("Ca 9,1, T36.5, P70.4, B12.0 mg, hipocondrio, válvula íleo-cecal, absceso de Zzyzx", []),
    ],
)
def test_the_finder_adds_listed_diseases_and_typed_codes(diagnoses, text, expected):
    assert found_in(diagnoses, text) == [(words, "diseases") for words in expected]


@pytest.mark.parametrize(
    ("marked", "is_kept"),
    [
        ("[Xalatan|substance] 1 [gota|finding] por la noche", False),
        ("dos [ampollas|finding] de [Nolotil|substance]", False),
        ("[Alopurinol|substance] por [gota|finding]", True),
        ("DM tipo 2 [gota|finding]", True),
    ],
)
def test_what_a_dose_is_counted_in_is_no_finding(diagnoses, marked, is_kept):
    text, marks = unmark(marked)
    mentions = tuple(Mention(start, end, kind, text[start:end]) for start, end, (kind,) in marks)
    document = shipped_abbreviations().read(Document("", text, mentions=mentions))
    found = diagnoses.finder(document, Layers([], kind_of=lambda label: label)).mentions
    assert found == tuple(mention for mention in mentions if is_kept or mention.label == "substance")


def test_a_found_name_goes_to_its_own_layer_or_nowhere(diagnoses):
    assert found_in(diagnoses, "disnea y asma") == [("disnea", "symptoms"), ("asma", "diseases")]
    assert found_in(diagnoses, "disnea y asma", ["symptoms"]) == [("disnea", "symptoms")]


def test_a_companion_is_learnt_where_coders_repeat_it_and_it_is_true(diagnoses):
    coded = [("R50.9", "fiebre"), ("R06.4", "tos"), ("D64.9", "anemia")]
    wordings = [(case, code, words) for case in "ab" for code, words in coded] + [("a", "R11.0", "náuseas")]
    assert companions(wordings, diagnoses._coder, diagnoses._reader) == {"fever": "R50.9"}


@pytest.mark.slow
def test_a_typed_code_is_found_and_coded_in_a_run():
    note = rebotica.load(layers="diseases", facts=True)("Control anual\nQ87.2\nVuelve en un año")
    assert [(mention.text, mention.cie10) for mention in note.mentions] == [("Q87.2", "Q87.2")]


def test_a_concept_that_a_person_chose_outranks_the_words(diagnoses):
    linked = Concept(HEART_FAILURE, "Heart failure", confidence=0.9)
    assert mapped(diagnoses, "neumonía", concept=linked)[0].cie10 == "J18.9"
    assert mapped(diagnoses, "lo de siempre", concept=linked)[0].cie10 == "I50.9"
    assert mapped(diagnoses, "lo de siempre", concept=replace(linked, source=TRAINING))[0].cie10 is None
    for chosen in (replace(linked, confidence=None), replace(linked, confidence=1.0, source="corrections")):
        [mention] = mapped(diagnoses, "neumonía", concept=chosen, cie10="J18.9", broader_code="1", broader_display="a")
        assert (mention.cie10, mention.broader_code, mention.broader_display) == ("I50.9", None, None)
        assert mapped(diagnoses, "insuficiencia cardíaca sistólica", concept=chosen)[0].cie10 == "I50.20"


@pytest.mark.parametrize(
    ("words", "kind", "expected"),
    [
        ("Insuficiencia cardiaca descompensada", "finding", "insuficiencia cardíaca"),
        ("Osteomielitis por SARM", "finding", "osteomielitis"),
        ("herida supraciliar izquierda", "finding", "herida en la ceja"),
        ("diabetes insípida nefrogénica familiar", "finding", "diabetes insípida nefrogénica"),
        ("hipertensión de bata blanca", "finding", None),
        ("fiebre botonosa", "finding", None),
        ("tos rara y fiebre", "finding", None),
        ("VIH negativo", "finding", None),
        ("biopsia escisional de la lesión preauricular", "procedure", "biopsia escisional"),
    ],
)
def test_a_broader_concept_surely_includes_the_mention(diagnoses, words, kind, expected):
    [mention] = mapped(diagnoses, words, kind)
    assert mention.broader_display == expected
    assert bool(mention.broader_code) == bool(expected)


def test_the_classification_is_searched_by_words_and_by_code(diagnoses):
    def found(query):
        return [entry.code for entry in diagnoses.classification.search(query, 50)]

    assert found("insuficiencia cardiaca")[:2] == ["I50.9", "I50"]
    assert found("i50")[:2] == ["I50", "I50.1"] and found("I509") == ["I50.9"]
    assert "C00-C96" in found("neoplasias malig") and found("EPOC")[0] == "J44.9"
    assert found("") == found("zzyzx") == []


def test_every_category_and_wording_is_in_the_classification(diagnoses):
    name_of = diagnoses.classification.name_of
    assert (name_of("i50"), name_of("I50.0"), name_of("S72.001A")) == ("insuficiencia cardíaca", "", name_of("S72.001"))
    rows = read_table(SOURCES / "categories.tsv", CategoryRow)
    assert len(rows) > 2000 and [row.code for row in rows if name_of(row.code) != row.name] == []
    codes = [code for row in read_table(SOURCES / "wordings.tsv", WordingsRow) for code in row.code.split("+")]
    assert codes and all(map(name_of, codes))


def test_a_side_without_a_code_for_both_gets_two():
    titles = {"C78.00": "Of unspecified lung", "C78.01": "Of right lung", "C78.02": "Of left lung", "C78.1": "Other"}
    assert codes_of_sides(titles) == {"C78.00": "C78.01 C78.02 C78.01+C78.02"}


def test_lookup_gives_the_concept_and_then_cie10(cli):
    printed = cli("lookup", "insuficiencia cardiaca", "--layers", "diseases", "--json").out
    codes = [json.loads(line)["code"] for line in printed.splitlines()]
    assert codes[0] == HEART_FAILURE and "I50.9" in codes
    assert "insuficiencia cardíaca" in cli("lookup", "I50").out


@pytest.mark.slow
def test_a_users_table_stands_beside_snomed_ct():
    table = write("cie10.csv", "Código;Descripción\nI50.89;Insuficiencia cardiaca\nJ18.9;Neumonía, no especificada\n")
    pipeline = rebotica.load(layers="diseases", facts=True, terminology=table)
    [mention] = pipeline("Paciente con insuficiencia cardiaca.").mentions
    assert (mention.code, mention.cie10) == (HEART_FAILURE, "I50.89")
    assert pipeline.lookup_cie10("J18.9")[0].display == "Neumonía, no especificada"


@pytest.mark.slow
def test_the_manuals_example():
    outcome = doctest.testfile(str(ROOT / "docs/diagnoses.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(("name", "concept"), [("Parkinson", "49049000"), ("malaria", "61462000")])
def test_a_problem_lists_short_name_gets_the_diseases_concept(cli, name, concept):
    first = json.loads(cli("lookup", name, "--layers", "diseases", "--json").out.splitlines()[0])
    assert first["code"] == concept and first["confidence"] > 0.9
