"""The sample type: a photo, and where in it a face is."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .._validation import object_array, stack_rows
from ._decoding import UnreadablePhotoError
from ._photo import Photo, PhotoLike

Point = tuple[float, float]

#: Faces or photos, in a list, an array or a Series.
Samples = Collection[Any]

# Given as (y, x), the eyes of any face tilted by under 30 degrees are this steep.
_STEEPEST_DEGREES = 60

# In eye distances: how far the nose is below the eyes, and a detector's box's width.
_NOSE_DEPTH, _BOX_WIDTH = 0.4, 2.2

_PREVIEW = 256


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Face:
    """A photo, and what is known of where one face is in it.

    Points are (x, y) in pixels from the centre of the top left one, after any EXIF
    rotation. Unless a detector is to find its eyes, a face without any is taken as
    already cropped, to its box if it has one.

    Parameters
    ----------
    image : path, bytes, binary file, PIL image or array
        The photo; see :class:`~skface.photos.Photo`.
    right_eye, left_eye : (x, y), optional
        Eye centres. The right eye is the person's own, so it has the smaller x.
    box : (left, top, right, bottom), optional
        The outline of the face.
    landmarks : array-like of shape (5, 2), optional
        The right eye, left eye, nose, and right and left mouth corner. They set the
        eyes, and may lie at any angle or past the border.
    confidence : float, optional
        How sure a detector is that this is a face, from 0 to 1.
    name : str, optional
        What messages and reports call it; by default its path.

    See Also
    --------
    FaceDetector : Find the faces in a photo.

    Examples
    --------
    >>> Face("ada.jpg", right_eye=(120, 171), left_eye=(164, 168))
    Face('ada.jpg', right_eye=(120.0, 171.0), left_eye=(164.0, 168.0))
    """

    photo: Photo
    right_eye: Point | None
    left_eye: Point | None
    box: tuple[float, float, float, float] | None
    landmarks: tuple[Point, ...] | None
    confidence: float | None
    name: str

    def __init__(
        self,
        image: Face | PhotoLike,
        right_eye: ArrayLike | None = None,
        left_eye: ArrayLike | None = None,
        *,
        box: ArrayLike | None = None,
        landmarks: ArrayLike | None = None,
        confidence: float | None = None,
        name: str = "",
    ) -> None:
        if isinstance(image, Face):
            image, name = image.photo, name or image.name
        photo = image if isinstance(image, Photo) else Photo(image, name)
        name = name or photo.name
        where, eyes = name or "Face", (None, None)
        if landmarks is not None:
            landmarks = _numbers(landmarks, (5, 2), f"{where}: landmarks")
            eyes = landmarks[:2]
        elif right_eye is not None or left_eye is not None:
            eyes = _upright_eyes(right_eye, left_eye, where)
        vars(self).update(
            photo=photo,
            right_eye=eyes[0],
            left_eye=eyes[1],
            box=None if box is None else _numbers(box, (4,), f"{where}: box"),
            landmarks=landmarks,
            confidence=None if confidence is None else float(confidence),
            name=name,
        )
        if isinstance(self.image, np.ndarray):
            self.check_inside(self.image.shape)

    def __repr__(self) -> str:
        eyes = f", right_eye={self.right_eye}, left_eye={self.left_eye}"
        return f"Face({self.name!r}{eyes if self.has_eyes else ''})"

    def _repr_png_(self) -> bytes:
        """Show the face in a notebook, with its eyes or landmarks."""
        from PIL import ImageDraw

        image, span = self.photo.view(side=_PREVIEW)
        shown = image.convert("RGB")
        shown.thumbnail((_PREVIEW, _PREVIEW))
        scale, draw = shown.width / (image.width * span), ImageDraw.Draw(shown)
        for x, y in filter(None, self.landmarks or (self.right_eye, self.left_eye)):
            draw.circle((x * scale, y * scale), 2, "lime")
        if self.box:
            draw.rectangle([edge * scale for edge in self.box], outline="lime")
        shown.save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    @property
    def image(self) -> Path | bytes | np.ndarray:
        """The photo's path, or its bytes or pixels if it came in memory."""
        return self.photo.source

    @property
    def has_eyes(self) -> bool:
        """Whether the eyes are known."""
        return self.right_eye is not None

    @property
    def is_file(self) -> bool:
        """Whether the image is a path."""
        return isinstance(self.image, Path)

    @property
    def complex_eyes(self) -> np.ndarray:
        """The right and the left eye as ``x + iy``: a similarity is then a product."""
        return np.array([self.right_eye, self.left_eye]).view(complex).ravel()

    @property
    def place(self) -> tuple[complex, float] | None:
        """The middle of the eyes as ``x + iy``, and their distance.

        A box alone gives an estimate, and a face with neither has None.
        """
        if self.right_eye and self.left_eye:
            right, left = complex(*self.right_eye), complex(*self.left_eye)
            return (right + left) / 2, abs(left - right)
        if self.box:
            start, end = complex(*self.box[:2]), complex(*self.box[2:])
            return (start + end) / 2, abs(end - start) / 3
        return None

    @property
    def centre(self) -> complex:
        """The middle of a face with eyes, at the nose, as ``x + iy``."""
        right, left = self.complex_eyes
        return (right + left) / 2 + _NOSE_DEPTH * 1j * (left - right)

    @property
    def width(self) -> float:
        """The width of the box, or an estimate from the eyes, or 0."""
        if self.box:
            return self.box[2] - self.box[0]
        return _BOX_WIDTH * self.place[1] if self.place else 0.0

    def frame(self, shape: tuple[int, ...]) -> tuple[complex, complex]:
        """Return the part of the photo that is the face, if it has no eyes.

        Parameters
        ----------
        shape : (rows, columns, ...)
            The photo's size.

        Returns
        -------
        centre, size : complex
            Those of its box, or else of the whole photo, as ``x + iy``.
        """
        edges = self.box or (-0.5, -0.5, shape[1] - 0.5, shape[0] - 0.5)
        start, end = complex(*edges[:2]), complex(*edges[2:])
        return (start + end) / 2, end - start

    def pixels(self) -> np.ndarray:
        """Return the photo as an array, reading it if it is a file.

        Returns
        -------
        ndarray of shape (rows, columns) or (rows, columns, n_channels)
            The pixels, which are read-only.
        """
        pixels = self.photo.pixels()
        self.check_inside(pixels.shape)
        return pixels

    def check_inside(self, shape: tuple[int, ...]) -> None:
        """Raise if given eyes are outside the photo.

        Parameters
        ----------
        shape : (rows, columns, ...)
            The photo's size.
        """
        rows, columns = shape[:2]
        for x, y in filter(None, (self.right_eye, self.left_eye)):
            if not (self.landmarks or (-0.5 <= x <= columns and -0.5 <= y <= rows)):
                raise UnreadablePhotoError(
                    f"{self.name or 'Face'}: the eye at ({x:g}, {y:g}) is outside the "
                    f"image, which is {columns} wide and {rows} high."
                )

    def without_eyes(self) -> Face:
        """Forget the eyes and the landmarks.

        Returns
        -------
        Face
            The same photo, box and name.
        """
        return Face(self, box=self.box)

    def replace(self, **fields: Any) -> Self:
        """Copy the face with some fields changed, which are not checked.

        Parameters
        ----------
        **fields : dict
            New values, such as ``name`` or ``photo``.

        Returns
        -------
        Face
            The copy.
        """
        face = object.__new__(type(self))
        vars(face).update(vars(self), **fields)
        return face


def _numbers(values: Any, shape: tuple[int, ...], what: str) -> Any:
    """Return finite floats of a 1-D or 2-D shape, as tuples."""
    array = np.array(values, dtype=float)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{what} must have shape {shape}, with no NaN or infinity.")
    return tuple(array.tolist() if array.ndim == 1 else map(tuple, array.tolist()))


def _upright_eyes(right_eye: Any, left_eye: Any, name: str) -> Any:
    where = f"{name}: eyes {right_eye} and {left_eye}"
    right, left = (_numbers(e, (2,), f"{where} both") for e in (right_eye, left_eye))
    across, down = left[0] - right[0], left[1] - right[1]
    if math.hypot(across, down) < 1:
        raise ValueError(f"{where} are coincident, or less than a pixel apart.")
    if math.degrees(math.atan2(abs(down), abs(across))) > _STEEPEST_DEGREES:
        raise ValueError(
            f"{where} are nearly above each other. Each must be (x, y), not (y, x), "
            "after any EXIF rotation."
        )
    if across < 0:
        raise ValueError(
            f"{where} look swapped: right_eye is the person's own right, "
            "so it has the smaller x."
        )
    return right, left


def plausible(shape: tuple[int, ...], right: complex, left: complex) -> bool:
    """Say whether eyes are level enough, in order, and inside an image.

    Parameters
    ----------
    shape : (rows, columns, ...)
        The image's size.
    right, left : complex
        The eyes, as ``x + iy``.

    Returns
    -------
    bool
        Whether :class:`Face` would take them.
    """
    level = abs(np.angle(left - right, deg=True)) < _STEEPEST_DEGREES
    inside = (0 <= e.imag < shape[0] and 0 <= e.real < shape[1] for e in (right, left))
    return bool(level and right.real + 1 < left.real and all(inside))


def as_faces(X: Samples) -> np.ndarray:
    """Turn a list of faces or photos into faces with names.

    Parameters
    ----------
    X : iterable of Face or of photos
        A single photo is an error, since its rows would pass for photos.

    Returns
    -------
    ndarray of shape (n_samples,)
        The :class:`Face` objects.
    """
    shape: tuple[int, ...] = getattr(X, "shape", ())
    is_frame = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    single = Face | Photo | str | os.PathLike | bytes | Image.Image
    if isinstance(X, single) or hasattr(X, "read"):
        raise ValueError(
            "A list of faces or photos is needed. Put a single photo in a list; "
            "skface.datasets.load_images lists those in a folder."
        )
    if is_frame:
        raise ValueError(
            "A list of faces or photos is needed. Put a single photo in a list, and "
            "reshape flat rows to (n, rows, columns). For embeddings, give "
            "FaceVerifier features=None."
        )
    faces = object_array(_as_face(item, f"sample {i}") for i, item in enumerate(X))
    if not len(faces):
        raise ValueError("X has no faces.")
    return faces


def as_samples(X: Collection) -> np.ndarray:
    """Return numbers if all the samples are arrays, and otherwise faces.

    Parameters
    ----------
    X : collection
        Faces, photos, or arrays of any shape.

    Returns
    -------
    ndarray of length n_samples
        The samples. Arrays of one shape are stacked.
    """
    if hasattr(X, "shape") and np.asarray(X).dtype.kind in "iuf":
        return np.asarray(X)
    if not len(X) or not all(isinstance(x, np.ndarray | list | tuple) for x in X):
        return as_faces(X)
    return stack_rows(X)


def _as_face(item: Face | PhotoLike, name: str) -> Face:
    if not isinstance(item, Face):
        named = isinstance(item, str | os.PathLike | Photo)
        item = Face(item, name="" if named else name)
    return item if item.name else item.replace(name=name)


def sample_names(samples: Iterable[object]) -> np.ndarray:
    """Return what to call each sample in a message.

    Parameters
    ----------
    samples : iterable
        Faces, or any other samples.

    Returns
    -------
    ndarray of shape (n_samples,)
        A face's name, or "sample" and its position.
    """
    return np.array([getattr(s, "name", f"sample {i}") for i, s in enumerate(samples)])
