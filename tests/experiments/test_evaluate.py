from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedShuffleSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import skface
from skface import (
    DCTMod2,
    Face,
    FaceNormalizer,
    GMMUBMVerifier,
    evaluate,
    make_recipe,
    metrics,
)
from skface.datasets import load_folder, load_protocol, make_protocol


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_search_never_enrols_an_impostor(protocol, n_jobs):
    model = make_pipeline(
        FaceNormalizer(shape=(80, 64)), DCTMod2(), GMMUBMVerifier(random_state=0)
    )
    search = GridSearchCV(
        model, {"gmmubmverifier__n_gaussians": [4, 16]}, cv=protocol.cv, n_jobs=n_jobs
    )
    search.fit(*protocol.development)
    assert set(search.classes_) == set(protocol.train[1])
    with pytest.raises(ValueError, match="best_estimator_"):
        evaluate(search, protocol)
    result = evaluate(search.best_estimator_, protocol)
    assert result.evaluation.eer == pytest.approx(1 - search.best_score_)
    accepted = result.test.scores >= result.threshold
    assert (
        result.test.far
        == accepted[[label is None for label in protocol.test[1]]].mean()
    )
    assert (
        result.test.frr
        == 1 - accepted[protocol.test[1][:, None] == result.classes].mean()
    )


def test_the_test_split_does_not_move_the_threshold(protocol):
    X, test = protocol.X.copy(), protocol.splits == "test"
    X[test] = X[test][::-1]
    first, second = (
        evaluate(make_recipe("gmm-40x32"), p)
        for p in (protocol, protocol.with_samples(X))
    )
    assert first.threshold == second.threshold
    assert first.test.hter < second.test.hter


@pytest.mark.parametrize("n_people", [2, 12])
@pytest.mark.parametrize(
    "classifier",
    [RidgeClassifier(), KNeighborsClassifier(2), skface.RBFClassifier(random_state=0)],
)
def test_any_classifier_with_scores(classifier, n_people):
    y = np.arange(n_people).repeat(9)
    X = np.eye(n_people)[y] + np.random.default_rng(0).normal(
        0, 0.05, (len(y), n_people)
    )
    assert evaluate(classifier, make_protocol(X, y)).test.hter < 0.1


def test_images_with_no_face_are_counted(protocol):
    X, (first, second) = protocol.X.copy(), sorted(set(protocol.train[1]))[:2]
    test = protocol.splits == "test"
    blank = [
        *np.flatnonzero((protocol.subjects == first) & (protocol.splits == "train")),
        np.flatnonzero(test & (protocol.subjects == second))[0],
        np.flatnonzero(test & ~np.isin(protocol.subjects, protocol.train[1]))[0],
    ]
    X[blank] = [Face(np.full((40, 40), i), name=f"blank {i}") for i in blank]
    result = evaluate(
        make_recipe("gmm-40x32", locate_eyes=True), protocol.with_samples(X)
    )
    assert set(result.no_face) == {f"blank {i}" for i in blank}
    assert (result.test.n_genuine, result.test.n_impostor) == (16, 11 * 7)
    assert np.isinf(result.test.trials.y_score).sum() == 3
    assert result.test.frr >= 3 / 16
    assert_array_equal(
        np.isinf(skface.fuse([result]).test.trials.y_score),
        np.isinf(result.test.trials.y_score),
    )


def test_fusion_learns_on_the_evaluation_split_alone():
    y = np.arange(80).repeat(9)
    rng = np.random.default_rng(0)
    views = [rng.normal(size=(80, 8))[y] + rng.normal(size=(len(y), 8)) for _ in "ab"]
    results = [evaluate(skface.CosineVerifier(), make_protocol(X, y)) for X in views]
    fused = skface.fuse(results)
    assert fused.test.hter < 0.8 * min(result.test.hter for result in results)
    trials = fused.test.trials.y_true, fused.test.trials.y_score
    assert metrics.cllr(*trials) < metrics.min_cllr(*trials) + 0.08
    swapped = [replace(result, test=result.evaluation) for result in results]
    assert_array_equal(skface.fuse(swapped).estimator.coef_, fused.estimator.coef_)


def test_scorers_and_displays_agree_with_the_result(protocol, ax):
    result = evaluate(make_recipe("gmm-40x32"), protocol)
    data = result.estimator, *protocol.test
    assert metrics.eer_scorer(*data) == 1 - result.test.eer
    scorer = metrics.make_verification_scorer(
        metrics.half_total_error_rate, threshold=result.threshold
    )
    assert scorer(*data) == 1 - result.test.hter
    assert metrics.CMCDisplay.from_estimator(*data, ax=ax).rates[
        0
    ] == metrics.identification_scorer(*data)
    assert (
        len(metrics.ScoreDistributionDisplay.from_estimator(*data, ax=ax).genuine) == 16
    )
    assert metrics.OpenSetDisplay.from_estimator(*data, ax=ax).false_alarm_rate[-1] == 0
    epc = metrics.EPCDisplay.from_estimator(
        result.estimator, protocol.test, protocol.test, ax=ax
    )
    assert epc.hter.min() <= result.test.eer


@pytest.mark.parametrize(
    ("recipe", "most"), [("gmm-80x64", 0.12), ("mlp-40x32", 0.13), ("default", 0.016)]
)
def test_muct(shared, recipe, most):
    result = evaluate(
        make_recipe(recipe), load_protocol(shared / "faces/protocols/muct.csv")
    )
    counts = [(split.n_genuine, split.n_impostor) for split in result.splits.values()]
    assert counts == [(600, 40_000), (400, 112_000)]
    assert result.test.hter <= most
    assert result.estimator.verifier_.templates_[0].nbytes <= 100_000


def test_a_default_search_on_orl(shared):
    model = make_pipeline(FaceNormalizer(), DCTMod2(), GMMUBMVerifier())
    search = GridSearchCV(model, {"gmmubmverifier__n_gaussians": [16, 64]})
    assert search.fit(*load_folder(shared / "faces/orl")).best_score_ > 0.9


def test_rbf_on_orl_is_as_good_as_the_nearest_neighbour(shared):
    X, y = load_folder(shared / "faces/orl")
    windows = FaceNormalizer(shape=(64, 64)).fit_transform(X)
    cv = StratifiedShuffleSplit(25, test_size=0.3, random_state=0)
    rbf, nearest = (
        make_pipeline(skface.Eigenfaces(50), c)
        for c in (skface.RBFClassifier(random_state=0), KNeighborsClassifier(1))
    )
    search = GridSearchCV(rbf, {"rbfclassifier__n_hidden": [40, "auto"]}, cv=cv).fit(
        windows, y
    )
    assert search.best_params_ == {"rbfclassifier__n_hidden": "auto"}
    assert search.best_score_ >= cross_val_score(nearest, windows, y, cv=cv).mean()


def test_a_protocol_takes_arrays_among_other_photos(protocol):
    mixed = [protocol.X[0].pixels(), *protocol.X[1:]]
    faces = protocol.with_samples(mixed).X
    assert np.array_equal(faces[0].pixels(), mixed[0])
    assert faces[1].right_eye == protocol.X[1].right_eye
