"""The FAR of a pretrained recipe within groups of people, and what it costs.

python benchmarks/population.py FACES [SECTION ...] [--copy]

With --copy, the recipe is a re-saved SFace with FairFace as its background.
"""

import argparse
import tempfile
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import onnx
from degradations import DEGRADATIONS, degraded
from faces import SETS, load
from fit_population import fit

from skface import FaceClusterer, Gallery, evaluate, make_recipe
from skface.datasets import load_attributes, load_folder, load_pairs, make_faces
from skface.networks import network_file

AGES = (0, 2), (3, 6), (7, 12), (13, 19), (20, 64), (65, 120)
RACES = "White", "Black", "Asian", "Indian"
FEWEST = 40


def read(model, photos):
    """Return the faces found, their samples, and a mask of the photos that have one."""
    table = model.read(model.validate(photos))
    return table.found.column("face"), table.samples, table.is_found


def rates(model, samples, people):
    """Return the FARs of all pairs at 1% and at 0.1%, and the FRR at 1%."""
    scores, same = model.verifier_.compare(samples, samples), people[:, None] == people
    usual, strict = (model.operating_point_.at(far).threshold for far in (0.01, 0.001))
    impostor, genuine = scores[~same], scores[np.triu(same, 1)]
    frr = np.mean(genuine < usual) if len(genuine) else np.nan
    return np.mean(impostor >= usual), np.mean(impostor >= strict), frr


def row(name, *cells):
    print(
        f"| {name} |",
        " | ".join(f"{100 * cell:.2f}" for cell in cells),
        "|",
        flush=True,
    )


@cache
def utk(folder):
    photos = np.array(sorted(folder.glob("utk/*.jpg")))
    return photos, *np.array([photo.name.split("_")[:3] for photo in photos], int).T


def fgnet(folder):
    X, y = load_folder(folder / "fgnet")
    return X, y, np.array([int(face.image.stem[4:6]) for face in X])


def between(ages, low, high):
    return (low <= ages) & (ages <= high)


def print_groups(name, model, photos, people, groups):
    _, samples, found = read(model, photos)
    for group, mask in groups.items():
        if (n := mask[found].sum()) >= FEWEST:
            members = np.flatnonzero(mask[found])
            figures = rates(model, samples[members], people[found][members])
            row(f"{name}, {group} | {n}", *figures[:2])


def groups(folder, model):
    print("| Both people | Photos | FAR | At 0.1% |")
    photos, age, sex, race = utk(folder)
    masks = {f"{low} to {high}": between(age, low, high) for low, high in AGES}
    for (i, name), (low, high) in product(enumerate(RACES), [*AGES, (0, 12)]):
        masks[f"{name}, {low} to {high}"] = (race == i) & between(age, low, high)
    for (i, name), (j, word) in product(
        enumerate(RACES), enumerate(["male", "female"])
    ):
        masks[f"{name}, {word}"] = (race == i) & (sex == j)
    print_groups("utk", model, photos, np.arange(len(photos)), masks)

    X, y, age = fgnet(folder)
    print_groups(
        "fgnet", model, X, y, {f"{a} to {b}": between(age, a, b) for a, b in AGES}
    )
    X, y = load(folder, "muct")
    sex = np.array([face.image.stem[-2] for face in X])
    print_groups("muct", model, X, y, {"female": sex == "f", "male": sex == "m"})
    X, y = make_faces(200, 1, random_state=2)
    print_groups("make_faces", model, X, y, {"drawn": y == y})


def fairface(folder, model):
    """The shipped model has seen all of FairFace, so fit another without a third."""
    X, y, labels = load_attributes(folder / "fairface/labels.csv")
    held = np.arange(len(X)) % 3 == 0
    age, sex, race = (labels[name][held] for name in ("age", "gender", "race"))
    masks = {name: age == name for name in np.unique(age)}
    for name in np.unique(race):
        masks[f"{name}, children"] = (race == name) & np.isin(age, ["0-2", "3-9"])
        masks |= {f"{name}, {s}": (race == name) & (sex == s) for s in np.unique(sex)}
    masks["Female"] = sex == "Female"
    print_groups("fairface", fit(X[~held]), X[held], y[held], masks)


def sets(folder, model):
    print("| Set | No face | FAR | At 0.1% | FRR |")
    for name in SETS:
        X, y = load(folder, name)
        _, samples, found = read(model, X)
        row(name, 1 - found.mean(), *rates(model, samples, y[found]))
    X, y, age = fgnet(folder)
    _, samples, found = read(model, X)
    y, age = y[found], age[found]
    is_rejected = model.verifier_.compare(samples, samples) < model.threshold_
    close = np.triu(y[:, None] == y, 1) & (abs(age[:, None] - age) <= 2)
    for low, high in AGES[:4]:
        pairs = close & np.outer(*[between(age, low, high)] * 2)
        row(
            f"fgnet, FRR at {low} to {high}, {pairs.sum()} pairs",
            is_rejected[pairs].mean(),
        )


def lfw(folder, model):
    result = evaluate(model, load_pairs(folder / "lfw/pairs.txt"))
    folds, trials = result.fold_accuracies, result.test.trials
    row(
        "LFW: ten folds, folds 1 to 3, folds 4 to 10",
        folds.mean(),
        folds[:3].mean(),
        folds[3:].mean(),
    )
    row("FRR of its pairs", np.mean(trials.y_score[trials.y_true] < model.threshold_))


def degradations(folder, model):
    print("| Both photos degraded | No face | FAR | At 0.1% | FRR |")
    for name, step in ("muct", 11), ("gt", 4), ("orl", 2), ("lfw", 30):
        X, y = load(folder, name)
        faces, _, found = read(model, X[::step])
        for way in DEGRADATIONS:
            _, samples, kept = read(model, [degraded(way, face) for face in faces])
            row(
                f"{name}: {way}",
                1 - kept.mean(),
                *rates(model, samples, y[::step][found][kept]),
            )


def families(folder, model):
    photos, age, _, _ = utk(folder)
    gt, rng = load(folder, "gt")[0], np.random.default_rng(0)
    infants, children = photos[between(age, 0, 2)], photos[between(age, 3, 6)]
    X, y, years = fgnet(folder)
    small = [X[(y == person) & (years <= 6)] for person in np.unique(y)]
    small = [group for group in small if len(group) > 1]
    shares = []
    for _ in range(10):
        infants, children, adults = map(rng.permutation, (infants, children, gt[::15]))
        pupils = [small[i] for i in rng.permutation(len(small))[:20]]
        draws = [
            ([*adults[:4], infants[0]], range(5), infants[1:]),
            (children[:20], range(20), children[20:]),
            (
                np.concatenate(pupils),
                np.repeat(range(20), [*map(len, pupils)]),
                children,
            ),
        ]
        for people, names, strangers in draws:
            with tempfile.TemporaryDirectory() as home:
                gallery = Gallery(Path(home, "gallery"))
                gallery.enroll(people, list(names), model, force=True)
                shares.append(np.mean([*map(bool, gallery.identify(strangers))]))
    shares = np.reshape(shares, (-1, 3))
    print("| Strangers named | Family | Class | Class, several photos each |")
    row("mean of ten draws", *shares.mean(axis=0))
    row("worst", *shares.max(axis=0))
    sizes = [
        np.bincount(
            FaceClusterer(recipe=model).fit_predict(rng.permutation(infants)[:200]) + 1
        )[1:].max()
        for _ in range(5)
    ]
    print("The largest cluster among 200 infants, in five draws:", *sizes)


SECTIONS = {
    section.__name__: section
    for section in (groups, fairface, sets, lfw, degradations, families)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--copy", action="store_true")
    args = parser.parse_args()
    model = make_recipe("sface").without_people()
    with (
        tempfile.TemporaryDirectory() as home,
        warnings.catch_warnings(action="ignore"),
    ):
        if args.copy:
            network = onnx.load(network_file("sface"))
            network.doc_string = "saved again"
            onnx.save(network, path := Path(home, "copy.onnx"))
            model = make_recipe("sface").set_params(features__model=path)
            model.fit_background(load_attributes(args.faces / "fairface/labels.csv")[0])
        for section in args.sections or SECTIONS:
            SECTIONS[section](args.faces, model)
