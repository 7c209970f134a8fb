"""Scorers for searches, which understand the label ``None``."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ._identification import rank_k_rate
from ._rates import Curve
from ._trials import client_scores, score_trials

Scorer = Callable[[BaseEstimator, ArrayLike, ArrayLike], float]


def make_verification_scorer(error: Callable[..., float], **kwargs: Any) -> Scorer:
    """Make a scorer that is 1 minus ``error(y_true, y_score, **kwargs)``.

    Parameters
    ----------
    error : callable
        An error rate, such as :func:`frr_at_far`.
    **kwargs : dict
        Its other arguments.

    Returns
    -------
    scorer : callable
        A function of ``(estimator, X, y)``, as a search's ``scoring`` takes.

    Examples
    --------
    >>> from skface.metrics import frr_at_far
    >>> scoring = make_verification_scorer(frr_at_far, far=0.001)
    """
    return partial(_one_minus, partial(error, **kwargs))


def _one_minus(
    error: Callable[..., float], estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> float:
    return 1 - error(*score_trials(estimator, X, y))


def eer_scorer(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike) -> float:
    """Return 1 minus the EER, for any classifier with per-class scores.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier that gives a score for each of its ``classes_``.
    X : array-like of length n_probes
        Samples that the estimator was not fitted on.
    y : array-like of shape (n_probes,)
        Who is in each. None, or a label that is not a client's, is a stranger.

    Returns
    -------
    score : float
        1 minus the EER, so higher is better.
    """
    return 1 - Curve(*score_trials(estimator, X, y)).hter_at_eer()


def identification_scorer(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> float:
    """Return the share of clients' samples whose own client scores highest.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier that gives a score for each of its ``classes_``.
    X : array-like of length n_probes
        Samples that the estimator was not fitted on.
    y : array-like of shape (n_probes,)
        Who is in each. None, or a label that is not a client's, is a stranger.

    Returns
    -------
    score : float
        The rank-1 rate, from 0 to 1. Strangers are left out.
    """
    return rank_k_rate(y, client_scores(estimator, X), estimator.classes_)
