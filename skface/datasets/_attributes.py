"""Read photos of different people, with a table of their attributes."""

import os
from pathlib import Path

import numpy as np

from .._tables import at_line, find_header, image_path, read_header, read_table
from .._validation import object_array
from ._columns import as_attributes, as_subjects
from ._eye_files import load_face
from ._walk import visible_entries


def find_attribute_table(path: str | os.PathLike[str]) -> Path | None:
    """Return the file for :func:`load_attributes` that a path is, or holds.

    Parameters
    ----------
    path : path
        A file, or a folder with photos and one table.

    Returns
    -------
    Path or None
        A CSV with the column ``path``, and no ``split`` as a protocol has.
    """
    path = Path(path)
    files = visible_entries(path) if path.is_dir() else [path]
    if path.is_dir():
        if any(file.is_dir() for file in files):
            return None
        files = [file for file in files if file.suffix.lower() in (".csv", ".tsv")]
    headers = ((file, find_header(file, ["path"])) for file in files)
    tables = [
        file for file, header in headers if header and "split" not in header.names
    ]
    return tables[0] if len(tables) == 1 else None


def load_attributes(
    path: str | os.PathLike[str],
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Read a CSV with the column ``path``, and any others such as ``age``.

    Paths are relative to the file. Each photo is a different person, unless a column
    ``subject`` says who is in it.

    Parameters
    ----------
    path : path
        The file, in UTF-8.

    Returns
    -------
    X : ndarray of Face, of shape (n_photos,)
        The faces.
    y : ndarray of str, of shape (n_photos,)
        Who is in each.
    attributes : dict of str to ndarray of str, of shape (n_photos,)
        The other columns, named in lower case.
    """
    path = Path(path)
    header = read_header(path, ["path"])
    required = ["path", "subject"] if "subject" in header.names else ["path"]
    extras, faces, rows = header.others(required), [], []
    for line, (image, *cells) in read_table(path, required, extras):
        with at_line(path, line):
            faces.append(load_face(image_path(path, image)))
        rows.append(cells)
    if not faces:
        raise ValueError(f"{path} has no rows under its header.")
    columns = dict(zip([*required[1:], *extras], zip(*rows, strict=True), strict=True))
    people = columns.pop("subject", None)
    y = (
        np.array([str(f.image) for f in faces])
        if people is None
        else as_subjects(people)
    )
    return object_array(faces), y, as_attributes(columns)
