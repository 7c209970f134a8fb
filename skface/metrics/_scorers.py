"""Scorers for searches, which understand the label ``None``."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ._identification import rank_k_rate
from ._rates import equal_error_rate
from ._trials import Trials, client_scores

Scorer = Callable[[Any, Any, Any], float]


def make_verification_scorer(error: Callable[..., float], **kwargs: Any) -> Scorer:
    """Make a scorer that is 1 minus ``error(y_true, y_score, **kwargs)``.

    Examples
    --------
    >>> from skface.metrics import frr_at_far
    >>> scoring = make_verification_scorer(frr_at_far, far=0.001)
    """
    return partial(_one_minus, partial(error, **kwargs))


def _one_minus(error: Callable[..., float], estimator: Any, X: Any, y: Any) -> float:
    trials = Trials.from_scores(y, client_scores(estimator, X), estimator.classes_)
    return 1 - error(trials.y_true, trials.y_score)


def eer_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return 1 minus the EER, for any classifier with per-class scores."""
    return _one_minus(equal_error_rate, estimator, X, y)


def identification_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the share of clients' samples whose own client scores highest."""
    return rank_k_rate(y, client_scores(estimator, X), estimator.classes_)
