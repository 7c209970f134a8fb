"""Measures over many operating points: detection cost, EPC and Cllr."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression
from scipy.special import xlogy

from .._validation import check_count, check_positive
from ._rates import Curve, check_trials


def min_detection_cost(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    p_genuine: float = 0.01,
    cost_false_rejection: float = 1.0,
    cost_false_acceptance: float = 1.0,
) -> float:
    """Return the lowest expected cost over all thresholds.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    p_genuine : float, default=0.01
        The prior probability that a claim is genuine.
    cost_false_rejection, cost_false_acceptance : float, default=1
        The cost of each kind of error.

    Returns
    -------
    cost : float
        The cost, divided by that of the better of accepting or rejecting everybody. So
        1 means that the scores are of no use.
    """
    if not 0 < p_genuine < 1:
        raise ValueError(f"p_genuine must be between 0 and 1, not {p_genuine}.")
    check_positive(cost_false_rejection, "cost_false_rejection")
    check_positive(cost_false_acceptance, "cost_false_acceptance")
    miss = p_genuine * cost_false_rejection
    alarm = (1 - p_genuine) * cost_false_acceptance
    curve = Curve(y_true, y_score)
    thresholds = curve.corners()
    costs = miss * curve.frr(thresholds) + alarm * curve.far(thresholds)
    return float(costs.min() / min(miss, alarm))


def expected_performance_curve(
    evaluation_true: ArrayLike,
    evaluation_score: ArrayLike,
    test_true: ArrayLike,
    test_score: ArrayLike,
    *,
    n_points: int = 101,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the test HTER at thresholds that were set on other trials.

    For each weight from 0 to 1, the threshold minimises ``weight * FAR +
    (1 - weight) * FRR`` on the evaluation trials, and is applied to the test trials.

    Parameters
    ----------
    evaluation_true, evaluation_score : array-like of shape (n_evaluation,)
        The trials that set the thresholds: which are genuine, and their scores.
    test_true, test_score : array-like of shape (n_test,)
        The trials that the thresholds are applied to.
    n_points : int, default=101
        Number of weights.

    Returns
    -------
    weights : ndarray of shape (n_points,)
        The weights of the FAR.
    hter : ndarray of shape (n_points,)
        The test HTER for each.
    thresholds : ndarray of shape (n_points,)
        The threshold for each.

    References
    ----------
    .. [1] S. Bengio and J. Mariéthoz, "The expected performance curve: a new
       assessment measure for person authentication", Odyssey, 2004.
    """
    weights = np.linspace(0, 1, check_count(n_points, "n_points", 2))
    evaluation = Curve(evaluation_true, evaluation_score)
    test = Curve(test_true, test_score)
    corners = evaluation.corners()
    far, frr = evaluation.far(corners), evaluation.frr(corners)
    best = (corners[np.argmin(w * far + (1 - w) * frr)] for w in weights)
    thresholds = np.array([evaluation.midpoint_below(corner) for corner in best])
    return weights, (test.far(thresholds) + test.frr(thresholds)) / 2, thresholds


def cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Return the cost, in bits, of taking scores as natural log-likelihood ratios.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.

    Returns
    -------
    cost : float
        The cost: 0 for perfect ratios, and 1 for ones that say nothing.

    References
    ----------
    .. [1] N. Brümmer and J. du Preez, "Application-independent evaluation of
       speaker detection", Computer Speech and Language 20, 2006.

    Examples
    --------
    >>> cllr([0, 1], [0.0, 0.0])
    1.0
    """
    genuine, scores = check_trials(y_true, y_score)
    losses = np.logaddexp(0, np.where(genuine, -scores, scores))
    return float((losses[genuine].mean() + losses[~genuine].mean()) / (2 * np.log(2)))


def min_cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Return the :func:`cllr` after the best monotonic calibration.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.

    Returns
    -------
    cost : float
        The cost, from 0 to 1 bit. It depends only on the order of the scores.

    References
    ----------
    .. [1] N. Brümmer and J. du Preez, "Application-independent evaluation of
       speaker detection", Computer Speech and Language 20, 2006.
    """
    curve = Curve(y_true, y_score)
    # Impostors between two genuine scores always end in one pool, so start from those.
    scores = np.unique(curve.genuine.scores)
    edges = np.unique([-np.inf, *scores, *np.nextafter(scores, np.inf), np.inf])
    genuine, impostor = np.diff(curve.frr(edges)), -np.diff(curve.far(edges))
    filled = genuine + impostor > 0
    genuine, impostor = genuine[filled], impostor[filled]
    mass = genuine + impostor
    posterior = isotonic_regression(genuine / mass, weights=mass).x
    # Unlike a product, xlogy is zero where a pool has no trial of that kind.
    losses = xlogy(genuine, posterior) + xlogy(impostor, 1 - posterior)
    return float(abs(losses.sum()) / (2 * np.log(2)))
