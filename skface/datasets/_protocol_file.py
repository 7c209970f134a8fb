"""Read a protocol from a CSV file."""

import os
from pathlib import Path

from .._names import check_spelling, clean_name
from .._tables import (
    at_line,
    errors_in,
    image_path,
    parse_number,
    read_header,
    read_table,
)
from .._validation import check_choice
from ..photos import Face
from ._bob import load_bob
from ._protocol import SPLITS, Protocol

_REQUIRED = ("path", "subject", "split")
_EYES = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")


def load_protocol(
    path: str | os.PathLike[str], *, root: str | os.PathLike[str] | None = None
) -> Protocol:
    """Read a CSV with the columns ``path``, ``subject`` and ``split``.

    Paths are relative to the file. ``split`` is train, evaluation, test or
    background. Eyes go in
    ``right_eye_x``, ``right_eye_y``, ``left_eye_x`` and ``left_eye_y``.
    Subjects stay as typed: ``007`` is not ``7``. Other columns become the
    protocol's ``attributes``, named in lower case with ``_`` for spaces and hyphens.

    It also reads a folder with one of Bob's CSV protocols, whose groups world (or
    train), dev and eval become the background, the evaluation and the test.

    Parameters
    ----------
    path : path
        The file, in UTF-8, or Bob's folder.
    root : path, optional
        The folder that the images' paths start from. For Bob's, it is by default that
        folder or one of the two above it.

    Returns
    -------
    Protocol
        The faces, with their subjects and splits.
    """
    path = Path(path)
    if path.is_dir():
        return load_bob(path, None if root is None else Path(root))
    table = path if root is None else Path(root, path.name)
    extras = read_header(path, _REQUIRED).others([*_REQUIRED, *_EYES])
    faces, subjects, splits = [], [], []
    attributes: dict[str, list[str]] = {name: [] for name in extras}
    spellings: dict[str, str] = {}
    rows = read_table(path, _REQUIRED, (*_EYES, *extras))
    for line, (image, subject, split, *cells) in rows:
        subject, split = clean_name(subject), split.lower()
        eyes, others = cells[: len(_EYES)], cells[len(_EYES) :]
        with at_line(path, line):
            check_choice(split, "split", SPLITS)
            check_spelling(subject, spellings)
            faces.append(_face(image_path(table, image), eyes))
        subjects.append(subject)
        splits.append(split)
        for name, cell in zip(extras, others, strict=True):
            attributes[name].append(cell)
    if not faces:
        raise ValueError(f"{path} has no rows under its header.")
    with errors_in(path):
        return Protocol(faces, subjects, splits, attributes)


def _face(image: Path, eyes: list[str]) -> Face:
    image = image.parent.resolve() / image.name
    if not any(eyes):
        return Face(image)
    if not all(eyes):
        raise ValueError(f"{_EYES[eyes.index('')]} is empty.")
    right_x, right_y, left_x, left_y = map(parse_number, eyes)
    return Face(image, (right_x, right_y), (left_x, left_y))
