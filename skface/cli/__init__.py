"""The command line. It parses, calls and prints; commands import what they need."""

import sys
import traceback

import typer

from . import _experiments, _gallery

app = typer.Typer(
    help="Face verification and identification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(_experiments.app)
app.add_typer(_gallery.app)


def main() -> None:
    """Run a command. Every failure exits with 2, since 1 means "rejected"."""
    try:
        app(prog_name="skface")
    except (ValueError, TypeError, OSError, ImportError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)
