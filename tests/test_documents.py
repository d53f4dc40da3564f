"""Notes as RTF, HTML, Word and PDF files, and as markup in a table's cells."""

import io
import json
import shutil
import zipfile
import zlib
from pathlib import Path

import docx
import pandas
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from held_models import held_models  # noqa: F401
from rebotica import ReboticaError, errors
from rebotica.formats.notes.documents import document_text, lines, pdf
from rebotica.formats.notes.markup import Markup, markup_in
from samples import ROOT, mentions_of, read, write

SAVED = ROOT / "tests/documents"
PLAIN = """Antecedentes
Alérgico a penicilina.
Madre con warfarina
Toma Adiro 100 mg
Se suspenden:
- Sintrom
- ibuprofeno
PCR <5 mg/l. Leucocitos 12 x10^3/µl. Ver guía.
Tratamiento
Enalapril\t10 mg\tcada 12 horas
Ácido fólico\t5 mg\tcada 24 horas
Revisión en un mes.
"""


def text_of(name, data=None):
    return document_text((SAVED / name).read_bytes() if data is None else data, Path(name), None)


def facts_by_note(printed):
    found = {}
    for row in map(json.loads, printed.splitlines()):
        found.setdefault(row["document"], []).append([row[key] for key in ("text", "role", "status", "dose")])
    return found


def saved_pdf(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def add_scan(document):
    page, picture = document.new_page(100, 100), pypdfium2.PdfImage.new(document)
    picture.set_bitmap(pypdfium2.PdfBitmap.new_native(8, 8, pypdfium2.raw.FPDFBitmap_Gray))
    picture.set_matrix(pypdfium2.PdfMatrix().scale(100, 100))
    page.insert_obj(picture)
    page.gen_content()
    return saved_pdf(document)


def changed_docx(name, change):
    with zipfile.ZipFile(SAVED / "alta.docx") as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return file.getvalue()


@pytest.mark.parametrize("name", ["alta.docx", "alta.rtf", "alta.html"])
def test_paragraphs_items_and_rows_become_lines(name):
    assert text_of(name) == PLAIN


def test_a_pdf_gives_the_same_lines_and_all_that_it_shows():
    text = text_of("alta.pdf")
    assert text.replace("\t", " ") == PLAIN.replace("\t", " ").replace("100 mg", "100 mg y digoxina")
    assert "Enalapril\t10 mg" in text


@pytest.mark.parametrize("name", ["revisado.docx", "revisado.rtf"])
def test_changes_are_accepted_and_what_stands_aside_is_read(name):
    text = text_of(name)
    found = [line.strip() for line in text.splitlines()]
    assert found[0] == "Alergias: metamizol."
    assert {"Toma bisoprolol 5 mg.", "No toma Sintrom.", "Evitar ibuprofeno.", "Sodio\t140"} <= set(found)
    assert "Levotiroxina 50 µg. β-bloqueante ≥ 2 😀 {llaves} a\\b" in found
    assert "digoxina" not in text and text.count("warfarina") == 1


def test_a_folders_documents_give_the_facts_of_the_plain_note(cli):
    write("in/plain.txt", PLAIN)
    for name in ("a.docx", "b.RTF", "c.html"):
        shutil.copy(SAVED / f"alta{Path(name).suffix.lower()}", f"in/{name}")
    write("in/~$a.docx", b"\0")
    command = ("annotate", "in", "-", "--format", "jsonl", "--facts")
    without = cli(*command)
    assert list(facts_by_note(without.out)) == ["plain"]
    assert "3 documents were passed over" in without.err and "--documents" in without.err
    found = facts_by_note(cli(*command, "--documents").out)
    assert found["a"] == found["b"] == found["c"] == found["plain"]
    assert ["penicilina", "allergen", "present", None] in found["a"]


def test_a_brat_run_keeps_the_text_and_files_of_one_name_apart(cli):
    Path("in").mkdir()
    for name in ("alta.docx", "alta.pdf"):
        shutil.copy(SAVED / name, "in")
    assert "Add --documents" in cli("annotate", "in", "out", status=2).err
    cli("annotate", "in", "out", "--documents")
    assert read("out/alta.docx.txt") == PLAIN
    text, mentions = read("out/alta.pdf.txt"), mentions_of("out/alta.pdf.ann")
    assert mentions and all(text[mention.start : mention.end] == mention.text for mention in mentions)
    cli("annotate", "in/alta.docx", "one")
    assert read("one/alta.txt") == PLAIN


def test_an_unreadable_document_is_named_with_its_cause_and_the_rest_are_done(cli):
    causes = {
        "locked.pdf": ((SAVED / "cifrado.pdf").read_bytes(), "encrypted"),
        "scan.pdf": (add_scan(pypdfium2.PdfDocument.new()), "scanned"),
        "cut.docx": ((SAVED / "alta.docx").read_bytes()[:900], "damaged"),
        "short.rtf": ((SAVED / "alta.rtf").read_bytes()[:-400], "its RTF is cut short"),
        "secret.docx": (b"\xd0\xcf\x11\xe0", "encrypted"),
        "old.doc": (b"\xd0\xcf\x11\xe0", ".doc documents cannot be read"),
        "empty.pdf": (b"", "damaged"),
    }
    for name, (data, _) in causes.items():
        write(f"in/{name}", data)
    write("in/partly.pdf", add_scan(pypdfium2.PdfDocument(SAVED / "alta.pdf")))
    said = cli("annotate", "in", "out", "--documents", status=1).err
    assert [name for name, (_, cause) in causes.items() if f"{name}: {cause}" not in said] == []
    assert "partly.pdf: 1 pages are scanned" in said and "Adiro" in read("out/partly.ann")


def test_documents_past_a_limit_are_refused():
    long = pypdfium2.PdfDocument.new()
    for _ in range(pdf.MOST_PAGES + 1):
        long.new_page(10, 10)
    packer = zlib.compressobj(1)
    packed = (
        b"".join(packer.compress(bytes(10**6)) for _ in range(lines.LARGEST_UNPACKED // 10**6 + 1)) + packer.flush()
    )
    too_large = {
        "long.pdf": saved_pdf(long),
        "packed.pdf": (SAVED / "alta.pdf").read_bytes() + b"9 0 obj <<>> stream\n" + packed + b"\nendstream",
        "packed.docx": changed_docx("word/document.xml", lambda xml: xml + b" " * 31_000_000),
        "wordy.html": b"<p>Toma zinc." * 2_400_000,
        "wordy.rtf": b"{\\rtf1 " + b"Toma zinc. " * 2_800_000 + b"}",
        "deep.html": b"<div>" * 3000 + b"Toma zinc.",
    }
    for name, data in too_large.items():
        with pytest.raises(ReboticaError, match="past the limit"):
            text_of(name, data)


def test_nothing_that_a_document_links_to_is_opened():
    other = write("other.txt", "digoxina").absolute().as_uri()
    declaration = f'<!DOCTYPE x [<!ENTITY other SYSTEM "{other}">]>'
    page = f'{declaration}<p>Toma zinc. &other;<iframe src="{other}"></iframe><a href="{other}">Ver</a></p>'
    field = f'{{\\rtf1 Toma zinc. {{\\field{{\\*\\fldinst{{HYPERLINK "{other}"}}}}{{\\fldrslt{{\\ul Ver}}}}}}}}'
    word = changed_docx(
        "word/document.xml",
        lambda xml: xml.replace(b"?>", f"?>{declaration}".encode(), 1).replace(b"Sintrom", b"zinc &other;"),
    )
    for name, data in {"a.html": page.encode(), "a.rtf": field.encode(), "a.docx": word}.items():
        text = text_of(name, data)
        assert "zinc" in text and "digoxina" not in text and "other.txt" not in text


@pytest.mark.parametrize(
    ("markup", "cell", "plain"),
    [
        ("html", "Al&eacute;rgico a penicilina", "Alérgico a penicilina"),
        ("html", "Madre con warfarina.<br>Toma Adiro", "Madre con warfarina.\nToma Adiro"),
        ("html", "<b>Alergias:</b> no\nToma zinc", "Alergias: no\nToma zinc"),
        ("html", "<div>Toma\n  zinc</div><div>PCR <5 y Hb >10</div>", "Toma zinc\nPCR <5 y Hb >10"),
        ("html", "<p>Toma <span>peni</span><span>cilina</span></p><pre>a\nb</pre>", "Toma penicilina\na\nb"),
        ("html", '<p>Zinc<span style="display: none"> no</span></p><script>no</script><!-- no -->', "Zinc"),
        ("html", "<ul><li>a<ul><li>b<ul><li>c</ul></ul></ul>", "- a\n- b\n- c"),
        ("html", "<table><tr><td>a<br>b<td>c<tr><td>d<td><td>e</table>", "a\nb\tc\nd\t\te"),
        ("html", "<select><option>Sintrom<option selected>Adiro</select>", "Adiro"),
        ("html", '<style>.c3{text-decoration:line-through}</style><p>Zinc<b class="c1 c3"> y hierro</b></p>', "Zinc"),
        ("html", "<p><input type=checkbox>DM2<input type=radio checked>HTA</p>", "☐ DM2 ☒ HTA"),
        ("html", "<p>Alergias:<input value=AINE><input type=hidden value=zinc></p>", "Alergias: AINE"),
        ("rtf", r"Al\'e9rgico a penicilina y caf\'e9", "Alérgico a penicilina y café"),
        ("rtf", "Al\\'e9rgico\nToma zinc", "Alérgico\nToma zinc"),
        ("rtf", r"{\rtf1 Toma \strike hierro\strike0 zinc\par{\pntext\'b7\tab}Adiro}", "Toma zinc\n- Adiro"),
        ("html", "<html><body>a</body></html><html><body>b</body></html>", "a\nb"),
        ("rtf", r"{\rtf1 a}{\rtf1 b}", "a\nb"),
        ("rtf", r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}Cr {\f1\'b3} 2 \f0\'b3}", "Cr ≥ 2 ³"),
        ("rtf", r"{\rtf1 a{\pict\bin3 }}}}b}", "ab"),
        ("rtf", r'{\rtf1 50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f3}}g}', "50 µg"),
        (
            "escaped",
            r"Madre con warfarina\r\nToma Adiro\ten C:\\notas",
            "Madre con warfarina\nToma Adiro\ten C:\\notas",
        ),
    ],
)
def test_markup_becomes_plain_text(markup, cell, plain):
    assert markup_in(cell) == markup
    assert Markup(markup).plain_text(cell, "a cell").rstrip("\n") == plain


@pytest.mark.parametrize("text", ["PCR <5 y Hb >10\n  K<a 3", "Johnson & Johnson; 1\\2 {ver}", "Hb <b 12, FC>90"])
def test_plain_text_is_no_markup_and_stays_as_it_is(text):
    assert markup_in(text) is None
    assert {markup.plain_text(text, "a cell") for markup in Markup} == {text}


@given(st.lists(st.sampled_from([*"{}\\<>&; a\n", "\\'e9", "\\u-9999?", "\\bin9", "\\cell", "<td>", "<br>", "&#0;"])))
def test_any_markup_gives_text_or_a_clear_error(pieces):
    for markup in Markup:
        try:
            text = markup.plain_text("".join(pieces), "a cell")
        except ReboticaError as error:
            assert str(error).startswith("a cell: ")
        else:
            assert not set(text.encode().decode()) & {"\0", lines.CELL_END, lines.ROW_EDGE}


def test_cells_with_markup_are_counted_until_it_is_named(cli):
    cells = [
        "Al&eacute;rgico a penicilina",
        "<p>Toma zinc.</p>",
        r"Al\'e9rgico a penicilina",
        r"Bien.\nToma zinc.",
        "Zinc.",
    ]
    pandas.DataFrame({"texto": cells}).to_csv("notes.csv", index=False)
    command = ("annotate", "notes.csv", "-", "--format", "jsonl", "--facts")
    said = cli(*command).err
    for words in ("2 notes look like HTML", "--markup html", "1 note looks like RTF", "1 note holds a literal \\n"):
        assert words in said
    outcome = cli(*command, "--markup", "html")
    assert facts_by_note(outcome.out)["1"] == [["penicilina", "allergen", "present", None]]
    assert "HTML" not in outcome.err and "--markup rtf" in outcome.err


def test_without_the_extra_it_is_named(cli, monkeypatch):
    monkeypatch.setattr(errors.importlib.util, "find_spec", lambda name: None)
    write("in/a.txt", "Toma zinc.")
    assert "[documents]" in cli("annotate", "in", "out", "--documents", status=2).err


def test_rtf_is_read_under_the_suffix_doc():
    assert text_of("alta.doc", rb"{\rtf1 Al\'e9rgico\par}") == "Alérgico\n"


def test_a_word_forms_fields_are_read_and_its_empty_boxes_are_warned_of(cli):
    field = "<w:r><w:fldChar><w:ffData>{}</w:ffData></w:fldChar></w:r>".format
    paragraphs = {
        "☐DM2": field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + "<w:r><w:t>DM2</w:t></w:r>",
        "☒": field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'),
        "AINE": field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="no"/><w:listEntry w:val="AINE"/></w:ddList>'),
        "10→20": '<w:r><w:t>10</w:t><w:sym w:font="Wingdings" w:char="F0E0"/><w:t>20</w:t></w:r>',
        "Alergias:": "<w:r><w:t>Alergias:</w:t></w:r><w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
        "<w:sdtContent><w:r><w:t>Ej.: penicilina</w:t></w:r></w:sdtContent></w:sdt>",
    }
    document = docx.Document()
    for content in paragraphs.values():
        document.element.body.append(docx.oxml.parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{content}</w:p>"))
    document.save("form.docx")
    assert "1 note has empty tick boxes" in cli("annotate", "form.docx", "run").err
    assert read("run/form.txt").splitlines() == list(paragraphs)
