"""Correct misplaced eyes by regression on the whole face.

Points are complex numbers, ``x + iy``, and a pair of eyes is a row of two. The
constants were chosen on the training and evaluation images of the MUCT protocol.
"""

from typing import Any, Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._parallel import parallel_map, slices
from .._validation import check_positive, listing, object_array
from ._face import Face, as_faces, plausible
from ._image import white_level
from ._orientations import orientation_cells
from ._warp import cut, similarity

# Each face is cut once, upright, into a square canvas with its eyes at _START.
_EYE_DISTANCE, _CANVAS = 32, 112
_START = (_CANVAS - 1) / 2 + 48j + np.array([-0.5, 0.5]) * _EYE_DISTANCE

# The regression sees a window of cells, with the middle of the eyes at _MIDDLE.
_WINDOW, _MIDDLE, _CELL = (52, 60), 29.5 + 19j, 4

# For each stage: the errors it learns from, in eye distances, and its steps.
_STAGES = (0.1, 3), (0.04, 2)
_RIDGE = 0.5

_FEWEST_FACES, _MOST_FACES = 30, 600
_EXAMPLES_PER_FACE, _MOST_EXAMPLES = 40, 6000


class EyeRefiner(TransformerMixin, BaseEstimator):
    """Correct the eyes that a locator misplaced, judging by the rest of the face.

    Glare on glasses, or a turned head, can send a locator to an eyebrow or a rim.
    ``fit`` takes the eyes of its faces as mostly right, displaces them at random,
    and learns by ridge regression how to move them back (supervised descent, Xiong
    and De la Torre 2013). It needs no labels. From fewer than 30 faces it would do
    more harm than good, so it then learns nothing and moves no eyes.

    Parameters
    ----------
    tolerance : float, default=0.07
        Corrections well below this share of the eye distance are ignored, since a
        locator that sees an eye places it better. One of this size is halved.
    random_state : int or RandomState, optional
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    coefs_ : list of arrays of shape (n_features + 1, 4)
        Each stage's regression, with the intercept last. Empty if nothing was learnt.
    """

    def __init__(
        self,
        tolerance: float = 0.07,
        *,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.tolerance = tolerance
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from up to 600 evenly spaced faces, and their mirror images."""
        check_positive(self.tolerance, "tolerance")
        rng = check_random_state(self.random_state)
        faces = list(_distinct(_with_eyes(X)).values())
        self.coefs_: list[np.ndarray] = []
        if len(faces) >= _FEWEST_FACES:
            faces = faces[:: -(-len(faces) // _MOST_FACES)]
            canvases = [c for c, _ in parallel_map(_canvas, faces, self.n_jobs)]
            canvases += [canvas[:, ::-1] for canvas in canvases]
            n_examples = min(_EXAMPLES_PER_FACE * len(faces), _MOST_EXAMPLES)
            examples = [canvases[i % len(canvases)] for i in range(n_examples)]
            self.coefs_ = [self._stage(examples, error, rng) for error, _ in _STAGES]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the faces with their eyes corrected."""
        check_is_fitted(self)
        faces = _with_eyes(X)
        if not self.coefs_:
            return faces
        distinct = _distinct(faces)
        sources = list(distinct.values())
        batches = [sources[part] for part in slices(len(sources), 32)]
        eyes = np.concatenate(list(parallel_map(self._batch, batches, self.n_jobs)))
        moved = dict(zip(distinct, eyes, strict=True))
        return object_array(face._with_eyes(*moved[_key(face)]) for face in faces)

    def _stage(
        self, canvases: list[np.ndarray], error: float, rng: np.random.RandomState
    ) -> np.ndarray:
        """Regress the way back from eyes that are displaced, alone and together."""
        noise = rng.standard_normal((len(canvases), 6)).view(complex)
        eyes = _START + error * _EYE_DISTANCE * (
            0.8 * noise[:, :2] + 0.6 * noise[:, 2:]
        )
        steps = ((_START - eyes) / np.diff(eyes)).view(float)
        jobs = [(canvases[part], eyes[part]) for part in slices(len(eyes), 32)]
        features = np.concatenate(list(parallel_map(_describe_job, jobs, self.n_jobs)))
        return _ridge(features, steps)

    def _batch(self, faces: list[Face]) -> np.ndarray:
        canvases, shapes = zip(*map(_canvas, faces), strict=True)
        eyes = np.tile(_START, (len(faces), 1))
        for coefs, (_, n_steps) in zip(self.coefs_, _STAGES, strict=True):
            for _ in range(n_steps):
                steps = _describe(canvases, eyes) @ coefs[:-1] + coefs[-1]
                eyes += steps.view(complex) * np.diff(eyes)
        shifts = (eyes - _START) / _EYE_DISTANCE
        size = np.abs(shifts).max(axis=1, keepdims=True)
        shifts *= size**4 / (size**4 + self.tolerance**4)
        before = np.array([face._eyes for face in faces])
        after = before + shifts * np.diff(before)
        usable = [plausible(s, *pair) for s, pair in zip(shapes, after, strict=True)]
        return np.where(np.c_[usable], after, before)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _with_eyes(X: Any) -> np.ndarray:
    faces = as_faces(X)
    if missing := [face.name for face in faces if not face.has_eyes]:
        raise ValueError(
            f"EyeRefiner needs eyes to start from, and {listing(missing)} has none. "
            "Put an EyeLocator before it."
        )
    return faces


def _key(face: Face) -> tuple[Any, ...]:
    return id(face.image), face.right_eye, face.left_eye


def _distinct(faces: np.ndarray) -> dict[tuple[Any, ...], Face]:
    """Take one of the windows that an extension made from each image."""
    return {_key(face): face for face in faces}


def _canvas(face: Face) -> tuple[np.ndarray, tuple[int, ...]]:
    """Return the face's canvas, after a gamma curve, and the image's shape."""
    pixels, (right, left) = face.pixels(), face._eyes
    unit = (left - right) / _EYE_DISTANCE
    canvas = cut(pixels, white_level(pixels), right - unit * _START[0], unit, _CANVAS)
    return np.maximum(canvas, 0) ** 0.2, pixels.shape


def _describe(canvases: Any, eyes: np.ndarray) -> np.ndarray:
    """Return the gradient histograms of each canvas's window at these eyes."""
    windows = np.empty((len(eyes), *_WINDOW), np.float32)
    for canvas, (right, left), window in zip(canvases, eyes, windows, strict=True):
        unit = (left - right) / _EYE_DISTANCE
        geometry = similarity((right + left) / 2 - unit * _MIDDLE, unit)
        ndimage.affine_transform(
            canvas, *geometry, output=window, order=1, mode="nearest"
        )
    cells = orientation_cells(windows, _CELL, _CELL)
    totals = cells.sum(axis=1, keepdims=True)
    cells /= totals + totals.mean(axis=(2, 3), keepdims=True) + 1e-9
    return np.sqrt(cells).reshape(len(cells), -1)


def _describe_job(job: tuple[Any, np.ndarray]) -> np.ndarray:
    return _describe(*job)


def _ridge(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the weights, and then the intercept."""
    from sklearn.linear_model import Ridge  # Slow to import, and only fit needs it.

    penalty = _RIDGE * len(features) * float(features.var(axis=0).mean()) + 1e-6
    ridge = Ridge(penalty, copy_X=False).fit(features, targets)
    return np.vstack([ridge.coef_.T, ridge.intercept_]).astype(float)
