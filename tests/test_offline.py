"""No text, and nothing else, leaves the machine."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from samples import COMMAND, NOTE, write_notes

pytestmark = pytest.mark.slow
# ONNX Runtime first reports about ten seconds after it is imported.
SECONDS_WATCHED = 18
WITHOUT_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":
        os._exit(99)

sys.addaudithook(refuse)
sys.modules["torch"] = sys.modules["spacy"] = None
"""


def test_annotate_needs_no_torch_and_opens_no_socket():
    def status(program, *arguments):
        return subprocess.run([sys.executable, "-c", WITHOUT_NETWORK + program, *arguments]).returncode

    write_notes("in", 4, repeats=200)
    assert status("import socket; socket.socket()") == 99
    assert status("from rebotica.cli import main; main()", "annotate", "in", "out", "--workers", "2") == 0


PROGRAM = """
import sys, rebotica
print(len(rebotica.load()(sys.argv[1]).mentions), flush=True)
sys.stdin.read()
"""


def test_native_code_calls_no_proxy_and_writes_nothing_at_home(tmp_path):
    """Watched from outside, since a library's own threads pass by Python's sockets."""
    home = tmp_path / "home"
    home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        # Built afresh: ONNX Runtime keeps quiet where it sees a CI system's variables, or the one that rebotica sets.
        environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            environment |= {name: address, name.upper(): address}
        environment |= {"FASTAPI_OTEL_AUTO_CONFIGURE": "true", "OTEL_EXPORTER_OTLP_ENDPOINT": address}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with (
            subprocess.Popen([sys.executable, "-c", PROGRAM, NOTE], env=environment, **pipes) as program,
            subprocess.Popen([*COMMAND, "serve", "--port", "0"], env=environment, **pipes) as service,
        ):
            try:
                assert program.stdout.readline().strip() == b"3"
                assert b"Listening" in service.stdout.readline()
                time.sleep(SECONDS_WATCHED)
                assert service.poll() is None
            finally:
                service.terminate()
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert list(Path(home).rglob("*")) == []
