"""The commands that look at photos: compare, verify, identify and cluster."""

import io
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import skface

from ._common import (
    Background,
    Far,
    GalleryFile,
    Json,
    model_argument,
    photo_argument,
    print_table,
    say,
    working,
)

if TYPE_CHECKING:
    from ..gallery import Decision
    from ..photos import Face

app = typer.Typer()

# Smaller shares of strangers are too uncertain to print.
_LEAST_PERCENT = 0.001

Image = Annotated[Path, typer.Argument(help="A photo, or - for standard input.")]
Recipe = Annotated[
    str,
    typer.Option(metavar="NAME|FILE", help="sface, a saved model, or an ONNX network."),
]


@app.command()
def compare(
    a: Image,
    b: Image,
    far: Far = None,
    recipe: Recipe = "sface",
    background: Background = None,
    explain: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw where the faces agree, as PNG or PDF."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Tell whether two photos show one person. Exits 0 if so, 1 if not, 2 on error."""
    with working():
        model = model_argument(recipe, background)
    photos = photo_argument(a), photo_argument(b)
    decision = skface.compare(*photos, far, model)
    if explain is not None:
        _explain(model, photos, explain)
    verdict = "Same person" if decision.accepted else "Not the same person"
    _answer(decision, verdict, as_json)


@app.command()
def verify(
    gallery: GalleryFile,
    name: str,
    image: Image,
    far: Far = None,
    as_json: Json = False,
) -> None:
    """Check a photo against a name. Exits 0 if accepted, 1 if rejected, 2 on error."""
    decision = skface.Gallery(gallery).verify(name, photo_argument(image), far)
    _answer(decision, decision.status.capitalize(), as_json)


@app.command()
def identify(
    gallery: GalleryFile,
    images: Annotated[
        list[Path], typer.Argument(help="Photos, folders, or - for standard input.")
    ],
    far: Far = None,
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="Draw the names on copies of the photos here."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Name every face in each photo. Exits 1 if a photo gave none, 2 on error."""
    from ..gallery import write_copies

    photos = _photos(images, out)
    with working():
        decisions = skface.Gallery(gallery).identify_many(photos, far)
    if as_json:
        print(json.dumps({"results": list(map(asdict, decisions))}, indent=2))
    else:
        header = ["Image", "Box", "Result", "Person", "Score"]
        print_table(header, [_row(decision) for decision in decisions])
        for decision in decisions:
            for remark in decision.remarks:
                say(remark, error=True)
    failed = {} if out is None else write_copies(photos, decisions, out)
    for image, reason in failed.items():
        say(f"No copy of {image}: {reason}", error=True)
    has_gaps = any(d.status in ("no face", "unreadable") for d in decisions)
    raise typer.Exit(1 if has_gaps or failed else 0)


@app.command()
def cluster(
    folder: Path,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write the CSV and a contact sheet here."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Higher splits more people, and mixes fewer.")
    ] = None,
    recipe: Recipe = "sface",
    background: Background = None,
) -> None:
    """Sort a folder's faces by person, as a CSV that enroll takes once it has names."""
    from .._files import Outputs
    from ..gallery import sort_faces

    if out is not None:
        Outputs(out, ["cluster"]).check("clusters.csv", "clusters.html")
    with working():
        model = model_argument(recipe, background)
        found = sort_faces(
            skface.datasets.load_images(folder, strict=False), threshold, model
        )
        if out is not None:
            found.write(out)
    for image, reason in found.skipped.items():
        say(f"Skipped {image}: {reason}", error=True)
    if out is None:
        say(found.to_csv().rstrip("\n"))
    else:
        say(f"{len(found.faces):,} faces in {len(set(found.labels)):,} clusters.")
        say(f"See {out / 'clusters.html'}, and put names in {out / 'clusters.csv'}.")


def _explain(recipe: Any, photos: tuple["Face", "Face"], path: Path) -> None:
    from matplotlib.figure import Figure

    from .._files import Outputs
    from ..recipes import resolve_recipe

    figure = Figure((7, 4.4), layout="compressed")
    skface.MatchDisplay.from_estimator(
        resolve_recipe(recipe), *photos, ax=figure.subplots()
    )
    figure.savefig(file := io.BytesIO(), format=path.suffix[1:] or "png", dpi=120)
    Outputs(path.parent, ["compare"]).write(path.name, file.getvalue(), private=True)


def _answer(decision: "Decision", verdict: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(decision)))
    else:
        score, threshold = decision.score, decision.threshold
        print(f"{verdict}: score {score:.2f}, threshold {threshold:.2f}")
        print(f"{_share(decision.far or 0)} of strangers would score as high.")
        for remark in decision.remarks:
            say(remark)
    raise typer.Exit(0 if decision.accepted else 1)


def _share(rate: float) -> str:
    """Put a rate in words, to two digits and with no exponent."""
    percent = 100 * rate
    if percent < _LEAST_PERCENT:
        return f"Under {_LEAST_PERCENT}%"
    rounded = float(f"{percent:.2g}")
    return f"About {rounded:g}%"


def _photos(paths: list[Path], out: Path | None) -> list["Face"]:
    """Return the photos in files and folders, each once, less a folder's copies."""
    from .._files import written_files

    photos: list[Face] = []
    copies = written_files(out.resolve()) if out else set()
    for path in paths:
        if path.is_dir():
            found = skface.datasets.load_images(path, strict=False)
            photos += (p for p in found if Path(os.path.realpath(p.name)) not in copies)
        else:
            photos.append(photo_argument(path))
    return list({photo.name: photo for photo in photos}.values())


def _row(decision: "Decision") -> list[str]:
    box = ",".join(f"{edge:.0f}" for edge in decision.box or ())
    score = "" if decision.score is None else f"{decision.score:.2f}"
    status = "named" if decision.accepted else decision.status
    return [decision.image, box, status, decision.name or "", score]
