"""An index, its searches, rebuild and video: errors and times.

python benchmarks/library.py FACES [SECTION ...]
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from skface import Face, Gallery, PhotoIndex, make_recipe
from skface.datasets import load_folder
from skface.detection import FaceRow, FaceTable
from skface.library._store import Stamp, opened


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def lfw(folder, home):
    X, y = load_folder(folder / "lfw")
    model, index = make_recipe("sface").without_people(), PhotoIndex(home / "lfw")
    model.read(X[:8], every_face=True)
    _, plain = timed(lambda: model.read(X, every_face=True))
    update, first = timed(index.update, folder / "lfw")
    _, again = timed(index.update, folder / "lfw")
    print(
        f"{update.n_faces:,} faces: described in {plain:.1f} s, indexed in "
        f"{first:.1f} s"
    )
    print(f"An update with nothing new: {again:.2f} s")

    names, counts = np.unique(y, return_counts=True)
    rng, n_right, n_returned, n_photos = np.random.default_rng(0), 0, 0, 0
    for name in rng.choice(names[counts >= 4], 50, replace=False):
        example = rng.choice(X[y == name])
        found = {Path(d.image) for d in index.find(example)} - {example.image.resolve()}
        n_right += sum(path.parent.name == name for path in found)
        n_returned, n_photos = n_returned + len(found), n_photos + (y == name).sum() - 1
    print(f"find: {n_right} of {n_returned} right, of {n_photos} other photos")


def million(folder, home):
    """Fill an index with random vectors, a thousand to a photo."""
    example, index = folder / "gt/s01/01.jpg", PhotoIndex(home / "million")
    index.update(example.parent)
    verifier, rng = index.model.verifier_, np.random.default_rng(0)
    face = Face("none.jpg", box=(0, 0, 9, 9))
    with opened(index.path) as store, store.transaction():
        for batch in range(2500):
            samples = verifier.prepare(rng.normal(size=(400, 128)).astype("f4"))
            files = [
                (f"/{batch}/{i}.jpg", Stamp(0, 0, ""), f"{batch}{i}")
                for i in range(400)
            ]
            store.add(
                files,
                FaceTable(
                    FaceRow(i, "", face, sample=s) for i, s in enumerate(samples)
                ),
            )
    found, seconds = timed(PhotoIndex(index.path).find, example)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"find among a million: {len(found)} found in {seconds:.2f} s, {megabytes} MB"
    )


def rebuild(folder, home):
    X, y = load_folder(folder / "gt")
    person, shot = np.unique(y, return_inverse=True)[1], np.arange(len(y)) % 15
    grown, whole = Gallery(home / "grown"), Gallery(home / "whole")
    for gallery, start, stop in (grown, 0, 12), (grown, 12, 24), (whole, 0, 24):
        rows = (start <= person) & (person < stop) & (shot < 4)
        gallery.enroll(X[rows], y[rows], "supervector")
    probes = (person < 24) & (shot >= 4)

    def named(gallery):
        return sum(
            d.name == name
            for d, name in zip(gallery.identify(X[probes]), y[probes], strict=True)
        )

    before = named(grown)
    grown.rebuild()
    print(
        f"Of {probes.sum()} photos, named: {before} as grown, {named(grown)} rebuilt, "
        f"{named(whole)} made at once"
    )


def video(folder, home):
    """Time the tests' minute of 1080p, against OpenCV on each of 90 frames."""
    import cv2
    from speed_pretrained import OpenCV

    sys.path.append(str(Path(__file__).parents[1]))
    from tests.library.test_video import script, write_video

    gt = [sorted(person.iterdir()) for person in sorted(folder.glob("gt/s*"))]
    path, gallery = (
        write_video(home / "minute.mp4", gt, script(4)),
        Gallery(home / "family"),
    )
    gallery.enroll([photos[0] for photos in gt[:3]], [*"ABC"])
    _, ours = timed(gallery.identify_video, path)
    peer, capture, theirs = OpenCV(), cv2.VideoCapture(str(path)), 0.0
    for number in range(1800):
        (_, frame), seconds = timed(capture.read)
        theirs += seconds + (
            0 if number % 20 else 20 * timed(peer.every_face, frame)[1]
        )
    print(
        f"A minute of video: {ours:.1f} s; OpenCV ~{theirs:.0f} s; ratio "
        f"{theirs / ours:.1f}"
    )


SECTIONS = {section.__name__: section for section in (million, lfw, rebuild, video)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for section in args.sections or SECTIONS:
            SECTIONS[section](args.faces, Path(home))
