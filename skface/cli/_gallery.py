"""The commands that change or show a gallery."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import skface

from .. import experiments
from ._common import (
    Background,
    EyesOption,
    GalleryFile,
    Json,
    Pattern,
    is_stdin,
    photo_argument,
    print_table,
    say,
    working,
)

if TYPE_CHECKING:
    import numpy as np

    from ..gallery import Summary

app = typer.Typer()
JOB = "Keep a gallery"


@app.command()
def enroll(
    gallery: GalleryFile,
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Folders of people, one person's folder, photos with --name or with "
            "face tags, or the CSV from cluster."
        ),
    ],
    name: Annotated[
        str | None, typer.Option(help="The one person in all the photos.")
    ] = None,
    pattern: Pattern = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Also take photos unlike the person's others."),
    ] = False,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="A new gallery's recipe, saved model or ONNX network: sface by "
            "default, supervector offline. A trained one's FAR holds only for cameras "
            "like those it was measured on.",
        ),
    ] = None,
    eyes: EyesOption = None,
    far: Annotated[
        float | None,
        typer.Option(help="A new gallery's FAR, as a fraction; 0.01 by default."),
    ] = None,
    background: Background = None,
    tags: Annotated[
        bool | None,
        typer.Option(
            help="Take names from XMP face tags; by default, unless folders have them."
        ),
    ] = None,
    keep_faces: Annotated[
        bool,
        typer.Option("--keep-faces", help="Store a crop of each face, for rebuild."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Create a gallery, or add to it. Exits 1 if a photo was skipped, 2 on error."""
    with working():
        others = None if background is None else experiments.load_background(background)
        X, y = _load(paths, name, pattern, tags)
        summary = skface.Gallery(gallery).enroll(
            X,
            y,
            recipe,
            force,
            eyes=eyes and eyes.value,
            far=far,
            background=others,
            keep_faces=keep_faces,
        )
    if background and (summary.recipe == "sface" or not summary.created):
        say("The model has its threshold, so --background was not used.", error=True)
    created = [f"Made the new gallery {gallery}."] * summary.created
    _report(summary, as_json, *created, *_enrolment(summary))
    # Only the first enrolment sets the rates, and a later one can only unsettle them.
    if not as_json and (summary.created or summary.stricter.keys() & summary.added):
        _print_rates(summary)
    raise typer.Exit(1 if summary.skipped else 0)


@app.command()
def rebuild(
    gallery: GalleryFile,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Another recipe or model.")
    ] = None,
    far: Annotated[
        float | None, typer.Option(help="Another FAR, as a fraction.")
    ] = None,
    background: Background = None,
    as_json: Json = False,
) -> None:
    """Make a gallery again from its photos. Exits 1 if one was skipped, 2 on error."""
    with working():
        others = None if background is None else experiments.load_background(background)
        summary = skface.Gallery(gallery).rebuild(recipe, far, background=others)
    skipped = (f"Skipped {image}: {why}" for image, why in summary.skipped.items())
    _report(summary, as_json, f"Rebuilt {gallery}.", *skipped)
    if not as_json:
        _print_rates(summary)
    raise typer.Exit(1 if summary.skipped else 0)


@app.command("list")
def list_people(gallery: GalleryFile, as_json: Json = False) -> None:
    """Show who is enrolled, and the errors to expect."""
    summary = skface.Gallery(gallery).summary()
    if not as_json:
        _print_people(summary)
    _report(summary, as_json)
    if not as_json:
        _print_rates(summary)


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
    summary = skface.Gallery(gallery).remove(name, face)
    _report(summary, as_json, f"Removed {f'{photo} from ' if photo else ''}{name}.")


@app.command()
def rename(gallery: GalleryFile, old: str, new: str, as_json: Json = False) -> None:
    """Give a person another name."""
    _report(skface.Gallery(gallery).rename(old, new), as_json, f"{old} is now {new}.")


@app.command()
def merge(gallery: GalleryFile, name: str, into: str, as_json: Json = False) -> None:
    """Give all of one name's photos to another, who is the same person."""
    summary = skface.Gallery(gallery).merge(name, into)
    _report(summary, as_json, f"Merged {name} into {into}.")


def _load(
    paths: list[Path], name: str | None, pattern: str | None, tags: bool | None
) -> "tuple[np.ndarray, np.ndarray]":
    import numpy as np

    from ..gallery import load_clusters

    parts = []
    for path in paths:
        if is_stdin(path):
            if name is None:
                raise ValueError("Say whose photo is on standard input with --name.")
            parts.append((np.array([photo_argument(path)]), np.array([name])))
        elif path.suffix.lower() in (".csv", ".tsv", ".txt") and name is None:
            parts.append(load_clusters(path))
        elif name is None and pattern is None and (tagged := _tagged(path, tags)):
            parts.append(tagged)
        else:
            parts.append(
                skface.datasets.load_people([path], name, pattern, strict=False)
            )
    X, y = map(np.concatenate, zip(*parts, strict=True))
    return X, y


def _tagged(path: Path, wanted: bool | None) -> "tuple[np.ndarray, np.ndarray] | None":
    """Return the faces that have tags, unless the folders are named after them."""
    if wanted is False or not path.exists():
        return None
    X, y = skface.datasets.load_tags(path)
    if wanted and not len(X):
        raise ValueError(f"{path} has no face tags with names.")
    in_own_folder = {
        face.name
        for face, name in zip(X, y, strict=True)
        if _words(face.image.parent.name) <= _words(name)
    }
    is_by_person = path.is_dir() and 2 * len(in_own_folder) > len({f.name for f in X})
    return (X, y) if len(X) and (wanted or not is_by_person) else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold())) or {text}


def _print_people(summary: "Summary") -> None:
    header = ["Person", "Images"]
    rows = [[name, str(count)] for name, count in summary.people.items()]
    if summary.stricter:
        header += ["verify at", "identify at"]
        usual = summary.threshold, summary.identification_threshold
        for name, row in zip(summary.people, rows, strict=True):
            row += [f"{value:.2f}" for value in summary.thresholds.get(name, usual)]
    print_table(header, rows)


def _enrolment(summary: "Summary") -> Iterator[str]:
    """Yield the lines that say what ``enroll`` did."""
    from .._validation import listing

    n_new, names = sum(summary.added.values()), listing(summary.added, 3)
    yield f"Enrolled {n_new:,} new photo{'s' * (n_new != 1)} of {names}."
    for name, other in summary.resembles.items():
        yield f"{name} looks like {other}. If they are one person, use skface merge."
    for image, reason in summary.skipped.items():
        yield f"Skipped {image}: {reason}"
    for name in summary.not_enrolled:
        yield f"Not enrolled, as no photo was usable: {name}"


def _report(summary: "Summary", as_json: bool, *lines: str) -> None:
    """Print what was done, and the gallery's size."""
    if as_json:
        print(json.dumps(asdict(summary), indent=2))
        return
    for line in lines:
        say(line)
    print(f"People: {len(summary.people):,}. Images: {sum(summary.people.values()):,}.")


def _print_rates(summary: "Summary") -> None:
    sources = summary.sources
    far_interval = _interval(summary.far_interval if summary.frr_interval else None)
    frr = "" if summary.frr is None else f" {summary.frr:.2%}"
    later = [
        f" ({max(c):.2f} for later people)"
        for c in zip(*summary.thresholds.values(), strict=True)
    ]
    for_verify, for_identify = later or ("", "")
    print(f"Recipe: {summary.recipe}. Eyes: {summary.eyes}.")
    print(f"verify, at the threshold {summary.threshold:.2f}{for_verify}:")
    print(f"  FAR {summary.far:.2%}{far_interval}: {sources['far']}")
    print(f"  FRR{frr}{_interval(summary.frr_interval)}: {sources['frr']}")

    named, missed = summary.stranger_rate, summary.miss_rate
    threshold = summary.identification_threshold
    print(f"identify, at the threshold {threshold:.2f}{for_identify}:")
    print(f"  about {named:.2%} of strangers get a name: {sources['stranger_rate']}")
    if missed is not None:
        print(f"  about {missed:.1%} of clients are unknown: the FRR's trials")


def _interval(interval: tuple[float, float] | None) -> str:
    return f" (95% interval {interval[0]:.2%} to {interval[1]:.2%})" if interval else ""
