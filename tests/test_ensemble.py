import json

import pytest

from samples import mention_in, mentions_of, read, write, write_case

TEXT = "Toma ácido fólico, vitamina B12, zinc y hierro."


def write_run(name, *mentions):
    write_case(f"{name}/a", TEXT, [mention_in(TEXT, written, "X", code) for written, code in mentions])


def found(folder):
    return [(mention.text, mention.code) for mention in mentions_of(f"{folder}/a.ann")]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("prio1", [("ácido fólico", "1"), ("B12", "2")]),
        ("prio2", [("fólico", "3"), ("vitamina B12", "4")]),
        ("smaller", [("fólico", "3"), ("B12", "2")]),
        ("larger", [("ácido fólico", "1"), ("vitamina B12", "4")]),
    ],
)
def test_the_four_rules_keep_codes(cli, rule, expected):
    write_run("one", ("ácido fólico", "1"), ("B12", "2"), ("zinc", None))
    write_run("two", ("fólico", "3"), ("vitamina B12", "4"), ("zinc", "5"), ("hierro", "6"))
    cli("ensemble", "one", "two", "out", "--rule", rule)
    assert found("out") == [*expected, ("zinc", "5"), ("hierro", "6")]


def test_a_majority_chooses_mentions_and_codes(cli):
    write_run("one", ("zinc", "1"), ("fólico", "3"))
    write_run("two", ("zinc", "2"), ("hierro", "4"))
    write_run("three", ("zinc", "2"), ("hierro", "4"))
    cli("ensemble", "one", "two", "three", "out", "--rule", "vote")
    assert found("out") == [("zinc", "2"), ("hierro", "4")]
    assert "three or more" in cli("ensemble", "one", "two", "out", "--rule", "vote", status=2).err


def test_a_forgotten_out_does_not_overwrite_the_last_run(cli):
    for name in ("one", "two", "three"):
        write_run(name, ("zinc", "1"))
    write_run("gold", ("hierro", "2"))
    cli("ensemble", "one", "two", "three", "gold", "--rule", "vote", status=1)
    assert found("gold") == [("hierro", "2")]


def test_consistency_lists_and_mends_a_copy(cli):
    write_case("corpus/b", TEXT, [mention_in(TEXT, "zinc", "X", "1"), mention_in(TEXT, "hierro", "X", "2")])
    write_run("corpus", ("zinc", "1"))
    listed = json.loads(cli("consistency", "corpus", "--out", "mended", "--json").out)
    assert listed == {"expression": "hierro", "labels": {"X": 1}, "unlabelled": [{"case": "a", "start": 40, "end": 46}]}
    assert found("mended") == [("zinc", "1"), ("hierro", "2")]
    assert found("corpus") == [("zinc", "1")]


def test_attributes_details_relations_and_remarks_follow_their_mentions(cli):
    zinc, iron = "X 33 37\tzinc", "X 40 46\thierro"
    write("one/annotation.conf", "[entities]\nX\nMío\n[attributes]\nDudoso Arg:X\n")
    write(
        "one/a.ann", f"T7\t{zinc}\nA1\tStatus T7 past\nT8\tCue 0 4\tToma\nR1\tHasCue Arg1:T7 Arg2:T8\nA2\tDudoso T7\n"
    )
    write(
        "two/a.ann",
        f"T1\t{iron}\nT2\t{zinc}\nA1\tStatus T2 present\nR1\tCon Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T2\t5mg",
    )
    write(
        "three/a.ann",
        f"T1\t{zinc}\nT2\t{iron}\nT3\tX 5 10\tácido\nA1\tStatus T1 present\nA2\tDudoso T3\nR1\tCon Arg1:T2 Arg2:T1\n"
        "T4\tDose 28 31\tB12\nR2\tHasDose Arg1:T1 Arg2:T4\n",
    )
    cli("ensemble", "one", "two", "three", "out", "--rule", "vote")
    assert read("out/a.ann").splitlines() == [
        *(f"T1\t{zinc}", f"T2\t{iron}", "R1\tCon Arg1:T2 Arg2:T1", "#1\tAnnotatorNotes T1\t5mg"),
        *("A1\tStatus T1 present", "A2\tDudoso T1", "T3\tDose 28 31\tB12", "R2\tHasDose Arg1:T1 Arg2:T3"),
    ]
    assert all(name in read("out/annotation.conf") for name in ("Mío", "Dudoso Arg:X", "Con\t", "Status\t"))
