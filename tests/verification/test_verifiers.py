import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.linalg import fractional_matrix_power
from scipy.optimize import approx_fprime
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.mixture import GaussianMixture

from skface import CohortNormalizer, CosineVerifier, GMMUBMVerifier, MLPVerifier
from skface.verification import _network

PLAIN = [
    GMMUBMVerifier(4, random_state=0),
    MLPVerifier(4, random_state=0),
    CosineVerifier(),
]
VERIFIERS = [*PLAIN, *map(CohortNormalizer, PLAIN)]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = np.repeat(list("abcdefgh"), 4)
    return rng.normal(size=(8, 1, 3)).repeat(4, axis=0) + rng.normal(
        0, 0.5, (32, 9, 3)
    ), y


@pytest.mark.parametrize("verifier", VERIFIERS, ids=repr)
def test_enrolling_later_moves_no_score_and_equals_enrolling_at_once(verifier, data):
    X, y = data
    first = y > "b"
    model = clone(verifier).fit(X[first], y[first])
    before = model.score_samples(X)
    after = model.enroll(X[~first], y[~first]).score_samples(X)
    assert_allclose(after[:, 2:], before, atol=1e-12)
    at_once = clone(verifier).fit_background(X[first], y[first]).enroll(X, y)
    assert_allclose(at_once.score_samples(X), after, atol=1e-12)
    assert_allclose(model.remove(["a", "b"]).score_samples(X), before, atol=1e-12)
    assert model.score(X[first], y[first]) > 0.85


@pytest.mark.parametrize("verifier", [PLAIN[0], PLAIN[2]], ids=repr)
def test_more_samples_of_a_client_add_up(verifier, data):
    X, y = data
    model = (
        clone(verifier)
        .fit_background(X, y)
        .enroll(X[::2], y[::2])
        .enroll(X[1::2], y[1::2])
    )
    assert_allclose(
        model.score_samples(X), clone(verifier).fit(X, y).score_samples(X), atol=1e-12
    )


@pytest.mark.parametrize("verifier", VERIFIERS, ids=repr)
def test_none_is_left_out_of_fit(verifier, data):
    X, y = data
    model = clone(verifier).fit(X, np.where(y < "g", y, None))
    assert_array_equal(
        model.score_samples(X), clone(verifier).fit(X[:24], y[:24]).score_samples(X)
    )
    with pytest.raises(ValueError, match="Not enrolled: 'g'"):
        model.remove("g")


def test_a_trained_ubm_survives_clone(data):
    X, y = data
    trained = GMMUBMVerifier(4, random_state=0).fit_background(X)
    mixture = GaussianMixture(3, covariance_type="diag", random_state=0).fit(X[:, 0])
    for ubm, means in [
        (trained.ubm_, trained.ubm_.means),
        (FrozenEstimator(trained), trained.ubm_.means),
        (FrozenEstimator(mixture), mixture.means_),
    ]:
        assert_array_equal(
            clone(GMMUBMVerifier(ubm=ubm)).fit(X[:8], y[:8]).ubm_.means, means
        )
    with pytest.raises(ValueError, match="FrozenEstimator"):
        clone(GMMUBMVerifier(ubm=trained)).fit(X, y)


def test_bad_bags(data):
    X, y = data
    with pytest.raises(ValueError, match="n_gaussians=300 is more than the 288"):
        GMMUBMVerifier(300).fit(X, y)
    model = GMMUBMVerifier(2).fit(X, y)
    with pytest.raises(ValueError, match=r"2 features.*expecting 3"):
        model.score_samples(X[..., :2])
    with pytest.raises(ValueError, match="Sample 1 has shape"):
        model.score_samples([X[0], X[1][:0]])
    with pytest.raises(ValueError, match="Sample 1 of X contains NaN"):
        model.score_samples([X[0][:2], X[1] * np.nan])


def test_the_networks_gradient_and_adam():
    rng = np.random.default_rng(0)
    X, targets, weights = (
        rng.normal(size=(7, 3)),
        rng.choice([-1, 1], 7),
        rng.normal(size=11),
    )

    def loss(w):
        output = np.tanh(np.tanh(X @ w[:6].reshape(3, 2) + w[6:8]) @ w[8:10] + w[10])
        assert_allclose(_network.outputs(X, w[None])[:, 0], output)
        return np.mean((output - targets) ** 2) / 2

    expected, first, second = weights.copy(), 0, 0
    adam = _network._Adam(weights, 0.01)
    for t in (1, 2, 3):
        slope = approx_fprime(expected, loss)
        _network.gradient(weights, X, targets, adam.gradient)
        assert_allclose(adam.gradient, slope, atol=1e-6)
        first, second = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
        expected -= (
            0.01 * first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-8)
        )
        adam.step()
        assert_allclose(weights, expected, atol=1e-6)


@pytest.mark.parametrize("d", [5, 60])
def test_cosine_equals_the_formula(d):
    X, y = np.random.default_rng(0).normal(size=(24, d)), np.arange(24) % 6
    X0 = X - X.mean(axis=0)
    means = np.array([X0[y == k].mean(axis=0) for k in y])
    scatter = (X0 - means).T @ (X0 - means) + 0.01 * means.T @ means
    Z = (
        X0
        @ fractional_matrix_power(
            scatter + 0.15 * np.trace(scatter) / 24 * np.eye(d), -0.5
        ).real
    )
    Z /= np.linalg.norm(Z, axis=1, keepdims=True)
    expected = cosine_similarity(Z, [Z[y == k].sum(axis=0) for k in range(6)])
    assert_allclose(CosineVerifier().fit(X, y).score_samples(X), expected, atol=1e-10)


def test_cosine_clients_enrolled_later_score_no_higher_than_the_first():
    rng, y = np.random.default_rng(0), np.arange(100).repeat(3)
    X = rng.normal(size=(100, 2000))[y] + rng.normal(size=(300, 2000))
    model = CosineVerifier().fit(X[:30], y[:30]).enroll(X[30:60], y[30:60])
    first, later = np.split(model.score_samples(X[60:]), 2, axis=1)
    assert abs(later.mean() - first.mean()) < 0.5 * first.std()


def test_t_norm_leaves_out_the_person_claimed(data):
    X, y = data
    raw, normalised = (
        clone(v).fit(X[:28], y[:28]).enroll(X[28:], y[28:]).score_samples(X)
        for v in (PLAIN[0], VERIFIERS[3])
    )
    for client in (2, 7):
        cohort = raw[:, [k for k in range(7) if k != client]]
        n = cohort.shape[1]
        t = (
            (raw[:, client] - cohort.mean(axis=1))
            / cohort.std(axis=1, ddof=1)
            / np.sqrt(1 + 1 / n)
        )
        assert_allclose(
            normalised[:, client], stats.norm.isf(stats.t.sf(t, n - 1)), rtol=0.03
        )


def test_remove_reaches_the_cohort_and_the_negatives(data):
    X, y = data
    model = (
        clone(VERIFIERS[4]).fit(X[:16], y[:16]).enroll(X[16:20], y[16:20]).remove("b")
    )
    assert model.cohort_labels_.tolist() == ["a", "c", "d", "e"]
    assert model.verifier_.negative_labels_.tolist() == list("aaaaccccdddd")
    assert len(model.verifier_.negatives_) == 12
    with pytest.raises(ValueError, match="fewer than three"):
        model.remove(["a", "c"]).score_samples(X)
