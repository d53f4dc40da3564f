"""Learning from corrected notes. The notes here are model-written."""

import errno
import json
import os
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

import rebotica
from rebotica.corrections.deciding import decide
from rebotica.corrections.stored import Context, DecidedPlace, NameLesson
from rebotica.document import SNOMED_CT, Concept
from rebotica.formats.brat import standoff as brat
from rebotica.formats.records import write_record
from rebotica.linking.terms import stored
from rebotica.linking.terms.lexicon import Sense
from rebotica.manifest import FORMAT_VERSION, LayerEntry, Manifest
from rebotica.model import Model
from rebotica.options import Options
from rebotica.parts import seal_part
from rebotica.recognizers.lists.gazetteer import key_of
from rebotica.recognizers.storage import VOCABULARY
from rebotica.recognizers.words.features import TaggerVocabulary, WordList
from samples import NOTE, ROOT, contents, mention_in, mentions_of, read, sctid, write, write_case

DRUG = "NORMALIZABLES"
A, B, C = map(sctid, range(3))
RELEASED = ROOT / "tests/released"
KNOWN = {
    "substances": {
        DRUG: ["metamizol", "heparina", "ácido fólico", "calcio", "enalapril", "omeprazol", "heparina sódica"],
        "PROTEINAS": ["PCR"],
    },
    "diseases": {"ENFERMEDAD": ["anemia", "gota", "asma", "migraña"]},
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A model of word lists, whose every mistake can be foreseen."""
    folder, numbers = tmp_path_factory.mktemp("base"), count(10)
    for layer, by_label in KNOWN.items():
        labelled = [(label, name) for label, names in by_label.items() for name in names]
        words = WordList(labels={key_of(name.split(), "cased"): label for label, name in labelled}, spelling="cased")
        write_record(folder / f"{layer}-finder" / VOCABULARY, TaggerVocabulary(labels=list(by_label), lists=[words]))
        seal_part(folder / f"{layer}-finder", "gazetteer")
        senses = [Sense(text=name, code=sctid(next(numbers)), label=label, count=1) for label, name in labelled]
        write_record(folder / f"{layer}-coder" / stored.LINKER_FILE, stored.StoredLinker(senses=senses))
        layout = stored.LinkerLayout(method="exact", candidates=4, synonyms=False, uncoded_labels=())
        seal_part(folder / f"{layer}-coder", stored.KIND, layout)
    layers = {
        layer: LayerEntry(labels=list(by_label), recognizer=f"{layer}-finder", linker=f"{layer}-coder")
        for layer, by_label in KNOWN.items()
    }
    write_record(folder / "manifest.json", Manifest(format_version=2, layers=layers, default_layers=["substances"]))
    return folder


@pytest.fixture(scope="module")
def pipeline(base):
    return rebotica.load(base)


@pytest.fixture
def learn(cli, base):
    return lambda reviewed, *options, **expected: cli("learn", reviewed, "--model", base, *options, **expected)


@pytest.fixture
def correct(pipeline):
    """Writes a note as the model has it, less the mentions `without` and with those that are given."""

    def correct(name, text, *given, without=(), marks="", by=pipeline):
        found = by(text).mentions
        assert set(without) <= {mention.text for mention in found}
        added = [mention_in(text, *mention) for mention in given]
        kept = [m for m in found if m.text not in without and not any(map(m.overlaps, added))]
        write_case(name, text, [*added, *kept])
        write(f"{name}.ann", read(f"{name}.ann") + marks)

    return correct


def coded(model, text):
    return [(mention.text, mention.code) for mention in model(text).mentions]


def names(model, text):
    return [mention.text for mention in model(text).mentions]


def test_an_added_mention_is_found_anywhere_with_its_code_and_the_rest_is_as_before(learn, correct, pipeline):
    correct("done/a", "Por la noche se da la mezcla de Ferrán y descansa.", ("mezcla de Ferrán", DRUG, A))
    outcome = learn("done", "--out", "model")
    assert "added" in outcome.out and "mezcla de Ferrán" in outcome.out and A in outcome.out
    learnt = rebotica.load("model")
    assert coded(learnt, "SIGUE CON MEZCLA DE FERRAN.") == [("MEZCLA DE FERRAN", A)]
    assert learnt.lookup("mezcla de ferran")[0] == Concept(
        A, "mezcla de Ferrán", "mezcla de Ferrán", "corrections", 1.0, False, SNOMED_CT, "mezcla de Ferrán"
    )
    assert learnt(NOTE) == pipeline(NOTE)


def test_a_deleted_mention_stays_away_in_like_contexts_alone(learn, correct, pipeline):
    correct("done/a", "Sigue una dieta rica en calcio desde niña.", without=["calcio"])
    correct("done/b", "Acude a la clínica de la heparina del barrio.", without=["heparina"])
    learn("done", "--out", "model")
    learnt = rebotica.load("model")
    for text in ("Se aconsejan alimentos ricos en calcio.", "Vuelve del centro de la heparina."):
        assert not names(learnt, text)
    for text in ("Toma calcio 500 mg con la dieta.", "Analítica: calcio 9,1 mg/dl.", "Sigue con heparina."):
        assert names(learnt, text) == names(pipeline, text) != []


def test_resized_spans_changed_types_and_changed_codes_hold(learn, correct):
    correct("done/a", "Toma heparina de la casa hoy.", ("heparina de la casa", DRUG, A))
    correct("done/b", "Se pauta ácido fólico.", ("fólico", DRUG, B))
    correct("done/c", "Toma metamizol. Luego toma más metamizol.", ("metamizol", "PROTEINAS", C))
    outcome = learn("done", "--out", "model")
    assert "left as it was in c 31-40" in outcome.err
    learnt = rebotica.load("model")
    found = learnt("Recibió Heparina de la casa, ácido fólico, heparina y Metamizol.").mentions
    assert [mention.text for mention in found] == ["Heparina de la casa", "fólico", "heparina", "Metamizol"]
    assert [mention.code if mention.code in (A, B, C) else None for mention in found] == [A, B, None, C]
    assert found[-1].label == "PROTEINAS"


def test_contradictions_are_reported_and_not_settled_by_chance(learn, correct, pipeline):
    text = "Se pauta metamizol por el dolor."
    correct("done/a", text, ("metamizol", DRUG, A))
    correct("done/b", text, ("metamizol", DRUG, B))
    assert f"contradictory. Its code is {A} in a 9-18; {B} in b 9-18" in learn("done", "--out", "model").err
    for new in (text, "Toma metamizol."):
        assert coded(rebotica.load("model"), new) == coded(pipeline, new)


def test_an_abbreviation_keeps_its_other_meaning(learn, correct, pipeline):
    correct("done/a", "Se solicitó PCR para virus herpes.", ("PCR", "PROTEINAS", A))
    learn("done", "--out", "model")
    learnt, level = rebotica.load("model"), "Analítica con PCR 12 mg/l."
    assert coded(learnt, "Pendiente de PCR para virus de la gripe.")[0] == ("PCR", A)
    assert coded(learnt, level) == coded(pipeline, level)


def test_learning_again_adds_to_the_model_and_the_later_word_counts(learn, correct):
    correct("first/a", "Sigue con la mezcla.", ("la mezcla", DRUG, A))
    correct("first/b", "Toma metamizol.", ("metamizol", DRUG, A))
    learn("first", "--out", "model")
    correct("second/a", "Se retira metamizol.", ("metamizol", DRUG, B), by=rebotica.load("model"))
    correct("second/b", "Usa el preparado.", ("el preparado", DRUG, C))
    assert "overrules" in learn("second", "--out", "model", "--model", "model").err
    expected = [("la mezcla", A), ("metamizol", B), ("el preparado", C)]
    assert coded(rebotica.load("model"), "Toma la mezcla, metamizol y el preparado.") == expected


def test_notes_of_an_earlier_run_undo_nothing_and_untouched_ones_teach_nothing(cli, base, learn, correct):
    for name in "abc":
        write(f"notes/{name}.txt", "Toma metamizol con la mezcla y el preparado.")
    cli("annotate", "notes", "run", "--workers", 1, "--model", base)
    correct("first/a", "Toma metamizol y la mezcla.", ("metamizol", DRUG, A), ("la mezcla", DRUG, B))
    learn("first", "--out", "model")
    write("run/b.ann", read("run/b.ann") + f"T9\t{DRUG} 31 43\tel preparado\n")
    outcome = learn("run", "--model", "model", "--out", "next")
    assert "Corrections: 1, added: 1. Notes: 1 used, 2 without a change." in outcome.out
    assert coded(rebotica.load("next"), read("notes/a.txt"))[:2] == [("metamizol", A), ("la mezcla", B)]


def test_in_an_unfinished_review_only_what_is_marked_counts(learn, correct):
    text = "Toma calcio con la leche. Toma heparina. Usa el preparado."
    marks = f"#7\tReviewed T1\tadded\n#8\tSTATUS #8\tdeleted 5-11 {DRUG}\n"
    correct("done/a", text, ("el preparado", DRUG), without=["calcio", "heparina"], marks=marks)
    learn("done", "--out", "model")
    assert names(rebotica.load("model"), text) == ["heparina", "el preparado"]


def test_a_finished_note_says_where_an_added_name_is_no_mention(learn, correct):
    correct("done/a", "Se le da un chute por la noche.", ("chute", DRUG))
    correct("done/b", "Se lesionó al dar un chute al balón.", marks="#9\tSTATUS #9\tfinished\n")
    learn("done", "--out", "model")
    learnt = rebotica.load("model")
    assert (names(learnt, "Pide otro chute."), names(learnt, "Dolor tras un chute al balón.")) == (["chute"], [])


def learnt_from(cli, base, text, **facts):
    """A model that has learnt those facts of the first mention of `text`."""
    write("notes/a.txt", text)
    cli("annotate", "notes", "run", "--facts", "--workers", 1, "--model", base)
    first, *others = mentions_of("run/a.ann")
    write("run/a.ann", brat.format_ann(text, [replace(first, **facts), *others]))
    assert "warning" not in cli("learn", "run", "--model", base, "--out", "model").err
    return rebotica.load("model", facts=True)


def test_a_changed_status_holds_with_its_qualifier_where_its_words_are(cli, base):
    learnt = learnt_from(
        cli, base, "Toma enalapril del pastillero azul. Toma omeprazol.", status="past", qualifier="held"
    )
    found = learnt("Toma metamizol del pastillero azul. Toma enalapril.").mentions
    assert [(mention.status, mention.qualifier) for mention in found] == [("past", "held"), ("present", None)]


def test_a_removed_qualifier_is_learnt(cli, base):
    text = "Se suspende enalapril definitivamente."
    assert rebotica.load(base, facts=True)(text).mentions[0].qualifier == "stopped"
    (found,) = learnt_from(cli, base, text, qualifier=None)(text).mentions
    assert (found.status, found.qualifier) == ("past", None)


def test_a_corrected_role_drops_its_dose(cli, base):
    text = "Toma enalapril 20 mg 1-0-1 por hipertensión."
    assert rebotica.load(base, facts=True)(text).mentions[0].daily_amount == 40
    (found,) = learnt_from(cli, base, text, role="allergen")(text).mentions
    assert found.reason is None
    assert (found.role, found.dose, found.frequency, found.amount, found.daily_amount) == ("allergen", *[None] * 4)


def test_the_newest_correction_wins_though_older_ones_outnumber_it():
    def corrected_to(code, round, word):
        return DecidedPlace(was=C, outcome=code, context=Context(before=(word,), whole=word), round=round, general=True)

    examples = [corrected_to(A, 1, "one"), corrected_to(A, 1, "two"), corrected_to(B, 2, "three")]
    lesson = NameLesson(layer="substances", name="metamizol", aspect="code", examples=examples)
    assert decide(lesson, Context(whole="other"), C) == B


def test_a_resized_mention_does_not_teach_its_old_code(learn, correct, pipeline):
    (_, of_salt), (_, own) = coded(pipeline, "Toma heparina sódica y heparina.")
    correct("done/a", "Toma heparina sódica.", ("heparina", DRUG, of_salt))
    assert "still has its old code" in learn("done", "--out", "model").err
    assert coded(rebotica.load("model"), "Con heparina sódica y heparina.") == [("heparina", own)] * 2


def test_on_a_full_disk_the_new_model_is_named_and_the_old_one_stays(learn, correct, monkeypatch):
    def copy_onto_full_disk(source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(source), None, str(target))

    correct("done/a", "Usa el preparado.", ("el preparado", DRUG))
    learn("done", "--out", "model")
    before = contents("model")
    monkeypatch.setattr(shutil, "copyfile", copy_onto_full_disk)
    assert "error: model: No space left" in learn("done", "--out", "model", status=1).err
    assert contents("model") == before


def test_a_corpus_without_codes_removes_none(learn, pipeline):
    text = "Toma metamizol y omeprazol."
    write_case("done/a", text, [replace(mention, concept=None) for mention in pipeline(text).mentions])
    assert "Corrections: 0" in learn("done", "--out", "model").out


def test_the_model_holds_no_word_of_a_note_but_the_corrected_names(learn, correct):
    correct("done/historia77", "Don Evaristo, NHC 4455667, prefiere el preparado.", ("el preparado", DRUG))
    learn("done", "--out", "model")
    kept = (read("model/corrections/corrections.json") + read("model/manifest.json")).lower()
    assert "el preparado" in kept and not any(word in kept for word in ("evari", "4455667", "prefi", "historia77"))


def test_a_format_1_base_gives_a_whole_model_of_todays_format(learn, correct):
    base = shutil.copytree(RELEASED / "format-1/model", Path("base"))
    text, before = read(RELEASED / "format-1/notes/known.txt"), rebotica.load(base)
    correct("done/a", "Usa el preparado.", ("el preparado", "DRUG", A), by=before)
    learn("done", "--out", "model", "--model", base)
    shutil.rmtree(base)
    learnt = rebotica.load("model")
    assert json.loads(read("model/manifest.json"))["format_version"] == FORMAT_VERSION
    assert learnt(text) == before(text) and ("el preparado", A) in coded(learnt, "Toma el preparado.")


def test_only_a_learnt_model_is_replaced_unasked(learn, correct):
    correct("done/a", "Usa el preparado.", ("el preparado", DRUG))
    shutil.copytree(RELEASED / "format-1/model", "trained")
    write("other/manifest.json", "{}")
    for out in ("trained", "other"):
        before = contents(out)
        assert "--overwrite" in learn("done", "--out", out, status=2).err
        assert contents(out) == before
    write("other/notes.txt", "mine")
    learn("done", "--out", "other", "--overwrite")
    learn("done", "--out", "other")
    assert read("other/notes.txt") == "mine" and names(rebotica.load("other"), "Con el preparado.")


def test_a_file_that_does_not_fit_its_text_teaches_nothing(learn, correct):
    correct("done/a", "Usa el preparado.", ("el preparado", DRUG))
    correct("done/b", "Toma metamizol.")
    write("done/b.txt", "Informe de alta. Toma metamizol.")
    outcome = learn("done", "--out", "model", status=1)
    assert "b.ann: it does not fit" in outcome.err and "Corrections: 1, added: 1." in outcome.out


ILL = "Tiene anemia, gota y asma, y una pena. Toma heparina."


@pytest.mark.parametrize("configuration", ["", f"[entities]\n{DRUG}\nENFERMEDAD\n"])
def test_a_layer_that_the_run_lacked_is_not_deleted(learn, correct, configuration):
    correct("done/a", ILL, ("pena", "ENFERMEDAD", A), ("gota", "ENFERMEDAD"))
    write("done/annotation.conf", configuration)
    assert "no diseases" in learn("done", "--out", "model").err
    assert names(rebotica.load("model", layers="all"), ILL) == ["anemia", "gota", "asma", "pena", "heparina"]
    assert names(rebotica.load("model"), ILL) == ["heparina"]


def test_a_run_of_another_layer_alone_deletes_no_substance(learn, correct, base):
    correct("done/a", ILL, without=["gota"], by=rebotica.load(base, layers="diseases"))
    learn("done", "--out", "model")
    assert names(rebotica.load("model", layers="all"), ILL) == ["anemia", "asma", "heparina"]


def test_a_mention_moves_to_another_layer_everywhere(learn, correct, base):
    correct("done/a", ILL, ("gota", DRUG, A), by=rebotica.load(base, layers="all"))
    learn("done", "--out", "model")
    assert [m.label for m in rebotica.load("model", layers="all")("Se pone una gota.").mentions] == [DRUG]


def test_one_correction_against_many_notes_is_an_exception(learn, correct, pipeline):
    correct("done/a", "Usa metamizol veterinario.", ("metamizol", DRUG, A))
    for number in range(6):
        correct(f"done/{number}", "Toma metamizol.")
    assert "exception" in learn("done", "--out", "model").err
    learnt = rebotica.load("model")
    assert coded(learnt, "Compra metamizol veterinario.") == [("metamizol", A)]
    assert coded(learnt, "Sigue con metamizol.") == coded(pipeline, "Sigue con metamizol.")


def test_a_local_code_keeps_its_system(learn, correct):
    own = write("guia.csv", "code,term,system\n100234,Quelpar,https://example.org/guia\n")
    correct("done/a", "Usa el preparado y la mezcla.", ("el preparado", DRUG, "100234"), ("la mezcla", DRUG, "100299"))
    assert "100299, the code of 'la mezcla', is no SNOMED" in learn("done", "--out", "model", "--terminology", own).err
    systems = [mention.concept.system for mention in rebotica.load("model")("El preparado, la mezcla.").mentions]
    assert systems == ["https://example.org/guia", "urn:rebotica:list:corrections"]


def test_a_stored_corrections_part_does_what_it_did(base, pipeline):
    """The files in released/ are never changed."""
    shutil.copytree(base, "model")
    shutil.copytree(RELEASED / "corrections-1", "model/corrections")
    write("model/manifest.json", json.dumps(json.loads(read("model/manifest.json")) | {"parts": ["corrections"]}))
    learnt = rebotica.load("model")
    text = "Toma MEZCLA DE FERRAN y ácido fólico. Evita alimentos ricos en calcio. Falta la PCR para virus."
    assert coded(learnt, text) == [("MEZCLA DE FERRAN", A), ("fólico", B), ("PCR", C)]
    unchanged = "Toma calcio 500 mg. Tiene PCR 12 mg/l."
    assert coded(learnt, unchanged) == coded(pipeline, unchanged) != []
    document = pipeline("Aparcamos omeprazol. Toma enalapril.")
    document = replace(document, mentions=tuple(replace(m, status="present") for m in document.mentions))
    mended = Model(Options.of("model")).corrections.mend_facts(document)
    assert [mention.status for mention in mended.mentions] == ["past", "present"]


def test_a_model_that_release_2_learnt_holds_its_corrections_and_learns_more(cli):
    """learnt-2 has only the files in which that model differed from format-2's, its base."""
    shutil.copytree(RELEASED / "format-2/model", "model")
    shutil.copytree(RELEASED / "learnt-2/model", "model", dirs_exist_ok=True)
    write_case("done/a", text := "Sigue con la mezcla.", [mention_in(text, "la mezcla", "DRUG", A)])
    cli("learn", "done", "--model", "model", "--out", "next")
    stored = {row["text"]: row for row in map(json.loads, read(RELEASED / "learnt-2/new.jsonl").splitlines())}
    for folder in ("model", "next"):
        rows = {
            row["text"]: row for row in rebotica.load(folder, facts=True)(read(RELEASED / "learnt-2/new.txt")).to_rows()
        }
        for name, column in (("omeprazol", "status"), ("el preparado", "code"), ("heparina", "code")):
            assert rows[name][column] == stored[name][column]


@pytest.mark.slow
def test_the_default_model_learns_with_all_its_parts(cli):
    text = "Toma omeprazol por gastritis. TA 130/80. Usa el preparado."
    write("notes/a.txt", text)
    cli("annotate", "notes", "run", "--layers", "all", "--facts", "--workers", 1)
    write("run/a.ann", read("run/a.ann") + f"T99\t{DRUG} {text.index('el prep')} {len(text) - 1}\tel preparado\n")
    outcome = cli("learn", "run", "--out", "model")
    assert "Corrections: 1, added: 1." in outcome.out and "warning" not in outcome.err
    cli("annotate", "notes", "again", "--layers", "all", "--facts", "--workers", 1, "--model", "model")
    assert mentions_of("again/a.ann")[-1].text == "el preparado"
    assert mentions_of("again/a.ann")[:-1] == mentions_of("run/a.ann")[:-1]


def test_facts_added_to_a_run_without_them_delete_no_name_that_only_facts_find(cli):
    write("notes/a.txt", text := "Toma omeprazol y anticoagulantes.")
    cli("annotate", "notes", "run", "--workers", 1)
    assert len(mentions_of("run/a.ann")) < len(rebotica.load(facts=True)(text).mentions)
    write("run/a.ann", read("run/a.ann") + "A1\tStatus T1 past\n")
    assert "Corrections: 1, changed status: 1." in cli("learn", "run", "--out", "model").out
