"""Resample a rectangle of an image in grey, anti-aliased.

Points are complex numbers, ``x + iy``. The geometry is in plain Python, and each step
is one call: for a small window, more calls would take longer than the pixels do.
"""

import math

import numpy as np
from PIL import Image

from ._decoding import to_grey

# Pillow measures from the edges of pixels, and skface from their centres.
HALF = 0.5 + 0.5j


def warp(
    pixels: np.ndarray,
    white: float,
    corner: complex,
    across: complex,
    down: complex,
    shape: tuple[int, int],
    anchor: complex,
) -> np.ndarray:
    """Sample an image at ``corner + across * column + down * row``.

    Only the region under the window is read, and edge pixels continue past the
    border. A large image is first averaged in boxes.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns) or (rows, columns, n_channels)
        The image.
    white : float
        Its :func:`white_level`.
    corner : complex
        The window's top left sample.
    across, down : complex
        The steps along a row and along a column.
    shape : (rows, columns)
        Size of the window.
    anchor : complex
        A box starts at this pixel, so that the result can move with the face.

    Returns
    -------
    ndarray of the given shape
        Grey levels in float32, with white at 1.
    """
    box = max(1, int(min(abs(across), abs(down)) / 2))
    # Pixels are taken to carry a blur of half their pitch, before and after.
    sigma_x, sigma_y = (
        0.5 * math.sqrt(max((abs(step) / box) ** 2 - 1, 0)) for step in (across, down)
    )
    width, height = across * (shape[1] - 1), down * (shape[0] - 1)
    ends = corner, corner + width, corner + height, corner + width + height
    columns = _reach([end.real for end in ends], sigma_x, box, anchor.real)
    rows = _reach([end.imag for end in ends], sigma_y, box, anchor.imag)

    region = _blurred(to_grey(_shrunk(pixels, rows, columns), white), sigma_x, sigma_y)
    start = complex(columns.start, rows.start)
    corner = (corner + HALF - start) / box - HALF
    image = Image.fromarray(region)
    return np.asarray(sampled(image, corner, across / box, down / box, shape))


def cut(
    pixels: np.ndarray, white: float, corner: complex, unit: complex, side: int
) -> np.ndarray:
    """Sample a square at the points ``corner + unit * (x + iy)``.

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
    return warp(pixels, white, corner, unit, 1j * unit, (side, side), corner)


def sampled(
    image: Image.Image,
    corner: complex,
    across: complex,
    down: complex,
    shape: tuple[int, int],
) -> Image.Image:
    """Interpolate bilinearly at ``corner + across * column + down * row``.

    Parameters
    ----------
    image : PIL image
        It is not smoothed first.
    corner, across, down : complex
        The top left sample, and the steps along a row and along a column.
    shape : (rows, columns)
        Size of the result.

    Returns
    -------
    PIL image
        Black past the border.
    """
    origin = corner + HALF - (across + down) / 2
    matrix = across.real, down.real, origin.real, across.imag, down.imag, origin.imag
    size = int(shape[1]), int(shape[0])
    return image.transform(
        size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )


def _reach(ends: list[float], sigma: float, box: int, anchor: float) -> range:
    """Return where each box starts, along one axis, that the blurred samples need."""
    margin, anchor = (math.ceil(3 * sigma) + 2) * box, math.floor(anchor)
    start = anchor + box * math.floor((min(ends) - margin - anchor) / box)
    n_boxes = math.ceil((max(ends) + margin - start) / box) + 1
    return range(start, start + n_boxes * box, box)


def _shrunk(pixels: np.ndarray, rows: range, columns: range) -> np.ndarray:
    """Average a rectangle of boxes, which may reach past the border."""
    firsts, inside = [], []
    for boxes, length in zip((rows, columns), pixels.shape, strict=False):
        firsts.append(min(max(boxes.start, 0), length - 1))
        inside.append(slice(firsts[-1], max(boxes.stop, 1)))
    region = pixels[tuple(inside)]
    for axis, (boxes, first) in enumerate(zip((rows, columns), firsts, strict=True)):
        if region.shape[axis] < boxes.stop - boxes.start:
            wanted = np.arange(boxes.start - first, boxes.stop - first)
            region = region.take(wanted, axis, mode="clip")
        if boxes.step > 1:
            shape = *region.shape[:axis], -1, boxes.step, *region.shape[axis + 1 :]
            region = region.reshape(shape).mean(axis + 1, np.float32)
    return region


def _blurred(region: np.ndarray, sigma_x: float, sigma_y: float) -> np.ndarray:
    """Filter by a Gaussian, but for a border of three sigmas, which is left undefined.

    The image is taken as one long row, so each pass is one product with shifted views.
    """
    flat = region.ravel()
    for sigma, stride in (sigma_y, region.shape[1]), (sigma_x, 1):
        if radius := int(3 * sigma + 0.5):
            bell = [
                math.exp(-0.5 * (k / sigma) ** 2) for k in range(-radius, radius + 1)
            ]
            weights = np.array(bell, np.float32) / sum(bell)
            skip, item = radius * stride, flat.itemsize
            shape = len(bell), len(flat) - 2 * skip
            shifted = np.ndarray(shape, flat.dtype, flat, 0, (stride * item, item))
            flat = np.zeros(len(flat), flat.dtype)
            np.einsum("k,kn->n", weights, shifted, out=flat[skip:-skip])
    return flat.reshape(region.shape)
