"""Model-written inputs that several test files use."""

import subprocess
import sys
import time
from pathlib import Path
from random import Random

from rebotica.document import Concept, Mention
from rebotica.formats.brat import standoff as brat
from rebotica.terminology.codes import check_digit

ROOT = Path(__file__).parents[1]
NOTE = "Varón de 60 años. Se pautó ácido fólico y metamizol.\nLa analítica mostró fosfatasa alcalina elevada.\n"
NOTE_MENTIONS = ["ácido fólico", "metamizol", "fosfatasa alcalina"]
COMMAND = [sys.executable, "-m", "rebotica"]
_FRAMES = ("Se pauta {} cada día.", "Toma {} desde ayer.", "Se midió {} en sangre.", "Sin {} por ahora.")


def sctid(number):
    """A made-up concept id with a sound check digit."""
    digits = f"{9_900_000 + number}00"
    return digits + check_digit(digits)


SUBSTANCES = {
    name: (label, sctid(number))
    for number, (name, label) in enumerate(
        [
            *((name, "DRUG") for name in ("aspirina", "heparina", "ácido fólico", "prednisona", "omeprazol")),
            *((name, "ANALYTE") for name in ("ferritina", "CD4", "lipasa", "IgG")),
        ]
    )
}


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return Path(path).read_bytes().decode()


def mention_in(text, written, label="DRUG", code=None):
    start = text.index(written)
    return Mention(start, start + len(written), label, written, Concept(code) if code else None)


def write_case(path, text, mentions):
    write(f"{path}.txt", text)
    write(f"{path}.ann", brat.format_ann(text, mentions))


def write_corpus(folder, documents, seed):
    random = Random(seed)
    for number in range(documents):
        names = random.sample(list(SUBSTANCES), 5)
        text = " ".join(random.choice(_FRAMES).format(name) for name in names) + " El paciente mejora.\n"
        write_case(folder / f"case{number}", text, [mention_in(text, name, *SUBSTANCES[name]) for name in names])


def write_notes(folder, count, repeats=1):
    for number in range(count):
        write(Path(folder, f"note{number:04d}.txt"), f"Caso {number}. {NOTE * repeats}")


def mentions_of(ann):
    return list(brat.read_ann(Path(ann)).mentions.values())


def contents(folder):
    """Every file of a folder, hidden ones too."""
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def start(*arguments, **options):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
