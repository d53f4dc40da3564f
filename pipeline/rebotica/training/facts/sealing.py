"""Sealing the part `facts` with its thresholds and credits."""

from pathlib import Path

from rebotica.facts.context.verdicts import Thresholds
from rebotica.facts.storage import KIND, NETWORK, VOCABULARY
from rebotica.parts import seal_part

_CREDITS = (
    f"{NETWORK}: learnt in part from NUBes (Lima-López et al. 2020), samples 1 to 7. CC BY-SA 3.0 ES",
    f"{VOCABULARY}: learnt from the background set of PharmaCoNER (Gonzalez-Agirre et al. 2019) and the texts of "
    "Cantemist (Miranda-Escalada et al. 2020). CC BY 4.0",
    "Names in the training examples: PharmaCoNER, DisTEMIST, SympTEMIST and MedProcNER (Barcelona Supercomputing "
    "Center). CC BY 4.0",
)


def seal_facts(folder: Path) -> None:
    seal_part(folder, KIND, Thresholds(), _CREDITS)
