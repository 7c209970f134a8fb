"""A user's own detector, features and verifier, made from public names alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skface import (
    BaseVerifier,
    CohortNormalizer,
    CosineVerifier,
    Face,
    FaceNormalizer,
    FaceVerifier,
    WindowExtension,
    evaluate,
    make_recipe,
)
from skface.datasets import load_folder, make_protocol


class Booth:
    """Every 92 columns that are not flat hold a face."""

    def detect(self, photo):
        pixels = photo.pixels()
        starts = [x for x in range(0, pixels.shape[1], 92) if pixels[:, x].std() > 0]
        return [Face(photo, (x + 31, 46), (x + 61, 46)) for x in starts]


class Patch(TransformerMixin, BaseEstimator):
    def __init__(self, step=2):
        self.step = step

    def fit(self, X, y=None):
        self.n_faces_ = len(X)
        return self

    def transform(self, X):
        rows = []
        for face in X:
            x, y = np.int_(face.right_eye)
            patch = face.pixels()[
                y - 12 : y + 44 : self.step, x - 8 : x + 40 : self.step
            ]
            rows.append(patch.ravel() / patch.mean())
        return rows


class NearestMean(BaseVerifier):
    def __init__(self, power=2):
        self.power = power

    def learn_background(self, samples, labels):
        self.scale_ = samples.std(axis=0)

    def make_template(self, samples, label=None, earlier=None):
        total = np.append(samples.sum(axis=0), len(samples))
        return total if earlier is None else total + earlier

    def compare(self, samples, templates, labels=None):
        means = templates[:, :-1] / templates[:, -1:]
        return -(np.abs((samples[:, None] - means) / self.scale_) ** self.power).mean(2)


@pytest.mark.parametrize("verifier", [NearestMean(), CohortNormalizer(NearestMean())])
def test_they_work_together_in_evaluate_and_a_search(protocol, verifier):
    X = np.array([face.without_eyes() for face in protocol.X])
    blank = [np.flatnonzero(protocol.splits == s)[0] for s in ("evaluation", "test")]
    X[blank] = [Face(np.full((112, 92), i), name=f"wall {i}") for i in (1, 2)]
    protocol = protocol.with_samples(X)
    features = make_pipeline("passthrough", Patch())
    model = FaceVerifier(features, verifier, detector=Booth())
    search = GridSearchCV(model, {"features__patch__step": [2, 4]}, cv=protocol.cv)
    with pytest.warns(UserWarning, match="wall 1"):
        search.fit(*protocol.development)
    result = evaluate(search.best_estimator_, protocol)
    assert result.evaluation.hter == pytest.approx(1 - search.best_score_)
    assert set(result.no_face) == {"wall 1", "wall 2"}
    assert result.test.hter < 0.45
    assert result.estimator.threshold_ == result.threshold
    assert result.estimator.identify(X[blank]).tolist() == [None, None]


def test_a_plain_pipeline_takes_a_detector_in_evaluate(protocol):
    X = np.array([face.without_eyes() for face in protocol.X])
    X[0] = Face(np.zeros((112, 92)), name="wall")
    model = make_pipeline(Patch(), NearestMean())
    assert evaluate(model, protocol.with_samples(X), detector=Booth()).no_face == (
        "wall",
    )


def test_which_face_is_meant(faces):
    photo = np.hstack([face.image for face in faces[0][[0, 6, 12]]])
    for which, i in (("largest", 0), ("central", 6)):
        model = FaceVerifier(Patch(), NearestMean(), None, Booth(), which_face=which)
        model.fit(*faces)
        assert_array_equal(
            model.transform([photo]), model.transform([faces[0][i].image])
        )


def test_two_people_in_one_photo_are_two_faces(faces):
    X, y = faces
    photo = np.hstack([X[0].image, X[6].image])
    first, second = Booth().detect(Face(photo).photo)
    model = FaceVerifier(Patch(), NearestMean()).fit([first, X[1], X[7]], y[[0, 1, 7]])
    model.calibrate([second, X[2]], y[[6, 2]])
    again = Face(photo, (32, 45), (60, 47), name="again")
    with pytest.raises(ValueError, match="trained on these: again"):
        model.calibrate([again, X[8]], y[[0, 8]])


@pytest.mark.parametrize(
    "params", [{"extension": WindowExtension()}, {"n_degraded": 4}]
)
def test_variants_that_features_ignore_are_refused(faces, params):
    with pytest.raises(ValueError, match="no effect on these features"):
        FaceVerifier(Patch(), NearestMean(), **params).fit(*faces)


def test_an_own_verifier_gets_the_whole_extension(faces):
    model = FaceVerifier(FaceNormalizer((20, 16)), NearestMean(), WindowExtension())
    assert model.fit(faces[0][:8], faces[1][:8]).verifier_.templates_[0, -1] == 6 * 330


def test_frozen_features(protocol):
    model = make_recipe().fit(*protocol.train)
    frozen = clone(model).set_params(features=FrozenEstimator(model.features_))
    X, y = protocol.evaluation
    assert_allclose(
        frozen.fit(*protocol.train).score_samples(X), model.score_samples(X), atol=1e-4
    )
    assert_array_equal(frozen.fit(X, y).transform(X), model.transform(X))


@pytest.mark.parametrize("name", ["default", "gmm-40x32", "mlp-40x32"])
def test_pairs_are_symmetric_and_need_no_labels(faces, name):
    X, wall = faces[0], np.zeros((112, 92))
    model = make_recipe(name).set_params(detector=Booth()).fit_background(X[:36])
    A, B = [*X[36::6], *X[36::6], wall], [*X[37::6], *np.roll(X[37::6], 1), X[0]]
    scores = model.score_pairs(A, B)
    assert_allclose(scores, model.score_pairs(B, A), atol=1e-4)
    assert scores[:6].mean() > scores[6:12].mean() > scores[12] == -np.inf
    assert not len(model.classes_)


def test_a_pair_is_the_mean_of_two_claims(faces):
    X = faces[0]
    model = FaceVerifier(FaceNormalizer((20, 16)), CohortNormalizer(CosineVerifier()))
    model.fit_background(X[:36], faces[1][:36]).enroll(X[[40, 50]], ["a", "b"])
    claims = model.score_claims(X[[40, 50]], ["b", "a"])
    assert_allclose(model.score_pairs(X[[40]], X[[50]]), claims.mean(), atol=1e-5)


@pytest.mark.parametrize("name", ["default", "gmm-40x32-extended", "mlp-40x32"])
def test_each_call_decodes_a_photo_once(
    faces, write_people, tmp_path, monkeypatch, name
):
    X, y = load_folder(write_people(tmp_path, *faces))
    opened, original = [], Image.open

    def counting(file, *args, **options):
        image = original(file, *args, **options)
        if image.format == "PNG":  # A degraded copy passes through JPEG.
            opened.append(image)
        return image

    monkeypatch.setattr(Image, "open", counting)
    model = make_recipe(name, locate_eyes=True).set_params(detector=Booth())
    if model.extension:
        model.set_params(extension__n_scales=0, verifier__max_iter=1)
    for call, rows in [
        (model.fit, slice(0, 60, 2)),
        (model.enroll, slice(60, 64)),
        (model.calibrate, slice(1, 60, 2)),
        (lambda X, _: model.score_samples(X), slice(9)),
        (lambda X, _: model.score_pairs(X, X[::-1]), slice(9)),
    ]:
        opened.clear()
        call(X[rows], y[rows])
        assert len(opened) == len(X[rows])


def test_evaluate_and_calibrate_share_one_rule(protocol):
    with pytest.raises(ValueError, match="3,000 impostor trials"):
        evaluate(make_recipe("gmm-40x32"), protocol, far=0.001)
    result = evaluate(make_recipe("gmm-40x32"), protocol, far=0.1)
    assert (
        result.estimator.calibrate(*protocol.evaluation, 0.1).threshold_
        == result.threshold
    )


def test_the_same_pixels_in_two_formats_are_a_leak(faces, write_people, tmp_path):
    X, y = load_folder(write_people(tmp_path, faces[0][:12], faces[1][:12]))
    protocol = make_protocol(X, y)
    Image.fromarray(protocol.train[0][0].pixels()).save(tmp_path / "copy.bmp")
    X = protocol.X.copy()
    X[np.flatnonzero(protocol.splits == "test")[0]] = Face(tmp_path / "copy.bmp")
    with pytest.raises(ValueError, match=r"two splits.*copy\.bmp"):
        protocol.with_samples(X)
