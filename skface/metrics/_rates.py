"""Error rates, and the thresholds that set them.

``y_true`` is true for a genuine trial. A claim is accepted when its score is at
least the threshold. A score of minus infinity is always rejected.
"""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class ErrorRates(NamedTuple):
    """False acceptance rate, false rejection rate and their mean, as fractions."""

    far: float
    frr: float
    hter: float


def check_trials(
    y_true: ArrayLike, y_score: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the genuine trials, and float64 scores."""
    labels, scores = np.asarray(y_true), np.asarray(y_score, dtype=float)
    if labels.ndim != 1 or labels.shape != scores.shape:
        raise ValueError(
            "y_true and y_score must be 1-D and of one length; got shapes "
            f"{labels.shape} and {scores.shape}."
        )
    genuine = labels if labels.dtype == bool else labels == 1
    if labels.dtype != bool and not (genuine | (labels == 0) | (labels == -1)).all():
        raise ValueError(
            "y_true must be 1 for genuine trials, and 0 or -1 for impostors."
        )
    if not genuine.any():
        raise ValueError("There is no genuine trial, so no error rate can be measured.")
    if genuine.all():
        raise ValueError(
            "There is no impostor trial, so no error rate can be measured."
        )
    if not scores.max() < np.inf:
        first = np.flatnonzero(~(scores < np.inf))[0]
        raise ValueError(f"The score of trial {first} is NaN or infinity.")
    return genuine, scores


def check_far(far: float) -> float:
    """Require a fraction."""
    if not 0 <= far <= 1:
        raise ValueError(
            f"far must be a fraction from 0 to 1, such as 0.01; got {far}."
        )
    return far


class _Sample:
    """Sorted scores of one kind, with their cumulative weights if they have any."""

    def __init__(self, scores: np.ndarray, weights: np.ndarray | None) -> None:
        self.cumulative = None
        if weights is None:
            scores.sort()
        else:
            order = np.argsort(scores)
            scores, self.cumulative = (
                scores[order],
                np.append(0, weights[order].cumsum()),
            )
        self.scores = scores
        self.total = len(scores) if self.cumulative is None else self.cumulative[-1]

    def below(self, threshold: Any) -> Any:
        count = np.searchsorted(self.scores, threshold)
        return count if self.cumulative is None else self.cumulative[count]

    def previous(self, score: float) -> float:
        count = np.searchsorted(self.scores, score)
        return self.scores[count - 1] if count else -np.inf


class Curve:
    """FAR and FRR as functions of the threshold, after one sort."""

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        genuine, scores = check_trials(y_true, y_score)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        self.genuine, self.impostor = (
            _Sample(scores[kind], None if weights is None else weights[kind])
            for kind in (genuine, ~genuine)
        )

    def far(self, threshold: Any) -> Any:
        """Return the share of impostor trials accepted."""
        total = self.impostor.total
        return (total - self.impostor.below(threshold)) / total

    def frr(self, threshold: Any) -> Any:
        """Return the share of genuine trials rejected."""
        return self.genuine.below(threshold) / self.genuine.total

    def rates(self, threshold: float) -> ErrorRates:
        """Return all three rates at one threshold."""
        far, frr = float(self.far(threshold)), float(self.frr(threshold))
        return ErrorRates(far, frr, (far + frr) / 2)

    def corners(self) -> np.ndarray:
        """Return the thresholds at which FAR is lowest for some FRR."""
        top = max(self.genuine.scores[-1], self.impostor.scores[-1])
        scores = np.unique(self.genuine.scores)
        return np.append(scores[scores > -np.inf], np.nextafter(top, np.inf))

    def midpoint_below(self, score: float) -> float:
        """Move a threshold halfway down to the next distinct score."""
        lower = max(self.genuine.previous(score), self.impostor.previous(score))
        middle = lower / 2 + score / 2
        return float(middle if middle > lower else max(score, np.finfo(float).min))

    def eer_threshold(self) -> float:
        """Return the midpoint that brings FAR and FRR closest."""

        def gap(threshold: float) -> float:
            # Cross-multiplied, so that equal gaps are exactly equal.
            genuine, impostor = self.genuine, self.impostor
            accepted = impostor.total - impostor.below(threshold)
            return genuine.below(threshold) * impostor.total - accepted * genuine.total

        candidates: list[float] = []
        for scores in (self.genuine.scores, self.impostor.scores):
            crossing = bisect_left(scores, True, key=lambda t: gap(t) >= 0)
            candidates.extend(scores[max(crossing - 1, 0) : crossing + 1])
        return self.midpoint_below(min(candidates, key=lambda t: (abs(gap(t)), -t)))

    def far_threshold(self, far: float) -> float:
        """Return the lowest impostor score whose FAR is at most ``far``."""
        check_far(far)
        scores = self.impostor.scores
        first = bisect_left(
            scores, True, key=lambda t: t > -np.inf and self.far(t) <= far
        )
        return float(
            scores[first] if first < len(scores) else np.nextafter(scores[-1], np.inf)
        )


def error_rates(y_true: ArrayLike, y_score: ArrayLike, threshold: float) -> ErrorRates:
    """Return the FAR, FRR and HTER at a threshold.

    Examples
    --------
    >>> error_rates([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.9], threshold=0.5)
    ErrorRates(far=0.5, frr=0.0, hter=0.25)
    """
    if np.isnan(threshold):
        raise ValueError("threshold is NaN.")
    return Curve(y_true, y_score).rates(threshold)


def false_acceptance_rate(
    y_true: ArrayLike, y_score: ArrayLike, threshold: float
) -> float:
    """Return the share of impostor trials that score at least ``threshold``."""
    return error_rates(y_true, y_score, threshold).far


def false_rejection_rate(
    y_true: ArrayLike, y_score: ArrayLike, threshold: float
) -> float:
    """Return the share of genuine trials that score below ``threshold``."""
    return error_rates(y_true, y_score, threshold).frr


def half_total_error_rate(
    y_true: ArrayLike, y_score: ArrayLike, threshold: float
) -> float:
    """Return the mean of the FAR and the FRR at ``threshold``."""
    return error_rates(y_true, y_score, threshold).hter


def equal_error_rate(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean of FAR and FRR at the threshold that brings them closest.

    Examples
    --------
    >>> equal_error_rate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    """
    curve = Curve(y_true, y_score, sample_weight)
    return curve.rates(curve.eer_threshold()).hter


def threshold_at_eer(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Return the midpoint between neighbouring scores where FAR and FRR are closest.

    Of two that are equally close, it is the higher.
    """
    return Curve(y_true, y_score).eer_threshold()


def threshold_at_far(y_true: ArrayLike, y_score: ArrayLike, far: float) -> float:
    """Return the lowest impostor score at which the FAR is at most ``far``.

    If there is none, it is just above the highest.
    """
    return Curve(y_true, y_score).far_threshold(far)


def frr_at_far(y_true: ArrayLike, y_score: ArrayLike, far: float) -> float:
    """Return the FRR at :func:`threshold_at_far`."""
    curve = Curve(y_true, y_score)
    return float(curve.frr(curve.far_threshold(far)))
