"""A threshold, with what is known about its errors."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..metrics._rates import Curve, check_far
from ..metrics._trials import Trials
from ..metrics._uncertainty import Interval, confidence_intervals

# A FAR is read off the scores while this many lie above it, and extrapolated beyond.
_RELIABLE = 30


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """The result of calibration. It holds nothing about any one person.

    Attributes
    ----------
    threshold : float
        ``verify`` accepts a score of at least this.
    target_far : float
        The FAR asked for; if none was, the EER.
    far, frr : float
        The rates measured at the threshold.
    far_interval, frr_interval : (float, float)
        Their 95% intervals, from a bootstrap over people.
    n_genuine, n_impostor : int
        Numbers of trials.
    tail_scores, tail_log_fars : arrays
        The FAR as a function of the threshold.
    genuine_quantiles : array
        Evenly spaced quantiles of the genuine scores.
    far_measured : bool
        False if there were too few trials like the clients' photos to measure it.
        ``far`` is then the target, and its interval is from 0 to 1.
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
    def from_trials(
        cls, trials: Trials, far: float | None = None, at_least: float = -math.inf
    ) -> Self:
        """Set the threshold for a FAR or at the EER, but not below ``at_least``."""
        curve = Curve(trials.y_true, trials.y_score)
        impostor = curve.impostor.scores
        if far is None:
            threshold = curve.eer_threshold()
        elif len(impostor) < trials_needed(far):
            raise ValueError(
                f"A FAR of {100 * far:g}% needs at least {trials_needed(far):,} "
                "impostor "
                f"trials, and there are {len(impostor):,}. Give more people, or a "
                "higher far."
            )
        else:
            threshold = curve.far_threshold(far)
        rise = max(at_least - threshold, 0)
        threshold += rise
        rates = curve.rates(threshold)
        intervals = confidence_intervals(trials, threshold)
        return cls(
            threshold,
            max(rates.hter, 1 / len(impostor)) if far is None else far,
            *rates[:2],
            *intervals[:2],
            len(curve.genuine.scores),
            len(impostor),
            *_tail(impostor + rise),
            np.quantile(
                curve.genuine.scores,
                (np.arange(200) + 0.5) / 200,
                method="inverted_cdf",
            ),
        )

    def identification_threshold(self, n_clients: int) -> float:
        """Return the threshold at which about ``target_far`` of strangers get a name.

        A stranger has one chance per client, so it rises with their number.
        """
        if n_clients < 2:
            return self.threshold
        log_far = math.log(1 - (1 - self.target_far) ** (1 / n_clients))
        score = np.interp(-log_far, -self.tail_log_fars, self.tail_scores)
        return max(self.threshold, float(score))

    def stranger_rate(self, n_clients: int) -> float:
        """Estimate the share of strangers named at :meth:`identification_threshold`."""
        threshold = self.identification_threshold(n_clients)
        far = math.exp(np.interp(threshold, self.tail_scores, self.tail_log_fars))
        return 1 - (1 - far) ** n_clients

    def miss_rate(self, n_clients: int) -> float:
        """Estimate the share of clients below :meth:`identification_threshold`."""
        threshold = self.identification_threshold(n_clients)
        return float(np.mean(self.genuine_quantiles < threshold))


def trials_needed(far: float) -> int:
    """Apply the rule of three: no error in 3 / far trials shows a rate below far."""
    if check_far(far) in (0, 1):
        raise ValueError(f"far must be between 0 and 1, such as 0.01; got {far}.")
    return math.ceil(3 / far - 1e-9)


def _tail(impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tabulate thresholds against log FAR, ending in an exponential tail."""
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
