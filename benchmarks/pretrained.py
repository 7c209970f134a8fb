"""Detection by the recipe sface, on real photos.

python benchmarks/pretrained.py FACES [SECTION ...]
"""

import csv
import io
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from skface import FaceDetector, make_recipe
from skface.datasets import load_protocol


def groups(folder):
    """A face is found if a box's centre lies in its own."""
    boxes, n_found, n_false = defaultdict(list), 0, 0
    for row in csv.DictReader((folder / "groups/boxes.csv").read_text().splitlines()):
        path = row.pop("path")
        boxes[path].append(np.reshape([*map(float, row.values())], (2, 2)))
    total = sum(map(len, boxes.values()))
    for path in sorted(folder.glob("groups/*.jpg")):
        left = dict(enumerate(boxes[path.name]))
        for face in FaceDetector().detect(path):
            centre = np.reshape(face.box, (2, 2)).mean(axis=0)
            hits = [
                i for i, (a, b) in left.items() if all((a <= centre) & (centre <= b))
            ]
            n_found, n_false = n_found + bool(hits), n_false + (not hits)
            left.pop(hits[0] if hits else None, None)
    print(f"groups: {n_found} of {total} found, and {n_false} false")


def turned(degrees):
    return lambda image, face: image.rotate(degrees, Image.Resampling.BICUBIC, True)


def enlarged(image, face):
    image.resize((4000, 3000)).save(file := io.BytesIO(), "JPEG", quality=90)
    return file


def cropped(image, face):
    right, left = face.complex_eyes.tolist()
    side = 1.9 * abs(left - right)
    corner = (right + left) / 2 - side * (0.5 + 0.3j)
    return image.crop(
        (corner.real, corner.imag, corner.real + side, corner.imag + side)
    )


def changes(folder):
    """Enrol gt's clients, and identify changed copies of their test photos."""
    protocol = load_protocol(folder / "protocols/gt.csv")
    model = make_recipe("sface").fit(*protocol.train)
    X, y = (column[protocol.test[1].astype(bool)] for column in protocol.test)
    point = model.operating_point_
    print(f"| {len(y)} photos | Ranked first | And verified | And identified |")
    ways = {f"Turned by {d}": turned(d) for d in (0, 90, 180, 270, 35, -35)}
    for name, change in (ways | {"12 MP": enlarged, "Cropped": cropped}).items():
        photos = [change(Image.open(face.image), face) for face in X]
        scores = model.score_samples(photos)
        first = model.classes_[scores.argmax(axis=1)] == y
        thresholds = (
            model.threshold_,
            point.identification_threshold(len(model.classes_)),
        )
        shares = (np.mean(first & (scores.max(axis=1) >= t)) for t in (-1, *thresholds))
        print_row(name, *shares)


def print_row(name, *rates):
    print(
        f"| {name} |",
        " | ".join(f"{100 * rate:.2f}" for rate in rates),
        "|",
        flush=True,
    )


SECTIONS = {section.__name__: section for section in (groups, changes)}

if __name__ == "__main__":
    for section in sys.argv[2:] or SECTIONS:
        SECTIONS[section](Path(sys.argv[1]))
