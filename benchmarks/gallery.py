"""Measured error rates of galleries, as means of several draws.

python benchmarks/gallery.py FACES [SECTION ...] [--draws 10]

Every photo goes through `Gallery`. To save time, each is read only once per model.
"""

import argparse
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
from faces import SETS, load
from spoilings import SPOILINGS, spoilt

from skface import Face, FaceClusterer, Gallery, make_recipe
from skface.detection import find_faces
from skface.gallery import _deciding, _gallery, _reading


def read_once():
    """Remember what the pretrained recipe, and the cascades, find in each photo."""
    read_photo, candidates, memory = _reading._read_photo, _reading.candidates, {}

    def remembered(key, face, compute):
        key = key, id(face.photo.source)
        if key not in memory:
            memory[key] = face.photo.source, compute()
        return memory[key][1]

    def reading(model, purpose, face):
        if not model.pretrained:
            return read_photo(model, purpose, face)
        whole = remembered("sface", face, lambda: read_photo(model, "enroll", face))
        sightings = _reading.wanted(whole.sightings, purpose)
        return _reading.Reading(face.name, sightings, whole.fault, whole.n_faces)

    def found(detector, face):
        faces = remembered(type(detector), face, lambda: candidates(detector, face))
        return [other.replace(photo=face.photo) for other in faces]

    _reading._read_photo, _reading.candidates = reading, found


@cache
def people(folder, name):
    """Return each person's photos."""
    X, y = load(folder, name)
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


def accepted(roster, readings, names):
    """Return what verify decides, as (photo, name); NaN for a photo with no face."""
    rows = [roster.row(name) for name in names]
    thresholds = roster.verify_point.threshold + roster.margins[rows]
    decisions = np.full((len(readings), len(rows)), np.nan)
    for decision, reading in zip(decisions, readings, strict=True):
        for face in _reading.wanted(reading.sightings, "main"):
            decision[:] = roster.scores(face.sample[None], rows)[0] >= thresholds
    return decisions


def later_rates(gallery, enrolled, probes, strangers):
    """Add people; return their FAR, the strangers named, their FRR, photos skipped."""
    X, y = named(enrolled, "later")
    names, skipped = [], 1.0
    with suppress(ValueError):
        summary = gallery.enroll(X, y)
        names, skipped = list(summary.added), len(summary.skipped) / len(X)
    if not names:
        return np.nan, np.nan, np.nan, skipped
    roster, (X, y) = gallery._current(), named(probes, "later")
    strangers, probes = (_gallery._read(roster, Z, "all") for Z in (strangers, X))
    largest = [replace(r, sightings=r.sightings[:1]) for r in strangers if r.sightings]
    own = y[:, None] == np.array(names)
    identified = _deciding.identify(roster, largest)
    return (
        np.nanmean(accepted(roster, strangers, names)),
        np.mean([decision.accepted for decision in identified]),
        1 - np.nansum(accepted(roster, probes, names)[own]) / own.sum(),
        skipped,
    )


def row(name, draws):
    means = np.ma.masked_invalid(draws).mean(axis=0).filled(np.nan)
    cells = " | ".join(f"{100 * mean:.1f}" for mean in means)
    print(f"| {name} | {cells} |", flush=True)


def cameras(folder, n_draws, recipe="sface"):
    print("| 20 people, then 5 | FAR | Strangers named | FRR | Photos skipped |")
    draws = {pair: [] for pair in permutations(SETS, 2)}
    for first, seed in np.ndindex(len(SETS), n_draws):
        rng, first = np.random.default_rng([first, seed]), SETS[first]
        with new_gallery() as gallery:
            photos = choose(people(folder, first), 20, 3, rng)[0]
            gallery.enroll(*named(photos, "first"), recipe)
            content = gallery.path.read_bytes()
            for second in sorted(set(SETS) - {first}):
                gallery.path.write_bytes(content)
                later = choose(people(folder, second), 5, 3, rng, 60)
                draws[first, second].append(later_rates(gallery, *later))
    for pair, rates in draws.items():
        row(", then ".join(pair), rates)


def trained(folder, n_draws):
    cameras(folder, n_draws, "supervector")


def spoilings(folder, n_draws):
    print("| 20 people, then 5 spoilt | FAR | Strangers named | FRR | Photos skipped |")
    muct, detector = people(folder, "muct"), make_recipe("sface").detector
    groups = [find_faces(detector, group[::2])[0] for group in muct[1::5]]
    for name in SPOILINGS:
        copies = [
            np.array([Face(spoilt(name, face), name=face.name) for face in group])
            for group in groups
        ]
        draws = []
        for rng in map(np.random.default_rng, range(n_draws)):
            with new_gallery() as gallery:
                gallery.enroll(*named(choose(muct[::5], 20, 3, rng)[0], "first"))
                draws.append(later_rates(gallery, *choose(copies, 5, 3, rng)))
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


SECTIONS = {f.__name__: f for f in (cameras, spoilings, lfw, clusters, trained)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--draws", type=int, default=10)
    args = parser.parse_args()
    read_once()
    for section in args.sections or SECTIONS:
        SECTIONS[section](args.faces, args.draws)
