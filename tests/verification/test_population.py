import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image, ImageFilter
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

import skface
from skface import FaceClusterer, FaceVerifier, Gallery, PopulationNormalizer
from skface.datasets import load_folder
from skface.mixture import Population

DATA = Path(__file__).parents[1] / "data"


def crowd(n, seed):
    """Return strangers' vectors, of whom every third is of a group that looks alike."""
    X = np.random.default_rng(seed).normal(size=(n, 128))
    X[::3, 0] += 14
    return 7 * normalize(X)


@pytest.fixture(scope="module")
def normalizer():
    return PopulationNormalizer().fit_background(crowd(1200, 0))


@given(st.integers(0, 99))
def test_it_equals_the_formula(normalizer, seed):
    X = crowd(7, seed)
    directions, means, deviations = normalizer.population_.expect(X)
    expected = [
        [
            0.1
            * (directions[i] @ directions[j] - (means[i] + means[j]) / 2)
            / np.sqrt(deviations[i] * deviations[j])
            for j in range(7)
        ]
        for i in range(7)
    ]
    samples = normalizer.prepare(X)
    assert_allclose(normalizer.compare(samples, samples), expected, atol=1e-9)


@given(st.integers(0, 99), st.integers(1, 5))
def test_a_template_is_the_same_in_two_enrolments(normalizer, seed, n_first):
    samples = normalizer.prepare(crowd(6, seed))
    first = normalizer.make_template(samples[:n_first])
    assert_allclose(
        normalizer.make_template(samples[n_first:], earlier=first),
        normalizer.make_template(samples),
    )


def test_it_predicts_the_cosines_of_like_strangers(normalizer):
    directions, means, deviations = normalizer.population_.expect(crowd(3000, 1)[::3])
    cosines = directions[:20] @ directions[20:].T
    assert_allclose(means[:20], cosines.mean(axis=1), atol=deviations.min() / 2)
    assert_allclose(deviations[:20], cosines.std(axis=1), rtol=0.2)


@pytest.mark.parametrize("group", [slice(0, None, 3), slice(1, None, 3)])
def test_the_far_holds_within_a_group_that_looks_alike(group):
    model = FaceVerifier(None, PopulationNormalizer()).fit_background(crowd(1200, 0))
    X = crowd(1200, 2)[group]
    model.enroll(X[:200], np.arange(200))
    assert np.mean(model.score_samples(X[200:]) >= model.threshold_) < 0.01
    noise = np.random.default_rng(0).normal(0, 0.2, X[:200].shape)
    assert model.verify(X[:200] + noise, np.arange(200)).mean() > 0.99


def test_no_vector_can_be_read_off_the_model():
    X = np.vstack([crowd(600, 0), 70 * np.eye(128)[-1:]])
    population = Population.fit(X)
    stored = np.vstack([population.means[:, :-1], *population.axes])
    assert np.abs(cosine_similarity(stored, X)).max() < 0.9


def test_galleries_of_format_3_get_the_new_decisions(tmp_path):
    """These files hold the vectors of drawn faces."""
    saved = skface.load(DATA / "format-3-sface.npz")
    new = skface.make_recipe("sface").without_people()
    expected = new.verifier_.enroll(*saved["enrolled"]).score_samples(saved["probes"])
    gallery = Gallery(shutil.copy(DATA / "gallery-3-sface.sqlite", tmp_path))
    for _ in range(2):  # As it is, and after the change that converts it.
        assert gallery.model.threshold_ == new.threshold_
        scores = gallery.model.verifier_.score_samples(saved["probes"])
        assert_allclose(scores, expected, atol=1e-4)
        gallery.rename("synthetic-000", "synthetic-000")
    assert saved["by curve"].threshold_ == new.threshold_
    scores = saved["by curve"].verifier_.score_samples(saved["probes"])
    assert_allclose(scores, expected, atol=0.05)  # It kept each person's mean only.


def test_a_model_keeps_its_precision(tmp_path):
    old = skface.load(DATA / "format-3-sface.npz")["by curve"]
    assert old.features.precision == old.features_.precision == "float32"
    for precision in "int8", "float32":
        skface.save(skface.FaceEmbedder(precision=precision), tmp_path / "model")
        assert skface.load(tmp_path / "model").precision == precision


def test_a_calibrated_model_of_format_3_keeps_its_scores():
    saved = skface.load(DATA / "format-3-sface.npz")
    model = saved["calibrated"]
    assert model.threshold_ == saved["threshold"]
    scores = model.verifier_.score_samples(saved["probes"])
    assert_allclose(scores, saved["scores"], atol=1e-6)


def test_infants_are_not_taken_for_each_other(pretrained, tmp_path):
    infants = sorted(pretrained.glob("faces/utk/[012]_*.jpg"))[::3]
    model = skface.make_recipe("sface").fit(infants[:50], np.arange(50))
    assert np.mean(model.score_samples(infants[50:]) >= model.threshold_) < 0.02
    assert np.bincount(FaceClusterer().fit_predict(infants) + 1)[1:].max() <= 6


def test_two_poor_photos_do_not_match_for_being_poor(pretrained):
    X, y = load_folder(pretrained / "faces/muct")
    model = skface.make_recipe("sface")
    faces = model.detector.transform(X[np.unique(y, return_index=True)[1][1:80:2]])
    blur = ImageFilter.GaussianBlur(6)
    blurred = [
        type(f)(Image.open(f.image).filter(blur), landmarks=f.landmarks) for f in faces
    ]
    scores = model.fit(blurred[:20], np.arange(20)).score_samples(blurred[20:])
    plain = cosine_similarity(*np.split(model.transform(blurred), 2))
    assert np.mean(scores >= model.threshold_) < 0.05 < 0.2 < np.mean(plain >= 0.363)
