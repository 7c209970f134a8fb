"""The command line. It parses, calls and prints; commands import what they need."""

import io
import sys
import traceback
from typing import Annotated

import typer

from .. import __version__
from .._options import as_flags
from . import _experiments, _gallery, _library, _recognition
from ._common import say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _group in _recognition, _gallery, _library, _experiments:
    for _command in _group.app.registered_commands:
        _command.rich_help_panel = _group.JOB
    app.add_typer(_group.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skface {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Print the version."),
    ] = False,
) -> None:
    """Face verification and identification."""


def main() -> None:
    """Run a command. Every failure exits with 2, since 1 means "rejected"."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with as_flags():
            app(prog_name="skface")
    except (ValueError, TypeError, OSError, ImportError) as error:
        say(f"Error: {_explained(error)}", error=True)
        sys.exit(2)
    except Exception:
        say(traceback.format_exc(), error=True)
        sys.exit(2)


def _explained(error: Exception) -> str:
    from ..detection import NoFaceError
    from ..verification import NotEnrolledError

    text = str(error)
    if isinstance(error, NoFaceError) and {"evaluate", "enroll"} & set(sys.argv):
        text += " For images that are already cropped, use --eyes cropped."
    if isinstance(error, NotEnrolledError):
        text += " skface list shows how each name is spelt."
    return text
