"""Correct misplaced eyes by regression on the whole face.

Points are complex numbers, ``x + iy``, and a pair of eyes is a row of two. The
constants were chosen on the training and evaluation images of the MUCT protocol.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._orientations import orientation_cells
from .._output import FaceOutputMixin
from .._parallel import parallel_map, slices
from .._validation import check_positive, listing, object_array
from ..photos import Face, Samples, as_faces, cut, plausible, white_level

# The errors that each stage learns from, in eye distances.
_ERRORS = 0.1, 0.04
_RIDGE = 0.5
# A sound correction hardly ever parts the eyes by a larger factor. In a tight crop the
# regression does, looking for a head's outline that is not there.
_MOST_GROWTH = 1.15

_FEWEST_FACES, _MOST_FACES = 30, 600
_EXAMPLES_PER_FACE, _MOST_EXAMPLES = 40, 6000


@dataclass(frozen=True)
class RefinerLayout:
    """What the weights of an :class:`EyeRefiner` mean. Lengths are in pixels.

    Parameters
    ----------
    canvas : int
        Each face is cut once, upright, into a square of this side.
    eye_distance, eye_row : int
        Where the eyes start in the canvas.
    gamma : float
        Exponent of the canvas's grey levels.
    window : (rows, columns)
        The part that the regression sees.
    window_eye_row : int
        Where the eyes are in it.
    cell : int
        Side of its cells.
    n_steps : tuple of int
        How often each stage is applied.

    See Also
    --------
    EyeRefiner : Saves it with its weights.

    Examples
    --------
    >>> RefinerLayout().start
    array([39.5+48.j, 71.5+48.j])
    """

    canvas: int = 112
    eye_distance: int = 32
    eye_row: int = 48
    gamma: float = 0.2
    window: tuple[int, int] = (52, 60)
    window_eye_row: int = 19
    cell: int = 4
    n_steps: tuple[int, ...] = (3, 2)

    @property
    def start(self) -> np.ndarray:
        """The eyes in the canvas, as ``x + iy``."""
        middle = complex((self.canvas - 1) / 2, self.eye_row)
        return middle + np.array([-0.5, 0.5]) * self.eye_distance


class EyeRefiner(FaceOutputMixin, BaseEstimator):
    """Correct the eyes that a locator misplaced, judging by the rest of the face.

    Glare on glasses, or a turned head, can send a locator to an eyebrow or a rim.
    ``fit`` takes the eyes of its faces as mostly right, displaces them at random,
    and learns by ridge regression how to move them back (supervised
    descent [1]_). It needs no labels. From fewer than 30 faces it would do
    more harm than good, so it then learns nothing and moves no eyes.

    Parameters
    ----------
    tolerance : float, default=0.07
        Corrections well below this share of the eye distance are ignored, since a
        locator that sees an eye places it better. One of this size is halved.
    random_state : int or RandomState, optional
        Draws the displacements.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    coefs_ : list of arrays of shape (n_features + 1, 4)
        Each stage's regression, with the intercept last. Empty if nothing was learnt.
    layout_ : RefinerLayout
        The features that the regressions are on.

    See Also
    --------
    EyeLocator : Finds the eyes to start from.

    References
    ----------
    .. [1] X. Xiong and F. De la Torre, "Supervised descent method and its
       applications to face alignment", CVPR 2013.

    Examples
    --------
    >>> from skface.datasets import make_faces
    >>> X, _ = make_faces(10, 3, random_state=0)
    >>> EyeRefiner(random_state=0).fit_transform(X).shape
    (30,)
    """

    def __init__(
        self,
        tolerance: float = 0.07,
        *,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.tolerance = tolerance
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Samples, y: None = None) -> Self:
        """Learn from up to 600 evenly spaced faces, and their mirror images.

        Parameters
        ----------
        X : list of Face
            With eyes that are mostly right.
        y : ignored
            There for Pipelines.

        Returns
        -------
        self
            The fitted transformer.
        """
        check_positive(self.tolerance, "tolerance")
        rng = check_random_state(self.random_state)
        faces = list(_distinct(_with_eyes(X)).values())
        self.layout_ = RefinerLayout()
        self.coefs_: list[np.ndarray] = []
        if len(faces) >= _FEWEST_FACES:
            faces = faces[:: -(-len(faces) // _MOST_FACES)]
            canvases = [c for c, _ in parallel_map(self._canvas, faces, self.n_jobs)]
            canvases += [canvas[:, ::-1] for canvas in canvases]
            n_examples = min(_EXAMPLES_PER_FACE * len(faces), _MOST_EXAMPLES)
            examples = [canvases[i % len(canvases)] for i in range(n_examples)]
            self.coefs_ = [self._stage(examples, error, rng) for error in _ERRORS]
        return self

    def transform(self, X: Samples) -> np.ndarray:
        """Return the faces with their eyes corrected.

        Parameters
        ----------
        X : list of Face
            With eyes.

        Returns
        -------
        ndarray of shape (n_samples,)
            The :class:`Face` objects.
        """
        check_is_fitted(self)
        faces = _with_eyes(X)
        if not self.coefs_:
            return faces
        distinct = _distinct(faces)
        sources = list(distinct.values())
        batches = [sources[part] for part in slices(len(sources), 32)]
        eyes = np.concatenate(list(parallel_map(self._batch, batches, self.n_jobs)))
        points = eyes.view(float).reshape(-1, 2, 2).tolist()
        moved = {
            key: {"right_eye": tuple(right), "left_eye": tuple(left)}
            for key, (right, left) in zip(distinct, points, strict=True)
        }
        return object_array(face.replace(**moved[_key(face)]) for face in faces)

    def _stage(
        self, canvases: list[np.ndarray], error: float, rng: np.random.RandomState
    ) -> np.ndarray:
        """Regress the way back from eyes that are displaced, alone and together."""
        noise = rng.standard_normal((len(canvases), 6)).view(complex)
        displacements = 0.8 * noise[:, :2] + 0.6 * noise[:, 2:]
        eyes = self.layout_.start + error * self.layout_.eye_distance * displacements
        steps = ((self.layout_.start - eyes) / np.diff(eyes)).view(float)
        jobs = [(canvases[part], eyes[part]) for part in slices(len(eyes), 32)]
        features = list(parallel_map(self._describe, jobs, self.n_jobs))
        return _ridge(np.concatenate(features), steps)

    def _batch(self, faces: list[Face]) -> np.ndarray:
        canvases, shapes = zip(*map(self._canvas, faces), strict=True)
        eyes = np.tile(self.layout_.start, (len(faces), 1))
        for coefs, n_steps in zip(self.coefs_, self.layout_.n_steps, strict=True):
            for _ in range(n_steps):
                steps = self._describe((canvases, eyes)) @ coefs[:-1] + coefs[-1]
                eyes += steps.view(complex) * np.diff(eyes)
        shifts = (eyes - self.layout_.start) / self.layout_.eye_distance
        size = np.abs(shifts).max(axis=1, keepdims=True)
        shifts *= size**4 / (size**4 + self.tolerance**4)
        before = np.array([face.complex_eyes for face in faces])
        after = before + shifts * np.diff(before)
        usable = [plausible(s, *pair) for s, pair in zip(shapes, after, strict=True)]
        has_grown = np.abs(np.diff(after)) > _MOST_GROWTH * np.abs(np.diff(before))
        return np.where(np.c_[usable] & ~has_grown, after, before)

    def _canvas(self, face: Face) -> tuple[np.ndarray, tuple[int, ...]]:
        """Return the face's canvas, after a gamma curve, and the image's shape."""
        pixels, (right, left), layout = face.pixels(), face.complex_eyes, self.layout_
        unit = (left - right) / layout.eye_distance
        corner = right - unit * layout.start[0]
        canvas = cut(pixels, white_level(pixels), corner, unit, layout.canvas)
        return np.maximum(canvas, 0) ** layout.gamma, pixels.shape

    def _describe(self, job: tuple[Sequence[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return (n, n_features) gradient histograms of n canvases, at (n, 2) eyes."""
        (canvases, eyes), layout = job, self.layout_
        middle = complex((layout.window[1] - 1) / 2, layout.window_eye_row)
        windows = np.empty((len(eyes), *layout.window), np.float32)
        for canvas, (right, left), window in zip(canvases, eyes, windows, strict=True):
            unit = (left - right) / layout.eye_distance
            corner = (right + left) / 2 - unit * middle
            # SciPy takes points as (row, column).
            matrix = [[unit.real, unit.imag], [-unit.imag, unit.real]]
            geometry = matrix, (corner.imag, corner.real)
            ndimage.affine_transform(
                canvas, *geometry, output=window, order=1, mode="nearest"
            )
        cells = orientation_cells(windows, layout.cell, layout.cell)
        totals = cells.sum(axis=1, keepdims=True)
        cells /= totals + totals.mean(axis=(2, 3), keepdims=True) + 1e-9
        return np.sqrt(cells).reshape(len(cells), -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _with_eyes(X: Samples) -> np.ndarray:
    faces = as_faces(X)
    if missing := [face.name for face in faces if not face.has_eyes]:
        raise ValueError(
            f"EyeRefiner needs eyes to start from, and {listing(missing)} has none. "
            "Give FaceVerifier a detector, such as EyeLocator()."
        )
    return faces


def _key(face: Face) -> tuple[object, ...]:
    return id(face.photo), face.right_eye, face.left_eye


def _distinct(faces: np.ndarray) -> dict[tuple[object, ...], Face]:
    """Take one of the windows that an extension made from each image."""
    return {_key(face): face for face in faces}


def _ridge(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the weights, and then the intercept."""
    from sklearn.linear_model import Ridge  # Slow to import, and only fit needs it.

    penalty = _RIDGE * len(features) * float(features.var(axis=0).mean()) + 1e-6
    ridge = Ridge(penalty, copy_X=False).fit(features, targets)
    return np.vstack([ridge.coef_.T, ridge.intercept_]).astype(float)
