"""The command line. It parses and prints, and each command imports its work late, so that all start quickly."""

import atexit
import errno
import gc
import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from rebotica.bundled import RELEASE
from rebotica.cli import annotating, converting, learning, patients, reporting, scoring, serving, training
from rebotica.cli.printing import LogHandler
from rebotica.errors import ReboticaError

log = logging.getLogger("rebotica")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

app = typer.Typer(
    help="Turns Spanish clinical text into coded facts: medicines, tests, diseases, symptoms and procedures.",
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print variables, which hold patients' text
)
for command in (
    *(annotating.annotate, patients.patients, annotating.link, annotating.lookup, annotating.examples, serving.serve),
    *(scoring.evaluate, reporting.report, reporting.review, learning.learn),
    *(converting.submit, converting.ensemble, converting.consistency, converting.convert),
    *(training.train, training.build, training.download),
):
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rebotica {RELEASE}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _collect_garbage_seldom() -> None:
    """A model is many objects that never become garbage. Going through them at exit alone takes a tenth of a start."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        _collect_garbage_seldom()
    log.handlers, log.propagate = [LogHandler()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no β
    try:
        app(arguments, prog_name="rebotica")
    except ReboticaError as error:
        log.error("%s", error)
        sys.exit(2)
    except OSError as error:
        is_full = error.errno in _NO_ROOM
        remedy = "Free some space, and the same command goes on" if is_full else "Check the path and its permissions"
        log.error("%s: %s. %s.", error.filename or "Writing the results", error.strerror, remedy)
        sys.exit(1 if is_full else 2)
