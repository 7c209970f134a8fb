import io

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from skface import Face, FaceDetector, evaluate, make_recipe
from skface.datasets import load_protocol
from skface.testing import check_transformer


@pytest.fixture
def portraits(pretrained):
    return load_protocol(pretrained / "faces/protocols/gt.csv").train[0][::14]


def tight(image, face):
    right, left = face.complex_eyes
    centre, reach = (
        (right + left) / 2 + 0.4j * abs(left - right),
        0.95 * abs(left - right),
    )
    return image.crop(
        np.array([centre - reach * (1 + 1j), centre + reach * (1 + 1j)])
        .view(float)
        .tolist()
    )


def twelve_megapixels(image, face):
    image.resize((4000, 3000)).save(file := io.BytesIO(), "JPEG")
    return file


def turned(degrees):
    return lambda image, face: image.rotate(degrees, Image.Resampling.BICUBIC, True)


@pytest.mark.parametrize(
    "change", [tight, twelve_megapixels, *map(turned, (90, 180, 270, 35, -35))]
)
def test_photos_as_they_come_are_recognised(portraits, change):
    changed = [change(Image.open(face.image), face) for face in portraits]
    assert make_recipe("sface").score_pairs(portraits, changed).min() > 0.45


def test_every_face_from_large_to_tiny(portraits):
    photo, places = Image.new("RGB", (2400, 1800), "grey"), []
    for face, (x, zoom) in zip(
        portraits, [(0, 4), (1600, 1), (2200, 0.25)], strict=False
    ):
        size = int(400 * zoom), int(300 * zoom)
        photo.paste(
            Image.open(face.image).resize(size, Image.Resampling.LANCZOS), (x, 500)
        )
        places.append(face.complex_eyes.mean() * zoom + complex(x, 500))
    found = FaceDetector().detect(photo)
    assert (
        np.abs([face.complex_eyes.mean() for face in found] - np.array(places)).max()
        < 20
    )
    assert found[2].box[2] - found[2].box[0] < 28

    given = Face(
        photo,
        *(
            np.add(eye, (1600, 500))
            for eye in (portraits[1].right_eye, portraits[1].left_eye)
        ),
    )
    for hint in (given, Face(photo, box=found[1].box)):
        assert FaceDetector().transform([hint])[0].landmarks == found[1].landmarks


def test_scenes_without_a_face(pretrained):
    X = [*load_sample_images().images, np.zeros((1, 3000)), np.zeros((5, 1))]
    assert not FaceDetector().locate(X)[1].any()


def test_it_is_a_sound_transformer(pretrained):
    check_transformer(FaceDetector())


def test_a_trained_recipe_can_use_it(pretrained):
    protocol = load_protocol(pretrained / "faces/protocols/orl-1.csv")
    assert evaluate(make_recipe("gmm-40x32", "yunet"), protocol).test.hter < 0.2


@pytest.mark.parametrize(("width", "turns"), [(1300, 0), (400, 1), (400, 2)])
def test_one_face_does_not_hide_the_others(pretrained, width, turns):
    photos = sorted((pretrained / "faces/gt").glob("s*/01.jpg"))
    scene = Image.new("RGB", (2400, 1400), "grey")
    for i, photo in enumerate(photos[:12]):
        scene.paste(Image.open(photo).resize((240, 180)), (i % 4 * 250, i // 4 * 300))
    other = Image.open(photos[20]).resize((width, width * 3 // 4))
    scene.paste(other.rotate(90 * turns, expand=True), (1050, 100))
    assert len(FaceDetector().detect(scene)) == 13


def test_min_size_says_how_small_a_face_to_look_for(pretrained):
    scene = Image.new("RGB", (4000, 3000), "grey")
    scene.paste(Image.open(pretrained / "faces/gt/s01/01.jpg").resize((200, 150)))
    found = [len(FaceDetector(min_size=s).detect(scene)) for s in (0.015, 0.1)]
    assert found == [1, 0]
