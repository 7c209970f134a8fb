import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from skface import EmbeddingVerifier, FaceEmbedder, make_recipe
from skface.networks import network_file


@given(st.integers(0, 99), st.floats(0.5, 6))
def test_it_equals_the_formula_also_in_two_enrolments(seed, full_length):
    rng = np.random.default_rng(seed)
    X, y, centre = rng.normal(size=(12, 9)), np.arange(12) % 3, rng.normal(0, 0.1, 9)
    units, lengths = normalize(normalize(X) - centre), np.linalg.norm(X, axis=1)
    cosines = cosine_similarity(units, [units[y == k].sum(axis=0) for k in range(3)])
    longer = np.maximum.outer(lengths, [lengths[y == k].mean() for k in range(3)])
    model = (
        EmbeddingVerifier(centre, full_length).fit(X[:5], y[:5]).enroll(X[5:], y[5:])
    )
    assert_allclose(
        model.score_samples(X), cosines * np.minimum(1, longer / full_length) ** 3
    )


def test_vectors_of_another_length_are_refused():
    verifier = EmbeddingVerifier()
    with pytest.raises(ValueError, match=r"4 features.*enrolled with 3"):
        verifier.compare(verifier.prepare(np.eye(4)), verifier.prepare(np.eye(3)))


def test_vectors_equal_opencvs(pretrained, tmp_path):
    cv2, onnx = map(pytest.importorskip, ("cv2", "onnx"))
    network = onnx.load(network_file("sface"))
    del network.graph.input[1:]
    onnx.save(network, tmp_path / "sface.onnx")
    peer = cv2.FaceRecognizerSF.create(str(tmp_path / "sface.onnx"), "")
    embedder = FaceEmbedder(precision="float32")
    photos = sorted((pretrained / "faces/gt").glob("s0[1-4]/01.jpg"))
    for face in make_recipe("sface").detector.transform(photos):
        row = np.float32([0, 0, 0, 0, *np.ravel(face.landmarks), 1])
        window = peer.alignCrop(face.pixels()[..., ::-1].copy(), row)
        same_window, own_window = embedder.transform([window[..., ::-1], face])
        cosines = cosine_similarity(peer.feature(window), [same_window, own_window])[0]
        assert (cosines > [0.9999, 0.995]).all()
