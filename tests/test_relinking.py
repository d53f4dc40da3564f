import json
from pathlib import Path

import pytest

from held_models import held_models  # noqa: F401
from rebotica.batch.ledger import untouched
from samples import NOTE, ROOT, contents, mention_in, mentions_of, read, sctid, write, write_case

TEXT = "No toma metamizol 575 mg. Toma omeprazol y zorblax."
LABEL = "NORMALIZABLES"


def codes(ann):
    return [mention.code for mention in mentions_of(ann)]


def results(folder):
    return {path: data for path, data in contents(folder).items() if ".rebotica" not in path.parts}


@pytest.fixture
def by_hand():
    given = {"metamizol": sctid(1), "omeprazol": None, "zorblax": "FARM_ZORBLAX"}
    write_case("in/a", TEXT, [mention_in(TEXT, name, LABEL, code) for name, code in given.items()])
    write("in/a.ann", read("in/a.ann") + "#9\tAnnotatorNotes T2\t500mg\n")


def test_what_a_person_wrote_stays_however_often_link_runs(cli, pipeline, by_hand):
    assert "2 mentions keep a code" in cli("link", "in", "once").err
    assert codes("once/a.ann") == [sctid(1), pipeline.lookup("omeprazol")[0].code, "FARM_ZORBLAX"]
    assert read("once/a.ann").startswith(read("in/a.ann"))
    cli("link", "once", "twice")
    assert results("twice") == results("once")
    cli("link", "in", "rows.jsonl")
    assert [json.loads(line)["code"] for line in read("rows.jsonl").splitlines()] == codes("once/a.ann")


def test_recode_replaces_codes_and_keeps_remarks(cli, pipeline, by_hand):
    cli("link", "in", "out")
    cli("link", "in", "out", "--recode")
    assert codes("out/a.ann")[0] == pipeline.lookup("metamizol")[0].code
    assert "500mg" in read("out/a.ann") and "FARM_ZORBLAX" not in read("out/a.ann")


@pytest.mark.slow
def test_the_models_own_codes_give_way_to_a_new_terminology(cli):
    for name in ("a", "b"):
        write(f"in/{name}.txt", NOTE)
    cli("annotate", "in", "run")
    write("run/b.ann", read("run/b.ann") + "#9\tAnnotatorNotes T1\tvisto\n")
    assert untouched(Path("run")) == {"a": True, "b": False} and untouched(Path("in")) == {}
    cli("link", "run", "out", "--terminology", write("own.csv", "code,term\nF-1,metamizol\n"))
    assert "F-1" in codes("out/a.ann") and codes("out/b.ann") == codes("run/b.ann")


def test_a_reviewed_mention_stays_without_a_code(cli):
    write("in/a.txt", TEXT)
    write("in/a.ann", given := f"T1\t{LABEL} 8 17\tmetamizol\n#1\tReviewed T1\tchanged\n")
    cli("link", "in", "out")
    assert read("out/a.ann") == given


def test_other_labels_get_no_code_and_the_users_configuration_is_carried_over(cli):
    write_case("in/a", TEXT, [mention_in(TEXT, "metamizol", "Marca"), mention_in(TEXT, "omeprazol", LABEL)])
    write("in/annotation.conf", own := "[entities]\nMarca\nSinUsar\n[attributes]\nDudoso\tArg:Marca\n")
    write("in/visual.conf", "[drawing]\n")
    assert "given no code: Marca (1)" in cli("link", "in", "out").err
    assert [bool(code) for code in codes("out/a.ann")] == [False, True]
    assert {*own.splitlines(), LABEL} < set(read("out/annotation.conf").splitlines())
    assert read("out/visual.conf") == "[drawing]\n"
    write("in/annotation.conf", own + "Nuevo\tArg:Marca\n")
    cli("link", "in", "out")
    assert "Nuevo" in read("out/annotation.conf")
    write("out/annotation.conf", own)
    assert "lacks types" in cli("link", "in", "out").err and read("out/annotation.conf") == own


@pytest.mark.slow
def test_link_adds_facts_that_are_those_of_annotate_and_stay_on_a_rerun(cli):
    write("in/a.txt", TEXT)
    cli("annotate", "in", "plain")
    cli("annotate", "in", "direct", "--facts")
    for source, out in (("plain", "once"), ("once", "twice")):
        cli("link", source, out, "--facts")
        assert results(out) == results("direct")
    cli("link", "once", "without")
    assert results("without") == results("direct")
    assert (mentions_of("once/a.ann")[0].status, mentions_of("once/a.ann")[0].dose) == ("negated", "575 mg")


def test_a_status_set_by_hand_stays_and_the_rest_is_added(cli):
    write("in/a.txt", TEXT)
    write("in/a.ann", f"T1\t{LABEL} 8 17\tmetamizol\nA1\tStatus T1 past\n")
    cli("link", "in", "out", "--facts")
    (mention,) = mentions_of("out/a.ann")
    assert (mention.role, mention.status, mention.dose) == ("medication", "past", "575 mg")
    assert "Cue" not in read("out/a.ann")


EXPORT = """id,nhc,fecha,servicio,texto
z/9,7,03/02/2025,"MIR
planta",Inicia prednisona 30 mg al día 5 días y luego 15 mg al día 5 días por asma. Cr 1.8 al ingreso.
a,7,03/02/2025,,Se suspende enalapril por tos. Paracetamol 1 g si dolor.
b,8,04/02/2025,URG,Alergia a penicilina (anafilaxia). Toma Adiro 100 mg 0-1-0.
"""
COLUMNS = ("--patient-column", "nhc", "--date-column", "fecha")
EVERYTHING = ("--facts", "--layers", "all")


def test_a_run_gives_the_rows_and_records_of_the_table_that_it_was_made_from(cli):
    table = write("export.csv", EXPORT)
    for out in ("run", "direct.csv"):
        cli("annotate", table, out, *COLUMNS, "--keep-column", "servicio", *EVERYTHING)
    cli("link", "run", "again", *EVERYTHING)
    assert results("again") == results("run")
    for ann in Path("again").glob("*.ann"):  # from here on, what the files state is taken as a person's word
        write(ann, read(ann) + "#99\tSTATUS #99\tvisto\n")
    assert "keep a code" not in cli("link", "again", "linked.csv", *EVERYTHING).err
    assert read("linked.csv") == read("direct.csv")
    cli("patients", table, "of_table", *COLUMNS)
    cli("patients", "again", "of_run")
    assert results("of_run") == results("of_table")


def test_a_note_is_written_again_when_its_patient_changes_but_not_when_its_row_does(cli):
    cli("annotate", write("export.csv", EXPORT), "run", *COLUMNS)
    write("export.csv", EXPORT.replace("texto\n", "texto\nc,9,01/01/2025,,Nada.\n").replace("b,8", "b,9"))
    assert "2 written, 2 done before" in cli("annotate", "export.csv", "run", *COLUMNS).err


def test_annotate_says_that_it_ignores_corrections(cli, by_hand):
    assert "rebotica link" in cli("annotate", "in", "out").err
    Path("in/a.ann").unlink()
    assert "rebotica link" not in cli("annotate", "in", "out").err


def row_after(cli, *lines):
    text = "Toma omeprazol 20 mg 1-0-1."
    write("in/a.txt", text)
    write("in/a.ann", "".join(f"{line}\n" for line in (f"T1\t{LABEL} 5 14\tomeprazol", *lines)))
    return json.loads(cli("link", "in", "-", "--facts", "--format", "jsonl").out)


def test_an_edited_dose_changes_its_amounts(cli):
    assert row_after(cli)["amount"] == 20
    row = row_after(cli, "#1\tFact T1\tdose: 0,5 g")
    assert (row["dose"], row["amount"], row["amount_unit"], row["per_day"]) == ("0,5 g", 0.5, "g", 2)
    row = row_after(cli, "#1\tFact T1\tdose:")
    assert (row["dose"], row["amount"], row["daily_amount"], row["frequency"]) == (None, None, None, "1-0-1")


def test_a_corrected_role_drops_its_dose(cli):
    row = row_after(cli, "A1\tRole T1 allergen", "T2\tDose 15 20\t20 mg", "R1\tHasDose Arg1:T1 Arg2:T2")
    assert [row[name] for name in ("role", "dose", "frequency", "amount", "per_day")] == ["allergen", *[None] * 4]


def test_ingredients_and_atc_follow_a_corrected_code(cli, pipeline):
    row = row_after(cli, f"#1\tAnnotatorNotes T1\t{pipeline.lookup('enalapril')[0].code}")
    assert (row["ingredients"], row["atc"]) == ("enalapril", "C09AA02")


def test_a_cell_that_a_person_set_stays_until_recode(cli):
    assert row_after(cli, "#1\tFact T1\tatc: A02BC05")["atc"] == "A02BC05"
    cli("link", "in", "kept", "--facts")
    cli("link", "in", "recoded", "--facts", "--recode")
    assert "A02BC05" in read("kept/a.ann") and "A02BC05" not in read("recoded/a.ann")


def test_a_short_number_in_place_of_a_code_gives_way(cli, pipeline):
    assert row_after(cli, "#1\tAnnotatorNotes T1\t12")["code"] == pipeline.lookup("omeprazol")[0].code


def test_a_damaged_header_is_named_and_quotes_no_patient(cli):
    write("in/a.txt", TEXT)
    write("in/a.ann", '#0\tNote #0\t{"id": "a", "patient": "Evaristo\n')
    message = cli("link", "in", "out", status=1).err
    assert "a.ann: the line with its patient and date is damaged" in message and "Evaristo" not in message


def test_a_status_changed_in_an_editor_drops_its_old_qualifier(cli):
    row = row_after(cli, "A1\tStatus T1 negated", "A2\tQualifier T1 stopped")
    assert (row["status"], row["qualifier"]) == ("negated", None)


def test_a_run_that_release_2_reviewed_keeps_each_decision(cli):
    """The files in released/ are never changed."""
    released = ROOT / "tests/released/reviewed-2"
    printed = cli("link", released / "run", "-", "--format", "jsonl", *EVERYTHING).out
    then, now = (
        {row["text"]: row for row in map(json.loads, rows.splitlines())}
        for rows in (read(released / "linked.jsonl"), printed)
    )
    then["Digoxina"]["dose"] = None  # release 2 left a test its dose
    for column in ("start", "end", "type", "code", "role", "status", "dose", "frequency", "value", "unit"):
        assert {text: row[column] for text, row in now.items()} == {text: row[column] for text, row in then.items()}
    assert (now["omeprazol"]["ingredients"], now["enalapril"]["daily_amount"]) == ("pantoprazol", 20)
    # That review knew no qualifiers, so the lack of one is no decision.
    assert (now["Paracetamol"]["qualifier"], now["Paracetamol"]["daily_amount"]) == ("as_needed", None)
