"""Error rates, and the thresholds that set them.

``y_true`` is true for a genuine trial. A claim is accepted when its score is at
least the threshold. A score of minus infinity is a failure to acquire: it is always
rejected, and takes no part in choosing a threshold.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Values = TypeVar("Values", float, np.ndarray)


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
        raise ValueError("y_true must be 1 for genuine trials, 0 or -1 for impostors.")
    if genuine.all() or not genuine.any():
        kind = "impostor" if genuine.any() else "genuine"
        raise ValueError(f"There is no {kind} trial, so no error rate can be measured.")
    if not scores.max() < np.inf:
        first = np.flatnonzero(~(scores < np.inf))[0]
        raise ValueError(f"The score of trial {first} is NaN or infinity.")
    return genuine, scores


def check_far(far: float) -> float:
    """Require a false acceptance rate to be a fraction.

    Parameters
    ----------
    far : float
        The rate to check.

    Returns
    -------
    far : float
        The same, if it is from 0 to 1.
    """
    if not 0 <= far <= 1:
        raise ValueError(f"far must be a fraction from 0 to 1, like 0.01; got {far}.")
    return far


def _check_weights(sample_weight: ArrayLike, genuine: np.ndarray) -> np.ndarray:
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != genuine.shape:
        raise ValueError(
            f"sample_weight has shape {weights.shape}, for {len(genuine)} trials."
        )
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError("sample_weight must be finite and not negative.")
    if not (weights[genuine].any() and weights[~genuine].any()):
        raise ValueError("sample_weight is zero for all the trials of one kind.")
    return weights


class _Sample:
    """Sorted scores of one kind, with their cumulative weights if they have any."""

    def __init__(self, scores: np.ndarray, weights: np.ndarray | None = None) -> None:
        if weights is None:
            scores.sort()
            self.scores, self.cumulative, self.total = scores, None, len(scores)
        else:
            order = np.argsort(scores)
            cumulative = np.append(0, weights[order].cumsum())
            self.scores, self.cumulative = scores[order], cumulative
            self.total = cumulative[-1]

    def below(self, threshold: Values) -> Values:
        """Return the number, or the weight, of the scores below each threshold."""
        count: Any = self.scores.searchsorted(threshold)
        return count if self.cumulative is None else self.cumulative[count]

    def scored(self) -> _Sample:
        """Return the sample without its failures to acquire, unless all are."""
        n_failed = self.scores.searchsorted(-np.inf, "right")
        if n_failed in (0, len(self.scores)):
            return self
        weights = (
            None if self.cumulative is None else np.diff(self.cumulative)[n_failed:]
        )
        return _Sample(self.scores[n_failed:].copy(), weights)

    def previous(self, score: float) -> float:
        """Return the highest score below this one, or minus infinity."""
        count = self.scores.searchsorted(score)
        return self.scores[count - 1] if count else -np.inf


class Curve:
    """FAR and FRR as functions of the threshold, after one sort.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    sample_weight : array-like of shape (n_trials,), optional
        How much each trial counts.

    See Also
    --------
    error_rates : The rates at one threshold, in one call.
    DETDisplay : Draw the curve.

    Examples
    --------
    >>> curve = Curve([0, 0, 1, 1], [1, 6, 4, 9])
    >>> curve.eer_threshold()
    5.0
    >>> curve.far(np.array([0, 5, 7]))
    array([1. , 0.5, 0. ])
    """

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        genuine, scores = check_trials(y_true, y_score)
        if sample_weight is None:
            self.genuine = _Sample(scores[genuine])
            self.impostor = _Sample(scores[~genuine])
        else:
            weights = _check_weights(sample_weight, genuine)
            self.genuine = _Sample(scores[genuine], weights[genuine])
            self.impostor = _Sample(scores[~genuine], weights[~genuine])

    def far(self, threshold: Values) -> Values:
        """Return the share of impostor trials accepted.

        Parameters
        ----------
        threshold : float or ndarray of shape (n_thresholds,)
            The lowest score that is accepted.

        Returns
        -------
        far : float or ndarray of shape (n_thresholds,)
            The FAR at each threshold, from 0 to 1.
        """
        total = self.impostor.total
        return (total - self.impostor.below(threshold)) / total

    def frr(self, threshold: Values) -> Values:
        """Return the share of genuine trials rejected.

        Parameters
        ----------
        threshold : float or ndarray of shape (n_thresholds,)
            The lowest score that is accepted.

        Returns
        -------
        frr : float or ndarray of shape (n_thresholds,)
            The FRR at each threshold, from 0 to 1.
        """
        return self.genuine.below(threshold) / self.genuine.total

    def rates(self, threshold: float) -> ErrorRates:
        """Return all three rates at one threshold.

        Parameters
        ----------
        threshold : float
            The lowest score that is accepted.

        Returns
        -------
        rates : ErrorRates
            A named tuple of the fractions ``far``, ``frr`` and ``hter``.
        """
        far, frr = float(self.far(threshold)), float(self.frr(threshold))
        return ErrorRates(far, frr, (far + frr) / 2)

    def corners(self) -> np.ndarray:
        """Return the thresholds at which FAR is lowest for some FRR.

        Returns
        -------
        thresholds : ndarray of shape (n_corners,)
            The distinct genuine scores in order, then one that rejects every trial.
        """
        top = max(self.genuine.scores[-1], self.impostor.scores[-1])
        scores = np.unique(self.genuine.scores)
        return np.append(scores[scores > -np.inf], np.nextafter(top, np.inf))

    def midpoint_below(self, score: float) -> float:
        """Move a threshold halfway down to the next distinct score.

        Parameters
        ----------
        score : float
            A threshold, usually one of the scores.

        Returns
        -------
        threshold : float
            A finite threshold that makes the same decisions on these trials.
        """
        lower = max(self.genuine.previous(score), self.impostor.previous(score))
        middle = lower / 2 + score / 2
        if middle > lower:
            return float(middle)
        return float(max(score, np.finfo(float).min))

    def eer_threshold(self) -> float:
        """Return the midpoint that brings the rates of the scored trials closest.

        Returns
        -------
        threshold : float
            The threshold. Of two that are equally close, it is the higher.
        """
        genuine, impostor = self.genuine.scored(), self.impostor.scored()

        def gap(threshold: float) -> float:
            """FRR - FAR, cross-multiplied so that equal gaps are exactly equal."""
            accepted = impostor.total - impostor.below(threshold)
            return genuine.below(threshold) * impostor.total - accepted * genuine.total

        # The gap rises with the threshold, so it is least beside its change of sign.
        candidates: list[float] = []
        for scores in (genuine.scores, impostor.scores):
            crossing = bisect_left(scores, 0.0, key=gap)
            candidates.extend(scores[max(crossing - 1, 0) : crossing + 1])
        return self.midpoint_below(min(candidates, key=lambda t: (abs(gap(t)), -t)))

    def hter_at_eer(self) -> float:
        """Return the HTER at :meth:`eer_threshold`, which is what searches minimise.

        Returns
        -------
        hter : float
            The EER, or more if faces were missed, so that missing them never pays.
        """
        return self.rates(self.eer_threshold()).hter

    def far_threshold(self, far: float) -> float:
        """Return the lowest impostor score whose FAR is at most ``far``.

        Parameters
        ----------
        far : float
            The highest false acceptance rate allowed, as a fraction.

        Returns
        -------
        threshold : float
            The threshold. If no impostor score will do, it is just above the highest.
        """
        check_far(far)
        impostor = self.impostor.scored()
        scores, total = impostor.scores, impostor.total

        def is_enough(threshold: float) -> bool:
            accepted = total - impostor.below(threshold)
            return threshold > -np.inf and accepted / total <= far

        first = bisect_left(scores, True, key=is_enough)
        if first == len(scores):
            return float(np.nextafter(scores[-1], np.inf))
        return float(scores[first])


def error_rates(y_true: ArrayLike, y_score: ArrayLike, threshold: float) -> ErrorRates:
    """Return the FAR, FRR and HTER at a threshold.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    rates : ErrorRates
        A named tuple of the fractions ``far``, ``frr`` and ``hter``.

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
    """Return the share of impostor trials that score at least ``threshold``.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    far : float
        The FAR, from 0 to 1.
    """
    return error_rates(y_true, y_score, threshold).far


def false_rejection_rate(
    y_true: ArrayLike, y_score: ArrayLike, threshold: float
) -> float:
    """Return the share of genuine trials that score below ``threshold``.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    frr : float
        The FRR, from 0 to 1.
    """
    return error_rates(y_true, y_score, threshold).frr


def half_total_error_rate(
    y_true: ArrayLike, y_score: ArrayLike, threshold: float
) -> float:
    """Return the mean of the FAR and the FRR at ``threshold``.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    hter : float
        The HTER, from 0 to 1.
    """
    return error_rates(y_true, y_score, threshold).hter


def equal_error_rate(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean of FAR and FRR at the threshold that brings them closest.

    Failures to acquire are left out, as in ISO/IEC 19795.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    sample_weight : array-like of shape (n_trials,), optional
        How much each trial counts.

    Returns
    -------
    eer : float
        The EER, from 0 to 1.

    Examples
    --------
    >>> equal_error_rate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    """
    curve = Curve(y_true, y_score, sample_weight)
    curve.genuine, curve.impostor = curve.genuine.scored(), curve.impostor.scored()
    return curve.hter_at_eer()


def threshold_at_eer(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Return the midpoint between neighbouring scores where FAR and FRR are closest.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.

    Returns
    -------
    threshold : float
        The threshold. Of two that are equally close, it is the higher.
    """
    return Curve(y_true, y_score).eer_threshold()


def threshold_at_far(y_true: ArrayLike, y_score: ArrayLike, far: float) -> float:
    """Return the lowest impostor score at which the FAR is at most ``far``.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    far : float
        The highest false acceptance rate allowed, as a fraction.

    Returns
    -------
    threshold : float
        The threshold. If no impostor score will do, it is just above the highest.
    """
    return Curve(y_true, y_score).far_threshold(far)


def frr_at_far(y_true: ArrayLike, y_score: ArrayLike, far: float) -> float:
    """Return the FRR at :func:`threshold_at_far`.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        1 or True for a genuine trial; 0, -1 or False for an impostor's.
    y_score : array-like of shape (n_trials,)
        Higher means more alike. Minus infinity is always rejected.
    far : float
        The highest false acceptance rate allowed, as a fraction.

    Returns
    -------
    frr : float
        The FRR, from 0 to 1.
    """
    curve = Curve(y_true, y_score)
    return float(curve.frr(curve.far_threshold(far)))
