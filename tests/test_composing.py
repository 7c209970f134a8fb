"""skface's steps among scikit-learn's, in its searches and with its outputs."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import roc_curve
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    cross_validate,
    learning_curve,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skface import (
    CosineVerifier,
    DCTMod2,
    DenseDCT,
    Eigenfaces,
    EyeLocator,
    EyeRefiner,
    FaceNormalizer,
    GMMSupervectors,
    GradientHistograms,
    OpenSetClassifier,
    OpenSetKFold,
    TanTriggs,
    evaluate,
    make_recipe,
)
from skface.datasets import make_faces, make_protocol

SHAPE = (20, 16)
PIPELINES = {
    "ours": make_pipeline(
        FaceNormalizer(SHAPE), TanTriggs(), Eigenfaces(8), CosineVerifier()
    ),
    "svc": make_pipeline(
        FaceNormalizer(SHAPE), DCTMod2(flatten=True), StandardScaler(), SVC()
    ),
    "lda": make_pipeline(
        FaceNormalizer(SHAPE, flatten=True),
        PCA(8),
        LinearDiscriminantAnalysis(),
        CosineVerifier(),
    ),
}


@pytest.fixture(scope="module")
def people():
    return make_faces(12, 12, shape=(56, 46), random_state=0)


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("splitter", ["folds", "protocol"])
def test_searches_give_finite_scores(people, name, output, splitter):
    (X, y), cv = people, OpenSetKFold(3)
    if splitter == "protocol":
        protocol = make_protocol(X, y)
        (X, y), cv = protocol.development, protocol.cv
    model = OpenSetClassifier(PIPELINES[name])
    grid = {"estimator__facenormalizer__eye_level": [0.2, 0.3]}
    options = {"cv": cv, "n_jobs": 2, "error_score": "raise"}
    halving = {"min_resources": len(X) // 2, "factor": 2, "random_state": 0}
    with sklearn.config_context(transform_output=output):
        searches = [
            GridSearchCV(model, grid, **options),
            RandomizedSearchCV(model, grid, n_iter=2, **options),
            HalvingGridSearchCV(model, grid, **halving, **options),
        ]
        scores = [s.fit(X, y).cv_results_["mean_test_score"] for s in searches]
        scores.append(cross_validate(model, X, y, **options)["test_score"])
        scores.append(learning_curve(model, X, y, train_sizes=[0.5, 1.0], **options)[2])
    assert all(((s >= 0.5) & (s <= 1)).all() for s in scores)
    assert set(searches[0].best_estimator_.classes_) == set(y) - {None}


def test_open_set_score_is_one_minus_the_eer(protocol):
    X, y = protocol.development
    model = OpenSetClassifier(PIPELINES["svc"]).fit(list(X), y)
    clients = np.not_equal(y, None)
    plain = clone(PIPELINES["svc"]).fit(X[clients], y[clients].astype(str))
    X, y = protocol.test
    scores = plain.decision_function(X)
    assert_allclose(model.score_samples(X), scores)
    genuine, impostor = scores[y[:, None] == plain.classes_], scores[np.equal(y, None)]
    truth = np.repeat([1, 0], [genuine.size, impostor.size])
    far, tar, _ = roc_curve(
        truth, np.append(genuine, impostor), drop_intermediate=False
    )
    crossing = np.abs(far + tar - 1).argmin()
    assert_allclose(1 - model.score(X, y), (far + 1 - tar)[crossing] / 2)


def test_open_set_classifier_selects_rows_of_a_data_frame():
    X = pd.DataFrame({"a": [4, 0, 1, 8, 9]}, index=[4, 3, 2, 1, 0])
    model = OpenSetClassifier(SVC()).fit(X, pd.Series([None, 1, 1, 2, 2], dtype="Int8"))
    assert model.feature_names_in_.tolist() == ["a"]
    assert model.predict(X[1:]).tolist() == [1, 1, 2, 2]


@given(
    st.lists(st.integers(1, 9), max_size=12),
    st.integers(2, 5),
    st.integers(0, 4),
    st.none() | st.integers(0, 100),
)
def test_no_stranger_is_trained_on(sizes, n_splits, n_unnamed, seed):
    names = np.repeat(range(len(sizes) + n_splits), [*sizes, *[5] * n_splits])
    y = np.random.default_rng(0).permutation([*names, *[None] * n_unnamed])
    cv = OpenSetKFold(n_splits, shuffle=seed is not None, random_state=seed)
    folds, strangers = list(cv.split(y, y)), []
    assert len(folds) == cv.get_n_splits()
    for (train, test), again in zip(folds, cv.split(y, y), strict=True):
        assert_array_equal(test, again[1])
        assert not set(train) & set(test)
        assert None not in set(y[train])
        assert {*train, *test} >= set(np.flatnonzero(np.not_equal(y, None)))
        assert set(y[test]) & set(y[train])
        assert set(y[test]) - set(y[train]) - {None}
        strangers += set(y[test]) - set(y[train]) - {None}
    assert sorted(strangers) == sorted(set(names))
    assert sum(list(y[test]).count(None) for _, test in folds) == n_unnamed


@pytest.mark.parametrize(
    ("y", "cause"), [("aabb", "more than the 2 people"), ("abcd", "no genuine probe")]
)
def test_too_little_for_folds(y, cause):
    with pytest.raises(ValueError, match=cause):
        list(OpenSetKFold(3).split(np.eye(4), list(y)))


@pytest.mark.parametrize(
    "last", [None, TanTriggs, DCTMod2, DenseDCT, GradientHistograms]
)
def test_flatten_gives_a_table_with_names(faces, last):
    X = faces[0][:4]
    steps = make_pipeline(FaceNormalizer(SHAPE), *([last()] if last else []))
    expected = steps.fit_transform(X)
    assert_array_equal(steps.set_output(transform="pandas").transform(X), expected)
    steps = clone(steps)
    steps[-1].set_params(flatten=True)
    for table in steps.fit_transform(X), steps.transform(X):
        assert_array_equal(table, expected.reshape(4, -1))
        assert list(table) == list(steps.get_feature_names_out())
        assert table.columns[1] == f"{steps.steps[-1][0]}1"
    assert type(steps.set_output(transform="default").transform(X)) is np.ndarray


def test_set_output_passes_through_steps_that_give_faces(faces):
    steps = [EyeLocator(), EyeRefiner(), FaceNormalizer(SHAPE), DenseDCT()]
    features = make_pipeline(*steps, GMMSupervectors(2)).set_output(transform="pandas")
    with sklearn.config_context(transform_output="pandas"):
        table = features.fit_transform(faces[0][:4])
    assert table.shape == (4, 44)
    assert list(table) == list(features.get_feature_names_out())


@pytest.mark.parametrize("name", ["default", "gmm-40x32", "mlp-40x32"])
def test_pandas_output_changes_no_score(protocol, name):
    model = make_recipe(name).set_params(extension=None)
    expected = evaluate(model, protocol).test.scores
    with sklearn.config_context(transform_output="pandas"):
        assert_allclose(evaluate(model, protocol).test.scores, expected, atol=1e-3)


@pytest.mark.parametrize("step", [DCTMod2(), GMMSupervectors(), CosineVerifier()])
def test_faces_where_numbers_are_needed(faces, step):
    with pytest.raises(ValueError, match="Put a FaceNormalizer before it"):
        step.fit(*faces)
