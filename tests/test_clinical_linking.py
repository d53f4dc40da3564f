"""The linkers of diseases, symptoms and procedures, and their training."""

import shutil
from functools import cache
from random import Random

import pytest

from rebotica import bundled
from rebotica.abbreviations.stage import shipped_abbreviations
from rebotica.document import SNOMED_CT, Concept, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.packed import PackedStrings, PackedTable
from rebotica.linking.clinical.features import describe
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.inventory import Inventory, as_stored
from rebotica.linking.clinical.linker import ClinicalLinker
from rebotica.linking.clinical.queries import SenseQuery
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.storage import load_clinical_linker, seen_in_training
from rebotica.linking.clinical.stored import LearntConcepts, Name, SenseTables
from rebotica.parts import read_part
from rebotica.terminology.codes import check_digit, fault
from rebotica.terminology.terms import Term, Terminology
from rebotica.training.linking.clinical.concepts import Example
from rebotica.training.linking.clinical.linker import ClinicalLinkerSettings, ClinicalLinkerTraining
from rebotica.training.linking.clinical.usual import UsualConcepts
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
    return linker(
        shipped_abbreviations().read(Document("", before + text + after, mentions=(mention,), **fields))
    ).mentions[0]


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
    assert display("diseases", "Fisura anal (FA). La |FA| sangra.") == "fisura anal"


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
    (folder / "names.json.gz").write_bytes(b"nothing")
    with pytest.raises(ReboticaError, match=r"names\.json\.gz"):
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
    linker = trained(tmp_path, documents, semantic_tags=("disorder",))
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


def features_of(text, *names):
    """By code: the ranker's features for a wording, among names given as (code, text)."""
    senses = shipped("diseases").senses
    concepts = as_stored(LearntConcepts(names=[Name(code, name, senses.of(name), own=1) for code, name in names]))
    found = describe(
        [SenseQuery(spelling_of(text), tuple(senses.of(text).split()))], Inventory(concepts, senses.tables)
    )
    columns = found.features.items()
    return {found.name(at).code: {key: values[at] for key, values in columns} for at in range(len(found.queries))}


def test_the_ranker_is_told_when_only_one_side_says_without():
    names = [("with", "migraña con aura"), ("without", "migraña sin aura")]
    for text, differing in (("migraña sin aura", "with"), ("migraña con aura", "without")):
        features = features_of(text, *names)
        assert [code for code in features if features[code]["denial_differs"]] == [differing]
    assert display("diseases", "migraña sin aura") == "migraña sin aura"


def test_the_ranker_is_told_what_kind_of_thing_is_left_over():
    features = features_of("úlcera leve del talón", ("a", "úlcera infectada del talón"))["a"]
    left = {name for name, value in features.items() if name.split("_")[1:2] in (["modifier"], ["disorder"]) and value}
    assert left == {"mention_modifier_left", "name_disorder_left"}


def test_hiper_is_no_misspelling_of_hipo():
    names = [Name("a", name, name) for name in ("hipozorbulosina", "hiperzorbulosino")]
    inventory = Inventory(as_stored(LearntConcepts(names=names)), SenseTables())
    assert set(inventory.sense("hiperzorbulosina").like) == {"hiperzorbulosina", "hiperzorbulosino"}


def test_an_answer_does_not_depend_on_its_batch_or_on_stored_shortcuts():
    wordings = [text for text, _ in seen_in_training(part_of("symptoms"))[::40]]
    wordings = [*wordings, *(f"{text} leve y tos" for text in wordings)]
    documents = [shipped_abbreviations().of_name(text) for text in wordings]
    linker = shipped("symptoms")
    concepts = linker.inventory.stored.model_copy(update={"sure_answers": PackedTable(), "near_spellings": None})
    plain = ClinicalLinker(
        linker.senses, concepts, linker.ranker.stored, GivenTerms(), shipped_abbreviations(), ("finding", "disorder")
    )
    for runners_up in (True, False):
        together = linker.link_batch(documents, runners_up)
        assert [plain(document, runners_up) for document in documents] == together
        assert sum(bool(document.mentions[0].code) for document in together) > len(wordings) / 3


def test_a_users_terminology_outranks_a_stored_answer(tmp_path):
    assert "neumonia" in shipped("diseases").inventory.stored.sure_answers
    release = write_release(tmp_path / "release", {made_up_id(7000): "neumonía (trastorno)"})
    linker, _ = load_clinical_linker(part_of("diseases"), [release], [])
    document = shipped_abbreviations().of_name("neumonía")
    full, bare = (linker(document, runners_up).mentions[0] for runners_up in (True, False))
    assert bare.concept == full.concept != shipped("diseases")(document).mentions[0].concept


def test_packed_strings_are_found_whole_or_not_at_all():
    table = {f"clave {number}": "ñ" * number for number in range(40)} | {"": "sin clave", "β\nα": "dos\nlíneas"}
    packed = PackedTable.of(table)
    assert dict(packed) == table and len(packed) == len(table)
    assert [packed.get(part) for part in ("clave", "lave 1", "ñ", "\ud800")] == [None] * 4
    strings = PackedStrings.of([*table.values(), "a\x1eb", "c"])
    assert list(strings) == [strings[place] for place in range(len(table) + 2)] == [*table.values(), "a b", "c"]


@pytest.mark.parametrize(
    ("layer", "words", "term"),
    [
        ("diseases", "cardiopatía isquémica", "Ischemic heart disease"),
        ("diseases", "hepatitis A", "Viral hepatitis, type A"),
        ("diseases", "parotiditis", "Parotitis"),
        ("diseases", "ictus", "Cerebrovascular accident"),
        ("diseases", "EPOC agudizada", "Acute exacerbation of chronic obstructive airways disease"),
        ("symptoms", "taquicardia", "Tachycardia"),
        ("symptoms", "fiebre", "Fever"),
        ("symptoms", "picos febriles", "Fever"),
        ("symptoms", "disnea", "Dyspnea"),
    ],
)
def test_a_common_wording_gets_its_usual_concept(layer, words, term):
    assert linked(shipped(layer), words).concept.name == term


def test_a_listed_name_overrules_the_corpus_and_takes_its_longer_mentions_along():
    names = {"1": ["taquicardia"], "2": ["taquicardia sinusal"], "3": ["fiebre"]}
    coded_as = {
        "taquicardias": "2",
        "taquicardia leve": "2",
        "taquicardia sinusal leve": "2",
        "fiebre": "9",
        "pirexia": "9",
    }
    examples = [Example(0, "", text, text, text, code) for text, code in coded_as.items()]
    recoded = UsualConcepts(names, names, {}, shipped("diseases").senses).recoded(examples)
    assert [example.code for example in recoded] == ["1", "1", "2", "3", "3"]
