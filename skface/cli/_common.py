"""Options and output that the commands share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import skface
import skface.experiments

if TYPE_CHECKING:
    from ..photos import Face


class Eyes(StrEnum):
    """Where eyes come from."""

    given = "given"
    auto = "auto"
    cropped = "cropped"


EyesOption = Annotated[
    Eyes | None,
    typer.Option(
        help="Use the data's eyes, locate them, or take the images as cropped."
    ),
]
Background = Annotated[
    str | None,
    typer.Option(
        metavar="DIR",
        help="Photos of many other people, or orl. A network of your own makes its "
        "population model from them, and a new gallery trains a recipe on them.",
    ),
]
Far = Annotated[
    float | None,
    typer.Option(help="The share of strangers to accept, if not the model's own FAR."),
]
GalleryFile = Annotated[Path, typer.Argument(help="The gallery's file.")]
Json = Annotated[
    bool, typer.Option("--json", help="Print JSON, with rates as fractions.")
]
Pattern = Annotated[
    str | None,
    typer.Option(
        metavar="REGEX", help="For a folder: its one group finds the person in a path."
    ),
]


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose where work runs, and show its progress if there is a terminal."""
    import joblib

    from .._parallel import using_jobs

    with ExitStack() as stack:
        if scheduler is not None:
            try:
                from distributed import Client
            except ImportError:
                raise ImportError(
                    "--scheduler needs skface's extra 'dask': run pip install "
                    "'dask[distributed]'."
                ) from None
            stack.enter_context(Client(scheduler))
            stack.enter_context(joblib.parallel_config("dask"))
        stack.enter_context(using_jobs(jobs))
        if sys.stderr.isatty():
            stack.enter_context(_progress_bars())
        yield


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    from .._parallel import progress

    def track(items: Iterable[Any], total: int, name: str) -> Iterator[Any]:
        task = bars.add_task(name, total=total)
        for done, item in enumerate(items):
            bars.update(task, completed=done, visible=done + 1 < total)
            yield item

    with Progress(console=Console(stderr=True), transient=True) as bars:
        token = progress.set(track)
        try:
            yield
        finally:
            progress.reset(token)


def is_stdin(path: Path) -> bool:
    """Say whether an argument stands for standard input."""
    return str(path) == "-"


def photo_argument(path: Path) -> "Face":
    """Return the photo in a file, with any eyes beside it, or on standard input."""
    if is_stdin(path):
        return skface.Face(sys.stdin.buffer.read(), name="standard input")
    return skface.datasets.load_face(path, strict=False)


def model_argument(recipe: str, background: str | None) -> Any:
    """Return a recipe, with its population model if it is made from a background."""
    if background is None:
        return recipe
    from ..recipes import resolve_recipe, with_background

    photos = skface.experiments.load_background(background)
    return with_background(resolve_recipe(recipe), *photos)


def say(text: str, error: bool = False) -> None:
    """Print lines, with any control character in a name or a path escaped."""
    from .._names import printable

    print(printable(text, keep="\n"), file=sys.stderr if error else sys.stdout)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print aligned columns, never cut to the terminal's width."""
    from .._names import printable

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")
