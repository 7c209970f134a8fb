import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, ortho_group
from sklearn.base import clone

from skface import CohortNormalizer, CosineVerifier, PLDAVerifier, load, save
from skface.verification._subspace import leading_axes

seeds = st.integers(0, 2**16)


def simulate(within, between, counts, seed=0):
    rng, zero = np.random.default_rng(seed), np.zeros(len(within))
    y = np.arange(len(counts)).repeat(counts)
    centres = rng.multivariate_normal(zero + 5, between, len(counts))
    return centres[y] + rng.multivariate_normal(zero, within, len(y)), y


def people(n_people, n_features, seed=0, n_each=3):
    rng, y = np.random.default_rng(seed), np.arange(n_people).repeat(n_each)
    centres = rng.normal(size=(n_people, n_features))
    return centres[y] + rng.normal(size=(len(y), n_features)), y


def scipy_ratio(model, probe, samples):
    within, between = model.get_covariances()

    def one_person(rows):
        n = len(rows)
        joint = np.kron(np.eye(n), within) + np.kron(np.ones((n, n)), between)
        return multivariate_normal(np.tile(model.mean_, n), joint).logpdf(rows.ravel())

    both = np.vstack([probe, samples])
    return one_person(both) - one_person(probe[None]) - one_person(samples)


@given(st.integers(2, 8), st.integers(1, 30), st.integers(1, 30), seeds)
def test_score_is_scipys_likelihood_ratio(n_people, n_features, most, seed):
    X, y = people(n_people + 3, n_features, seed)
    model = PLDAVerifier(most).fit_background(X[9:], y[9:])
    clients = np.array([0, 1, 1, 2, 2, 2])
    scores = model.enroll(X[2:8], clients).score_samples(X[[0, 8]])
    expected = [
        [scipy_ratio(model, probe, X[2:8][clients == k]) for k in range(3)]
        for probe in X[[0, 8]]
    ]
    assert_allclose(scores, expected, rtol=1e-6, atol=1e-6)


def test_covariances_of_simulated_data_are_recovered():
    rng = np.random.default_rng(0)
    within, between = (np.cov(rng.normal(size=(6, 10))) for _ in range(2))
    X, y = simulate(within, between, rng.integers(1, 6, 20_000))
    found = PLDAVerifier().fit_background(X, y).get_covariances()
    assert_allclose(found, [within, between], atol=0.04)


def test_variances_outside_the_axes_are_recovered():
    within, between = np.diag([4, 3, *[0.2] * 8]), np.diag([6, 5, *[0.1] * 8])
    X, y = simulate(within, between, [4] * 20_000)
    model = PLDAVerifier(2, regularization=0).fit_background(X, y)
    assert model.noise_variance_ == pytest.approx(0.2, rel=0.02)
    assert model.ratios_[-1] == pytest.approx(0.5, rel=0.04)


def test_plain_estimates_are_those_of_the_analysis_of_variance():
    X, y = people(50, 3, n_each=4)
    groups = X.reshape(50, 4, 3)
    within = np.mean([np.cov(group.T) for group in groups], axis=0)
    between = np.cov(groups.mean(axis=1).T) - within / 4
    model = PLDAVerifier(regularization=0).fit_background(X, y)
    assert_allclose(model.get_covariances(), [within, between], atol=1e-6)


@pytest.mark.parametrize("normalize", [False, True])
@given(st.sampled_from([4, 40]), st.sampled_from([1e-6, 1, 1e6]), seeds)
def test_scores_ignore_turning_scaling_and_moving(normalize, n_features, scale, seed):
    X, y = people(8, n_features, seed)
    moved = scale * (X @ ortho_group.rvs(n_features, random_state=seed) + 3)
    model = PLDAVerifier(normalize=normalize)
    before, after = (model.fit(Z[6:], y[6:]).score_samples(Z[:6]) for Z in (X, moved))
    assert_allclose(after, before, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("normalize", [False, True])
def test_templates_take_more_samples_and_survive_a_file(normalize, tmp_path):
    X, y = people(6, 40)
    model = PLDAVerifier(normalize=normalize)
    expected = clone(model).fit(X, y).score_samples(X)
    save(model.fit_background(X, y).enroll(X[::2], y[::2]), tmp_path / "model")
    model = load(tmp_path / "model").enroll(X[1::2], y[1::2])
    assert_allclose(model.score_samples(X), expected)


@pytest.mark.parametrize(("n_people", "n_features"), [(12, 200), (5000, 40)])
def test_few_or_many_people_show_which_features_are_noise(n_people, n_features):
    X, y = people(n_people + 300, n_features)
    X[:, :2] += np.random.default_rng(1).normal(0, 30, (len(X), 2))

    def error(model, X):
        model.fit_background(X[900:], y[900:]).enroll(X[:900:3], y[:900:3])
        return 1 - model.score(X[1:900:3], y[1:900:3])

    without_noise = error(CosineVerifier(None), X[:, 2:])
    assert error(PLDAVerifier(normalize=True), X) < without_noise + 0.02
    assert error(CosineVerifier(None), X) > 0.3


def test_one_threshold_suits_first_later_and_well_known_clients():
    X, y = people(100, 2000, n_each=6)
    half = np.arange(len(y)) % 2 == 0
    first, enrolled = half & (y < 10), (half & (y < 20)) | ((y >= 20) & (y < 30))
    model = CohortNormalizer(PLDAVerifier(normalize=True))
    model.fit_background(X[first], y[first]).enroll(X[enrolled], y[enrolled])
    strangers = model.score_samples(X[y >= 30]).reshape(-1, 3, 10)
    assert np.ptp(strangers.mean(axis=(0, 2))) < 0.5 * strangers[:, 0].std()


@pytest.mark.parametrize("normalize", [False, True])
def test_backgrounds_that_tell_little(normalize):
    X, y = people(5, 30)
    model = PLDAVerifier(normalize=normalize)
    unlabelled = model.fit_background(X[6:]).enroll(X[:6:3], y[:6:3])
    assert unlabelled.predict(X[[1, 4]]).tolist() == [0, 1]
    for background, labels in (X[:3], y[:3]), (X[:1], y[:1]), (np.ones_like(X), y):
        scores = model.fit(background, labels).score_samples(X)
        assert np.isfinite(scores).all()


@pytest.mark.parametrize("rank", [3, 60])
def test_leading_axes_match_the_singular_vectors(rank):
    rng = np.random.default_rng(0)
    spreads = np.where(np.arange(rank) < 8, 20, 1)
    X = (rng.normal(size=(200, rank)) * spreads) @ rng.normal(size=(rank, 300))
    axes = leading_axes(X.astype(np.float32), 8)
    expected = np.linalg.svd(X)[2][: min(rank, 8)]
    assert_allclose(axes.T @ axes, expected.T @ expected, atol=1e-4)
