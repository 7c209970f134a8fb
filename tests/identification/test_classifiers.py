import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.datasets import make_blobs

from skface import CentroidClassifier, Eigenfaces, RBFClassifier
from skface.identification._centres import forward_selection

seeds = st.integers(0, 1000)
RBFS = [RBFClassifier(design, random_state=0) for design in ("mixture", "forward")]
CLASSIFIERS = [*RBFS, CentroidClassifier(), CentroidClassifier("mahalanobis")]


def blobs(seed=0, sizes=(14, 14, 14), d=5, spread=3):
    return make_blobs(list(sizes), d, cluster_std=spread, random_state=seed)


def test_centroid_scores_equal_scipy():
    X, y = blobs()
    means = [X[y == k].mean(axis=0) for k in range(3)]
    assert_allclose(
        CentroidClassifier().fit(X, y).score_samples(X), -cdist(X, means, "sqeuclidean")
    )
    expected = -(cdist(X, means, "mahalanobis", VI=np.linalg.inv(np.cov(X.T))) ** 2)
    assert_allclose(
        CentroidClassifier("mahalanobis").fit(X, y).score_samples(X), expected
    )


@given(seeds, st.sampled_from([5, 100]))
def test_mahalanobis_is_euclidean_after_whitening(seed, d):
    (X, y), probes = blobs(seed, d=d), blobs(seed + 1, d=d)[0]
    whiten = Eigenfaces(whiten=True).fit(X).transform
    assert_allclose(
        CentroidClassifier("mahalanobis").fit(X, y).score_samples(probes),
        CentroidClassifier().fit(whiten(X), y).score_samples(whiten(probes)),
    )


@given(seeds, st.sampled_from([RBFS[0], RBFClassifier("forward", 6), *CLASSIFIERS[2:]]))
def test_the_order_of_samples_does_not_matter(seed, classifier):
    X, y = blobs(seed)
    order = np.random.default_rng(seed).permutation(len(X))
    shuffled = clone(classifier).fit(X[order], y[order]).score_samples(X)
    assert_allclose(shuffled, clone(classifier).fit(X, y).score_samples(X), atol=1e-6)


@given(st.sampled_from([1e-3, 255, 65535]), st.sampled_from(RBFS))
def test_the_scale_does_not_matter(scale, classifier):
    X, y = blobs()
    scaled = clone(classifier).fit(X * scale, y).score_samples(X * scale)
    assert_allclose(scaled, clone(classifier).fit(X, y).score_samples(X), atol=1e-6)


@pytest.mark.parametrize("classifier", RBFS, ids=repr)
@pytest.mark.parametrize("sizes", [[1, 1], [7, 7], [1, 2, 7, 7], [2] * 200, [5] * 200])
def test_few_or_many_people_and_images(classifier, sizes):
    X, y = blobs(sizes=sizes, d=30, spread=1)
    probes = X + np.random.default_rng(0).normal(size=X.shape)
    assert clone(classifier).fit(X, y).score(probes, y) == 1


def test_the_mixture_network_is_the_papers():
    X, y = blobs()
    model = RBFClassifier("mixture", 6, random_state=0).fit(X, y)
    assert_allclose(model.width_, pdist(model.centers_).max())
    neurons = np.exp(-cdist(X, model.centers_, "sqeuclidean") / (2 * model.width_**2))
    design = np.column_stack([neurons, np.ones(len(X))])
    assert_allclose(
        model.score_samples(X),
        design @ np.linalg.pinv(design) @ np.eye(3)[y],
        atol=1e-8,
    )


def test_mixture_centres_find_clusters():
    X, y = blobs(spread=0.3)
    centres = RBFClassifier("mixture", 3, random_state=0).fit(X, y).centers_
    assert (
        cdist([X[y == k].mean(axis=0) for k in range(3)], centres).min(axis=1).max()
        < 1e-6
    )


@given(seeds)
def test_forward_selection_equals_refitting(seed):
    X, y = blobs(seed, (6, 6, 6), spread=6)
    held, targets = np.arange(18) % 3 == 0, np.eye(3)[y]
    neurons = np.exp(-cdist(X, X[~held], "sqeuclidean") / 200)

    def error(columns, rows):
        design = np.column_stack([neurons[:, columns], np.ones(18)])
        weights = np.linalg.lstsq(design[~held], targets[~held])[0]
        return np.square(design[rows] @ weights - targets[rows]).sum()

    path = []
    for _ in range(10):
        path.append(
            min(set(range(12)) - set(path), key=lambda c: error([*path, c], ~held))
        )
    best = min(range(3, 11), key=lambda k: error(path[:k], held))
    assert forward_selection(neurons, targets, held, 10) == path[:best]


def test_the_papers_literal_settings():
    X, y = blobs(spread=0.5)
    model = RBFClassifier("forward", width=1, refit=False, random_state=0).fit(X, y)
    assert model.width_ == 1
    assert cdist(model.centers_, X).min(axis=1).max() == 0
    assert not np.allclose(
        model.coef_, clone(model).set_params(refit=True).fit(X, y).coef_
    )


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_none_is_no_class(classifier):
    X, y = blobs(spread=1)
    labels = np.array(["a", "b", None])[y]
    model = clone(classifier).fit(X, labels)
    assert model.classes_.tolist() == ["a", "b"]
    assert model.score(X, labels) == 1
