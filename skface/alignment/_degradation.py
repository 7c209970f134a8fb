"""Spoil windows as a poor camera would."""

import io
from functools import partial

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from .._validation import object_array
from ._extension import FaceVariant

_NOISE_LEVEL, _JPEG_QUALITY = 0.03, 40


def degraded_copies(faces: np.ndarray) -> np.ndarray:
    """Spoil faces' windows with, in turn, fine noise, grain, blur and JPEG.

    Parameters
    ----------
    faces : ndarray of shape (n_samples,)
        The originals.

    Returns
    -------
    ndarray of shape (n_samples,)
        A :class:`FaceVariant` of each.
    """
    copies = []
    for i, face in enumerate(faces):
        ways = partial(_noise, 0, i), partial(_noise, 1, i), _blur, _compress
        mirror = isinstance(face, FaceVariant) and face.mirror
        copies.append(FaceVariant(face, mirror=mirror, degrade=ways[i % len(ways)]))
    return object_array(copies)


def _noise(grain: float, seed: int, window: np.ndarray) -> np.ndarray:
    noise = gaussian_filter(
        np.random.default_rng(seed).normal(size=window.shape), grain
    )
    return window + noise * (_NOISE_LEVEL * window.mean() / (noise.std() or 1))


def _blur(window: np.ndarray) -> np.ndarray:
    return gaussian_filter(window, 1)


def _compress(window: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    levels = np.rint(255 * window.clip(0, 1)).astype(np.uint8)
    Image.fromarray(levels).save(file, "JPEG", quality=_JPEG_QUALITY)
    return np.asarray(Image.open(file)) / 255
