"""Confidence intervals from a bootstrap over people."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from sklearn.utils import check_random_state

from .._validation import check_count
from ._rates import check_trials
from ._trials import Trials, common_trials

Interval = tuple[float, float]
Seed = int | np.random.RandomState | None

# A table of people by people is multiplied faster as a dense one, once it is so full.
_DENSE_SHARE = 0.05
_ROUNDING = 1e-12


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
    threshold: float | np.ndarray,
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
    threshold : float or ndarray of shape (n_trials,)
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
    errors, kinds = trial_errors(trials, threshold), [~trials.y_true, trials.y_true]
    far_draws, frr_draws = _resample(trials, errors, kinds, n_resamples, random_state)
    low, high = _percentiles((far_draws + frr_draws) / 2, confidence)
    far = _rate_interval(far_draws, errors[~trials.y_true], confidence)
    frr = _rate_interval(frr_draws, errors[trials.y_true], confidence)
    for kind, (_, bound) in zip(kinds, (far, frr), strict=True):
        if not errors[kind].any():
            high += bound / 2
    return Intervals(far, frr, (low, high))


def rate_intervals(
    trials: Trials,
    errors: np.ndarray,
    masks: list[np.ndarray],
    confidence: float,
    n_resamples: int,
    random_state: Seed,
) -> list[Interval]:
    """Return an interval for the error rate under each mask of one kind of trial.

    A bootstrap over few people is too narrow, so none is narrower than the exact
    binomial interval.
    """
    draws = _resample(trials, errors, masks, n_resamples, random_state)
    intervals = []
    for rates, mask in zip(draws, masks, strict=True):
        ends = *_percentiles(rates, confidence), *_binomial(errors[mask], confidence)
        intervals.append((min(ends), max(ends)))
    return intervals


def compare_systems(
    first: Trials,
    first_threshold: float | np.ndarray,
    second: Trials,
    second_threshold: float | np.ndarray,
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
    first_threshold : float or ndarray of shape (n_trials,)
        Its threshold.
    second : Trials
        The other system's scores for the same claims. Impostor trials that only
        one has are left out; see :func:`common_trials`.
    second_threshold : float or ndarray of shape (n_trials,)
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
        Two-sided, for no difference. A bootstrap trusts a handful of errors too
        much, so it is the larger of that and of a test that swaps the two systems'
        results for people at random.
    """
    ours, theirs = common_trials([first, second])
    excess = trial_errors(first, first_threshold)[ours]
    excess -= trial_errors(second, second_threshold)[theirs]
    trials = first.select(ours)
    kinds = [~trials.y_true, trials.y_true]
    difference = np.mean([excess[kind].mean() for kind in kinds])
    draws = np.mean(_resample(trials, excess, kinds, n_resamples, random_state), axis=0)
    rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
    bootstrap_p = min(1.0, 2 * sampled_p_value(rarer_side, n_resamples))
    swap_p = _swap_test(trials, excess, n_resamples, random_state)
    interval = _percentiles(draws, confidence)
    return Comparison(float(difference), interval, max(bootstrap_p, swap_p))


def sampled_p_value(n_as_extreme: int, n_resamples: int) -> float:
    """Count the observed value among the draws, so that the result is never zero."""
    return float((n_as_extreme + 1) / (n_resamples + 1))


def _swap_test(
    trials: Trials, excess: np.ndarray, n_resamples: int, random_state: Seed
) -> float:
    """Return how often the HTERs differ as much if people swap systems at random."""
    genuine = trials.y_true
    shares = excess / np.where(genuine, genuine.sum(), (~genuine).sum())
    if len(trials.people):
        shares = np.bincount(trials.subject, shares)
    sizes, counts = np.unique(np.abs(shares), return_counts=True)
    rng = check_random_state(random_state)
    n_positive = rng.binomial(counts, 0.5, (n_resamples, len(counts)))
    draws = np.abs((2 * n_positive - counts) @ sizes)
    return sampled_p_value(np.sum(draws >= abs(shares.sum()) - _ROUNDING), n_resamples)


def trial_errors(trials: Trials, threshold: float | np.ndarray) -> np.ndarray:
    """Return 1 for each trial that is wrongly decided, and 0 for the others."""
    genuine, scores = check_trials(trials.y_true, trials.y_score)
    return ((scores >= threshold) != genuine).astype(np.int8)


def _rate_interval(
    draws: np.ndarray, errors: np.ndarray, confidence: float
) -> Interval:
    """Take the draws' percentiles, or the binomial bound if they cannot vary."""
    if errors.any() and not errors.all():
        return _percentiles(draws, confidence)
    return _binomial(errors, confidence)


def _binomial(errors: np.ndarray, confidence: float) -> Interval:
    """Return Clopper and Pearson's interval, which takes trials as independent."""
    n_wrong, tail = int(errors.sum()), (1 - confidence) / 2
    n_right = len(errors) - n_wrong
    low = special.betaincinv(n_wrong, n_right + 1, tail) if n_wrong else 0
    high = special.betaincinv(n_wrong + 1, n_right, 1 - tail) if n_right else 1
    return float(low), float(high)


def _percentiles(draws: np.ndarray, confidence: float) -> Interval:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    low, high = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def _resample(
    trials: Trials,
    values: np.ndarray,
    masks: list[np.ndarray],
    n_resamples: int,
    random_state: Seed,
) -> list[np.ndarray]:
    """Draw the mean of ``values`` under each mask, which holds one kind of trial.

    ``values`` and the masks are (n_trials,), and each result is (n_resamples,).
    """
    check_count(n_resamples, "n_resamples", 2)
    rng = check_random_state(random_state)
    if not len(trials.people):
        return [_resample_trials(values[mask], n_resamples, rng) for mask in masks]
    # Rubin's Bayesian bootstrap: weights are never zero, so no draw is left empty.
    weights = rng.standard_exponential((len(trials.people), n_resamples))
    draws = []
    for mask in masks:
        chosen = trials.select(mask)
        totals = _weighted_sums(chosen, np.ones(len(chosen.y_true)), weights)
        draws.append(_weighted_sums(chosen, values[mask], weights) / totals)
    return draws


def _resample_trials(
    values: np.ndarray, n_resamples: int, rng: np.random.RandomState
) -> np.ndarray:
    """Draw the mean of independent values, which have few distinct levels."""
    levels, counts = np.unique(values, return_counts=True)
    n = len(values)
    return rng.multinomial(n, counts / n, n_resamples) @ levels / n


def _weighted_sums(
    trials: Trials, values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Sum the values of trials of one kind, under (n_people, n_resamples) weights."""
    shape = len(weights), len(weights)
    cells = trials.subject, trials.claim
    table = sparse.csr_array((values.astype(float), cells), shape)
    table.eliminate_zeros()
    if table.nnz > _DENSE_SHARE * len(weights) ** 2:
        table = table.toarray()
    sums = table @ weights
    # A genuine trial involves one person, an impostor trial two.
    if not trials.y_true.all():
        sums *= weights
    return sums.sum(axis=0)
