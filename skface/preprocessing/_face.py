"""The sample type: an image with its eyes."""

import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._validation import object_array
from ._image import check_pixels, read_pixels

Point = tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Face:
    """One image of one face, with its eyes if they are known.

    Parameters
    ----------
    image : path or array of shape (rows, columns) or (rows, columns, 3)
        A file is read when its pixels are needed. An array is copied.
    right_eye, left_eye : (x, y), optional
        Eye centres in pixels, after any EXIF rotation. The right eye is the
        person's own, so it has the smaller x. A face without eyes is taken as
        already cropped.
    name : str, optional
        What messages and reports call it; by default its path.
    shift, scale, mirror
        A variation of the window, which :class:`FaceNormalizer` applies and
        :class:`WindowExtension` sets. The shift is (x, y) in window widths.
    degrade : callable, optional
        A function of the window, which :class:`FaceNormalizer` applies last.

    Examples
    --------
    >>> Face("ada.jpg", right_eye=(120, 171), left_eye=(164, 168))
    Face('ada.jpg', right_eye=(120.0, 171.0), left_eye=(164.0, 168.0))
    """

    image: Any
    right_eye: Point | None = None
    left_eye: Point | None = None
    _: KW_ONLY
    name: str = ""
    shift: Point = (0.0, 0.0)
    scale: float = 1.0
    mirror: bool = False
    degrade: Callable[[np.ndarray], np.ndarray] | None = None

    # No fields: what is already known of the image, in copies made by _with.
    _pixels = None
    _fingerprint = None

    def __post_init__(self) -> None:
        fields = vars(self)
        if isinstance(self.image, str | os.PathLike):
            fields.update(image=Path(self.image), name=self.name or str(self.image))
        else:
            fields["image"] = check_pixels(np.array(self.image), self.name or "Face")
            self.image.flags.writeable = False
        if self.right_eye is not None or self.left_eye is not None:
            fields["right_eye"], fields["left_eye"] = self._checked_eyes()
            if isinstance(self.image, np.ndarray):
                self._check_eyes_inside(self.image)

    def __repr__(self) -> str:
        image = str(self.image) if self.is_file else f"array{self.image.shape}"
        eyes = f", right_eye={self.right_eye}, left_eye={self.left_eye}"
        return f"Face({image!r}{eyes if self.has_eyes else ''})"

    @property
    def has_eyes(self) -> bool:
        """Whether the eyes are known."""
        return self.right_eye is not None

    @property
    def is_file(self) -> bool:
        """Whether the image is a path."""
        return isinstance(self.image, Path)

    def pixels(self) -> np.ndarray:
        """Return the image as an array, reading it if it is a file."""
        if not self.is_file:
            return self.image
        pixels = read_pixels(self.image) if self._pixels is None else self._pixels
        if self.has_eyes:
            self._check_eyes_inside(pixels)
        return pixels

    def without_eyes(self) -> Self:
        """Return the same image with its eyes forgotten."""
        return self._with(right_eye=None, left_eye=None)

    @property
    def _eyes(self) -> np.ndarray:
        """The right and the left eye, as ``x + iy``."""
        return np.array([self.right_eye, self.left_eye]).view(complex).ravel()

    def _with_eyes(self, right: complex, left: complex) -> Self:
        """Set eyes, as ``x + iy``, that are known to be :func:`plausible`."""
        points = [(float(eye.real), float(eye.imag)) for eye in (right, left)]
        return self._with(right_eye=points[0], left_eye=points[1])

    def _with(self, **changes: Any) -> Self:
        """Change fields that need no check, sharing the image."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), **changes)
        return other

    def _checked_eyes(self) -> tuple[Point, Point]:
        where = f"{self.name or 'Face'}: eyes {self.right_eye} and {self.left_eye}"
        try:
            eyes = np.array([self.right_eye, self.left_eye], dtype=float)
            (right_x, right_y), (left_x, left_y) = eyes.tolist()
        except (TypeError, ValueError):
            raise ValueError(f"{where} must both be (x, y).") from None
        if not np.isfinite(eyes).all():
            raise ValueError(f"{where} contain NaN or infinity.")
        if np.hypot(left_x - right_x, left_y - right_y) < 1:
            raise ValueError(f"{where} are coincident, or less than a pixel apart.")
        if right_x >= left_x:
            raise ValueError(
                f"{where} look swapped: right_eye is the person's own right, "
                "so it has the smaller x."
            )
        return (right_x, right_y), (left_x, left_y)

    def _check_eyes_inside(self, pixels: np.ndarray) -> None:
        rows, columns = pixels.shape[:2]
        for x, y in filter(None, (self.right_eye, self.left_eye)):
            if not (-0.5 <= x <= columns and -0.5 <= y <= rows):
                raise ValueError(
                    f"{self.name or 'Face'}: the eye at ({x:g}, {y:g}) is outside the "
                    f"image, which is {columns} wide and {rows} high."
                )


def plausible(shape: tuple[int, ...], right: complex, left: complex) -> bool:
    """Say whether eyes, as ``x + iy``, are in order and inside an image."""
    return right.real + 1 < left.real and all(
        0 <= eye.imag < shape[0] and 0 <= eye.real < shape[1] for eye in (right, left)
    )


def as_faces(X: Any) -> np.ndarray:
    """Turn faces, paths or arrays into a 1-D array of named :class:`Face`."""
    if isinstance(X, Face | str | os.PathLike) or getattr(X, "ndim", 1) == 2:
        raise ValueError(
            "X must be a list of faces, paths or images. Put a single image in a "
            "list, and reshape flat rows to (n, rows, columns). For embeddings, "
            "give FaceVerifier features=None."
        )
    faces = object_array(_as_face(item, f"sample {i}") for i, item in enumerate(X))
    if not len(faces):
        raise ValueError("X has no faces.")
    return faces


def _as_face(item: Any, name: str) -> Face:
    if isinstance(item, Face):
        return item if item.name else item._with(name=name)
    return Face(item) if isinstance(item, str | os.PathLike) else Face(item, name=name)
