"""Every way to ask about two faces gives one answer."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.pipeline import make_pipeline

import skface
from skface import (
    Calibration,
    Face,
    FaceDetector,
    FaceEmbedder,
    FaceNormalizer,
    Gallery,
    PairProtocol,
    compare,
    make_recipe,
)

from .test_photos import side_by_side


def with_a_larger_bystander(path):
    scene = Image.new("RGB", (1300, 400), "grey")
    scene.paste(Image.open(path), (450, 50))
    bystander = Image.open(path.parents[1] / "s09/01.jpg").resize((460, 345))
    scene.paste(bystander, (0, 30))
    return scene


def marked(mark):
    def form(path):
        scene = side_by_side(path, path.parents[1] / "s09/01.jpg")
        return mark(scene, min(FaceDetector().detect(scene), key=lambda f: f.box))

    return form


def large(path):
    Image.open(path).resize((3200, 2400)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


FORMS = {
    "path": lambda path: path,
    "text": str,
    "bytes": lambda path: path.read_bytes(),
    "file": lambda path: io.BytesIO(path.read_bytes()),
    "PIL": lambda path: Image.open(path).copy(),
    "array": lambda path: np.asarray(Image.open(path)),
    "large JPEG": large,
    "central": with_a_larger_bystander,
    "box": marked(lambda scene, face: Face(scene, box=face.box)),
    "eyes": marked(lambda scene, face: Face(scene, face.right_eye, face.left_eye)),
    "landmarks": marked(lambda scene, face: Face(scene, landmarks=face.landmarks)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_compare_pairs_models_and_galleries_agree(gt, form, tmp_path):
    known, gallery = form(gt[0][0]), Gallery(tmp_path / "gallery")
    gallery.enroll([known], ["Ada"], eyes="auto")
    model = make_recipe("sface").fit([known], ["Ada"])
    for path, is_ada in (gt[0][9], True), (gt[1][0], False):
        probe = form(path)
        decisions = compare(probe, known), gallery.verify("Ada", probe)
        scores = [
            *(decision.score for decision in decisions),
            *(decision.score for decision in gallery.identify([probe])),
            *model.score_pairs([probe], [known]),
            *model.score_claims([probe], "Ada"),
        ]
        assert_allclose(scores, scores[0], atol=1e-4)
        assert {decision.threshold for decision in decisions} == {model.threshold_}
        assert {*map(bool, decisions), *model.verify([probe], "Ada")} == {is_ada}


def test_a_trained_gallery_and_its_model_agree(trained, people):
    X, y = people
    trained.enroll(X[12:15, :3].ravel(), y[12:15, :3].ravel())
    model, probes = trained.model, X[8:20, 3]
    assert model.identify(probes).tolist() == [d.name for d in trained.identify(probes)]
    for name in y[[8, 13], 0]:
        decisions = [trained.verify(name, probe, far=0.2) for probe in probes]
        assert model.verify(probes, name, 0.2).tolist() == [*map(bool, decisions)]
        assert_allclose(
            model.score_claims(probes, name), [d.score for d in decisions], atol=1e-4
        )


def test_two_boxes_in_one_photo_are_two_faces(gt, tmp_path):
    side_by_side(gt[0][0], gt[1][0]).save(path := tmp_path / "both.png")
    a, b = (Face(path, box=face.box) for face in FaceDetector().detect(path))
    model = make_recipe("sface")
    apart, itself = model.score_pairs([a, a], [b, a])
    assert apart < model.without_people().threshold_ < itself
    pairs = PairProtocol([(a, b), (a, a)] * 2, [0, 1] * 2, [1, 1, 2, 2])
    assert (len(pairs.X), skface.evaluate(model, pairs).accuracy) == (2, 1)

    gallery = Gallery(tmp_path / "gallery")
    gallery.enroll([a, b], ["Ada", "Bob"])
    with pytest.raises(ValueError, match="not among the photos"):
        gallery.remove("Ada", b)


def test_with_no_detector_a_box_is_the_crop(faces):
    first, second = faces[0][0].image, faces[0][6].image
    both = np.hstack([first, second])
    boxes = [Face(both, box=(x - 0.5, -0.5, x + 91.5, 111.5)) for x in (0, 92)]
    normalizer = FaceNormalizer((112, 92))
    windows = normalizer.fit_transform(boxes)
    assert_allclose(windows, normalizer.transform([first, second]), atol=1e-3)


def test_spelling_out_a_default_changes_nothing(gt):
    X, y = [gt[0][0], gt[1][0]], ["Ada", "Bob"]
    plain = make_recipe("sface").fit(X, y)
    spelt = make_recipe("sface").set_params(
        features=make_pipeline(FaceEmbedder(scaling=(0, 1))), calibration=Calibration()
    )
    assert spelt.fit(X, y).threshold_ == plain.threshold_
    assert_allclose(spelt.score_samples(gt[0][1:3]), plain.score_samples(gt[0][1:3]))


def test_a_calibrated_recipe_keeps_its_far(gt, tmp_path):
    X, y = [p[0] for p in gt[:9]], [*"abcdefghi"]
    model = make_recipe("sface").fit(X, y)
    model.calibrate([p[1] for p in gt[:18]], y + [None] * 9, far=0.05)
    summary = Gallery(tmp_path / "a").enroll(X, y, model)
    assert (summary.target_far, summary.threshold) == (0.05, model.threshold_)
    strict = make_recipe("sface").set_params(calibration=Calibration(1e-4))
    assert Gallery(tmp_path / "b").enroll(X, y, strict).target_far == 1e-4
