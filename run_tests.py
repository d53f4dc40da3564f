"""Install all that the tests need in .venv, and run them. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"


def succeeds(*arguments: str, quietly: bool = False) -> bool:
    return subprocess.run([PYTHON, *arguments], cwd=ROOT, capture_output=quietly).returncode == 0


def pip_install(*arguments: str, quietly: bool = False) -> bool:
    return succeeds("-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments, quietly=quietly)


def install_cpu_torch() -> bool:
    """On Linux, plain 'torch' brings gigabytes of CUDA. If pip's own sources lack the CPU build, uv can find it."""
    if sys.platform != "linux" or succeeds("-c", "import torch", quietly=True):
        return True
    return pip_install(f"{TORCH}+cpu", quietly=True) or (
        pip_install("uv") and succeeds("-m", "uv", "pip", "install", "--torch-backend", "cpu", TORCH)
    )


if __name__ == "__main__":
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    print("Installing into .venv, which takes a few minutes the first time", file=sys.stderr)
    installed = install_cpu_torch() and pip_install("--editable", ".[dev]")
    sys.exit(not (installed and succeeds("-m", "pytest", *sys.argv[1:])))
