"""Measure how blurred faces are."""

import numpy as np
from scipy.ndimage import gaussian_filter

from ._normalizer import FaceNormalizer

# Three blurs, in pixels of a 64 x 64 window. Their differences are fine and coarse
# detail, whose ratio is above 0.47 in real photos, and 0.4 after a blur of 3 pixels.
_SIGMAS, _LEAST_RATIO = (0.7, 1.4, 2.8), 0.44
# Less fine detail than this is rounding error in a flat window.
_FLAT = 1e-5


def sharpness(faces: np.ndarray) -> np.ndarray:
    """Measure the fine detail in faces, which features that are trained rely on.

    Parameters
    ----------
    faces : ndarray of shape (n_faces,)
        All with eyes, or all cropped.

    Returns
    -------
    ndarray of shape (n_faces,)
        Each face's sharpness. It is below 1 for a face so blurred that it would match
        any other such face.
    """
    normalizer = FaceNormalizer((64, 64), eye_distance=0.5, eye_level=0.3)
    windows = normalizer.fit_transform(faces)
    fine, medium, coarse = (gaussian_filter(windows, s, axes=(1, 2)) for s in _SIGMAS)
    least = _LEAST_RATIO * np.std(medium - coarse, axis=(1, 2)) + _FLAT
    return np.std(fine - medium, axis=(1, 2)) / least
