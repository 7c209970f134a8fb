"""Tell two views apart, and map both into one space, as functions on arrays.

People are given as ``codes``: one number per sample, from 0.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._linalg import class_means, unit_rows
from ._subspace import leading_axes

# Cutting a uniform distribution in two explains this share of its variance. A flat
# distribution lies between one mode and two.
_ONE_MODE = 0.75
# Subspace iteration finds the first axis well if it looks for a few.
_N_AXES = 4
# Chosen from 0.5, 1 and 1.5 on folds 1 to 3 of CFP; see benchmarks/pairs.py.
_EMPHASIS = 1.5


class ViewRule(NamedTuple):
    """The log odds of the second view, linear in a sample's values and magnitudes."""

    coef: np.ndarray
    intercept: float

    def probabilities(self, centred: np.ndarray) -> np.ndarray:
        """Return each sample's probability of the second view."""
        on_values, on_magnitudes = self.coef
        log_odds = centred @ on_values + np.abs(centred) @ on_magnitudes
        return expit(log_odds + self.intercept).astype(centred.dtype)


def find_views(centred: np.ndarray, codes: np.ndarray) -> ViewRule | None:
    """Return the rule for two views, if one person's samples fall into two modes.

    A view shifts a vector, or decides which of its values are in use, as a profile
    does with a supervector. So the axis along which a person varies most is sought
    both in the values and in their magnitudes.
    """
    best, rule = _ONE_MODE, None
    for kind, values in enumerate([centred, np.abs(centred)]):
        deviations = values - class_means(values, codes)[codes]
        for axis in leading_axes(deviations, _N_AXES)[:1]:
            share, slope, middle = _two_modes(values @ axis)
            if share > best:
                coef = np.zeros((2, len(axis)), axis.dtype)
                coef[kind] = slope * axis
                best, rule = share, ViewRule(coef, -slope * middle)
    return rule


def _two_modes(values: np.ndarray) -> tuple[float, float, float]:
    """Cut numbers in two where that explains most of their variance, as Otsu does.

    Return that share, and the slope and the zero of the log odds of the upper part.
    """
    mean, variance = values.mean(dtype=float), values.var(dtype=float)
    below, n_below = np.cumsum(np.sort(values) - mean)[:-1], np.arange(1, len(values))
    n_above = len(values) - n_below
    explained = below**2 / (n_below * n_above)
    cut = explained.argmax()
    low, high = -abs(below[cut]) / n_below[cut], abs(below[cut]) / n_above[cut]
    left_over = max(variance - explained[cut], 1e-6 * variance)
    return explained[cut] / variance, (high - low) / left_over, mean + (low + high) / 2


def in_both_views(codes: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """Return the people who have samples of each view."""
    return np.intersect1d(codes[is_second], codes[~is_second])


def canonical_maps(
    X: np.ndarray, codes: np.ndarray, is_second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Correlate each person's mean in one view with their mean in the other.

    Each view is whitened with a ridge of its mean variance.

    Returns
    -------
    means : ndarray of shape (2, n_features)
    maps : ndarray of shape (2, n_features, n_directions)
        From each view's centred samples to the canonical directions, which count by
        their correlations.
    """
    people, means, whitenings, centres = in_both_views(codes, is_second), [], [], []
    for rows in ~is_second, is_second:
        means.append(X[rows].mean(axis=0, dtype=float))
        centred = X[rows] - means[-1]
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        whitenings.append(axes / np.sqrt(variances + (variances.mean() or 1)))
        present, numbers = np.unique(codes[rows], return_inverse=True)
        paired = class_means(centred, numbers)[np.isin(present, people)]
        centres.append(paired @ whitenings[-1])
    first, correlations, second = np.linalg.svd(centres[0].T @ centres[1] / len(people))
    directions = np.array([first, second.T]) * correlations**_EMPHASIS
    maps = (whitenings @ directions)[..., : len(people)]
    return np.array(means, X.dtype), maps.astype(X.dtype)


def canonical_vectors(
    X: np.ndarray, probabilities: np.ndarray, means: np.ndarray, maps: np.ndarray
) -> np.ndarray:
    """Return unit vectors: each view's map counts by that view's probability."""
    first, second = (X - means[:, None]) @ maps
    return unit_rows(first + probabilities[:, None] * (second - first))


def blend(genuine: np.ndarray, impostor: np.ndarray) -> np.ndarray:
    """Weigh two scores by Fisher's discriminant, with no weight below zero.

    Both arrays have shape (n_trials, 2). The weighted sum of the impostors' scores
    has the variance of their first score.
    """
    spread = np.cov(impostor.T)
    gaps = genuine.mean(axis=0) - impostor.mean(axis=0)
    weights = (np.linalg.pinv(spread + np.cov(genuine.T)) @ gaps).clip(0)
    if not (variance := weights @ spread @ weights) > 0:
        return np.array([1.0, 0.0])
    return weights * np.sqrt(spread[0, 0] / variance)
