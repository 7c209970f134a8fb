"""Read a protocol from a CSV file."""

import os
from pathlib import Path

from .._names import check_spelling, clean_name
from .._tables import at_line, column_names, parse_number, read_table
from .._validation import check_choice
from ..photos import Face
from ._protocol import SPLITS, Protocol

_REQUIRED = ("path", "subject", "split")
_EYES = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")


def load_protocol(path: str | os.PathLike[str]) -> Protocol:
    """Read a CSV with the columns ``path``, ``subject`` and ``split``.

    Paths are relative to the file. ``split`` is train, evaluation or test. Eyes
    go in ``right_eye_x``, ``right_eye_y``, ``left_eye_x`` and ``left_eye_y``.
    Subjects stay as typed: ``007`` is not ``7``. Other columns become the
    protocol's ``attributes``, named in lower case with ``_`` for spaces and hyphens.

    Parameters
    ----------
    path : path
        The file, in UTF-8.

    Returns
    -------
    Protocol
        The faces, with their subjects and splits.
    """
    path = Path(path)
    names = column_names(path, _REQUIRED)
    extras = [n for n in names if n not in ("", *_REQUIRED, *_EYES)]
    extras = [name for name in extras if names.count(name) == 1]
    faces, subjects, splits = [], [], []
    attributes: dict[str, list[str]] = {name: [] for name in extras}
    spellings: dict[str, str] = {}
    rows = read_table(path, _REQUIRED, (*_EYES, *extras))
    for line, (image, subject, split, *cells) in rows:
        subject, eyes = clean_name(subject), cells[: len(_EYES)]
        with at_line(path, line):
            check_choice(split.lower(), "split", SPLITS)
            check_spelling(subject, spellings)
            faces.append(_face(path.parent / image.replace("\\", "/"), eyes))
        subjects.append(subject)
        splits.append(split.lower())
        for name, cell in zip(extras, cells[len(_EYES) :], strict=True):
            attributes[name].append(cell)
    if not faces:
        raise ValueError(f"{path} has no rows under its header.")
    try:
        return Protocol(faces, subjects, splits, attributes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _face(image: Path, eyes: list[str]) -> Face:
    if not image.is_file():
        raise FileNotFoundError(f"{image}: no such image file.")
    image = image.parent.resolve() / image.name
    if not any(eyes):
        return Face(image)
    if not all(eyes):
        raise ValueError(f"{_EYES[eyes.index('')]} is empty.")
    right_x, right_y, left_x, left_y = map(parse_number, eyes)
    return Face(image, (right_x, right_y), (left_x, left_y))
