"""The FHIR resources of an earlier run, for a run that appends to them."""

import json
from typing import Any

from rebotica.formats.writers.results import EarlierResults, Opener


def copy_resources(earlier: EarlierResults, open_file: Opener) -> None:
    """Copy, byte for byte, all but the resources of the notes and patients that this run writes."""
    for name, path in earlier.paths.items():
        with path.open("rb") as file:
            for line in file:
                if not _is_written_again(json.loads(line), earlier):
                    open_file(name).write(line)


def _is_written_again(resource: dict[str, Any], earlier: EarlierResults) -> bool:
    if resource["resourceType"] == "Patient":
        return resource["identifier"][0]["value"] in earlier.new_patients
    derivation = resource["extension"][0]["extension"]
    return derivation[0]["valueReference"]["identifier"]["value"] in earlier.new_notes
