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
    r"|hei[cf]|avif|jxl|jp2|dng|cr[23]|nef|arw|raf|orf|rw2|psd)\Z",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(\d+)")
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
        The other files, apart from hidden ones, XMP sidecars and eye files.
    """
    photos: list[Path] = []
    others: list[Path] = []
    for file, is_a_photo in _files_below(Path(path), (), strict):
        (photos if is_a_photo else others).append(file)
    others = [file for file in others if file.suffix.lower() != ".xmp"]
    if any(file.suffix in EYE_SUFFIXES for file in others):
        eye_files = set(map(find_eye_file, photos))
        others = [file for file in others if file not in eye_files]
    return photos, others


def visible_entries(folder: Path) -> list[Path]:
    """List what a person put in a folder, in natural order."""
    return [folder / entry.name for entry in _entries(folder)[0]]


def _entries(folder: Path) -> tuple[list[os.DirEntry[str]], bool]:
    """Return the visible entries in natural order, and whether there are others."""

    def natural(entry: os.DirEntry[str]) -> tuple[list[int | str], str]:
        parts = _NUMBER.split(entry.name)
        return [int(p) if i % 2 else p for i, p in enumerate(parts)], entry.name

    with os.scandir(folder) as listing:
        entries = list(listing)
    visible = [entry for entry in entries if not _SYSTEM_NAME.fullmatch(entry.name)]
    return sorted(visible, key=natural), len(visible) < len(entries)


def _files_below(
    folder: Path, ancestors: tuple[Path, ...], strict: bool
) -> Iterator[tuple[Path, bool]]:
    """Yield each file, and whether it is a photo."""
    entries, has_hidden = _entries(folder)
    # What `identify --out` draws into a subfolder is not read again.
    copies = written_files(folder) if has_hidden and ancestors else set()
    ancestors += (folder,)
    for entry in entries:
        path, is_named = folder / entry.name, bool(_PHOTO.search(entry.name))
        try:
            if entry.is_dir():
                if entry.is_symlink() and any(map(path.samefile, ancestors)):
                    raise ValueError(
                        f"{path} is a link to {path.resolve()}, which holds it."
                    )
                for file, is_a_photo in _files_below(path, ancestors, strict):
                    if not copies or file not in copies:
                        yield file, is_a_photo
            elif entry.is_symlink() and not path.exists():
                raise FileNotFoundError(
                    f"{path} is a broken link to {path.readlink()}."
                )
            elif not copies or path not in copies:
                yield path, entry.is_file() and (is_named or is_photo(path))
        except (OSError, ValueError):
            if strict:
                raise
            yield path, is_named
