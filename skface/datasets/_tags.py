"""The names that photo managers keep with faces, in a photo's XMP or beside it."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._files import atomic_write
from .._names import clean_name, clean_names, printable
from .._tables import errors_in
from .._validation import object_array
from ..photos import Face, Header, read_header
from ._walk import find_photos

if TYPE_CHECKING:
    from ._xmp import Box

_MOST_BYTES = 2**26
# For each EXIF orientation: whether x and y of the stored image are reversed, and
# whether they are then swapped, to give the upright one.
_ORIENTATIONS = {
    2: (True, False, False),
    3: (True, True, False),
    4: (False, True, False),
    5: (False, False, True),
    6: (False, True, True),
    7: (True, True, True),
    8: (True, False, True),
}


def load_tags(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """Load the faces that have names in XMP, as digiKam, Immich and Lightroom write it.

    A sidecar, ``photo.jpg.xmp`` or ``photo.xmp``, counts before the photo's own tags.
    Tags that cannot be read are passed over, with a warning to the logger ``skface``.

    Parameters
    ----------
    path : path
        A photo, or a folder with photos anywhere below it.

    Returns
    -------
    X : ndarray of Face, of shape (n_faces,)
        Each has the box that says which face in its photo is meant. It may be empty.
    y : ndarray of str, of shape (n_faces,)
        The names.
    """
    path = Path(path)
    faces, names = [], []
    for photo in find_photos(path, strict=False)[0] if path.is_dir() else [path]:
        try:
            for name, box in _named_boxes(photo):
                faces.append(Face(photo, box=box))
                names.append(name)
        except (OSError, ValueError) as error:
            logging.getLogger("skface").warning(printable(f"No tags from {error}"))
    return object_array(faces), clean_names(names)


def save_tags(
    photo: str | os.PathLike[str], faces: Iterable[tuple[str, "Box"]]
) -> bool:
    """Write names into a photo's XMP sidecar. The photo is never changed.

    All that the sidecar holds is kept. A face that has another name there keeps it,
    with a warning to the logger ``skface``. A new sidecar, ``photo.jpg.xmp``, starts
    from the photo's own XMP, which it would hide.

    Parameters
    ----------
    photo : path
        The photo.
    faces : iterable of (str, (left, top, right, bottom))
        Each name, and the face's box in the upright photo.

    Returns
    -------
    bool
        Whether there was anything new to write.
    """
    from ._xmp import Region, with_regions

    photo = Path(photo)
    header, sidecar = read_header(photo), _sidecar(photo)
    regions = [Region(name, _stored(box, header)) for name, box in faces]
    with errors_in(sidecar if sidecar.exists() else photo):
        before = _content(sidecar) or header.xmp
        packet, kept = with_regions(before, regions, header.size)
    for old, new in kept:
        if clean_name(old) not in ("", clean_name(new)):
            message = f"{photo}: kept the tag {old!r} on the face of {new!r}."
            logging.getLogger("skface").warning(printable(message))
    if packet:
        with atomic_write(sidecar, private=False, keeps_permissions=True) as file:
            file.write(packet)
    return packet is not None


def _named_boxes(photo: Path) -> list[tuple[str, "Box"]]:
    try:
        header, sidecar = read_header(photo), _sidecar(photo)
    except ValueError:  # Whoever reads its pixels will say what is wrong.
        return []
    for source, packet in (sidecar, _content(sidecar)), (photo, header.xmp):
        if b"metadataworkinggroup" in packet:
            from ._xmp import read_regions

            with errors_in(source):
                regions = read_regions(packet)
            return [
                (r.name, _upright(r.box, header)) for r in regions if clean_name(r.name)
            ]
    return []


def _sidecar(photo: Path) -> Path:
    """Return the sidecar that a photo has, or else the one that it would get."""
    stems = photo.name, photo.stem
    paths = [photo.with_name(stem + end) for stem in stems for end in (".xmp", ".XMP")]
    return next(filter(os.path.isfile, paths), paths[0])


def _content(sidecar: Path) -> bytes:
    if not os.path.isfile(sidecar):  # noqa: PTH113, as the name may be too long.
        return b""
    if sidecar.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{sidecar} is larger than {_MOST_BYTES >> 20} MiB.")
    return sidecar.read_bytes()


def _upright(box: "Box", header: Header) -> "Box":
    """Turn a box in shares of the stored image into pixels of the upright one."""
    *flips, swaps = _ORIENTATIONS.get(header.orientation, (False,) * 3)
    corners = np.reshape(box, (2, 2))
    corners = np.where(flips, 1 - corners, corners) * header.size
    return _box(corners[:, ::-1] if swaps else corners)


def _stored(box: "Box", header: Header) -> "Box":
    """Undo :func:`_upright`, and keep the box inside the image."""
    *flips, swaps = _ORIENTATIONS.get(header.orientation, (False,) * 3)
    corners = np.reshape(box, (2, 2))
    corners = ((corners[:, ::-1] if swaps else corners) / header.size).clip(0, 1)
    return _box(np.where(flips, 1 - corners, corners))


def _box(corners: np.ndarray) -> "Box":
    left, top, right, bottom = np.sort(corners, axis=0).ravel().tolist()
    return left, top, right, bottom
