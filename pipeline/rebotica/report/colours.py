"""The Oklch hue of each type of mention, the same in the report and in notebooks."""

import zlib

_HUES = {
    "NORMALIZABLES": 250,
    "PROTEINAS": 145,
    "NO_NORMALIZABLES": 60,
    "UNCLEAR": 105,
    "ENFERMEDAD": 15,
    "SINTOMA": 310,
    "PROCEDIMIENTO": 195,
}
_OTHER_HUES = (38, 82, 125, 170, 222, 280, 342)


def hue_of(label: str) -> int:
    return _HUES.get(label) or _OTHER_HUES[zlib.crc32(label.encode()) % len(_OTHER_HUES)]
