import numpy as np
import pytest
from hypothesis import given
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skface import Face, FaceNormalizer
from skface.testing import bags, check_transformer, faces, windows


def centre_by_batch(X):
    return X - X.mean(axis=0)


def write_to_input(X):
    X *= 2
    return X


def standardize(X):
    return (X - X.mean(axis=(1, 2), keepdims=True)) / X.std(axis=(1, 2), keepdims=True)


def sort_the_batch(X):
    return X[np.argsort(X.mean(axis=(1, 2)))]


def drop_flat(X):
    return X[np.ptp(X, axis=(1, 2)) > 0]


def refuse_black(X):
    return X * np.array([1 / float(x.max()) for x in X])[:, None, None]


class Learner(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.scale_ = float(X.max())
        return self

    def transform(self, X):
        return X * self.scale_


class Unseeded(Learner):
    def fit(self, X, y=None):
        self.scale_ = next(self.scales)
        return self

    scales = iter(range(1, 100))


class Forgetful(Learner):
    def __getstate__(self):
        return {"scale_": 2.0}


class WritesInFit(Learner):
    def fit(self, X, y=None):
        X /= 2
        return super().fit(X)


@pytest.mark.parametrize(
    ("transformer", "fault", "size"),
    [
        (FunctionTransformer(centre_by_batch), "depends on its batch", 2),
        (FunctionTransformer(sort_the_batch), "order of the batch", 2),
        (FunctionTransformer(write_to_input), "transform changes its input", 1),
        (FunctionTransformer(standardize), "not finite", 1),
        (FunctionTransformer(drop_flat), "0 results for 1 samples", 1),
        (FunctionTransformer(refuse_black), "raises ZeroDivisionError", 1),
        (Unseeded(), "a fitted clone gives other results", 1),
        (Forgetful(), "an unpickled copy gives other results", 1),
        (WritesInFit(), "fit changes its input", 64),
        (FunctionTransformer(lambda X: X + 1), "cannot be pickled", 64),
    ],
)
def test_faults_are_caught_with_the_smallest_example(transformer, fault, size):
    with pytest.raises(AssertionError, match=fault) as caught:
        check_transformer(transformer)
    assert len(caught.value.example) == size


def test_a_fault_after_the_normaliser_is_caught():
    features = make_pipeline(FaceNormalizer(), FunctionTransformer(standardize))
    with pytest.raises(AssertionError, match="not finite") as caught:
        check_transformer(features)
    assert isinstance(caught.value.example[0], Face)


def test_sound_transformers_pass():
    check_transformer(Learner())
    check_transformer(Learner(), bags((4, 3)))
    check_transformer(Learner(), windows((4, 3)), X=np.ones((2, 4, 3)))
    check_transformer(make_pipeline(StandardScaler(), PCA(5, svd_solver="randomized")))


def test_a_transformer_that_takes_nothing():
    with pytest.raises(AssertionError, match=r"(?s)fails on every input.*rows: Value"):
        check_transformer(PCA(1000))


@given(faces((30, 20), min_size=2, max_size=2), windows((5, 4)), bags((3, 2)))
def test_strategies(some_faces, some_windows, some_bags):
    assert [face.pixels().shape for face in some_faces] == [(30, 20)] * 2
    assert all(face.has_eyes for face in some_faces)
    assert (some_windows.shape[1:], some_bags.shape[1:]) == ((5, 4), (3, 2))
    assert 0 <= some_windows.min() <= some_windows.max() <= 1
