"""Read pairs from LFW's text format or from a CSV, and download LFW."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._files import data_folder
from .._tables import (
    at_line,
    errors_in,
    find_header,
    image_path,
    read_header,
    read_table,
    text_lines,
)
from .._trial_lists import is_trial_list, read_label, read_trial_list
from ._pair_packs import cfp_splits, load_cfp, load_pack
from ._pairs import PairProtocol
from ._walk import find_photos

# The addresses and checksums are those of scikit-learn's fetch_lfw_pairs.
LFW_IMAGES = (
    "https://ndownloader.figshare.com/files/5976018",
    "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
)
LFW_PAIRS = (
    "https://ndownloader.figshare.com/files/5976006",
    "ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592",
)

_REQUIRED = ("path_a", "path_b", "same")
_SUBJECTS = ("subject_a", "subject_b")

#: What :func:`load_pairs` reads, for messages.
PAIR_FORMS = """\
  a CSV with the columns path_a, path_b and same
  lines such as 'a.jpg b.jpg 1' or '1 a.jpg b.jpg'
  LFW's pairs.txt, CFP's folder, or an InsightFace .bin pack"""

_LFW_HEADER = re.compile(r"(?:(\d+)\s+)?(\d+)")
_LFW_PAIR = re.compile(r"(\S+)\s+(\d+)\s+(?:(\S+)\s+)?(\d+)")
_LFW_FOLDERS = ("", "lfw", "lfw_funneled", "lfw-deepfunneled")


def is_pairs_file(path: str | os.PathLike[str]) -> bool:
    """Say whether a file starts as one for :func:`load_pairs` does.

    Parameters
    ----------
    path : path-like
        A file or a folder.

    Returns
    -------
    is_pairs : bool
        True for any of its forms, apart from a folder with LFW's file.
    """
    path = Path(path)
    if path.is_dir():
        return cfp_splits(path) is not None
    return path.suffix.lower() == ".bin" or _text_reader(path) is not None


def _text_reader(path: Path) -> "Callable[[Path], _Columns] | None":
    if _is_lfw(path):
        return _read_lfw
    if find_header(path, ["path_a"]):
        return _read_csv
    return _read_list if is_trial_list(path) else None


def load_pairs(path: str | os.PathLike[str]) -> PairProtocol:
    """Read pairs from a CSV, a plain list, LFW, CFP or an InsightFace pack.

    LFW's images are ``name/name_0001.jpg``, beside the file or in a folder ``lfw``
    there. The face meant in them is the most central.

    A CSV has the columns ``path_a``, ``path_b`` and ``same`` (1 or 0, true or false,
    yes or no), with paths relative to the file. It may add ``fold``, and
    ``subject_a`` with ``subject_b``. Without those two, the images' folders are taken
    for the people if that agrees with every pair. Other columns become attributes.
    A plain list has two paths and a label on each line, with the label first or last.
    In both, a folder in place of a photo is the set of its photos.

    CFP's folder gives its frontal-profile folds, and its ``Protocol/Split/FF`` the
    frontal ones. A ``.bin`` pack is a pickle; one that names any code is refused.

    Parameters
    ----------
    path : path-like
        The file, or "lfw" for :func:`fetch_lfw`. A folder stands for its
        ``pairs.txt``.

    Returns
    -------
    pairs : PairProtocol
        The pairs, in the file's order.
    """
    if path == "lfw" and not Path(path, "pairs.txt").exists():
        return fetch_lfw()
    if splits := cfp_splits(Path(path)):
        return load_cfp(splits)
    path = Path(path, "pairs.txt") if Path(path).is_dir() else Path(path)
    if path.suffix.lower() == ".bin":
        return load_pack(path)
    if (read := _text_reader(path)) is None:
        raise ValueError(f"{path} is in no known form. Pairs come as:\n{PAIR_FORMS}")
    columns = read(path)
    with errors_in(path):
        return PairProtocol(
            *columns, which_face="central" if read is _read_lfw else None
        )


def fetch_lfw(*, data_home: str | os.PathLike[str] | None = None) -> PairProtocol:
    """Return the ten folds of Labeled Faces in the Wild, with its unaligned photos.

    The first call downloads about 180 MB and checks it. The set is for research.

    Parameters
    ----------
    data_home : path-like, optional
        The cache; by default ``$SKFACE_DATA``, or the user's cache folder. If it has
        ``lfw/pairs.txt``, that is used.

    Returns
    -------
    pairs : PairProtocol
        The 6,000 pairs.

    References
    ----------
    .. [1] G. B. Huang, M. Ramesh, T. Berg and E. Learned-Miller, "Labeled Faces in
       the Wild", University of Massachusetts, Amherst, report 07-49, 2007.
    """
    import pooch

    home = data_folder(data_home)
    folder = home / "lfw"
    if not (folder / "pairs.txt").exists():
        try:
            # The list comes last, so that an interrupted download starts again.
            unpack = pooch.Untar(extract_dir=".")
            pooch.retrieve(*LFW_IMAGES, "lfw.tgz", folder, unpack)
            pooch.retrieve(*LFW_PAIRS, "pairs.txt", folder)
        except (OSError, ValueError) as error:
            raise OSError(
                f"Could not fetch LFW from {LFW_IMAGES[0]}. If you have it, put "
                f"pairs.txt and the people's folders in {folder}. The cause: {error}"
            ) from error
    return load_pairs(folder / "pairs.txt")


class _Columns(NamedTuple):
    pairs: list[list[Any]]
    same: list[bool]
    folds: list[str] | np.ndarray | None
    subjects: list[list[str]] | None
    attributes: dict[str, list[str]] | None = None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers."""
    lines = enumerate(map(str.strip, text_lines(path)), 1)
    return ((number, text) for number, text in lines if text)


def _is_lfw(path: Path) -> bool:
    _, first = next(_lines(path), (0, ""))
    return _LFW_HEADER.fullmatch(first) is not None


def _read_lfw(path: Path) -> _Columns:
    (_, header), *lines = _lines(path)
    *counts, n_per_kind = map(int, header.split())
    n_folds = counts[0] if counts else 1
    pairs, same, subjects = [], [], []
    for line, text in lines:
        with at_line(path, line):
            if not (match := _LFW_PAIR.fullmatch(text)):
                raise ValueError(
                    f"a pair is 'name 1 2' or 'name 1 name 2', not {text[:80]!r}."
                )
            name, number, other, other_number = match.groups()
            images = (name, number), (other or name, other_number)
            pairs.append([_lfw_image(path.parent, *image) for image in images])
        same.append(other is None)
        subjects.append([name, other or name])
    is_whole = len(lines) == 2 * n_folds * n_per_kind > 0
    if not is_whole or (np.reshape(same, (n_folds, -1)).sum(1) != n_per_kind).any():
        raise ValueError(
            f"{path}: its first line promises {n_folds} times {n_per_kind} pairs of "
            f"one person and as many of two, which its {len(lines)} pairs do not match."
        )
    folds = np.arange(n_folds).repeat(2 * n_per_kind) if n_folds > 1 else None
    return _Columns(pairs, same, folds, subjects)


def _lfw_image(root: Path, name: str, number: str) -> Path:
    stem = f"{name}/{name}_{int(number):04d}"
    for folder in _LFW_FOLDERS:
        for suffix in (".jpg", ".png"):
            if (image := root / folder / f"{stem}{suffix}").is_file():
                return image
    raise FileNotFoundError(f"{root / stem}.jpg: no such image file.")


def _read_csv(path: Path) -> _Columns:
    header = read_header(path, _REQUIRED)
    has_folds = "fold" in header.names
    has_subjects = any(name in header.names for name in _SUBJECTS)
    required = [*_REQUIRED]
    if has_folds:
        required.append("fold")
    if has_subjects:
        required += _SUBJECTS
    extras = header.others(required)
    rows, pairs, same = [], [], []
    for line, cells in read_table(path, required, extras):
        row = dict(zip([*required, *extras], cells, strict=True))
        with at_line(path, line):
            pairs.append([_side(path, row[side]) for side in ("path_a", "path_b")])
            same.append(_is_same(row["same"]))
        rows.append(row)
    if not rows:
        raise ValueError(f"{path} has no rows under its header.")
    folds = [row["fold"].casefold() for row in rows] if has_folds else None
    attributes = {name: [row[name] for row in rows] for name in extras}
    if not has_subjects:
        return _Columns(pairs, same, folds, _folders(pairs, same), attributes)
    subjects = [[row[name] for name in _SUBJECTS] for row in rows]
    return _Columns(pairs, same, folds, subjects, attributes)


def _read_list(path: Path) -> _Columns:
    pairs, same = [], []
    for line, first, second, is_same in read_trial_list(path):
        with at_line(path, line):
            pairs.append([_side(path, first), _side(path, second)])
        same.append(is_same)
    return _Columns(pairs, same, None, _folders(pairs, same))


def _side(table: Path, cell: str) -> Path | list[Path]:
    """Return the photo that a cell names, or the photos in the folder that it names."""
    path = image_path(table, cell, must_exist=False)
    return (path.is_dir() and find_photos(path)[0]) or image_path(table, cell)


def _is_same(cell: str) -> bool:
    if (is_same := read_label(cell)) is None:
        raise ValueError(f"same is {cell!r}, not 1 or 0.")
    return is_same


def _folders(pairs: list[list[Any]], same: list[bool]) -> list[list[str]] | None:
    """Return the folders that hold the sides, if they tell people apart as pairs do."""
    sides = [
        [s[0].parent if isinstance(s, list) else s for s in pair] for pair in pairs
    ]
    folders = [[side.absolute().parent.name for side in pair] for pair in sides]
    return folders if [first == second for first, second in folders] == same else None
