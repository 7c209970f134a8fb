import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.stats import ortho_group

from skface import CosineVerifier, GMMSupervectors, PartwiseLDA


def people(seed, n_people=40, n_each=4):
    """Six parts of five values. Only the first two values of two parts name anybody."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_people).repeat(n_each)
    X = rng.normal(size=(len(y), 6, 5))
    X[:, :2, :2] += 3 * rng.normal(size=(n_people, 2, 2))[y]
    X[:, :, 4] *= 6
    return X, y


def test_it_equals_scipys_generalised_eigenproblem():
    X, y = people(0)
    centred = X - X.mean(axis=0)
    noise = X - np.array([X[y == person].mean(axis=0) for person in y])
    parts = []
    for k in range(6):
        total = centred[:, k].T @ centred[:, k] / np.sum(centred**2)
        within = noise[:, k].T @ noise[:, k] / np.sum(noise**2)
        prior = 0.4 * np.trace(total) / 5 * np.eye(5)
        total, within = 0.6 * total + prior, 0.6 * within + prior
        ratios, axes = eigh(total / np.trace(total), within / np.trace(within))
        weight = (np.trace(total) / np.trace(within)) ** 2
        parts.append(centred[:, k] @ axes[:, -3:] * ratios[-3:] ** 0.3 * weight)
    expected = np.hstack(parts)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = PartwiseLDA(3, shrinkage=0.4, emphasis=2).fit_transform(X, y)
    assert_allclose(found @ found.T, expected @ expected.T, atol=1e-10)


def test_it_helps_with_people_it_has_not_seen():
    model, (X, y) = PartwiseLDA(2).fit(*people(0)), people(1)
    first = np.arange(len(y)) % 4 == 0
    before, after = (
        CosineVerifier(None).fit(Z[first], y[first]).score(Z[~first], y[~first])
        for Z in (X, model.transform(X))
    )
    assert 1 - after < (1 - before) / 2


@given(st.integers(0, 99), st.floats(1e-3, 1e3), st.floats(-100, 100))
def test_turning_scaling_or_moving_the_input_changes_no_product(seed, scale, shift):
    X, y = people(seed, n_people=8)
    moved = scale * X @ ortho_group.rvs(5, random_state=seed) + shift
    a, b = (PartwiseLDA(3).fit_transform(Z, y) for Z in (X, moved))
    assert_allclose(a @ a.T, b @ b.T, atol=1e-6)


def test_strangers_are_left_out_and_labels_are_optional():
    X, y = people(0, n_people=6)
    known = PartwiseLDA().fit(X[:16], y[:16]).transform(X)
    assert_allclose(PartwiseLDA().fit(X, [*y[:16], *[None] * 8]).transform(X), known)
    alone = PartwiseLDA().fit_transform(X, np.arange(len(X)))
    assert_allclose(PartwiseLDA().fit_transform(X), alone)


def test_a_part_that_never_varies_gives_zeros():
    X, y = people(0)
    X[:, 3] = 7
    parts = PartwiseLDA().fit_transform(X, y).reshape(X.shape)
    assert not parts[:, 3].any()
    assert_allclose(np.square(parts).sum(axis=(1, 2)), 1)


@pytest.mark.parametrize(
    "params",
    [{"shrinkage": 0}, {"shrinkage": 1.5}, {"emphasis": -1}, {"n_components": 0}],
)
def test_bad_parameters(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        PartwiseLDA(**params).fit(*people(0))


def test_supervectors_can_keep_their_gaussians_apart():
    bags = np.random.default_rng(0).normal(size=(5, 100, 3))
    whole, parts = (
        GMMSupervectors(4, flatten=flatten, random_state=0).fit_transform(bags)
        for flatten in (True, False)
    )
    assert_allclose(parts, whole.reshape(5, 4, 3))
