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
    from ..verification import Decision

STDIN = "standard input"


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
Recipe = Annotated[
    str,
    typer.Option(metavar="NAME|FILE", help="sface, a saved model, or an ONNX network."),
]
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
        return skface.Face(sys.stdin.buffer.read(), name=STDIN)
    return skface.datasets.load_face(path, strict=False)


def photo_sources(
    paths: list[Path], out: Path | None = None, videos: bool = False
) -> tuple[list[Any], list[Path]]:
    """Return photos and indexes, less the copies in ``out``; and then any videos."""
    from .._files import written_files
    from ..datasets import find_photos, report_passed_over
    from ..library import is_index
    from ..photos import is_video

    copies = written_files(out.resolve()) if out else set()
    files, indexes = [], []
    for path in paths:
        if path.is_dir():
            photos, others = find_photos(path, strict=False)
            photos += (file for file in others if videos and is_video(file))
            report_passed_over(path, photos, sorted({*others} - {*photos}))
            files += [f for f in photos if not copies or f.resolve() not in copies]
        elif is_index(path):
            indexes.append(skface.PhotoIndex(path))
        else:
            files.append(path)
    kinds = {file: videos and is_video(file) for file in files}
    faces = [photo_argument(file) for file, is_film in kinds.items() if not is_film]
    return [*faces, *indexes], [file for file, is_film in kinds.items() if is_film]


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


def print_decisions(decisions: list["Decision"], columns: list[str]) -> None:
    """Print a row for each face."""
    rows = [
        {
            "Image": d.image,
            "Box": ",".join(str(round(edge)) for edge in d.box or ()),
            "Result": "named" if d.accepted else d.status,
            "Person": d.name or "",
            "Score": "" if d.score is None else f"{d.score:.2f}",
        }
        for d in decisions
    ]
    print_table(columns, [[row[column] for column in columns] for row in rows])


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print aligned columns, never cut to the terminal's width."""
    from .._names import printable

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")
