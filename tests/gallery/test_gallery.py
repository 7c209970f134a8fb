import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from skface import Face, Gallery
from skface.datasets import load_folder, make_faces


@pytest.fixture(scope="module")
def people():
    X, y = make_faces(18, 4, random_state=1)
    return X.reshape(18, 4), y.reshape(18, 4)


@pytest.fixture(scope="module")
def original(people, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("gallery") / "gallery")
    assert gallery.enroll(*(a[:12, :3].ravel() for a in people), eyes="given").created
    return gallery.path


@pytest.fixture
def gallery(original, tmp_path):
    return Gallery(shutil.copy(original, tmp_path))


@pytest.fixture
def folder(people, tmp_path, write_people):
    return write_people(tmp_path / "people", *(a.ravel() for a in people), eyes=True)


def enroll_process(gallery, person, prelude="pass"):
    code = f"{prelude}\nfrom skface.cli import main; main()"
    command = [sys.executable, "-c", code, "enroll", gallery.path, person]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def test_adding_people_and_images(gallery, people):
    X, y = people
    before, summary = gallery.model.score_samples(X[:, 3]), gallery.summary()
    after = gallery.enroll([*X[12, :3], X[0, 0]], [*y[12, :3], y[0, 0]])
    assert_allclose(gallery.model.score_samples(X[:, 3])[:, :12], before, atol=1e-5)
    assert after.threshold == summary.threshold
    assert (
        after.identification_threshold
        > summary.identification_threshold
        > summary.threshold
    )
    assert set(after.people.values()) == {3}
    assert gallery.enroll(X[0, 3:], y[0, 3:]).people[y[0, 0]] == 4


def test_nothing_of_a_removed_person_remains(gallery, people):
    model, name = gallery.model, people[1][0, 0]
    verifier = model.verifier_
    traces = [
        name.encode(),
        name.encode("utf-32-le"),
        model.client_images_[name][0].encode(),
    ]
    traces += [
        verifier.templates_[0].tobytes(),
        verifier.cohort_templates_[0].tobytes(),
    ]
    assert all(trace in gallery.path.read_bytes() for trace in traces)
    assert name not in gallery.remove(name).people
    assert not any(trace in gallery.path.read_bytes() for trace in traces)


def test_one_person_keeps_one_name(gallery, people):
    X, y = people
    with pytest.raises(ValueError, match="letter case"):
        gallery.enroll(X[0, 3:], [y[0, 0].upper()])
    with pytest.raises(ValueError, match=f"the same photo is '{y[0, 0]}'"):
        gallery.enroll(X[0, :1], ["Bob"])
    retaken = Face(X[0, 0].image[:-1], X[0, 0].right_eye, X[0, 0].left_eye)
    summary = gallery.enroll([retaken, *X[15]], ["Bob", *y[15]])
    assert summary.added == {"Bob": 1, y[15, 0]: 4}
    assert summary.resembles == {"Bob": y[0, 0]}
    assert summary.miss_rate >= summary.frr - 0.005


def test_too_few_people_need_a_background(people, tmp_path):
    (X, y), gallery = people, Gallery(tmp_path / "gallery")
    with pytest.raises(ValueError, match=r"300 impostor trials.*--background"):
        gallery.enroll(X[:3].ravel(), y[:3].ravel())
    assert not gallery.path.exists()
    summary = gallery.enroll(
        X[0, :3], ["Zoë"] * 3, background=(X[:11].ravel(), y[:11].ravel())
    )
    assert summary.people == {"Zoë": 3}
    assert y[0, 0] not in gallery.model.verifier_.cohort_labels_
    assert gallery.verify("Zoe\N{COMBINING DIAERESIS}", X[0, 3]).accepted
    assert not gallery.verify("Zoë", X[15, 0]).accepted
    with pytest.raises(ValueError, match="No face"):
        gallery.verify("Zoë", np.zeros((50, 50)))
    wall = gallery.enroll([X[1, 0], np.zeros((50, 50))], ["Ada", "Wall"])
    assert (wall.no_face, wall.not_enrolled) == (("sample 1",), ("Wall",))


def test_the_cautious_threshold_follows_the_far(people, tmp_path):
    X, y = people
    strict, lax = (
        Gallery(tmp_path / str(far)).enroll(
            X[0, :3], y[0, :3], far=far, background=(X[1:].ravel(), y[1:].ravel())
        )
        for far in (0.01, 0.2)
    )
    assert strict.threshold > lax.threshold + 0.5
    assert not strict.far_measured


def test_each_photo_is_decoded_once(gallery, folder, monkeypatch):
    X, y = load_folder(folder)
    opened, original = [], Image.open

    def counting(file, *args, **options):
        opened.append(file)
        return original(file, *args, **options)

    monkeypatch.setattr(Image, "open", counting)
    gallery.enroll(X[48:56], y[48:56])
    assert len(opened) == 8
    gallery.identify(X[56:60])
    assert len(opened) == 12


def test_a_failed_enrolment_changes_nothing(gallery, folder, cli):
    before = gallery.path.read_bytes()
    broken = next((folder / "synthetic-013").glob("*.png"))
    broken.write_bytes(broken.read_bytes()[:300])
    for options, cause in [
        ((), broken.name),
        (("--eyes", "cropped"), "--eyes given"),
        (("--far", 0.1), "far=0.01"),
    ]:
        code, _, error = cli("enroll", gallery.path, folder, *options)
        assert code == 2
        assert cause in error
    assert gallery.path.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_killed_while_writing(gallery, folder):
    before = gallery.path.read_bytes()
    prelude = (
        "import os, numpy\n"
        "def die(file, **arrays):\n"
        "    file.write(b'half'); file.flush(); os.kill(os.getpid(), 9)\n"
        "numpy.savez = die"
    )
    assert (
        enroll_process(gallery, folder / "synthetic-012", prelude).wait()
        == -signal.SIGKILL
    )
    assert gallery.path.read_bytes() == before
    assert list(gallery.path.parent.glob(".*.partial"))
    assert enroll_process(gallery, folder / "synthetic-012").wait() == 0
    assert not list(gallery.path.parent.glob(".*.partial"))


def test_simultaneous_enrolments_lose_nothing(gallery, folder):
    # Slow writes make the commands overlap.
    prelude = "import os, time; os.fsync = lambda _: time.sleep(1)"
    names = ["synthetic-012", "synthetic-013"]
    processes = [enroll_process(gallery, folder / name, prelude) for name in names]
    assert [process.wait() for process in processes] == [0, 0]
    assert list(gallery.summary().people)[12:] == names


def test_commands(gallery, folder, cli):
    own, stranger = folder / "synthetic-000/3.png", folder / "synthetic-015/60.png"
    assert cli("verify", gallery.path, "synthetic-000", own)[0] == 0
    assert cli("verify", gallery.path, "synthetic-000", stranger)[0] == 1
    assert cli("verify", gallery.path, "nobody", own)[0] == 2
    assert cli("verify", folder / "none", "synthetic-000", own)[0] == 2
    assert "unknown" in cli("identify", gallery.path, stranger)[1]
    assert cli("enroll", gallery.path, stranger, "--name", "[b]=Ada")[0] == 0
    results = json.loads(cli("identify", gallery.path, stranger, "--json")[1])[
        "results"
    ]
    assert results[0]["name"] == "[b]=Ada"
    assert "[b]=Ada" in cli("list", gallery.path)[1]
    assert (
        len(json.loads(cli("remove", gallery.path, "[b]=Ada", "--json")[1])["people"])
        == 12
    )


def test_real_photos(shared, tmp_path):
    X, y = load_folder(shared / "faces/orl")
    enrolled = (np.arange(400) % 10 < 3) & (np.arange(400) < 200)
    gallery = Gallery(tmp_path / "gallery")
    gallery.enroll(X[enrolled], y[enrolled])
    probes = np.flatnonzero(np.arange(400) % 10 >= 7)
    names = np.array([decision.name for decision in gallery.identify(X[probes])])
    assert np.mean(names[:60] == y[probes[:60]]) >= 0.7
    assert sum(name is not None for name in names[60:]) <= 3
    Image.open(X[4].image).convert("RGB").resize((1840, 2240)).save(
        tmp_path / "large.jpg"
    )
    assert gallery.verify("s1", tmp_path / "large.jpg").accepted
