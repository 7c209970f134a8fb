"""A threshold, with what is known about its errors."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..metrics import Curve, Interval, Trials, check_far, confidence_intervals

# A FAR is read off the scores while this many lie above it, and extrapolated beyond.
_RELIABLE = 30
_N_QUANTILES = 200

USUAL_FAR = 0.01
# With no FAR asked for, identification may name up to this share of strangers.
_HIGHEST_DEFAULT_FAR = 0.05

# The lenient threshold has this many times the FAR; or for a weak system more, up to a
# limit, until only this share of genuine trials would fail. benchmarks/gallery.py
# counts the photos that enrolment then skips.
_LENIENCE, _MOST_LENIENT, _HARD_SHARE = 5, 0.4, 0.02


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """A threshold and its error rates. It holds nothing about any one person.

    Parameters
    ----------
    threshold : float
        ``verify`` accepts a score of at least this.
    target_far : float
        The FAR asked for, and the share of strangers that identification may name. If
        none was, it is the EER or 3 / (number of impostors' photos), whichever is
        more. The latter is kept from 1 to 5%.
    far, frr : float
        The rates measured at the threshold.
    far_interval, frr_interval : (float, float)
        Their 95% intervals, from a bootstrap over people.
    n_genuine, n_impostor : int
        Numbers of trials. With no genuine one, ``frr`` and its interval are NaN. With
        no impostor one, the threshold comes from a network's curve.
    tail_scores, tail_log_fars : ndarray
        The FAR as a function of the threshold.
    genuine_quantiles : ndarray
        Evenly spaced quantiles of the genuine scores.
    far_measured : bool
        False if there were too few trials like the clients' photos to measure it.
        ``far`` is then the target, and its interval is from 0 to 1.

    See Also
    --------
    FaceVerifier.calibrate : Sets one from photos.

    Examples
    --------
    >>> trials = Trials.from_scores([0, 1], [[0.9, 0.2], [0.1, 0.6]], [0, 1])
    >>> OperatingPoint.from_trials(trials).threshold
    0.4
    """

    threshold: float
    target_far: float
    far: float
    frr: float
    far_interval: Interval
    frr_interval: Interval
    n_genuine: int
    n_impostor: int
    tail_scores: np.ndarray
    tail_log_fars: np.ndarray
    genuine_quantiles: np.ndarray
    far_measured: bool = True

    @classmethod
    def from_trials(cls, trials: Trials, far: float | None = None) -> Self:
        """Set the threshold for a FAR, or at the EER.

        Parameters
        ----------
        trials : Trials
            From images that the system was not trained on.
        far : float, optional
            It needs at least ``3 / far`` impostor trials.

        Returns
        -------
        OperatingPoint
            The threshold, with its rates on these trials.
        """
        curve = Curve(trials.y_true, trials.y_score)
        genuine, impostor = curve.genuine.scores, curve.impostor.scores
        if far is not None and len(impostor) < trials_needed(far):
            raise ValueError(
                f"A FAR of {100 * far:g}% needs at least {trials_needed(far):,} "
                f"impostor trials, and there are {len(impostor):,}. Give more people, "
                "or a higher far."
            )
        threshold = curve.eer_threshold() if far is None else curve.far_threshold(far)
        rates = curve.rates(threshold)
        intervals = confidence_intervals(trials, threshold)
        tail_scores, tail_log_fars = far_curve(impostor)
        levels = (np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES
        return cls(
            threshold=threshold,
            target_far=max(rates.hter, _default_far(trials)) if far is None else far,
            far=rates.far,
            frr=rates.frr,
            far_interval=intervals.far,
            frr_interval=intervals.frr,
            n_genuine=len(genuine),
            n_impostor=len(impostor),
            tail_scores=tail_scores,
            tail_log_fars=tail_log_fars,
            genuine_quantiles=np.quantile(genuine, levels, method="inverted_cdf"),
        )

    @classmethod
    def from_curve(cls, scores: np.ndarray, log_fars: np.ndarray, far: float) -> Self:
        """Set the threshold for a FAR that is known as a function of the score.

        Parameters
        ----------
        scores, log_fars : ndarray of shape (n_points,)
            Rising thresholds, and the natural logarithm of the FAR at each.
        far : float
            Between 0 and 1.

        Returns
        -------
        OperatingPoint
            The threshold, with no measured rates.
        """
        return cls(
            threshold=_threshold(scores, log_fars, far),
            target_far=far,
            far=far,
            frr=math.nan,
            far_interval=(0.0, 1.0),
            frr_interval=(math.nan, math.nan),
            n_genuine=0,
            n_impostor=0,
            tail_scores=scores,
            tail_log_fars=log_fars,
            genuine_quantiles=np.empty(0),
            far_measured=False,
        )

    @property
    def gap(self) -> float:
        """The median genuine score less the median impostor score.

        With no genuine score known, the threshold is taken to be halfway.
        """
        impostor = self.at(0.5).threshold
        if not len(self.genuine_quantiles):
            return 2 * (self.threshold - impostor)
        return max(float(np.median(self.genuine_quantiles)) - impostor, 0.0)

    @property
    def lenient_threshold(self) -> float:
        """The score below which two single photos are unlikely to be of one person."""
        far = _LENIENCE * self.target_far
        if len(self.genuine_quantiles):
            hard = np.quantile(self.genuine_quantiles, _HARD_SHARE)
            far = max(far, self.far_at(hard))
        return min(self.at(min(far, _MOST_LENIENT)).threshold, self.threshold)

    def at(self, far: float | None) -> Self:
        """Read the threshold for another FAR off this point's curve.

        Parameters
        ----------
        far : float or None
            Between 0 and 1; None is ``target_far``.

        Returns
        -------
        OperatingPoint
            This one for its own FAR, and otherwise one whose rates are not measured.
        """
        if far is None or far == self.target_far:
            return self
        threshold = _threshold(self.tail_scores, self.tail_log_fars, far)
        return replace(self.unmeasured(), threshold=threshold, target_far=far, far=far)

    def unmeasured(self) -> Self:
        """Withdraw the measured rates, for a system that has changed since its trials.

        Returns
        -------
        OperatingPoint
            A copy with the same thresholds, and no measured rates.
        """
        return replace(
            self,
            far=self.target_far,
            frr=math.nan,
            far_interval=(0.0, 1.0),
            frr_interval=(math.nan, math.nan),
            n_genuine=0,
            far_measured=False,
        )

    def far_at(self, score: float) -> float:
        """Estimate the share of impostors who would score at least as high.

        Parameters
        ----------
        score : float
            The score of one claim.

        Returns
        -------
        float
            The FAR at that score, from 0 to 1.
        """
        return math.exp(np.interp(score, self.tail_scores, self.tail_log_fars))

    def identification_threshold(self, n_clients: int) -> float:
        """Return the threshold at which about ``target_far`` of strangers get a name.

        Parameters
        ----------
        n_clients : int
            A stranger has one chance per client, so it rises with their number.

        Returns
        -------
        float
            The threshold, which is at least ``threshold``.
        """
        if n_clients < 2:
            return self.threshold
        far = -math.expm1(math.log1p(-self.target_far) / n_clients)
        return max(self.threshold, self.at(far).threshold)

    def stranger_rate(self, n_clients: int) -> float:
        """Estimate the share of strangers named at :meth:`identification_threshold`.

        Parameters
        ----------
        n_clients : int
            The number of people enrolled.

        Returns
        -------
        float
            The share, from 0 to 1.
        """
        far = self.far_at(self.identification_threshold(n_clients))
        return 1 - (1 - far) ** n_clients

    def miss_rate(self, n_clients: int) -> float:
        """Estimate the share of clients below :meth:`identification_threshold`.

        Parameters
        ----------
        n_clients : int
            The number of people enrolled.

        Returns
        -------
        float
            The share, from 0 to 1.
        """
        threshold = self.identification_threshold(n_clients)
        missed = self.genuine_quantiles < threshold
        return float(missed.mean()) if self.n_genuine else math.nan


def trials_needed(far: float) -> int:
    """Apply the rule of three: no error in 3 / far trials shows a rate below far.

    Parameters
    ----------
    far : float
        Between 0 and 1.

    Returns
    -------
    int
        The fewest impostor trials that can set a threshold for it.
    """
    if check_far(far) in (0, 1):
        raise ValueError(f"far must be between 0 and 1, such as 0.01; got {far}.")
    return math.ceil(3 / far - 1e-9)


def _threshold(scores: np.ndarray, log_fars: np.ndarray, far: float) -> float:
    trials_needed(far)
    return float(np.interp(-math.log(far), -log_fars, scores))


def _default_far(trials: Trials) -> float:
    """Return the lowest FAR that the impostors' photos can show (rule of three)."""
    n_photos = np.count_nonzero(np.bincount(trials.probe[~trials.y_true]))
    return float(np.clip(3 / n_photos, USUAL_FAR, _HIGHEST_DEFAULT_FAR))


def far_curve(impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tabulate thresholds against log FAR, ending in an exponential tail.

    Parameters
    ----------
    impostor : ndarray of shape (n_trials,)
        Sorted scores.

    Returns
    -------
    scores : ndarray of shape (n_points,)
        Rising thresholds.
    log_fars : ndarray of shape (n_points,)
        The natural logarithm of the FAR at each.
    """
    n = len(impostor)
    reliable = min(_RELIABLE, -(-n // 4))
    counts = np.unique(np.geomspace(reliable, n, 64).round().astype(int))[::-1]
    scores, log_fars = impostor[n - counts], np.log(counts / n)
    mean_excess = np.mean(impostor[n - reliable :] - scores[-1])
    far_out = 30.0
    return (
        np.append(scores, scores[-1] + far_out * mean_excess),
        np.append(log_fars, log_fars[-1] - far_out),
    )
