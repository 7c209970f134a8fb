import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skface import (
    Calibration,
    CohortNormalizer,
    CosineVerifier,
    Eigenfaces,
    Face,
    FaceNormalizer,
    FaceVerifier,
    MLPVerifier,
    WindowExtension,
    make_recipe,
)
from skface.datasets import load_folder
from skface.metrics import Trials
from skface.verification import OperatingPoint, spread_over_people


@pytest.fixture
def model(protocol):
    return make_recipe("gmm-40x32").fit(*protocol.train)


def test_nothing_is_accepted_without_a_threshold(model, protocol):
    X, y = protocol.evaluation
    for call in (lambda: model.identify(X), lambda: model.verify(X, model.classes_[0])):
        with pytest.raises(NotFittedError, match="calibrate"):
            call()
    model.calibrate(X, y)
    expected = model.score_samples(X)[:, 1] >= model.threshold_
    assert_array_equal(model.verify(X, [model.classes_[1]] * len(X)), expected)
    assert 0 < expected.sum() < len(X)
    with pytest.raises(NotFittedError):
        model.fit(*protocol.train).identify(X)


def test_calibrate_refuses_training_images_under_any_name(model, protocol):
    X, y = protocol.evaluation
    face = protocol.train[0][0]
    copy = Face(face.image / 255, face.right_eye, face.left_eye, name="copy")
    with pytest.raises(ValueError, match="trained on these: copy"):
        model.calibrate([*X, copy], [*y, None])
    with pytest.raises(ValueError, match="3,000 impostor trials"):
        model.calibrate(X, y, far=0.001)


def test_the_same_image_is_enrolled_once(model, protocol):
    before = model.verifier_.templates_.copy()
    assert_array_equal(model.enroll(*protocol.train).verifier_.templates_, before)


def test_what_the_background_and_the_clients_see(model, protocol):
    small = {"extension": WindowExtension(1, 0), "verifier__n_gaussians": 64}
    gmm = (
        make_recipe("gmm-40x32-extended")
        .set_params(**small)
        .fit(*protocol.train)
        .verifier_
    )
    assert_array_equal(gmm.ubm_.means, model.verifier_.ubm_.means)
    assert_allclose(gmm.templates_[..., 0].sum(axis=1), 2 * 18 * 35, rtol=1e-5)
    mlp = make_recipe("mlp-40x32").set_params(
        extension__n_shifts=0, verifier__max_iter=1
    )
    assert mlp.fit(*protocol.train).verifier_.negatives_.shape == (2 * 16, 630)


def test_memory_does_not_grow_with_the_windows(protocol):
    def peak(n_shifts):
        model = make_recipe("gmm-40x32").set_params(
            extension=WindowExtension(n_shifts), n_jobs=1
        )
        model.fit_background(*protocol.train)
        tracemalloc.start()
        model.enroll(protocol.train[0][:2], ["a", "a"])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(16) < 1.5 * peak(4)


def test_max_background_bounds_the_background_only(protocol):
    model = make_recipe("gmm-40x32").set_params(max_background=6).fit(*protocol.train)
    assert [len(images) for images in model.background_images_.values()] == [2, 2, 2]
    assert len(model.classes_) == 8


def test_degraded_copies_keep_noisy_strangers_apart(faces):
    rng = np.random.default_rng(0)
    X, y = faces[0].reshape(12, 6), faces[1].reshape(12, 6)
    noisy = [
        Face(
            f.image / 255 + rng.normal(0, 0.05, f.image.shape), f.right_eye, f.left_eye
        )
        for f in X[8:, :2].ravel()
    ]

    def impostor_score(n_degraded):
        model = make_recipe().set_params(
            n_degraded=n_degraded, n_turned=0, verifier=CosineVerifier()
        )
        model.fit_background(X[:8].ravel(), y[:8].ravel()).enroll(noisy[::2], y[8:, 0])
        assert sum(map(len, model.background_images_.values())) == 48
        return model.score_samples(noisy[1::2])[~np.eye(4, dtype=bool)].mean()

    assert impostor_score(64) < 0.7 * impostor_score(0)


@pytest.mark.parametrize(("n_turned", "n_copies"), [(5, 5), (1000, 3 * 16)])
def test_turned_copies_join_their_people_in_the_background(
    protocol, n_turned, n_copies
):
    model = FaceVerifier(
        FaceNormalizer((20, 16)), MLPVerifier(), n_turned=n_turned, max_feature_images=6
    )
    verifier = model.fit_background(*protocol.train).verifier_
    rows, labels = verifier.negatives_, verifier.negative_labels_
    assert len(np.unique(rows, axis=0)) == 16 + n_copies
    nearest = pairwise_distances_argmin(rows[16:], rows[:16])
    assert np.mean(labels[nearest] == labels[16:]) > 0.9


def test_a_threshold_holds_for_clients_who_are_enrolled_later(shared):
    X, y = load_folder(shared / "faces/orl")
    person, photo = np.unique(y, return_inverse=True)[1], np.arange(len(y)) % 10
    first, later = ((person // 14 == k) & (photo < 3) for k in (0, 1))
    model = make_recipe().fit(X[first], y[first]).enroll(X[later], y[later])
    scores = model.score_samples(X[person >= 28])
    threshold = np.quantile(scores[:, :14], 0.98)
    assert np.mean(scores[:, 14:] >= threshold) < 0.03


def test_degraded_copies_of_bags_and_of_vectors(protocol):
    model = make_recipe("mlp-40x32").set_params(
        extension=None, verifier__max_iter=1, n_degraded=20
    )
    negatives = model.fit(*protocol.train).verifier_.negatives_
    assert len(np.unique(negatives, axis=0)) > 16 + 16
    with pytest.raises(ValueError, match="n_degraded need faces"):
        FaceVerifier(None, CosineVerifier(), n_degraded=1).fit(np.eye(2), [0, 1])


def test_images_with_no_face(protocol):
    wall, (X, y) = Face(np.zeros((60, 60)), name="wall"), protocol.train
    with pytest.warns(UserWarning, match="wall"):
        model = make_recipe("gmm-40x32", locate_eyes=True).fit([*X, wall], [*y, y[0]])
    assert model.skipped_ == ["wall"]
    model.calibrate(*protocol.evaluation)
    assert model.predict([wall, X[0]]).tolist() == [None, y[0]]
    assert model.identify([wall, X[0]]).tolist() == [None, y[0]]
    assert not model.verify([wall], y[0])[0]


@pytest.mark.parametrize(
    ("recipe", "grid"),
    [
        ("mlp-40x32", {"verifier__n_hidden": [2, 8], "extension__n_shifts": [0]}),
        (
            "gmm-40x32-extended",
            {"verifier__n_gaussians": [4, 8], "extension__n_shifts": [0, 1]},
        ),
    ],
)
def test_parallel_searches(protocol, recipe, grid):
    search = GridSearchCV(make_recipe(recipe), grid, cv=protocol.cv, n_jobs=2)
    search.fit(*protocol.development)
    assert search.best_score_ > 0.6
    assert set(search.classes_) == set(protocol.train[1])


def test_embeddings_get_thresholds_that_hold():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(700, 64))

    def shots(rows):
        return people[rows] + rng.normal(0, 0.6, (len(rows), 64)), rows

    model = FaceVerifier(None, CohortNormalizer()).fit(*shots(np.arange(50).repeat(3)))
    model.calibrate(*shots(np.arange(200)), far=0.02)
    strangers, _ = shots(np.arange(200, 700))
    assert 0.015 < np.mean(model.score_samples(strangers) >= model.threshold_) < 0.025
    assert np.mean([name is not None for name in model.identify(strangers)]) < 0.04
    assert np.mean(model.identify(shots(np.arange(50))[0]) == np.arange(50)) > 0.9


def test_embeddings_in_pandas():
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcd")
    )
    model = FaceVerifier(None, CohortNormalizer()).fit(
        X, pd.Series(["p", "q", "r", None] * 10)
    )
    assert model.classes_.tolist() == ["p", "q", "r"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[list("dcba")])
    X.loc[33, "b"] = np.nan
    with pytest.raises(ValueError, match="Sample 33"):
        model.predict(X)


def test_an_eer_of_zero_does_not_make_identification_absurd():
    rng = np.random.default_rng(0)
    y = np.append(np.arange(24).repeat(3), np.full(60, -1))
    scores = np.where(y[:, None] == np.arange(24), 4, rng.normal(size=(len(y), 24)))
    point = OperatingPoint.from_trials(Trials.from_scores(y, scores, np.arange(24)))
    assert (point.far, point.frr, point.miss_rate(24)) == (0, 0, 0)
    assert point.stranger_rate(24) <= 0.05


def test_the_identification_threshold_tightens_with_the_gallery():
    scores = np.random.default_rng(0).exponential(size=(510, 10))
    trials = Trials.from_scores(np.arange(510), scores, np.arange(10))
    point = OperatingPoint.from_trials(trials, far=0.01)
    for n in (1, 10, 10_000):
        assert_allclose(point.identification_threshold(n), np.log(100 * n), rtol=0.15)
        assert_allclose(point.stranger_rate(n), 0.01, rtol=0.1)


def test_features_fit_on_few_images_and_the_verifier_on_all(protocol):
    X, y = protocol.train
    features = make_pipeline(FaceNormalizer((20, 16)), Eigenfaces(3))
    model = FaceVerifier(features, CosineVerifier(), max_feature_images=6).fit(X, y)
    few = spread_over_people(y, 6)
    vectors = clone(features).fit(X[few]).transform(X)
    expected = CosineVerifier().fit(vectors, y).score_samples(vectors)
    assert_allclose(model.score_samples(X), expected, atol=1e-4)


def test_cropped_copies_keep_strangers_in_tight_crops_apart(faces):
    X, y = faces[0].reshape(12, 6), faces[1].reshape(12, 6)
    tops = [int(face.right_eye[1]) - 12 for face in X[8:, :2].ravel()]
    crops = [
        Face(f.image[top:], *np.subtract([f.right_eye, f.left_eye], (0, top)))
        for f, top in zip(X[8:, :2].ravel(), tops, strict=True)
    ]

    def impostor_score(n_cropped):
        model = make_recipe().set_params(n_cropped=n_cropped, verifier=CosineVerifier())
        model.calibration = Calibration()
        model.fit_background(X[:8].ravel(), y[:8].ravel()).enroll(crops[::2], y[8:, 0])
        return model.score_samples(crops[1::2])[~np.eye(4, dtype=bool)].mean()

    assert impostor_score(36) < 0.7 * impostor_score(0)
