"""One battery over every estimator."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import skface
from skface.recipes import RECIPES
from skface.testing import bags, check_transformer


class RowsAsWindows:
    """Turn the checks' short rows into windows, after validation."""

    def _as_windows(self, rows, shape):
        return rows[:, np.arange(16 * 16) ** 2 // 7 % rows.shape[1]].reshape(-1, 16, 16)

    def _flattens(self, X):
        return True


class TanTriggs(RowsAsWindows, skface.TanTriggs):
    pass


class DCTMod2(RowsAsWindows, skface.DCTMod2):
    pass


class DenseDCT(RowsAsWindows, skface.DenseDCT):
    pass


class GradientHistograms(RowsAsWindows, skface.GradientHistograms):
    pass


ON_ARRAYS = [
    TanTriggs(),
    DCTMod2(),
    DenseDCT(),
    GradientHistograms(),
    skface.GMMSupervectors(),
    skface.PartwiseLDA(),
    skface.Eigenfaces(),
    skface.GMMUBMVerifier(),
    skface.MLPVerifier(),
    skface.CosineVerifier(),
    skface.EmbeddingVerifier(),
    skface.PLDAVerifier(),
    skface.MultiViewVerifier(),
    skface.FaceClusterer(),
    skface.CohortNormalizer(),
    skface.PopulationNormalizer(),
    skface.RBFClassifier(),
    skface.RBFClassifier("forward"),
    skface.CentroidClassifier(),
    skface.CentroidClassifier("mahalanobis"),
    skface.ScoreCalibrator(),
    skface.FusedVerifier(
        [("a", skface.CosineVerifier()), ("b", skface.PLDAVerifier())]
    ),
    skface.OpenSetClassifier(LinearDiscriminantAnalysis()),
    skface.OpenSetClassifier(SVC()),
    skface.FaceVerifier(None, skface.CosineVerifier()),
    skface.FaceVerifier(None, skface.GMMUBMVerifier()),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ON_ARRAYS, ids=repr)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [
        (r["check_name"], r["exception"]) for r in results if r["status"] == "failed"
    ] == []
    assert sum(r["status"] == "passed" for r in results) >= 40


def test_every_estimator_is_in_a_battery():
    public = [getattr(skface, name) for name in skface.__all__]
    estimators = {
        c.__name__
        for c in public
        if isinstance(c, type) and issubclass(c, BaseEstimator)
    }
    on_faces = {
        "BaseVerifier",
        "Calibration",
        "EyeLocator",
        "EyeRefiner",
        "FaceDetector",
        "FaceEmbedder",
        "FaceNormalizer",
        "FaceVerifier",
        "LandmarkAligner",
        "PairClassifier",
        "WindowExtension",
    }
    assert estimators == on_faces | {type(e).__name__ for e in ON_ARRAYS}


TRANSFORMERS = [
    skface.EyeLocator(),
    skface.EyeRefiner(),
    skface.FaceNormalizer(),
    skface.FaceNormalizer((20, 16), flatten=True),
    skface.LandmarkAligner(),
    skface.TanTriggs(),
    skface.DCTMod2(),
    skface.DenseDCT(mirror=True, flatten=True),
    skface.GradientHistograms(),
    skface.GradientHistograms(standardize=True, mirror="fold"),
    skface.GMMSupervectors(8),
    skface.PartwiseLDA(4),
    skface.Eigenfaces(10, whiten=True),
]


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_check_transformer(transformer):
    check_transformer(transformer)


def test_supervectors_of_any_bags():
    check_transformer(skface.GMMSupervectors(8), bags())


def test_every_transformer_is_checked():
    public = [getattr(skface, name) for name in skface.__all__]
    transformers = {
        c for c in public if isinstance(c, type) and issubclass(c, TransformerMixin)
    }
    with_networks = {skface.FaceDetector, skface.FaceEmbedder}  # Checked with those.
    assert transformers - with_networks - {skface.FaceVerifier} == set(
        map(type, TRANSFORMERS)
    )


def small_recipe(name):
    model = skface.make_recipe(name)
    if model.extension is not None:
        model.set_params(extension__n_shifts=1, extension__n_scales=0)
    if name.startswith("mlp"):
        model.set_params(verifier__max_iter=2, verifier__n_hidden=4)
    return model


@pytest.mark.parametrize(
    "name", ["normalizer", *sorted(RECIPES.keys() - {"default", "sface"})]
)
def test_estimators_of_faces(name, protocol, tmp_path):
    model, method = skface.FaceNormalizer(), "transform"
    if name != "normalizer":
        model, method = small_recipe(name), "score_samples"
    X = protocol.test[0][:12]
    with pytest.raises(NotFittedError):
        getattr(model, method)(X)
    before = repr(model)
    expected = getattr(model.fit(*protocol.train), method)(X)
    assert repr(model) == before

    other = clone(model).set_params(n_jobs=1)
    assert other.get_params()["n_jobs"] == 1
    close = {"atol": 1e-3 * np.abs(expected).max()}
    assert_allclose(getattr(other.fit(*protocol.train), method)(X), expected, **close)
    assert_allclose(getattr(model, method)(X[[7, 2]]), expected[[7, 2]], **close)
    assert_array_equal(getattr(pickle.loads(pickle.dumps(model)), method)(X), expected)
    skface.save(model, tmp_path / "model")
    assert_array_equal(getattr(skface.load(tmp_path / "model"), method)(X), expected)


def test_pipeline_scores_with_metadata_routing(protocol):
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(skface.FaceNormalizer((20, 16)), skface.CosineVerifier())
        assert model.fit(*protocol.train).score(*protocol.test) > 0.5
