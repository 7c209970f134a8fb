"""A network in 8-bit integers, against the same network in floats."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from sklearn.metrics.pairwise import paired_cosine_distances

from skface import FaceDetector, FaceEmbedder
from skface.networks import _cache, _integers
from skface.networks._runtime import start_session


def chain(slopes):
    """Return a small network with SFace's layers: dense, depthwise and 1x1."""
    rng, nodes, weights = np.random.default_rng(0), [], []

    def layer(kind, *arrays, **settings):
        names = [f"w{len(weights) + i}" for i in range(len(arrays))]
        weights.extend(map(numpy_helper.from_array, map(np.float32, arrays), names))
        given, made = f"x{len(nodes)}", f"x{len(nodes) + 1}"
        nodes.append(helper.make_node(kind, [given, *names], [made], **settings))

    def normalize(n):
        # The channels' ranges differ a hundredfold.
        gamma = np.geomspace(0.1, 10, n)
        moments = rng.normal(0, 0.1, n), rng.uniform(0.5, 2, n)
        layer("BatchNormalization", gamma, gamma / 10, *moments, epsilon=1e-3)

    layer("Sub", [127.5])
    layer("Mul", [1 / 128])
    for shape, group in [((8, 3, 3, 3), 1), ((8, 1, 3, 3), 8), ((8, 8, 1, 1), 1)]:
        pads = [shape[-1] // 2 if group > 1 else 0] * 4
        layer("Conv", rng.normal(0, 0.3, shape), group=group, pads=pads)
        normalize(8)
        layer("PRelu", np.resize(slopes, (8, 1, 1)))
    normalize(8)
    layer("Flatten")
    layer("Gemm", rng.normal(0, 0.1, (16, 8 * 6 * 6)), rng.normal(size=16), transB=1)
    normalize(16)
    graph = helper.make_graph(
        nodes,
        "chain",
        [helper.make_tensor_value_info("x0", 1, [None, 3, 8, 8])],
        [helper.make_tensor_value_info(f"x{len(nodes)}", 1, None)],
        weights,
    )
    opsets = [helper.make_opsetid("", 15)]
    return helper.make_model(graph, ir_version=8, opset_imports=opsets)


def in_integers(network, pixels):
    names = _integers.activations(network.graph)
    tensors = ReferenceEvaluator(network).run(names, {"x0": pixels})
    ranges = [np.c_[t.min(axis=(0, 2, 3)), t.max(axis=(0, 2, 3))] for t in tensors]
    return _integers.to_integers(network, np.vstack(ranges))


PIXELS = np.random.default_rng(1).integers(256, size=(20, 3, 8, 8)).astype("f4")


@pytest.mark.parametrize("slopes", [[0.25], [-0.6, 0.1], [0, 1], [2.5, 0.3, 1.2]])
def test_integers_give_the_reference_vectors(slopes):
    network = chain(slopes)
    (expected,) = ReferenceEvaluator(network).run(None, {"x0": PIXELS})
    session = start_session(in_integers(network, PIXELS).SerializeToString())
    (found,) = session.run(None, {"x0": PIXELS})
    assert np.all(np.std(found - expected, axis=0) < 0.15 * np.std(expected, axis=0))


def test_no_sum_of_two_products_saturates_on_avx2():
    graph = in_integers(chain([0.25]), PIXELS).graph
    constants = {w.name: numpy_helper.to_array(w) for w in graph.initializer}
    dense = [n.input[1] for n in graph.node if n.op_type == "MatMulInteger"]
    dense += [
        n.input[3]
        for n in graph.node
        if n.op_type == "QLinearConv" and helper.get_node_attr_value(n, "group") == 1
    ]
    assert len(dense) == 3
    assert all(2 * 255 * int(abs(constants[name]).max()) < 2**15 for name in dense)


def test_sface_in_integers_is_close_to_floats(pretrained):
    photos = sorted(pretrained.glob("faces/gt/*/01.jpg"))[:12]
    faces = [FaceDetector().detect(photo)[0] for photo in photos]
    vectors = FaceEmbedder().transform(faces)
    floats = FaceEmbedder(precision="float32").transform(faces)
    distances = paired_cosine_distances(vectors, floats)
    assert 1e-4 < distances.min() < distances.max() < 0.02
    assert np.array_equal(FaceEmbedder().transform(faces[5:6]), vectors[5:6])


def test_an_unknown_precision_is_named(faces):
    with pytest.raises(ValueError, match=r"precision.*int8"):
        FaceEmbedder(precision="half").transform(faces[0][:1])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def test_a_network_is_rewritten_once_unless_its_copy_is_damaged(folder):
    assert _cache.cached("a", lambda: b"first") == b"first"
    assert _cache.cached("a", lambda: b"second") == b"first"
    (copy,) = folder.glob("*/*")
    assert _cache.cached("b", lambda: b"other") == b"other"
    copy.write_bytes(copy.read_bytes()[:-1])
    assert _cache.cached("a", lambda: b"third") == b"third"
    assert _cache.cached("a", lambda: b"fourth") == b"third"


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("a file where the folder should be")
    assert _cache.cached("a", lambda: b"made") == b"made"


@given(st.integers(0, 99))
def test_rounded_weights_keep_their_sums(seed):
    weights = np.random.default_rng(seed).normal(size=(4, 3, 3, 3))
    levels, steps = _integers._rounded(weights, 63)
    errors = (levels - weights / steps[:, None, None, None]).reshape(4, -1)
    assert abs(errors).max() < 1
    assert abs(errors.sum(axis=1)).max() < 0.501
