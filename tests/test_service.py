"""The service, as a real process on loopback."""

import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from rebotica.document import COLUMNS, FACT_COLUMNS
from rebotica.options import Options
from rebotica.service.app import _Models
from rebotica.service.messages import LARGEST_BODY
from samples import COMMAND, NOTE, read, wait_until, write

pytestmark = pytest.mark.slow
SECRET = "Casilda Urrutia"


@contextmanager
def running(log, *options):
    with log.open("wb") as output:
        process = subprocess.Popen([*COMMAND, "serve", "--port", "0", *options], stdout=output, stderr=output)
    try:
        wait_until(lambda: process.poll() is not None or re.search(r"Listening.*\n", read(log)))
        port = re.search(r"Listening on .*:(\d+)", read(log))[1]
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
            yield client
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("service") / "log"


@pytest.fixture(scope="module")
def client(log):
    with running(log, "--allow-host", "Farmacia.test") as client:
        yield client


@pytest.mark.parametrize(
    ("asked", "options"),
    [({}, []), ({"facts": True}, ["--facts"]), ({"facts": True, "layers": "all"}, ["--facts", "--layers", "all"])],
)
def test_its_rows_are_the_commands(client, cli, asked, options):
    printed = cli("annotate", write("a.txt", NOTE), "-", "--format", "jsonl", *options).out
    rows = client.post("/annotate", json={"text": NOTE, "id": "a", **asked}).json()["mentions"]
    assert rows and rows == [json.loads(line) for line in printed.splitlines()]


def test_a_batch_names_each_rows_note(client):
    notes = [{"id": "0042", "text": "Se pauta metamizol."}, {"text": ""}, {"text": "Toma heparina."}]
    rows = client.post("/annotate", json={"notes": notes}).json()["mentions"]
    assert [(row["document"], row["text"]) for row in rows] == [("0042", "metamizol"), ("2", "heparina")]


def test_a_note_without_an_id_takes_no_other_notes(client):
    notes = [{"id": 1, "text": "Toma zinc."}, {"text": "Toma heparina."}, {"id": "#1", "text": "Toma hierro."}]
    rows = client.post("/annotate", json={"notes": notes}).json()["mentions"]
    assert [row["document"] for row in rows] == ["1", "##1", "#1"]


def test_an_unknown_key_is_named(client):
    answer = client.post("/annotate", json={"notes": [{"text": "", "texto": SECRET}], "fatcs": True})
    assert [fault["loc"] for fault in answer.json()["detail"]] == [["body", "notes", 0, "texto"], ["body", "fatcs"]]


def test_each_choice_of_layers_is_held_and_they_share_their_parts():
    models = _Models(Options())

    def model_of(layers):
        with models.using(layers) as model:
            return model

    chosen = [model_of(layers) for layers in (*models.layers, "all", "diseases,substances")]
    assert model_of(None) is chosen[0] and model_of(["Substances", "diseases"]) is chosen[-1]
    assert model_of(models.layers) is chosen[-2]
    assert chosen[0].layers.chosen[0].linker is chosen[-1].layers.chosen[0].linker
    assert chosen[0].facts is chosen[-1].facts


def test_concurrent_clients_each_get_their_own_answer(client, pipeline):
    texts = [f"{'Mejora. ' * number}{NOTE}" for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: client.post("/annotate", json={"text": text}).json(), texts))
    assert answers == [{"mentions": pipeline(text).to_rows()} for text in texts]


def test_lookup_health_and_the_schema(client):
    assert client.get("/lookup", params={"term": "metamizol"}).json()["concepts"][0]["code"] == "22165008"
    assert client.get("/health").json()["status"] == "ok"
    schema = client.get("/openapi.json").json()
    assert set(schema["paths"]) == {"/annotate", "/lookup", "/health"}
    assert list(schema["components"]["schemas"]["Row"]["properties"]) == [*COLUMNS, *FACT_COLUMNS]
    assert [client.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("farmacia.test", 200), ("other.test", 400), ("localhost.other.test", 400), ("[", 400)],
)
def test_the_host_header_is_checked(client, host, status):
    assert client.get("/health", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"text": [SECRET]}),
        json.dumps({"text": "", SECRET: 1}),
        json.dumps({"text": "", "layers": SECRET}),
        json.dumps({"text": SECRET, "notes": []}),
        json.dumps({"text": f"{SECRET}\0"}),
        json.dumps({"text": f"{SECRET}\ud800"}),
        json.dumps({"text": "heparina", "id": f"{SECRET}\ud800"}),
        json.dumps({"notes": [{"texto": SECRET}]}),
        json.dumps(SECRET),
        '{"text": "' + SECRET,
    ],
)
def test_a_faulty_request_is_not_quoted(client, log, body):
    answer = client.post("/annotate", content=body, headers={"Content-Type": "application/json"})
    client.get("/lookup", params={"term": SECRET})
    assert answer.status_code == 422 and "casilda" not in (answer.text + read(log)).lower()


def test_a_large_body_is_refused_before_it_is_sent(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
        head = f"POST /annotate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {LARGEST_BODY + 1}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_large_body_of_unstated_length_is_refused(client):
    assert client.post("/annotate", content=iter([b" " * LARGEST_BODY, b"{}"])).status_code == 413


def test_it_listens_on_loopback_and_a_taken_port_is_explained(client, log, cli):
    assert "http://127.0.0.1:" in read(log) and "authentication" not in read(log)
    assert "--port" in cli("serve", "--port", client.base_url.port, status=2).err


def test_beyond_loopback_it_says_that_it_has_no_authentication(tmp_path):
    with running(tmp_path / "log", "--host", "0.0.0.0"):
        assert "no authentication" in read(tmp_path / "log")
