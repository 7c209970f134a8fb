"""Confidence intervals from a bootstrap over people."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special
from sklearn.utils import check_random_state

from .._validation import check_count
from ._rates import check_trials
from ._trials import Trials

Interval = tuple[float, float]


class Intervals(NamedTuple):
    """Confidence intervals, each as (low, high)."""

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
    random_state: Any = 0,
) -> Intervals:
    """Return intervals for the FAR, FRR and HTER at a fixed threshold.

    Trials of one person are not independent, so people are resampled, as
    claimants and as the claimed. Without identities, trials are resampled instead.
    A bootstrap cannot see errors that never happened, so a rate with none gets the
    exact binomial bound.
    """
    errors = _errors(trials, threshold)
    far, frr = _resample(trials, errors, n_resamples, random_state)
    intervals = [
        _percentiles(rates, confidence) for rates in (far, frr, (far + frr) / 2)
    ]
    unseen = 0.0
    for i, kind in enumerate((~trials.y_true, trials.y_true)):
        if not errors[kind].any():
            intervals[i] = (
                0.0,
                float(-special.expm1(np.log((1 - confidence) / 2) / kind.sum())),
            )
            unseen += intervals[i][1] / 2
    intervals[2] = intervals[2][0], intervals[2][1] + float(unseen)
    return Intervals(*intervals)


def compare_systems(
    first: Trials,
    first_threshold: float,
    second: Trials,
    second_threshold: float,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = 0,
) -> Comparison:
    """Compare two systems' HTERs on the same trials, resampling the same people."""
    first.require_same(second)
    excess = _errors(first, first_threshold) - _errors(second, second_threshold)
    difference = (excess[first.y_true].mean() + excess[~first.y_true].mean()) / 2
    draws = np.mean(_resample(first, excess, n_resamples, random_state), axis=0)
    rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
    p_value = min(1.0, 2 * (rarer_side + 1) / (len(draws) + 1))
    return Comparison(
        float(difference), _percentiles(draws, confidence), float(p_value)
    )


def _errors(trials: Trials, threshold: float) -> np.ndarray:
    genuine, scores = check_trials(trials.y_true, trials.y_score)
    return ((scores >= threshold) != genuine).astype(np.int8)


def _percentiles(draws: np.ndarray, confidence: float) -> Interval:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    low, high = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def _resample(
    trials: Trials, values: np.ndarray, n_resamples: int, random_state: Any
) -> list[np.ndarray]:
    """Draw the mean of ``values`` over impostor trials, and over genuine ones."""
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
        for counted in (values[kind], np.ones(len(pairs[0]))):
            table = sparse.csr_array(
                (counted.astype(float), pairs), (n_people, n_people)
            )
            table.eliminate_zeros()
            by_claim = (
                table.toarray() if table.nnz > n_people**2 / 20 else table
            ) @ weights
            # A genuine trial involves one person, an impostor trial two.
            sums.append((by_claim if genuine else by_claim * weights).sum(axis=0))
        draws.append(sums[0] / sums[1])
    return draws
