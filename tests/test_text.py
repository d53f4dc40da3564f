import base64
import string
import unicodedata
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebotica import Document
from rebotica.abbreviations.definitions import find_abbreviations
from rebotica.text.folding import cognate
from rebotica.text.sentences import segment
from rebotica.text.shapes import shape
from rebotica.text.tokens import tokenize

awkward_text = st.text(
    st.sampled_from("aZñé1 .-()[\r\n\t\u0301\u00ad\u200b\u00a0\ufeff😀β") | st.characters(), max_size=60
)


def forms(text):
    return [token.form for token in tokenize(text)]


def sentences(text):
    document = segment(Document("", text))
    return [text[document.tokens[first].start : document.tokens[stop - 1].end] for first, stop in document.sentences]


def definitions(text):
    return [found[:2] for found in find_abbreviations(segment(Document("", text))).abbreviations]


def test_tokens_split_at_digits_and_punctuation():
    assert forms("anti-CD20 (5mg/día)") == ["anti", "-", "CD", "20", "(", "5", "mg", "/", "día", ")"]


def test_invisible_characters_and_decomposed_accents_do_not_split_a_word():
    text = unicodedata.normalize("NFD", "ácido\u00a0fó\u00adli\u200bco")
    assert forms(text) == ["ácido", "fólico"]
    assert tokenize(text)[1].end == len(text)


@given(awkward_text)
def test_tokens_are_in_order_and_cover_every_letter(text):
    tokens = tokenize(text)
    assert all(before.end <= after.start for before, after in pairwise(tokens))
    covered = {place for token in tokens for place in range(token.start, token.end)}
    assert {place for place, character in enumerate(text) if character.isalnum()} <= covered
    assert not any(text[place].isspace() for place in covered)


@given(awkward_text)
def test_an_invisible_character_elsewhere_changes_no_token(text):
    """It sends the text down the slower of the tokenizer's two paths."""
    assert tokenize(f"{text} \u200b") == tokenize(text)


@given(awkward_text)
def test_sentences_share_out_all_tokens(text):
    document = find_abbreviations(segment(Document("", text)))
    assert [index for first, stop in document.sentences for index in range(first, stop)] == [
        *range(len(document.tokens))
    ]


@pytest.mark.parametrize(
    "text", ["Toma A.I.N.E. a diario.", "Los Ac. Toxoplasma son negativos.", "Tiene la fosfatasa\r\nalcalina alta."]
)
def test_a_sentence_does_not_end_inside_a_mention(text):
    assert sentences(text) == [text]


def test_sentences_end_at_full_stops_paragraphs_and_list_items():
    assert sentences("Mejora. Sigue con\n- uno\n- dos\n\nalta") == ["Mejora.", "Sigue con", "- uno", "- dos", "alta"]


def test_shapes():
    assert [shape(word) for word in ("IgG", "metamizol", "20")] == ["AaA", "aaaa", "00"]


@pytest.mark.parametrize(
    ("long_form", "short_form"),
    [
        ("antígeno prostático específico", "PSA"),
        ("hormona estimulante del tiroides", "TSH"),
        ("ácido acetilsalicílico", "AAS"),
        ("proteína C reactiva", "PCR"),
        ("lactato deshidrogenasa", "LDH"),
    ],
)
def test_definitions_with_letters_in_any_order(long_form, short_form):
    assert definitions(f"Se pidió {long_form} ({short_form}) ayer.") == [(short_form, long_form)]
    assert definitions(f"Se pidió {short_form} ({long_form}) ayer.") == [(short_form, long_form)]


def test_brackets_that_define_nothing():
    assert definitions("Tomó heparina (40 mg) y se hizo una prueba (TAC).") == []


def test_the_search_for_definitions_prints_nothing(capfd):
    for sign in string.punctuation + "´“€":
        definitions(f"Tiene el gen NM{sign}08 {sign}{sign} y RSR{sign} (SL{sign}C3).")
    assert capfd.readouterr() == ("", "")


def test_cognates_share_a_spelling_and_near_misses_do_not():
    assert cognate("hidroclorotiazida") == cognate("hydrochlorothiazide")
    assert cognate("prednisona") != cognate("prednisolone")


def words_read(text):
    return [token.form for token in segment(Document("", text)).tokens]


@pytest.mark.parametrize(
    "encode",
    [
        base64.b64encode,
        base64.encodebytes,
        base64.urlsafe_b64encode,
        base64.b32encode,
        base64.b85encode,
        lambda data: data.hex().encode(),
        lambda data: base64.encodebytes(data).replace(b"\n", b"\r\n"),
        lambda data: b"data:image/png;base64," + base64.b64encode(data),
    ],
)
def test_an_attachment_is_not_read_and_the_words_around_it_are(encode):
    for seed in range(30):
        random = Random(seed)
        attachment = encode(random.randbytes(random.randint(300, 3000))).decode().strip()
        assert words_read(f"Adjunto:\n{attachment}\nheparina\n") == ["Adjunto", ":", "heparina"]


@pytest.mark.parametrize(
    "text",
    [
        "ciclofosfamida+doxorrubicina+vincristina+prednisona+rituximab+etoposido",
        "IgG/IgM/IgA/IgE/HBsAg/AcHBs/AcHBc/HBeAg/CD3+/CD4+/CD8+/CD20+/CD79a+",
        "Hb:12,1;Hto:38;Na:138;K:4,1;Cr:1,2;urea:40;glucosa:101;PCR:12;ferritina:80",
        "ciclofosfamida+doxorrubicina+vincristina+prednisona+rituximab\n"
        "carboplatino+paclitaxel+bevacizumab+pembrolizumab+atezolizumab",
    ],
)
def test_a_long_run_that_a_person_wrote_is_read(text):
    assert words_read(text) == forms(text)
