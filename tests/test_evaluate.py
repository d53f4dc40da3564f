import json
import zipfile

import pytest

from rebotica.formats.brat import standoff as brat
from samples import ROOT, mention_in, read, write, write_case

TEXT = "Toma heparina, ácido fólico, hierro y zinc con leche; tiene ferritina alta."


@pytest.fixture
def folders():
    gold = [("heparina", "A", "100"), ("ácido fólico", "A", "200"), ("hierro", "A", "300"), ("zinc", "A", "400")]
    run = [("heparina", "A", "100"), ("fólico", "A", "200"), ("hierro", "B"), ("leche", "A"), ("ferritina", "B", "9")]
    write_case("gold/a", TEXT, [mention_in(TEXT, *item) for item in [*gold, ("ferritina", "B", "500")]])
    write_case("run/a", TEXT, [mention_in(TEXT, *item) for item in run])


@pytest.mark.parametrize(
    ("track", "options", "expected", "tolerance"),
    [
        ("ner", ["--skip-missing"], (0.8964059196617337, 0.7794117647058824, 0.8338249754178958), 1e-12),
        ("indexing", ["--skip-missing"], (0.8540540540540541, 0.825065274151436, 0.8393094289508632), 1e-12),
        ("ner", [], (0.8964059196617337, 0.2252922422954304, 0.36008492569002126), 1e-12),
        ("indexing", [], (0.8540540540540541, 0.21778084079944865, 0.3470620538165843), 1e-12),
        ("ner", ["--skip-missing", "--scorer", "standalone"], (0.8793, 0.7804, 0.8269), 5e-5),
        ("indexing", ["--skip-missing", "--scorer", "standalone"], (0.8676, 0.8252, 0.8458), 5e-5),
    ],
)
@pytest.mark.slow
def test_the_figures_of_the_official_scorers(cli, shared, track, options, expected, tolerance):
    for gold in ["dev"] if track == "ner" else ["dev", "dev-codes"]:
        outcome = cli(
            "evaluate", track, shared / "data/pharmaconer" / gold, shared / "scorer-cases/run", "--json", *options
        )
        scores = json.loads(outcome.out)
        assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx(expected, abs=tolerance)
        assert "190 of 250 gold cases are missing" in outcome.err


def test_errors_are_sorted_by_kind_and_scores_by_type_and_novelty(cli, folders):
    write_case("train/a", TEXT, [mention_in(TEXT, "heparina")])
    scores = json.loads(cli("evaluate", "ner", "gold", "run", "--errors", "--train", "train", "--json").out)
    assert [error["kind"] for error in scores["errors"]] == ["boundary", "type", "missed", "spurious", "code"]
    assert (scores["f1"], scores["types"]["B"]["precision"]) == (0.4, 0.5)
    assert (scores["novelty"]["seen"]["f1"], scores["novelty"]["unseen"]["f1"]) == (1, 0.25)


def test_the_table_has_a_row_for_each_type(cli, folders):
    rows = [line.split() for line in cli("evaluate", "ner", "gold", "run", "--errors").out.splitlines()]
    assert ["B", "0.5000", "1.0000", "0.6667", "1", "2", "1"] in rows


def test_codalab_drops_unclear_codes_from_gold_alone(cli):
    mentions = [mention_in(TEXT, "heparina", "A", "100"), mention_in(TEXT, "leche", "UNCLEAR", "200")]
    write_case("gold/a", TEXT, mentions)
    for scorer, precision in (("codalab", 0.5), ("standalone", 1)):
        assert (
            json.loads(cli("evaluate", "indexing", "gold", "gold", "--json", "--scorer", scorer).out)["precision"]
            == precision
        )


def test_a_real_difference_is_significant_and_none_is_not(cli):
    for number in range(20):
        write_case(f"gold/{number}", TEXT, [mention_in(TEXT, "heparina")])
        write_case(f"half/{number}", TEXT, [mention_in(TEXT, "heparina")] * (number % 2))
    _, same, half = map(json.loads, cli("evaluate", "ner", "gold", "gold", "gold", "half", "--json").out.splitlines())
    assert same["p_value"] == 1 and half["p_value"] < 0.01
    assert half["f1_interval"][0] < half["f1"] < half["f1_interval"][1]


def test_a_submission_has_every_case_and_scores_like_its_run(cli, folders):
    write("run/empty.txt", "Nada.")
    write("run/split.txt", "ácido\nfólico")
    write("run/split.ann", "T1\tA 0 5;6 12\tácido fólico\n")
    cli("submit", "run", "run.zip")
    with zipfile.ZipFile("run.zip") as archive:
        assert archive.read("subtask1/empty.ann") == archive.read("subtask2/empty.tsv") == b""
        assert archive.read("subtask1/split.ann").decode() == "T1\tA 0 12\tácido fólico\n"
        assert archive.read("subtask2/a.tsv") == b"a\t100\na\t200\na\t9\n"
        archive.extractall("unpacked")
    for track in ("ner", "indexing"):
        first, second = map(json.loads, cli("evaluate", track, "gold", "run", "unpacked", "--json").out.splitlines())
        assert first["f1"] == second["f1"] > 0


def test_code_files_may_have_blank_lines_but_no_title(cli, folders):
    write("codes/a.tsv", "a\t100\r\n\r\na\t<null>\r\n")
    assert json.loads(cli("evaluate", "indexing", "gold", "codes", "--json").out)["precision"] == 0.5
    write("codes/a.tsv", "Run 7\na\t100\n")
    assert "a.tsv, line 2" in cli("evaluate", "indexing", "gold", "codes", status=2).err


def test_faults_name_the_file(cli, folders):
    assert "nowhere: no such folder" in cli("evaluate", "ner", "gold", "nowhere", status=2).err
    write("run/a.ann", "T1\tA 5\theparina\n")
    assert "a.ann, line 1: not a brat annotation" in cli("evaluate", "ner", "gold", "run", status=2).err


def scored(cli, *arguments):
    outcome = cli("evaluate", *arguments, "--json")
    summary = json.loads(outcome.out)
    return (summary["correct"], summary["predicted"], summary["gold"]), summary, outcome.err


LINES = "Caso.\nToma heparina.\n\nY ácido\nfólico.\n"


@pytest.mark.parametrize("other", [LINES.replace("\n", "\r\n"), "\ufeff" + LINES, LINES.replace("\n", "\r\n", 2)])
def test_other_line_ends_are_named_and_cost_nothing(cli, other):
    for folder, text in (("one", LINES), ("other", other)):
        folic = text[text.index("ácido") : text.rindex(".")]
        write_case(f"{folder}/a", text, [mention_in(text, "heparina"), mention_in(text, folic)])
    for sides in (("one", "other"), ("other", "one")):
        counts, _, messages = scored(cli, "ner", *sides)
        assert counts == (2, 2, 2) and "line ends" in messages


def test_offsets_are_believed_where_only_the_text_file_was_converted_or_is_absent(cli):
    windows = LINES.replace("\n", "\r\n")
    write_case("gold/a", LINES, [mention_in(LINES, "heparina")])
    write_case("run/a", LINES, [mention_in(LINES, "heparina")])
    write("gold/a.txt", windows)
    write("bare/a.ann", brat.format_ann(windows, [mention_in(windows, "heparina")]))
    assert scored(cli, "ner", "gold", "run")[0] == scored(cli, "ner", "gold", "bare")[0] == (1, 1, 1)


def test_another_text_is_named(cli, folders):
    write("run/a.txt", "Informe. " + TEXT)
    assert "another text than in the gold standard" in cli("evaluate", "ner", "gold", "run").err


@pytest.mark.parametrize(
    ("written", "correct"), [("372877000.0", 1), ("372877000,00", 1), ("372.877.000", 1), ("3,72877E+08", 0)]
)
def test_a_code_that_a_spreadsheet_rewrote_is_named(cli, written, correct):
    write_case("gold/a", TEXT, [mention_in(TEXT, "heparina", code="372877000")])
    write_case("run/a", TEXT, [mention_in(TEXT, "heparina", code=written)])
    write("codes/a.tsv", f"a\t{written}\n")
    for track, run in (("indexing", "codes"), ("indexing", "run"), ("linking", "run")):
        counts, _, messages = scored(cli, track, "gold", run)
        assert counts == (correct, 1, 1) and "spreadsheet" in messages and written in messages


def test_a_missing_value_in_place_of_a_code_is_named(cli, folders):
    write("codes/a.tsv", "a\t100\na\tnan\n")
    assert "ruined 1 codes, such as nan in a" in cli("evaluate", "indexing", "gold", "codes").err


CASE = "Dolor por úlcera gástrica y anemia; toma heparina. Gastroscopia y biopsia."


def write_layers(folder, *mentions):
    write_case(f"{folder}/a", CASE, [mention_in(CASE, *mention) for mention in mentions])


def test_layers_that_the_gold_lacks_are_left_out_and_facts_are_no_mentions(cli):
    write_layers("gold", ("heparina", "NORMALIZABLES", "100"))
    write_layers("run", ("heparina", "NORMALIZABLES", "100"), ("Dolor", "PROTEINAS"), ("anemia", "ENFERMEDAD", "200"))
    write("run/a.ann", read("run/a.ann") + "T9\tCue 36 40\ttoma\nR1\tHasCue Arg1:T1 Arg2:T9\nA1\tStatus T1 present\n")
    counts, summary, messages = scored(cli, "ner", "gold", "run")
    assert (counts, summary["left_out"]) == ((1, 2, 1), {"ENFERMEDAD": 1}) and "Left out: 1 ENFERMEDAD" in messages
    assert scored(cli, "indexing", "gold", "run")[0] == (1, 1, 1)
    assert scored(cli, "ner", "gold", "run", "--layers", "all")[0] == (1, 3, 1)


def test_a_layer_that_the_run_lacks_counts_as_missed_unless_layers_are_chosen(cli):
    write_layers("gold", ("Dolor", "SINTOMA"), ("anemia", "ENFERMEDAD"))
    write_layers("run", ("anemia", "ENFERMEDAD"))
    counts, _, messages = scored(cli, "ner", "gold", "run")
    assert counts == (1, 1, 2) and "--layers diseases" in messages
    assert scored(cli, "ner", "gold", "run", "--layers", "diseases")[0] == (1, 1, 1)


def test_overlapping_mentions_of_different_layers_are_no_boundary_error(cli):
    write_layers("gold", ("Dolor por úlcera", "SINTOMA"), ("anemia", "ENFERMEDAD"))
    write_layers("run", ("úlcera gástrica", "ENFERMEDAD"), ("anemia", "SINTOMA"))
    _, summary, _ = scored(cli, "ner", "gold", "run", "--errors", "--train", "gold")
    assert [error["kind"] for error in summary["errors"]] == ["missed", "spurious", "type"]


def test_a_missing_gold_code_is_unknown_and_a_composite_is_a_set(cli):
    disease, procedure = "ENFERMEDAD", "PROCEDIMIENTO"
    write_layers(
        "gold",
        *(("úlcera gástrica", disease, "100+200"), ("anemia", disease), ("Dolor", disease, "300")),
        ("Gastroscopia", procedure),
    )
    write_layers(
        "run",
        *(("úlcera gástrica", disease, "200+100"), ("anemia", disease, "400"), ("Dolor", disease, "301")),
        *(("heparina", disease, "500"), ("Gastroscopia", procedure, "600"), ("biopsia", procedure, "700")),
    )
    counts, summary, messages = scored(cli, "linking", "gold", "run")
    assert counts == (1, 3, 2) and list(summary["types"]) == [disease] and "2 mentions have no code" in messages
    assert summary["types"][disease]["f1"] == 0.4
    assert scored(cli, "indexing", "gold", "run")[0] == (1, 3, 2)
    errors = scored(cli, "ner", "gold", "run", "--errors", "--train", "gold")[1]["errors"]
    assert [error["gold"]["text"] for error in errors if error["kind"] == "code"] == ["Dolor"]


def test_seen_is_what_the_models_linker_learnt(cli):
    write_layers("gold", ("heparina", "NORMALIZABLES"), ("Gastroscopia", "NORMALIZABLES"))
    for model in ([], ["--model", ROOT / "tests/released/format-1/model"]):
        novelty = scored(cli, "ner", "gold", "gold", "--errors", *model)[1]["novelty"]
        assert (novelty["seen"]["gold"], novelty["unseen"]["gold"]) == (1, 1)
