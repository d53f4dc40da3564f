"""A real scheduler and workers on loopback, started with the options that docs/loading.md gives."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from held_models import held_models  # noqa: F401
from samples import ROOT, contents, read, start, wait_until, write_notes

pytestmark = pytest.mark.slow
TINY = ("--model", ROOT / "tests/released/format-1/model")
# Linux has more loopback addresses than one, so this can stand for the address that other machines reach.
HOST = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"


def documented(role):
    line = re.search(rf"dask {role} .*", read(ROOT / "docs/loading.md"))[0]
    return re.search(r"--no-dashboard.*", line)[0].split()


@pytest.fixture
def cluster():
    """A client, and the processes: the scheduler, and then two workers."""
    from distributed import Client

    processes = []
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    environment |= dict(re.findall(r'export (\w+__HTTP__ROUTES)="(.*)"', read(ROOT / "docs/loading.md")))

    def launch(role, *options):
        program = (
            f"import logging; logging.basicConfig(level='INFO'); from distributed.cli.dask_{role} import main; main()"
        )
        command = [sys.executable, "-c", program, "--host", HOST, "--scheduler-file", "s.json", *options]
        with Path(f"{len(processes)}.log").open("w") as log:
            processes.append(subprocess.Popen([*command, *documented(role)], stderr=log, env=environment))

    try:
        launch("scheduler", "--port", "0")
        wait_until(lambda: Path("s.json").exists() and read("s.json").rstrip().endswith("}"))
        for _ in range(2):
            launch("worker", "--nthreads", "2", "--no-nanny")
        with Client(json.loads(read("s.json"))["address"]) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def listening(process):
    return sorted(c.laddr for c in psutil.Process(process.pid).net_connections() if c.status == psutil.CONN_LISTEN)


def check_ports(process):
    """Dask's own port is on the machine's address. The HTTP port is on loopback, and has no pages."""
    (http_host, http_port), (own_host, _) = listening(process)
    assert (http_host, own_host) == ("127.0.0.1", HOST)
    with closing(HTTPConnection(http_host, http_port, timeout=30)) as connection:
        connection.request("GET", "/health")
        assert connection.getresponse().status == 404


def test_a_cluster_keeps_to_itself_and_gives_the_same_bytes_though_it_loses_a_worker(cli, cluster, monkeypatch):
    client, processes = cluster
    address = client.scheduler.address
    for process in processes if HOST != "127.0.0.1" else ():
        check_ports(process)
    assert not any(client.run(os.getenv, "ORT_DISABLE_TELEMETRY").values())

    write_notes("in", 40, repeats=40)
    run = start("annotate", "in", "out", *TINY, "--scheduler", address)
    wait_until(lambda: any(Path("out").glob("*.ann")))
    processes[1].kill()
    assert run.poll() is None
    assert run.wait(180) == 0, run.stderr.read()
    cli("annotate", "in", "local", *TINY)
    assert contents("out") == contents("local")
    assert read("2.log").count("Loading the model") == 1
    assert list(client.run(os.getenv, "ORT_DISABLE_TELEMETRY").values()) == ["1"]

    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    write_notes("few", 3)
    for kind in ("xlsx", "omop", "fhir"):
        cli("annotate", "few", "there", "--format", kind, "--scheduler", address)
        cli("annotate", "few", "here", "--format", kind)
    assert contents("there") == contents("here")
    assert not any("metamizol" in read(log) for log in Path().glob("*.log"))
