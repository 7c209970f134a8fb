"""Read a protocol from the folder of CSV files that Bob's databases come with."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from .._tables import (
    at_line,
    errors_in,
    find_header,
    image_path,
    parse_number,
    read_table,
)
from ..photos import Face
from ._protocol import Protocol

# Each list's names, in bob.bio.base 7 or later and before.
_WORLD = "train/for_background_model.csv", "norm/train_world.csv"
_ENROLLED = "for_enrolling.csv", "for_models.csv"
_PROBES = "for_probing.csv", "for_probes.csv"
_SPARSE = "for_matching.csv", "for_scores.csv"
_GROUPS = {"dev": "evaluation", "eval": "test"}

_EYES = "reye_x", "reye_y", "leye_x", "leye_y"
_SUFFIXES = "", ".png", ".jpg", ".pgm", ".ppm", ".bmp", ".jpeg", ".JPG"


class _Row(NamedTuple):
    face: Face
    subject: str
    template: str


def is_bob(folder: Path) -> bool:
    """Say whether a folder holds one of Bob's protocols.

    Parameters
    ----------
    folder : Path
        Any path.

    Returns
    -------
    bool
        True if it has a list of the people to enrol in ``dev``.
    """
    return _first(folder / "dev", _ENROLLED) is not None


def load_bob(folder: Path, root: Path | None) -> Protocol:
    """Make world the background, dev the evaluation split, and eval the test split."""
    roots = [root] if root else [folder, *folder.resolve().parents[:2]]
    parts, clients = [], {}
    if world := _first(folder, _WORLD):
        parts.append(("background", _read(world, roots)))
    for group, split in _GROUPS.items():
        lists = [_first(folder / group, names) for names in (_ENROLLED, _PROBES)]
        if not all(lists):
            raise ValueError(f"{folder / group} needs {_ENROLLED[0]} and {_PROBES[0]}.")
        enrolled, probes = (_read(path, roots) for path in lists if path)
        _require_plain(folder / group, enrolled, probes)
        clients[split] = [row.subject for row in enrolled]
        parts += [("train", enrolled), (split, probes)]
    rows = [(row.face, row.subject, split) for split, part in parts for row in part]
    faces, subjects, splits = zip(*rows, strict=True)
    with errors_in(folder):
        return Protocol(faces, subjects, splits, clients=clients)


def _first(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _read(path: Path, roots: list[Path]) -> list[_Row]:
    image, subject = (
        next((name for name in names if find_header(path, [name])), names[0])
        for names in (("path", "key"), ("subject_id", "reference_id"))
    )
    rows = []
    for line, cells in read_table(path, (image, subject), ("template_id", *_EYES)):
        with at_line(path, line):
            x = [*map(parse_number, cells[3:])] if any(cells[3:]) else None
            eyes = (x[:2], x[2:]) if x else ()
            rows.append(_Row(Face(_image(cells[0], roots), *eyes), *cells[1:3]))
    return rows


def _image(name: str, roots: list[Path]) -> Path:
    """Find an image. Bob's lists may leave out its extension."""
    for root in roots:
        for suffix in _SUFFIXES:
            image = image_path(root / "list", name + suffix, must_exist=False)
            if image.is_file():
                return image
    raise FileNotFoundError(
        f"{name} is not in {roots[0]}. Give load_protocol the images' folder as root."
    )


def _require_plain(group: Path, enrolled: list[_Row], probes: list[_Row]) -> None:
    """Refuse the lists whose trials a Protocol cannot express."""
    models = {(row.subject, row.template) for row in enrolled}
    sizes = Counter(row.template for row in probes if row.template)
    if len(models) > len(dict(models)):
        cause = "enrols a person as several templates"
    elif max(sizes.values(), default=1) > 1:
        cause = "has probes of several images"
    elif _first(group, _SPARSE):
        cause = "lists its trials one by one"
    else:
        return
    raise ValueError(f"{group} {cause}. Give those trials to a PairProtocol, as sets.")
