"""Resample rectangles of images in grey, anti-aliased.

Points are complex numbers, ``x + iy``. Each image gives a small patch, and many patches
are then blurred and sampled at once: threads that take many short steps spend their
time waiting for the interpreter lock.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._parallel import slices
from ._decoding import luma

#: Pillow and boxes measure from the edges of pixels, and skface from their centres.
HALF = 0.5 + 0.5j

# The images that are held at a time, and the patches that are worked on.
_RUN_BYTES, _BATCH_PIXELS = 2**24, 2**19


class Grid(NamedTuple):
    """The points ``corner + across * column + down * row`` of an image.

    Parameters
    ----------
    corner : complex
        The top left point.
    across, down : complex
        The steps along a row and along a column.
    anchor : complex
        A large image is first averaged in boxes. One starts at this pixel, so that
        the result can move with the face.

    See Also
    --------
    warp : Samples images at such points.

    Examples
    --------
    >>> warp([(np.eye(2), 1, Grid(0j, 0.5, 1j, 0j))], (1, 3)).tolist()
    [[[1.0, 0.5, 0.0]]]
    """

    corner: complex
    across: complex
    down: complex
    anchor: complex


_Source = tuple[np.ndarray, float, Grid]


class _Patch(NamedTuple):
    """The pixels under a window, and the grid and the blur in their terms."""

    pixels: np.ndarray
    white: float
    corner: complex
    across: complex
    down: complex
    sigma_x: float
    sigma_y: float


def warp(images: Iterable[_Source], shape: tuple[int, int]) -> np.ndarray:
    """Sample each image on its grid.

    Only the region under a window is read, and edge pixels continue past the border.

    Parameters
    ----------
    images : iterable of (pixels, white, Grid)
        Grey or colour arrays, each with its :func:`white_level`. Only a few megabytes
        of them are held at a time.
    shape : (rows, columns)
        Size of a window.

    Returns
    -------
    ndarray of shape (n_images, rows, columns)
        Grey levels in float32, with white at 1.
    """
    return np.concatenate([_warp_run(run, shape) for run in _runs(images)])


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
        Grey levels in float32, with white at 1.
    """
    grid = Grid(corner, unit, 1j * unit, anchor=corner)
    return warp([(pixels, white, grid)], (side, side))[0]


def _runs(images: Iterable[_Source]) -> Iterator[list[_Source]]:
    run, n_bytes = [], 0
    for image in images:
        run.append(image)
        n_bytes += image[0].nbytes
        if n_bytes > _RUN_BYTES:
            yield run
            run, n_bytes = [], 0
    if run:
        yield run


def _warp_run(images: list[_Source], shape: tuple[int, int]) -> np.ndarray:
    patches = [_patch(*image, shape) for image in images]
    # Patches of like size go together, since all of a batch cost what its largest does.
    order = np.argsort([len(patch.pixels) for patch in patches])
    windows = np.empty((len(patches), *shape), np.float32)
    for part in slices(len(patches), _BATCH_PIXELS // math.prod(_largest(patches))):
        windows[order[part]] = _resample([patches[i] for i in order[part]], shape)
    return windows


def _patch(
    pixels: np.ndarray, white: float, grid: Grid, shape: tuple[int, int]
) -> _Patch:
    corner, across, down, anchor = grid
    box = max(1, int(min(abs(across), abs(down)) / 2))
    sigma_x, sigma_y = _sigma(abs(across) / box), _sigma(abs(down) / box)
    width, height = across * (shape[1] - 1), down * (shape[0] - 1)
    ends = corner, corner + width, corner + height, corner + width + height
    columns = _reach([end.real for end in ends], sigma_x, box, anchor.real)
    rows = _reach([end.imag for end in ends], sigma_y, box, anchor.imag)
    region = _shrunk(pixels, rows, columns)
    corner = (corner + HALF - complex(columns.start, rows.start)) / box - HALF
    return _Patch(region, white, corner, across / box, down / box, sigma_x, sigma_y)


def _sigma(step: float) -> float:
    """Return the blur that leaves samples with half their pitch, as pixels have."""
    return 0.5 * math.sqrt(max(step**2 - 1, 0))


def _radius(sigma: float) -> int:
    return int(3 * sigma + 0.5)


def _reach(ends: list[float], sigma: float, box: int, anchor: float) -> range:
    """Return where each box starts, along one axis, that the blurred samples need."""
    margin, anchor = (_radius(sigma) + 1) * box, math.floor(anchor)
    start = anchor + box * math.floor((min(ends) - margin - anchor) / box)
    n_boxes = math.ceil((max(ends) + margin - start) / box) + 1
    return range(start, start + n_boxes * box, box)


def _shrunk(pixels: np.ndarray, rows: range, columns: range) -> np.ndarray:
    """Average a rectangle of boxes, which may reach past the border."""
    top = min(max(rows.start, 0), pixels.shape[0] - 1)
    left = min(max(columns.start, 0), pixels.shape[1] - 1)
    region = pixels[top : max(rows.stop, 1), left : max(columns.stop, 1)]
    for axis, boxes, first in (0, rows, top), (1, columns, left):
        if region.shape[axis] < boxes.stop - boxes.start:
            wanted = np.arange(boxes.start - first, boxes.stop - first)
            region = region.take(wanted, axis, mode="clip")
        if boxes.step > 1:
            shape = *region.shape[:axis], -1, boxes.step, *region.shape[axis + 1 :]
            region = region.reshape(shape).mean(axis + 1, np.float32)
    return region


def _largest(patches: list[_Patch]) -> tuple[int, int]:
    heights, widths = zip(*(patch.pixels.shape[:2] for patch in patches), strict=True)
    return max(heights), max(widths)


def _resample(patches: list[_Patch], shape: tuple[int, int]) -> np.ndarray:
    """Return the windows of some patches, as (n_patches, rows, columns)."""
    height, width = _largest(patches)
    regions, whites, corners, across, down, sigmas_x, sigmas_y = zip(
        *patches, strict=True
    )
    stack = np.zeros((len(patches), height, width), np.float32)
    for padded, region in zip(stack, regions, strict=True):
        padded[: len(region), : region.shape[1]] = luma(region)
    # With each patch as one long row, a neighbour is a fixed distance away.
    flat = stack.reshape(len(patches), -1)
    gains = _blur(flat, sigmas_y, width) * _blur(flat, sigmas_x, 1)

    top_rows = np.array(corners)[:, None] + np.outer(across, np.arange(shape[1]))
    descents = np.outer(down, np.arange(shape[0]))
    x = _outer_sums(descents.real, top_rows.real)
    y = _outer_sums(descents.imag, top_rows.imag)
    windows = _interpolated(stack, x, y)
    windows /= (gains * np.array(whites, np.float32))[:, None, None]
    return windows


def _outer_sums(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Add shapes (n, n_rows) and (n, n_columns) into (n, n_rows, n_columns)."""
    return rows.astype(np.float32)[:, :, None] + columns.astype(np.float32)[:, None]


def _blur(rows: np.ndarray, sigmas: tuple[float, ...], stride: int) -> np.ndarray:
    """Add to each value its neighbours, weighted by the row's Gaussian, in place.

    Return the sum of each row's weights. Three sigmas at either end get too few.
    """
    sigma, radii = np.array([sigmas, list(map(_radius, sigmas))])[..., None]
    distances = np.arange(1, int(radii.max()) + 1)
    bells = np.exp(-0.5 * (distances / np.where(radii, sigma, 1)) ** 2)
    weights = np.where(distances <= radii, bells, 0).astype(np.float32)
    original = rows.copy() if len(distances) > 1 else rows
    for offset, weight in zip(distances * stride, weights.T, strict=True):
        pairs = original[:, : -2 * offset] + original[:, 2 * offset :]
        pairs *= weight[:, None]
        rows[:, offset:-offset] += pairs
    return 1 + 2 * weights.sum(axis=1)


def _interpolated(images: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Sample a stack of images bilinearly. This overwrites ``x`` and ``y``."""
    n, height, width = images.shape
    left, top = np.floor(x), np.floor(y)
    x -= left
    y -= top
    starts = top.astype(np.int32)
    starts += height * np.arange(n, dtype=np.int32)[:, None, None]
    starts *= width
    starts += left.astype(np.int32)
    starts, flat = starts.astype(np.intp), images.ravel()
    # No index wraps; that mode is the one that checks least.
    a, b, c, d = (flat[k:].take(starts, mode="wrap") for k in (0, 1, width, width + 1))
    return _mixed(_mixed(a, b, x), _mixed(c, d, x), y)


def _mixed(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Overwrite ``second`` with ``first + share * (second - first)``."""
    second -= first
    second *= share
    second += first
    return second
