"""Seals the part `facts` after its rules have changed. Usage: python -m rebotica.training.facts FOLDER"""

import sys
from pathlib import Path

from rebotica.facts.storage import KIND, read_rules
from rebotica.parts import seal_part


def seal(folder: Path) -> None:
    read_rules(folder.glob("*.toml"))
    seal_part(folder, KIND)


if __name__ == "__main__":
    seal(Path(sys.argv[1]))
