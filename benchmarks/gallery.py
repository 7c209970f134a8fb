"""Measured error rates of galleries, as means of several draws.

python benchmarks/gallery.py FACES [SECTION ...] [--draws 10]

Every photo goes through `Gallery`. To save time, its faces are found only once.
"""

import argparse
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from degradations import DEGRADATIONS, degraded
from faces import SETS, load

from skface import Calibration, EyeLocator, Face, FaceClusterer, FaceDetector, Gallery
from skface.detection import find_faces

# The sets that a trained gallery begins with.
FIRST = "gt", "muct", "orl"


def detect_once(detector):
    """Make a class of detectors remember what it finds in each photo."""
    iter_faces, memory = detector.iter_faces, {}

    def remembered(self, photo):
        key = photo.checksum()
        if key not in memory:
            memory[key] = [f.replace(photo=None) for f in iter_faces(self, photo)]
        return [face.replace(photo=photo) for face in memory[key]]

    detector.iter_faces = remembered


@cache
def people(folder, name):
    """Return each person's photos; for ``(folder, True)``, the development ones."""
    folder, development = folder if isinstance(folder, tuple) else (folder, False)
    X, y = load(folder, name, development)
    return [X[y == person] for person in np.unique(y)]


def choose(groups, n_clients, n_photos, rng, n_strangers=100):
    """Return clients' photos to enrol and to probe with, and strangers' photos."""
    groups = [rng.permutation(groups[i]) for i in rng.permutation(len(groups))]
    fewest = n_photos + (n_photos > 1)
    clients = [i for i, group in enumerate(groups) if len(group) >= fewest][:n_clients]
    others = [groups[i][:3] for i in np.setdiff1d(np.arange(len(groups)), clients)]
    enrolled = [groups[i][:n_photos] for i in clients]
    probes = [groups[i][n_photos:][:8] for i in clients]
    return enrolled, probes, np.concatenate(others)[:n_strangers]


def named(groups, prefix):
    names = [f"{prefix} {i}" for i, group in enumerate(groups) for _ in group]
    return np.concatenate(groups), np.array(names)


@contextmanager
def new_gallery():
    with tempfile.TemporaryDirectory() as folder:
        yield Gallery(Path(folder, "gallery"))


def later_rates(gallery, enrolled, probes, strangers, margins=(None,)):
    """Add people, and return percentages for each margin; None is the gallery's own.

    They are the new people's FAR, the strangers named, the FRR, the new people's
    photos named rightly, and the photos skipped.
    """
    X, y = named(enrolled, "later")
    names, skipped = [], 1.0
    with suppress(ValueError):
        summary = gallery.enroll(X, y)
        names, skipped = list(summary.added), len(summary.skipped) / len(X)
    if not names:
        return [[np.nan] * 4 + [skipped]] * len(margins)
    model, (X, y) = gallery.model, named(probes, "later")
    is_enrolled = np.isin(y, names)
    strangers = model.read(model.validate(strangers)).found
    table = model.read(model.validate(X[is_enrolled]))
    probes, y = table.found, y[is_enrolled][table.is_found]
    columns = np.searchsorted(model.classes_, names)
    rates = []
    for margin in margins:
        if margin is not None:
            margin = Calibration(margin=margin).margin_above(model.operating_point_)
            model.margins_ = dict.fromkeys(names, margin)
        impostor, genuine = (
            np.array([model.decide(faces, column) for column in columns], bool)
            for faces in (strangers, probes)
        )
        rates.append(
            [
                impostor.mean(),
                np.mean([d.accepted for d in model.decide(strangers)]),
                1 - genuine[np.c_[names] == y].mean(),
                np.mean([d.name for d in model.decide(probes)] == y),
                skipped,
            ]
        )
    return rates


def row(name, draws):
    means = np.ma.masked_invalid(draws).mean(axis=0).filled(np.nan)
    cells = " | ".join(f"{100 * mean:.1f}" for mean in means)
    print(f"| {name} | {cells} |", flush=True)


HEADER = "FAR | Strangers named | FRR | Named rightly | Photos skipped |"


def later_draws(folder, n_draws, recipe, firsts, n_first, margins=(None,)):
    """Return, for each first and later set, the rates of five later people."""
    draws = {pair: [] for pair in product(firsts, SETS)}
    for first, seed in product(firsts, range(n_draws)):
        rng = np.random.default_rng([SETS.index(first), seed])
        groups = people(folder, first)
        order = sorted(rng.permutation(len(groups)), key=lambda i: len(groups[i]) < 4)
        with new_gallery() as gallery:
            photos = [rng.permutation(groups[i])[:3] for i in order[:n_first]]
            gallery.enroll(*named(photos, "first"), recipe)
            content = gallery.path.read_bytes()
            for second in SETS:
                gallery.path.write_bytes(content)
                rest = [groups[i] for i in order[n_first:]]
                pool = rest if second == first else people(folder, second)
                later = choose(pool, 5, 3, rng, 60)
                draws[first, second].append(later_rates(gallery, *later, margins))
    return {pair: np.array(rates) for pair, rates in draws.items()}


def cameras(folder, n_draws):
    print(f"| sface: 20 people, then 5 | {HEADER}")
    for pair, rates in later_draws(folder, n_draws, "sface", SETS, 20).items():
        row(", then ".join(pair), rates[:, 0])


def trained(folder, n_draws):
    print(f"| supervector: 12 people, then 5 | {HEADER}")
    for pair, rates in later_draws(folder, n_draws, "supervector", FIRST, 12).items():
        row(", then ".join(pair), rates[:, 0])


def margin(folder, n_draws):
    """Derive the margin on development photos: the least that keeps the FAR."""
    margins = np.arange(0.25, 0.51, 0.025)
    draws = later_draws((folder, True), n_draws, "supervector", FIRST, 12, margins)
    means = {pair: np.nanmean(rates, axis=0) for pair, rates in draws.items()}
    same = np.array([means[name, name] for name in FIRST])
    other = np.array([rates for (a, b), rates in means.items() if a != b])
    print("| Margin | Another set: FAR | Strangers named | Same: FRR | Named |")
    for i, share in enumerate(margins):
        worst = *other[:, i, :2].max(axis=0), same[:, i, 2].max(), same[:, i, 3].min()
        row(f"{share:.3f}", [worst])


def twins(folder, n_draws):
    """See how far one person under two names moves a trained gallery's threshold."""
    print(
        "| 13 people | Threshold | With one of them under two names | Photos skipped |"
    )
    for name in FIRST:
        draws = []
        for rng in map(np.random.default_rng, range(n_draws)):
            enrolled, probes, _ = choose(people(folder, name), 13, 3, rng)
            summaries = []
            for groups in enrolled, [*enrolled[:12], probes[0][:3]]:
                with new_gallery() as gallery:
                    summaries.append(gallery.enroll(*named(groups, "p"), "supervector"))
            skipped = len(summaries[0].skipped) / 39
            draws.append([*(s.threshold / 100 for s in summaries), skipped])
        row(name, draws)


def degradations(folder, n_draws):
    print(f"| 20 people, then 5 degraded | {HEADER}")
    muct = people(folder, "muct")
    groups = [find_faces(FaceDetector(), group[::2])[0] for group in muct[1::5]]
    for name in DEGRADATIONS:
        copies = [
            np.array([Face(degraded(name, face), name=face.name) for face in group])
            for group in groups
        ]
        draws = []
        for rng in map(np.random.default_rng, range(n_draws)):
            with new_gallery() as gallery:
                gallery.enroll(*named(choose(muct[::5], 20, 3, rng)[0], "first"))
                draws += later_rates(gallery, *choose(copies, 5, 3, rng))
        row(name, draws)


def lfw(folder, n_draws):
    groups = people(folder, "lfw")
    with new_gallery() as gallery:
        X, y = named(groups, "person")
        print(f"All of lfw: {len(gallery.enroll(X, y).skipped) / len(X):.2%} skipped")
    print("| Gallery | Clients named rightly | Strangers named | printed |")
    for n_people, n_photos in (100, 3), (3000, 1):
        draws = []
        for rng in map(np.random.default_rng, range(n_draws)):
            enrolled, probes, strangers = choose(groups, n_people, n_photos, rng, 2000)
            with new_gallery() as gallery:
                summary = gallery.enroll(*named(enrolled, "person"))
                X, y = named(probes, "person")
                right = np.array([d.name for d in gallery.identify(X)]) == y
                wrong = [d.accepted for d in gallery.identify(strangers)]
            draws.append([right.mean(), np.mean(wrong), summary.stranger_rate])
        row(f"{n_people:,} people, {n_photos} photos each", draws)


def clusters(folder, n_draws):
    for name in SETS:
        X, y = named(people(folder, name), "person")
        labels = FaceClusterer().fit_predict(X)
        labels[labels < 0] = -1 - np.arange((labels < 0).sum())
        same, together = y[:, None] == y, labels[:, None] == labels
        both = (same & together).sum(axis=1)
        precision, recall = (np.mean(both / m.sum(axis=1)) for m in (together, same))
        print(f"{name}: B-cubed F {2 * precision * recall / (precision + recall):.3f}")


SECTIONS = {
    section.__name__: section
    for section in (cameras, degradations, lfw, clusters, trained, margin, twins)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--draws", type=int, default=10)
    args = parser.parse_args()
    detect_once(EyeLocator)
    detect_once(FaceDetector)
    for section in args.sections or SECTIONS:
        SECTIONS[section](args.faces, args.draws)
