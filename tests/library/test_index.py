import os
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from skface import CosineVerifier, FaceNormalizer, FaceVerifier, PhotoIndex, load
from skface.gallery import sort_faces
from skface.library import _index
from skface.photos import _photo


@pytest.fixture
def index(faces, write_people, tmp_path):
    """An index of drawn faces, in the folder `photos`, with no network."""
    X, y = [face.without_eyes() for face in faces[0]], faces[1]
    model = FaceVerifier(FaceNormalizer((12, 10)), CosineVerifier())
    model.fit(X[::2], y[::2]).calibrate(X[1::2], y[1::2])
    write_people(tmp_path / "photos", *(a[:18] for a in faces))
    return PhotoIndex(tmp_path / "index", model)


def counts(update):
    return update.n_read, update.n_moved, update.n_removed, update.n_photos


def test_only_new_and_changed_files_are_read(index, tmp_path, monkeypatch):
    folder = tmp_path / "photos"
    assert counts(index.update(folder)) == (18, 0, 0, 18)
    assert os.name != "posix" or stat.S_IMODE(index.path.stat().st_mode) == 0o600
    first, second, third, *_ = sorted(folder.rglob("*.png"))
    sample = index.table()[0].sample
    with monkeypatch.context() as patch:
        patch.setattr(_photo, "decode", None)
        assert counts(index.update(folder)) == (0, 0, 0, 18)
        first.rename(folder / "a moved photo.png")
        os.utime(second, (1, 1))
        third.unlink()
        assert counts(index.update(folder)) == (0, 1, 1, 17)
    assert os.fsencode(third) not in index.path.read_bytes()
    assert (index.table()[0].sample == sample).all()
    Image.open(second).rotate(9).save(second)
    (folder / "junk.jpg").write_text("junk")
    update = index.update(folder)
    assert (counts(update), [*update.unreadable]) == (
        (2, 0, 0, 18),
        [str(folder / "junk.jpg")],
    )
    assert (
        index.table().column("status").tolist().count("found") == update.n_faces == 17
    )


def test_an_unplugged_drive_deletes_nothing(index, tmp_path):
    folder, drive = tmp_path / "photos", tmp_path / "drive"
    (folder / "synthetic-000").rename(drive)
    (folder / "linked").symlink_to(drive)
    index.update(folder)
    drive.rename(tmp_path / "away")
    assert index.update(folder).n_away == 6
    shutil.rmtree(folder)
    with pytest.raises(FileNotFoundError, match="plugged in"):
        index.update(folder)
    folder.mkdir()
    assert counts(index.update(folder)) == (0, 0, 0, 18)


def test_an_interrupted_update_goes_on(index, tmp_path, monkeypatch):
    def stop_the_third(store, files, table):
        add(store, files, table)
        if store.count()[0] > 12:
            raise KeyboardInterrupt

    add = _index.Store.add
    with monkeypatch.context() as patch:
        patch.setattr(_index, "_BATCH", 6)
        patch.setattr(_index.Store, "add", stop_the_third)
        with pytest.raises(KeyboardInterrupt):
            index.update(tmp_path / "photos")
    assert counts(index.update(tmp_path / "photos")) == (6, 0, 0, 18)


def test_find_equals_scoring_every_photo(index, tmp_path):
    index.update(tmp_path / "photos")
    photos = np.array(sorted(tmp_path.glob("photos/*/*.png")))
    model = index.model.enroll(photos[:1], ["example"])
    scores = model.score_samples(photos)[:, 0]
    expected = scores >= model.operating_point_.at(1 - 0.01 ** (1 / 18)).threshold
    found = index.find(photos[0], far=0.99)
    assert 1 < len(found) < 18
    assert [d.image for d in found] == [
        str(p) for p in photos[expected][np.argsort(-scores[expected])]
    ]


def test_a_file_of_the_wrong_kind_is_told_what_it_is(index, tmp_path):
    index.update(tmp_path / "photos")
    with pytest.raises(ValueError, match="is no gallery: it is a photo index"):
        index.find(gallery=index.path, name="Ada")
    with pytest.raises(ValueError, match=r"is a photo index, which PhotoIndex\(path\)"):
        load(index.path)


def test_a_library_by_commands(cli, gt, family, tmp_path, monkeypatch):
    (folder := tmp_path / "photos").mkdir()
    for person, n in (0, 3), (1, 2), (4, 3), (5, 1):
        for photo in gt[person][5 : 5 + n]:
            shutil.copy(photo, folder / f"{person}-{photo.name}")
    path = tmp_path / "index"
    assert cli("index", path, folder)[0] == 0
    direct = family.identify_many(sorted(folder.iterdir()))
    assert cli("find", path, gt[4][0])[1].count("4-") == 3
    assert cli("find", path, gt[9][0])[0] == 1

    monkeypatch.setattr(_photo, "decode", None)
    assert (
        cli("find", path, "--gallery", family.path, "--name", "Ada")[1].count("/0-")
        == 3
    )
    stored = family.identify_many(PhotoIndex(path))
    assert [(d.image, d.name) for d in stored] == [(d.image, d.name) for d in direct]
    found = sort_faces(PhotoIndex(path), gallery=family)
    assert [face.image.name[0] for face in found.faces] == [*"444000115"]
    assert found.names == {1: "Ada", 2: '<b>"Bo" & co'}
    assert cli("cluster", path, "--min-size", 3)[1].count(".jpg") == 6


def test_a_killed_update_leaves_what_was_done(index, tmp_path):
    first, *_ = sorted((tmp_path / "photos").iterdir())
    index.update(first)
    script = (
        "import os, sys; from skface.library import _index, _store\n"
        "add, calls, _index._BATCH = _store.Store.add, [], 4\n"
        "def fatal(*args):\n"
        "    calls.append(add(*args))\n"
        "    if len(calls) == 2: os.kill(os.getpid(), 9)\n"
        "_store.Store.add = fatal\n"
        "_index.PhotoIndex(sys.argv[1]).update(sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", script, index.path, first.parent])
    assert counts(index.update(first.parent)) == (8, 0, 0, 18)
