from dataclasses import replace
from pathlib import Path

import pytest

from rebotica.document import FACTS, Evidence
from rebotica.formats.brat import facts
from rebotica.formats.brat import standoff as brat
from rebotica.formats.brat.edits import merged, updated
from rebotica.formats.brat.header import NoteHeader, is_header, read_header
from rebotica.formats.brat.remarks import code_in
from rebotica.formats.brat.scheme import Scheme, definitions_in, format_configuration
from rebotica.formats.corpus import read_corpus
from samples import mention_in, write_case

TEXT = "Suspender enalapril y losartán 2,5\nmg oral. Sodio 131 mEq/l."


def with_facts(written, code, role, status, cue=None, **details):
    words = details | ({"status": cue} if cue else {})
    found = {fact: mention_in(TEXT, quoted) for fact, quoted in words.items()}
    evidence = sorted((Evidence(fact, m.start, m.end) for fact, m in found.items()), key=lambda item: item.start)
    details = {fact: " ".join(quoted.split()) for fact, quoted in details.items()}
    return replace(mention_in(TEXT, written, code=code), role=role, status=status, evidence=tuple(evidence), **details)


MENTIONS = (
    with_facts("enalapril", "11+22", "medication", "past", "Suspender", route="oral"),
    with_facts("losartán", None, "medication", "past", "Suspender", dose="2,5\nmg", route="oral"),
    with_facts("Sodio", "LAB_NA", "test", "present", value="131", unit="mEq/l"),
)


def parsed(content):
    return brat.parse_ann(content.split("\n"), "a.ann")


def test_facts_are_attributes_and_related_spans_that_read_back():
    lines = brat.format_ann(TEXT, MENTIONS).splitlines()
    assert lines[5:11] == [
        "A1\tRole T1 medication",
        "A2\tStatus T1 past",
        "T4\tRoute 38 42\toral",
        "R1\tHasRoute Arg1:T1 Arg2:T4",
        "T5\tCue 0 9\tSuspender",
        "R2\tHasCue Arg1:T1 Arg2:T5",
    ]
    assert sum("\tCue " in line for line in lines) == 1
    write_case("run/a", TEXT, MENTIONS)
    assert read_corpus(Path("run"))[0].mentions == MENTIONS


def test_a_reason_is_a_relation_to_the_mention_or_to_its_own_words():
    text = "Codeína por tos, con náuseas y mareo."
    tos, nausea, dizziness = (mention_in(text, words, "SINTOMA") for words in ("tos", "náuseas", "mareo"))
    evidence = [Evidence("reason", tos.start, tos.end)]
    evidence += [Evidence("adverse_effect", each.start, each.end) for each in (nausea, dizziness)]
    drug = replace(mention_in(text, "Codeína"), reason="tos", adverse_effect="náuseas; mareo", evidence=(*evidence,))
    content = brat.format_ann(text, [drug, tos])
    assert "HasReason Arg1:T1 Arg2:T2" in content and content.count("HasAdverseEffect") == 2 and "Fact" not in content
    assert list(parsed(content).mentions.values()) == [drug, tos]


@pytest.mark.parametrize("column", [column for column in FACTS if column.name in facts.COLUMNS], ids=lambda c: c.name)
def test_any_cell_reads_back_though_the_note_lacks_its_words(column):
    typed = facts.CHOICES.get(column.name, ["2.5" if column.type == "float64" else "T1: a+b"])[-1]
    writer = brat.AnnWriter(TEXT)
    writer.cell(writer.span(MENTIONS[0]), column.name, typed)
    assert facts.cell_of(getattr(parsed(str(writer)).mentions["T1"], column.name)) == typed


def test_a_series_reads_back_and_survives_an_ensemble():
    first = replace(MENTIONS[2], when="al ingreso")
    second = replace(first, value="2,5", when=None, evidence=(first.evidence[1], Evidence("value", 31, 34)))
    whole = replace(first, series=(second,))
    file = parsed(brat.format_ann(TEXT, [whole]))
    assert file.mentions["T1"] == whole
    assert parsed(merged([file, file], TEXT, [whole])).mentions["T1"] == whole
    assert "Series" not in updated(file, TEXT, {"T1": first})


def test_an_ensemble_keeps_a_notes_patient_once():
    header = NoteHeader(id="n/1", patient="7\u2028", date="2025-02-03", columns={"servicio": "MIR\nplanta"})
    file = parsed(header.line() + brat.format_ann(TEXT, MENTIONS))
    lines = merged([file, file], TEXT, MENTIONS).splitlines()
    assert read_header(lines, "") == header and sum(map(is_header, lines)) == 1


def test_a_comment_that_only_looks_like_ours_is_left_alone():
    lines = 'T1\tX 0 3\tAAS\n#1\tFact T1\tamount: mucho\n#2\tSeries T1\t{"x": 1}\n#3\tFact T1\tstatus: raro\n'
    file = parsed(lines)
    assert not file.stated and updated(file, TEXT, file.mentions) == lines


def test_a_corpus_with_labels_and_attributes_like_ours_keeps_its_mentions():
    own = parsed("T1\tDrug 10 19\tenalapril\nT2\tRoute 38 42\toral\nA1\tStatus T1 History\nR1\tVia Arg1:T1 Arg2:T2")
    assert [(mention.label, mention.status) for mention in own.mentions.values()] == [("Drug", None), ("Route", None)]


def test_an_update_touches_only_what_changed():
    before = brat.format_ann(TEXT, MENTIONS) + "A9\tRevisado T2\n#9\tAnnotatorNotes T2\t500mg\n"
    file = parsed(before)
    assert updated(file, TEXT, file.mentions) == before
    changed = with_facts("losartán", "33", "medication", "present", route="oral")
    after = updated(file, TEXT, {"T2": changed})
    assert list(parsed(after).mentions.values()) == [MENTIONS[0], changed, MENTIONS[2]]
    assert "Revisado T2" in after and "500mg" in after and "Dose" not in after


CODES = "387458008 11+22 <null> 11+<null> CHEBI:60737 N02BE01 E11.9 2160-0 8140/3 0DTJ4ZZ FARM_AAS local:amoxi MED-001"
SPOILT_CODES = "372877000.0 3.72877E+08 3,72877E+08"
REMARKS = "500mg 500MG 2,5mg/kg 875/125mg 1-0-1 c/8h 7días 1/2 10% 12/03/2025 revisar OJO ¿B12? 5mg+10mg 3+"


@pytest.mark.parametrize("code", [*CODES.split(), *SPOILT_CODES.split()])
def test_codes_are_told_from_remarks(code):
    assert code_in(code) == code


@pytest.mark.parametrize("remark", REMARKS.split())
def test_remarks_are_told_from_codes(remark):
    assert code_in(remark) is None and code_in(f"ver {remark}") is None


def test_a_terminology_vouches_for_a_code_that_is_a_word():
    lines = ["T1\tX 0 3\tAAS", "#1\tAnnotatorNotes T1\tASPIRINA"]
    assert brat.parse_ann(lines, "").mentions["T1"].code is None
    assert brat.parse_ann(lines, "", {"ASPIRINA"}.__contains__).mentions["T1"].code == "ASPIRINA"


def test_the_configuration_defines_all_that_is_written_and_keeps_a_users_lines():
    scheme = Scheme()
    scheme.add_lines(brat.format_ann(TEXT, MENTIONS).split("\n"))
    ours = format_configuration(scheme)
    assert "HasDose\tArg1:<ENTITY>, Arg2:Dose\n" in ours and "\nDRUG\n" in ours
    assert "Role\tArg:<ENTITY>, Value:allergen|medication|other|test\n" in ours
    assert definitions_in(ours) == scheme
    own = "# Farmacia\n[entities]\n!Grupo\n\tDRUG\n[events]\nAlta Tema:DRUG\n[attributes]\nRevisado Arg:DRUG\n"
    both = format_configuration(scheme, own)
    assert set(own.splitlines()) < set(both.splitlines()) and "\nDRUG\n" not in both and "HasCue" in both
    assert definitions_in(both) is None and format_configuration(scheme, both) == both
