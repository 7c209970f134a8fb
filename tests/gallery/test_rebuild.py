import os
import subprocess
import sys

import numpy as np
import pytest

from skface import Gallery
from skface.datasets import load_folder


@pytest.fixture
def grown(folder, tmp_path):
    """Return a gallery that grew from 12 to 16 people, whose first had faces kept."""
    (X, y), gallery = load_folder(folder), Gallery(tmp_path / "gallery")
    gallery.enroll(X[:48], y[:48], "gmm-40x32", True, eyes="given", keep_faces=True)
    gallery.enroll(X[48:64], y[48:64], force=True)
    return gallery, X, y


def test_it_equals_a_gallery_made_at_once(grown, tmp_path):
    gallery, X, y = grown
    assert gallery.summary().stricter
    summary, whole = gallery.rebuild(far=0.05), Gallery(tmp_path / "whole")
    whole.enroll(X[:64], y[:64], "gmm-40x32", True, eyes="given", far=0.05)
    assert (summary.stricter, summary.threshold) == ({}, whole.summary().threshold)
    assert gallery.identify(X[60:70]) == whole.identify(X[60:70])


def test_kept_faces_stand_in_and_nobody_is_lost(grown):
    gallery, X, y = grown
    for face in *X[:4], *X[60:64]:
        face.image.unlink()
    before = gallery.path.read_bytes()
    with pytest.raises(ValueError, match=f"would be lost: {y[60]}\\."):
        gallery.rebuild("supervector")
    assert gallery.path.read_bytes() == before
    gallery.remove(y[60])
    summary = gallery.rebuild("supervector")
    assert (summary.recipe, summary.people[y[0]]) == ("supervector", 4)
    assert gallery.remove(y[4], X[4]).people[y[4]] == 3


def test_remove_erases_paths_and_crops(grown):
    gallery, X, y = grown
    marks = os.fsencode(X[0].image.parent), b"JFIF"
    assert [gallery.path.read_bytes().count(mark) for mark in marks] == [4, 48]
    gallery.remove(y[0])
    assert [gallery.path.read_bytes().count(mark) for mark in marks] == [0, 44]


@pytest.mark.parametrize("stop", ["raise KeyboardInterrupt", "os.kill(os.getpid(), 9)"])
def test_a_stopped_rebuild_changes_nothing(grown, stop):
    gallery, before = grown[0], grown[0].summary()
    script = (
        "import os, sys, skface.gallery._enrolment\n"
        f"def stop(*_): print('Half done', flush=True); {stop}\n"
        "skface.gallery._enrolment.summarize = stop\n"
        "skface.Gallery(sys.argv[1]).rebuild(far=0.05)"
    )
    command = sys.executable, "-c", script, gallery.path
    run = subprocess.run(command, capture_output=True)
    assert run.stdout.strip() == b"Half done"
    assert Gallery(gallery.path).summary() == before


def test_a_pretrained_gallerys_far_needs_no_photos(gallery, recipe, shots):
    summary = gallery.rebuild(far=0.001)
    assert summary.threshold == recipe.operating_point_.at(0.001).threshold
    assert np.all(gallery.identify(shots(range(20))[0]))


def test_paths_do_not_depend_on_a_folder_that_they_only_pass(folder, tmp_path):
    (detour := tmp_path / "sorted").mkdir()
    (X, y), gallery = load_folder(detour / ".." / folder.name), Gallery(tmp_path / "g")
    gallery.enroll(X[:48], y[:48], "gmm-40x32", True, eyes="given")
    detour.rmdir()
    assert sum(gallery.rebuild().people.values()) == 48
