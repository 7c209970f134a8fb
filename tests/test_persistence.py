import inspect
import io
import json
import re
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import skface
from skface.persistence import FORMAT_VERSION, read
from skface.persistence._schema import SCHEMA, fields

DATA = Path(__file__).parent / "data"
IMAGES = np.random.default_rng(0).random((12, 16, 16))
LABELS = np.arange(12) % 2


@pytest.mark.parametrize(
    "steps",
    [
        [
            skface.Eigenfaces(4, whiten=True),
            skface.RBFClassifier(random_state=np.random.RandomState(0)),
        ],
        [skface.TanTriggs(), skface.CentroidClassifier("mahalanobis")],
        [skface.DenseDCT(), skface.GMMSupervectors(2), skface.CosineVerifier()],
        [skface.Eigenfaces(np.int64(2)), skface.ScoreCalibrator()],
        [
            skface.GMMUBMVerifier(
                ubm=FrozenEstimator(skface.GMMUBMVerifier(2).fit(IMAGES, LABELS))
            )
        ],
    ],
)
def test_round_trip(steps, tmp_path):
    model = make_pipeline(*steps).fit(IMAGES, LABELS)
    skface.save(model, tmp_path / "model")
    loaded = skface.load(tmp_path / "model")
    assert_array_equal(
        loaded.decision_function(IMAGES), model.decision_function(IMAGES)
    )
    assert clone(loaded).fit(IMAGES, LABELS).classes_.tolist() == [0, 1]
    assert stat.S_IMODE((tmp_path / "model").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": FORMAT_VERSION + 1}, "newer skface"),
        ({"format": "other"}, "not a skface model"),
        ({"model": {"class": "Popen", "params": {}, "state": {}}}, "Popen"),
        ({"model": {"array": "pickled"}}, "not a skface model.*pickle"),
    ],
)
def test_foreign_and_newer_files(tmp_path, change, cause):
    manifest = json.dumps({"format": "skface", "version": 1} | change).encode()
    np.savez(
        tmp_path / "a.npz",
        manifest=np.frombuffer(manifest, np.uint8),
        pickled=np.array([None]),
    )
    with pytest.raises(ValueError, match=f"a.npz.*{cause}"):
        skface.load(tmp_path / "a.npz")


@pytest.mark.parametrize("size", [0, 10, 500, -30])
def test_truncated_files(tmp_path, size):
    skface.save(skface.Eigenfaces().fit(IMAGES), path := tmp_path / "model")
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(ValueError, match="truncated"):
        skface.load(path)


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    model = skface.CosineVerifier().fit(IMAGES, LABELS)
    skface.save(model, path := tmp_path_factory.mktemp("model") / "model")
    return path.read_bytes(), model.score_samples(IMAGES)


def same_scores_or_a_clear_error(content, expected):
    try:
        model = read(io.BytesIO(content), "model.npz")
    except ValueError as error:
        return "model.npz is not a skface model" in str(error)
    return np.array_equal(model.score_samples(IMAGES), expected)


@settings(max_examples=300)
@given(st.data())
def test_any_flipped_bit_or_truncation(small_file, data):
    content, expected = small_file
    # Most of a file is the values of arrays, so also aim at the headers.
    headers = [m.start() for m in re.finditer(rb"NUMPY|PK[\1\3\5]", content)]
    near = st.builds(int.__add__, st.sampled_from(headers), st.integers(0, 90))
    place = data.draw(near | st.integers(0, len(content))) % len(content)
    damaged = bytearray(content)
    damaged[place] ^= 1 << data.draw(st.integers(0, 7))
    assert same_scores_or_a_clear_error(damaged, expected)
    assert same_scores_or_a_clear_error(content[:place], expected)


def test_a_header_that_shortens_its_array_is_caught(small_file):
    content = small_file[0].replace(
        b"'<f8', 'fortran_order': False, 'shape': (11",
        b"'<f4', 'fortran_order': False, 'shape': (11",
    )
    assert content != small_file[0]
    with pytest.raises(ValueError, match="checksum"):
        read(io.BytesIO(content), "model.npz")


@pytest.mark.parametrize("name", SCHEMA)
def test_the_schema_declares_every_parameter(name):
    cls, params, _ = SCHEMA[name]
    assert set(fields(params).values()) == set(inspect.signature(cls).parameters)


@pytest.mark.parametrize(
    "name", ["supervector-large", "gmm-40x32-extended", "mlp-40x32"]
)
def test_the_schema_declares_all_fitted_state(name, faces):
    def check(value):
        if isinstance(value, list | tuple):
            for item in value:
                check(item)
        elif isinstance(value, BaseEstimator):
            fitted = {key for key in vars(value) if key[-1] == "_" and key[0] != "_"}
            assert fitted <= set(fields(SCHEMA[type(value).__name__].state).values())
            check(list(vars(value).values()))

    model = skface.make_recipe(name, locate_eyes=True).set_params(extension=None)
    check(model.fit(faces[0][:18:3], faces[1][:18:3]))


def test_a_renamed_attribute_keeps_its_key_in_files(small_file, monkeypatch):
    entry = SCHEMA["CosineVerifier"]
    renamed = entry._replace(state=entry.state.replace("mean_", "mean_=centre_"))
    monkeypatch.setitem(SCHEMA, "CosineVerifier", renamed)
    model = read(io.BytesIO(small_file[0]), "model.npz")
    assert_allclose(model.centre_, IMAGES.mean(axis=0).ravel())


@pytest.mark.parametrize("version", [1, 2])
def test_old_files_still_skip_photos_with_no_face(version):
    model = skface.load(DATA / f"format-{version}.npz")["models"][0][0]
    assert model.predict([np.zeros((60, 60))]).tolist() == [None]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_files_of_every_version_score_as_they_did(version):
    """Each holds small models of drawn faces, some probes, and what they scored."""
    saved = skface.load(DATA / f"format-{version}.npz")
    probes = [skface.Face(*face) for face in saved["probes"]]
    for model, scores in saved["models"]:
        assert_allclose(model.score_samples(probes), scores, atol=2e-3)
    gallery = saved["models"][0][0]
    assert gallery.identify(probes).tolist() == saved["names"]
    assert (
        len(gallery.remove(gallery.classes_[0]).enroll(probes[:1], ["new"]).classes_)
        == 8
    )


def test_two_views_of_format_4_score_as_they_did():
    model, probes, scores = skface.load(DATA / "format-4.npz")["views"]
    assert model.n_views_ == 2
    assert_allclose(model.score_samples(probes), scores, atol=2e-3)
