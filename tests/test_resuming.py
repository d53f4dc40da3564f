import errno
import os
import signal
from pathlib import Path

import psutil
import pytest

from rebotica.batch.task import Task
from samples import NOTE, contents, read, start, wait_until, write, write_notes

COUNT = 80


def written(folder):
    return len(list(Path(folder).glob("*.ann")))


def heed_interrupts():
    """A shell's background jobs ignore Ctrl-C, and hand that on to the processes that they start."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Notes in `in`, and an undisturbed run by one worker in `whole`."""
    folder = tmp_path_factory.mktemp("archive")
    write_notes(folder / "in", COUNT, repeats=80)
    assert start("annotate", folder / "in", folder / "whole", "--workers", 1).wait() == 0
    return folder


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_goes_on_to_the_same_bytes(cli, archive, stop):
    run = start("annotate", archive / "in", "out", "--workers", 2, preexec_fn=heed_interrupts)
    wait_until(lambda: written("out"))
    run.send_signal(stop)
    assert "Traceback" not in run.communicate(timeout=60)[1]  # the workers hold the pipe, so they have ended too
    done = written("out")
    assert 0 < done < COUNT
    assert f"{done} done before" in cli("annotate", archive / "in", "out", "--workers", 3).err
    assert contents("out") == contents(archive / "whole")


def test_a_killed_worker_does_not_hang_the_run(archive):
    run = start("annotate", archive / "in", "out", "--workers", 2)
    wait_until(lambda: written("out"))
    psutil.Process(run.pid).children()[0].kill()
    assert run.wait(120) == 0
    assert contents("out") == contents(archive / "whole")


def test_a_note_that_kills_workers_fails_alone(cli, monkeypatch):
    write_notes("in", 4, repeats=200)
    annotate = Task._annotate
    monkeypatch.setattr(
        Task, "_annotate", lambda *given: os._exit(9) if given[2].id == "note0001" else annotate(*given)
    )
    assert "note0001.txt: workers died" in cli("annotate", "in", "out", "--workers", 2, status=1).err
    assert written("out") == 3


@pytest.mark.parametrize("writes_left", [3, 4, 5, 6])
@pytest.mark.parametrize("options", [[], ["--format", "csv"]])
def test_a_full_disk_loses_nothing(cli, monkeypatch, writes_left, options):
    write_notes("in", 8)
    cli("annotate", "in", "whole", *options)
    room, write_bytes = iter(range(writes_left)), Path.write_bytes

    def until_full(path, data):
        if next(room, None) is None:
            write_bytes(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        assert "No space left" in cli("annotate", "in", "out", *options, status=1).err
    cli("annotate", "in", "out", *options)
    assert contents("out") == contents("whole")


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
