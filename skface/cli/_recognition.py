"""The commands that look at photos: compare, verify and identify."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import skface

from ._common import (
    STDIN,
    Background,
    Far,
    GalleryFile,
    Json,
    Recipe,
    model_argument,
    photo_argument,
    photo_sources,
    print_decisions,
    print_table,
    say,
    working,
)

if TYPE_CHECKING:
    from ..gallery import Decision, Track
    from ..photos import Face

app = typer.Typer()
JOB = "Recognise people"

# Smaller shares of strangers are too uncertain to print.
_LEAST_PERCENT = 0.001

Image = Annotated[Path, typer.Argument(help="A photo, or - for standard input.")]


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
        list[Path],
        typer.Argument(
            help="Photos, videos, folders, indexes, or - for standard input."
        ),
    ],
    far: Far = None,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the results as a table.")
    ] = None,
    xmp: Annotated[
        bool, typer.Option("--xmp", help="Write the names as XMP beside each photo.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="Draw the names on copies of the photos here."
        ),
    ] = None,
    blur: Annotated[
        bool,
        typer.Option("--blur", help="In the copies, hide all who are not enrolled."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Name each face in photos and videos. Exits 1 if a file gave none, 2 on error."""
    from .._files import Outputs
    from ..gallery import write_copies
    from ..library import write_blurred, write_table, write_tags

    if blur and out is None:
        raise ValueError(
            "--blur never changes a photo, so it needs --out for the copies."
        )
    if csv is not None:
        Outputs(csv.parent, ["identify"]).check(csv.name)
    people = skface.Gallery(gallery)
    photos, videos = photo_sources(images, out, videos=True)
    with working():
        decisions = people.identify_many(photos, far)
        tracks, problems = _tracks(people, videos, far)
        if csv is not None:
            write_table([*decisions, *tracks], csv)
        if xmp:
            n_written, failed = write_tags(d for d in decisions if d.image != STDIN)
            say(f"Wrote names for {n_written:,} of the photos.", error=True)
            problems += [f"No tags for {image}: {why}" for image, why in failed.items()]
        if out is not None:
            given = {p.name: p for p in photos if isinstance(p, skface.Face)}
            files = {d.image: given.get(d.image, d.image) for d in decisions}
            write = write_blurred if blur else write_copies
            failed = write([*files.values()], decisions, out)
            failed |= dict.fromkeys(map(str, videos), "it is a video")
            problems += [f"No copy of {image}: {why}" for image, why in failed.items()]
    # After the files, since a closed pipe, as from `head`, ends the command here.
    _print_results(decisions, tracks, as_json)
    for problem in problems:
        say(problem, error=True)
    has_gaps = any(d.status in ("no face", "unreadable") for d in decisions)
    raise typer.Exit(1 if has_gaps or problems else 0)


def _tracks(
    gallery: "skface.Gallery", videos: list[Path], far: float | None
) -> tuple[list["Track"], list[str]]:
    """Return the videos' tracks, and a line for each video that gave none."""
    tracks, problems = [], []
    for video in videos:
        try:
            tracks += (found := gallery.identify_video(video, far))
            problems += [] if found else [f"{video}: no face was found."]
        except (skface.UnreadablePhotoError, ImportError) as error:
            problems.append(f"Skipped {video}: {str(error).removeprefix(f'{video}: ')}")
    return tracks, problems


def _print_results(
    decisions: list["Decision"], tracks: list["Track"], as_json: bool
) -> None:
    if as_json:
        results = {"results": decisions, "tracks": tracks}
        print(json.dumps(results, indent=2, default=asdict))
        return
    if decisions:
        print_decisions(decisions, ["Image", "Box", "Result", "Person", "Score"])
    if tracks:
        rows = [
            [
                t.decision.image,
                f"{t.start:.1f}",
                f"{t.end:.1f}",
                "named" if t.name else "unknown",
                t.name or "",
            ]
            for t in tracks
        ]
        print_table(["Video", "Start", "End", "Result", "Person"], rows)
    for decision in decisions:
        for remark in decision.remarks:
            say(remark, error=True)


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
