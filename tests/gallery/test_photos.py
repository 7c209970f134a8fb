"""Everyday photos, with the pretrained recipe."""

import io
import json
import sys

import numpy as np
import pytest
from PIL import Image, ImageFilter

from skface import Face, FaceClusterer, Gallery, compare


def side_by_side(*photos, zooms=(1, 1.3)):
    both = Image.new("RGB", (1000, 400), "grey")
    for i, (photo, zoom) in enumerate(zip(photos, zooms, strict=True)):
        both.paste(
            Image.open(photo).resize((int(400 * zoom), int(300 * zoom))), (450 * i, 0)
        )
    return both


def test_compare(gt, cli, monkeypatch, tmp_path):
    same, other = compare(gt[0][0], gt[0][9]), compare(gt[0][0], gt[1][0])
    assert (same.accepted, other.accepted, same.remarks) == (True, False, ())
    assert same.far < 1e-4 < 0.01 < other.far
    assert compare(gt[0][9], gt[0][0]).score == pytest.approx(same.score)
    assert compare(gt[0][0], gt[0][9], far=1e-4).threshold > same.threshold + 0.1
    dark = Image.open(gt[0][1]).point(lambda level: level * 0.03)
    remarks = " ".join(compare(side_by_side(gt[1][0], gt[0][0]), dark).remarks)
    assert "sample 0 has 2 faces" in remarks
    assert "sample 1: the face is too" in remarks

    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gt[0][9].read_bytes()))
    )
    assert cli("compare", gt[0][0], "-")[:1] == (0,)
    assert (
        json.loads(cli("compare", gt[0][0], gt[1][0], "--json")[1])["status"]
        == "rejected"
    )
    Image.new("L", (90, 90)).save(tmp_path / "wall.png")
    code, _, error = cli("compare", gt[0][0], tmp_path / "wall.png")
    assert (code, "No face" in error, "--eyes" in error) == (2, True, False)


def test_the_person_is_told_from_a_larger_friend(gt, tmp_path):
    together = [side_by_side(gt[0][i], gt[1][i]) for i in (1, 2, 3)]
    gallery = Gallery(tmp_path / "gallery")
    for photos in (together, together[:1]):
        with pytest.raises(ValueError, match="several faces"):
            gallery.enroll(photos, ["Ada"] * len(photos))
    with_others = [side_by_side(gt[2][i], gt[3 + i][0]) for i in range(3)]
    summary = gallery.enroll(
        [gt[0][0], *together, *with_others], ["Ada"] * 4 + ["Cy"] * 3
    )
    assert (summary.added, summary.recipe) == ({"Ada": 4, "Cy": 3}, "sface")
    assert [d.name for d in gallery.identify([p[9] for p in gt[:4]])] == [
        "Ada",
        None,
        "Cy",
        None,
    ]

    # Two people in one photo are two faces.
    friend, ada = gallery.identify_all(together[0])
    assert (friend.status, ada.name, ada.box[2] < 450 < friend.box[0]) == (
        "unknown",
        "Ada",
        True,
    )
    assert gallery.enroll([Face(together[0], box=friend.box)], ["Bob"]).added == {
        "Bob": 1
    }
    assert gallery.verify("Bob", together[1]).n_faces == 2
    assert gallery.identify_all(np.zeros((50, 50))) == []
    assert gallery.remove("Ada", together[0]).people == {"Ada": 3, "Bob": 1, "Cy": 3}


def test_poor_photos_are_skipped(gt, tmp_path):
    dark = Image.open(gt[0][1]).point(lambda level: level * 0.03)
    soft = Image.open(gt[0][2]).filter(ImageFilter.GaussianBlur(3))
    summary = Gallery(tmp_path / "gallery").enroll([gt[0][0], dark, soft], ["Ada"] * 3)
    assert list(summary.skipped) == ["sample 1"]


def test_cluster_name_enroll_and_draw(gt, tmp_path, cli):
    photos, out, path = tmp_path / "photos", tmp_path / "out", tmp_path / "gallery"
    (photos / "more").mkdir(parents=True)
    for i in range(3):
        Image.open(gt[0][i]).save(photos / f"=<b>{i}.png")
    side_by_side(gt[0][5], gt[1][0]).rotate(90, expand=True).save(
        photos / "more/both.jpg"
    )
    Image.open(gt[1][1]).save(photos / "more/bob.jpg")
    (photos / "broken.jpg").write_bytes(b"")
    assert FaceClusterer().fit_predict(
        [gt[1][0], *gt[0][:2], np.zeros((9, 9))]
    ).tolist() == [1, 0, 0, -1]

    code, _, error = cli("cluster", photos, "--out", out)
    assert (code, "broken.jpg" in error) == (0, True)
    page = (out / "clusters.html").read_text("utf-8")
    assert (page.count("<img"), "<b>" in page) == (6, False)
    table = out / "clusters.csv"
    assert "no names yet" in cli("enroll", path, table)[2]
    text = (
        table.read_text("utf-8")
        .replace("\n0,,", "\n0,Ada,", 1)
        .replace("\n1,,", "\n1,Bob,", 1)
    )
    table.write_text(text, "utf-8")
    assert cli("cluster", photos, "--out", out)[0] == 2
    assert json.loads(cli("enroll", path, table, "--json")[1])["people"] == {
        "Ada": 4,
        "Bob": 2,
    }

    code, listed, _ = cli("identify", path, photos, "--out", tmp_path / "named")
    assert (code, listed.count("both.jpg"), listed.count("Ada")) == (1, 2, 4)
    assert len(list((tmp_path / "named").rglob("*.jpg"))) == 5
    before = (photos / "more/bob.jpg").read_bytes()
    for _ in range(2):
        listed = cli("identify", path, photos / "more", "--out", photos / "more")[1]
        assert (listed.count("bob"), len(list(photos.glob("more/bob*")))) == (1, 2)
    assert (photos / "more/bob.jpg").read_bytes() == before


def test_a_collage_of_one_person_is_enrolled(gt, tmp_path):
    gallery = Gallery(tmp_path / "gallery")
    for photos in gt[0][:2], gt[0][2:4]:
        assert gallery.enroll([side_by_side(*photos, zooms=(1, 1))], ["Ada"])
    assert gallery.summary().people == {"Ada": 2}


@pytest.mark.parametrize("width", [50, 65, 80, 100, 130])
def test_a_small_face_is_skipped_or_known_in_its_own_photo(gt, tmp_path, width):
    gallery = Gallery(tmp_path / "gallery")
    photos = [Image.open(p[0]).resize((width, width * 3 // 4)) for p in gt[1:9]]
    summary = gallery.enroll([gt[0][0], *photos], [*"012345678"])
    known = [
        str(i) for i, d in enumerate(gallery.identify(photos), 1) if d.name == str(i)
    ]
    assert ["0", *known] == list(summary.people)
