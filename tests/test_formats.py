import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebotica import Concept, Mention, ReboticaError
from rebotica.document import Document, Sentence, Token
from rebotica.formats.brat import standoff as brat
from rebotica.formats.conll import format_conll, read_conll
from rebotica.formats.corpus import read_corpus
from rebotica.formats.files import decode, replacing
from rebotica.formats.ownership import guard_model_folder
from rebotica.formats.submission import read_codes
from samples import ROOT, mention_in, mentions_of, read, write, write_case

CONLL = (
    "-DOCSTART- -X- O\n\nAtaxia NN B-Disease\n- - I-Disease\ntelangiectasia NN I-Disease\nor CC O\nALS NN B-Disease\n\n"
)


@given(st.text(" \n\r\tañ😀\u2028", max_size=20), st.text(" \n\r\tañ😀\u2028", max_size=20))
def test_a_written_mention_reads_back_at_its_offsets(before, inside):
    text = f"{before}a{inside}z."
    mention = Mention(len(before), len(text) - 1, "X", text[len(before) : -1], Concept("999000011000000103"))
    (found,) = brat.parse_ann(brat.format_ann(text, [mention]).splitlines(), "").mentions.values()
    assert (found.start, found.end, found.code) == (mention.start, mention.end, mention.code)
    assert brat.fits(found, text)


@given(st.lists(st.text("T#R1 0;\tAx", max_size=16), max_size=4))
def test_any_ann_is_read_or_refused_by_line(lines):
    try:
        mentions = brat.parse_ann(lines, "a.ann").mentions.values()
    except ReboticaError as error:
        assert str(error).startswith("a.ann, line ")
    else:
        assert all(mention.start < mention.end for mention in mentions)


@given(st.text("abc ñáéíóú¿°µ\r\n.", max_size=80), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_spanish_text_is_decoded_from_each_encoding(rest, encoding):
    text = f"Niña con {rest}"
    assert decode(text.encode(encoding), "") == text


def test_offsets_that_do_not_fit_are_reported_without_the_text(cli):
    write("gold/a.txt", "Toma heparina hoy.")
    write("gold/a.ann", "T1\tDRUG 6 14\theparina\nT2\tDRUG 0 4\tinsulina\n")
    messages = cli("train", "gazetteer", "--train", "gold", "--out", "model").err
    assert "T1: offsets 6-14 do not fit" in messages and "T2: offsets 0-4 do not fit" in messages
    assert "heparina" not in messages
    assert [mention.start for mention in read_corpus(Path("gold"))[0].mentions] == [5]


def test_a_failed_write_leaves_the_old_file():
    path = write("a.ann", "old")
    with pytest.raises(OSError), replacing(path) as partial:
        partial.write_text("half")
        raise OSError
    assert [file.read_text() for file in Path().iterdir()] == ["old"]


def test_bio_and_bioes_give_the_same_mentions():
    bioes = CONLL.replace("NN I-", "NN E-").replace("ALS NN B", "ALS NN S").replace("\n", "\r\n")
    (document,) = read_conll(write("a.conll", CONLL))
    assert [mention.text for mention in document.mentions] == ["Ataxia - telangiectasia", "ALS"]
    assert read_conll(write("b.conll", bioes)) == [document]


def test_conll_survives_the_trip_through_brat(cli):
    write("a.conll", CONLL + CONLL.replace("ALS", "p53.x"))
    cli("convert", "a.conll", "brat")
    cli("convert", "brat", "b.conll", "--pretokenized", "--bioes")
    assert len(mentions_of("brat/000002.ann")) == 2
    assert "p53.x\tS-Disease" in read("b.conll")
    assert read_conll(Path("b.conll")) == read_conll(Path("a.conll"))


def test_convert_keeps_a_file_that_is_there(cli):
    write_case("brat/a", "Toma heparina.", [mention_in("Toma heparina.", "heparina")])
    write("gold.conll", CONLL)
    cli("convert", "brat", "gold.conll", status=2)
    assert read("gold.conll") == CONLL


def test_a_line_without_a_tag_is_named():
    with pytest.raises(ReboticaError, match=r"a\.conll, line 2"):
        read_conll(write("a.conll", "one O\ntwo\n"))


def test_conll_has_one_word_a_line_and_says_what_it_loses(cli):
    text = "Toma ácido fólico y B12."
    spaced = Document("a", text, (Sentence(0, 2),), (Token(0, 4, ""), Token(5, 17, "ácido\u00a0fólico")))
    assert format_conll(spaced).splitlines()[2:4] == ["_\tO", "ácido_fólico\tO"]
    assert read_conll(write("a.conll", "vitamina D\tB-X\n"))[0].mentions[0].text == "vitamina D"
    write_case("brat/a", text, [mention_in(text, written) for written in ("ácido fólico", "fólico", "Tom")])
    messages = cli("convert", "brat", "b.conll").err
    assert "1 mentions are nested or overlap" in messages and "1 mentions skip words or cut one" in messages


def test_submit_replaces_only_a_zip_of_its_own(cli):
    write_case("run/a", "Toma heparina.", [mention_in("Toma heparina.", "heparina")])
    with zipfile.ZipFile("mine.zip", "w") as archive:
        archive.writestr("subtask1/a.ann", "packed by hand")
    assert "--overwrite" in cli("submit", "run", "mine.zip", status=2).err
    assert zipfile.Path("mine.zip", "subtask1/a.ann").read_text() == "packed by hand"
    cli("submit", "run", "mine.zip", "--overwrite")
    cli("submit", "run", "mine.zip")


def test_a_model_folder_is_guarded_by_what_would_be_replaced():
    guard_model_folder(ROOT / "tests/released/format-1/model", ["linker.json"], overwrite=False)
    guard_model_folder(write("notes/readme.txt", "mine").parent, ["linker"], overwrite=False)
    for path in ("app/manifest.json", "work/linker/mine.txt"):
        folder = write(path, '{"name": "mine"}').parents[-2]
        guard_model_folder(folder, ["linker"], overwrite=True)
        with pytest.raises(ReboticaError, match="someone else"):
            guard_model_folder(folder, ["linker"], overwrite=False)


def test_a_code_that_a_spreadsheet_gave_decimals_is_read_whole():
    assert read_codes(write("a.tsv", "a\t372877000,0\na;123;\n")) == {"372877000,0", "123"}
