"""What a gallery does when files, disks, locks and processes misbehave."""

import _thread
import ntpath
import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import PureWindowsPath

import numpy as np
import pytest
from PIL import Image

import skface
from skface import Face, Gallery, _files, _sqlite
from skface.detection import read_faces
from skface.gallery import SortedFaces, load_clusters, write_copies
from skface.verification import Decision


def run(gallery, statement):
    with closing(sqlite3.connect(gallery.path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def test_each_refusal_has_its_class_and_names_nobody_else(gallery, trained, shots):
    X, _ = shots([50])
    gallery.enroll(X, ["Ada"])
    assert ("Ada" in gallery, "Bob" in gallery) == (True, False)
    assert "Ada" not in Gallery(gallery.path.with_name("none"))
    for call in gallery.verify, lambda name, x: gallery.model.verify([x], name):
        with pytest.raises(skface.NotEnrolledError, match=r"^Not enrolled: 'Bob'\.$"):
            call("Bob", X[0])
    with pytest.raises(skface.DuplicateError):
        gallery.enroll(X, ["Bob"])
    with pytest.raises(skface.DuplicateError):
        gallery.rename("Ada", "person 0001")
    with pytest.raises(skface.UnlikePhotoError):
        gallery.enroll(shots([51])[0], ["Ada"])
    junk = Face(b"junk", (1, 1), (9, 1))
    with pytest.raises(skface.UnreadablePhotoError):
        trained.enroll([junk], ["Bob"])
    with pytest.raises(skface.UnreadablePhotoError):
        trained.verify("synthetic-000", junk)


def test_a_partial_enrolment_is_false(gallery, shots):
    assert gallery.enroll(*shots([1]))
    assert not gallery.enroll(shots([1, 60])[0], ["person 0001", "person 0002"])


def test_each_skipped_face_has_an_entry(trained, people):
    gone = [Face("gone.jpg", (1, 1), (9, 1), box=(i, 0, 20, 20)) for i in range(2)]
    X, y = people
    summary = trained.enroll([X[0, 3], *gone], [y[0, 3], "Ada", "Bob"], force=True)
    assert list(summary.skipped) == [
        f"gone.jpg, the face at {i},0,20,20" for i in (0, 1)
    ]


def test_an_empty_gallery_knows_nobody(tmp_path, recipe, shots):
    gallery = Gallery(tmp_path / "gallery")
    gallery.enroll(*shots([0]), recipe)
    gallery.remove("person 0000")
    assert [d.status for d in gallery.identify(shots([0, 1])[0])] == ["unknown"] * 2


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE people SET name = 'Eve' WHERE id = 2",
        "UPDATE people SET margin = -1 WHERE id = 2",
        "UPDATE faces SET person = 2 WHERE rowid = 1",
        "UPDATE settings SET value = 'given' WHERE key = 'eyes'",
        "UPDATE settings SET value = replace(value, '<f4', '>f4') "
        "WHERE key = 'template_layout'",
    ],
)
def test_damage_to_any_cell_is_noticed(gallery, damage):
    run(gallery, damage)
    with pytest.raises(ValueError, match=r"vectors is damaged.*checksum"):
        Gallery(gallery.path).summary()


def test_a_failed_rewrite_is_no_failed_change(gallery, shots, monkeypatch, caplog):
    def execute(db, *statement):
        if statement == ("VACUUM",):
            tries.append(statement)
            if len(tries) == 1:
                raise sqlite3.OperationalError("database or disk is full")
        return sqlite3.Connection.execute(db, *statement)

    tries = []
    monkeypatch.setattr(_sqlite._Connection, "execute", execute)
    assert "person 0003" not in gallery.remove("person 0003").people
    assert "could not be rewritten" in caplog.text
    for person in 70, 71:
        gallery.enroll(*shots([person]))
    assert len(tries) == 2


def test_erasure_reaches_a_write_ahead_log(gallery):
    with closing(sqlite3.connect(gallery.path, isolation_level=None)) as other_tool:
        other_tool.execute("PRAGMA journal_mode = WAL")
        other_tool.execute("SELECT * FROM people").fetchall()
        gallery.rename("person 0003", "Rumpelstiltskin")
        gallery.remove("Rumpelstiltskin")
        files = list(gallery.path.parent.glob("vectors*"))
        assert len(files) == 3
        for name in b"Rumpelstiltskin", b"person 0003":
            assert not any(name in file.read_bytes() for file in files)


def test_waiting_for_a_lock_is_told_and_can_be_interrupted(
    gallery, monkeypatch, request
):
    told = []
    # A job in the background starts with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def press_ctrl_c(message):
        told.append(message)
        threading.Timer(0.05, _thread.interrupt_main).start()

    monkeypatch.setattr(_sqlite, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(_sqlite._logger, "warning", press_ctrl_c)
    with closing(sqlite3.connect(gallery.path, isolation_level=None)) as other_tool:
        other_tool.execute("BEGIN EXCLUSIVE")
        with pytest.raises(KeyboardInterrupt):
            gallery.remove("person 0003")
    assert told == [f"Waiting for {gallery.path}, which another program has locked."]
    assert "person 0003" in gallery


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_a_thread_works(gallery, shots):
    import signal

    def work():
        while not done.is_set():
            gallery.rename("person 0001", "person 0001")

    done, (X, y) = threading.Event(), shots([2])
    (thread := threading.Thread(target=work)).start()
    statuses = []
    for _ in range(10):
        if not (child := os.fork()):
            try:
                signal.alarm(30)
                os._exit(gallery.identify(X)[0].name != y[0])
            finally:
                os._exit(2)
        statuses.append(os.waitpid(child, 0)[1])
    done.set()
    thread.join()
    assert statuses == [0] * 10


def test_paths_on_windows(monkeypatch):
    share, local = (
        PureWindowsPath(r"\\nas\home\a #1.gallery"),
        PureWindowsPath(r"C:\a\b"),
    )
    assert _files.file_uri(share) == "file:////nas/home/a%20%231.gallery"
    assert _files.file_uri(local) == "file:///C:/a/b"
    paths = [local, local.with_name("c") / "d", share]
    assert [*_files.relative_names(paths).values()] == ["b", "c/d", "a #1.gallery"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "path", ntpath)
        patch.setattr(os, "sep", "\\")
        found = [_files.relative_path(r"C:\a\b", start) for start in (r"C:\c", r"D:\c")]
    assert found == ["../a/b", "C:/a/b"]


ODD_NAMES = " a ", "a\nb", "a\\b", "=1", "'=1", 'a,"b";', "file:a", "1,000", "a\udce9"


def test_any_file_name_comes_back_from_the_table(tmp_path):
    faces = [Face(tmp_path / name, box=(0, 0, 9, 9)) for name in ODD_NAMES]
    table = SortedFaces(faces, np.zeros(len(faces), int), {}).to_csv(tmp_path)
    (path := tmp_path / "clusters.csv").write_text(table.replace("\n0,,", "\n0,Ada,"))
    assert [face.image.name for face in load_clusters(path)[0]] == list(ODD_NAMES)


def test_odd_files_do_not_stop_a_folder(cli, trained, folder):
    ada = folder / "synthetic-020"
    photo = min(ada.glob("*.png"))
    shutil.copy(photo, ada / "bad eyes.png")
    (ada / "bad eyes.pos").write_text("hello")
    (ada / "dangling.jpg").symlink_to("gone.jpg")
    (ada / "loop").symlink_to(ada)
    for name in "#Recycle", "$Recycle.Bin", "@Recycle":
        shutil.copytree(folder / "synthetic-021", ada / name)
    eyes = photo.with_suffix(".pos").read_text()
    (ada / "dangling.pos").write_text(eyes)
    photo.with_suffix(".pos").rename(ada / f"{'x' * 251}.pos")
    photo.rename(ada / f"{'x' * 251}.png")

    code, out, _ = cli("enroll", trained.path, ada, "--name", "Ada", "--force")
    assert (code, out.count("Skipped"), trained.summary().people["Ada"]) == (1, 2, 4)
    code, out, _ = cli("identify", trained.path, ada, "--out", folder / "named")
    assert (code, out.count("unreadable"), out.count(".png")) == (1, 2, 5)
    assert len(list(folder.glob("named/*.jpg"))) == 4


def test_a_file_name_is_never_taken_for_an_option(cli, trained):
    assert (
        "name=ada.jpg is a file; say whose it is with --name Ada."
        in cli(
            "enroll",
            trained.path,
            shutil.copy(trained.path, trained.path.with_name("name=ada.jpg")),
        )[2]
    )


def copies(photos, folder):
    decisions = [Decision(str(p), None, False, 0, 1, "unknown") for p in photos]
    assert write_copies(photos, decisions, folder) == {}
    return {path.name: Image.open(path).convert("L") for path in folder.glob("*.jpg")}


def test_each_photo_keeps_a_copy_of_its_own(tmp_path):
    photos = [tmp_path / name for name in ("a/x.png", "a/x.png.jpg", "b/x.png")]
    for width, photo in zip((70_000, 90, 80), photos, strict=True):
        photo.parent.mkdir(exist_ok=True)
        Image.new("L", (width, 40)).save(photo)
    for run in photos[:2], photos[2:], photos[:2]:
        written = copies(run, tmp_path / "a/named")
    assert {name: image.width for name, image in written.items()} == {
        "x.png.jpg": 65_500,
        "x.png (2).jpg": 90,
        "x.png (3).jpg": 80,
    }
    assert skface.datasets.find_photos(tmp_path / "a") == (photos[:2], [])


def test_changes_are_told_in_a_line_or_two(cli, gallery):
    for command, told in [
        (("rename", "person 0001", "Ada"), "person 0001 is now Ada."),
        (("merge", "person 0002", "Ada"), "Merged person 0002 into Ada."),
        (("remove", "Ada"), "Removed Ada."),
    ]:
        first, second = cli(command[0], gallery.path, *command[1:])[1].splitlines()
        assert (first, second[:7]) == (told, "People:")


def test_a_photo_deleted_since_cluster_ran_is_skipped(tmp_path):
    table = tmp_path / "clusters.csv"
    table.write_text("cluster,name,path\n0,Ada,gone.jpg")
    (row,) = read_faces(load_clusters(table)[0], keys=True)
    assert row.fault == "no such image file."
