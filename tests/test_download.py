import hashlib
import json
import shlex
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from samples import mentions_of, write


@pytest.fixture
def site(corpus, tmp_path, monkeypatch):
    for split in ("train", "dev"):
        folder = Path("packed/pharmaconer", f"{split}-set_1.1", split)
        shutil.copytree(corpus / split, folder / "subtrack1")
        for ann in (corpus / split).glob("*.ann"):
            write(
                folder / "subtrack2" / f"{ann.stem}.tsv", "".join(f"{ann.stem}\t{m.code}\n" for m in mentions_of(ann))
            )
    shutil.make_archive("site/pharmaconer", "zip", "packed")
    write("site/login.zip", "<html>Sign in</html>")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_printed_command_trains_on_the_archives_layout(cli, site):
    command = shlex.split(cli("download", "pharmaconer", "my data", "--url", f"{site}/pharmaconer.zip").out)
    assert command[:3] == ["rebotica", "train", "small"]
    cli("train", "gazetteer", *command[3:])
    dev = command[command.index("--dev") + 1]
    cli("annotate", f"{dev}/subtrack1", "run", "--model", "my-model")
    for track in ("ner", "indexing"):
        assert json.loads(cli("evaluate", track, dev, "run", "--json").out)["f1"] == 1
    assert "several splits" in cli("evaluate", "ner", "my data", "run", status=2).err


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("absent", [], "download failed"),
        ("login", [], "not a whole zip"),
        ("pharmaconer", ["--sha256", "0" * 64], "checksum"),
    ],
)
def test_a_failed_download_says_why_and_can_be_tried_again(cli, site, name, options, cause):
    assert cause in cli("download", "pharmaconer", "--url", f"{site}/{name}.zip", *options, status=2).err
    cli("download", "pharmaconer", "--url", f"{site}/pharmaconer.zip")


def test_a_download_is_unpacked_only_if_its_checksum_is_the_one_given(cli, site):
    right = hashlib.sha256(Path("site/pharmaconer.zip").read_bytes()).hexdigest()
    download = ("download", "pharmaconer", "--url", f"{site}/pharmaconer.zip", "--sha256")
    cli(*download, right[::-1], status=2)
    assert not Path("data/pharmaconer").exists()
    cli(*download, right)
    assert Path("data/pharmaconer").is_dir()
