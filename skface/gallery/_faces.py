"""Measure a face in its photo, and cut it out."""

import numpy as np
from scipy.ndimage import gaussian_filter

from ..alignment import FaceNormalizer
from ..photos import Face, Photo, cut_colour

# How far the nose is below the eyes, in eye distances.
_NOSE_DEPTH = 0.4

# Three blurs, in pixels of a 64 x 64 window. Their differences are fine and coarse
# detail, whose ratio is above 0.47 in real photos, and 0.4 after a blur of 3 pixels.
_SIGMAS, _LEAST_SHARPNESS = (0.7, 1.4, 2.8), 0.44
# Less fine detail than this is rounding error in a flat window.
_FLAT = 1e-5

# A face that a recipe is trained on stays in memory at about this size, in pixels.
_SIDE, _EYE_DISTANCE = 320, 80


def box_width(face: Face) -> float:
    """Return the width of a face's box, or 0 if it has none."""
    if not face.box:
        return 0.0
    left, _, right, _ = face.box
    return right - left


def eye_distance(face: Face) -> float:
    """Return how far apart a face's eyes are."""
    right, left = face.complex_eyes
    return abs(left - right)


def nose(face: Face) -> complex:
    """Return the middle of a face with eyes, as ``x + iy``."""
    right, left = face.complex_eyes
    return (right + left) / 2 + _NOSE_DEPTH * 1j * (left - right)


def is_blurred(face: Face) -> bool:
    """Say whether a face is so blurred that, to a trained recipe, it is like all."""
    normalizer = FaceNormalizer((64, 64), eye_distance=0.5, eye_level=0.3)
    (window,) = normalizer.fit_transform([face])
    fine, medium, coarse = (gaussian_filter(window, sigma) for sigma in _SIGMAS)
    return np.std(fine - medium) < _LEAST_SHARPNESS * np.std(medium - coarse) + _FLAT


def cut_out(face: Face) -> Face:
    """Return the face on a photo of its own that is small enough to keep."""
    image, _ = face.photo.view(step=1)
    if image.width * image.height <= 2 * _SIDE**2:
        return face
    if not face.has_eyes:
        return Face(image.resize((_SIDE, _SIDE), reducing_gap=2), name=face.name)
    unit = max(1, eye_distance(face) / _EYE_DISTANCE)
    corner = np.round(nose(face) - unit * _SIDE * (0.5 + 0.5j))
    photo = Photo(cut_colour(face.photo, corner, unit, _SIDE))
    points = np.array(face.landmarks or (face.right_eye, face.left_eye))
    points = (points - (corner.real, corner.imag)) / unit
    if face.landmarks:
        return Face(photo, landmarks=points, name=face.name)
    return Face(photo, *points, name=face.name)
