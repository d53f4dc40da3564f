"""A user's own cues: from a table, and from the rules of a model of release 2."""

import re
import shutil

import pytest

import rebotica
from facts_cases import MODEL, in_context, shipped_facts, unmarked, wrong_facts
from rebotica import bundled
from rebotica.document import Document
from rebotica.errors import ReboticaError
from rebotica.facts import release_2
from rebotica.facts.cue_files import CueRow, read_cue_file
from rebotica.facts.storage import load_facts
from rebotica.model import Model
from rebotica.options import Options
from rebotica.parts import read_part, seal_part
from rebotica.text.sentences import segment
from samples import ROOT, read, write

OWN_CUES = """phrase,meaning,kind,direction,applies_to,per_day
en la despensa,past,,,,
sin receta,ignore,,,,
suspendido en agua,ignore,,,,
e incluso,stop,,,,
Ojo avizor,allergies,,,,
zumbina,other,name,,,
tras maitines,frequency,,,,1
brilla* por su fuga,negated,,backward,finding,
mal de ojo a,allergen,,forward,,
se inicia,possible,,forward,medication,
q.e.p.d.,past,,backward,,
"""


def with_cues(folder, saved):
    (folder / "cues.csv").write_bytes(saved)
    return load_facts(MODEL.part("facts"), [folder / "cues.csv"])


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return with_cues(tmp_path_factory.mktemp("cues"), OWN_CUES.encode())


@pytest.mark.parametrize(
    "marked",
    [
        "{Enalapril|past} 5 mg en la despensa.",
        "{Enalapril|past} y {Adiro|past} en la despensa, {digoxina} 1-0-0.",
        "Toma {Adiro}, en la despensa el {enalapril|past}, y no en la despensa la {digoxina}.",
        "{Enalapril|past} en la despensa desde mayo y {digoxina} 1-0-0.",
        "En la despensa:\n- {Enalapril|past}",
        "OJO AVIZOR:\n- {metamizol|allergen}",
        "Con {zumbina|other}.",
        "Toma {zumbina} 4 mg.",
        "Los {edemas|symptom|negated} brillan por su fuga.",
        "Mal de ojo a {metamizol|allergen}, {Adiro|allergen} y {codeína|allergen}.",
        "Se inicia {enalapril|possible} y se mantiene {Adiro}.",
        "{Omeprazol} suspendido en agua.",
        "Niega {fiebre|symptom|negated} e incluso {tos|symptom}.",
        "{Enalapril|past} q.e.p.d.",
    ],
)
def test_own_cues_win_over_the_network(own, marked):
    assert wrong_facts(marked, own) == []


def test_a_cue_governs_only_what_it_applies_to_and_reaches(own):
    assert wrong_facts("Toma {enalapril} 5 mg, que brilla por su fuga.", own) == []
    assert wrong_facts("Toma {enalapril} cuando quiere ella sola mermelada en la despensa.", own) == []


def test_the_words_from_a_stop_on_are_read_as_a_clause_of_their_own(own):
    document = own.sections(segment(Document("note", "Niega fiebre e incluso tos.")))
    clauses = own.context.own.as_read(document).clauses
    assert [document.text[start:end] for start, end in clauses] == ["Niega fiebre", "e incluso tos."]


def test_a_cue_is_its_own_evidence_and_drops_the_qualifier_that_it_contradicts(own):
    document = in_context(unmarked("Se inicia {enalapril} a demanda.")[0], own)
    [mention] = document.mentions
    assert [document.text[start:end] for fact, start, end in mention.evidence if fact == "status"] == ["Se inicia"]
    assert (mention.status, mention.qualifier) == ("possible", None)


def test_a_table_is_read_as_users_save_it(own, tmp_path):
    saved = ("Mis pistas\r\n\r\n" + OWN_CUES.upper().replace(",", ";")).encode("utf-16")
    other = with_cues(tmp_path, saved)
    assert [row[1:] for row in other.own_rows] == [row[1:] for row in own.own_rows]
    assert wrong_facts("{Enalapril|past} en la despensa.", other) == []


def test_own_words_for_a_frequency_reach_the_details(tmp_path):
    pipeline = rebotica.load(facts=True, cues=write(tmp_path / "cues.csv", OWN_CUES))
    [mention] = pipeline("Toma enalapril 5 mg tras maitines.").mentions
    assert (mention.frequency, mention.per_day) == ("tras maitines", 1)


def test_the_table_of_the_manual(cli):
    table = re.findall(r"```csv\n(.*?)```", read(ROOT / "docs/cues.md"), re.DOTALL)[0]
    write("notes/a.txt", "Heparina no tolerada.")
    cli("annotate", "notes", "run.csv", "--facts", "--cues", write("cues.csv", table), "--workers", "1")
    assert ",medication,past," in read("run.csv")


def test_cues_are_in_the_fingerprint(tmp_path):
    path = write(tmp_path / "cues.csv", OWN_CUES)
    model = Model(Options.of(facts=True, cues=path))
    before = model.fingerprint()
    write(path, OWN_CUES.replace("despensa", "alacena"))
    assert Model(model.options).fingerprint() != before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("en barbecho,past\n", "no header"),
        ("phrase,meaning\nen barbecho,stopped\n", "row 2: its meaning must be one of present, "),
        ("phrase,meaning,direction\nen barbecho,past,up\n", "row 2: its direction"),
        ("phrase,meaning\n,past\n", "row 2: it has no phrase"),
        ("phrase,meaning\n[en],past\n", "row 2: it has no word that must be there"),
        ("phrase,meaning\nen (barb.*),past\n", "row 2: .* after a stem"),
        ("phrase,meaning,per_day\nmaitines,frequency,often\n", "row 2: its per_day"),
    ],
)
def test_a_faulty_cue_file_is_named_with_its_row(tmp_path, table, message):
    with pytest.raises(ReboticaError, match=f"cues.csv.*{message}"):
        list(read_cue_file(write(tmp_path / "cues.csv", table), shipped_facts().headings.kinds))


# Phrases that release 2 shipped, and what a user added: a phrase, a word in a choice, a heading and a filler.
EDITED_RULES = """
[[cues]]
meaning = "past"
role = "medication"
direction = "both"
phrases = "suspend*, en la despensa, quita|quitar|arrumbad*"

[[cues]]
meaning = "filler"
phrases = "pues eso"

[sections.allergies]
headings = "alergias, ojo avizor"
"""


def as_release_2(folder):
    folder.mkdir()
    write(folder / "substances.toml", EDITED_RULES)
    seal_part(folder, release_2.KIND)
    return read_part(folder)


def test_only_what_a_user_added_to_release_2s_rules_is_carried(tmp_path, caplog):
    facts = load_facts(MODEL.part("facts"), earlier=as_release_2(tmp_path / "facts"))
    added = [
        CueRow("en la despensa", "past"),
        CueRow("arrumbad*", "past"),
        CueRow("ojo avizor", "allergies", "heading"),
    ]
    assert facts.own_rows == added
    assert "filler no longer have any effect" in caplog.text


def test_a_model_with_release_2s_rules_opens_with_its_users_phrases(tmp_path):
    folder = shutil.copytree(bundled.DEFAULT_MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("facts"))
    as_release_2(folder / "facts")
    mentions = rebotica.load(folder, facts=True)("Enalapril en la despensa. Evitar ibuprofeno.").mentions
    assert [mention.status for mention in mentions] == ["past", "negated"]
