"""One type for a photo in any of its forms."""

import copy
import hashlib
import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .._files import absolute_path
from ._decoding import (
    DAMAGE,
    UnreadablePhotoError,
    check_pixels,
    decode,
    to_grey,
    unreadable,
    upright_pixels,
    white_level,
)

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
    error : str, optional
        Why it cannot be used, if that is known already. This is raised when its pixels
        are needed, so that it does not stop the other photos of a batch.

    See Also
    --------
    Face : A photo, and where in it a face is.

    Examples
    --------
    >>> Photo(b"P5 2 1 255 \\x00\\xff").pixels().tolist()
    [[0, 255]]
    """

    def __init__(self, source: Any, name: str = "", error: str | None = None) -> None:
        self.source: Path | bytes | np.ndarray
        self.name, self.error = name, error
        if isinstance(source, str | os.PathLike):
            # Absolute, so that it means the same on a worker or after a chdir.
            self.source, self.name = absolute_path(source), name or str(source)
        elif isinstance(source, bytes | bytearray | memoryview):
            self.source = bytes(source)
        elif hasattr(source, "read"):
            self.source = _read(source, name or "Photo")
        elif isinstance(source, Image.Image):
            try:
                self.source = check_pixels(upright_pixels(source), name or "Photo")
            except DAMAGE as cause:
                self.source, self.error = b"", str(unreadable(name or "Photo", cause))
        else:
            self.source = check_pixels(np.array(source), name or "Photo")
            self.source.flags.writeable = False
        self._keeps = False
        self._decoded: tuple[np.ndarray, int] | None = None
        self._views: tuple[tuple[Image.Image, int], ...] = ()
        self._hashes: dict[Hashable, str] = {}

    def __repr__(self) -> str:
        return f"Photo({self.name!r})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels(), dtype, copy=copy)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_decoded": None, "_views": ()}

    @property
    def n_kept_bytes(self) -> int:
        """The memory that decoded pixels take; see :meth:`kept`."""
        viewed = sum(i.width * i.height * len(i.getbands()) for i, _ in self._views)
        return viewed + (self._decoded[0].nbytes if self._decoded else 0)

    def kept(self) -> Self:
        """Return the same photo, keeping what it decodes for as long as it lives.

        Returns
        -------
        Photo
            The photo, to pass through several steps that should decode it only once.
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
            The pixels, which are read-only.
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
        # The earliest that serves, so that what else was asked for changes nothing.
        for image, span in self._views:
            if _suffices(image.size, span, side, step):
                return image, span
        pixels, span = self._pixels(side, step)
        view = _as_image(pixels), span
        if self._keeps:
            self._views += (view,)
        return view

    def digest(self) -> str:
        """Hash the picture, whatever its name, format or pixel type.

        Returns
        -------
        str
            The hash, as 24 hexadecimal digits.
        """
        return self._remembered(self._hash_pixels)

    def checksum(self) -> str:
        """Hash the photo as it came, which is quicker, since no file is decoded.

        Returns
        -------
        str
            The hash, which is the same for exact copies of a file. For an array it is
            the :meth:`digest`.
        """
        return self._remembered(self._hash_source)

    def _hash_pixels(self) -> str:
        pixels = self.pixels()
        step = max(1, min(pixels.shape[:2]) // 256)
        grey = to_grey(pixels[::step, ::step], white_level(pixels))
        return digest_numbers(np.rint(255 * grey))

    def _hash_source(self) -> str:
        if isinstance(self.source, np.ndarray):
            return self.digest()
        source = self.source
        content = source.read_bytes() if isinstance(source, Path) else source
        return hashlib.sha256(content).hexdigest()

    def _remembered(self, compute: Callable[[], str]) -> str:
        """Compute a hash once, or again if the file has changed."""
        key: Hashable = compute.__name__
        if isinstance(self.source, Path) and self.source.exists():
            stat = self.source.stat()
            key = key, stat.st_mtime_ns, stat.st_size
        if key not in self._hashes:
            self._hashes[key] = compute()
        return self._hashes[key]

    def _pixels(self, side: float, step: float) -> tuple[np.ndarray, int]:
        if self.error:
            raise UnreadablePhotoError(self.error)
        if isinstance(self.source, np.ndarray):
            return self.source, 1
        decoded = self._decoded
        if decoded and _suffices(decoded[0].shape[:2], decoded[1], side, step):
            return decoded
        decoded = decode(self.source, self.name or "Photo", side, step)
        if self._keeps:
            self._decoded = decoded
        return decoded


def _suffices(size: tuple[int, ...], span: int, side: float, step: float) -> bool:
    """Say whether a decoded image has the detail that is asked for."""
    return span == 1 or (span <= step and max(size) >= side)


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
