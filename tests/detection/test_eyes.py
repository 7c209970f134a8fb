import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.datasets import load_sample_images

from skface import EyeLocator, Face
from skface.datasets import load_images, load_protocol
from skface.detection import _locator


def errors(located, truth):
    found, true = (
        np.array(
            [
                (f.right_eye, f.left_eye) if f.has_eyes else np.zeros((2, 2))
                for f in faces
            ]
        )
        for faces in (located, truth)
    )
    distance = np.linalg.norm(true[:, 0] - true[:, 1], axis=1)
    return np.linalg.norm(found - true, axis=2).max(axis=1) / distance


def test_no_face_is_named_and_given_eyes_are_kept(faces):
    X = [faces[0][0], Face(np.zeros((90, 90)), name="wall"), np.zeros((1, 3000))]
    located, found = EyeLocator().locate(X)
    assert found.tolist() == [True, False, False]
    assert vars(located[0]) == vars(X[0])
    with pytest.raises(ValueError, match=r"wall, sample 2.*detector"):
        EyeLocator().fit_transform(X)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    monkeypatch.setattr(_locator, "_idle", [])
    with pytest.raises(ImportError, match="pip install"):
        EyeLocator().transform([np.zeros((9, 9))])


@pytest.mark.parametrize("name", ["bioid", "muct"])
def test_accuracy(shared, name):
    if name == "bioid":
        truth = load_images(shared / "faces/bioid")
    else:
        truth = load_protocol(shared / "faces/protocols/muct.csv").test[0]
    X = [face.without_eyes() for face in truth]
    located = EyeLocator().locate(X)[0]
    assert np.mean(errors(located, truth) <= 0.10) >= 0.92
    assert np.mean(errors(located, truth) <= 0.25) >= 0.98
    other = pickle.loads(pickle.dumps(clone(EyeLocator()).set_params(n_jobs=1)))
    assert other.transform(X[3:4])[0].left_eye == located[3].left_eye


def test_the_largest_face_in_a_large_photo(shared):
    face = load_images(shared / "faces/bioid")[0]
    image, photo = Image.open(face.image), Image.new("L", (4000, 3000), 90)
    photo.paste(image.resize((384 * 4, 286 * 4)), (0, 0))
    photo.paste(image.resize((384 * 6, 286 * 6)), (1600, 1000))
    eyes = np.array([face.right_eye, face.left_eye]) * 6 + (1600, 1000)
    located = EyeLocator().transform([np.asarray(photo)])
    assert errors(located, [Face("photo", *eyes)]) < 0.1


@pytest.mark.parametrize("degrees", [-30, 30])
def test_a_tilted_face(shared, degrees):
    face = load_images(shared / "faces/bioid")[0]
    tilted = Image.open(face.image).rotate(
        degrees, Image.BICUBIC, center=face.right_eye
    )
    turned = (complex(*face.left_eye) - complex(*face.right_eye)) / np.exp(
        1j * np.radians(degrees)
    )
    truth = Face(
        "photo", face.right_eye, np.add(face.right_eye, (turned.real, turned.imag))
    )
    assert errors(EyeLocator().transform([np.asarray(tilted)]), [truth]) < 0.15


def test_a_tilted_subject_wins_over_a_smaller_upright_bystander(shared):
    subject, bystander = (
        Image.open(f.image) for f in load_images(shared / "faces/bioid")[0:20:10]
    )
    for degrees in -25, 25:
        photo = Image.new("L", (900, 429), 90)
        photo.paste(subject.resize((576, 429)).rotate(degrees, Image.BICUBIC))
        photo.paste(bystander, (530, 50))
        first, *others = EyeLocator().detect(photo)
        assert first.left_eye[0] < 500 < others[0].right_eye[0]


def test_tight_crops(shared):
    truth = []
    for face in load_images(shared / "faces/bioid")[::4]:
        right, left = face.complex_eyes
        side = round(1.9 * abs(left - right))
        corner = np.round((right + left) / 2 - side * (0.5 + 0.3j))
        x, y = int(corner.real), int(corner.imag)
        eyes = (face.complex_eyes - corner).view(float).reshape(2, 2)
        truth.append(
            Face(Image.open(face.image).crop((x, y, x + side, y + side)), *eyes)
        )
    located = EyeLocator().locate([face.without_eyes() for face in truth])[0]
    assert np.mean(errors(located, truth) < 0.25) >= 0.93


def test_cascades_load_from_a_path_with_accents_or_say_what_to_do(
    monkeypatch, tmp_path
):
    cv2 = pytest.importorskip("cv2")
    data = tmp_path / "Zoë/data"
    data.mkdir(parents=True)
    source = Path(cv2.__file__).parent / "data"
    monkeypatch.setattr(cv2, "__file__", str(data.with_name("__init__.py")))
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    monkeypatch.setattr(_locator, "_idle", [])
    with pytest.raises(ImportError, match=r"no usable haarcascade.*pip uninstall"):
        EyeLocator().detect(np.zeros((9, 9)))
    for file in source.glob("*[2s].xml"):
        shutil.copy(file, data)
    n_threads = cv2.getNumThreads()
    assert EyeLocator().detect(np.zeros((9, 9))) == []
    assert cv2.getNumThreads() == n_threads


def test_turned_faces_behind_glasses_are_found(shared):
    X = load_protocol(shared / "faces/protocols/muct.csv").train[0]
    turned = [face.without_eyes() for face in X if face.image.name[5] == "c"]
    assert len(turned) > 100
    assert EyeLocator().locate(turned)[1].all()


def test_scenes_without_a_face():
    scenes = load_sample_images().images
    X = [np.rot90(scene, turn) for scene in scenes for turn in range(4)]
    assert not EyeLocator().locate(X)[1].any()
