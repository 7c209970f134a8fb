"""The plumbing, on tiny graphs and a local server: no pretrained weights."""

import hashlib
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from sklearn.exceptions import NotFittedError

import skface
from skface import Face, FaceDetector, FaceEmbedder, WindowExtension
from skface.networks import NETWORKS, Network, checksum, load_session, network_file
from skface.testing import check_transformer

POINTS = [
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
]


def write_graph(path, nodes, weights, side, outputs):
    """As the SFace file does, it lists its weights as inputs."""
    weights = {
        k: np.asarray(v, "i8" if "shape" in k else "f4") for k, v in weights.items()
    }
    inputs = [helper.make_tensor_value_info("x", 1, [1, 3, side, side])]
    inputs += [
        helper.make_tensor_value_info(k, 1, v.shape)
        for k, v in weights.items()
        if "shape" not in k
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        inputs,
        [helper.make_tensor_value_info(name, 1, None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


def write_embedder(path, seed=0, side=112):
    rng = np.random.default_rng(seed)
    nodes = [
        helper.make_node("Conv", ["x", "kernel"], ["a"], strides=[14, 14]),
        helper.make_node("PRelu", ["a", "slopes"], ["b"]),
        helper.make_node("Flatten", ["b"], ["y"]),
    ]
    weights = {
        "kernel": rng.normal(0, 0.1, (4, 3, 14, 14)),
        "slopes": np.reshape([-0.5, 0, 0.3, 1.7], (4, 1, 1)),
    }
    return write_graph(path, nodes, weights, side, ["y"])


@pytest.fixture
def network(tmp_path):
    return write_embedder(tmp_path / "tiny.onnx")


@pytest.mark.parametrize(
    ("scaling", "numbers"), [("auto", (127.5, 127.5)), ((0, 255), (0, 255))]
)
def test_own_network_equals_the_reference(network, scaling, numbers):
    window = np.random.default_rng(0).integers(256, size=(112, 112, 3), dtype=np.uint8)
    x = (window.transpose(2, 0, 1)[None].astype("f4") - numbers[0]) / numbers[1]
    (expected,) = ReferenceEvaluator(onnx.load(network)).run(None, {"x": x})
    for providers in (None, ["CPUExecutionProvider"]):
        embedder = FaceEmbedder(network, scaling=scaling, providers=providers)
        assert_allclose(embedder.transform([window]), expected, atol=1e-4)


@pytest.mark.parametrize(("zoom", "turns"), [(1, 1), (3, 0), (8, 2)])
def test_landmarks_align_a_moved_face(network, zoom, turns):
    rows, columns = np.mgrid[:112, :112]
    waves = np.sin(np.dstack([rows, columns, rows + columns]) / 5)
    window = (128 + 100 * waves).astype(np.uint8)
    photo = np.pad(window, [(16, 16), (16, 16), (0, 0)], "edge")
    photo = np.rot90(photo.repeat(zoom, 0).repeat(zoom, 1), turns)
    points = (
        (np.array(POINTS).view(complex).ravel() - (55.5 + 55.5j)) * zoom / 1j**turns
    )
    points += (len(photo) - 1) / 2 * (1 + 1j)
    face = Face(photo, landmarks=points.view(float).reshape(5, 2))
    found, expected = FaceEmbedder(network).transform([face, window])
    shifted = FaceEmbedder(network).transform([np.roll(window, 1, axis=0)])
    assert np.std(found - expected) < 0.2 * np.std(shifted - expected)


def test_the_embedder_is_a_sound_transformer_with_variants(network, faces):
    check_transformer(FaceEmbedder(network))
    vectors = FaceEmbedder(network).transform(
        list(WindowExtension(1, 1).extend(faces[0][:1]))
    )
    assert len(np.unique(vectors, axis=0)) == 54


def test_own_network_has_no_curve_and_is_saved_by_checksum(network, protocol, tmp_path):
    model = skface.make_recipe("sface").set_params(
        features__model=network, detector=None
    )
    X = protocol.test[0]
    assert_allclose(model.score_pairs(X[:3], X[:3]), 1, atol=1e-5)
    with pytest.raises(NotFittedError, match="calibrate"):
        model.fit(*protocol.train).identify(X)
    skface.save(model.calibrate(*protocol.evaluation), tmp_path / "model")
    assert_allclose(
        skface.load(tmp_path / "model").score_samples(X), model.score_samples(X)
    )
    kernel = onnx.load(network).graph.initializer[0].raw_data
    assert kernel not in (tmp_path / "model").read_bytes()
    write_embedder(network, seed=1)
    with pytest.raises(ValueError, match="not the network that this model was made"):
        skface.load(tmp_path / "model").score_samples(X)


def changed(path, change):
    network = onnx.load(path)
    change(network.graph)
    onnx.save(network, other := path.with_stem("changed"))
    return other


def put_first(graph, *nodes):
    """Let the input pass through these nodes, of which the last gives "z"."""
    graph.node[0].input[0] = "z"
    for node in reversed(nodes):
        graph.node.insert(0, node)


def in_float16(graph):
    graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT16
    put_first(graph, helper.make_node("Cast", ["x"], ["z"], to=1))


def in_fours(graph):
    graph.input[0].type.tensor_type.shape.dim[0].dim_value = 4


def scaling_itself(graph):
    graph.initializer.append(numpy_helper.from_array(np.float32(127.5), "half"))
    less = helper.make_node("Sub", ["x", "half"], ["less"])
    put_first(graph, less, helper.make_node("Div", ["less", "half"], ["z"]))


def in_bgr(graph):
    kernel = numpy_helper.to_array(graph.initializer[0])[:, ::-1]
    graph.initializer[0].CopyFrom(numpy_helper.from_array(kernel, "kernel"))


@pytest.mark.parametrize("change", [in_float16, in_fours, scaling_itself, in_bgr])
def test_each_input_convention_gives_the_same_vectors(network, change):
    X = list(np.random.default_rng(0).integers(256, size=(5, 112, 112, 3), dtype="u1"))
    channels = "bgr" if change is in_bgr else "rgb"
    embedder = FaceEmbedder(changed(network, change), channels=channels)
    assert_allclose(
        embedder.transform(X), FaceEmbedder(network).transform(X), atol=0.01
    )


def test_the_checksum_covers_weights_in_another_file(tmp_path):
    checksums = set()
    for seed in range(2):
        (folder := tmp_path / str(seed)).mkdir()
        path = write_embedder(folder / "net.onnx", seed)
        options = {"save_as_external_data": True, "location": "w", "size_threshold": 0}
        onnx.save(onnx.load(path), path, **options)
        checksums.add(checksum(path))
    assert path.read_bytes() == (tmp_path / "0/net.onnx").read_bytes()
    assert len(checksums) == 2


def test_own_network_gets_a_curve_from_a_background(network, tmp_path):
    X = np.random.default_rng(0).integers(256, size=(320, 112, 112, 3), dtype="u1")
    five = [Face(image, landmarks=POINTS) for image in X]
    model = skface.make_recipe("sface").set_params(features__model=network)
    skface.save(model.fit_background(five[:240]), saved := tmp_path / "model")
    assert skface.compare(five[-1], five[-1], recipe=saved)
    gallery = skface.Gallery(tmp_path / "gallery")
    assert gallery.enroll(five[-1:], ["Ada"], saved, eyes="auto").far == 0.01
    assert sum(map(bool, gallery.identify(five[240:-1]))) <= 2
    labels = skface.FaceClusterer(recipe=saved).fit_predict(five[-5:] * 2)
    assert labels[:5].tolist() == labels[5:].tolist()
    assert len(set(labels)) == 5


def test_files_that_are_no_such_network(tmp_path, faces):
    (tmp_path / "text.onnx").write_text("version https://git-lfs")
    for path, cause in [
        (tmp_path / "text.onnx", r"text\.onnx: cannot load"),
        (write_embedder(tmp_path / "big.onnx", side=224), r"big\.onnx takes.*224"),
        (tmp_path / "none.onnx", "neither a file nor"),
    ]:
        with pytest.raises((ValueError, FileNotFoundError), match=cause):
            FaceEmbedder(path).transform(faces[0][:1])


def test_the_detector_reads_yunets_outputs(tmp_path):
    """This network sees a face, 64 wide, in each 8x8 cell that is white."""
    five = np.array([-2, -1, 2, -1, 0, 1, -1, 2, 1, 2])
    biases = {
        "cls": [0],
        "obj": [1],
        "bbox": [0.5, 0.5, np.log(8), np.log(10)],
        "kps": five,
    }
    nodes, weights, outputs = [], {}, []
    for stride in 8, 16, 32:
        for kind, bias in biases.items():
            name, n = f"{kind}_{stride}", len(bias)
            gain = (kind == "cls" and stride == 8) / (3 * 64 * 255)
            weights[f"w{name}"] = np.full((n, 3, stride, stride), gain)
            weights[f"b{name}"], weights[f"shape{name}"] = bias, [1, -1, n]
            nodes += [
                helper.make_node(
                    "Conv",
                    ["x", f"w{name}", f"b{name}"],
                    [f"c{name}"],
                    strides=[stride] * 2,
                ),
                helper.make_node(
                    "Transpose", [f"c{name}"], [f"t{name}"], perm=[0, 2, 3, 1]
                ),
                helper.make_node("Reshape", [f"t{name}", f"shape{name}"], [name]),
            ]
            outputs.append(name)
    detector = FaceDetector(
        write_graph(tmp_path / "d.onnx", nodes, weights, 640, outputs)
    )
    photo = np.zeros((150, 300), np.uint8)
    photo[40:48, 200:208] = 255
    (face,) = detector.detect(photo)
    assert_allclose(face.box, (172, 4, 236, 84), atol=1e-4)
    assert_allclose(face.landmarks, (200, 40) + 8 * five.reshape(5, 2))
    assert face.confidence == pytest.approx(1, abs=1e-4)
    assert detector.detect(photo * 0) == []


@pytest.fixture
def server(network, monkeypatch, tmp_path):
    """Publish the tiny network as "sface", and count the requests."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *args):
            requests.append(self.path)

        def do_GET(self):
            if (busy := tmp_path / "busy").exists():
                busy.unlink()
                return self.send_error(503)
            return super().do_GET()

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}/tiny.onnx"
        digest = hashlib.sha256(network.read_bytes()).hexdigest()
        monkeypatch.setitem(NETWORKS, "sface", Network(url, digest))
        monkeypatch.setenv("SKFACE_DATA", str(tmp_path / "data"))
        yield requests
        http.shutdown()


def test_it_downloads_once_and_mends_a_damaged_copy(server, network, tmp_path):
    path = network_file("sface")
    assert path == network_file("sface") == tmp_path / "data/models/tiny.onnx"
    assert len(server) == 1
    path.write_bytes(b"half")
    assert network_file("sface").read_bytes() == network.read_bytes()


def test_a_download_outlasts_a_503_and_is_for_all_users(server, network, tmp_path):
    (tmp_path / "busy").touch()
    assert network_file("sface").stat().st_mode == network.stat().st_mode
    assert len(server) == 2


@pytest.mark.parametrize("is_offline", [False, True])
def test_the_hubs_settings_are_heeded(server, network, tmp_path, is_offline):
    url, digest, *_ = NETWORKS["sface"]
    settings = {
        "HF_ENDPOINT": url.removesuffix("/tiny.onnx"),
        "HF_HUB_OFFLINE": str(int(is_offline)),
    }
    code = (
        "from skface.networks._download import *;"
        f"download(HUB + '/tiny.onnx', {digest!r}, Path({str(tmp_path / 'copy')!r}))"
    )
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | settings, capture_output=True
    )
    assert (len(server), (tmp_path / "copy").exists()) == (not is_offline,) * 2


def test_onnx_runtime_keeps_no_telemetry(network, tmp_path):
    (home := tmp_path / "home").mkdir()
    unset = "XDG_CACHE_HOME", "ORT_DISABLE_TELEMETRY", "CI"
    env = {k: v for k, v in os.environ.items() if k not in unset} | {"HOME": str(home)}
    code = f"import skface.networks as n; n.load_session({str(network)!r})"
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert not list(home.iterdir())


def test_a_copy_put_there_by_hand_is_only_read(server, network, tmp_path):
    (tmp_path / "data/models").mkdir(parents=True)
    copy = network.rename(tmp_path / "data/models/tiny.onnx")
    before = copy.parent.stat().st_mtime_ns
    assert load_session("sface") is load_session("sface")
    assert (server, copy.parent.stat().st_mtime_ns) == ([], before)


@pytest.mark.parametrize("fault", ["changed", "gone"])
def test_a_failed_download_says_what_to_do(server, network, tmp_path, fault):
    network.unlink() if fault == "gone" else network.write_bytes(b"other")
    with pytest.raises(OSError, match=r"127\.0\.0\.1.*data.models.*supervector"):
        network_file("sface")
    assert not list((tmp_path / "data/models").iterdir())


def test_without_the_extra(tmp_path, monkeypatch):
    network = write_embedder(tmp_path / "new.onnx", seed=9)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match="pip install onnxruntime"):
        load_session(network)
