import json
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import skface
from skface import CosineVerifier, Face, FaceVerifier, Gallery

DATA = Path(__file__).parents[1] / "data"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def enroll_process(gallery, person, prelude="pass", *options):
    code = f"{prelude}\nfrom skface.cli import main; main()"
    command = [sys.executable, "-c", code, "enroll", gallery.path, person, *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def rows(gallery, query):
    with closing(sqlite3.connect(gallery.path)) as db:
        return [cell for row in db.execute(query) for cell in row]


def everything_beside(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"*{path.name}*"))


@posix
def test_one_private_file_whose_mode_stays(gallery, shots):
    assert list(gallery.path.parent.iterdir()) == [gallery.path]
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600
    gallery.path.chmod(0o640)
    gallery.enroll(*shots([30]))
    gallery.remove("person 0003")
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o640


def test_removed_bytes_are_gone(gallery, shots):
    gallery.enroll(*shots(range(20, 400), 2))
    traces = rows(
        gallery, "SELECT template, fingerprint FROM faces WHERE person % 37 = 0"
    )
    names = rows(gallery, "SELECT name FROM people WHERE id % 37 = 0")
    traces = [t if isinstance(t, bytes) else t.encode() for t in [*traces, *names]]
    traces = [trace[:32] for trace in traces]
    assert all(trace in everything_beside(gallery.path) for trace in traces)
    gallery.rename(names[0], "Ada")
    for name in ["Ada", *names[1:]]:
        assert name not in gallery.remove(name).people
    assert not any(trace in everything_beside(gallery.path) for trace in traces)


def test_a_removed_person_leaves_the_cohort_too(trained, people):
    name, verifier = people[1][0, 0], trained.model.verifier_
    traces = [name.encode(), verifier.cohort_templates_[0].tobytes()[:64]]
    # In the database's pages, a long value is cut into pieces.
    contents = [
        name.encode(),
        *rows(trained, "SELECT value FROM settings WHERE key = 'model'"),
    ]
    assert traces[1] in contents[1]
    assert name.encode("utf-32-le") not in contents[1]
    summary = trained.remove(name)
    (model,) = rows(trained, "SELECT value FROM settings WHERE key = 'model'")
    assert not any(trace in model + trained.path.read_bytes() for trace in traces)
    assert (summary.frr, summary.far_measured) == (None, False)


@posix
def test_killed_while_writing(trained, folder):
    before = trained.summary()
    # With no cache, pages reach the file before the commit.
    prelude = (
        "import os\nfrom skface.gallery._store import Store\n"
        "def die(store, key='revision'):\n"
        "    store.db.execute('PRAGMA cache_spill = 1')\n"
        "    store.db.execute('PRAGMA cache_size = 1')\n"
        "    store.set(filler=bytes(10**6)); os.kill(os.getpid(), 9)\n"
        "Store.touch = die"
    )
    person = folder / "synthetic-012"
    assert enroll_process(trained, person, prelude).wait() == -signal.SIGKILL
    assert Path(f"{trained.path}-journal").exists()
    assert Gallery(trained.path).summary() == before
    assert (
        "synthetic-012" in trained.enroll(*skface.datasets.load_people([person])).people
    )
    assert not Path(f"{trained.path}-journal").exists()


def test_simultaneous_enrolments_lose_nothing(trained, folder):
    # Slow transactions make the commands overlap.
    prelude = (
        "import time\nfrom skface.gallery._store import Store\ntouch = Store.touch\n"
        "Store.touch = lambda *args: time.sleep(1) or touch(*args)"
    )
    names = ["synthetic-012", "synthetic-013"]
    trained.summary()
    processes = [
        enroll_process(trained, folder / name, prelude, "--force") for name in names
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert list(trained.summary().people)[12:] == names


def test_threads_create_write_and_read_at_once(tmp_path, recipe, shots):
    gallery = Gallery(tmp_path / "gallery")
    batches = [shots([i], 3) for i in range(40)]

    def enroll_and_identify(batch):
        gallery.enroll(batch[0][:2], batch[1][:2], recipe)
        return gallery.identify(batch[0][2:])[0].name

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(enroll_and_identify, batches)) == [
            b[1][0] for b in batches
        ]
    assert gallery.summary() == Gallery(gallery.path).summary()
    assert list(tmp_path.iterdir()) == [gallery.path]


def test_reading_goes_on_while_another_writes(gallery, shots):
    with closing(sqlite3.connect(gallery.path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("DELETE FROM faces")
        assert Gallery(gallery.path).identify(shots([3])[0])[0].name == "person 0003"


def test_a_failed_change_changes_nothing(gallery, shots):
    X, y = shots([40, 41], 2)
    before, summary = gallery.path.read_bytes(), gallery.summary()
    for change, cause in [
        (
            lambda: gallery.enroll(X[[0, 1, 1]], ["Ada", "Ada", "Bob"]),
            "same photo is 'Ada'",
        ),
        (
            lambda: gallery.enroll(X, ["Ada", "Ada", *["Person 0001"] * 2]),
            "letter case",
        ),
        (lambda: gallery.enroll(X, y, far=0.1), "far=0.01"),
        (lambda: gallery.enroll(X, y, "supervector"), "rebuild can change that"),
        (
            lambda: gallery.enroll(X, y, FaceVerifier(None, CosineVerifier())),
            "rebuild can change that",
        ),
        (lambda: gallery.rename("person 0001", "person 0002"), "merge"),
        (lambda: gallery.merge("person 0001", "person 0001"), "themselves"),
        (lambda: gallery.remove("person 0001", X[0]), "not among the photos"),
        (lambda: gallery.remove("Ada"), "Not enrolled: 'Ada'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            change()
    assert (gallery.path.read_bytes(), gallery.summary()) == (before, summary)


def test_damaged_and_foreign_files(gallery, tmp_path):
    content = gallery.path.read_bytes()
    (template,) = rows(gallery, "SELECT template FROM faces LIMIT 1")
    flipped = content.replace(template[:8], bytes([template[0] ^ 1]) + template[1:8])
    with closing(sqlite3.connect(tmp_path / "other")) as db:
        db.execute("CREATE TABLE t (x)")
    newer = content[:63] + b"\x63" + content[64:]
    for bad, cause in [
        (flipped, "checksum"),
        (content[: len(content) // 2], "damaged"),
        (newer, "newer skface"),
        ((tmp_path / "other").read_bytes(), "another program's"),
        (b"My notes", "not a skface model"),
    ]:
        gallery.path.write_bytes(bad)
        for call in (Gallery.summary, lambda g: g.enroll(np.ones((1, 64)), ["Ada"])):
            with pytest.raises(ValueError, match=f"vectors.*{cause}"):
                call(Gallery(gallery.path))
        assert gallery.path.read_bytes() == bad


def test_an_empty_file_is_no_gallery_yet(tmp_path, recipe, shots):
    gallery = Gallery(tmp_path / "gallery")
    gallery.path.touch()
    with pytest.raises(FileNotFoundError, match="enroll makes one"):
        gallery.summary()
    assert gallery.enroll(*shots([0]), recipe).created


def first_model_alone(source, path):
    """Cut a gallery out of a file of test data, leaving it in its own format."""
    with np.load(source) as arrays:
        manifest = json.loads(arrays["manifest"].tobytes())
        first = dict(manifest["model"]["dict"])["models"][0]
        manifest["model"] = (first if isinstance(first, list) else first["tuple"])[0]
        text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
        np.savez(path, **{**arrays, "manifest": text})
    return path


@pytest.mark.parametrize("version", [1, 2])
def test_galleries_of_earlier_formats(version, tmp_path, people):
    path = first_model_alone(DATA / f"format-{version}.npz", tmp_path / "gallery.npz")
    path.chmod(0o640)
    saved = skface.load(DATA / f"format-{version}.npz")
    probes, scores = [Face(*face) for face in saved["probes"]], saved["models"][0][1]
    gallery, before = Gallery(path), path.read_bytes()
    names = list(gallery.summary().people)

    def claims(name):
        return [gallery.verify(name, probe).score for probe in probes]

    assert_allclose(claims(names[1]), scores[:, 1], atol=2e-3)
    assert [decision.name for decision in gallery.identify(probes)] == saved["names"]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])

    gallery.rename(names[1], "Ada")
    summary = gallery.enroll(people[0][0], ["Bob"] * 4, force=True)
    assert path.read_bytes().startswith(b"SQLite")
    assert os.name != "posix" or stat.S_IMODE(path.stat().st_mode) == 0o640
    assert_allclose(claims("Ada"), scores[:, 1], atol=2e-3)
    assert (list(summary.stricter), summary.far_measured) == (["Bob"], False)
    assert gallery.remove("Bob", people[0][0, 0]).people["Bob"] == 3
    assert len(gallery.merge(names[2], names[3]).people) == len(names)
    assert "Ada" not in gallery.remove("Ada").people


@pytest.mark.parametrize(
    ("version", "expected"),
    [(3, [(0.666, 2.247), (-0.855, 2.398)]), (4, [(-0.922, 3.904), (1.986, 4.631)])],
)
def test_a_database_of_each_format_scores_as_it_did(tmp_path, version, expected):
    """It holds thirteen drawn people, of whom the last came later."""
    gallery = Gallery(shutil.copy(DATA / f"gallery-{version}.sqlite", tmp_path))
    probes = [Face(*face) for face in skface.load(DATA / "format-3.npz")["probes"]]
    claims = list(zip(["synthetic-000", "synthetic-012"], probes[::2], strict=True))
    for _ in range(2):  # As it is, and after the change that converts it.
        before = gallery.path.read_bytes()
        decisions = [gallery.verify(*claim) for claim in claims]
        assert_allclose(
            [(d.score, d.threshold) for d in decisions], expected, atol=3e-3
        )
        assert gallery.path.read_bytes() == before
        gallery.rename("synthetic-002", "synthetic-002")
    assert rows(gallery, "PRAGMA user_version") == [4]
    assert len(gallery.remove("synthetic-001").people) == 12


def test_two_old_names_that_are_one_now_are_an_error(tmp_path, shots):
    names = ["Zo\N{LATIN SMALL LETTER E WITH DIAERESIS}", "Zoe\N{COMBINING DIAERESIS}"]
    model = FaceVerifier(None, CosineVerifier()).fit(shots([0, 1])[0], names)
    skface.save(model.calibrate(shots([0, 1])[0], names), tmp_path / "old")
    with pytest.raises(ValueError, match=r"Zoe.u0308.*Zo.xeb"):
        Gallery(tmp_path / "old").summary()


def test_a_saved_models_later_clients_get_the_margin(tmp_path, shots):
    model = FaceVerifier(None, CosineVerifier()).fit_background(*shots(range(20), 2))
    model.enroll(*shots(range(20, 30))).calibrate(*shots(range(20, 60)))
    skface.save(model.enroll(*shots([70])), tmp_path / "model")
    assert list(Gallery(tmp_path / "model").summary().stricter) == ["person 0070"]
