import inspect
import subprocess
import sys
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from samples import NOTE, NOTE_MENTIONS, ROOT, write, write_notes

WITHOUT_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":
        os._exit(99)

sys.addaudithook(refuse)
sys.modules["torch"] = sys.modules["spacy"] = None
"""


def test_the_public_surface():
    assert rebotica.__all__ == ["Concept", "Document", "Mention", "Pipeline", "ReboticaError", "load"]
    assert [*inspect.signature(rebotica.load).parameters] == [
        "model",
        "terminology",
        "semantic_tags",
        "gazetteer",
        "threshold",
    ]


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


@given(st.lists(st.sampled_from(["metamizol", " ", "\r\n", "CD4", "(", ")"]) | st.text(max_size=4), max_size=12))
def test_offsets_point_into_any_text(pipeline, parts):
    text = "".join(parts)
    assert all(text[mention.start : mention.end] == mention.text for mention in pipeline(text).mentions)


def test_a_long_sentence_is_not_cut_short(pipeline):
    assert [m.text for m in pipeline("se pauta metamizol para el dolor y " * 300).mentions] == ["metamizol"] * 300


def test_a_notebook_shows_text_as_text(pipeline):
    shown = pipeline(f"<script>alert(1)</script> {NOTE}")._repr_html_()
    assert "<script>" not in shown and "&lt;script&gt;" in shown and ">metamizol</mark>" in shown


def test_the_spacy_component(pipeline):
    import spacy

    nlp = spacy.blank("es")
    nlp.add_pipe("rebotica")
    expected = [(mention.text, mention.label, mention.code) for mention in pipeline(NOTE).mentions]
    assert [(span.text, span.label_, span.kb_id_) for span in nlp(NOTE).ents] == expected


def test_annotate_needs_no_torch_and_opens_no_socket():
    def status(program, *arguments):
        return subprocess.run([sys.executable, "-c", WITHOUT_NETWORK + program, *arguments]).returncode

    write_notes("in", 4, repeats=200)
    assert status("import socket; socket.socket()") == 99
    assert status("from rebotica.cli import main; main()", "annotate", "in", "out", "--workers", "2") == 0


def test_run_pipeline_is_the_command_line():
    command = [sys.executable, ROOT / "run_pipeline.py", "annotate", write("a.txt", NOTE), "-"]
    assert "\tmetamizol\n" in subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
