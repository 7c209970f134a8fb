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


def scenes(folder):
    """Yield each scene of groups, with its faces' boxes as two corners each."""
    boxes = defaultdict(list)
    for row in csv.DictReader((folder / "groups/boxes.csv").read_text().splitlines()):
        path = row.pop("path")
        boxes[path].append(np.reshape([*map(float, row.values())], (2, 2)))
    for path in sorted(folder.glob("groups/*.jpg")):
        yield Image.open(path), boxes[path.name]


def count(image, boxes, width):
    """Return how many faces are found, and how many are false, left of this width.

    A face is found if a box's centre lies in its own.
    """
    left, n_false = dict(enumerate(boxes)), 0
    for face in FaceDetector().detect(image):
        centre = np.reshape(face.box, (2, 2)).mean(axis=0)
        hits = [i for i, (a, b) in left.items() if all((a <= centre) & (centre <= b))]
        n_false += not hits and centre[0] < width
        left.pop(hits[0] if hits else None, None)
    return len(boxes) - len(left), n_false


def groups(folder):
    """Search the scenes as they are, and with one more face beside each."""
    portrait = Image.open(folder / "gt/s01/01.jpg").crop((80, 0, 380, 300))
    for name, degrees in {
        "none": None,
        "large": 0,
        "sideways": 90,
        "upside down": 180,
    }.items():
        counts = []
        for image, boxes in scenes(folder):
            scene, (width, height) = image, image.size
            if degrees is not None:
                scene = Image.new("RGB", (width + height, height))
                scene.paste(image)
                scene.paste(
                    portrait.rotate(degrees).resize((height, height)), (width, 0)
                )
            added = [np.array([[width, 0], [width + height, height]])]
            counts.append(
                [len(boxes), *count(scene, boxes, width), count(scene, added, 0)[0]]
            )
        total, n_found, n_false, n_added = np.sum(counts, axis=0)
        print(
            f"groups, added face {name}: {n_found} of {total} found, {n_false} false, "
            f"and {n_added} of those added"
        )


def sizes(folder):
    """Paste forty faces into a 12-megapixel photo, at shares of its shorter side."""
    photos = sorted(folder.glob("lfw/*/*_0001.jpg"))[::100][:40]
    for share in 0.01, 0.0125, 0.015, 0.02, 0.04:
        scene, boxes = Image.new("RGB", (4000, 3000), (120, 140, 110)), []
        side = round(share * 3000 * 250 / 97)  # LFW's faces are about 97 pixels wide.
        for i, photo in enumerate(photos):
            corner = np.array([100 + i % 8 * 480, 100 + i // 8 * 560])
            scene.paste(Image.open(photo).resize((side, side)), tuple(corner))
            boxes.append(corner + side * np.array([[0.35], [0.65]]))
        scene.save(file := io.BytesIO(), "JPEG", quality=90)
        print(f"Faces {share:.2%} wide: {count(file, boxes, 0)[0]} of 40 found")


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


SECTIONS = {section.__name__: section for section in (groups, sizes, changes)}

if __name__ == "__main__":
    for section in sys.argv[2:] or SECTIONS:
        SECTIONS[section](Path(sys.argv[1]))
