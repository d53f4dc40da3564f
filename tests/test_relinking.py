import json
from pathlib import Path

import pytest

from held_models import held_models  # noqa: F401
from rebotica.batch.ledger import untouched
from samples import NOTE, contents, mention_in, mentions_of, read, sctid, write, write_case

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
