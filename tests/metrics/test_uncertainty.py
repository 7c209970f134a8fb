from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest, fisher_exact, norm
from threadpoolctl import threadpool_limits

from skface import ScoreCalibrator
from skface.metrics import (
    Trials,
    common_trials,
    compare_groups,
    compare_systems,
    confidence_intervals,
)


@pytest.fixture(autouse=True)
def one_thread():
    """On a busy machine, threads make these many small products ten times slower."""
    with threadpool_limits(1):
        yield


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


@pytest.mark.parametrize("people", [np.arange(40).astype(str), np.array([])])
@pytest.mark.parametrize("n_errors", [1, 3, 6])
def test_a_few_more_errors_are_as_weak_as_in_a_sign_test(people, n_errors):
    perfect = replace(
        Trials.from_scores(range(40), np.eye(40), range(40)), people=people
    )
    missed = perfect.y_true & (perfect.probe < n_errors)
    worse = replace(perfect, y_score=perfect.y_score - missed)
    p_value = compare_systems(worse, 0.5, perfect, 0.5, n_resamples=10_000).p_value
    assert p_value == pytest.approx(binomtest(0, n_errors).pvalue, abs=0.01)


def test_a_group_of_one_person_has_a_wide_interval():
    trials = Trials.from_scores(
        list("aabb"), [[1, 0], [0, 0], [0, 1], [0, 1]], ["a", "b"]
    )
    interval = compare_groups(trials, 0.5, list("xxyy")).frr["x"].interval
    assert_allclose(interval, binomtest(1, 2).proportion_ci())


def test_trials_are_matched_by_name_whatever_their_order():
    trials = simulate(np.random.default_rng(0))
    lost = trials.probe == trials.probe.max()
    order = np.random.default_rng(0).permutation(np.flatnonzero(~lost))
    ours, theirs = common_trials([trials, trials.select(order)])
    assert ours.tolist() == order[theirs].tolist() == np.flatnonzero(~lost).tolist()
    assert compare_systems(trials, 1.3, trials.select(order), 1.3) == (0, (0, 0), 1)
    renamed = replace(trials, probes=np.char.add(trials.probes, ".png"))
    assert len(common_trials([trials, renamed])[1]) == len(trials.y_true)
    with pytest.raises(ValueError, match="same trials"):
        common_trials([trials, trials.select(slice(1, None))])


def test_group_rates_are_those_of_the_groups_trials():
    trials = simulate(np.random.default_rng(0))
    of_person = np.array(["f", "m", ""])[trials.people.astype(int) % 3]
    sex = np.array(["f", "m", ""])[np.arange(90).repeat(6) % 3]
    trials = replace(trials, attributes={"sex": sex})
    groups, frame = compare_groups(trials, 1.3, "sex"), trials.to_frame()
    frame["error"] = (frame.score >= 1.3) != frame.genuine
    rates = frame.groupby(["genuine", "sex"]).error.mean()
    within = frame[~frame.genuine & (of_person[trials.claim] == frame.sex)]
    assert list(groups.far) == ["f", "m"]
    for name in groups.far:
        assert groups.far[name].rate == rates[False, name]
        assert groups.frr[name].rate == rates[True, name]
        assert groups.far_within[name].rate == within[within.sex == name].error.mean()
        assert (groups.far[name].n_people, groups.frr[name].n_people) == (10, 20)
    assert not compare_groups(trials, 1.3, np.arange(540) % 2).far_within


def test_with_one_trial_each_the_gap_test_is_fishers():
    scores = np.diag([0] * 9 + [1] * 11 + [0] * 3 + [1] * 17)
    trials = Trials.from_scores(range(40), scores, range(40))
    groups = compare_groups(trials, 0.5, np.arange(40) // 20, n_resamples=10_000)
    exact = fisher_exact([[9, 11], [3, 17]]).pvalue
    assert groups.frr_p_value == pytest.approx(exact, abs=0.01)
    assert groups.far_p_value == 1


PEOPLE, SHOTS = np.divmod(np.arange(540), 6)


@pytest.mark.parametrize(
    ("groups", "threshold"),
    [(PEOPLE % 2, 1.3), (PEOPLE % 8 == 0, 2.3), (SHOTS % 3, 1.3)],
    ids=["halves", "a minority and rare errors", "cameras"],
)
def test_a_gap_is_seldom_found_where_there_is_none(groups, threshold):
    rng, p_values = np.random.default_rng(0), []
    for _ in range(400):
        trials = simulate(rng)
        # Each person does better in some groups and worse in others.
        quirks = rng.normal(0, 0.3, (90, 3))[PEOPLE, groups.astype(int)]
        trials = replace(trials, y_score=trials.y_score + quirks[trials.probe])
        gaps = compare_groups(trials, threshold, groups, n_resamples=199)
        p_values.append([gaps.far_p_value, gaps.frr_p_value])
    found = np.mean(np.array(p_values) <= 0.05, axis=0)
    assert ((found >= 0.02) & (found <= 0.08)).all(), found


@pytest.mark.parametrize("groups", [PEOPLE % 2, SHOTS % 2])
def test_a_real_gap_is_found(groups):
    trials = simulate(np.random.default_rng(0))
    trials = replace(trials, y_score=trials.y_score - 0.8 * groups[trials.probe])
    gaps = compare_groups(trials, 1.3, groups)
    assert max(gaps.far_p_value, gaps.frr_p_value) < 0.01


def test_calibration_recovers_the_true_likelihood_ratio():
    y = np.arange(100_000) < 10_000
    scores = np.random.default_rng(0).normal(size=(len(y), 2)) + np.outer(y, [2, 1])
    model = ScoreCalibrator().fit(scores, y)
    assert_allclose([*model.coef_, model.intercept_], [2, 1, -2.5], atol=0.05)
