"""Layers and parts: what is loaded, and what one layer does to another."""

import json
import shutil
from pathlib import Path

import pytest

import rebotica
from rebotica import bundled
from rebotica.document import COLUMNS, SNOMED_CT
from samples import NOTE, read, write

TEXT = "Paciente con diabetes mellitus y fiebre. Se realizó una colonoscopia. Se pauta metamizol."


@pytest.fixture(scope="module")
def everything():
    return rebotica.load(layers="all", facts=True)


def test_each_layer_finds_and_codes_its_own(everything):
    mentions = everything(TEXT).mentions
    assert [(mention.layer, mention.text) for mention in mentions] == [
        ("diseases", "diabetes mellitus"),
        ("symptoms", "fiebre"),
        ("procedures", "colonoscopia"),
        ("substances", "metamizol"),
    ]
    assert {mention.concept.system for mention in mentions} == {SNOMED_CT}


def test_a_layer_gives_the_same_alone(everything):
    alone = rebotica.load(layers=" Symptoms", facts=True)(TEXT).mentions
    assert alone and list(alone) == [mention for mention in everything(TEXT).mentions if mention.layer == "symptoms"]


def test_the_default_is_substances_without_facts(pipeline):
    (row,) = pipeline(TEXT).to_rows()
    assert tuple(row) == COLUMNS and row["text"] == "metamizol"


def test_lookup_searches_the_layers_that_are_asked_for(cli, everything):
    best = json.loads(cli("lookup", "fiebre", "--layers", "substances,symptoms", "--json").out.splitlines()[0])
    assert best["code"] == everything(TEXT).mentions[1].code


def test_an_unknown_layer_is_refused_with_the_known_ones(cli):
    assert "diseases" in cli("annotate", write("a.txt", NOTE), "out", "--layers", "drugs", status=2).err


def test_a_part_is_read_only_when_it_is_asked_for():
    shutil.copytree(bundled.DEFAULT_MODEL, "model")
    for part in ("clinical-recognizer", "facts"):
        damaged = max(Path("model", part).iterdir(), key=lambda path: path.stat().st_size)
        write(damaged, "damaged")
    assert rebotica.load("model")(TEXT).mentions
    for asked in ({"layers": "diseases"}, {"facts": True}):
        with pytest.raises(rebotica.ReboticaError, match="missing or damaged"):
            rebotica.load("model", **asked)


def test_a_stored_recipe_may_hold_settings_that_recipes_no_longer_have():
    shutil.copytree(Path(__file__).with_name("released") / "format-1/model", "model")
    manifest = json.loads(read("model/manifest.json"))
    manifest["recipe"]["recognizer"]["a_retired_setting"] = 1
    write("model/manifest.json", json.dumps(manifest))
    assert [mention.text for mention in rebotica.load("model")("Toma heparina desde ayer.").mentions] == ["heparina"]
