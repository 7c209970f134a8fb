import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.base import clone

import skface
from skface import (
    Calibration,
    CohortNormalizer,
    CosineVerifier,
    FaceVerifier,
    PLDAVerifier,
)
from skface.metrics import Trials
from skface.verification import OperatingPoint

CENTRES = np.random.default_rng(99).normal(size=(900, 300))


def shots(people, n=1, seed=0):
    y = np.repeat(people, n)
    return CENTRES[y] + np.random.default_rng(seed).normal(0, 0.6, (len(y), 300)), y


def calibrated(verifier, far=0.02):
    return FaceVerifier(None, verifier, calibration=Calibration(far))


@pytest.mark.parametrize(
    "verifier", [CosineVerifier(), PLDAVerifier(normalize=True), CohortNormalizer()]
)
def test_fit_sets_a_threshold_that_holds_for_strangers(verifier):
    model = calibrated(verifier).fit(*shots(range(16), 4))
    assert (
        np.mean(model.score_samples(shots(range(99, 900))[0]) >= model.threshold_)
        < 0.04
    )
    assert model.verify(*shots(range(16), seed=1)).all()


@pytest.mark.parametrize(
    ("n_people", "n_shots", "cause"), [(5, 20, "400 among 5"), (7, 3, "126 among 7")]
)
def test_too_few_people_or_trials_set_no_threshold(n_people, n_shots, cause):
    with pytest.raises(ValueError, match=f"150 impostor trials.*give {cause}"):
        calibrated(CosineVerifier()).fit(*shots(range(n_people), n_shots))


def test_it_is_cloned_and_saved(tmp_path):
    model = calibrated(CosineVerifier()).fit(*shots(range(16), 3)).enroll(*shots([20]))
    skface.save(model, tmp_path / "model")
    loaded = skface.load(tmp_path / "model")
    assert_allclose(loaded.thresholds(), model.thresholds())
    assert clone(loaded).fit(*shots(range(16), 3)).threshold_ == model.threshold_


def test_one_person_under_two_names_moves_no_threshold():
    X, y = shots([*range(12), 0], 3)
    y[-3:] = 12
    model = calibrated(CosineVerifier(), 0.01)
    usual = clone(model).fit(*shots(range(13), 3)).threshold_
    assert model.fit(X, y).threshold_ < 1.5 * usual


@pytest.mark.parametrize("spread", [0.2, 3.0])
def test_no_other_trials_are_taken_for_twins(spread):
    """Neither the tail of a strong system nor that of a weak one is cut."""
    rng, y = np.random.default_rng(0), np.arange(40).repeat(2)
    X = rng.normal(size=(40, 2000))[y] + rng.normal(0, spread, (80, 2000))
    X[:4, :300] += 1.2
    result = Calibration().cross_validate(
        FaceVerifier(None, skface.EmbeddingVerifier()), X, y
    )
    model = skface.EmbeddingVerifier().fit(X[::2], y[::2])
    impostor = model.score_samples(X[1::2])[~np.eye(40, dtype=bool)]
    assert result.operating_point.at(0.1).threshold == pytest.approx(
        np.quantile(impostor, 0.9), rel=0.15
    )


def test_later_clients_face_one_margin_until_it_is_calibrated_again():
    model = calibrated(CosineVerifier()).fit(*shots(range(16), 3))
    point, before = model.operating_point_, model.thresholds(to_identify=True)
    model.enroll(*shots([0, 20, 21], seed=1))
    later = np.isin(model.classes_, [0, 20, 21])
    assert_allclose(model.thresholds(), point.threshold + 0.45 * point.gap * later)
    named = model.thresholds(to_identify=True)
    assert_allclose(named[later], point.identification_threshold(3) + 0.45 * point.gap)
    assert_allclose(named[~later], point.identification_threshold(18))
    assert (named[~later] > before[0]).all()
    assert np.ptp(model.calibrate(*shots(range(40), seed=2)).thresholds()) == 0


def test_another_far_is_read_off_the_curve():
    scores = np.random.default_rng(0).normal(size=(2000, 10))
    scores[range(10), range(10)] = 5
    point = OperatingPoint.from_trials(
        Trials.from_scores(range(2000), scores, range(10)), 0.01
    )
    assert point.at(0.01) is point.at(None) is point
    assert point.at(0.05).threshold == pytest.approx(norm.isf(0.05), abs=0.05)
    assert (point.at(0.05).far_measured, point.gap) == (
        False,
        pytest.approx(5, abs=0.05),
    )
    assert point.lenient_threshold == point.at(0.05).threshold
    for genuine, far in (1, norm.sf(1)), (-1, 0.4):
        scores[range(10), range(10)] = genuine
        trials = Trials.from_scores(range(2000), scores, range(10))
        weak = OperatingPoint.from_trials(trials, 0.01)
        assert weak.lenient_threshold == pytest.approx(norm.isf(far), abs=0.05)


def test_clients_outside_a_small_cohort_are_scored_by_a_fixed_deviation():
    (X, y), (probes, _) = shots(range(10), 2), shots(range(8, 14), seed=1)
    raw = CosineVerifier().fit(X, y).enroll(*shots([12]))
    plain, fixed = (
        CohortNormalizer(max_cohort=40, spread=spread).fit(X, y).enroll(*shots([12]))
        for spread in (None, 0.1)
    )
    centre = raw.score_samples(X[::2])[:, :10].mean()
    deviates = (raw.score_samples(probes) - centre) / (0.1 * (1 - centre))
    expected = plain.score_samples(probes)
    expected[:, 10] += 0.75 * (deviates - expected)[:, 10]
    assert_allclose(fixed.score_samples(probes), expected, atol=0.3)
    assert_allclose(fixed.score_samples(probes)[:, :10], expected[:, :10])
    assert fixed.remove(range(9)).predict(probes[[1, 4]]).tolist() == [9, 12]
