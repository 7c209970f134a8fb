"""Error rates by subgroup, and whether the gaps are more than chance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._validation import as_labels, check_count, listing
from ._trials import Trials, client_columns
from ._uncertainty import Interval, Seed, rate_intervals, sampled_p_value, trial_errors

# More groups than this are most likely names or measurements.
_MOST_GROUPS = 100


class GroupRate(NamedTuple):
    """An error rate in one group, and what it rests on."""

    rate: float
    interval: Interval
    n_trials: int
    n_people: int


class GroupComparison(NamedTuple):
    """Each group's rates, and the p-values of the gaps; see compare_groups."""

    far: dict[str, GroupRate]
    frr: dict[str, GroupRate]
    far_within: dict[str, GroupRate]
    far_p_value: float | None
    frr_p_value: float | None


def compare_groups(
    trials: Trials,
    threshold: float | np.ndarray,
    groups: str | ArrayLike,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = 0,
) -> GroupComparison:
    """Return each group's FAR and FRR at one threshold, and test the gaps.

    A trial is in its probe's group. The test shuffles the groups among people, and
    never among single trials, since one person's trials are not independent. Where
    people are in several groups, as with cameras, it shuffles each person's own.

    Parameters
    ----------
    trials : Trials
        Scored claims with identities.
    threshold : float or ndarray of shape (n_trials,)
        The lowest score that is accepted.
    groups : str or array-like of shape (n_probes,)
        One of ``trials.attributes``, or a label for each of ``trials.probes``.
        Probes whose label is None or empty are left out.
    confidence : float, default=0.95
        The share of test sets whose interval should cover the truth.
    n_resamples : int, default=2000
        Number of bootstrap draws, and of shuffles.
    random_state : int, RandomState or None, default=0
        Seeds both.

    Returns
    -------
    far, frr : dict of str to GroupRate
        For each group that has such trials, its ``rate``, ``interval``,
        ``n_trials`` and ``n_people``.
    far_within : dict of str to GroupRate
        The FAR against clients of the same group, which does not depend on how many
        of the clients are in it. Empty unless each person is in one group.
    far_p_value, frr_p_value : float or None
        The chance of gaps this large if the groups did not differ. None if there
        are not two groups to compare.

    Examples
    --------
    >>> people, sexes = range(20), ["f"] * 10 + ["m"] * 10
    >>> scores = np.diag([0.2] * 8 + [1.0] * 12)
    >>> gaps = compare_groups(Trials.from_scores(people, scores, people), 0.5, sexes)
    >>> gaps.frr["f"].rate, gaps.frr["m"].rate, gaps.frr_p_value < 0.01
    (0.8, 0.0, True)
    """
    check_count(n_resamples, "n_resamples", 2)
    names, group = _trial_groups(trials, groups)
    errors = trial_errors(trials, threshold)
    rng = check_random_state(random_state)

    def rates(used: np.ndarray) -> dict[str, GroupRate]:
        present = np.unique(group[used])
        masks = [used & (group == code) for code in present]
        intervals = rate_intervals(trials, errors, masks, confidence, n_resamples, rng)
        return {
            names[code]: GroupRate(
                rate=float(errors[mask].mean()),
                interval=interval,
                n_trials=int(mask.sum()),
                n_people=len(np.unique(trials.subject[mask])),
            )
            for code, mask, interval in zip(present, masks, intervals, strict=True)
        }

    def p_value(used: np.ndarray) -> float | None:
        data = trials.subject[used], group[used], errors[used]
        return _permutation_test(*data, n_resamples, rng)

    impostor, genuine = ~trials.y_true & (group >= 0), trials.y_true & (group >= 0)
    within = impostor & (_claimed_groups(trials, group) == group)
    return GroupComparison(
        far=rates(impostor),
        frr=rates(genuine),
        far_within=rates(within),
        far_p_value=p_value(impostor),
        frr_p_value=p_value(genuine),
    )


def _trial_groups(
    trials: Trials, groups: str | ArrayLike
) -> tuple[list[str], np.ndarray]:
    """Return the groups' names, and each trial's position among them or -1."""
    if not len(trials.people):
        raise ValueError("Groups are compared over people, and these trials name none.")
    if isinstance(groups, str):
        if groups not in trials.attributes:
            known = listing(trials.attributes) or "none"
            raise ValueError(f"There is no attribute {groups!r}; there are: {known}.")
        groups = trials.attributes[groups]
    labels = ["" if label is None else str(label) for label in as_labels(groups)]
    if len(labels) != len(trials.probes):
        raise ValueError(
            f"There are {len(labels)} group labels for {len(trials.probes)} probes."
        )
    names = sorted(set(labels) - {""})
    if not 1 <= len(names) <= _MOST_GROUPS:
        raise ValueError(
            f"The probes fall in {len(names)} groups; from 1 to {_MOST_GROUPS} can be "
            "compared."
        )
    return names, client_columns(names, labels)[trials.probe]


def _claimed_groups(trials: Trials, group: np.ndarray) -> np.ndarray:
    """Return each claimed client's group; all -1 if anybody is in several."""
    known = group >= 0
    of_person = np.full(len(trials.people), -1)
    of_person[trials.subject[known]] = group[known]
    if (of_person[trials.subject[known]] != group[known]).any():
        return np.full(len(group), -1)
    return of_person[trials.claim]


def _permutation_test(
    person: np.ndarray,
    group: np.ndarray,
    errors: np.ndarray,
    n_resamples: int,
    rng: np.random.RandomState,
) -> float | None:
    """Test for equal error rates, given three arrays of shape (n_trials,).

    A cell is one person's trials in one group, and moves as a whole. People with
    equally many cells exchange their lists of groups, and each list is shuffled.
    """
    present, group = np.unique(group, return_inverse=True)
    if len(present) < 2:
        return None
    keys = person.astype(np.int64) * len(present) + group
    cells, cell = np.unique(keys, return_inverse=True)
    cell_person, labels = np.divmod(cells, len(present))
    n_trials, n_errors = np.bincount(cell), np.bincount(cell, errors)
    excess = n_errors - errors.mean() * n_trials

    def spread(labels: np.ndarray) -> float:
        """Sum the squared gaps to the overall rate, each times its group's trials."""
        return np.sum(np.bincount(labels, excess) ** 2 / np.bincount(labels, n_trials))

    n_cells = np.bincount(cell_person)[cell_person]
    strata = [np.flatnonzero(n_cells == n).reshape(-1, n) for n in np.unique(n_cells)]
    generator = np.random.default_rng(rng.randint(2**31))
    observed = spread(labels) * (1 - 1e-9) - 1e-12  # Less rounding, so that ties count.
    shuffled, n_as_large = labels.copy(), 0
    for _ in range(n_resamples):
        for rows in strata:
            exchanged = generator.permutation(labels[rows])
            shuffled[rows] = generator.permuted(exchanged, axis=1)
        n_as_large += spread(shuffled) >= observed
    return sampled_p_value(n_as_large, n_resamples)
