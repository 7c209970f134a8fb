"""Find the photos below a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._files import written_files
from ..photos import is_photo
from ._eye_files import EYE_SUFFIXES, find_eye_file

#: Files with these endings are photos, even those that cannot be read and so
#: must be named in an error.
_PHOTO = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|png|p[bgpn]m|bmp|tiff?|webp|gif"
    r"|hei[cf]|avif|jxl|jp2|dng|cr[23]|nef|arw|raf|orf|rw2|psd)",
    re.IGNORECASE,
)
# What operating systems, network drives and photo programs keep beside people's files.
_SYSTEM_NAME = re.compile(
    r"\..*|__MACOSX|Thumbs\.db|desktop\.ini|lost\+found|System Volume Information"
    r"|\$?RECYCLE(\.BIN|R|D)|[#@](recycle|snapshot|eaDir|tmp|Transcode|__thumb)"
    r"|@Recently-Snapshot|~snapshot|Network Trash Folder|Temporary Items",
    re.IGNORECASE | re.DOTALL,
)


def find_photos(
    path: str | os.PathLike[str], *, strict: bool = True
) -> tuple[list[Path], list[Path]]:
    """Sort the files anywhere below a folder into photos and others.

    A file is a photo by its content. One that is only named like a photo counts
    too, so that reading it says what is wrong. Symbolic links are followed, and
    keep their own names. What skface has written into a subfolder is left out.

    Parameters
    ----------
    path : path
        The folder.
    strict : bool, default=True
        If False, a broken link or a folder that cannot be opened is no error.

    Returns
    -------
    photos : list of Path
        In natural order: ``2.jpg`` comes before ``10.jpg``.
    passed_over : list of Path
        The other files, apart from hidden ones and the photos' eye files.
    """
    photos: list[Path] = []
    others: list[Path] = []
    for file in _files_below(Path(path), frozenset(), strict):
        if _is_photo(file, strict):
            photos.append(file)
        else:
            others.append(file)
    if any(file.suffix in EYE_SUFFIXES for file in others):
        eye_files = set(map(find_eye_file, photos))
        others = [file for file in others if file not in eye_files]
    return photos, others


def visible_entries(folder: Path) -> list[Path]:
    """List what a person put in a folder, in natural order."""

    def natural(entry: Path) -> list[int | str]:
        parts = re.split(r"(\d+)", entry.name)
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    entries = sorted(folder.iterdir())
    visible = (e for e in entries if not _SYSTEM_NAME.fullmatch(e.name))
    return sorted(visible, key=natural)


def _files_below(
    folder: Path, ancestors: frozenset[Path], strict: bool
) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:
        raise ValueError(f"{folder} is a link to {real}, which holds it.")
    for entry in visible_entries(folder):
        try:
            if entry.is_dir():
                copies = written_files(entry)  # As `identify --out` draws them.
                below = _files_below(entry, ancestors | {real}, strict)
                yield from (file for file in below if file not in copies)
            elif entry.exists():
                yield entry
            else:
                raise FileNotFoundError(
                    f"{entry} is a broken link to {entry.readlink()}."
                )
        except (OSError, ValueError):
            if strict:
                raise
            yield entry


def _is_photo(path: Path, strict: bool) -> bool:
    is_named = bool(_PHOTO.fullmatch(path.suffix))
    try:
        return (
            (is_named or is_photo(path))
            if path.is_file()
            else is_named and not path.exists()
        )
    except OSError:
        if strict:
            raise
        return is_named
