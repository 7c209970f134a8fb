from itertools import combinations
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, normalize

from skface import (
    CosineVerifier,
    Face,
    FaceVerifier,
    PairProtocol,
    evaluate,
    make_recipe,
)
from skface.datasets import make_faces
from skface.experiments import report_results
from skface.metrics import load_scores


def in_folds(X, n_folds):
    """Pair up people with two samples each, in folds that share nobody."""
    first = np.arange(0, len(X), 2)
    fold = first * n_folds // len(X)
    others = np.roll(first.reshape(n_folds, -1), 1, axis=1).ravel()
    rows = np.column_stack([np.tile(first, 2), np.append(first, others) + 1])
    return PairProtocol(
        X[rows], np.arange(len(rows)) < len(first), np.tile(fold, 2), rows // 2
    )


def vectors(n_people, n_each=2, noise=0.8):
    """Noisy vectors whose last value, too small to matter, tells the person."""
    rng, y = np.random.default_rng(0), np.arange(n_people).repeat(n_each)
    X = rng.normal(size=(n_people, 12))[y] + rng.normal(0, noise, (len(y), 12))
    return np.column_stack([X, y * 1e-6]), y


class Spy(TransformerMixin, BaseEstimator):
    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.people_ = set(X[:, -1])
        return self

    def transform(self, X):
        self.seen.append((self.people_, set(X[:, -1])))
        return X


def test_accuracy_follows_the_definition():
    pairs = in_folds(vectors(200)[0], 10)
    result = evaluate(FunctionTransformer(), pairs)
    unit = normalize(pairs.X)[pairs.pairs]
    scores = (unit[:, 0] * unit[:, 1]).sum(axis=1)
    assert result.test.trials.y_score == pytest.approx(scores)
    accuracies = []
    for fold, threshold in enumerate(result.thresholds):
        test = pairs.folds == fold
        right = (scores >= np.append(threshold, scores)[:, None]) == pairs.same
        assert right[0, ~test].sum() == right[:, ~test].sum(axis=1).max()
        accuracies.append(right[0, test].mean())
    assert result.accuracy == pytest.approx(np.mean(accuracies))
    assert result.accuracy == pytest.approx(1 - result.test.hter)
    assert result.standard_error == pytest.approx(np.std(accuracies, ddof=1) / 10**0.5)
    assert evaluate(FunctionTransformer(), pairs, far=0.02).test.far < 0.04
    with pytest.raises(ValueError, match="at least 3,000 impostor"):
        evaluate(FunctionTransformer(), pairs, far=0.001)


def test_a_folds_own_labels_do_not_move_its_threshold():
    pairs = in_folds(vectors(60)[0], 3)
    flipped = pairs.same ^ (pairs.folds == 0)
    other = PairProtocol(pairs.X[pairs.pairs], flipped, pairs.folds)
    first, second = (evaluate(FunctionTransformer(), p) for p in (pairs, other))
    assert first.thresholds[0] == second.thresholds[0]


@pytest.mark.parametrize("is_dense", [False, True])
def test_no_model_scores_a_person_that_it_was_trained_on(is_dense):
    pairs = in_folds(vectors(100)[0], 10)
    if is_dense:
        X, y = vectors(20, 4)
        rows = np.array(list(combinations(range(len(y)), 2)))
        pairs = PairProtocol(X[rows], y[rows[:, 0]] == y[rows[:, 1]])
    Spy.seen.clear()
    result = evaluate(Spy(), pairs)
    assert not any(trained & scored for trained, scored in Spy.seen)
    assert result.n_trained == (16 if is_dense else 160)
    assert is_dense or len(Spy.seen) == 5
    assert result.accuracy > 0.75


def test_a_pair_with_a_missing_attribute_is_in_no_group():
    pairs = in_folds(vectors(4)[0], 2)
    sites = {"site": ["north", "south", np.nan, None] * 2}
    pairs = PairProtocol(pairs.X[pairs.pairs], pairs.same, pairs.folds, None, sites)
    assert pairs.attributes["site"].tolist() == ["north", "south", "", ""] * 2
    report = report_results(evaluate(FunctionTransformer(), pairs), by="site")
    assert report.results["groups"]["site"]["n_left_out"] == 4


def test_folds_that_share_everybody_cannot_train():
    pairs = in_folds(vectors(20)[0], 2)
    with pytest.raises(ValueError, match="three folds or more"):
        evaluate(PCA(), pairs)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(
    "model",
    [
        CosineVerifier(),
        FaceVerifier(None, CosineVerifier()),
        make_pipeline("passthrough", PCA(10), CosineVerifier()),
        make_pipeline(PCA(10), RidgeClassifier()),
    ],
)
def test_any_estimator(model):
    assert evaluate(model, in_folds(vectors(60, noise=0.3)[0], 4)).accuracy > 0.9


class Booth:
    """It finds a drawn face's eyes, and a smaller, more central face beside it."""

    def __init__(self, faces):
        self.eyes = {f.photo.digest(): (f.right_eye, f.left_eye) for f in faces}

    def detect(self, photo):
        CALLS.append(photo.digest())
        eyes = self.eyes.get(photo.digest())
        return [Face(photo, (1, 1), (60, 1)), Face(photo, *eyes)] if eyes else []


CALLS = []


def test_faces_are_found_once_and_a_missing_one_means_different(tmp_path):
    faces = make_faces(24, 2, random_state=0)[0]
    pairs = in_folds(np.array([face.without_eyes() for face in faces]), 4)
    pairs.which_face = "central"
    model = make_recipe("gmm-40x32").set_params(detector=Booth(faces[1:]))
    CALLS.clear()
    result = evaluate(model, pairs)
    assert len(CALLS) == len(set(CALLS)) == 48
    assert result.test.X[1].right_eye == faces[1].right_eye
    assert (len(result.no_face), result.n_missed) == (1, 2)
    assert not result.test.accepted[[0, 24]].any()
    assert (result.test.n_genuine, result.test.n_impostor) == (24, 24)

    report = report_results(result, by="fold", out=tmp_path)
    assert "Their 2 pairs" in report.notes[1]
    saved = load_scores(tmp_path / "scores-test.csv")
    assert saved.y_score.tolist() == result.test.trials.y_score.tolist()
    assert saved.y_true.tolist() == pairs.same.tolist()


def test_features_that_learn_nothing_see_each_image_once():
    def describe(faces):
        CALLS.extend(face.name for face in faces)
        return np.array([face.pixels()[::8, ::8].ravel() for face in faces], float)

    pairs = in_folds(make_faces(18, 2, random_state=0)[0], 6)
    steps = FunctionTransformer(describe), PCA(5)
    for model in (
        make_pipeline(*steps),
        FaceVerifier(make_pipeline(*steps), CosineVerifier()),
    ):
        CALLS.clear()
        evaluate(model, pairs)
        assert len(CALLS) == 36


def test_a_cluster_gives_the_local_result():
    distributed = pytest.importorskip("distributed")
    import joblib

    pairs = in_folds(make_faces(16, 2, random_state=0)[0], 4)
    local = evaluate(make_recipe("gmm-40x32"), pairs)
    options = {"processes": False, "n_workers": 2, "dashboard_address": None}
    with (
        distributed.Client(**options) as client,
        joblib.parallel_config("dask"),
        distributed.get_task_stream(client) as stream,
    ):
        remote = evaluate(make_recipe("gmm-40x32"), pairs)
    assert len(stream.data) >= 2
    assert remote.test.trials.y_score == pytest.approx(
        local.test.trials.y_score, abs=1e-5
    )
