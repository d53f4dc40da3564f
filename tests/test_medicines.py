"""Finding medicines by the names that hospitals use, and what follows from a name."""

import csv
import json
import re
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from rebotica import bundled
from rebotica.abbreviations.stage import shipped_abbreviations
from rebotica.document import SUBSTANCES, Concept, Document, Mention, Sentence
from rebotica.errors import ReboticaError
from rebotica.layers import Layer, Layers
from rebotica.manifest import open_model
from rebotica.medicines.stages import Medicines
from rebotica.medicines.storage import load_medicines
from rebotica.medicines.stored import StoredNames
from rebotica.parts import read_part
from rebotica.text.sentences import segment
from rebotica.training.medicines.translating import Translator

PART = bundled.DEFAULT_MODEL / "medicines"
LAYERS = Layers(
    [Layer(SUBSTANCES, frozenset(["NORMALIZABLES"]), None, None)], kind_of=open_model(PART.parent).manifest.kind_of
)
HEADER = ["Nº Registro", "Medicamento", "Cód. ATC", "Principios Activos"]
EXPORT = [
    ["1", "ZORVALEX 10 mg COMPRIMIDOS", "C09XX99", "QUIMBRASENTAN HIDROCLORURO"],
    ["2", "ZORVALEX PLUS 10 MG/25 MG COMPRIMIDOS", "C09XX98", "QUIMBRASENTAN HIDROCLORURO, HIDROCLOROTIAZIDA"],
]


@pytest.fixture(scope="module")
def medicines():
    return load_medicines(read_part(PART))


def prepared(text):
    return shipped_abbreviations().read(Document("", text))


def described(medicines, document):
    return medicines.map_atc(medicines.describe(document, LAYERS)).mentions


def found(medicines, text, *by_network, for_facts=True):
    """The stages alone, after a network that found `by_network`."""
    spans = [(text.index(words), text.index(words) + len(words)) for words in by_network]
    mentions = tuple(Mention(start, end, "NORMALIZABLES", text[start:end], layer=SUBSTANCES) for start, end in spans)
    return described(medicines, medicines.find(replace(prepared(text), mentions=mentions), LAYERS, for_facts))


@pytest.mark.parametrize(
    ("text", "name", "ingredients", "atc"),
    [
        ("- Entresto 24/26 mg 1-0-1", "Entresto", "sacubitrilo+valsartán", "C09DX04"),
        ("XARELTO 20MG 28 COMP", "XARELTO", "rivaroxabán", "B01AF01"),
        ("Sigue con Micardis Plus.", "Micardis Plus", "telmisartán+hidroclorotiazida", "C09DA07"),
        ("Emconcor Cor 2,5", "Emconcor Cor", "bisoprolol", "C07AB07"),
        ("Recibió sulfato de morfina.", "sulfato de morfina", "morfina", "N02AA01"),
        ("FOLICO ACIDO 5MG", "FOLICO ACIDO", "ácido fólico", "B03BB01"),
        ("Día 3 de pip/tazo.", "pip/tazo", "piperacilina+tazobactam", "J01CR05"),
        ("Con valsartán/amlodipino.", "valsartán/amlodipino", "valsartán+amlodipino", "C09DB01"),
        ("Pren al·lopurinol.", "al·lopurinol", "alopurinol", "M04AA01"),
        ("Pren ibuprofè.", "ibuprofè", "ibuprofeno", "M01AE01"),
        ("Refiere Coumadin.", "Coumadin", "warfarina", "B01AA03"),
        ("sigue con atorvastaina", "atorvastaina", "atorvastatina", "C10AA05"),
        ("Inicia Camzyos.", "Camzyos", "mavacamten", "C01EB24"),
        ("Ensayo con zorvatinib.", "zorvatinib", "zorvatinib", ""),
        ("Profilaxis con HBPM.", "HBPM", "", "B01AB"),
        ("Se baja el betabloqueante.", "betabloqueante", "", "C07"),
        ("Colirio de tobramicina.", "tobramicina", "tobramicina", "S01AA12"),
        ("tobramicina 300 mg iv", "tobramicina", "tobramicina", "J01GB01"),
        ("NA a 0,2 mcg/kg/min", "NA", "noradrenalina", "C01CA03"),
        ("NA 141", "NA", "", ""),
        ("calcio 500 mg al día", "calcio", "calcio", "A12AA"),
        ("calcio 9,1 mg/dl", "calcio", "", ""),
        ("ACTOS 30 MG", "ACTOS", "pioglitazona", "A10BG03"),
        ("Seretide 1 inh/12h", "Seretide", "fluticasona+salmeterol", "R03AK06"),
    ],
)
def test_a_name_is_found_and_described(medicines, text, name, ingredients, atc):
    [mention] = found(medicines, text)
    assert mention.text == name
    assert set(mention.ingredients) == set(filter(None, ingredients.split("+")))
    assert "+".join(mention.atc) == atc


@pytest.mark.parametrize(
    "text",
    [
        "Actos clínicos del día.",
        "Viene con su hija Yasmin.",
        "Toma el metro. Inicia leve mejoría.",
        "Lo vio el Dr. Tafil.",
        "FA a 130 lpm. FR 24 rpm. ASA 2.",
        "Ca de mama en 2011, pT4N1, CK7 positiva.",
        "anticuerpos anti-insulina",
        "Se retira de los actos.",
        "Se retira puntual, como siempre.",
        "TOMA 20 MG 1 AL DIA",
    ],
)
def test_words_and_people_are_not_medicines(medicines, text):
    assert found(medicines, text) == ()


@pytest.mark.parametrize(("text", "name"), [("Anti-DNA, TSH 2,1", "TSH"), ("En su hermano PSA 7,2 ng/ml", "PSA")])
def test_an_acronym_is_no_person(medicines, text, name):
    assert found(medicines, text)[-1].text == name


def test_a_doubtful_name_counts_beside_a_sure_one(medicines):
    assert [m.text for m in found(medicines, "vanco + mero. Cr 2,1 U 98")] == ["vanco", "mero", "Cr", "U"]


@pytest.mark.parametrize("filling", ["", "La evolución posterior fue favorable. " * 30, "Sigue bien.\n" * 30])
def test_a_broad_class_counts_on_request_whatever_the_text_looks_like(medicines, filling):
    text = "Recibió antibióticos. " + filling
    assert [m.text for m in found(medicines, text)] == ["antibióticos"]
    assert found(medicines, text, for_facts=False) == ()


def test_the_network_is_overruled_only_where_it_means_less(medicines):
    mentions = found(medicines, "trastuzumab deruxtecán; bilirrubina total 2", "trastuzumab", "bilirrubina")
    assert [m.text for m in mentions] == ["trastuzumab deruxtecán", "bilirrubina"]


@pytest.mark.parametrize(
    ("name", "other"), [("esketamina", "ketamina"), ("ceftarolina", "cefazolina"), ("levoketoconazol", "ketoconazol")]
)
def test_a_look_alike_is_another_drug(medicines, name, other):
    assert medicines.lookup(name).is_own_name
    assert medicines.lookup(name).ingredients == (name,)
    assert medicines.lookup(name).code != medicines.lookup(other).code


def test_a_word_that_only_looks_like_a_drug_has_no_ingredients(medicines):
    assert medicines.lookup("elastina").ingredients == ("ebastina",)
    assert found(medicines, "Fibras de elastina.", "elastina")[0].ingredients == ()


def test_the_code_is_the_substance_and_has_one_spanish_name(medicines):
    assert medicines.lookup("Ebixa").code == medicines.lookup("memantina").code == "406458000"
    assert medicines.display_of(medicines.lookup("urea").code) == "urea"
    assert medicines.display_of(medicines.lookup("Entresto").code) == "sacubitrilo+valsartán"


def test_every_code_of_the_linker_has_a_display(medicines):
    stored = json.loads((bundled.DEFAULT_MODEL / "substances-linker" / "linker.json").read_text(encoding="utf-8"))
    codes = {sense["code"] for sense in stored["senses"]} - {"<null>"}
    codes |= {code for terms in stored["lists"] for code, _ in terms["terms"]}
    assert len(codes) > 1000
    assert [code for code in codes if not medicines.display_of(code)] == []


def test_a_reviewed_code_decides_the_ingredients(medicines):
    concept = Concept(medicines.lookup("paracetamol").code, source="corrections")
    document = Document("", "Nolotil", mentions=(Mention(0, 7, "NORMALIZABLES", "Nolotil", concept),))
    assert described(medicines, document)[0].ingredients == ("paracetamol",)


PIECES = ["Adiro", "ácido", "fólico", "al·lopurinol", "Na", "Lp(a)", "de", "sulfato", "5 mg", "Plus", "e\u0301", "½"]


@pytest.mark.slow
@given(st.lists(st.sampled_from([*PIECES, *" /-\n(·.+\u200b"]) | st.text(max_size=2), max_size=20).map("".join))
def test_mentions_fit_their_text_and_never_overlap(medicines, text):
    mentions = found(medicines, text)
    assert all(mention.text == text[mention.start : mention.end] != "" for mention in mentions)
    assert not any(map(Mention.overlaps, mentions, mentions[1:]))
    medicines.lookup(text)


def write_export(path, rows, delimiter=";", encoding="cp1252"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


@pytest.mark.parametrize("name", ["cima.xlsx", "cima.csv"])
def test_a_newer_export_adds_its_medicines(medicines, tmp_path, name):
    rows = [["Listado de medicamentos"], [], [cell.upper() for cell in HEADER], *EXPORT]
    newer = load_medicines(read_part(PART), write_export(tmp_path / name, rows))
    text = "Zorvalex, Zorvalex Plus y Adiro"
    assert [m.text for m in found(medicines, text)] == ["Adiro"]
    assert [(m.ingredients, m.atc) for m in found(newer, text)] == [
        (("quimbrasentán",), ("C09XX99",)),
        (("hidroclorotiazida", "quimbrasentán"), ("C09XX98",)),
        (("ácido acetilsalicílico",), ("B01AC06",)),
    ]


@pytest.mark.parametrize(("rows", "cause"), [(EXPORT, "no row has the headings"), ([HEADER], "no row has both")])
def test_a_wrong_export_is_refused(tmp_path, rows, cause):
    with pytest.raises(ReboticaError, match=f"cima.csv: {cause}"):
        load_medicines(read_part(PART), write_export(tmp_path / "cima.csv", rows))


@pytest.mark.parametrize(
    ("english", "spanish"),
    [
        ("Hydrochlorothiazide", "hidroclorotiazida"),
        ("Citric acid monohydrate", "ácido cítrico monohidratado"),
        ("Pantoprazole sodium", "pantoprazol sódico"),
        ("Congo red stain", "tinción de rojo Congo"),
    ],
)
def test_english_names_become_spanish(english, spanish):
    assert Translator({})(english) == spanish


@pytest.mark.slow
def test_the_pipeline_gives_a_brand_its_facts():
    [row] = rebotica.load(facts=True)("Toma Forxiga.").to_rows()
    assert (row["display"], row["ingredients"], row["atc"]) == ("dapagliflozina", "dapagliflozina", "A10BK01")


def test_a_name_ends_with_its_sentence_but_not_at_its_own_dot(medicines):
    whole = segment(Document("", "Toma naproxeno sódico"))
    cut = replace(whole, sentences=(Sentence(0, 2), Sentence(2, 3)))
    assert [mention.text for mention in medicines.find(whole, LAYERS, False).mentions] == ["naproxeno sódico"]
    assert [mention.text for mention in medicines.find(cut, LAYERS, False).mentions] == ["naproxeno"]
    assert [mention.text for mention in found(medicines, "Trop. I 40 ng/l")] == ["Trop. I"]


@pytest.fixture(scope="module")
def with_facts():
    return rebotica.load(facts=True)


@pytest.mark.parametrize(
    ("text", "atc"),
    [
        ("Se pauta vancomicina oral 125 mg cada 6 h.", "A07AA09"),
        ("Se pauta vancomicina 125 mg cada 6 horas por vía oral.", "A07AA09"),
        ("Se pauta vancomicina 1 g iv cada 12 h.", "J01XA01"),
        ("Se pauta vancomicina.", "J01XA01"),
        ("Toma budesonida 9 mg vo al día.", "A07EA06"),
        ("Usa budesonida inhalada.", "R03BA02"),
        ("Usa budesonida nasal.", "R01AD05"),
        ("Se pauta dexametasona tópico.", "D07AB19"),
        ("Se pauta colirio tópico de dexametasona.", "S01BA01"),
        ("Se pauta timolol tópico.", "S01ED01"),
        ("Se pauta ceftazidima intravítrea.", None),
        ("Usa Ventolin si precisa.", "R03AC02"),
        ("Toma Ventolin jarabe.", "R03CC02"),
    ],
)
def test_the_atc_code_follows_the_route(with_facts, text, atc):
    assert [row["atc"] for row in with_facts(text).to_rows()] == [atc]


def test_under_an_unknown_label_only_a_medicines_own_name_has_ingredients(with_facts):
    names = ["Sintrom", "marcapasos", "acenocumarl", "Actos", "anticoagulantes"]
    text = "Toma " + ", ".join(names)
    mentions = tuple(Mention(text.index(name), text.index(name) + len(name), "DISPOSITIVO", name) for name in names)
    described = with_facts.link(Document("", text, mentions=mentions)).mentions
    assert [(m.ingredients, m.atc) for m in described] == [(("acenocumarol",), ("B01AA07",))] + [((), ())] * 4


def test_a_class_covers_its_members_and_no_others(medicines):
    def has(group, drug):
        return medicines.atc_of(drug)[0].startswith(medicines.classes()[group])

    assert has("anticoagulante", "apixabán") and not has("anticoagulante", "ácido acetilsalicílico")
    assert (
        has("diurético", "furosemida") and has("antihipertensivo", "enalapril") and has("benzodiacepina", "clonazepam")
    )
    assert all(
        re.fullmatch(r"[A-Z]\d\d([A-Z]{1,2}(\d\d)?)?", atc) for each in medicines.classes().values() for atc in each
    )


@pytest.mark.parametrize(
    ("name", "ingredients"),
    [
        ("Nefersil", ("clonixino",)),
        ("Corodin D", ("losartán", "hidroclorotiazida")),
        ("fierro", ("hierro",)),
        ("vitamina D", ("vitamina D",)),
    ],
)
def test_american_names_have_their_ingredients(medicines, name, ingredients):
    assert set(found(medicines, f"Toma {name} cada día.")[0].ingredients) == set(ingredients)


def test_a_combination_without_a_concept_is_coded_drug_by_drug_unless_facts_are_asked_for(medicines):
    text, whole = (
        "Con lopinavir/ritonavir y amoxicilina/clavulánico.",
        ["lopinavir/ritonavir", "amoxicilina/clavulánico"],
    )
    assert [m.text for m in found(medicines, text, whole[0])] == whole
    assert [m.text for m in found(medicines, text, whole[0], for_facts=False)] == ["lopinavir", "ritonavir", whole[1]]


def test_a_typo_that_is_as_near_to_two_drugs_is_refused(medicines):
    assert medicines.lookup("prednisoona").name == "prednisona"
    assert medicines.lookup("prednislona") is None


@pytest.mark.parametrize(("name", "other"), [("dedesloratadina", "desloratadina"), ("esesomeprazol", "esomeprazol")])
def test_a_prefix_before_a_known_drug_is_no_typo(medicines, name, other):
    assert other not in getattr(medicines.lookup(name), "ingredients", ())


@pytest.mark.parametrize("wrap", [" ", "\n", "\r\n"])
def test_a_wrap_parts_no_name_from_its_cue_or_its_dose(medicines, wrap):
    for text, name in (("Se inicia con|mero y mejora.", "mero"), ("Sigue con Actos|30 mg al día.", "Actos")):
        assert [m.text for m in found(medicines, text.replace("|", wrap))] == [name]


def test_a_brand_is_no_disease(medicines):
    disease = Mention(4, 11, "ENFERMEDAD", "Sintrom", layer="diseases")
    document = replace(prepared("Con Sintrom"), mentions=(disease,))
    assert [mention.layer for mention in medicines.find(document, LAYERS, True).mentions] == [SUBSTANCES]


def test_a_doubtful_analyte_among_vital_signs_is_none(medicines):
    assert [m.text for m in found(medicines, "Hb 12, P 3,5")] == ["Hb", "P"]
    assert [m.text for m in found(medicines, "TA 120/70, Hb 12, P 3,5")] == ["Hb"]


@pytest.mark.parametrize(
    ("text", "by_network", "name"),
    [
        ("CK 15 000", "CK 15", "CK"),
        ("CK 3 500 U/l", "CK 3", "CK"),
        ("CK 20 000 UI/L", "CK 20", "CK"),
        ("CA 125 350 U/ml", "CA 125", "CA 125"),
        ("CK 20 positivo", "CK 20", "CK 20"),
    ],
)
def test_a_name_does_not_end_inside_its_result(medicines, text, by_network, name):
    assert [mention.text for mention in found(medicines, text, by_network)] == [name]


def test_letters_out_of_order_are_read_only_in_what_the_network_found(medicines):
    assert [m.ingredients for m in found(medicines, "Sin clopidrogel.", "clopidrogel")] == [("clopidogrel",)]
    assert not found(medicines, "Sin clopidrogel.")


def test_an_s_for_a_z_needs_no_context_as_another_slip_does(medicines):
    assert [m.ingredients for m in found(medicines, "Ya no lozartan.")] == [("losartán",)]
    assert not found(medicines, "Ya no lobartan.")


def test_drugs_that_are_only_given_together_are_coded_apart(medicines):
    mentions = found(medicines, "Recibe cisplatino-etopósido.", "cisplatino-etopósido", for_facts=False)
    assert [mention.text for mention in mentions] == ["cisplatino", "etopósido"]
    sold = "amoxicilina + clavulánico"
    assert [mention.text for mention in found(medicines, f"Con {sold}.", sold, for_facts=False)] == [sold]


@pytest.mark.parametrize(
    ("text", "word", "is_kept"),
    [("Ana duerme bien.", "Ana", False), ("Ana negativos.", "Ana", True), ("Ada 45 U/L.", "Ada", True),
     ("Pido ANA.", "ANA", True), ("Subo a 75.", "a", False)],
)  # fmt: skip
def test_a_given_name_or_a_preposition_is_no_substance(medicines, text, word, is_kept):
    assert bool(found(medicines, text, word)) == is_kept


def test_a_cue_that_the_network_took_into_a_name_is_left_out(medicines):
    assert [mention.text for mention in found(medicines, "Desde hoy tiotropio.", "hoy tiotropio")] == ["tiotropio"]
    assert [mention.text for mention in found(medicines, "Subo la insulina a 24 UI", "insulina a")] == ["insulina"]
    assert [mention.text for mention in found(medicines, *["valsartán de la cena"] * 2)] == ["valsartán"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Vive en El Hierro con su madre.", []),
        ("Analítica con Urea y Hierro normales.", ["Urea", "Hierro"]),
        ("Sigue en PrEP desde mayo.", ["PrEP"]),
        ("Orina cristalina 1500 ml. Control K mañana.", []),
    ],
)
def test_the_words_before_a_doubtful_name_decide(medicines, text, names):
    assert [mention.text for mention in found(medicines, text)] == names


def test_a_word_or_a_stain_that_shares_a_drugs_name_has_no_ingredients(medicines, with_facts):
    assert [m.ingredients for m in found(medicines, "Dolor hemicraneal derecho.", "hemicraneal")] == [()]
    stain, drug = (with_facts(text).mentions[0] for text in ("Células PAS positivas.", "Tuberculosis con PAS 4 g/8 h."))
    assert (stain.ingredients, drug.ingredients) == ((), ("ácido aminosalicílico",))
    assert (stain.code, drug.code) == ("255808002", "255666002")


def test_names_are_the_same_packed_and_as_release_2_stored_them(medicines):
    stored = medicines.catalogue.stored
    tables = {name: dict(getattr(stored, name)) for name in ("entries", "meanings", "sounds")}
    others = stored.model_dump(include={"wording", "openings", "ordinary_words"})
    earlier = StoredNames.model_validate_json(json.dumps(others | tables))
    assert {name: dict(getattr(earlier, name)) for name in tables} == tables
    assert [mention.text for mention in found(Medicines(earlier, dict), "Toma ácido fólico.")] == ["ácido fólico"]
