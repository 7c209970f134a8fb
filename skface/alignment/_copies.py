"""Copies of faces: degraded as by a poor camera, turned, or tightly cropped."""

import io
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

from .._validation import object_array
from ._extension import FaceVariant

Change = Callable[[np.ndarray], np.ndarray]

_NOISE_LEVEL, _JPEG_QUALITY = 0.03, 40

# The largest share of a window that a crop takes off the top, the bottom and each side.
_MOST_CROPPED = 0.3, 0.1, 0.1

# A head as two Gaussian bumps about the window's middle. Each has a height, a width
# across and down, and an offset down, all in window widths.
_BUMPS = (0.8, 0.38, 0.7, 0.0), (0.5, 0.1, 0.16, 0.08)
# The height of the point that a head turns about, and the largest turns, in radians.
_PIVOT, _YAW, _PITCH = 0.55, 0.12, 0.09
# Successive multiples of it spread evenly round a circle.
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def degraded_copies(faces: np.ndarray) -> np.ndarray:
    """Degrade faces' windows with, in turn, fine noise, grain, blur and JPEG.

    Parameters
    ----------
    faces : ndarray of shape (n_samples,)
        The originals.

    Returns
    -------
    ndarray of shape (n_samples,)
        A :class:`FaceVariant` of each.
    """
    return _copies(faces, _degradation)


def turned_copies(faces: np.ndarray) -> np.ndarray:
    """Warp faces' windows as if each head had turned by a few degrees, its own way.

    Parameters
    ----------
    faces : ndarray of shape (n_samples,)
        The originals.

    Returns
    -------
    ndarray of shape (n_samples,)
        A :class:`FaceVariant` of each.
    """
    return _copies(faces, _turning)


def cropped_copies(faces: np.ndarray) -> np.ndarray:
    """Make faces' windows as they would be if each photo ended inside its window.

    Parameters
    ----------
    faces : ndarray of shape (n_samples,)
        The originals.

    Returns
    -------
    ndarray of shape (n_samples,)
        A :class:`FaceVariant` of each.
    """
    return _copies(faces, _cropping)


def _copies(faces: np.ndarray, nth_change: Callable[[int], Change]) -> np.ndarray:
    return object_array(
        FaceVariant(face, mirror=getattr(face, "mirror", False), degrade=nth_change(i))
        for i, face in enumerate(faces)
    )


# These are cached so that a search can tell that it has described a copy before.
@cache
def _degradation(i: int) -> Change:
    ways = partial(_noise, 0, i), partial(_noise, 1, i), _blur, _compress
    return ways[i % len(ways)]


@cache
def _turning(i: int) -> Change:
    direction = i * _GOLDEN_ANGLE
    return partial(_turn, _YAW * np.cos(direction), _PITCH * np.sin(direction))


@cache
def _cropping(i: int) -> Change:
    return partial(_crop, *np.random.default_rng(i).uniform(0, _MOST_CROPPED))


def _crop(top: float, bottom: float, sides: float, window: np.ndarray) -> np.ndarray:
    """Repeat the last pixels outwards, as the warp does past a photo's border."""
    height, width = window.shape
    above, below, beside = int(top * height), int(bottom * height), int(sides * width)
    inside = window[above : height - below, beside : width - beside]
    return np.pad(inside, [(above, below), (beside, beside)], "edge")


def _noise(grain: float, seed: int, window: np.ndarray) -> np.ndarray:
    white = np.random.default_rng(seed).normal(size=window.shape)
    noise = gaussian_filter(white, grain)
    return window + noise * (_NOISE_LEVEL * window.mean() / (noise.std() or 1))


def _blur(window: np.ndarray) -> np.ndarray:
    return gaussian_filter(window, 1)


def _compress(window: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    levels = np.rint(255 * window.clip(0, 1)).astype(np.uint8)
    Image.fromarray(levels).save(file, "JPEG", quality=_JPEG_QUALITY)
    return np.asarray(Image.open(file)) / 255


def _turn(yaw: float, pitch: float, window: np.ndarray) -> np.ndarray:
    """Move each pixel in proportion to how far the head stands out there."""
    height, width = window.shape
    rows, columns = np.ogrid[:height, :width]
    x, y = (columns - (width - 1) / 2) / width, (rows - (height - 1) / 2) / width
    bumps = (
        top * np.exp(-((x / across) ** 2)) * np.exp(-(((y - offset) / down) ** 2))
        for top, across, down, offset in _BUMPS
    )
    relief = width * (sum(bumps) - _PIVOT)
    sources = rows + pitch * relief, columns + yaw * relief
    return map_coordinates(window, sources, order=1, mode="nearest")
