"""Resample a square of a photo in colour."""

import numpy as np
from PIL import Image

from ._face import Face
from ._photo import Photo
from ._resampling import HALF

# A decoded copy this much coarser than asked for serves better than decoding again.
_COARSER = 1.3

# A face that is cut out has this side, and at most this eye distance, in pixels.
_SIDE, _EYE_DISTANCE = 320, 80


def cut_colour(photo: Photo, corner: complex, unit: complex, side: int) -> np.ndarray:
    """Sample a square at the complex points ``corner + unit * (x + iy)``.

    Parameters
    ----------
    photo : Photo
        Only as much of its detail is decoded as the square needs.
    corner, unit : complex
        The top left sample, and the step to its right.
    side : int
        Samples along each side.

    Returns
    -------
    ndarray of shape (side, side, 3)
        RGB in uint8, black past the border.
    """
    image, span = photo.view(step=_COARSER * abs(unit))
    corner, unit = (corner + HALF) / span, unit / span
    if (box := int(abs(unit))) > 1:
        corners = corner + unit * side * np.array([0, 1, 1j, 1 + 1j])
        points = np.array([corners.real, corners.imag])
        start = np.clip(points.min(axis=1) - 2 * box, 0, np.subtract(image.size, 1))
        end = np.clip(points.max(axis=1) + box, start + 1, image.size)
        left, top, right, bottom = map(int, (*start, *end))
        image = image.reduce(box, (left, top, right, bottom))
        corner, unit = (corner - complex(left, top)) / box, unit / box
    origin = corner - unit * HALF
    matrix = unit.real, -unit.imag, origin.real, unit.imag, unit.real, origin.imag
    square = image.transform(
        (side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.asarray(square.convert("RGB"))


def cut_out(face: Face) -> Face:
    """Return a face on a photo of its own that is small enough to keep in memory.

    Parameters
    ----------
    face : Face
        With eyes, or cropped.

    Returns
    -------
    Face
        The face itself, if its photo is small already.
    """
    image, _ = face.photo.view(step=1)
    if image.width * image.height <= 2 * _SIDE**2:
        return face
    if not face.has_eyes:
        cropped = image.crop(face.box).resize((_SIDE, _SIDE), reducing_gap=2)
        return Face(cropped, name=face.name)
    right, left = face.complex_eyes
    unit = max(1, abs(left - right) / _EYE_DISTANCE)
    corner = np.round(face.centre - unit * _SIDE * HALF)
    photo = Photo(cut_colour(face.photo, corner, unit, _SIDE))
    points = np.array(face.landmarks or (face.right_eye, face.left_eye))
    points = (points - (corner.real, corner.imag)) / unit
    if face.landmarks:
        return Face(photo, landmarks=points, name=face.name)
    return Face(photo, *points, name=face.name)


def close_up(face: Face, side: int, field: float) -> Face:
    """Return a face, upright, on a square image of its own.

    Parameters
    ----------
    face : Face
        With eyes, or cropped.
    side : int
        The image's side, in pixels.
    field : float
        The same, in eye distances.

    Returns
    -------
    Face
        The face on the new image, with its eyes or landmarks where they now are.
    """
    if not face.has_eyes:
        return Face(face.photo.view(step=1)[0].crop(face.box).resize((side, side)))
    right, left = face.complex_eyes
    unit = (left - right) * field / side
    corner = face.centre - unit * side * HALF
    points = np.array(face.landmarks or (face.right_eye, face.left_eye)).view(complex)
    points = ((points - corner) / unit).view(float)
    pixels = cut_colour(face.photo, corner, unit, side)
    return Face(pixels, landmarks=points) if face.landmarks else Face(pixels, *points)
