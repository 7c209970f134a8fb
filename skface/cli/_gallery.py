"""The commands on a gallery: enroll, verify, identify, list and remove."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import skface

from ._common import EyesOption, Json, print_table, working

if TYPE_CHECKING:
    from ..gallery import Summary

app = typer.Typer()

GalleryFile = Annotated[Path, typer.Argument(help="The gallery's file.")]


@app.command()
def enroll(
    gallery: GalleryFile,
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Folders of people, one person's folder, or photos with --name."
        ),
    ],
    name: Annotated[
        str | None, typer.Option(help="The one person in all the photos.")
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
            help="A folder of other people, or orl, to train a new gallery.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Create a gallery, or add people or photos to it."""
    from ..experiments import load_data

    with working():
        others = None if background is None else load_data(background)
        summary = skface.Gallery(gallery).enroll(
            *skface.datasets.load_people(paths, name),
            eyes=eyes and eyes.value,
            far=far,
            background=None if others is None else (others.faces, others.subjects),
        )
    if background and not summary.created:
        print(
            "The gallery is already trained, so --background was not used.",
            file=sys.stderr,
        )
    _print_summary(summary, as_json)


@app.command()
def verify(gallery: GalleryFile, name: str, image: Path, as_json: Json = False) -> None:
    """Check a photo against a name. Exits 0 if accepted, 1 if rejected, 2 on error."""
    decision = skface.Gallery(gallery).verify(name, skface.datasets.load_face(image))
    verdict = "Accepted" if decision.accepted else "Rejected"
    text = f"{verdict}: score {decision.score:.2f}, threshold {decision.threshold:.2f}"
    print(json.dumps(asdict(decision)) if as_json else text)
    raise typer.Exit(0 if decision.accepted else 1)


@app.command()
def identify(gallery: GalleryFile, images: list[Path], as_json: Json = False) -> None:
    """Name the person in each photo, or say unknown. Exits 2 if one has no face."""
    from ..detection import no_face_message

    faces = [face for path in images for face in skface.datasets.load_images(path)]
    with working():
        decisions = skface.Gallery(gallery).identify(faces)
    if as_json:
        print(
            json.dumps(
                {"results": [asdict(decision) for decision in decisions]}, indent=2
            )
        )
    else:
        rows = [
            [d.image, "no face", ""]
            if d.score is None
            else [d.image, d.name or "unknown", f"{d.score:.2f}"]
            for d in decisions
        ]
        print_table(["Image", "Person", "Best score"], rows)
    if no_face := [decision.image for decision in decisions if decision.score is None]:
        raise ValueError(no_face_message(no_face))


@app.command("list")
def list_people(gallery: GalleryFile, as_json: Json = False) -> None:
    """Show who is enrolled, and the errors to expect."""
    summary = skface.Gallery(gallery).summary()
    if not as_json:
        print_table(
            ["Person", "Images"], [[name, str(n)] for name, n in summary.people.items()]
        )
    _print_summary(summary, as_json)


@app.command()
def remove(gallery: GalleryFile, name: str, as_json: Json = False) -> None:
    """Delete everything that is stored of a person."""
    _print_summary(skface.Gallery(gallery).remove(name), as_json)


def _print_summary(summary: "Summary", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(summary), indent=2))
        return
    for name, count in summary.added.items():
        print(f"{name}: {count} new of {summary.people[name]} images")
    for name, other in summary.resembles.items():
        print(
            f"{name} looks like {other}. If they are one person, remove one of the "
            "names."
        )
    for image in summary.no_face:
        print(f"Skipped, as no face was found: {image}")
    if summary.no_face:
        print(
            "For images that are already cropped, make a gallery with --eyes cropped."
        )
    for name in summary.not_enrolled:
        print(f"Not enrolled, as no photo was usable: {name}")
    print(
        f"People: {len(summary.people)}. Images: {sum(summary.people.values())}. "
        f"Eyes: {summary.eyes}."
    )
    print(f"verify, at the threshold {summary.threshold:.2f}:")
    if summary.far_measured:
        _print_rate("FAR", summary.far, summary.far_interval)
    else:
        print(
            f"  FAR aimed at {summary.far:.2%} but not measured: the gallery began "
            "with too few people of its own, so the threshold is set cautiously"
        )
    _print_rate("FRR", summary.frr, summary.frr_interval)
    print(f"identify, at the threshold {summary.identification_threshold:.2f}:")
    print(f"  about {summary.stranger_rate:.2%} of strangers get a name")
    print(f"  about {summary.miss_rate:.1%} of enrolled people come back unknown")


def _print_rate(kind: str, rate: float, interval: tuple[float, float]) -> None:
    print(
        f"  expected {kind} {rate:.2%} (95% interval {interval[0]:.2%} to "
        f"{interval[1]:.2%})"
    )
