import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from skface import GMMSupervectors, GMMUBMVerifier
from skface.mixture import (
    Mixture,
    _kernel,
    _scoring,
    em_step,
    fit_mixture,
    merge_repeats,
)

seeds = st.integers(0, 1000)


def random_mixture(rng, offset=0.0, n=6):
    return Mixture(
        rng.dirichlet(np.full(n, 5)),
        offset + rng.normal(size=(n, 3)),
        rng.uniform(0.3, 2, (n, 3)),
    )


def log_joint(mixture, X, means=None):
    means = mixture.means if means is None else means
    densities = norm.logpdf(X[:, None].astype(float), means, np.sqrt(mixture.variances))
    return np.log(mixture.weights) + densities.sum(axis=2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("dtype", "offset", "atol"), [(float, 0, 1e-9), (np.float32, 1e4, 1e-4)]
)
def test_em_steps_equal_scikit_learn(dtype, offset, atol):
    rng = np.random.default_rng(0)
    X, mixture = (
        (offset + rng.normal(0, 1.5, (9000, 3))).astype(dtype),
        random_mixture(rng, offset),
    )
    reference = GaussianMixture(
        6,
        covariance_type="diag",
        reg_covar=0,
        max_iter=3,
        tol=0,
        weights_init=mixture.weights,
        means_init=mixture.means - offset,
        precisions_init=1 / mixture.variances,
    ).fit(X.astype(float) - offset)
    for _ in range(3):
        mixture, likelihood = em_step(mixture, X, 0.0)
    assert_allclose(mixture.weights, reference.weights_, atol=atol)
    assert_allclose(mixture.means - offset, reference.means_, atol=atol)
    assert_allclose(mixture.variances, reference.covariances_, atol=atol)
    assert_allclose(likelihood, reference.lower_bound_, atol=atol)


@given(seeds)
def test_the_likelihood_never_falls(seed):
    rng = np.random.default_rng(seed)
    X, mixture, history = rng.standard_t(3, (200, 3)), random_mixture(rng), []
    for _ in range(8):
        mixture, likelihood = em_step(mixture, X, 0.05)
        history.append(likelihood)
    assert np.diff(history).min() > -1e-9


def test_variance_floor_with_collapsed_and_constant_data():
    X = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32) * np.float32(
        [1, 100, 0]
    )
    X[:200] = 0
    mixture, _ = fit_mixture(
        X, 16, variance_floor=0.01, max_iter=20, tol=0, random_state=0
    )
    assert np.isfinite([mixture.means, mixture.variances]).all()
    assert_allclose(
        mixture.variances.min(axis=0)[:2], 0.01 * X.var(axis=0)[:2], rtol=1e-4
    )


def test_an_empty_gaussian_stays_put():
    mixture = Mixture(np.full(2, 0.5), np.array([[0.0], [500.0]]), np.ones((2, 1)))
    updated, _ = em_step(mixture, np.array([[-1.0], [3.0]]), 0.0)
    assert_allclose(updated.means, [[1], [500]])
    assert_allclose(updated.variances, [[4], [1]], atol=1e-6)


@given(
    seeds,
    st.sampled_from([None, 1, 3, 6]),
    st.sampled_from([(float, 0), (np.float32, 3e3)]),
)
def test_map_and_likelihood_ratios_equal_the_formulas(seed, top_c, kind):
    rng, (dtype, offset) = np.random.default_rng(seed), kind
    ubm = random_mixture(rng, offset)
    bags = [
        (offset + rng.normal(size=(n, 3))).astype(dtype) for n in rng.integers(1, 40, 4)
    ]
    bags[0] = np.tile(bags[0], (2, 1))
    bags[3][0] += 12 if offset else 200  # An outlier, whose densities underflow.
    model = GMMUBMVerifier(ubm=ubm, relevance_factor=3, top_c=top_c).fit(
        bags[:3], [0, 1, 1]
    )
    atol = 1e-9 if dtype is float else 2e-3

    for client, X in enumerate([bags[0], np.vstack(bags[1:3])]):
        posterior = softmax(log_joint(ubm, X), axis=1)
        n = posterior.sum(axis=0)[:, None]
        alpha = n / (n + 3)
        means = alpha * (posterior.T @ X) / n + (1 - alpha) * ubm.means
        assert_allclose(model.means_[client] - offset, means - offset, atol=atol)
        for bag, score in zip(bags, model.score_samples(bags)[:, client], strict=True):
            best = np.argsort(-log_joint(ubm, bag), axis=1)[:, :top_c]
            own, world = (
                logsumexp(
                    np.take_along_axis(log_joint(ubm, bag, m), best, axis=1), axis=1
                )
                for m in (means, ubm.means)
            )
            assert_allclose(score, np.mean(own - world), atol=atol)


@given(
    st.integers(1, 300),
    st.integers(1, 5),
    st.sampled_from([None, 2]),
    st.sampled_from([1, 2]),
)
def test_scores_do_not_depend_on_how_work_is_cut(task_size, n_clients, top_c, n_jobs):
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=(n, 3)) for n in (150, 1, 40, 7, 90)]
    model = GMMUBMVerifier(ubm=random_mixture(rng), top_c=top_c).fit(bags, range(5))
    expected = model.score_samples(bags)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_scoring, "_TASK_VECTORS", task_size)
        patch.setattr(_scoring, "_CLIENTS_AT_ONCE", n_clients)
        patch.setattr(_scoring, "CHUNK", 50)
        patch.setattr(_kernel, "CHUNK", 50)
        model.set_params(n_jobs=n_jobs).fit(bags, range(5))
        assert_allclose(model.score_samples(bags), expected, atol=1e-12)


@given(seeds)
def test_merging_repeats_keeps_every_row(seed):
    X = np.random.default_rng(seed).integers(0, 3, (50, 2)).astype(float)
    rows, repeats = merge_repeats(X)
    assert sorted(rows.repeat(repeats, axis=0).tolist()) == sorted(X.tolist())
    assert len(rows) < len(X)


def test_supervectors_equal_the_formula():
    bags = np.random.default_rng(0).normal(size=(3, 80, 3))
    model = GMMSupervectors(
        5, relevance_factor=4, temperature=2, evenness=0.5, random_state=0
    )
    found, ubm = model.fit_transform(bags)[1], model.ubm_
    posterior = softmax(log_joint(ubm, bags[1]) / 2, axis=1)
    n = posterior.sum(axis=0)[:, None]
    parts = (posterior.T @ bags[1] - n * ubm.means) / np.sqrt(ubm.variances * (n + 4))
    parts /= np.sqrt(np.linalg.norm(parts, axis=1, keepdims=True) + 1e-3)
    assert_allclose(found, parts.ravel() / np.linalg.norm(parts), atol=1e-10)
