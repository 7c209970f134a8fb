"""Read faces, and who they are, from folders."""

import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .._files import absolute_path
from .._names import clean_names, printable
from .._options import option
from .._tables import errors_in
from .._validation import listing, object_array
from ..photos import Face
from ._eye_files import load_face
from ._patterns import people_by_folder, people_by_pattern
from ._walk import find_photos, visible_entries

_logger = logging.getLogger("skface")


def load_images(path: str | os.PathLike[str], *, strict: bool = True) -> list[Face]:
    """Return the face in a file, or those anywhere below a folder, in natural order.

    Parameters
    ----------
    path : path
        A photo, or a folder.
    strict : bool, default=True
        If False, one odd file is no error here. Its face is unreadable when it is used,
        so a gallery skips it and says why.

    Returns
    -------
    list of Face
        One face for each photo. A folder with no photo is an error.
    """
    return [load_face(photo, strict=strict) for photo in _photos(Path(path), strict)]


def load_folder(
    path: str | os.PathLike[str], pattern: str | re.Pattern[str] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Load a folder with one subfolder of photos per person, or any other layout.

    Files that are not photos are passed over, and counted in a warning to the
    logger ``skface``. A photo that belongs to nobody is an error, as is a person's
    folder with no photo.

    Parameters
    ----------
    path : path
        The folder.
    pattern : str, optional
        A regular expression whose one group is the person. It is searched in each
        photo's path below the folder, written with ``/``. A flat or nested folder
        needs it, and the error then shows the pattern for each reading.

    Returns
    -------
    X : ndarray of Face, of shape (n_photos,)
        The faces.
    y : ndarray of str, of shape (n_photos,)
        Who is in each.

    See Also
    --------
    find_photos : Lists the files that are read, and those passed over.
    """
    path = Path(path)
    if not path.is_dir():
        raise FileNotFoundError(f"{path}: no such folder.")
    photos = _photos(path, strict=True)
    return _labelled(photos, _people(path, photos, pattern, strict=True), strict=True)


def load_people(
    paths: Iterable[str | os.PathLike[str]],
    name: str | None = None,
    pattern: str | re.Pattern[str] | None = None,
    *,
    strict: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Load folders of people, single people's folders, and files.

    A folder with no subfolders is one person, named as it is. Other folders are
    read as by :func:`load_folder`.

    Parameters
    ----------
    paths : iterable of path
        Folders; with ``name`` or ``pattern``, also files.
    name : str, optional
        Who is in all the photos.
    pattern : str, optional
        A regular expression whose one group is the person. It is searched in each
        path below a folder, and in a file's own name.
    strict : bool, default=True
        If False, one odd file is no error here. Its face is unreadable when it is used,
        so a gallery skips it and says why.

    Returns
    -------
    X : ndarray of Face, of shape (n_photos,)
        The faces.
    y : ndarray of str, of shape (n_photos,)
        Who is in each.
    """
    if name is not None and pattern is not None:
        raise ValueError("Give a name or a pattern, not both.")
    photos, people = [], []
    for path in map(Path, paths):
        if not os.path.lexists(path):
            raise FileNotFoundError(f"{path}: no such file or folder.")
        found = _photos(path, strict)
        photos += found
        if name is not None:
            people += [name] * len(found)
        elif pattern is not None:
            people += _people(
                path if path.is_dir() else path.parent, found, pattern, strict
            )
        elif not path.is_dir():
            raise ValueError(
                f"{path} is a file; say whose it is with {option('name', 'Ada')}."
            )
        elif any(entry.is_dir() for entry in visible_entries(path)):
            people += _people(path, found, None, strict)
        else:
            people += [absolute_path(path).name] * len(found)
    return _labelled(photos, people, strict)


def _photos(path: Path, strict: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    photos, others = find_photos(path, strict=strict)
    report_passed_over(path, photos, others)
    return photos


def report_passed_over(path: Path, photos: list[Path], others: list[Path]) -> None:
    """Warn of a folder's files that are not read, and refuse one with nothing else.

    Parameters
    ----------
    path : path
        The folder.
    photos, others : list of Path
        As from :func:`find_photos`.
    """
    if others:
        files = "file that is" if len(others) == 1 else "files that are"
        names = listing((file.relative_to(path).as_posix() for file in others), 3)
        message = f"{path}: passed over {len(others)} {files} no photo: {names}."
        _logger.warning(printable(message))
    if not photos:
        raise ValueError(f"{path} has no photo.")


def _people(
    folder: Path,
    photos: list[Path],
    pattern: str | re.Pattern[str] | None,
    strict: bool,
) -> list[str]:
    paths = [photo.relative_to(folder).as_posix() for photo in photos]
    with errors_in(folder):
        if pattern is not None:
            return people_by_pattern(paths, pattern)
        people = people_by_folder(paths)
    subfolders = {entry.name for entry in visible_entries(folder) if entry.is_dir()}
    if empty := sorted(subfolders - set(people)):
        message = f"{folder} has folders with no photo: {listing(empty)}."
        if strict:
            raise ValueError(message)
        _logger.warning(printable(message))
    return people


def _labelled(
    photos: list[Path], people: list[str], strict: bool
) -> tuple[np.ndarray, np.ndarray]:
    return object_array(load_face(p, strict=strict) for p in photos), clean_names(
        people
    )
