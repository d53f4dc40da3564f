import errno
import json
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from held_models import held_models  # noqa: F401
from rebotica.batch import row_store, stamps
from rebotica.batch.task import Task
from rebotica.document import SNOMED_CT
from samples import NOTE, ROOT, contents, read, sctid, start, wait_until, write, write_notes

COUNT = 45
# A tiny network keeps these runs short.
RELEASED = ROOT / "tests/released"
TINY = ("--model", RELEASED / "format-1/model")


def written(folder):
    return len(list(Path(folder).glob("*.ann")))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Notes in `in`, and an undisturbed run by one worker in `whole`."""
    folder = tmp_path_factory.mktemp("archive")
    write_notes(folder / "in", COUNT, repeats=40)
    assert start("annotate", folder / "in", folder / "whole", *TINY, "--workers", 1).wait() == 0
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_goes_on_to_the_same_bytes(cli, archive, stop):
    run = start("annotate", archive / "in", "out", *TINY, "--workers", 2)
    wait_until(lambda: written("out"))
    run.send_signal(stop)
    assert "Traceback" not in run.communicate(timeout=60)[1]  # the workers hold the pipe, so they have ended too
    done = written("out")
    assert 0 < done < COUNT
    assert f"{done} done before" in cli("annotate", archive / "in", "out", *TINY, "--workers", 3).err
    assert contents("out") == contents(archive / "whole")


@pytest.mark.slow
def test_a_killed_worker_does_not_hang_the_run(archive):
    run = start("annotate", archive / "in", "out", *TINY, "--workers", 2)
    wait_until(lambda: written("out"))
    psutil.Process(run.pid).children()[0].kill()
    assert run.wait(120) == 0
    assert contents("out") == contents(archive / "whole")


@pytest.mark.slow
def test_a_note_that_kills_workers_fails_alone(cli, monkeypatch):
    write_notes("in", 4, repeats=200)
    annotate = Task._annotate

    def deadly(task, model, notes):
        return os._exit(9) if "note0001" in [note.id for note in notes] else annotate(task, model, notes)

    monkeypatch.setattr(Task, "_annotate", deadly)
    assert "note0001.txt: workers died" in cli("annotate", "in", "out", *TINY, "--workers", 2, status=1).err
    assert written("out") == 3


@pytest.mark.parametrize("writes_left", [2, 3, 4, 5])
@pytest.mark.parametrize("options", [TINY, [*TINY, "--format", "csv"]])
@pytest.mark.slow
def test_a_full_disk_loses_nothing(cli, monkeypatch, writes_left, options):
    write_notes("in", 12)
    cli("annotate", "in", "whole", *options)

    def until_full(write_data, room):
        def limited(path, data):
            if next(room, None) is None:
                write_data(path, data[: len(data) // 2])
                raise OSError(errno.ENOSPC, "No space left on device")
            write_data(path, data)

        return limited

    for _ in range(2):  # the second run must get past what the first left half written
        room = iter(range(writes_left))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", until_full(Path.write_bytes, room))
            for module in (stamps, row_store):
                patch.setattr(module, "append", until_full(module.append, room))
            patch.setattr(row_store, "_SECONDS_UNSAVED", -1)
            assert "No space left" in cli("annotate", "in", "out", *options, status=1).err
    # A brat note takes three writes, and annotation.conf takes one in the first run.
    done = 2 * writes_left if "csv" in options else (writes_left - 1) // 3 + writes_left // 3
    assert f" {done} done before" in cli("annotate", "in", "out", *options).err
    assert contents("out") == contents("whole")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["xlsx", "omop", "fhir"])
def test_every_format_resumes_to_the_same_bytes_with_any_workers(cli, monkeypatch, kind):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    write_notes("in", 6)
    monkeypatch.setattr("rebotica.batch.run._GROUP_NOTES", 2)
    cli("annotate", "in", "whole", "--format", kind, "--workers", 1)
    annotate = Task._annotate

    def interrupted(task, model, notes):
        if notes[0].id != "note0000":
            raise KeyboardInterrupt
        return annotate(task, model, notes)

    with monkeypatch.context() as patch:
        patch.setattr(Task, "_annotate", interrupted)
        cli("annotate", "in", "out", "--format", kind, "--workers", 1, status=130)
    assert [path.name for path in Path("out").iterdir()] == [".rebotica"]
    assert "2 done before" in cli("annotate", "in", "out", "--format", kind, "--workers", 2).err
    assert contents("out") == contents("whole")


@pytest.mark.parametrize("out", ["out", "out/a.csv"])
@pytest.mark.slow
def test_the_ledger_is_a_few_files_and_smaller_than_the_results(cli, out):
    write("notes.csv", "texto\n" + "Toma heparina y aspirina desde ayer por la tarde.\n" * 200)
    cli("annotate", "notes.csv", out, *TINY, "--workers", 1)
    ledger, everything = contents("out/.rebotica"), contents("out")
    assert len(ledger) <= 3 and 2 * sum(map(len, ledger.values())) < sum(map(len, everything.values()))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own.csv", "published.json"])
def test_a_terminology_is_part_of_what_is_done(cli, name):
    write("in/a.txt", "Toma zorbamicina.")
    write("in/a.ann", "T1\tDRUG 5 16\tzorbamicina\n")
    for code, summary in ((sctid(70), "1 written"), (sctid(70), "0 written"), (sctid(71), "1 written")):
        concepts = [{"code": code, "display": "Zorbamicina (substance)"}]
        value_set = {"resourceType": "ValueSet", "compose": {"include": [{"system": SNOMED_CT, "concept": concepts}]}}
        write(name, f"code,term\n{code},zorbamicina\n" if name == "own.csv" else json.dumps(value_set))
        assert summary in cli("link", "in", "out", "--terminology", name, "--threshold", 0, *TINY).err
        assert f"\t{code}\n" in read("out/a.ann")


def results(folder):
    return {path: data for path, data in contents(folder).items() if ".rebotica" not in path.parts}


@pytest.mark.parametrize("ledger", ["ledger-1", "ledger-2"])
@pytest.mark.parametrize("out", ["brat", "table/mentions.csv"])
@pytest.mark.slow
def test_stored_runs_go_on_and_count_as_ours(cli, ledger, out):
    """Each was made with the tiny model, and the stopped ones were killed half-way."""
    shutil.copytree(RELEASED / ledger, ".", dirs_exist_ok=True)
    notes, folder = RELEASED / "ledger-1/notes.csv", out.partition("/")[0]
    finished = results(f"finished/{folder}")
    assert "3 written, 2 done before" in cli("annotate", notes, f"stopped/{out}", *TINY).err
    assert "0 written, 5 done before" in cli("annotate", notes, f"finished/{out}", *TINY).err
    assert results(f"finished/{folder}") == results(f"stopped/{folder}") == finished
    shutil.copytree(RELEASED / ledger / "finished", "again")
    assert "5 written" in cli("annotate", notes, f"again/{out}").err
    assert not any("replaced" in path.parts or "done" in path.parts for path in contents(f"again/{folder}"))


@pytest.mark.slow
def test_a_changed_text_option_or_model_is_redone(cli, corpus):
    write_notes("in", 2)
    cli("annotate", "in", "out")
    assert "0 written" in cli("annotate", "in", "out").err
    write("in/note0000.txt", "Toma heparina.")
    assert "1 written" in cli("annotate", "in", "out").err
    assert "2 written" in cli("annotate", "in", "out", "--threshold", 1).err
    cli("train", "gazetteer", "--train", corpus / "train", "--out", "model")
    cli("annotate", "in", "out", "--threshold", 1, "--model", "model")
    assert read("out/note0000.ann").startswith("T1\tDRUG 5 13\theparina\n")


@pytest.mark.slow
def test_a_correction_is_kept_unless_told_otherwise(cli):
    write("in/a.txt", NOTE)
    cli("annotate", "in", "out")
    original = read("out/a.ann")
    write("out/a.ann", corrected := "T1\tX 0 5\tVarón\n")
    assert "corrected by hand" in cli("annotate", "in", "out").err
    assert "--overwrite" in cli("annotate", "in", "out", "--threshold", 1, status=1).err
    assert read("out/a.ann") == corrected
    cli("annotate", "in", "out", "--overwrite")
    assert (read("out/a.ann"), read("out/.rebotica/replaced/a.ann.1")) == (original, corrected)


def test_gold_annotations_are_never_overwritten(cli):
    write("in/a.txt", NOTE)
    write("gold/a.txt", NOTE)
    write("gold/a.ann", gold := "T1\tX 0 5\tVarón\n")
    cli("annotate", "gold", "gold", "--overwrite", status=2)
    cli("annotate", "gold/a.txt", "gold", status=2)
    cli("annotate", "in", "gold", status=1)
    assert read("gold/a.ann") == gold
