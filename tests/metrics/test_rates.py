from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import det_curve, log_loss, top_k_accuracy_score

from skface import metrics

tied = st.lists(st.integers(-4, 4), min_size=1, max_size=15)


def trials(genuine, impostor):
    return np.repeat([1, 0], [len(genuine), len(impostor)]), np.array(
        genuine + impostor, float
    )


def rates(genuine, impostor, threshold):
    return (
        Fraction(sum(bool(s >= threshold) for s in impostor), len(impostor)),
        Fraction(sum(bool(s < threshold) for s in genuine), len(genuine)),
    )


@given(tied, tied)
def test_eer_equals_a_search_over_all_midpoints(genuine, impostor):
    y, scores = trials(genuine, impostor)
    levels = np.unique(scores)
    midpoints = (levels[1:] + levels[:-1]) / 2 if len(levels) > 1 else levels
    best = min(
        midpoints[::-1], key=lambda t: abs(np.subtract(*rates(genuine, impostor, t)))
    )
    assert metrics.threshold_at_eer(y, scores) == best
    assert metrics.equal_error_rate(y, scores) == pytest.approx(
        sum(rates(genuine, impostor, best)) / 2
    )


@given(tied, tied, st.sampled_from([0, 0.1, 0.25, 0.5, 1]))
def test_threshold_at_far(genuine, impostor, far):
    y, scores = trials(genuine, impostor)
    allowed = [t for t in impostor if float(rates(genuine, impostor, t)[0]) <= far]
    threshold = metrics.threshold_at_far(y, scores, far)
    assert threshold == min(allowed, default=np.nextafter(float(max(impostor)), 9))
    expected = [float(rate) for rate in rates(genuine, impostor, threshold)]
    assert metrics.false_acceptance_rate(y, scores, threshold) == expected[0] <= far
    assert metrics.false_rejection_rate(y, scores, threshold) == expected[1]
    assert metrics.frr_at_far(y, scores, far) == expected[1]
    assert metrics.half_total_error_rate(y, scores, threshold) == np.mean(expected)


@given(tied, tied)
def test_weights_equal_repeats(genuine, impostor):
    y, scores = trials(genuine, impostor)
    weights = 1 + np.arange(len(y)) % 3
    repeated = metrics.equal_error_rate(y.repeat(weights), scores.repeat(weights))
    assert metrics.equal_error_rate(y, scores, sample_weight=weights) == pytest.approx(
        repeated
    )


@given(tied, tied)
def test_costs_equal_references(genuine, impostor):
    y, scores = trials(genuine, impostor)
    balanced = np.where(y, 1 / len(genuine), 1 / len(impostor))
    bits = log_loss(y, 1 / (1 + np.exp(-scores)), sample_weight=balanced) / np.log(2)
    assert metrics.cllr(y, scores) == pytest.approx(bits)
    best = IsotonicRegression().fit(scores, y, balanced).predict(scores)
    bits = log_loss(y, best, sample_weight=balanced) / np.log(2)
    assert metrics.min_cllr(y, scores) == pytest.approx(bits, abs=1e-9)

    far, frr = np.array([rates(genuine, impostor, t) for t in range(-4, 6)], float).T
    cost = metrics.min_detection_cost(y, scores, p_genuine=0.2, cost_false_rejection=2)
    assert cost == pytest.approx(np.min(0.4 * frr + 0.8 * far) / 0.4)
    curve = metrics.expected_performance_curve(y, scores, y, scores - 1, n_points=5)
    for weight, hter, threshold in zip(*curve, strict=True):
        a, r = rates(genuine, impostor, threshold)
        assert weight * a + (1 - weight) * r == pytest.approx(
            np.min(weight * far + (1 - weight) * frr)
        )
        assert hter == pytest.approx(
            metrics.half_total_error_rate(y, scores - 1, threshold)
        )


@pytest.mark.parametrize(
    ("y", "scores", "cause"),
    [
        ([0, 1], [0, np.nan], "trial 1 is NaN"),
        ([1, 1], [0, 1], "no impostor"),
        ([0, 0], [0, 1], "no genuine"),
        ([0.3, 0.9], [0, 1], "y_true"),
    ],
)
def test_bad_trials(y, scores, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.equal_error_rate(y, scores)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1], "for 3 trials"),
        ([1, -1, 1], "not negative"),
        ([1, np.nan, 1], "finite"),
        ([1, 1, 0], "zero for all"),
    ],
)
def test_bad_weights(weights, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.equal_error_rate([0, 0, 1], [1, 2, 3], sample_weight=weights)


def test_minus_infinity_is_always_rejected():
    y, scores = [1, 1, 1, 0], [-np.inf, -np.inf, -np.inf, 0]
    assert (
        metrics.false_rejection_rate(y, scores, metrics.threshold_at_eer(y, scores))
        == 1
    )


def test_who_makes_impostor_trials():
    scores = np.arange(8.0).reshape(4, 2)
    found = metrics.Trials.from_scores(["a", "b", None, "z"], scores, ["a", "b"])
    assert found.y_score[found.y_true].tolist() == [0, 3]
    assert found.y_score[~found.y_true].tolist() == [4, 5, 6, 7]
    closed = metrics.Trials.from_scores(["a", "b"], scores[:2], ["a", "b"])
    assert closed.y_score[~closed.y_true].tolist() == [1, 2]
    scores[[0, 2]] = -np.inf
    no_face = metrics.Trials.from_scores(["a", "b", None, "z"], scores, ["a", "b"])
    assert no_face.y_score.tolist() == [-np.inf, 3, 6, 7]


def test_rank_rates_equal_scikit_learn():
    scores, y = np.random.default_rng(0).random((60, 6)), np.arange(60) % 6
    for k in (1, 3):
        assert metrics.rank_k_rate(y, scores, range(6), k) == top_k_accuracy_score(
            y, scores, k=k
        )
    assert metrics.rank_k_rate([0], [[1, 1]], [0, 1]) == 0


def test_open_set():
    data = (
        ["a", "a", "b", None, None],
        [[5, 1], [6, 7], [0, 2], [4, 3.5], [1, 2]],
        ["a", "b"],
    )
    assert metrics.open_set_rates(*data, threshold=3) == pytest.approx((1 / 3, 1 / 2))
    for alarms, hits, threshold in zip(*metrics.open_set_curve(*data), strict=True):
        assert metrics.open_set_rates(*data, threshold) == (hits, alarms)


def test_det_display_follows_scikit_learns_curve(ax):
    y = np.arange(200) % 2
    scores = y + np.random.default_rng(0).normal(size=200)
    display = metrics.DETDisplay.from_predictions(
        y, scores, threshold=0.5, ax=ax, name="_a $x$"
    )
    far, frr, _ = det_curve(y, scores)
    assert_allclose(
        np.trapezoid(display.frr, -display.far), np.trapezoid([*frr, 1], [*-far, 0])
    )
    assert tuple(ax.lines[1].get_xydata()[0]) == metrics.error_rates(y, scores, 0.5)[:2]
    assert_allclose(
        ax.xaxis.get_transform().transform(np.array([0.025])), -1.96, atol=0.01
    )
    assert ax.get_legend().get_texts()[0].get_text().endswith(r"_a \$x\$")


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_and_the_worst_systems_stay_on_the_axes(ax, sign):
    y, scores = [0, 0, 1, 1], sign * np.arange(4)
    curve = metrics.DETDisplay.from_predictions(y, scores, ax=ax).line_.get_xydata()
    low, high = ax.get_xlim()
    assert high > 0.99 if sign < 0 else low < curve.max(axis=1).min() < 0.001
    matrix = ["a", "b", None], sign * np.eye(3, 2), ["a", "b"]
    for display, data in [
        (metrics.EPCDisplay, (y, scores, y, scores)),
        (metrics.CMCDisplay, matrix),
        (metrics.OpenSetDisplay, matrix),
    ]:
        ax.clear()
        bottom, top = display.from_predictions(*data, ax=ax).ax_.get_ylim()
        assert 0 <= bottom < top <= 100


@pytest.mark.parametrize(("column", "eer"), [(2, 0.0075), (3, 0.0554)])
def test_xm2vts_scores(shared, column, eer):
    genuine, impostor = (
        np.loadtxt(shared / f"scores/xm2vts-{kind}.txt", usecols=column).tolist()
        for kind in ("genuine", "impostor")
    )
    assert metrics.equal_error_rate(*trials(genuine, impostor)) == pytest.approx(
        eer, abs=5e-5
    )
