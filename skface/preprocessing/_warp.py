"""Resample a rectangle of an image, anti-aliased."""

import numpy as np
from scipy import ndimage

from ._image import to_grey


def warp(
    pixels: np.ndarray,
    white: float,
    matrix: np.ndarray,
    origin: np.ndarray,
    shape: tuple[int, int],
    anchor: np.ndarray,
) -> np.ndarray:
    """Sample the image at ``origin + matrix @ (row, column)``.

    Only the region under the window is read, and edge pixels continue past the
    border. A large image is first averaged in boxes, whose grid passes through
    the pixel ``anchor``, so that the result moves with the face.
    """
    step = np.linalg.norm(matrix, axis=0)
    box = max(1, int(step.min() / 2))
    # Pixels are taken to carry a blur of half their pitch, before and after.
    sigma = 0.5 * np.sqrt(np.maximum((step / box) ** 2 - 1, 0))
    margin = (np.ceil(3 * sigma) + 2) * box

    last_row, last_column = shape[0] - 1, shape[1] - 1
    corners = origin[:, None] + matrix @ [
        [0, 0, last_row, last_row],
        [0, last_column] * 2,
    ]
    start = anchor + box * np.floor((corners.min(axis=1) - margin - anchor) / box)
    size = np.ceil((corners.max(axis=1) + margin - start) / box).astype(int) + 1

    region = _crop(pixels, white, start.astype(int), size * box)
    if box > 1:
        region = region.reshape(size[0], box, -1).mean(axis=1)
        region = region.reshape(*size, box).mean(axis=2)
    region = ndimage.gaussian_filter(region, sigma, mode="nearest", truncate=3)
    offset = (origin - start - (box - 1) / 2) / box
    return ndimage.affine_transform(
        region, matrix / box, offset, shape, order=1, mode="nearest"
    )


def cut(
    pixels: np.ndarray, white: float, corner: complex, unit: complex, side: int
) -> np.ndarray:
    """Sample a square at the complex points ``corner + unit * (x + iy)``."""
    matrix, origin = similarity(corner, unit)
    return warp(pixels, white, matrix, origin, (side, side), origin // 1)


def similarity(corner: complex, unit: complex) -> tuple[np.ndarray, np.ndarray]:
    """Restate ``corner + unit * (x + iy)`` as a matrix and origin for (row, column)."""
    matrix = np.array([[unit.real, unit.imag], [-unit.imag, unit.real]])
    return matrix, np.array([corner.imag, corner.real])


def _crop(
    pixels: np.ndarray, white: float, start: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """Cut out a grey rectangle that may reach past the border."""
    rows, columns = (
        np.arange(first, first + n).clip(0, length - 1)
        for first, n, length in zip(start, size, pixels.shape, strict=False)
    )
    inside = to_grey(
        pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], white
    )
    if inside.shape == tuple(size):
        return inside
    return inside.take(rows - rows[0], axis=0).take(columns - columns[0], axis=1)
