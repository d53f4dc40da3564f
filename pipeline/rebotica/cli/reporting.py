"""The commands that show a run to people."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rebotica.cli import options

log = logging.getLogger("rebotica")
Run = Annotated[Path, Argument(help="A folder of .txt and .ann files.")]


def report(
    run: Run,
    page: Annotated[Path, Argument(metavar="REPORT.html", help="The file to write.")],
    gold: Annotated[Path | None, Option(help="A brat folder to score the run against.")] = None,
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    medicines: options.Medicines = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a page that is not a report.")] = False,
) -> None:
    """Write a run as one web page that needs no network."""
    from rebotica.options import Options
    from rebotica.report.writing import write_report

    write_report(run, page, gold, Options.of(model, terminology, semantic_tag, medicines=medicines), overwrite)
    log.info("Wrote %s. It holds the notes in full.", page)


def review(
    run: Run,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="The port; 0 takes any free one.", show_default="8765, if it is free")
    ] = None,
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    medicines: options.Medicines = None,
) -> None:
    """Correct a run in a browser, on this machine. Each change is saved at once to its .ann files."""
    from rebotica.options import Options
    from rebotica.report.review.server import open_server
    from rebotica.report.review.store import Store

    store = Store(run, Options.of(model, terminology, semantic_tag, medicines=medicines))
    with open_server(store, port) as server, suppress(KeyboardInterrupt):
        log.info("Open this address to review %s. Ctrl+C stops the server.", run)
        print(server.address, flush=True)
        server.serve_forever()
    store.lock.acquire()  # let a save end, and none begin
