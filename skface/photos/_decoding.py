"""Turn image files into arrays, and arrays into grey levels."""

import importlib.util
import io
import os
import struct
import warnings
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from .._forking import process_lock
from ._jpeg import jpeg_pixels

#: Larger images are refused before they are decoded.
MAX_PIXELS = 150_000_000

_SMALL_FILE_BYTES = 2**20

_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP", "GIF", "AVIF")
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)

# What sets a photo upright, for the EXIF orientations 2 to 8.
_UPRIGHT = dict(enumerate(map(Image.Transpose, (0, 3, 1, 5, 4, 6, 2)), start=2))

#: What Pillow's decoders raise for a damaged file.
DAMAGE = OSError, ValueError, SyntaxError, EOFError, RuntimeError
TOO_LARGE = "it is too large for the memory that is left"

# Filters overshoot black by less than this share of white.
_OVERSHOOT = 0.25

# The warning filters are one list for all threads.
_filtering = process_lock()


class UnreadablePhotoError(ValueError):
    """A photo is damaged or no image at all, or the eyes given for it lie outside it.

    See Also
    --------
    skface.detection.NoFaceError : A sound photo has no face.

    Examples
    --------
    >>> from skface.photos import Photo
    >>> Photo(b"junk", "upload").pixels()
    Traceback (most recent call last):
    skface.photos._decoding.UnreadablePhotoError: upload: cannot read the image...
    """


class _MissingPhotoError(UnreadablePhotoError, FileNotFoundError):
    """A photo's file is not there."""


@cache
def _reads_heif() -> bool:
    return importlib.util.find_spec("pillow_heif") is not None


def _open(file: BinaryIO) -> Image.Image:
    """Read a header, without Pillow's warnings about sizes and unrelated tags."""
    with _filtering, warnings.catch_warnings(action="ignore"):
        try:
            return Image.open(file, formats=_FORMATS)
        except UnidentifiedImageError:
            if not _reads_heif():
                raise
            # Its opener is not registered, which would change the application's Pillow.
            import pillow_heif

            file.seek(0)
            if not pillow_heif.is_supported(file):
                raise
            return pillow_heif.HeifImageFile(file)


def _reader(path: Path) -> BinaryIO:
    """Open a file. A small one takes few system calls, at which threads take turns."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    size = os.fstat(descriptor).st_size
    if not 0 < size <= _SMALL_FILE_BYTES:
        return os.fdopen(descriptor, "rb")
    try:
        return io.BytesIO(os.read(descriptor, size))
    finally:
        os.close(descriptor)


def is_photo(path: Path) -> bool:
    """Say whether a file's content is in an image format that skface reads.

    Parameters
    ----------
    path : path
        The file. Its extension does not matter.

    Returns
    -------
    bool
        True for such a format, even if the rest of the image is damaged or too large.
    """
    with path.open("rb") as file:
        try:
            _open(file)
        except (*DAMAGE, Image.DecompressionBombError) as error:
            return not isinstance(error, UnidentifiedImageError)
    return True


class Header(NamedTuple):
    """What a photo's file says of itself.

    Parameters
    ----------
    size : (width, height)
        As it is stored, before its orientation turns it.
    orientation : int
        As in EXIF; 1 is upright.
    xmp : bytes
        Its XMP packet, which may be empty.

    See Also
    --------
    read_header : Reads it.

    Examples
    --------
    >>> Header((4000, 3000), 6, b"").size
    (4000, 3000)
    """

    size: tuple[int, int]
    orientation: Any
    xmp: bytes


def read_header(path: Path) -> Header:
    """Read a photo's size, orientation and XMP.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    Header
        The three fields. A file that is no image is an error.
    """
    try:
        with path.open("rb") as file, _open(file) as image:
            turn = image.info.get("original_orientation") or _orientation(image)
            size, xmp = image.size, image.info.get("xmp") or b""
            # These give the size that the image has once it is upright.
            if image.format in ("HEIF", "TIFF") and turn in (5, 6, 7, 8):
                size = size[1], size[0]
    except (*DAMAGE, Image.DecompressionBombError) as error:
        raise unreadable(str(path), error) from None
    return Header(size, turn or 1, xmp.encode() if isinstance(xmp, str) else xmp)


def decode(
    source: Path | bytes, name: str, side: float = np.inf, step: float = np.inf
) -> tuple[np.ndarray, int]:
    """Return a file's upright pixels, and how many of the photo's each one spans.

    A JPEG is decoded faster at a half, a quarter or an eighth of its size, if that
    leaves its longer side at least ``side`` and a pixel's span at most ``step``.
    """
    cause = f"it has more than {MAX_PIXELS:,} pixels; scale it down"
    try:
        # Given a path, Pillow maps a rotated grey TIFF into memory at the wrong size.
        file = io.BytesIO(source) if isinstance(source, bytes) else _reader(source)
        with file, _open(file) as image:
            width, height = image.size
            if width * height <= MAX_PIXELS:
                _refuse_thumbnail(image)
                pixels, shrink = None, min(step, max(image.size) / side, *image.size)
                if image.format in ("JPEG", "MPO") and image.mode in ("L", "RGB"):
                    if shrink >= 2:
                        image.draft(None, (int(width / shrink), int(height / shrink)))
                    start, _ = file.tell(), file.seek(0)
                    pixels = jpeg_pixels(image, file.read(), start)
                pixels = check_pixels(upright_pixels(image, pixels), name)
                return pixels, round(max(width, height) / max(pixels.shape[:2]))
    except FileNotFoundError:
        raise _MissingPhotoError(f"{name}: no such image file.") from None
    except Image.DecompressionBombError:
        pass
    except UnidentifiedImageError:
        cause = f"it is empty, or not one of {', '.join(_FORMATS)}"
        cause += ", HEIF" if _reads_heif() else "; HEIC needs skface's extra 'heif'"
    except IsADirectoryError:
        cause = "it is a folder; skface.datasets.load_images lists its photos"
    except MemoryError:
        cause = TOO_LARGE
    except DAMAGE as error:
        cause = str(error).removeprefix(f"{name}: ")
    raise unreadable(name, cause)


def unreadable(name: str, cause: object) -> UnreadablePhotoError:
    """Return the error for an image that gives no pixels.

    Parameters
    ----------
    name : str
        What to call the photo.
    cause : object
        The reason, or another error.

    Returns
    -------
    UnreadablePhotoError
        The error, for the caller to raise.
    """
    reason = str(cause).rstrip(".\n")
    return UnreadablePhotoError(f"{name}: cannot read the image: {reason}.")


def _refuse_thumbnail(image: Image.Image) -> None:
    """Most raw files are TIFFs whose first image is marked as a reduced copy."""
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1:
        raise ValueError(
            "it is a raw file, which shows only a thumbnail; export a JPEG"
        )


def upright_pixels(image: Image.Image, pixels: np.ndarray | None = None) -> np.ndarray:
    """Apply the EXIF rotation, and resolve palettes and colour spaces to RGB.

    The image's ``pixels`` may have been decoded already.
    """
    if pixels is None:
        image.load()
        plain = image.mode in ("L", "RGB", "F") or image.mode.startswith("I")
        pixels = np.asarray(image if plain else image.convert("RGBA"))
    if (orientation := _orientation(image)) in _UPRIGHT:
        pixels = np.asarray(Image.fromarray(pixels).transpose(_UPRIGHT[orientation]))
    pixels.flags.writeable = False
    return pixels


def _orientation(image: Image.Image) -> object:
    """Return the EXIF orientation, or None if the block is missing or malformed."""
    with _filtering, warnings.catch_warnings(action="ignore"):
        try:
            return image.getexif().get(ExifTags.Base.Orientation)
        except (*DAMAGE, struct.error):
            return None


def check_pixels(pixels: np.ndarray, name: str) -> np.ndarray:
    """Require a grey, RGB or RGBA array of finite numbers, with black at zero."""
    has_channels = pixels.ndim == 3 and pixels.shape[2] <= 4
    if pixels.dtype.kind not in "uifb" or not (pixels.ndim == 2 or has_channels):
        raise ValueError(
            f"{name}: a photo is a path, bytes, a binary file, a PIL image, or numbers "
            "of shape (rows, columns) or (rows, columns, 3); got "
            f"{pixels.dtype} of shape {pixels.shape}."
        )
    if not pixels.size:
        raise ValueError(f"{name}: the image is empty.")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError(f"{name}: the image contains NaN or infinity.")
    if pixels.dtype.kind in "if" and pixels.min() < -_OVERSHOOT * white_level(pixels):
        raise ValueError(
            f"{name}: the values run from {pixels.min():g} to {pixels.max():g}, but "
            "black must be 0. For values from -1 to 1, pass (x + 1) / 2."
        )
    return pixels


def white_level(pixels: np.ndarray) -> float:
    """Return the value of white: 255 for uint8, else 1, 255 or 65535 by the range.

    The type alone cannot tell, since floats come in all three ranges. The factor
    of two leaves room for the overshoot of filters.

    Parameters
    ----------
    pixels : ndarray
        A whole image.

    Returns
    -------
    float
        The value of white.
    """
    if pixels.dtype == np.uint8:
        return 255.0
    brightest = float(pixels.max())
    return next((white for white in (1.0, 255.0) if brightest <= 2 * white), 65535.0)


def to_grey(pixels: np.ndarray, white: float) -> np.ndarray:
    """Return the luma of an image. Alpha is ignored.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns) or (rows, columns, n_channels)
        An image, or a part of one.
    white : float
        The :func:`white_level` of the whole image.

    Returns
    -------
    ndarray of shape (rows, columns)
        The grey levels in float32, with white at 1.
    """
    return np.divide(luma(pixels), white, dtype=np.float32)


def luma(pixels: np.ndarray) -> np.ndarray:
    """Return grey levels in the image's own range."""
    if pixels.ndim == 2:
        return pixels
    return pixels[..., :3] @ _LUMA if pixels.shape[2] > 2 else pixels[..., 0]
