import errno
import os
import unicodedata

import pytest

from skface._files import Outputs, absolute_path, atomic_write, remove_partial_writes
from skface._tables import image_path


def test_a_job_replaces_only_its_own_unchanged_files(tmp_path):
    Outputs(tmp_path, ["job"]).write("José a/1.txt", b"first")
    Outputs(tmp_path, ["job"]).write("José a/1.txt", b"second")
    path = tmp_path / "José a/1.txt"
    with pytest.raises(FileExistsError, match=r"1\.txt would be lost"):
        Outputs(tmp_path, ["other job"]).write("José a/1.txt", b"third")
    with pytest.raises(FileExistsError, match=r"1\.txt is an input"):
        Outputs(tmp_path, ["job"], [path]).write("José a/1.txt", b"third")
    assert path.read_bytes() == b"second"
    path.write_bytes(b"edited")
    with pytest.raises(FileExistsError, match="would be lost"):
        Outputs(tmp_path, ["job"]).write("José a/1.txt", b"third")


def test_a_path_is_one_job_however_it_is_spelt(tmp_path):
    Outputs(tmp_path, [tmp_path / "data"]).write("a", b"")
    Outputs(tmp_path, [tmp_path / "x/../data"]).check("a")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
def test_links_and_permissions(tmp_path):
    outputs = Outputs(tmp_path / "out", ["job"])
    outputs.write("faces", b"", private=True)
    outputs.write("table", b"")
    (tmp_path / "plain").touch()
    assert (tmp_path / "out/faces").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "out/table").stat().st_mode == (
        tmp_path / "plain"
    ).stat().st_mode
    (tmp_path / "out/link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(FileExistsError):
        outputs.write("link", b"")
    with pytest.raises(ValueError, match="outside the folder"):
        outputs.write("../elsewhere", b"")
    assert not (tmp_path / "elsewhere").exists()


def test_stale_files_go_and_all_others_stay(tmp_path):
    for name in ("again", "stale é", "edited"):
        Outputs(tmp_path, ["job"]).write(name, b"")
    Outputs(tmp_path, ["other job"]).write("other", b"")
    (tmp_path / "edited").write_text("notes")
    outputs = Outputs(tmp_path, ["job"])
    outputs.write("again", b"")
    outputs.remove_stale()
    assert {p.name for p in tmp_path.glob("[!.]*")} == {"again", "edited", "other"}


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Outputs(tmp_path, ["job"]).write("scores.csv", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*scores\.csv'"):
        Outputs(tmp_path, ["job"]).write("scores.csv", b"new")
    assert (tmp_path / "scores.csv").read_bytes() == b"old"
    assert not list(tmp_path.glob("*.partial"))


def test_a_killed_writers_draft_is_removed(tmp_path):
    with atomic_write(tmp_path / "model"):
        (draft,) = tmp_path.iterdir()
    draft.touch()
    remove_partial_writes(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize(("on_disk", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_table_may_encode_a_paths_accents_otherwise(tmp_path, on_disk, typed):
    (photo := tmp_path / unicodedata.normalize(on_disk, "Zoë.jpg")).touch()
    cell = unicodedata.normalize(typed, "Zoë.jpg")
    assert image_path(tmp_path / "table.csv", cell).samefile(photo)


def test_an_absolute_path_leaves_a_link_as_the_system_does(tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real/inner")
    (tmp_path / "real/alias").symlink_to(tmp_path / "real/inner")
    assert absolute_path(tmp_path / "link/../alias") == tmp_path / "real/alias"
