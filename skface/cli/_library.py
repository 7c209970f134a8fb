"""The commands for a photo library: index, find and cluster."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import skface

from ._common import (
    Background,
    Json,
    Recipe,
    model_argument,
    photo_argument,
    photo_sources,
    print_decisions,
    say,
    working,
)

app = typer.Typer()
JOB = "Sort a photo library"

IndexFile = Annotated[Path, typer.Argument(help="The index's file.")]


@app.command()
def index(
    index: IndexFile,
    folders: Annotated[list[Path], typer.Argument(help="Folders of photos.")],
    recipe: Recipe = "sface",
    as_json: Json = False,
) -> None:
    """Remember the faces in some folders. Exits 1 if a new photo cannot be read."""
    with working():
        update = skface.PhotoIndex(index, recipe).update(*folders)
    if as_json:
        print(json.dumps(asdict(update), indent=2))
    else:
        for image, reason in update.unreadable.items():
            say(f"Skipped {image}: {reason}", error=True)
        print(
            f"Read {update.n_read:,}, moved {update.n_moved:,}, removed "
            f"{update.n_removed:,}."
        )
        if update.n_away:
            print(
                f"Kept {update.n_away:,} that were not seen, as their drive may be "
                f"unplugged."
            )
        print(f"Photos: {update.n_photos:,}. Faces: {update.n_faces:,}.")
    raise typer.Exit(1 if update.unreadable else 0)


@app.command()
def find(
    index: IndexFile,
    photos: Annotated[
        list[Path] | None, typer.Argument(help="Examples of the person.")
    ] = None,
    gallery: Annotated[
        Path | None, typer.Option(help="A gallery, in place of examples.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The person's name in it.")] = None,
    far: Annotated[
        float | None,
        typer.Option(help="The chance of any stranger in the results; 0.1 by default."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List a person's photos, best first. Exits 1 if there are none."""
    examples = [photo_argument(photo) for photo in photos] if photos else None
    with working():
        found = skface.PhotoIndex(index).find(examples, far, gallery=gallery, name=name)
    if as_json:
        print(json.dumps({"results": list(map(asdict, found))}, indent=2))
    elif found:
        print_decisions(found, ["Image", "Box", "Score"])
    else:
        print("No photo of this person was found.")
    raise typer.Exit(0 if found else 1)


@app.command()
def cluster(
    sources: Annotated[
        list[Path], typer.Argument(help="Folders of photos, or indexes.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write the CSV and a contact sheet here."),
    ] = None,
    gallery: Annotated[
        Path | None, typer.Option(help="Name these people, and cluster only the rest.")
    ] = None,
    min_size: Annotated[
        int, typer.Option(min=1, help="Leave out smaller clusters.")
    ] = 1,
    threshold: Annotated[
        float | None, typer.Option(help="Higher splits more people, and mixes fewer.")
    ] = None,
    recipe: Recipe = "sface",
    background: Background = None,
) -> None:
    """Sort faces by person, as a page or a CSV to put their names in."""
    from .._files import Outputs
    from ..gallery import sort_faces

    if out is not None:
        Outputs(out, ["cluster"]).check("clusters.csv", "clusters.html")
    with working():
        found = sort_faces(
            photo_sources(sources)[0],
            threshold,
            model_argument(recipe, background),
            gallery=gallery,
            min_size=min_size,
        )
        if out is not None:
            found.write(out)
    for image, reason in found.skipped.items():
        say(f"Skipped {image}: {reason}", error=True)
    if out is None:
        say(found.to_csv().rstrip("\n"))
    else:
        known = f", of which {len(found.names):,} have names" if gallery else ""
        say(
            f"{len(found.faces):,} faces in {len(set(found.labels)):,} clusters{known}."
        )
        say(f"Put names in {out / 'clusters.html'}, or in {out / 'clusters.csv'}.")
