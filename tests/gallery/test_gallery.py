import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageFilter

import skface
from skface import CosineVerifier, Face, FaceVerifier, Gallery, MLPVerifier, make_recipe
from skface.datasets import load_folder


def far(gallery, strangers, names=None):
    names = names or gallery.summary().people
    return np.mean([gallery.verify(n, x).accepted for n in names for x in strangers])


def test_one_photo_of_one_person(tmp_path, recipe, shots):
    gallery = Gallery(tmp_path / "gallery")
    summary = gallery.enroll(shots([0])[0], ["unknown"], recipe)
    assert (summary.far, summary.far_measured, summary.frr) == (0.01, False, None)
    assert "other people" in summary.sources["far"]
    own, stranger = gallery.identify(shots([0, 1])[0])
    assert (own.name, own.status) == ("unknown", "accepted")
    assert (stranger.name, stranger.status) == (None, "unknown")
    assert own.far < 0.01 < stranger.far
    assert gallery.remove("unknown").people == {}


@pytest.mark.parametrize("at_once", [True, False])
def test_one_person_under_two_names_is_told_and_moves_no_threshold(
    tmp_path, recipe, shots, at_once
):
    gallery, (X, y) = Gallery(tmp_path / "gallery"), shots([*range(11), 0], 3)
    if not at_once:
        gallery.enroll(X[:-3], y[:-3], recipe)
    summary = gallery.enroll(X, [*y[:-3], *["robert"] * 3], recipe)
    assert summary.resembles == {"robert": "person 0000"}
    assert summary.threshold == recipe.threshold_
    X, y = shots(range(1, 11))
    assert [decision.name for decision in gallery.identify(X)] == y


def test_a_large_gallery_names_few_strangers(tmp_path, recipe, shots):
    gallery = Gallery(tmp_path / "gallery")
    gallery.enroll(*shots(range(1200)), recipe)
    strangers = shots(range(1500, 2900))[0]
    named = [np.mean([*map(bool, gallery.identify(strangers, f))]) for f in (None, 0.9)]
    assert named[0] < 0.02 < named[1]
    # From here on, the object reads only what it changes.
    for people in ([1300], [1301, 5], [1302]):
        assert gallery.enroll(*shots(people)).added == dict.fromkeys(
            shots(people)[1], 1
        )
    X, y = shots([5, 1300, 1301, 1302])
    for kept, fresh in zip(
        gallery.identify(X), Gallery(gallery.path).identify(X), strict=True
    ):
        assert replace(kept, candidates=()) == replace(fresh, candidates=())
        assert [(c.name, pytest.approx(c.score)) for c in kept.candidates] == [
            (c.name, c.score) for c in fresh.candidates
        ]
    assert [decision.name for decision in gallery.identify(X)] == y


def test_strangers_photos_are_skipped_unless_forced(gallery, shots):
    X = np.vstack([shots([30], 3)[0], shots([31])[0]])
    assert list(gallery.enroll(X, ["Ada"] * 4).skipped) == ["sample 3"]
    with pytest.raises(ValueError, match=r"Nothing was enrolled.*unlike.*force=True"):
        gallery.enroll(shots([32], 3)[0], ["Ada"] * 3)
    assert gallery.enroll(X, ["Ada"] * 4, force=True).added == {"Ada": 1}
    halves = gallery.enroll(shots([33, 34, 35], 2)[0], ["Two"] * 4 + ["Bob"] * 2)
    assert (halves.not_enrolled, halves.added) == (("Two",), {"Bob": 2})
    with pytest.raises(ValueError, match="many people"):
        gallery.enroll(shots(range(100, 300), 2)[0], ["photos"] * 400, force=True)


def test_rename_merge_and_one_photo(gallery, shots):
    (X, _), (probe,) = shots([30], 4), shots([30])[0]
    gallery.enroll(X[:3], ["whole"] * 3)
    expected = gallery.verify("whole", probe).score
    gallery.remove("whole")
    gallery.enroll(X[:2], ["Ada"] * 2)
    assert gallery.enroll(X[2:], ["Ida"] * 2).resembles == {"Ida": "Ada"}
    gallery.rename("Ada", "ADA")
    assert gallery.merge("Ida", "ADA").people["ADA"] == 4
    assert gallery.remove("ADA", X[3]).people["ADA"] == 3
    assert gallery.verify(" ADA", probe).score == pytest.approx(expected, abs=1e-6)


def test_own_embeddings_with_a_trained_verifier(tmp_path, shots):
    gallery = Gallery(tmp_path / "gallery")
    first = gallery.enroll(*shots(range(60)), FaceVerifier(None, CosineVerifier()))
    assert (first.far_measured, first.frr) == (True, None)
    # Their camera gives later people and their strangers a fifth of a vector in common.
    later = gallery.enroll(*shots(range(100, 120), 3, common=0.5))
    strangers = shots(range(200, 260), common=0.5)[0]
    assert not later.far_measured
    assert far(gallery, strangers, later.added) < 0.025
    unraised = gallery.model.score_samples(strangers)[:, 60:] >= later.threshold
    assert unraised.mean() > 0.1
    assert far(gallery, shots(range(200, 240))[0], first.added) < 0.025


def test_a_far_of_zero_is_not_taken_for_the_default(tmp_path, recipe, shots):
    for model in recipe, FaceVerifier(None, CosineVerifier()):
        with pytest.raises(ValueError, match="far must be between 0 and 1"):
            Gallery(tmp_path / "gallery").enroll(*shots(range(60)), model, far=0)


def test_bad_vectors_are_explained(gallery, shots):
    X, y = shots(range(30, 34))
    with pytest.raises(ValueError, match="features of another length"):
        gallery.enroll(X[:, :32], y)
    with pytest.raises(ValueError, match="takes numbers"):
        gallery.verify("person 0000", "ada.jpg")
    X[2, 0] = np.nan
    with pytest.raises(ValueError, match="Sample 2 of X contains NaN"):
        gallery.identify(X)
    assert gallery.identify(X[:0]) == []


def test_an_mlp_does_not_take_a_persons_photos_for_strangers(tmp_path, shots):
    gallery = Gallery(tmp_path / "gallery")
    model = FaceVerifier(None, MLPVerifier(8, random_state=0))
    assert gallery.enroll(*shots(range(12), 3), model).skipped == {}
    X = np.vstack([shots([30], 3)[0], shots([5])[0]])
    assert list(gallery.enroll(X, ["Ada"] * 4).skipped) == ["sample 3"]


def test_later_people_move_no_score_and_are_not_measured(trained, people):
    X, y = people
    before, summary = trained.model.score_samples(X[:, 3]), trained.summary()
    after = trained.enroll([*X[12, :3], X[0, 0]], [*y[12, :3], y[0, 0]])
    assert_allclose(trained.model.score_samples(X[:, 3])[:, :12], before, atol=1e-5)
    assert after.added == {y[0, 0]: 0, y[12, 0]: 3}
    assert summary.far_measured > after.far_measured
    assert trained.verify(y[0, 0], X[0, 3]).threshold == summary.threshold
    assert trained.verify(y[12, 0], X[0, 3]).threshold > summary.threshold + 0.5


def test_a_trained_recipe_refuses_blurred_and_flat_photos(trained, people):
    face = people[0][13, 0]
    blurred = Image.fromarray(face.image).filter(ImageFilter.GaussianBlur(2))
    for image in (blurred, np.full((112, 92), 9)):
        with pytest.raises(ValueError, match="too blurred"):
            trained.enroll([Face(image, face.right_eye, face.left_eye)], ["Ada"])


def test_too_few_people_need_a_background(people, tmp_path):
    (X, y), gallery = people, Gallery(tmp_path / "gallery")
    with pytest.raises(ValueError, match=r"300 impostor trials.*background"):
        gallery.enroll(X[:3].ravel(), y[:3].ravel(), "supervector")
    assert not gallery.path.exists()
    background = X[:11].ravel(), y[:11].ravel()
    summary = gallery.enroll(
        X[0, :3], ["Zoë"] * 3, "supervector", background=background
    )
    assert (summary.people, summary.far_measured) == ({"Zoë": 3}, False)
    assert gallery.verify("Zoe\N{COMBINING DIAERESIS}", X[0, 3]).accepted
    assert not gallery.verify("Zoë", X[15, 0]).accepted
    with pytest.raises(ValueError, match="No face"):
        gallery.verify("Zoë", np.zeros((50, 50)))
    wall = gallery.enroll([X[1, 0], np.zeros((50, 50))], ["Ada", "Wall"])
    assert (wall.no_face, wall.not_enrolled) == (("sample 1",), ("Wall",))


@pytest.mark.parametrize("name", ["gmm-40x32-extended", "mlp-40x32"])
def test_any_recipe_or_saved_model(name, protocol, tmp_path):
    model = make_recipe(name).set_params(
        extension__n_shifts=0, extension__n_scales=0, verifier__max_iter=3
    )
    model.fit(*protocol.train).calibrate(*protocol.evaluation)
    skface.save(model, tmp_path / "model")
    gallery, (X, y) = Gallery(tmp_path / "gallery"), protocol.train
    gallery.enroll(X, y, tmp_path / "model", force=True)
    probes = protocol.test[0]
    scores = gallery.model.score_samples(probes)
    if model.verifier.additive:
        assert_allclose(scores, model.score_samples(probes), atol=1e-4)
    assert gallery.model.score(*protocol.test) > 0.6
    assert Gallery(tmp_path / "model").summary().people == gallery.summary().people


@pytest.mark.parametrize("eyes", ["given", "cropped"])
def test_large_photos_train_as_their_originals_would(people, tmp_path, eyes):
    def enlarged(face):
        image = Image.fromarray(face.image).resize((92 * 6, 112 * 6))
        points = np.array([face.right_eye, face.left_eye]) * 6 + 2.5
        return Face(image, *points) if eyes == "given" else Face(image)

    (X, y), gallery = people, Gallery(tmp_path / "gallery")
    photos = [enlarged(face) for face in X[:12, :3].ravel()]
    gallery.enroll(photos, y[:12, :3].ravel(), "gmm-40x32", True, eyes=eyes)
    model = gallery.model.enroll(photos[:3], ["whole"] * 3)
    assert model.client_images_[y[0, 0]] == model.client_images_["whole"]
    scores = model.score_claims([enlarged(X[0, 3])] * 2, [y[0, 0], "whole"])
    assert_allclose(*scores, atol=0.03)


def test_each_photo_is_decoded_once(trained, folder, monkeypatch):
    X, y = load_folder(folder)
    opened, original = [], Image.open

    def counting(file, *args, **options):
        opened.append(file)
        return original(file, *args, **options)

    monkeypatch.setattr(Image, "open", counting)
    trained.enroll(X[48:56], y[48:56])
    assert len(opened) == 8
    trained.identify(X[56:60])
    assert len(opened) == 12


@pytest.mark.parametrize("state", ["name", "model", "fitted", "calibrated"])
def test_later_people_are_named_at_the_thresholds_shown(shared, tmp_path, state):
    X, y = (a.reshape(40, 10) for a in load_folder(shared / "faces/orl"))
    first = X[:12, :3].ravel(), y[:12, :3].ravel()
    recipe = "supervector" if state == "name" else make_recipe()
    if state in ("fitted", "calibrated"):
        recipe.fit(*first)
    if state == "calibrated":
        recipe.calibrate(X[:20, 3:].ravel(), y[:20, 3:].ravel(), far=0.01)
    gallery = Gallery(tmp_path / "gallery")
    assert gallery.enroll(*first, recipe, eyes="cropped").stricter == {}
    strangers = np.vstack([X[12:20], X[26:]]).ravel()
    named_before = {d.image for d in gallery.identify(strangers) if d}
    for faces, names in zip(X[20:26, :3], y[20:26, :3], strict=True):
        summary = gallery.enroll(faces, names)
    decisions = gallery.identify(X[20:26].ravel())
    is_right = np.reshape([d.name for d in decisions], (6, 10)) == y[20:26]
    assert is_right[:, :3].all()
    assert is_right[:, 3:].mean() > 0.7
    shown = gallery.verify(y[20, 0], X[20, 0]).threshold, decisions[0].threshold
    assert summary.thresholds[y[20, 0]] == shown
    # The later people bring no false name. One draw cannot show the first twelve's
    # rate, which two lookalikes decide: benchmarks/gallery.py measures that.
    assert {d.image for d in gallery.identify(strangers) if d} <= named_before


def test_a_first_enrolment_does_not_learn_strangers_as_one_person(people, tmp_path):
    X, y = people
    photos, names = (
        [*X[:12, :3].ravel(), *X[20:, 0]],
        [*y[:12, :3].ravel(), *["x"] * 10],
    )
    gallery = Gallery(tmp_path / "gallery")
    summary = gallery.enroll(photos, names, "supervector", eyes="given")
    assert summary.not_enrolled == ("x",)
    assert len(gallery.model.verifier_.cohort_labels_) == 12
    assert (
        summary.threshold
        == Gallery(tmp_path / "clean")
        .enroll(photos[:36], names[:36], "supervector", eyes="given")
        .threshold
    )


def test_merging_keeps_the_margin(trained, people):
    X, y = people
    margin = trained.enroll(X[12], y[12]).stricter[y[12, 0]]
    assert trained.merge(y[12, 0], y[0, 0]).stricter == {y[0, 0]: margin}


def test_a_removal_leaves_what_a_new_reader_finds(trained, people):
    X, y = people
    for i in 12, 13, 14:
        trained.enroll(X[i], y[i, 0])
    assert trained.remove(y[13, 0]) == Gallery(trained.path).summary()
    assert list(trained.summary().stricter) == [y[12, 0], y[14, 0]]
    assert trained.identify(X[12:15, 0]) == Gallery(trained.path).identify(X[12:15, 0])


def test_people_beside_a_background_get_the_margin(tmp_path, shots):
    gallery, model = Gallery(tmp_path / "a"), FaceVerifier(None, CosineVerifier())
    few = gallery.enroll(*shots(range(3), 3), model, background=shots(range(9, 40), 2))
    assert (list(few.stricter), few.far_measured) == (list(few.people), False)
    # With enough trials of their own, people who are more alike are measured.
    own, gallery = shots(range(12), 3, common=0.8), Gallery(tmp_path / "b")
    summary = gallery.enroll(*own, model, background=shots(range(99, 199), 2))
    assert (summary.stricter, summary.far_measured) == ({}, True)
    assert far(gallery, shots(range(300, 400), common=0.8)[0]) < 0.05


def test_commands(trained, folder, cli):
    path = trained.path
    own, stranger = folder / "synthetic-000/3.png", folder / "synthetic-015/60.png"
    assert cli("verify", path, "synthetic-000", own)[0] == 0
    assert cli("verify", path, "synthetic-000", stranger)[0] == 1
    assert cli("verify", path, "nobody", own)[0] == 2
    assert cli("remove", folder / "none", "synthetic-000")[0] == 2
    assert "unknown" in cli("identify", path, stranger)[1]
    assert "--eyes given" in cli("enroll", path, folder, "--eyes", "cropped")[2]

    broken = folder / "synthetic-015/61.png"
    broken.write_bytes(broken.read_bytes()[:300])
    code, out, _ = cli("enroll", path, broken.parent, "--name", "[b]=Ada")
    assert (code, "61.png: cannot read" in out, "3 new" in out) == (1, True, True)
    assert cli("verify", path, "[b]=Ada", stranger)[0] == 0
    assert "[b]=Ada" in cli("list", path)[1]
    code, out, _ = cli("identify", path, broken, own.with_stem("0"), "--json")
    results = [(r["status"], r["name"]) for r in json.loads(out)["results"]]
    assert (code, results) == (1, [("unreadable", None), ("accepted", "synthetic-000")])

    assert cli("rename", path, "[b]=Ada", "Ada")[0] == 0
    assert cli("remove", path, "Ada", "--photo", stranger)[0] == 0
    assert "not measured for 1 later" in cli("list", path)[1]
    people = json.loads(cli("merge", path, "Ada", "synthetic-001", "--json")[1])[
        "people"
    ]
    assert (len(people), people["synthetic-001"]) == (12, 5)


def test_a_near_miss_says_who_is_close(gallery, shots):
    (own, other), _ = shots([3, 100])
    mixed = [share * own + (1 - share) * other for share in np.linspace(0, 1, 60)]
    decisions = gallery.identify(np.array(mixed))
    near = [d for d in decisions if not d][-1]
    assert (near.name, near.candidates[0].name) == (None, "person 0003")
    assert "close to person 0003" in near.remarks[0]
    assert [c.score for c in near.candidates] == sorted(
        (c.score for c in near.candidates), reverse=True
    )
    assert decisions[0].remarks == decisions[-1].remarks == ()
    assert gallery.identify(np.array(mixed), far=0.5)[decisions.index(near)]
