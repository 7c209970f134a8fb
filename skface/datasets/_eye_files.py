"""Read the eyes that data sets keep in text files."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from .._tables import at_line, errors_in, parse_number, text_lines
from ..photos import Face, Photo

Point = tuple[float, float]

EYE_SUFFIXES = (".pos", ".eye", ".POS", ".EYE")
_USUAL_SUFFIXES = (".jpg", ".jpeg", ".png", ".pgm", ".ppm", ".bmp")


def load_face(path: str | os.PathLike[str], *, strict: bool = True) -> Face:
    """Return the face in a file, with the eyes of any ``.pos`` or ``.eye`` beside it.

    ``.pos`` (XM2VTS) holds right x, right y, left x, left y. ``.eye`` (BioID) has a
    ``#`` header and the left eye first.

    Parameters
    ----------
    path : path
        The photo. The eye file's suffix replaces its own, or follows it.
    strict : bool, default=True
        If False, one odd file is no error here. Its face is unreadable when it is used,
        so a gallery skips it and says why.

    Returns
    -------
    Face
        The face. Its pixels are read only when they are needed.
    """
    path = Path(path)
    if (eye_file := find_eye_file(path)) is None:
        return Face(path)
    try:
        return _with_eyes(path, eye_file)
    except (OSError, ValueError) as error:
        if strict:
            raise
        return Face(Photo(path, error=str(error)))


def _with_eyes(path: Path, eye_file: Path) -> Face:
    numbers = [cell for _, cells in _rows(eye_file) for cell in cells]
    with errors_in(eye_file):
        first, second = _points(numbers)
        if eye_file.suffix.lower() == ".eye":
            return Face(path, right_eye=second, left_eye=first)
        return Face(path, right_eye=first, left_eye=second)


def find_eye_file(photo: Path) -> Path | None:
    """Return the file with a photo's eyes, if there is one."""
    for stem, suffix in product((photo.name, photo.stem), EYE_SUFFIXES):
        eye_file = photo.parent / (stem + suffix)
        # Unlike Path's, this test is false for a name that is too long to exist.
        is_file = os.path.isfile(eye_file)  # noqa: PTH113
        if is_file and (stem == photo.name or _owns_stem(photo)):
            return eye_file
    return None


def _owns_stem(photo: Path) -> bool:
    """Say no for ``subject01.happy`` beside ``subject01.sad``."""
    if photo.suffix.lower() in _USUAL_SUFFIXES:
        return True
    namesakes = photo.parent.glob(f"{glob.escape(photo.stem)}.*")
    return all(p == photo or p.suffix in EYE_SUFFIXES for p in namesakes)


def read_eye_lists(paths: Iterable[Path]) -> dict[str, tuple[Point, Point]]:
    """Map images' stems to their right and left eye, from lines of a name and eyes.

    Surrey's lists for XM2VTS put the "left" eye first without saying whose left
    that is, so the order is taken from x.
    """
    eyes: dict[str, tuple[Point, Point]] = {}
    for path in paths:
        for line, (name, *numbers) in _rows(path):
            with at_line(path, line):
                right, left = sorted(_points(numbers))
                if eyes.setdefault(Path(name).stem, (right, left)) != (right, left):
                    raise ValueError(f"{name} was listed before, with other eyes.")
    return eyes


def _rows(path: Path) -> Iterable[tuple[int, list[str]]]:
    """Yield the number and cells of each line that is not empty or a comment."""
    for line, text in enumerate(text_lines(path), 1):
        text = text.partition("#")[0].strip()
        # A comma between digits is a decimal comma, unless nothing else parts cells.
        separator = r",?[\s;]+" if re.search(r"[\s;]", text) else ","
        if cells := list(filter(None, re.split(separator, text))):
            yield line, cells


def _points(numbers: Sequence[str]) -> tuple[Point, Point]:
    if len(numbers) != 4:
        raise ValueError(f"two eyes take 4 numbers, not {len(numbers)}.")
    x1, y1, x2, y2 = map(parse_number, numbers)
    return (x1, y1), (x2, y2)
