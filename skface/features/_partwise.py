"""A small discriminant analysis for each part of a sample."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._linalg import class_means, diagonalize, unit_rows
from .._output import numbered_names
from .._validation import (
    check_count,
    check_labels,
    check_positive,
    check_samples,
    check_share,
)

# The prior on a within-person covariance weighs at least as much as so many samples.
_PRIOR_SAMPLES = 30

# Within a part, an axis counts by its ratio of variances to this power.
_AXIS_EMPHASIS = 0.3


class PartwiseLDA(TransformerMixin, BaseEstimator):
    """Stress the parts of a sample, and the axes in each, that tell people apart.

    A few photos cannot show how a vector of thousands of values varies within one
    person, but they can for each of its short parts, such as a supervector's
    Gaussians. So each part is centred and projected on its own discriminant axes
    [1]_, where its within-person covariance is round. It is then weighted by its
    total over its within-person variance, to the power ``emphasis``. Joined, the
    parts make a unit vector.

    ``X`` has shape ``(n_samples, n_parts, n_values)``; a 2-D ``X`` is one part.

    Parameters
    ----------
    n_components : int, optional
        Most axes to keep of each part; all by default.
    shrinkage : float, default=0.35
        The share of each covariance that is replaced by a round one, above 0 and at
        most 1. The within-person share is larger where few people have two samples.
    emphasis : float, default=3
        At 0, no part is preferred.

    Attributes
    ----------
    mean_ : ndarray of shape (n_parts, n_values)
        The mean sample.
    scalings_ : ndarray of shape (n_parts, n_values, n_components)
        Each part's weighted axes, as columns, with the most telling first.

    See Also
    --------
    GMMSupervectors : With ``flatten=False``, gives one part per Gaussian.
    PLDAVerifier : Models how the parts vary together.

    References
    ----------
    .. [1] J. H. Friedman, "Regularized discriminant analysis", Journal of the American
       Statistical Association 84(405), 1989.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(6, 10, 4))
    >>> PartwiseLDA(2).fit_transform(X, list("aabbcc")).shape
    (6, 20)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        shrinkage: float = 0.35,
        emphasis: float = 3.0,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.emphasis = emphasis

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn each part's axes and weight.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_parts, n_values)
            Training samples.
        y : array-like of shape (n_samples,), optional
            Who is in each; without it, each is a different person. Rows labelled
            None are left out.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        emphasis = check_positive(self.emphasis, "emphasis", or_zero=True)
        check_share(self.shrinkage, "shrinkage")
        if self.n_components is not None:
            check_count(self.n_components, "n_components")
        rows, shape = check_samples(self, X, reset=True)
        known, labels = check_labels(
            np.arange(len(rows)) if y is None else y, len(rows)
        )
        rows, codes = rows[known], np.unique(labels, return_inverse=True)[1]

        mean = rows.mean(axis=0, dtype=float).astype(rows.dtype)
        total = _covariances(rows - mean, shape[-1])
        within = _covariances(rows - class_means(rows, codes)[codes], shape[-1])
        n_repeats = len(rows) - (codes.max() + 1)
        prior_share = _PRIOR_SAMPLES / (_PRIOR_SAMPLES + n_repeats)
        within = _shrunk(within, total, max(self.shrinkage, prior_share))
        total = _shrunk(total, total, self.shrinkage)

        axes = _discriminant_axes(within, total)[..., : self.n_components]
        weights = (_traces(total) / _traces(within)) ** emphasis
        self.mean_ = mean.reshape(-1, shape[-1])
        self.scalings_ = (axes * weights / weights.max()).astype(rows.dtype)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project and join each sample's parts. float32 stays float32.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_parts, n_values)
            Samples of the shape seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_samples, n_parts * n_components)
            One row for each sample, of length 1.
        """
        check_is_fitted(self)
        rows = check_samples(self, X, reset=False)[0]
        parts = rows.reshape(-1, *self.mean_.shape) - self.mean_.astype(rows.dtype)
        projected = parts.swapaxes(0, 1) @ self.scalings_.astype(rows.dtype, copy=False)
        return unit_rows(projected.swapaxes(0, 1).reshape(len(rows), -1))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name the values of the output.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str, of shape (n_parts * n_components,)
            The names, from ``partwiselda0`` on.
        """
        check_is_fitted(self)
        return numbered_names(self, self.scalings_[:, 0].size)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _covariances(deviations: np.ndarray, n_values: int) -> np.ndarray:
    """Return (n_parts, n_values, n_values) scatters, whose traces sum to 1 or to 0."""
    parts = deviations.reshape(len(deviations), -1, n_values).swapaxes(0, 1)
    scatters = (parts.mT @ parts).astype(float)
    return scatters / (_traces(scatters).sum() or 1)


def _traces(matrices: np.ndarray) -> np.ndarray:
    """Return shape (n_parts, 1, 1)."""
    return np.linalg.trace(matrices)[:, None, None]


def _shrunk(covariances: np.ndarray, total: np.ndarray, share: float) -> np.ndarray:
    """Mix in round covariances with the traces of ``total``."""
    n_values = total.shape[-1]
    # A part that never varies must still have an inverse.
    variances = np.maximum(_traces(total), 1e-12) / n_values
    return (1 - share) * covariances + share * variances * np.eye(n_values)


def _discriminant_axes(within: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Return each part's axes as columns, best first, whatever the part's size."""
    axes, ratios = diagonalize(within / _traces(within), total / _traces(total))
    return axes * ratios[:, None] ** _AXIS_EMPHASIS
