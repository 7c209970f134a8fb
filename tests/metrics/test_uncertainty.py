from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest, norm

from skface import ScoreCalibrator
from skface.metrics import Trials, compare_systems, confidence_intervals


def simulate(rng, n_clients=60, n_strangers=30, n_images=6):
    """Scores with an effect of the claimant, one of the client, and noise."""
    y = np.arange(n_clients + n_strangers).repeat(n_images)
    wolves, lambs, goats = rng.normal(0, [[0.4], [0.4], [0.7]], (3, y[-1] + 1))
    scores = (
        wolves[y, None] + lambs[:n_clients] + rng.normal(0, 0.7, (len(y), n_clients))
    )
    own = np.flatnonzero(y < n_clients)
    scores[own, y[own]] = 2.6 + goats[y[own]] + rng.normal(0, 0.7, len(own))
    return Trials.from_scores(y, scores, np.arange(n_clients))


def test_the_intervals_cover_the_true_rates():
    rng = np.random.default_rng(0)
    far, frr = norm.sf(1.3, 0, 0.9), norm.cdf(1.3, 2.6, 0.98**0.5)
    truth = np.array([far, frr, (far + frr) / 2])
    bounds = np.array(
        [confidence_intervals(simulate(rng), 1.3, n_resamples=500) for _ in range(500)]
    )
    coverage = np.mean((bounds[..., 0] <= truth) & (truth <= bounds[..., 1]), axis=0)
    assert ((coverage >= 0.90) & (coverage <= 0.98)).all(), coverage


def test_without_identities_the_interval_is_binomial():
    trials = replace(simulate(np.random.default_rng(0)), people=np.array([]))
    impostor = trials.y_score[~trials.y_true]
    exact = binomtest(int((impostor >= 1.3).sum()), len(impostor)).proportion_ci()
    assert_allclose(confidence_intervals(trials, 1.3).far, exact, atol=5e-4)


def test_no_error_is_not_certainty():
    trials = Trials.from_scores(range(20), np.eye(20), range(20))
    intervals = confidence_intervals(trials, 0.5)
    assert_allclose(intervals.frr, binomtest(0, 20).proportion_ci())
    assert intervals.hter[1] > intervals.frr[1] / 2


def test_a_paired_comparison_sees_what_separate_intervals_hide():
    trials = simulate(np.random.default_rng(0))
    worse = replace(
        trials, y_score=trials.y_score + np.where(trials.y_true, -0.06, 0.06)
    )
    assert (
        confidence_intervals(worse, 1.3).hter[0]
        < confidence_intervals(trials, 1.3).hter[1]
    )
    comparison = compare_systems(worse, 1.3, trials, 1.3)
    assert 0 < comparison.interval[0] < comparison.difference < comparison.interval[1]
    assert comparison.p_value < 0.01
    assert compare_systems(trials, 1.3, trials, 1.3) == (0, (0, 0), 1)
    with pytest.raises(ValueError, match="same trials"):
        compare_systems(trials, 1.3, simulate(np.random.default_rng(0), 9), 1.3)


def test_calibration_recovers_the_true_likelihood_ratio():
    y = np.arange(100_000) < 10_000
    scores = np.random.default_rng(0).normal(size=(len(y), 2)) + np.outer(y, [2, 1])
    model = ScoreCalibrator().fit(scores, y)
    assert_allclose([*model.coef_, model.intercept_], [2, 1, -2.5], atol=0.05)
