import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image

from skface.datasets import PairProtocol, _pair_files, fetch_lfw, load_pairs

LFW = "2\t1\nAl\t1\t2\nAl\t1\tBo\t1\nCy\t1\t2\nCy\t2\tDi\t1\n"
CSV = (
    "path_a,path_b,same,fold,Light\n"
    "Al/Al_0001.jpg,Al/Al_0002.jpg,1,a,dim\nAl/Al_0001.jpg,Bo/Bo_0001.jpg,0,a,dim\n"
    "Cy/Cy_0001.jpg,Cy/Cy_0002.jpg,1,b,\nCy/Cy_0002.jpg,Di/Di_0001.jpg,0,b,sun\n"
)


@pytest.fixture
def root(tmp_path):
    for i, name in enumerate(["Al", "Bo", "Cy", "Di"]):
        (tmp_path / "lfw" / name).mkdir(parents=True)
        for n in (1, 2):
            image = Image.new("L", (8, 8), 40 * i + 20 * n)
            image.save(tmp_path / f"lfw/{name}/{name}_000{n}.jpg")
    return tmp_path / "lfw"


def read(path, text):
    path.write_bytes(text.encode())
    return load_pairs(path)


@pytest.mark.parametrize(
    "text",
    [
        LFW,
        "\ufeff" + LFW.replace("\t", "  ").replace("\n", " \r\n\r\n"),
        CSV,
        "Pairs\n"
        + CSV.replace(",1,", ",TRUE,").replace(",0,", ",no,").replace(",", ";"),
        CSV.replace(",1,", ",1e+00,").replace(",a,", ",9,").replace(",b,", ",10,"),
        CSV.replace("/", "\\"),
    ],
)
def test_formats(root, text):
    pairs = read(root / "pairs.txt", text)
    assert pairs.pairs.tolist() == [[0, 1], [0, 2], [3, 4], [4, 5]]
    assert pairs.same.tolist() == [True, False, True, False]
    assert pairs.folds.tolist() == [0, 0, 1, 1]
    assert pairs.subjects.tolist() == ["Al", "Al", "Bo", "Cy", "Cy", "Di"]
    assert pairs.X[2].image == root / "Bo/Bo_0001.jpg"
    assert pairs.which_face == (None if "path_a" in text else "central")
    assert ("light" in pairs.attributes) == ("path_a" in text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LFW.replace("Di", "Ed"), "line 5: .*Ed_0001.jpg: no such image"),
        (LFW.replace("Cy\t1\t2", "Cy\t1"), "line 4: a pair is"),
        (LFW.replace("Cy\t1\t2\n", ""), "promises 2 times 1"),
        (LFW.replace("Bo", "Al"), "Pair 2 is of Al and Al"),
        (CSV.replace("0,b", "2,b"), "line 5: same is '2'"),
        (CSV.replace("1,b", "1,"), "line 4: fold is empty"),
        (CSV.replace(",b,", ",a,"), "two folds or more"),
        (CSV.replace(",0,", ",1,"), "and pairs of two"),
        (CSV.replace("same", "label"), "no header row"),
    ],
)
def test_a_bad_file_is_named(root, text, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=f"pairs.txt.*{cause}"):
        read(root / "pairs.txt", text)


def test_without_names_copies_and_links_tell_who_is_one_person(root):
    files = sorted(root.glob("*/*.jpg"))
    copy = shutil.copy(files[1], root / "copy.jpg")
    pairs = [(files[0], files[1]), (copy, files[2]), (files[0], files[3])]
    protocol = PairProtocol(pairs, [1, 1, 0], [0, 1, 1])
    assert protocol.subjects.tolist() == ["person 1"] * 3 + ["person 2"]


def test_scikit_learns_arrays_keep_lfws_folds():
    arrays = np.random.default_rng(0).random((40, 2, 6, 5), dtype=np.float32)
    pairs = PairProtocol(arrays, np.tile([1, 1, 0, 0], 10))
    assert pairs.folds.tolist() == np.arange(10).repeat(4).tolist()
    assert np.array_equal(pairs.X[pairs.pairs], arrays)


def test_lfw_is_downloaded_once_and_checked(root, tmp_path, monkeypatch):
    served = tmp_path / "served"
    shutil.make_archive(served / "lfw", "gztar", tmp_path, "lfw")
    (served / "pairs.txt").write_text(LFW)
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def source(name, content=None):
        digest = hashlib.sha256(content or (served / name).read_bytes()).hexdigest()
        return f"http://127.0.0.1:{server.server_port}/{name}", digest

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SKFACE_DATA", str(tmp_path / "home"))
    monkeypatch.chdir(served)
    monkeypatch.setattr(_pair_files, "LFW_IMAGES", source("lfw.tar.gz"))
    with server:
        monkeypatch.setattr(_pair_files, "LFW_PAIRS", source("pairs.txt", b"other"))
        with pytest.raises(OSError, match=r"put pairs\.txt and the people's folders"):
            fetch_lfw()
        monkeypatch.setattr(_pair_files, "LFW_PAIRS", source("pairs.txt"))
        assert len(fetch_lfw().X) == 6
        server.shutdown()
    assert len(load_pairs("lfw").X) == 6


def test_lfw(shared):
    pairs = load_pairs(shared / "faces/lfw/pairs.txt")
    assert (len(pairs.pairs), len(set(pairs.subjects)), pairs.n_folds) == (
        6000,
        4281,
        10,
    )
