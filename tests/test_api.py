import inspect
import pickle
import subprocess
import sys
from dataclasses import asdict, fields
from importlib.metadata import version
from itertools import count, islice
from operator import length_hint

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from samples import NOTE, NOTE_MENTIONS, ROOT, write


def test_the_public_surface():
    classes = ["Concept", "Document", "Mention", "PatientRecord", "Pipeline", "ReboticaError"]
    assert rebotica.__all__ == [*classes, "load", "patient_records"]
    assert [*inspect.signature(rebotica.load).parameters] == [
        *("model", "terminology", "semantic_tags", "gazetteer", "threshold"),
        *("layers", "facts", "medicines", "cues"),
    ]


def test_the_version_is_the_packages(cli):
    assert cli("--version").out == f"rebotica {version('rebotica')}\n"


@pytest.mark.parametrize("command", [[], ["annotate"]])
def test_help_shows_no_value_for_a_flag_and_no_python_type(cli, command):
    shown = cli(*command, "--help").out
    assert "Usage" in shown and "bool" not in shown and "list[" not in shown


def test_pipe_takes_a_dict_by_its_values_and_refuses_a_frame(pipeline):
    import pandas

    assert list(pipeline.pipe({"heparina": NOTE})) == [pipeline(NOTE, "heparina")]
    frame = pandas.DataFrame({"id": ["a"], "text": [NOTE]})
    assert list(pipeline.pipe(frame["text"])) == [pipeline(NOTE, "0")]
    with pytest.raises(TypeError, match="not a table"):
        pipeline.pipe(frame)


@pytest.mark.slow
def test_a_pipeline_goes_to_other_processes(pipeline):
    from joblib import Parallel, delayed

    assert Parallel(2, backend="loky")(delayed(pipeline)(text) for text in (NOTE, "")) == [pipeline(NOTE), pipeline("")]


def test_a_pickled_pipeline_keeps_its_options_and_notices_a_changed_list():
    write("lists/DIETA.txt", "pan integral\n")
    pickled = pickle.dumps(rebotica.load(gazetteer="lists"))
    write("lists/DIETA.txt", "pan blanco\n")
    with pytest.raises(rebotica.ReboticaError, match="another model"):
        pickle.loads(pickled)
    write("lists/DIETA.txt", "pan integral\n")
    assert [mention.label for mention in pickle.loads(pickled)("Come pan integral.").mentions] == ["DIETA"]


def test_a_found_mention_is_like_one_made_by_hand(pipeline):
    found = pipeline(NOTE).mentions[0]
    by_hand = rebotica.Mention(**{field.name: getattr(found, field.name) for field in fields(found)})
    assert {found, pickle.loads(pickle.dumps(found))} == {by_hand} and asdict(found) == asdict(by_hand)


def test_a_text_gives_a_document(pipeline):
    document = pipeline(NOTE)
    assert isinstance(pipeline, rebotica.Pipeline) and document.text == NOTE and len(document.sentences) == 3
    assert [mention.text for mention in document.mentions] == NOTE_MENTIONS
    assert [mention.label for mention in document.mentions] == ["NORMALIZABLES", "NORMALIZABLES", "PROTEINAS"]


def test_pipe_streams_and_a_result_does_not_depend_on_its_neighbours(pipeline):
    endless = (NOTE * (number % 3) for number in count())
    assert list(islice(pipeline.pipe(endless), 5))[4] == pipeline(NOTE, "4")
    with pytest.raises(TypeError):
        pipeline.pipe(NOTE)


def test_pipe_reads_ahead_of_an_iterator_only_on_request(pipeline):
    texts = iter([NOTE] * 1000)
    assert next(pipeline.pipe(texts)) == pipeline(NOTE, "0") and length_hint(texts) == 999
    assert next(pipeline.pipe(texts, read_ahead=True)) == pipeline(NOTE, "0") and 500 < length_hint(texts) < 900


def test_pipe_gives_the_documents_before_a_faulty_text(pipeline):
    documents = pipeline.pipe([NOTE, None])
    assert next(documents) == pipeline(NOTE, "0")
    with pytest.raises(TypeError, match="must be a str"):
        next(documents)


@given(st.lists(st.sampled_from(["metamizol", " ", "\r\n", "CD4", "(", ")"]) | st.text(max_size=4), max_size=12))
def test_offsets_point_into_any_text(pipeline, parts):
    text = "".join(parts)
    assert all(text[mention.start : mention.end] == mention.text for mention in pipeline(text).mentions)


def test_a_long_sentence_is_not_cut_short(pipeline):
    assert [m.text for m in pipeline("se pauta metamizol para el dolor y " * 300).mentions] == ["metamizol"] * 300


def test_a_notebook_shows_text_as_text(pipeline):
    shown = pipeline(f"<script>alert(1)</script> {NOTE}")._repr_html_()
    assert "<script>" not in shown and "&lt;script&gt;" in shown and ">metamizol</mark>" in shown


@pytest.mark.slow
def test_the_spacy_component(pipeline):
    import spacy

    nlp = spacy.blank("es")
    nlp.add_pipe("rebotica")
    expected = [(mention.text, mention.label, mention.code) for mention in pipeline(NOTE).mentions]
    assert [(span.text, span.label_, span.kb_id_) for span in nlp(NOTE).ents] == expected


@pytest.mark.slow
def test_run_pipeline_is_the_command_line():
    command = [sys.executable, ROOT / "run_pipeline.py", "annotate", write("a.txt", NOTE), "-"]
    assert "\tmetamizol\n" in subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
