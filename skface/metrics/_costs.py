"""Measures over many operating points: detection cost, EPC and Cllr."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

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

    It is divided by the cost of the better of accepting or rejecting everybody,
    so 1 means that the scores are of no use.
    """
    if not 0 < p_genuine < 1:
        raise ValueError(f"p_genuine must be between 0 and 1, not {p_genuine}.")
    miss = p_genuine * check_positive(cost_false_rejection, "cost_false_rejection")
    alarm = (1 - p_genuine) * check_positive(
        cost_false_acceptance, "cost_false_acceptance"
    )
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
    """Return weights, test HTERs and thresholds (Bengio and Mariéthoz 2004).

    For each weight from 0 to 1, the threshold minimises ``weight * FAR +
    (1 - weight) * FRR`` on the evaluation trials, and is applied to the test trials.
    """
    weights = np.linspace(0, 1, check_count(n_points, "n_points", 2))
    evaluation, test = (
        Curve(evaluation_true, evaluation_score),
        Curve(test_true, test_score),
    )
    corners = evaluation.corners()
    far, frr = evaluation.far(corners), evaluation.frr(corners)
    best = (corners[np.argmin(w * far + (1 - w) * frr)] for w in weights)
    thresholds = np.array([evaluation.midpoint_below(corner) for corner in best])
    return weights, (test.far(thresholds) + test.frr(thresholds)) / 2, thresholds


def cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Return the cost, in bits, of taking scores as natural log-likelihood ratios.

    Examples
    --------
    >>> cllr([0, 1], [0.0, 0.0])
    1.0
    """
    genuine, scores = check_trials(y_true, y_score)
    losses = np.logaddexp(0, np.where(genuine, -scores, scores))
    return float((losses[genuine].mean() + losses[~genuine].mean()) / (2 * np.log(2)))


def min_cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Return the :func:`cllr` after the best monotonic calibration."""
    curve = Curve(y_true, y_score)
    # Impostors between two genuine scores always end in one pool, so start from those.
    scores = np.unique(curve.genuine.scores)
    edges = np.unique([-np.inf, *scores, *np.nextafter(scores, np.inf), np.inf])
    genuine, impostor = np.diff(curve.frr(edges)), -np.diff(curve.far(edges))
    filled = genuine + impostor > 0
    genuine, impostor = genuine[filled], impostor[filled]
    mass = genuine + impostor
    posterior = isotonic_regression(genuine / mass, weights=mass).x
    has_genuine, has_impostor = genuine > 0, impostor > 0
    bits = genuine[has_genuine] @ np.log2(1 / posterior[has_genuine])
    bits += impostor[has_impostor] @ np.log2(1 / (1 - posterior[has_impostor]))
    return float(bits / 2)
