import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skface
from skface import EyeLocator, EyeRefiner, Face, WindowExtension
from skface.datasets import load_folder, load_images, load_protocol, make_faces
from skface.detection import find_faces

from .test_eyes import errors


def eyes(faces):
    return np.array([(face.right_eye, face.left_eye) for face in faces])


@pytest.fixture(scope="module")
def refiner(faces):
    return EyeRefiner(random_state=0).fit(faces[0])


@pytest.fixture(scope="module")
def truth():
    return make_faces(10, 2, random_state=5)[0]


@pytest.fixture(scope="module")
def misplaced(truth):
    """The left eye is on the eyebrow."""
    points = eyes(truth)
    points[:, 1, 1] -= 0.2 * (points[:, 1, 0] - points[:, 0, 0])
    return [Face(face.image, *pair) for face, pair in zip(truth, points, strict=True)]


def test_wrong_eyes_move_back_and_right_ones_stay(refiner, truth, misplaced):
    assert errors(refiner.transform(misplaced), truth).mean() < 0.05
    assert np.median(errors(refiner.transform(truth), truth)) < 0.005
    tolerant = copy.copy(refiner).set_params(tolerance=5)
    assert errors(tolerant.transform(misplaced), misplaced).max() < 0.001


def test_a_face_is_corrected_by_itself(refiner, misplaced):
    together = eyes(refiner.transform(misplaced))
    assert_allclose(eyes(refiner.transform(misplaced[3:4]))[0], together[3], atol=1e-3)
    windows = list(WindowExtension(1, 0).extend(misplaced[:2]))
    moved = refiner.transform(windows)
    assert_allclose(eyes(moved), together[:2].repeat(18, axis=0), atol=1e-3)
    assert [face.shift for face in moved] == [face.shift for face in windows]


def test_eyes_stay_inside_the_image(refiner):
    rng = np.random.default_rng(0)
    X = [Face(rng.random((30, 30)), (0, 0), (29, 0)) for _ in range(8)]
    points = eyes(refiner.transform(X))
    assert ((points >= 0) & (points < 30)).all()


def test_too_few_faces_teach_nothing(truth, misplaced):
    moved = EyeRefiner().fit(truth).transform(misplaced)
    assert_array_equal(eyes(moved), eyes(misplaced))


def test_saving(refiner, misplaced, tmp_path):
    skface.save(refiner, tmp_path / "model")
    assert_array_equal(
        eyes(skface.load(tmp_path / "model").transform(misplaced)),
        eyes(refiner.transform(misplaced)),
    )


def test_bad_input(refiner, truth):
    with pytest.raises(ValueError, match=r"wall.*EyeLocator"):
        refiner.transform([Face(np.zeros((9, 9)), name="wall")])
    with pytest.raises(ValueError, match="tolerance"):
        EyeRefiner(0).fit(truth)


def test_it_learns_from_located_eyes_for_another_camera(shared):
    def located(faces):
        return EyeLocator().transform([face.without_eyes() for face in faces])

    train = load_protocol(shared / "faces/protocols/muct.csv").train[0][::3]
    truth = load_images(shared / "faces/bioid")
    X = located(truth)
    refined = EyeRefiner(random_state=0).fit(located(train)).transform(X)
    assert errors(refined, truth).max() < 0.15 < errors(X, truth).max()


def test_it_does_not_zoom_out_of_tight_crops(shared):
    heads, crops = (
        find_faces(EyeLocator(), load_folder(shared / "faces" / name)[0][:120:3])
        for name in ("orl", "yaleb")
    )
    before = crops[0][crops[1]]
    after = EyeRefiner(random_state=0).fit(heads[0][heads[1]]).transform(before)
    assert (
        max(b.place[1] / a.place[1] for a, b in zip(before, after, strict=True)) < 1.2
    )
