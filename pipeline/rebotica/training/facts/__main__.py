"""Seals a copy of the part `facts` again, after a change to its tables. It may be release 2's."""

import sys
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.parts import reseal_part

if len(sys.argv) != 2:
    sys.exit("Usage: python -m rebotica.training.facts MODEL/facts. To train, use 'rebotica build DATA facts'.")
try:
    reseal_part(Path(sys.argv[1]))
except ReboticaError as error:
    sys.exit(str(error))
