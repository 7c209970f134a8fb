"""The cosine verifier."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._linalg import class_means, principal_axes
from .._validation import check_positive, check_samples
from ._base import BaseVerifier


class CosineVerifier(BaseVerifier):
    """Compare vectors by cosine, after damping the ways one person's samples vary.

    It takes any vectors: supervectors, eigenfaces, or a deep network's embeddings.
    They are centred and multiplied by ``(S + regularization * s * I)^(-1/2)``,
    where ``S`` is the background's within-person scatter plus ``between_weight``
    times its between-person scatter, and ``s`` is ``trace(S) / n_samples``. A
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
    mean_ : array of shape (n_features,)
    axes_ : array of shape (n_axes, n_features)
        The damped directions.
    damping_ : array of shape (n_axes,)
        The share taken off along each.
    bias_ : float
        The squared standard error of the background's mean, relative to the variance.

    Examples
    --------
    >>> X, y = [[1, 0], [2, 0.2], [0, 1], [0.3, 2]], ["ada", "ada", "bob", "bob"]
    >>> CosineVerifier().fit(X, y).predict([[0.1, 3]]).tolist()
    ['bob']
    """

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

    def _check_samples(self, X: Any, *, reset: bool) -> np.ndarray:
        return check_samples(self, X, reset=reset)[0]

    def _fit_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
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
        if (variance := np.vecdot(deviations, deviations).mean()) > 0:
            self.bias_ = float(
                np.vecdot(centres, centres).mean() / len(centres) / variance
            )
        deviations -= (1 - weight**0.5) * centres[codes]
        squares, self.axes_ = principal_axes(deviations)
        floor = regularization * squares.sum() / len(samples)
        self.damping_ = (1 - np.sqrt(floor / (squares + floor))).astype(samples.dtype)

    def _prepare(self, samples: np.ndarray) -> np.ndarray:
        """Return unit vectors, each followed by its length outside the damped axes."""
        vectors = samples - self.mean_
        along = vectors @ self.axes_.T
        total = np.vecdot(vectors, vectors)
        outside = total - np.vecdot(along, along)
        outside = np.sqrt(outside * (outside > 1e-3 * total))
        vectors -= (along * self.damping_) @ self.axes_
        rows = np.column_stack([vectors, outside])
        return rows / _lengths(rows)[:, None]

    def _template(
        self, batches: Iterable[np.ndarray], label: Any, earlier: np.ndarray | None
    ) -> np.ndarray:
        start: Any = 0 if earlier is None else earlier
        return sum((vectors.sum(axis=0) for vectors in batches), start)

    def _compare(
        self, probes: Any, templates: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        probes = np.column_stack([probes[:, :-1], -self.bias_ * probes[:, -1]])
        return (probes @ templates.T / _lengths(templates)).astype(float)


def _lengths(rows: np.ndarray) -> np.ndarray:
    """Measure rows without their last column, taking zero for 1."""
    squares = np.vecdot(rows[:, :-1], rows[:, :-1])
    return np.sqrt(np.where(squares > 0, squares, 1))
