"""The command line. It parses and prints, and each command imports its work late, so that all start quickly."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from rebotica.bundled import RELEASE
from rebotica.cli.printing import LogHandler
from rebotica.errors import ReboticaError

log = logging.getLogger("rebotica")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_SECONDS_BETWEEN_THREADS = 0.001
# In the order of --help. Each command is the function of that name in its module.
_MODULE_OF_COMMAND = {
    "annotate": "annotating",
    "patients": "patients",
    **dict.fromkeys(["link", "lookup", "examples"], "annotating"),
    "serve": "serving",
    "evaluate": "scoring",
    **dict.fromkeys(["report", "review"], "reporting"),
    "learn": "learning",
    **dict.fromkeys(["submit", "ensemble", "consistency", "convert"], "converting"),
    **dict.fromkeys(["train", "build", "download"], "training"),
}


def app_of(commands: Iterable[str] = tuple(_MODULE_OF_COMMAND)) -> typer.Typer:
    app = typer.Typer(
        help="Turns Spanish clinical text into coded facts: medicines, tests, diseases, symptoms and procedures.",
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they would print variables, which hold patients' text
    )
    app.callback()(_common_options)
    for name in commands:
        app.command()(getattr(import_module(f"{__name__}.{_MODULE_OF_COMMAND[name]}"), name))
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rebotica {RELEASE}")
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _tune_process() -> None:
    # A model is many objects that never become garbage. Going through them at exit alone takes a tenth of a start.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Threads carry groups to and from the workers, who would wait for them while this process annotates.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    # Finding pydantic's plugins reads every installed package's metadata, and a plugin sees all that is validated.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        _tune_process()
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    app = app_of(first) if first and first[0] in _MODULE_OF_COMMAND else app_of()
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
