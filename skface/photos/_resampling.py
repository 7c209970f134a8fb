"""Resample a rectangle of an image, anti-aliased."""

import numpy as np
from scipy import ndimage

from ._decoding import to_grey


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

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns) or (rows, columns, n_channels)
        The image.
    white : float
        Its :func:`white_level`.
    matrix : ndarray of shape (2, 2)
        Its columns are the steps down and across the window, as (row, column).
    origin : ndarray of shape (2,)
        The window's top left sample, as (row, column).
    shape : (rows, columns)
        Size of the window.
    anchor : ndarray of shape (2,)
        A whole pixel, as (row, column).

    Returns
    -------
    ndarray of the given shape
        Grey levels in float32, with white at 1.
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

    region = _shrunk(pixels, start.astype(int), size, box)
    region = ndimage.gaussian_filter(
        to_grey(region, white), sigma, mode="nearest", truncate=3
    )
    offset = (origin - start - (box - 1) / 2) / box
    return ndimage.affine_transform(
        region, matrix / box, offset, shape, order=1, mode="nearest"
    )


def cut(
    pixels: np.ndarray, white: float, corner: complex, unit: complex, side: int
) -> np.ndarray:
    """Sample a square at the complex points ``corner + unit * (x + iy)``.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns) or (rows, columns, n_channels)
        The image.
    white : float
        Its :func:`white_level`.
    corner, unit : complex
        The top left sample, and the step to its right.
    side : int
        Samples along each side.

    Returns
    -------
    ndarray of shape (side, side)
        As from :func:`warp`.
    """
    matrix, origin = similarity(corner, unit)
    return warp(pixels, white, matrix, origin, (side, side), origin // 1)


def similarity(corner: complex, unit: complex) -> tuple[np.ndarray, np.ndarray]:
    """Restate ``corner + unit * (x + iy)`` as a matrix and origin for (row, column).

    Parameters
    ----------
    corner, unit : complex
        The top left sample, and the step to its right.

    Returns
    -------
    matrix : ndarray of shape (2, 2)
        As :func:`warp` takes it.
    origin : ndarray of shape (2,)
        The corner's row and column.
    """
    matrix = np.array([[unit.real, unit.imag], [-unit.imag, unit.real]])
    return matrix, np.array([corner.imag, corner.real])


def _shrunk(
    pixels: np.ndarray, start: np.ndarray, size: np.ndarray, box: int
) -> np.ndarray:
    """Average a rectangle of ``size`` boxes, which may reach past the border."""
    rows, columns = (
        np.arange(first, first + n * box).clip(0, length - 1)
        for first, n, length in zip(start, size, pixels.shape, strict=False)
    )
    region = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    for axis, wanted in enumerate((rows, columns)):
        if region.shape[axis] < len(wanted):
            region = region.take(wanted - wanted[0], axis)
        if box > 1:
            boxes = *region.shape[:axis], -1, box, *region.shape[axis + 1 :]
            region = region.reshape(boxes).mean(axis + 1, np.float32)
    return region
