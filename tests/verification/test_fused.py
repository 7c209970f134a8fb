import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skface
from skface import (
    CosineVerifier,
    DCTMod2,
    FaceNormalizer,
    FaceVerifier,
    FusedVerifier,
    Gallery,
    GMMUBMVerifier,
    ScoreCalibrator,
    WindowExtension,
    evaluate,
    fuse,
)
from skface.datasets import make_faces


class Squinting:
    """Miss the face in every fifth photo, by its pixels."""

    finds_landmarks = True

    def detect(self, photo):
        rows, columns = photo.pixels().shape[:2]
        face = skface.Face(
            photo, (columns / 3, 0.4 * rows), (columns / 1.5, 0.4 * rows)
        )
        return [face] if photo.pixels().sum() % 5 else []


def systems(detector=None, extension=None):
    blocks = make_pipeline(FaceNormalizer((24, 20)), DCTMod2())
    return [
        (
            "pixels",
            FaceVerifier(FaceNormalizer((12, 10)), CosineVerifier(), detector=detector),
        ),
        ("blocks", FaceVerifier(blocks, GMMUBMVerifier(4, random_state=0), extension)),
    ]


@pytest.mark.parametrize("extension", [None, WindowExtension(0, 0)])
@pytest.mark.parametrize("detector", [None, Squinting()])
def test_it_fuses_whichever_scores_its_systems_have(
    faces, detector, extension, recwarn
):
    X, y = np.array([face.without_eyes() for face in faces[0]]), faces[1]
    parts = systems(detector, extension)
    model = FusedVerifier(parts).fit(X[:48:2], y[:48:2]).enroll(X[48::2], y[48::2])
    own = [s.fit(X[:48:2], y[:48:2]).enroll(X[48::2], y[48::2]) for _, s in parts]
    scores = np.column_stack([s.score_samples(X[1::2]).ravel() for s in own])
    assert np.isinf(scores).any() == bool(detector)
    expected = model.verifier_.calibrator_.decision_function(scores)
    assert np.isfinite(expected).all()
    assert_allclose(model.score_samples(X[1::2]).ravel(), expected, atol=2e-3)


def test_a_missing_score_leaves_the_other_system_calibrated_alone():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(y[:, None], 1, (400, 2))
    fused, alone = (
        ScoreCalibrator(allow_missing=True).fit(X, y),
        ScoreCalibrator().fit(X[:, 1:], y),
    )
    ratios = fused.decision_function([[-np.inf, 0.7], [-np.inf, -np.inf]])
    assert_allclose(ratios, [*alone.decision_function([[0.7]]), -np.inf])


def test_its_weights_come_from_trials_that_it_was_not_trained_on():
    """On its own training samples, the noise would look perfect."""
    rng, y = np.random.default_rng(0), np.arange(120) // 4
    X = np.hstack(
        [
            rng.normal(size=(30, 8))[y] + rng.normal(0, 0.8, (120, 8)),
            rng.normal(size=(120, 300)),
        ]
    )
    columns = {"signal": slice(8), "noise": slice(8, None)}

    parts = [
        (
            name,
            make_pipeline(
                make_column_transformer(("passthrough", part)), CosineVerifier()
            ),
        )
        for name, part in columns.items()
    ]
    signal, noise = FusedVerifier(parts).fit(X, y).verifier_.calibrator_.alone_[0]
    assert signal > 2 * abs(noise)


def test_evaluate_equals_fuse_and_gives_a_model_that_agrees(protocol, tmp_path):
    result = evaluate(FusedVerifier(systems()), protocol)
    expected = fuse([evaluate(system, protocol) for _, system in systems()])
    assert_allclose(result.test.scores, expected.test.scores)
    skface.save(result.estimator, tmp_path / "model")
    model = skface.load(tmp_path / "model")
    assert_allclose(
        model.score_samples(protocol.test[0]), expected.test.scores, atol=2e-3
    )
    assert model.threshold_ == expected.threshold


def test_a_search_reaches_its_systems(protocol):
    model = FusedVerifier(systems())
    grid = {"blocks__verifier__n_gaussians": [2, 8]}
    search = GridSearchCV(model, grid, cv=protocol.cv).fit(*protocol.development)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    other = clone(model).set_params(pixels=systems()[1][1], pixels__verifier__top_c=3)
    assert other.systems[0][1].verifier.top_c == 3


def test_it_makes_a_gallery(tmp_path):
    X, y = make_faces(13, 4, random_state=1)
    gallery, is_probe = Gallery(tmp_path / "gallery"), np.arange(52) % 4 == 0
    gallery.enroll(
        X[~is_probe], y[~is_probe], FusedVerifier(systems()), True, eyes="given"
    )
    gallery.merge(y[-1], y[-5])
    gallery = Gallery(gallery.path)
    nearest = [d.candidates[0].name for d in gallery.identify(X[is_probe][:11])]
    assert np.mean(nearest == y[is_probe][:11]) > 0.6
    assert nearest == gallery.model.predict(X[is_probe][:11]).tolist()
