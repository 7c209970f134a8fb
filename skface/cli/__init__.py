"""The command line. It parses, calls and prints; commands import what they need."""

import io
import re
import sys
import traceback
from typing import Annotated

import typer

from .. import __version__
from . import _experiments, _gallery
from ._common import say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(_experiments.app)
app.add_typer(_gallery.app)


# Library errors name parameters, as in eyes='auto'; these have a flag of that name.
_PARAMETER = re.compile(
    r"\b(eyes|far|pattern|name|recipe|background|force)=(True|'[^']*'|[\w.]*\w)"
)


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
        app(prog_name="skface")
    except (ValueError, TypeError, OSError, ImportError) as error:
        say(f"Error: {_in_flags(error)}", error=True)
        sys.exit(2)
    except Exception:
        say(traceback.format_exc(), error=True)
        sys.exit(2)


def _in_flags(error: Exception) -> str:
    from ..detection import NoFaceError

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        word = value.strip("'")
        return f"--{name} {word if word.isalnum() else value}".removesuffix(" True")

    text = _PARAMETER.sub(flag, str(error))
    if isinstance(error, NoFaceError):
        text += " For images that are already cropped, use --eyes cropped."
    return text
