"""Drawn faces, for trying things offline."""

from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special
from sklearn.utils import check_random_state

from .._parallel import parallel_map
from .._validation import check_count, check_shape, object_array
from ..photos import Face

# A portrait is drawn with the eyes at (-0.5, 0) and (0.5, 0), and y pointing down.
_PIXELS_PER_UNIT = 28
_TOP, _LEFT = -1.5, -1.5
_Y, _X = np.mgrid[_TOP : 2.2 : 1 / _PIXELS_PER_UNIT, _LEFT : 1.5 : 1 / _PIXELS_PER_UNIT]


def make_faces(
    n_people: int = 40,
    n_images: int = 8,
    *,
    shape: tuple[int, int] = (112, 92),
    random_state: int | np.random.RandomState | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw faces with known eyes.

    A person is a set of proportions and a skin texture. Their shots vary in pose,
    expression, light and noise. Error rates on them say nothing about real faces.

    Parameters
    ----------
    n_people : int, default=40
        Number of people.
    n_images : int, default=8
        Images per person.
    shape : (rows, columns), default=(112, 92)
        Size of each image.
    random_state : int or RandomState, optional
        Seeds the people and their shots.

    Returns
    -------
    X : ndarray of Face, of shape (n_people * n_images,)
        The faces, person by person.
    y : ndarray of str, of shape (n_people * n_images,)
        Their names.

    Examples
    --------
    >>> X, y = make_faces(2, 2, random_state=0)
    >>> y.tolist()
    ['synthetic-000', 'synthetic-000', 'synthetic-001', 'synthetic-001']
    """
    shape = check_shape(shape, "shape")
    draw = partial(_shots, check_count(n_images, "n_images"), shape)
    names = [f"synthetic-{i:03d}" for i in range(check_count(n_people, "n_people"))]
    seeds = check_random_state(random_state).randint(2**31 - 1, size=n_people)
    people = parallel_map(draw, list(zip(names, seeds, strict=True)))
    return object_array(chain.from_iterable(people)), np.repeat(names, n_images)


def _shots(count: int, shape: tuple[int, int], person: tuple[str, int]) -> list[Face]:
    name, seed = person
    rng = np.random.default_rng(seed)
    portrait = _portrait(rng)
    return [_shot(portrait, shape, f"{name}/{i}", rng) for i in range(count)]


def _shot(
    portrait: np.ndarray, shape: tuple[int, int], name: str, rng: np.random.Generator
) -> Face:
    """Pose and light a portrait, as an image of the given shape."""
    rows, columns = shape
    unit = min(0.33 * columns, 0.27 * rows) * rng.uniform(0.9, 1.1)
    # Points are x + iy, so a similarity is a product: image = middle + axis * portrait.
    axis = unit * np.exp(1j * rng.normal(0, 0.08))
    middle = complex(columns * rng.uniform(0.46, 0.54), rows * rng.uniform(0.38, 0.44))
    place = (np.arange(columns) + 1j * np.arange(rows)[:, None] - middle) / axis
    x, y = place.real, place.imag

    # Turning moves what is nearer the camera than the eyes; a smile bends the lips.
    depth = (0.25 - x**2).clip(-0.6) + 0.5 * np.exp(-12 * x**2 - 6 * (y - 0.6) ** 2)
    yaw, pitch, smile = rng.normal(0, [0.16, 0.1, 0.35])
    y = y + pitch * depth + smile * x**2 * np.exp(-4 * x**2 - 10 * (y - 1.1) ** 2)
    x = x + yaw * depth
    grid = np.array([y - _TOP, x - _LEFT]) * _PIXELS_PER_UNIT
    textured = portrait + 0.04 * _texture(rng)
    image = ndimage.map_coordinates(textured, grid, order=1, mode="nearest")

    brightness = rng.uniform(0.7, 1.1)
    light = brightness * np.exp(rng.normal(0, 0.2) * x + rng.normal(0, 0.1) * y)
    image = image * light + rng.normal(0, 0.02, shape)
    right, left = middle - axis / 2, middle + axis / 2
    pixels = (255 * image.clip(0, 1)).astype(np.uint8)
    return Face(pixels, (right.real, right.imag), (left.real, left.imag), name=name)


def _texture(rng: np.random.Generator) -> np.ndarray:
    noise = ndimage.gaussian_filter(rng.standard_normal(_X.shape), 1.6)
    return noise / noise.std()


def _portrait(rng: np.random.Generator) -> np.ndarray:
    image = np.full(_X.shape, 0.2)

    def paint(x: float, y: float, width: float, height: float, grey: ArrayLike) -> None:
        """Paint an ellipse, and its mirror image, with a soft edge."""
        radius = np.hypot((np.abs(_X) - x) / width, (_Y - y) / height)
        cover = special.expit((1 - radius) * min(width, height) * 80)
        image[:] += (grey - image) * cover

    def about(value: float, spread: float = 0.15) -> float:
        return value * rng.uniform(1 - spread, 1 + spread)

    skin, hair = about(0.6, 0.2), about(0.18, 0.5)
    paint(0, -0.2, about(1.2, 0.06), 1.15, hair)
    paint(0, 0.45, about(1.08, 0.08), about(1.4, 0.08), skin + 0.022 * _texture(rng))
    paint(about(0.52, 0.08), about(-0.28), about(0.27), about(0.05, 0.4), hair)
    paint(0.5, 0, about(0.21), about(0.09), 0.85)
    paint(0.5, 0, 0.08, 0.08, about(0.15, 0.6))
    nose = about(0.62, 0.1)
    paint(0, nose - 0.22, about(0.08), 0.3, 1.15 * skin)
    paint(about(0.13), nose, about(0.08), 0.045, 0.5 * skin)
    mouth, width = about(1.08, 0.07), about(0.38)
    paint(0, mouth, width, about(0.11, 0.3), 0.7 * skin)
    paint(0, mouth, width, 0.025, 0.25 * skin)
    return image
