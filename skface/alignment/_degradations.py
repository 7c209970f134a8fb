"""Degrade whole photos of faces, as everyday photos are.

Each function takes a strength, an image that it may change, and the eyes as ``x + iy``.
"""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter

from ..photos import Face, cut_colour

# In pixels: the side of a copy, the width of its face, and the eye distance that goes
# with that, which the strengths are for.
_SIDE, _WIDTH, _EYE_DISTANCE = 176, 97, 44
_JITTER = 1.5


def _blur(radius: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    scale = abs(eyes[1] - eyes[0]) / _EYE_DISTANCE
    return image.filter(ImageFilter.GaussianBlur(float(radius * scale)))


def _shrink(distance: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    size = np.multiply(image.size, distance / abs(eyes[1] - eyes[0]))
    return image.resize(tuple(np.rint(size).astype(int)), Image.Resampling.LANCZOS)


def _expose(gain: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    return image.point(lambda level: min(255, round(level * gain)))


def _compress(quality: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=round(quality))
    return Image.open(file)


def _add_noise(deviation: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    pixels = np.asarray(image)
    noise = np.random.default_rng(pixels.sum()).normal(0, deviation, pixels.shape)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def _sunglasses(size: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    circle = size * np.exp(2j * np.pi * np.arange(32) / 32)
    for centre in (-0.5, 0.5):
        _draw(centre + 0.42 * circle.real + 0.28j * circle.imag, "#141414", image, eyes)
    bar = [-1.05 - 0.12j, 1.05 - 0.12j, 1.05 - 0.04j, -1.05 - 0.04j]
    return _draw(bar, "#141414", image, eyes)


def _mask(size: float, image: Image.Image, eyes: np.ndarray) -> Image.Image:
    half = np.array([0.3j, 0.95 + 0.5j, 0.8 + 1.3j, 0.3 + 1.75j])
    outline = np.append(half, -half[::-1].conj())
    return _draw(1j + size * (outline - 1j), "#c8d2dc", image, eyes)


def _draw(
    outline: ArrayLike, colour: str, image: Image.Image, eyes: np.ndarray
) -> Image.Image:
    """Fill a polygon that is given in eye distances from the middle of the eyes."""
    points = eyes.mean() + (eyes[1] - eyes[0]) * np.asarray(outline)
    ImageDraw.Draw(image).polygon(points.view(float).tolist(), fill=colour)
    return image


#: Each way to degrade a photo, with the range of the strengths that copies get.
DEGRADATIONS: dict[str, tuple[Callable[..., Image.Image], float, float]] = {
    "blur": (_blur, 2, 7),
    "heavy blur": (_blur, 4, 8),
    "small": (_shrink, 5, 14),
    "dark": (_expose, 0.04, 0.2),
    "bright": (_expose, 1.8, 4),
    "jpeg": (_compress, 3, 10),
    "noise": (_add_noise, 15, 50),
    "sunglasses": (_sunglasses, 0.85, 1.1),
    "large sunglasses": (_sunglasses, 1, 1.3),
    "mask": (_mask, 0.85, 1.1),
}


def degraded_photo(face: Face, seed: int) -> Face:
    """Make a poor photo of a face. Successive seeds take each degradation in turn.

    Parameters
    ----------
    face : Face
        With eyes.
    seed : int
        It also draws the strength, and whether the photo is grey.

    Returns
    -------
    Face
        A small photo with the face in its middle, and its points a little off, as a
        detector would find them.
    """
    rng = np.random.default_rng(seed)
    unit = np.sign(np.diff(face.complex_eyes).item()) * face.width / _WIDTH
    corner = face.centre - unit * _SIDE * (0.5 + 0.5j)
    image = Image.fromarray(cut_colour(face.photo, corner, unit, _SIDE))
    image = image.convert("L") if rng.random() < 0.5 else image.copy()
    degrade, least, most = list(DEGRADATIONS.values())[seed % len(DEGRADATIONS)]
    strength = least * (most / least) ** rng.random()
    points = np.array(face.landmarks or (face.right_eye, face.left_eye)) @ [1, 1j]
    points = (points - corner) / unit
    image = degrade(strength, image, points[:2]).resize((_SIDE, _SIDE))
    points = points.view(float).reshape(-1, 2) + rng.normal(
        0, _JITTER, (len(points), 2)
    )
    if face.landmarks:
        return Face(image, landmarks=points, name=face.name)
    return Face(image, *points, name=face.name)
