"""Derive other thresholds, and margins, from an operating point."""

import math
from dataclasses import replace

import numpy as np

from ..verification import OperatingPoint, trials_needed

# Strangers from a camera that a trained recipe has not seen outscore others by up to
# this share of the gap between the median genuine and impostor scores.
_CAMERA_MARGIN = 0.39
# Where the enrolled photos themselves do not clear that margin, it is nearly what they
# do clear, and at least this share of the whole.
_NEARLY, _LEAST_CAUTION = 0.99, 0.5
# A few trials cannot show a rare score, so go this many deviations above their mean.
_DEVIATIONS, _FEWEST_TRIALS = 3, 6

# Between single photos of a person, this many times the gallery's FAR is allowed; or
# more, up to a limit, until only this share of genuine trials would fail.
_LENIENCE, _MOST_LENIENT, _HARD_SHARE = 5, 0.4, 0.02


def has_curve(point: OperatingPoint) -> bool:
    """Say whether a model's operating point is a pretrained recipe's, not measured."""
    return point.n_impostor == 0


def without_frr(point: OperatingPoint) -> OperatingPoint:
    """Forget genuine trials in which each face was only compared with itself."""
    nan, none = math.nan, np.empty(0)
    return replace(
        point, frr=nan, frr_interval=(nan, nan), n_genuine=0, genuine_quantiles=none
    )


def at_far(point: OperatingPoint, far: float) -> OperatingPoint:
    """Read another FAR's threshold off an operating point's curve."""
    return OperatingPoint.from_curve(point.tail_scores, point.tail_log_fars, far)


def lenient_threshold(point: OperatingPoint, first: OperatingPoint) -> float:
    """Return the score below which two single photos are unlike one person's."""
    far = _LENIENCE * point.target_far
    if first.n_genuine:  # A weaker recipe must not skip the photos that it finds hard.
        far = max(far, first.far_at(np.quantile(first.genuine_quantiles, _HARD_SHARE)))
    return min(at_far(point, min(far, _MOST_LENIENT)).threshold, point.threshold)


def camera_margin(genuine: float, impostor: float) -> float:
    """Return what to add to a threshold, given the median score of each kind."""
    return _CAMERA_MARGIN * max(genuine - impostor, 0)


def cautious_margin(point: OperatingPoint) -> float:
    """Return what to add for people whom a measured threshold does not cover."""
    if not point.far_measured:
        return 0.0  # It is cautious already.
    median_impostor = at_far(point, 0.5).threshold
    if not point.n_genuine:
        return camera_margin(2 * point.threshold, median_impostor)
    return camera_margin(float(np.median(point.genuine_quantiles)), median_impostor)


def later_margin(
    point: OperatingPoint, enrolled: np.ndarray, impostor: np.ndarray
) -> tuple[float, str]:
    """Return the margin and standing of a later enrolment, from its own trials.

    ``enrolled`` has the scores of its photos against the templates that they made.
    """
    if len(impostor) >= trials_needed(point.target_far):
        own = np.quantile(impostor, 1 - point.target_far, method="higher")
        return max(float(own) - point.threshold, 0), "measured"
    cautious = cautious_margin(point)
    # A small cohort bounds the scores, and caution must not lock people out.
    reachable = _NEARLY * (float(enrolled.min()) - point.threshold)
    margin = min(cautious, max(reachable, _LEAST_CAUTION * cautious))
    if len(impostor) >= _FEWEST_TRIALS:
        own = impostor.mean() + _DEVIATIONS * impostor.std(ddof=1)
        margin = max(margin, float(own) - point.threshold)
    return margin, "cautious"
