import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from skface import Protocol
from skface.datasets import (
    _xm2vts,
    fetch_orl,
    load_folder,
    load_people,
    load_protocol,
    load_xm2vts,
    make_faces,
    make_protocol,
)
from skface.experiments import load_data

CLEAN = """path,subject,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y
a/0.png,007,train,10.5,20,40,20
a/1.png,007,evaluation,10.5,20,40,20
a/2.png,007,test,10.5,20,40,20
b/3.png,7,evaluation,10.5,20,40,20
b/4.png,NA,test,10.5,20,40,20
"""


@pytest.fixture
def root(tmp_path, faces, write_people):
    return write_people(tmp_path / "data", faces[0][:5], list("aaabb"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ")
        .replace("train", "Train")
        .replace("right_eye", "Right Eye"),
        "My protocol,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("/", "\\"),
    ],
)
def test_protocol_files_as_people_save_them(root, text):
    (root / "p.csv").write_bytes(text.encode())
    protocol = load_protocol(root / "p.csv")
    assert protocol.subjects.tolist() == ["007", "007", "007", "7", "NA"]
    assert protocol.development[1].tolist() == ["007", "007", None]
    assert [fold.tolist() for fold in next(protocol.cv.split())] == [[0], [1, 2]]
    with pytest.raises(ValueError, match=r"3 samples of protocol\.development.* has 5"):
        next(protocol.cv.split(protocol.X))
    assert protocol.test[0][1].image.samefile(root / "b/4.png")
    assert protocol.test[0][1].right_eye == (10.5, 20)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a/1.png", "a/9.png", r"line 3.*9\.png: no such"),
        ("a/1.png", "b/../a/0.png", "same image is in two splits"),
        ("007,evaluation", "007,dev", "line 3: split must be"),
        ("007,evaluation", "007,train", "evaluation split has no genuine"),
        ("NA,test", "NA,evaluation", "test split has no impostor"),
        ("7,evaluation,10.5", "7,evaluation,50", "line 3.*swapped"),
        ("7,evaluation,10.5", "7,evaluation,", "line 3: right_eye_x is empty"),
        ("NA,test,10.5", 'NA,test,"1,050"', "line 6.*thousands or decimals"),
        (",7,", ",na,", "line 6.*letter case"),
        ("subject", "who", "no header row with the columns path, subject, split"),
    ],
)
def test_bad_protocol_files(root, old, new, cause):
    (root / "p.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises((ValueError, FileNotFoundError), match=f"p.csv.*{cause}"):
        load_protocol(root / "p.csv")


def test_extra_columns_travel_with_their_samples(root):
    cells = ["Age Group,note,note", "old", "old", "", "young ", "07"]
    lines = map(",".join, zip(CLEAN.split(), cells, strict=True))
    (root / "p.csv").write_text("\n".join(lines))
    attributes = load_protocol(root / "p.csv").with_samples(np.eye(5)).attributes
    assert list(attributes) == ["age_group"]
    assert attributes["age_group"].tolist() == ["old", "old", "", "young", "07"]


def test_one_person_has_one_name():
    X, composed, decomposed = np.eye(12), "Zoë", "Zoe\N{COMBINING DIAERESIS}\u200b"
    protocol = make_protocol(X, [composed, decomposed, "Ada", "Ada "] * 3)
    assert set(protocol.subjects) == {"Zoë", "Ada"}
    with pytest.raises(ValueError, match="letter case"):
        Protocol(X, ["Ada", "ada"] * 6, protocol.splits)


def test_a_copy_in_another_split_is_caught(root):
    shutil.copy(root / "a/0.png", root / "a/2.png")
    with pytest.raises(ValueError, match="two splits"):
        Protocol(
            *load_folder(root), ["train", "evaluation", "test", "evaluation", "test"]
        )
    with pytest.raises(ValueError, match="sample 0 in train and sample 4 in test"):
        Protocol(
            np.eye(5)[[0, 1, 2, 3, 0]],
            list("aabca"),
            ["train", "evaluation", "evaluation", "test", "test"],
        )


def test_folders_with_stray_files(root):
    for name in (".DS_Store", "a/Thumbs.db", "a/._0.png"):
        (root / name).write_bytes(bytes(20))
    for name in ("README", "a/notes.txt"):
        (root / name).write_text("Photos")
    (root / "a/1.png").rename(root / "a/10.JPG")
    (root / "b/3.png").rename(root / "b/3")
    (root / "b/5.heic").write_bytes(bytes(20))
    (root / "b").rename(root / "Zoe\N{COMBINING DIAERESIS} B")
    X, y = load_folder(root)
    assert [face.image.name for face in X] == [
        "3",
        "4.png",
        "5.heic",
        "0.png",
        "2.png",
        "10.JPG",
    ]
    assert y.tolist() == ["Zoë B"] * 3 + ["a"] * 3


def test_nothing_in_a_folder_is_silently_dropped(root):
    (root / "c").mkdir()
    with pytest.raises(ValueError, match="no photo: c"):
        load_folder(root)
    (root / "a/0.png").rename(root / "0.png")
    with pytest.raises(ValueError, match=r"in none: 0\.png"):
        load_folder(root)


def test_load_people(root):
    assert load_people([root, root / "b"])[1].tolist() == list("aaabbbb")
    assert load_people([root / "a/0.png", root / "b"], "Ada")[1].tolist() == ["Ada"] * 3
    with pytest.raises(ValueError, match="name="):
        load_people([root / "a/0.png"])


def test_make_protocol_is_seeded_and_keeps_impostors_apart():
    y = np.repeat(range(30), [1, 2] + [7] * 28)
    X = np.random.default_rng(0).random((len(y), 3))
    protocol = make_protocol(X, y)
    people = [
        set(protocol.subjects[protocol.splits == s])
        for s in ("train", "evaluation", "test")
    ]
    assert people[1] & people[2] == people[0]
    assert [len(group) for group in people] == [20, 24, 26]
    assert_array_equal(protocol.splits, make_protocol(X, y).splits)
    assert (protocol.splits != make_protocol(X, y, random_state=1).splits).any()


def test_a_random_split_leaves_out_duplicates(root, faces):
    X, y = faces
    Image.open(root / "a/1.png").save(root / "copy.bmp")
    with pytest.warns(UserWarning, match=r"1 of 73 samples.*copy\.bmp"):
        protocol = make_protocol(
            [*X, root / "copy.bmp"], [*y, y[1]], attributes={"row": range(73)}
        )
    assert protocol.duplicates == (str(root / "copy.bmp"),)
    assert_array_equal(protocol.splits, make_protocol(X, y).splits)
    assert protocol.attributes["row"].tolist() == list(map(str, range(72)))
    with pytest.warns(UserWarning, match="2 of 73"):
        protocol = make_protocol([*X, X[0]], [*y, y[-1]])
    assert X[0].name not in [face.name for face in protocol.X]


def test_make_faces_is_seeded_and_knows_its_eyes(faces):
    assert_array_equal(
        make_faces(12, 6, random_state=0)[0][-1].image, faces[0][-1].image
    )
    pupils = [
        f.image[round(y), round(x)]
        for f in faces[0]
        for x, y in (f.right_eye, f.left_eye)
    ]
    assert (
        np.percentile(pupils, 95)
        < np.median([face.image[56, 46] for face in faces[0]]) * 0.7
    )


def test_fetch_orl_checks_and_caches(root, tmp_path):
    for path in list(root.rglob("*.png")):
        path.rename(path.with_suffix(".pgm"))
    archive = tmp_path / shutil.make_archive(tmp_path / "faces", "zip", root)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = partial(
            fetch_orl,
            data_home=tmp_path / "cache",
            url=f"http://127.0.0.1:{server.server_port}/faces.zip",
        )
        try:
            with pytest.raises(OSError, match="does not match"):
                fetch()
            assert fetch(sha256=digest)[1].tolist() == list("aaabb")
        finally:
            server.shutdown()
    assert len(fetch(sha256=digest)[0]) == 5


def test_xm2vts(tmp_path, cli):
    people = (
        _xm2vts._CLIENTS + _xm2vts._EVALUATION_IMPOSTORS + _xm2vts._TEST_IMPOSTORS
    ).split()
    rng = np.random.default_rng(0)
    for person in people:
        (tmp_path / person).mkdir()
        for session, shot in np.ndindex(4, 2):
            path = tmp_path / person / f"{person}_{session + 1}_{shot + 1}.ppm"
            path.write_bytes(b"P6 8 8 255 " + rng.bytes(192))
            path.with_suffix(".pos").write_text("2 3 6 3\n")
    for configuration, shots, n_genuine in [
        ("I", "1_1 2_1 3_1", 600),
        ("II", "1_1 1_2 2_1 2_2", 400),
    ]:
        protocol = load_xm2vts(tmp_path, configuration)
        assert {face.image.stem[4:] for face in protocol.train[0]} == set(shots.split())
        strangers = [
            list(split[1]).count(None) for split in (protocol.evaluation, protocol.test)
        ]
        assert [200 * n for n in strangers] == [40_000, 112_000]
        assert [len(protocol.evaluation[1]) - 200, len(protocol.test[1]) - 560] == [
            n_genuine,
            400,
        ]
    assert load_data(str(tmp_path)).kind == "xm2vts"
    result = json.loads(cli("evaluate", tmp_path, "--recipe", "gmm-40x32", "--json")[1])
    assert (result["eyes"], result["test"]["n_impostor"]) == ("given", 112_000)
    # Surrey's lists, with either eye first.
    lines = [f"{path.stem} 7 4 1 3" for path in sorted(tmp_path.glob("*/*.ppm"))]
    (tmp_path / "xm_c1_tr_kj.dat").write_text("\n".join(lines[1:]))
    with pytest.raises(ValueError, match="lack 000_1_1"):
        load_xm2vts(tmp_path)
    (tmp_path / "xm_c1_ie_kj.dat").write_text("000_1_1 1 3 7 4\n")
    eyes = {(face.right_eye, face.left_eye) for face in load_xm2vts(tmp_path).X}
    assert eyes == {((1, 3), (7, 4))}
    (tmp_path / "342/342_2_1.ppm").unlink()
    with pytest.raises(FileNotFoundError, match="342_2_1"):
        load_xm2vts(tmp_path)


def test_an_eye_outside_its_photo_is_refused_on_loading(root):
    (root / "p.csv").write_text(CLEAN.replace("10.5", "-10.5"))
    with pytest.raises(ValueError, match=r"\.png: the eye at \(-10.5, 20\) is outside"):
        load_protocol(root / "p.csv")
