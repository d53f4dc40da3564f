"""The command line. It parses and prints, and each command imports its work late, so that all start quickly."""

import errno
import io
import logging
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from rebotica.bundled import RELEASE
from rebotica.cli.printing import LogHandler
from rebotica.cli.process import tune_process
from rebotica.errors import ReboticaError

log = logging.getLogger("rebotica")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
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


def _with_plain_values(options: list[Any]) -> list[Any]:
    """Typer's help would show `--facts <bool>`, as if a flag took a value, and `--cues <list[Path]>`."""
    for option in options:
        if getattr(option, "is_flag", False):
            option.metavar = ""
        elif option.multiple and not option.metavar:
            option.metavar = f"<{option.name.rpartition('_')[2]}>"
    return options


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_plain_values(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_plain_values(super().get_params(ctx))


def app_of(commands: Iterable[str] = tuple(_MODULE_OF_COMMAND)) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        help="Turns Spanish clinical text into coded facts: medicines, tests, diseases, symptoms and procedures.",
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they would print variables, which hold patients' text
    )
    app.callback()(_common_options)
    for name in commands:
        app.command(cls=_Command)(getattr(import_module(f"{__name__}.{_MODULE_OF_COMMAND[name]}"), name))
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


def main(arguments: Sequence[str] | None = None) -> None:
    command = next(iter(sys.argv[1:] if arguments is None else arguments), "")
    if arguments is None:  # the process is ours
        tune_process(trains=_MODULE_OF_COMMAND.get(command) == "training")
    app = app_of([command]) if command in _MODULE_OF_COMMAND else app_of()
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
