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
