"""The commands that change or show a gallery."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import skface

from .. import experiments
from ._common import (
    EyesOption,
    GalleryFile,
    Json,
    in_flags,
    photo_argument,
    print_table,
    say,
    working,
)

if TYPE_CHECKING:
    import numpy as np

    from ..gallery import Summary

app = typer.Typer()


@app.command()
def enroll(
    gallery: GalleryFile,
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Folders of people, one person's folder, photos with --name, or the "
            "CSV from cluster."
        ),
    ],
    name: Annotated[
        str | None, typer.Option(help="The one person in all the photos.")
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="Its one group finds the person in a path."),
    ] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Also take photos unlike the person's others."),
    ] = False,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="A new gallery's recipe or saved model: sface by default, supervector "
            "offline. A trained one's FAR holds only for cameras like those it was "
            "measured on.",
        ),
    ] = None,
    eyes: EyesOption = None,
    far: Annotated[
        float | None,
        typer.Option(help="A new gallery's FAR, as a fraction; 0.01 by default."),
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(
            metavar="DIR",
            help="Other people, or orl, for a new gallery to measure and train on.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Create a gallery, or add to it. Exits 1 if a photo was skipped, 2 on error."""
    with working():
        others = None
        if background is not None:
            data = experiments.load_data(background)
            others = data.faces, data.subjects
        summary = skface.Gallery(gallery).enroll(
            *_load(paths, name, pattern),
            recipe,
            force,
            eyes=eyes and eyes.value,
            far=far,
            background=others,
        )
    if background and not summary.created:
        say("The gallery exists already, so --background was not used.", error=True)
    _print_summary(summary, as_json)
    raise typer.Exit(1 if summary.skipped else 0)


@app.command("list")
def list_people(gallery: GalleryFile, as_json: Json = False) -> None:
    """Show who is enrolled, and the errors to expect."""
    summary = skface.Gallery(gallery).summary()
    if not as_json:
        header, rows = (
            ["Person", "Images"],
            [[p, str(n)] for p, n in summary.people.items()],
        )
        if summary.stricter:
            header.append("Thresholds higher by")
            rows = [[*row, f"{summary.stricter.get(row[0], 0):.2f}"] for row in rows]
        print_table(header, rows)
    _print_summary(summary, as_json)


@app.command()
def remove(
    gallery: GalleryFile,
    name: str,
    photo: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Remove only this photo.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Delete everything that is stored of a person, or of one photo."""
    face = None if photo is None else photo_argument(photo)
    _print_summary(skface.Gallery(gallery).remove(name, face), as_json)


@app.command()
def rename(gallery: GalleryFile, old: str, new: str, as_json: Json = False) -> None:
    """Give a person another name."""
    _print_summary(skface.Gallery(gallery).rename(old, new), as_json)


@app.command()
def merge(gallery: GalleryFile, name: str, into: str, as_json: Json = False) -> None:
    """Give all of one name's photos to another, who is the same person."""
    _print_summary(skface.Gallery(gallery).merge(name, into), as_json)


def _load(
    paths: list[Path], name: str | None, pattern: str | None
) -> "tuple[np.ndarray, np.ndarray]":
    import numpy as np

    from ..gallery import load_clusters

    parts = []
    for path in paths:
        if str(path) == "-":
            if name is None:
                raise ValueError("Say whose photo is on standard input with --name.")
            parts.append((np.array([photo_argument(path)]), np.array([name])))
        elif path.suffix.lower() in (".csv", ".tsv", ".txt") and name is None:
            parts.append(load_clusters(path))
        else:
            parts.append(skface.datasets.load_people([path], name, pattern))
    X, y = map(np.concatenate, zip(*parts, strict=True))
    return X, y


def _print_summary(summary: "Summary", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(summary), indent=2))
        return
    for name, count in summary.added.items():
        say(f"{name}: {count} new of {summary.people[name]} images")
    for name, other in summary.resembles.items():
        say(f"{name} looks like {other}. If they are one person, use skface merge.")
    for image, reason in summary.skipped.items():
        say(f"Skipped {image}: {in_flags(reason)}")
    for name in summary.not_enrolled:
        say(f"Not enrolled, as no photo was usable: {name}")
    print(
        f"People: {len(summary.people):,}. Images: {sum(summary.people.values()):,}. "
        f"Recipe: {summary.recipe}. Eyes: {summary.eyes}."
    )
    sources = summary.sources
    print(f"verify, at the threshold {summary.threshold:.2f}:")
    interval = _interval(summary.far_interval if summary.far_measured else None)
    print(f"  FAR {summary.far:.2%}{interval}: {sources['far']}")
    rate = "" if summary.frr is None else f" {summary.frr:.2%}"
    print(f"  FRR{rate}{_interval(summary.frr_interval)}: {sources['frr']}")
    print(f"identify, at the threshold {summary.identification_threshold:.2f}:")
    print(
        f"  about {summary.stranger_rate:.2%} of strangers get a name: "
        f"{sources['stranger_rate']}"
    )
    if summary.miss_rate is not None:
        print(
            f"  about {summary.miss_rate:.1%} of clients are unknown: the FRR's trials"
        )


def _interval(interval: tuple[float, float] | None) -> str:
    return f" (95% interval {interval[0]:.2%} to {interval[1]:.2%})" if interval else ""
