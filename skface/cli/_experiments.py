"""The commands that measure: evaluate, reproduce and metrics."""

import ast
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import experiments
from ._common import EyesOption, Json, print_table, working

app = typer.Typer()


class Paper(StrEnum):
    """The papers that can be reproduced."""

    cardinaux2003 = "cardinaux2003"
    thomaz1998 = "thomaz1998"


DataArgument = Annotated[
    str,
    typer.Argument(
        help="A protocol CSV, a folder with one subfolder per person, XM2VTS, orl or "
        "synthetic."
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        file_okay=False,
        help="Write scores, figures, results.json and report.html here.",
    ),
]
Far = Annotated[
    float | None,
    typer.Option(help="Set the threshold for this FAR, a fraction, not at the EER."),
]
Seed = Annotated[
    int, typer.Option(min=0, help="Seeds the models, and any random split.")
]
Jobs = Annotated[int | None, typer.Option(help="Cores to use; all by default.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address."),
]


@app.command()
def evaluate(
    data: DataArgument,
    recipe: Annotated[
        str,
        typer.Option(
            help="default, gmm-80x64, gmm-40x32, either with -extended, mlp-80x64 or "
            "mlp-40x32."
        ),
    ] = "default",
    eyes: EyesOption = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARAM=A,B",
            help="Try these values on the evaluation split; repeatable.",
        ),
    ] = None,
    far: Far = None,
    seed: Seed = 0,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure a recipe's error rates."""
    values: dict[str, list[Any]] = {}
    for name, more in map(_parse_grid, grid or []):
        values.setdefault(name, []).extend(more)
    with working(jobs, scheduler):
        faces = experiments.load_data(data, eyes and eyes.value)
        report = experiments.report_recipe(
            faces, recipe, grid=values, far=far, seed=seed, out=out
        )
    _print(report, out, as_json)


@app.command()
def reproduce(
    paper: Paper,
    data: DataArgument,
    eyes: EyesOption = None,
    search: Annotated[
        bool,
        typer.Option(
            "--search", help="cardinaux2003: choose settings on the evaluation split."
        ),
    ] = False,
    people: Annotated[int, typer.Option(help="thomaz1998: the number of people.")] = 25,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False,
            help="Write everything here; by default a folder named as the paper.",
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Make a paper's tables and figures."""
    out, source = out or Path(paper.value), eyes and eyes.value
    with working(jobs, scheduler):
        if paper is Paper.cardinaux2003:
            faces = experiments.load_data(data, source)
            report = experiments.reproduce_cardinaux2003(
                faces, out, tune=search, seed=seed
            )
        else:
            faces = experiments.load_data(data, source, folders="cropped")
            report = experiments.reproduce_thomaz1998(
                faces, out, n_people=people, seed=seed
            )
    _print(report, out, as_json)


@app.command()
def metrics(
    evaluation_scores: Annotated[
        Path, typer.Argument(help="Scores that set the threshold.")
    ],
    test_scores: Annotated[
        Path | None, typer.Argument(help="Scores to apply it to.")
    ] = None,
    far: Far = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Report on any system's score files."""
    _print(
        experiments.report_scores(evaluation_scores, test_scores, far=far, out=out),
        out,
        as_json,
    )


def _parse_grid(option: str) -> tuple[str, list[Any]]:
    name, _, values = option.partition("=")
    words = [word.strip() for word in re.findall(r"\s*\([^)]*\)|[^,]+", values)]
    if not words:
        raise ValueError(
            f"--grid takes PARAM=A,B, such as n_gaussians=64,256; got {option!r}."
        )
    return name.strip(), [_literal(word) for word in words]


def _literal(word: str) -> Any:
    try:
        return ast.literal_eval(word.capitalize())
    except (ValueError, SyntaxError):
        return word


def _print(report: "experiments.Report", out: Path | None, as_json: bool) -> None:
    if as_json:
        print(report.to_json())
        return
    print(report.title, *report.notes, sep="\n")
    for table in report.tables:
        print(f"\n{table.title}")
        print_table(table.header, table.rows)
    if out is not None:
        print(f"\nReport: {out / 'report.html'}")
