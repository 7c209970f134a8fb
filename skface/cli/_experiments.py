"""The commands that measure: evaluate, reproduce and metrics."""

import ast
import re
import textwrap
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import experiments
from ._common import Background, EyesOption, Json, Pattern, print_table, say, working

app = typer.Typer()
JOB = "Measure error rates"


class Paper(StrEnum):
    """The papers that can be reproduced."""

    cardinaux2003 = "cardinaux2003"
    thomaz1998 = "thomaz1998"


class Detector(StrEnum):
    """The ways to find faces."""

    cascades = "cascades"
    yunet = "yunet"


# Written out, since importing the recipes would make --help wait for scikit-learn.
RECIPE_NAMES = (
    "supervector",
    "supervector-large",
    "sface",
    "gmm-80x64",
    "gmm-40x32",
    "gmm-80x64-extended",
    "gmm-40x32-extended",
    "mlp-80x64",
    "mlp-40x32",
)

# A tuple in parentheses, or else all up to the next comma.
_GRID_VALUE = re.compile(r"\s*\([^)]*\)|[^,]+")

DataArgument = Annotated[
    str,
    typer.Argument(
        help="A protocol CSV, a pairs file, a folder with one subfolder per person, "
        "photos of different people with a CSV of attributes, XM2VTS, orl, lfw or "
        "synthetic."
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        file_okay=False,
        help="Write scores, tables, figures, results.json and report.html here.",
    ),
]
Far = Annotated[
    float | None,
    typer.Option(help="Set the threshold for this FAR, a fraction, not at the EER."),
]
Seed = Annotated[
    int, typer.Option(min=0, help="Seeds any random split, and each part with no seed.")
]
By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN|REGEX",
        help="Give errors by this column, by several (age,sex), or by what a regular "
        "expression's one group finds in each path; repeatable.",
    ),
]
Fuse = Annotated[bool, typer.Option("--fuse", help="Add the fusion of the systems.")]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Test the others against this; else the best."),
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
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE",
            help=f"{', '.join(RECIPE_NAMES)}, a saved model or an ONNX network. "
            "The first is the default. Repeat it to compare systems.",
        ),
    ] = None,
    pattern: Pattern = None,
    eyes: EyesOption = None,
    detector: Annotated[
        Detector | None,
        typer.Option(help="How trained recipes find faces. yunet is pretrained."),
    ] = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARAM=A,B",
            help="Try these values on the evaluation split, in each recipe that has "
            "the parameter; repeatable.",
        ),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, help="Cross-validate the grid, with so many folds."),
    ] = None,
    tune_on: Annotated[
        str,
        typer.Option(
            metavar="FOLDS", help="For pairs, the folds that the grid is tried on."
        ),
    ] = "1,2,3",
    far: Far = None,
    by: By = None,
    fuse: Fuse = False,
    baseline: Baseline = None,
    background: Background = None,
    seed: Seed = 0,
    out: Out = None,
    save: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the model, with its threshold, here."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure a recipe's error rates, or compare several."""
    values = _parse_grid(grid or [])
    with working(jobs, scheduler):
        faces = experiments.load_data(data, eyes and eyes.value, pattern=pattern)
        report = experiments.report_recipe(
            faces,
            recipe or "default",
            grid=values,
            n_folds=folds,
            far=far,
            by=by or (),
            detector=detector and detector.value,
            fused=fuse,
            baseline=baseline,
            tuning_folds=_parse_folds(tune_on),
            background=None
            if background is None
            else experiments.load_background(background),
            seed=seed,
            out=out,
            save_to=save,
        )
    _print(report, out, as_json)


@app.command()
def reproduce(
    paper: Paper,
    data: DataArgument,
    pattern: Pattern = None,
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
            faces = experiments.load_data(data, source, pattern=pattern)
            report = experiments.reproduce_cardinaux2003(
                faces, out, tune=search, seed=seed
            )
        else:
            faces = experiments.load_data(
                data, source, folders="cropped", pattern=pattern
            )
            report = experiments.reproduce_thomaz1998(
                faces, out, n_people=people, seed=seed
            )
    _print(report, out, as_json)


@app.command()
def metrics(
    evaluation_scores: Annotated[
        Path | None, typer.Argument(help="Scores that set the threshold.")
    ] = None,
    test_scores: Annotated[
        Path | None, typer.Argument(help="Scores to apply it to.")
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=EVALUATION,TEST",
            help="One of several systems to compare, with its one or two files; "
            "repeatable.",
        ),
    ] = None,
    far: Far = None,
    by: By = None,
    fuse: Fuse = False,
    baseline: Baseline = None,
    trials: Annotated[
        list[Path] | None,
        typer.Option(help="For Kaldi's scores, the trial list; one for each split."),
    ] = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Report on any system's score files, or compare several systems'."""
    if bool(evaluation_scores) == bool(system):
        raise ValueError("Give one system's score files, or --system for each system.")
    files = evaluation_scores or _parse_systems(system or [])
    report = experiments.report_scores(
        files,
        test_scores,
        far=far,
        by=by or (),
        fused=fuse,
        baseline=baseline,
        trials=trials or (),
        out=out,
    )
    _print(report, out, as_json)


def _parse_systems(options: list[str]) -> dict[str, list[Path]]:
    systems = {}
    for option in options:
        name, _, files = option.partition("=")
        if not (name and files) or name in systems:
            raise ValueError(
                f"--system takes NAME=EVALUATION,TEST with a new name; got {option!r}."
            )
        paths = [files] if Path(files).exists() else files.split(",")
        # The shell does not expand a ~ in the middle of a word.
        systems[name] = [Path(path).expanduser() for path in paths]
    return systems


def _parse_folds(text: str) -> list[int]:
    if not re.fullmatch(r"[1-9]\d*(,[1-9]\d*)*", text.replace(" ", "")):
        raise ValueError(f"--tune-on takes folds, such as 1,2,3; got {text!r}.")
    return [int(number) - 1 for number in text.split(",")]


def _parse_grid(options: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for option in options:
        name, _, values = option.partition("=")
        words = [word.strip() for word in _GRID_VALUE.findall(values)]
        if not words:
            raise ValueError(
                f"--grid takes PARAM=A,B, such as n_gaussians=64,256; got {option!r}."
            )
        grid.setdefault(name.strip(), []).extend(map(_literal, words))
    return grid


def _literal(word: str) -> Any:
    """Read a Python value, with true, false and none in any case, or keep the word."""
    try:
        return ast.literal_eval(word.capitalize())
    except (ValueError, SyntaxError):
        return word


def _print(report: "experiments.Report", out: Path | None, as_json: bool) -> None:
    if as_json:
        print(report.to_json())
        return
    say("\n".join([report.title, *report.notes]))
    for table in report.tables:
        say(f"\n{table.title}")
        print_table(table.header, table.rows)
        if table.note:
            say(textwrap.fill(table.note, 88))
    if out is not None:
        say(f"\nReport: {out / 'report.html'}")
