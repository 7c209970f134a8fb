"""The commands that look at photos: compare, verify, identify and cluster."""

import io
import json
import os
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import skface

from ._common import GalleryFile, Json, photo_argument, print_table, say, working

if TYPE_CHECKING:
    from ..gallery import Decision
    from ..photos import Face

app = typer.Typer()

Image = Annotated[Path, typer.Argument(help="A photo, or - for standard input.")]


@app.command()
def compare(
    a: Image,
    b: Image,
    far: Annotated[
        float, typer.Option(help="The share of strangers to accept.")
    ] = 0.01,
    as_json: Json = False,
) -> None:
    """Tell whether two photos show one person. Exits 0 if so, 1 if not, 2 on error."""
    decision = skface.compare(photo_argument(a), photo_argument(b), far)
    _answer(
        decision, "Same person" if decision.accepted else "Not the same person", as_json
    )


@app.command()
def verify(
    gallery: GalleryFile, name: str, image: Image, as_json: Json = False
) -> None:
    """Check a photo against a name. Exits 0 if accepted, 1 if rejected, 2 on error."""
    decision = skface.Gallery(gallery).verify(name, photo_argument(image))
    _answer(decision, decision.status.capitalize(), as_json)


@app.command()
def identify(
    gallery: GalleryFile,
    images: Annotated[
        list[Path], typer.Argument(help="Photos, folders, or - for standard input.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="Draw the names on copies of the photos here."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Name every face in each photo. Exits 2 if one has none, or cannot be read."""
    photos = list(
        {face.name: face for path in images for face in _photos(path)}.values()
    )
    with working():
        decisions = skface.Gallery(gallery).identify_many(photos)
    if as_json:
        print(json.dumps({"results": list(map(asdict, decisions))}, indent=2))
    else:
        print_table(
            ["Image", "Box", "Result", "Person", "Score"], list(map(_row, decisions))
        )
        for decision in decisions:
            for remark in decision.remarks:
                say(remark, error=True)
    if out is not None:
        _draw(photos, decisions, out, gallery)
    raise typer.Exit(2 if any(d.score is None for d in decisions) else 0)


@app.command()
def cluster(
    folder: Path,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write the CSV and a contact sheet here."),
    ] = None,
    threshold: Annotated[
        float, typer.Option(help="Higher splits more people, and mixes fewer.")
    ] = 0.43,
) -> None:
    """Sort a folder's faces by person, as a CSV that enroll takes once it has names."""
    from .._files import Outputs
    from ..gallery import sort_faces

    if out is not None:
        Outputs(out, ["cluster"]).check("clusters.csv", "clusters.html")
    with working():
        found = sort_faces(skface.datasets.load_images(folder), threshold)
        if out is not None:
            found.write(out)
    for image, reason in found.skipped.items():
        say(f"Skipped {image}: {reason}", error=True)
    if out is None:
        say(found.to_csv().rstrip("\n"))
    else:
        say(f"{len(found.faces):,} faces in {len(set(found.labels)):,} clusters.")
        say(f"See {out / 'clusters.html'}, and put names in {out / 'clusters.csv'}.")


def _answer(decision: "Decision", verdict: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(decision)))
    else:
        print(
            f"{verdict}: score {decision.score:.2f}, threshold {decision.threshold:.2f}"
        )
        far = decision.far or 0
        share = (
            "Under 0.001%" if far < 1e-5 else f"About {float(f'{100 * far:.2g}'):g}%"
        )
        print(f"{share} of strangers would score as high.")
        for remark in decision.remarks:
            say(remark)
    raise typer.Exit(0 if decision.accepted else 1)


def _photos(path: Path) -> list["Face"]:
    return (
        skface.datasets.load_images(path) if path.is_dir() else [photo_argument(path)]
    )


def _row(decision: "Decision") -> list[str]:
    box = ",".join(f"{edge:.0f}" for edge in decision.box or ())
    score = "" if decision.score is None else f"{decision.score:.2f}"
    status = "named" if decision.accepted else decision.status
    return [decision.image, box, status, decision.name or "", score]


def _draw(
    photos: list["Face"], decisions: list["Decision"], folder: Path, gallery: Path
) -> None:
    """Write the copies as the photos lie below the folder that holds them all."""
    from .._files import Outputs
    from ..gallery import draw_decisions

    files = [Path(os.path.normpath(str(p.image))) for p in photos if p.is_file]
    root = os.path.commonpath([file.parent for file in files] or [Path()])
    out = Outputs(folder, ["identify", gallery], inputs=files)
    by_photo = groupby(decisions, lambda decision: decision.image)
    for photo, (_, group) in zip(photos, by_photo, strict=True):
        faces = list(group)
        if faces[0].status != "unreadable":
            name = os.path.relpath(str(photo.image), root) if photo.is_file else "stdin"
            draw_decisions(photo, faces).save(file := io.BytesIO(), "JPEG", quality=90)
            suffix = "" if name.lower().endswith((".jpg", ".jpeg")) else ".jpg"
            out.write(name + suffix, file.getvalue(), private=True)
