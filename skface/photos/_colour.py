"""Resample a square of a photo in colour, for the networks."""

import numpy as np
from PIL import Image

from ._photo import Photo
from ._resampling import HALF

# A decoded copy this much coarser than asked for serves better than decoding again.
_COARSER = 1.3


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
