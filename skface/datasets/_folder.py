"""Read faces from folders."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .._names import clean_name
from .._tables import parse_number, text_lines
from .._validation import listing, object_array
from ..photos import Face

#: Files with these endings are photos, even those that cannot be read and so
#: must be named in an error.
_PHOTO = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|png|p[bgpn]m|bmp|tiff?|webp|gif"
    r"|hei[cf]|avif|jxl|jp2|dng|cr[23]|nef|arw|raf|orf|rw2|psd)",
    re.IGNORECASE,
)
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def load_face(path: str | os.PathLike[str]) -> Face:
    """Return the face in a file, with the eyes of any ``.pos`` or ``.eye`` beside it.

    ``.pos`` (XM2VTS) holds right x, right y, left x, left y. ``.eye`` (BioID) has a
    ``#`` header and the left eye first.

    Parameters
    ----------
    path : path
        The photo.

    Returns
    -------
    Face
        Its pixels are read when they are needed.
    """
    path = Path(path)
    if (eye_file := path.with_suffix(".pos")).is_file():
        return Face(path, *_read_points(eye_file))
    if (eye_file := path.with_suffix(".eye")).is_file():
        left, right = _read_points(eye_file)
        return Face(path, right, left)
    return Face(path)


def _read_points(path: Path) -> list[tuple[float, float]]:
    lines = (line for line in text_lines(path) if not line.startswith("#"))
    cells = " ".join(lines).split()
    try:
        if len(cells) != 4:
            raise ValueError(f"an eye file holds 4 numbers, not {len(cells)}.")
        x1, y1, x2, y2 = map(parse_number, cells)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return [(x1, y1), (x2, y2)]


def load_images(path: str | os.PathLike[str]) -> list[Face]:
    """Return the face in a file, or those anywhere below a folder, in natural order.

    Parameters
    ----------
    path : path
        A photo, or a folder.

    Returns
    -------
    list of Face
        At least one.
    """
    if not (faces := _faces_below(Path(path))):
        raise ValueError(f"{path} has no photo.")
    return faces


def _faces_below(path: Path) -> list[Face]:
    if not path.is_dir():
        return [load_face(path)]
    entries = [entry for entry in _entries(path) if entry.is_dir() or _is_photo(entry)]
    return [face for entry in entries for face in _faces_below(entry)]


def load_folder(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return ``(X, y)`` from a folder with one subfolder of photos per person.

    Hidden files and files that are not photos are passed over. A photo that lies
    outside any person's folder is an error, as is a person with no photo.

    Parameters
    ----------
    path : path
        The folder.

    Returns
    -------
    X : ndarray of Face, of shape (n_photos,)
        The faces.
    y : ndarray of str, of shape (n_photos,)
        Who is in each.
    """
    path = Path(path)
    if not path.is_dir():
        raise FileNotFoundError(f"{path}: no such folder.")
    entries = _entries(path)
    if loose := [e.name for e in entries if not e.is_dir() and _is_photo(e)]:
        raise ValueError(
            f"{path} needs one subfolder per person, and these photos are in none: "
            f"{listing(loose)}."
        )
    people = {entry.name: _faces_below(entry) for entry in entries if entry.is_dir()}
    if not people:
        raise ValueError(f"{path} has no subfolders; it needs one per person.")
    if empty := [name for name, faces in people.items() if not faces]:
        raise ValueError(f"{path} has folders with no photo: {listing(empty)}.")
    X = object_array(face for faces in people.values() for face in faces)
    return X, np.array([clean_name(name) for name in people for _ in people[name]])


def load_people(
    paths: Iterable[str | os.PathLike[str]], name: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return ``(X, y)`` from folders of people and from single people's folders.

    A folder with no subfolders is one person, named as it is. With ``name``, every
    photo in every path is of that person.

    Parameters
    ----------
    paths : iterable of path
        Folders, or with ``name`` also files.
    name : str, optional
        Who is in all the photos.

    Returns
    -------
    X : ndarray of Face, of shape (n_photos,)
        The faces.
    y : ndarray of str, of shape (n_photos,)
        Who is in each.
    """
    parts = []
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(f"{path}: no such file or folder.")
        if name is None and not path.is_dir():
            raise ValueError(f"{path} is a file; say whose photo it is with --name.")
        if name is None and any(entry.is_dir() for entry in _entries(path)):
            parts.append(load_folder(path))
        else:
            faces = load_images(path)
            person = path.resolve().name if name is None else name
            parts.append((object_array(faces), np.full(len(faces), person)))
    X, y = map(np.concatenate, zip(*parts, strict=True))
    return X, y


def _entries(folder: Path) -> list[Path]:
    def natural(entry: Path) -> list[int | str]:
        parts = re.split(r"(\d+)", entry.name)
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    entries = sorted(folder.iterdir())
    visible = (e for e in entries if e.name[0] != "." and e.name not in _SYSTEM_FOLDERS)
    return sorted(visible, key=natural)


def _is_photo(path: Path) -> bool:
    """Go by the extension; a file without a real one is a photo unless it is text."""
    if re.fullmatch(r"\.[a-z][a-z0-9]{1,4}", path.suffix, re.IGNORECASE):
        return bool(_PHOTO.fullmatch(path.suffix))
    with path.open("rb") as file:
        start = file.read(1024)
    return bool(re.search(rb"\AP[1-6]\s|[\x00-\x08]", start))
