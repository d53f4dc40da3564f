"""The default model on what it once coded wrongly and confidently. The sentences are model-written."""

import pytest

from rebotica import Document
from rebotica.terminology.readers import SemanticTags, read_source
from samples import mention_in


@pytest.fixture
def code(pipeline):
    """The code of the last mention, each of which stands between braces."""

    def of(marked, label="NORMALIZABLES"):
        text, mentions = "", []
        for place, piece in enumerate(marked.replace("}", "{").split("{")):
            if place % 2:
                mention = mention_in(" " * len(text) + piece, piece, label)
                mentions.append(mention)
            text += piece
        return pipeline.link(Document("", text, mentions=tuple(mentions))).mentions[-1].code

    return of


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("Ingresa con {FA} 310 U/L.", "fosfatasa alcalina"),
        ("GGT y {FA} por encima de lo habitual.", "fosfatasa alcalina"),
        ("{TG} 412 mg/dl.", "triglicéridos"),
        ("Col 190, HDL 38, {TG} 260", "triglicéridos"),
        ("Tras la tiroidectomía, {TG} 0,2 ng/ml.", "tiroglobulina"),
        ("Sigue con {NA} a 0,3 mcg/kg/min.", "noradrenalina"),
        ("Llega con 0,2 µg/kg/min de {NA}.", "noradrenalina"),
        ("UREA 50, {NA} 131, K 4", "sodio"),
        ("Noradrenalina (NA) en descenso. Se corrige el {Na}.", "sodio"),
        ("Noradrenalina (NA) desde ayer. Hoy se quita la {NA}.", "noradrenalina"),
        ("NORADRENALINA (NA) EN DESCENSO. {NA} 150 MEQ/L.", "sodio"),
        ("{PCR} 84 mg/L", "proteína C reactiva"),
        (
            "Reacción en cadena de la polimerasa (PCR) en curso. Leucocitos 12.000, {PCR} 9 mg/dl.",
            "proteína C reactiva",
        ),
        ("Se mide el cromo (Cr). El {Cr} no cambia.", "cromo"),
        ("{Cr} 1,4", "creatinina"),
        ("Células positivas para vimentina y {CK}.", "citoqueratina"),
        ("{CK} 5.400", "creatinquinasa"),
        ("{NAC} 600 mg al día", "acetilcisteína"),
        ("{ADA} 62 U/L en el líquido pleural", "adenosina desaminasa"),
        ("Crohn con {ADA} 40 mg", "adalimumab"),
        ("Hormonas tiroideas ({TSH}) sin cambios.", "tirotropina"),
        ("Estudio de autoinmunidad ({ANA}).", "anticuerpos antinucleares"),
        ("Transaminasas altas, tiroglobulina alta (TSH 3, T4 1) y {TSH} estable.", "tirotropina"),
    ],
)
def test_context_gives_an_abbreviation_its_meaning(code, marked, name):
    assert code(marked) == code(f"{{{name}}}") is not None


@pytest.mark.parametrize(
    "marked",
    [
        "Se pide reacción en cadena de la polimerasa (PCR). Mañana llega la {PCR}.",
        "{PCR} de SARS-CoV-2 negativa.",
        "Sufre una {PCR} recuperada tras RCP.",
        "EPOC, {FA} paroxística.",
        "{FA} a 140 lpm",
        "Se comenta la {FA}.",
        "Se comenta la {FA}. GGT y bilirrubina altas.",
        "TA 120/70, FC 80, {FR} 18",
        "{FE} 35%",
        "{Ca} de mama y Ca 11",
        "Fosfatasa alcalina (FA) normal. Entra en {FA} rápida con respuesta ventricular alta.",
        "Leucocitos, urea, glucosa y reacción en cadena de la polimerasa ({PCR}) normales.",
        "Ingresa por {NAC} bilateral.",
        "Fractura de la vértebra {T4}.",
        "Índice de bienestar percibido (IBP). El {IBP} mejora.",
    ],
)
def test_another_meaning_or_no_evidence_gives_no_code(code, marked):
    assert code(marked) is None


@pytest.mark.parametrize(
    ("marked", "is_synonym"),
    [
        ("Toma {Zorbex} ({warfarina}). Sigue con {Zorbex}.", True),
        ("Toma {warfarina} ({zorbamina}®).", True),
        ("Toma {warfarina} ({WFR}).", True),
        ("Toma {zorbamina} ({warfarina}). Sigue con {zorbamina}.", False),
        ("{Zorbamina} ({warfarina}). Sigue con {Zorbamina}.", False),
        ("Toma {ZQX} ({warfarina}). Sigue con {ZQX}.", False),
    ],
)
def test_a_bracket_is_a_synonym_only_with_evidence(code, marked, is_synonym):
    assert code(marked) == (code("{warfarina}") if is_synonym else None)


@pytest.mark.parametrize(
    ("written", "other"),
    [
        *(
            ("CD3/4", "CD34"),
            ("colesterol VLDL", "colesterol LDL"),
            ("CD 3-4", "CD34"),
            ("vitamina B1/2", "vitamina B12"),
            ("LD/H", "LDH"),
        ),
        *(("proteína S", "proteínas"), ("ceftarolina", "cefazolina"), ("esketamina", "ketamina")),
        *(("eszopiclona", "zopiclona"), ("dexlansoprazol", "lansoprazol"), ("levoketoconazol", "ketoconazol")),
        *(
            ("armodafinilo", "modafinilo"),
            ("nucleósidos", "nucleótidos"),
            ("anticuerpos anti-infliximab", "infliximab"),
        ),
        *(
            ("receptores de andrógenos", "receptores de estrógenos"),
            ("ácidos biliares", "bile"),
            ("sulfito sódico", "sulfato sódico"),
            ("proteína S libre", "proteínas"),
            ("CD2", "cadmio"),
            ("calidez", "ivacaftor"),
        ),
    ],
)
def test_a_look_alike_does_not_take_the_code(code, written, other):
    assert code(f"{{{written}}}") != code(f"{{{other}}}") is not None


@pytest.mark.parametrize(
    ("written", "other"),
    [
        *(("AcHBs", "anti-HBs"), ("anticuerpos contra Ri", "anti-Ri"), ("cloruros", "chloride")),
        *(
            ("macrólidos", "macrolide"),
            ("betalactámicos", "beta-lactam"),
            ("Forxiga", "dapagliflozina"),
            ("amoxicil·lina", "amoxicilina"),
            ("Dalsy", "ibuprofeno"),
            ("troponina us", "troponina"),
            ("HER2 3+", "HER2"),
            ("aminotransferasa glutámico purúvica", "GPT"),
            ("queratina 20", "CK20"),
            ("ferritina sérica", "ferritina"),
            ("proteína C reativa", "proteína C reactiva"),
        ),
    ],
)
def test_another_wording_has_the_same_code(code, written, other):
    assert code(f"{{{written}}}") == code(f"{{{other}}}") is not None


@pytest.mark.parametrize(
    ("name", "label", "expected"),
    [
        ("SLC99A9", "PROTEINAS", "<null>"),
        ("anaplastic lymphoma kinase", "PROTEINAS", "<null>"),
        ("CD999", "PROTEINAS", None),
        ("ZQX99", "NORMALIZABLES", None),
    ],
)
def test_a_gene_has_no_concept_and_an_unknown_name_no_code(code, name, label, expected):
    assert code(f"{{{name}}}", label) == expected


def test_confidence_grows_with_the_evidence(pipeline):
    often, listed, by_synonym = (pipeline.lookup(name)[0].confidence for name in ("prednisona", "rasagilina", "AcHBe"))
    assert often > listed > by_synonym > pipeline.lookup("FA")[0].confidence


@pytest.mark.slow
def test_the_id_on_which_drugcentral_and_dmd_agree_is_given(pipeline, shared):
    drugcentral, dmd = (
        read_source([shared / "data/terminology" / name], SemanticTags()).terms
        for name in ("drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml")
    )
    agreed = sorted({(t.text.lower(), t.code) for t in drugcentral} & {(t.text.lower(), t.code) for t in dmd})[::3]
    assert sum(pipeline.lookup(name)[0].code == code for name, code in agreed) >= 0.97 * len(agreed) > 400
