"""Confidence intervals from a bootstrap over people."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from sklearn.utils import check_random_state

from .._validation import check_count
from ._rates import check_trials
from ._trials import Trials

Interval = tuple[float, float]
Seed = int | np.random.RandomState | None


class Intervals(NamedTuple):
    """Confidence intervals for the three error rates.

    Parameters
    ----------
    far, frr, hter : tuple of (float, float)
        The low and the high end, as fractions.

    See Also
    --------
    confidence_intervals : Compute them.

    Examples
    --------
    >>> Intervals((0.0, 0.02), (0.0, 0.04), (0.0, 0.03)).frr
    (0.0, 0.04)
    """

    far: Interval
    frr: Interval
    hter: Interval


class Comparison(NamedTuple):
    """The first HTER minus the second, with its interval and two-sided p-value."""

    difference: float
    interval: Interval
    p_value: float


def confidence_intervals(
    trials: Trials,
    threshold: float,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = 0,
) -> Intervals:
    """Return intervals for the FAR, FRR and HTER at a fixed threshold.

    Trials of one person are not independent, so people are resampled, as
    claimants and as the claimed. Without identities, trials are resampled instead.
    A bootstrap cannot see errors that never happened, so a rate with none gets the
    exact binomial bound.

    Parameters
    ----------
    trials : Trials
        The scored claims.
    threshold : float
        The lowest score that is accepted.
    confidence : float, default=0.95
        The share of test sets whose interval should cover the truth.
    n_resamples : int, default=2000
        Number of bootstrap draws.
    random_state : int, RandomState or None, default=0
        Seeds the draws.

    Returns
    -------
    intervals : Intervals
        A (low, high) pair for each of ``far``, ``frr`` and ``hter``.

    References
    ----------
    .. [1] D. B. Rubin, "The Bayesian bootstrap", Annals of Statistics 9, 1981.
    """
    errors = _errors(trials, threshold)
    far, frr = _resample(trials, errors, n_resamples, random_state)
    intervals = [_percentiles(r, confidence) for r in (far, frr, (far + frr) / 2)]
    unseen = 0.0
    for i, kind in enumerate((~trials.y_true, trials.y_true)):
        if not errors[kind].any():
            bound = float(-special.expm1(np.log((1 - confidence) / 2) / kind.sum()))
            intervals[i] = 0.0, bound
            unseen += bound / 2
    low, high = intervals[2]
    return Intervals(intervals[0], intervals[1], (low, high + unseen))


def compare_systems(
    first: Trials,
    first_threshold: float,
    second: Trials,
    second_threshold: float,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = 0,
) -> Comparison:
    """Compare two systems' HTERs on the same trials, resampling the same people.

    Parameters
    ----------
    first : Trials
        One system's trials.
    first_threshold : float
        Its threshold.
    second : Trials
        The other system's scores for the same claims, in the same order.
    second_threshold : float
        Its threshold.
    confidence : float, default=0.95
        The share of test sets whose interval should cover the truth.
    n_resamples : int, default=2000
        Number of bootstrap draws.
    random_state : int, RandomState or None, default=0
        Seeds the draws.

    Returns
    -------
    difference : float
        The first HTER minus the second.
    interval : tuple of (float, float)
        Its confidence interval.
    p_value : float
        Two-sided, for no difference.
    """
    first.require_same(second)
    excess = _errors(first, first_threshold) - _errors(second, second_threshold)
    difference = (excess[first.y_true].mean() + excess[~first.y_true].mean()) / 2
    draws = np.mean(_resample(first, excess, n_resamples, random_state), axis=0)
    rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
    p_value = min(1.0, 2 * (rarer_side + 1) / (len(draws) + 1))
    interval = _percentiles(draws, confidence)
    return Comparison(float(difference), interval, float(p_value))


def _errors(trials: Trials, threshold: float) -> np.ndarray:
    genuine, scores = check_trials(trials.y_true, trials.y_score)
    return ((scores >= threshold) != genuine).astype(np.int8)


def _percentiles(draws: np.ndarray, confidence: float) -> Interval:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    low, high = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def _resample(
    trials: Trials, values: np.ndarray, n_resamples: int, random_state: Seed
) -> list[np.ndarray]:
    """Draw the mean of ``values`` over impostor trials, and over genuine ones.

    ``values`` is (n_trials,), and each of the two results is (n_resamples,).
    """
    check_count(n_resamples, "n_resamples", 2)
    rng = check_random_state(random_state)
    n_people, draws = len(trials.people), []
    if not n_people:
        for kind in (~trials.y_true, trials.y_true):
            levels, counts = np.unique(values[kind], return_counts=True)
            n = counts.sum()
            draws.append(rng.multinomial(n, counts / n, n_resamples) @ levels / n)
        return draws

    # Rubin's Bayesian bootstrap: weights are never zero, so no draw is left empty.
    weights = rng.standard_exponential((n_people, n_resamples))
    for genuine in (False, True):
        kind = trials.y_true == genuine
        pairs = trials.subject[kind], trials.claim[kind]
        sums = []
        for counted in (values[kind].astype(float), np.ones(len(pairs[0]))):
            table = sparse.csr_array((counted, pairs), (n_people, n_people))
            table.eliminate_zeros()
            is_dense = table.nnz > n_people**2 / 20
            by_claim = (table.toarray() if is_dense else table) @ weights
            # A genuine trial involves one person, an impostor trial two.
            sums.append((by_claim if genuine else by_claim * weights).sum(axis=0))
        draws.append(sums[0] / sums[1])
    return draws
