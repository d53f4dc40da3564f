import json
import subprocess
import sys
from pathlib import Path

import pytest

from samples import contents, read, start, wait_until, write_notes


@pytest.fixture
def cluster():
    """The address of a scheduler on loopback, and its two worker processes."""
    from distributed import Client

    processes = []

    def launch(role, *options):
        program = (
            f"import logging; logging.basicConfig(level='INFO'); from distributed.cli.dask_{role} import main; main()"
        )
        common = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "s.json",
        ]
        with Path(f"{len(processes)}.log").open("w") as log:
            processes.append(subprocess.Popen([sys.executable, "-c", program, *common, *options], stderr=log))

    try:
        launch("scheduler", "--port", "0")
        wait_until(lambda: Path("s.json").exists() and read("s.json").rstrip().endswith("}"))
        for _ in range(2):
            launch("worker", "--nthreads", "2", "--no-nanny")
        address = json.loads(read("s.json"))["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(cli, cluster):
    address, workers = cluster
    write_notes("in", 80, repeats=80)
    run = start("annotate", "in", "out", "--scheduler", address)
    wait_until(lambda: any(Path("out").glob("*.ann")))
    workers[0].kill()
    assert run.poll() is None
    assert run.wait(180) == 0, run.stderr.read()
    cli("annotate", "in", "local")
    assert contents("out") == contents("local")
    assert read("2.log").count("Loading the model") == 1
    assert not any("metamizol" in read(log) for log in Path().glob("*.log"))
