import json

import pytest

import rebotica
from rebotica import Document
from rebotica.linking.terms.look_alikes import differs_in_an_affix, is_look_alike
from rebotica.terminology.keys import FIRST_KEYS, term_key
from samples import mention_in, read, sctid, write, write_case

CODES = {
    name: sctid(number)
    for number, name in enumerate(
        [
            *("Zorbic acid", "Hydrozorbothiazide", "Zorbamine sulphate", "Zorbisolone", "Zorbamycin"),
            *("Zorbine B12", "ZD30", "ZgM", "Zorbic specific antigen"),
        ]
    )
}


@pytest.fixture(scope="module")
def with_english_list(tmp_path_factory):
    rows = "".join(f"{code}\t{name}\n" for name, code in CODES.items())
    return rebotica.load(terminology=write(tmp_path_factory.mktemp("terms") / "english.tsv", rows))


def linked(pipeline, text, *mentions):
    found = tuple(mention_in(text, written, "NORMALIZABLES") for written in mentions or [text])
    return pipeline.link(Document("", text, mentions=found)).mentions


@pytest.mark.parametrize(
    ("mention", "term"),
    [
        ("ácido zórbico", "Zorbic acid"),
        ("hidrozorbotiazida", "Hydrozorbothiazide"),
        ("sulfato de zorbamina", "Zorbamine sulphate"),
        ("ZORBAMICINAS", "Zorbamycin"),
        ("hidrozorbotizida", "Hydrozorbothiazide"),
    ],
)
def test_a_spanish_mention_finds_its_english_term(with_english_list, mention, term):
    concept = linked(with_english_list, mention)[0].concept
    assert (concept.code, concept.term, concept.source) == (CODES[term], term, "english.tsv")


@pytest.mark.parametrize("mention", ["zorbisona", "zorbina B1", "ZD3", "ZgG"])
def test_a_near_miss_gets_no_code(with_english_list, mention):
    assert linked(with_english_list, mention)[0].code is None


@pytest.mark.parametrize(
    "names", [("prednisona", "prednisolona"), ("vitamina B1", "vitamina B12"), ("CD3", "CD30"), ("IgG", "IgM")]
)
def test_the_default_model_keeps_near_misses_apart(pipeline, names):
    first, second = (linked(pipeline, name)[0].code for name in names)
    assert second and first != second


def test_a_drug_that_the_corpus_lacks_has_a_code_with_no_flag(pipeline):
    concept = linked(pipeline, "rasagilina")[0].concept
    assert concept.term.lower() == "rasagiline" and concept.source != "training data"


def test_a_definition_holds_throughout_its_document(with_english_list):
    text = "El ZSA sube. Es el antígeno zórbico específico (ZSA)."
    assert linked(with_english_list, text, "ZSA")[0].code == CODES["Zorbic specific antigen"]
    assert linked(with_english_list, "El ZSA sube.", "ZSA")[0].code is None


def test_context_decides_an_ambiguous_abbreviation(cli):
    senses = {"Orina con ZP y sedimento.": sctid(1), "Biopsia con ZP en la tinción.": sctid(2)}
    for number, (text, code) in enumerate(senses.items()):
        write_case(f"train/{number}", text, [mention_in(text, "ZP", code=code)])
    cli("train", "gazetteer", "--train", "train", "--out", "model")
    model = rebotica.load("model")
    assert [model(text).mentions[0].code for text in ("Sedimento: ZP.", "La biopsia tiene ZP.")] == [*senses.values()]


def test_the_threshold_moves_and_runners_up_remain(pipeline):
    (sure,) = linked(pipeline, "hidroclorotiazda")
    (declined,) = linked(rebotica.load(threshold=1), "hidroclorotiazda")
    assert declined.concept is None and declined.candidates[0] == sure.concept
    assert sure.candidates and all(other.confidence <= sure.concept.confidence for other in sure.candidates)


def test_a_users_own_table_has_the_last_word(cli):
    write("own.csv", f"{sctid(7)},metamizol\n")
    first = json.loads(cli("lookup", "Metamizol", "--terminology", "own.csv", "--json").out.splitlines()[0])
    assert (first["code"], first["source"]) == (sctid(7), "own.csv")


def test_link_keeps_the_lines_of_other_tools(cli, pipeline):
    others = [
        *(
            "T1\tNORMALIZABLES 5 10;12 18\tácido fólico",
            "T7\tDose 19 23\t5 mg",
            "R1\tHas Arg1:T1 Arg2:T7",
            "E1\tDrug:T1",
        ),
        *("A1\tNegated T1", "N1\tReference T1 Wiki:1\tFolate", "*\tEquiv T1 T7", "#1\tAnnotatorNotes T7\tcheck this"),
    ]
    write("in/a.txt", "Toma ácido\r\nfólico 5 mg.")
    write("in/a.ann", "\r\n".join([*others, "#2\tAnnotatorNotes T1\t123", ""]))
    cli("link", "in", "out")
    code = pipeline.lookup("ácido fólico")[0].code
    assert read("out/a.ann").splitlines() == [*others, f"#2\tAnnotatorNotes T1\t{code}"]
    assert "over the input" in cli("link", "in", "in", "--overwrite", status=2).err


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("hiperzorbalamina", "hipozorbalamina"),
        ("eszorbalaminazida", "zorbalaminazida"),
        ("zorbalaminazida", "levozorbalaminazida"),
        ("zorbalaminasa", "zorbalaminosa"),
    ],
)
def test_a_prefix_or_an_ending_makes_another_substance(written, name):
    assert differs_in_an_affix(term_key(written), term_key(name))
    assert is_look_alike(term_key(written), term_key(name), FIRST_KEYS)


def test_a_slip_inside_a_name_makes_none():
    assert not is_look_alike(term_key("hiperzorbalamina"), term_key("hiperzorbulamina"), FIRST_KEYS)
