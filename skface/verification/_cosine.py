"""The cosine verifier."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from .._linalg import class_means, principal_axes
from .._validation import check_positive
from ._base import BaseVerifier
from ._subspace import mean_error


class CosineVerifier(BaseVerifier):
    """Compare vectors by cosine, after damping the ways one person's samples vary.

    It takes any vectors: supervectors, eigenfaces, or a deep network's embeddings.
    They are centred and multiplied by ``(S + regularization * s * I)^(-1/2)``,
    where ``S`` is the background's within-person scatter plus ``between_weight``
    times its between-person scatter, and ``s`` is ``trace(S) / n_samples`` [1]_. A
    client's template is the sum of their unit vectors.

    All new samples share the error of the background's mean, which the background's
    own do not. With few people and long vectors, that would make clients enrolled
    later score higher than the first. So ``bias_`` times the lengths of both vectors
    outside the background's span is taken off the cosine.

    Parameters
    ----------
    regularization : float or None, default=0.15
        Larger values damp less. None only centres.
    between_weight : float, default=0.01
        Damping a little of how the background people differ lowers the error. Much
        more, and clients enrolled later score higher than those of the background,
        so that no one threshold suits both.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    classes_ : array of shape (n_clients,)
    templates_ : array of shape (n_clients, n_features + 1)
        The sum of the unit vectors, and then of their lengths outside the span.
    mean_ : array of shape (n_features,)
    axes_ : array of shape (n_axes, n_features)
        The damped directions.
    damping_ : array of shape (n_axes,)
        The share taken off along each.
    bias_ : float
        The squared standard error of the background's mean, relative to the variance.

    See Also
    --------
    PLDAVerifier : Also models how people differ, which pays with many of them.
    CohortNormalizer : Normalises its scores.

    References
    ----------
    .. [1] A. Hatch, S. Kajarekar and A. Stolcke, "Within-class covariance
       normalization for SVM-based speaker recognition", Interspeech 2006.

    Examples
    --------
    >>> X, y = [[1, 0], [2, 0.2], [0, 1], [0.3, 2]], ["ada", "ada", "bob", "bob"]
    >>> CosineVerifier().fit(X, y).predict([[0.1, 3]]).tolist()
    ['bob']
    """

    additive = True

    def __init__(
        self,
        regularization: float | None = 0.15,
        *,
        between_weight: float = 0.01,
        n_jobs: int | None = None,
    ) -> None:
        self.regularization = regularization
        self.between_weight = between_weight
        self.n_jobs = n_jobs

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        weight = check_positive(self.between_weight, "between_weight", or_zero=True)
        self.mean_ = samples.mean(axis=0, dtype=float).astype(samples.dtype)
        self.axes_, self.damping_ = samples[:0].copy(), np.empty(0, samples.dtype)
        self.bias_ = 0.0
        if self.regularization is None:
            return
        regularization = check_positive(self.regularization, "regularization")
        people = np.arange(len(samples)) if labels is None else labels
        codes = np.unique(people, return_inverse=True)[1]
        deviations = samples - self.mean_
        centres = class_means(deviations, codes)
        self.bias_ = mean_error(deviations, codes)
        deviations -= (1 - weight**0.5) * centres[codes]
        squares, self.axes_ = principal_axes(deviations)
        floor = regularization * squares.sum() / len(samples)
        self.damping_ = (1 - np.sqrt(floor / (squares + floor))).astype(samples.dtype)

    def prepare(self, X: ArrayLike) -> np.ndarray:
        vectors = self.validate(X) - self.mean_
        along = vectors @ self.axes_.T
        total = np.vecdot(vectors, vectors)
        outside = total - np.vecdot(along, along)
        outside = np.sqrt(outside * (outside > 1e-3 * total))
        vectors -= (along * self.damping_) @ self.axes_
        return np.column_stack([vectors, outside]) / _lengths(vectors)[:, None]

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        return samples.sum(axis=0) + (0 if earlier is None else earlier)

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        vectors, outside = _split(samples)
        sums, sums_outside = _split(templates)
        products = vectors @ sums.T - self.bias_ * np.outer(outside, sums_outside)
        return (products / _lengths(sums)).astype(float)

    def points(self, samples: np.ndarray) -> np.ndarray:
        return _split(samples)[0]


def _split(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Part samples or templates into vectors, and lengths outside the damped axes."""
    return rows[:, :-1], rows[:, -1]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    """Measure rows, taking zero for 1."""
    squares = np.vecdot(vectors, vectors)
    return np.sqrt(np.where(squares > 0, squares, 1))
