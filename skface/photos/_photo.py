"""One type for a photo in any of its forms."""

import copy
import hashlib
import os
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ._decoding import check_pixels, decode, to_grey, upright_pixels, white_level

PhotoLike: TypeAlias = (
    "Photo | str | os.PathLike[str] | bytes | BinaryIO | Image.Image | ArrayLike"
)


class Photo:
    """A photo, in whichever form it came.

    Parameters
    ----------
    source : path, bytes, binary file, PIL image or array
        A path or bytes are decoded when the pixels are needed. The others are
        copied. An array is (rows, columns) or RGB.
    name : str, optional
        What messages and reports call it; by default its path.

    See Also
    --------
    Face : A photo, and where in it a face is.

    Examples
    --------
    >>> Photo(b"P5 2 1 255 \\x00\\xff").pixels().tolist()
    [[0, 255]]
    """

    def __init__(self, source: Any, name: str = "") -> None:
        self.source: Path | bytes | np.ndarray
        self.name = name
        if isinstance(source, str | os.PathLike):
            # Absolute, so that it means the same on a worker or after a chdir.
            self.source, self.name = Path(source).absolute(), name or str(source)
        elif isinstance(source, bytes | bytearray | memoryview):
            self.source = bytes(source)
        elif hasattr(source, "read"):
            self.source = _read(source, name or "Photo")
        else:
            read = upright_pixels if isinstance(source, Image.Image) else np.array
            self.source = check_pixels(read(source), name or "Photo")
            self.source.flags.writeable = False
        self._keeps = False
        self._decoded: tuple[np.ndarray, int] | None = None
        self._viewed: tuple[np.ndarray, Image.Image] | None = None
        self._digests: dict[tuple[int, ...], str] = {}

    def __repr__(self) -> str:
        return f"Photo({self.name!r})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels(), dtype, copy=copy)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_decoded": None, "_viewed": None}

    @property
    def n_kept_bytes(self) -> int:
        """The memory that decoded pixels take; see :meth:`kept`."""
        return sum(kept[0].nbytes for kept in (self._decoded, self._viewed) if kept)

    def kept(self) -> Self:
        """Return the same photo, keeping what it decodes for as long as it lives.

        Returns
        -------
        Photo
            Pass it through several steps to decode a file only once.
        """
        if self._keeps:
            return self
        photo = copy.copy(self)
        photo._keeps = True
        return photo

    def pixels(self) -> np.ndarray:
        """Return the image, after its EXIF rotation.

        Returns
        -------
        ndarray of shape (rows, columns) or (rows, columns, n_channels)
            Read-only.
        """
        return self._pixels(np.inf, 1)[0]

    def view(self, side: float = 1, step: float = np.inf) -> tuple[Image.Image, int]:
        """Return an 8-bit image, smaller than the photo if that is faster to decode.

        Parameters
        ----------
        side : float, default=1
            Its longer side is at least this, or the photo's own.
        step : float, optional
            One of its pixels spans at most this many of the photo's, or one.

        Returns
        -------
        image : PIL image
            Grey or RGB. It must not be changed.
        span : int
            How many of the photo's pixels one of the image's spans.
        """
        pixels, span = self._pixels(side, step)
        viewed = self._viewed
        if viewed is None or viewed[0] is not pixels:
            viewed = pixels, _as_image(pixels)
        if self._keeps:
            self._viewed = viewed
        return viewed[1], span

    def digest(self) -> str:
        """Hash the picture, whatever its name, format or pixel type.

        Returns
        -------
        str
            24 hexadecimal digits.
        """
        stamp: tuple[int, ...] = ()
        if isinstance(self.source, Path) and self.source.exists():
            stat = self.source.stat()
            stamp = stat.st_mtime_ns, stat.st_size
        if stamp not in self._digests:
            pixels = self.pixels()
            step = max(1, min(pixels.shape[:2]) // 256)
            grey = to_grey(pixels[::step, ::step], white_level(pixels))
            self._digests[stamp] = digest_numbers(np.rint(255 * grey))
        return self._digests[stamp]

    def _pixels(self, side: float, step: float) -> tuple[np.ndarray, int]:
        if isinstance(self.source, np.ndarray):
            return self.source, 1
        if decoded := self._decoded:
            pixels, span = decoded
            if span == 1 or (span <= step and max(pixels.shape[:2]) >= side):
                return decoded
        decoded = decode(self.source, self.name or "Photo", side, step)
        if self._keeps:
            self._decoded = decoded
        return decoded


def _as_image(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        levels = np.multiply(pixels, 255 / white_level(pixels), dtype=np.float32)
        pixels = np.rint(levels.clip(0, 255)).astype(np.uint8)
    return Image.fromarray(pixels)


def digest_numbers(numbers: ArrayLike) -> str:
    """Hash an array's values in float32."""
    data = np.ascontiguousarray(numbers, np.float32).data
    return hashlib.sha256(data).hexdigest()[:24]


def _read(file: BinaryIO, name: str) -> bytes:
    if hasattr(file, "encoding"):
        raise ValueError(f"{name}: the file is open as text; open it with mode 'rb'.")
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    return file.read()
