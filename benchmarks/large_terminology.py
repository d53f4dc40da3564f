"""The cost of a generated RF2 release of 1.5 million descriptions. Usage: large_terminology.py DATA"""

import os
import sys
import time
from pathlib import Path
from random import Random
from statistics import median

from measuring import REBOTICA, TERMINOLOGIES, annotate, fresh, measure
from rebotica.model import Model
from rebotica.options import Options
from rebotica.terminology.codes import check_digit
from rebotica.terminology.readers import SemanticTags, read_source

CONCEPTS, SUBSTANCES, DESCRIPTIONS_EACH = 375_000, 25_000, 4


def write_release(folder: Path, real_names: list[str]) -> None:
    """Names are spliced from the words of real ones, so that they resemble mentions as a real release's do."""
    random, words = Random(1), [word for name in real_names for word in name.split() if word.isalpha()]

    def word() -> str:
        start, end = random.choices(words, k=2)
        return start[: len(start) // 2 + 1] + end[len(end) // 2 :]

    with (
        (folder / "sct2_Concept_Snapshot_INT_20260101.txt").open("w", newline="\r\n") as concepts,
        (folder / "sct2_Description_Snapshot-es_INT_20260101.txt").open("w", encoding="utf-8", newline="\r\n") as terms,
    ):
        concepts.write("id\teffectiveTime\tactive\tmoduleId\tdefinitionStatusId\n")
        terms.write("id\teffectiveTime\tactive\tmoduleId\tconceptId\tlanguageCode\ttypeId\tterm\tcaseSignificanceId\n")
        for number in range(CONCEPTS):
            code = (digits := f"{9_000_000 + number}00") + check_digit(digits)
            state, tag = "20260101\t1\t900000000000207008", "sustancia" if number < SUBSTANCES else "trastorno"
            concepts.write(f"{code}\t{state}\t900000000000074008\n")
            for position in range(DESCRIPTIONS_EACH):
                name = " ".join([word(), *random.choices(words, k=random.randint(0, 3))])
                typed = f"900000000000013009\t{name}" if position else f"900000000000003001\t{name} ({tag})"
                terms.write(f"{code}{position}\t{state}\t{code}\tes\t{typed}\t900000000000448009\n")


def main(data: Path) -> None:
    release, os.environ["REBOTICA_CACHE"] = fresh("release").absolute(), str(fresh("cache"))
    write_release(
        release, [term.text for term in read_source([data / "terminology" / TERMINOLOGIES[2]], SemanticTags()).terms]
    )
    for tag in ("all", "substance"):
        options = ["lookup", "heparina", "--terminology", release, "--semantic-tag", tag]
        first, again = measure(*REBOTICA, *options), measure(*REBOTICA, *options)
        began = time.perf_counter()
        (index,) = Model(Options.of(terminology=release, semantic_tags=tag)).terminologies
        print(
            f"{len(index):,} terms: indexed in {first.seconds:.0f} s and {first.megabytes:,.0f} MB; the model loads in "
            f"{time.perf_counter() - began:.2f} s; a whole lookup from the cache takes {again.seconds:.2f} s"
        )
    # In turns, so that a slow spell of the machine strikes both sides.
    dev = data / "pharmaconer/dev"
    ratio = median(annotate(dev, "--terminology", release)[1].seconds / annotate(dev)[1].seconds for _ in range(7))
    print(f"annotate with {len(index):,} terms takes {ratio:.2f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
