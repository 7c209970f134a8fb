"""Test HTER of the recipes, and of Bob's ISV, on all eleven protocols.

python benchmarks/errors.py FACES [--systems default bob-isv] [--parts]
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.base import clone

from skface import (
    CosineVerifier,
    DenseDCT,
    EyeLocator,
    EyeRefiner,
    Face,
    evaluate,
    make_recipe,
)
from skface.datasets import load_folder, load_images, load_protocol
from skface.metrics import Trials, error_rates
from skface.recipes import RECIPES

SETS = {
    "orl": [f"orl-{i}" for i in range(1, 6)],
    "yaleb": [f"yaleb-{i}" for i in range(1, 6)],
    "muct": ["muct"],
}

#: The default recipe with one part changed.
PARTS = {
    "None": {},
    "No Tan-Triggs": {"features__tantriggs": "passthrough"},
    "`DenseDCT` for the gradient histograms": {
        "features__gradienthistograms": DenseDCT(12, mirror="fold")
    },
    "No mirror image": {"features__gradienthistograms__mirror": False},
    "Histograms not standardised": {"features__gradienthistograms__standardize": False},
    "No degraded copies": {"n_degraded": 0},
    "80x64 window": {"features__facenormalizer__shape": (80, 64)},
    "Tighter window, eyebrows to mouth": {
        "features__facenormalizer__eye_distance": 0.66,
        "features__facenormalizer__eye_level": 0.22,
    },
    "Plain supervectors (`temperature=1`, `evenness=0`)": {
        "features__gmmsupervectors__temperature": 1,
        "features__gmmsupervectors__evenness": 0,
    },
    "No within-person damping": {"verifier__verifier__regularization": None},
    "No T-norm": {"verifier": CosineVerifier()},
}


def noisy_camera(model, faces):
    """Train the background on muct, and then enrol and test noisy copies of it."""
    protocol = load_protocol(faces / "protocols/muct.csv")
    rng, copies = np.random.default_rng(0), []
    for face in protocol.X:
        grey = np.asarray(Image.open(face.image).convert("L"))
        grey = rng.normal(grey / 2, 6).clip(0, 255).astype(np.uint8)
        copies.append(Face(grey, face.right_eye, face.left_eye))
    noisy = protocol.with_samples(copies)
    model = clone(model).fit_background(*protocol.train).enroll(*noisy.train)
    model.calibrate(*noisy.evaluation)
    X, y = noisy.test
    trials = Trials.from_scores(y, model.score_samples(X), model.classes_)
    return error_rates(trials.y_true, trials.y_score, model.threshold_).hter


def print_row(name, model, faces, noisy=False):
    cells = []
    for protocols in SETS.values():
        rates = []
        for protocol in protocols:
            data = load_protocol(faces / "protocols" / f"{protocol}.csv")
            rates.append(evaluate(model, data).test.hter)
        cells.append(f"{100 * np.mean(rates):.2f}")
    if noisy:
        cells.append(f"{100 * noisy_camera(model, faces):.2f}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def eye_accuracy(faces):
    """Print the shares of images whose worse eye is near its true place."""

    def locate(X):
        return EyeLocator().locate([face.without_eyes() for face in X])

    def points(X):
        return np.array([(face.right_eye, face.left_eye) for face in X])

    muct = load_protocol(faces / "protocols/muct.csv")
    train, found = locate(muct.train[0])
    refiner = EyeRefiner(random_state=0).fit(train[found])
    for name, X in (("bioid", load_images(faces / "bioid")), ("muct", muct.test[0])):
        located, found = locate(X)
        true, located = points(X)[found], located[found]
        distance = np.linalg.norm(true[:, 0] - true[:, 1], axis=1)
        for step, Z in (("located", located), ("refined", refiner.transform(located))):
            errors = np.linalg.norm(points(Z) - true, axis=2).max(axis=1) / distance
            shares = (np.sum(errors <= most) / len(X) for most in (0.05, 0.1, 0.25))
            print(f"{name}, {step}:", *(f"{share:.1%}" for share in shares))


def located_eyes(faces):
    """Compare given with located eyes on the images where a face is found."""
    protocol = load_protocol(faces / "protocols/muct.csv")
    located, found = EyeLocator().locate([face.without_eyes() for face in protocol.X])
    result = evaluate(make_recipe(locate_eyes=True), protocol.with_samples(located))
    print(
        f"Located eyes, counting {np.sum(~found)} with no face: {result.test.hter:.2%}"
    )
    for name, X, refine in (
        ("Given", protocol.X, False),
        ("Located, unrefined", located, False),
        ("Located", located, True),
    ):
        kept = type(protocol)(
            X[found], protocol.subjects[found], protocol.splits[found]
        )
        tests = [
            evaluate(make_recipe(locate_eyes=refine, random_state=seed), kept).test
            for seed in range(20)
        ]
        low, high = tests[0].intervals.hter
        print(
            f"{name}, those left out: {tests[0].hter:.2%} ({low:.2%} to {high:.2%});",
            f"20 seeds: {np.mean([test.hter for test in tests]):.3%}, from",
            *(f"{test.hter:.2%}" for test in tests),
        )


def orl_identification(faces):
    X, y = load_folder(faces / "orl")
    first = np.array([int(face.image.stem) <= 5 for face in X])
    right = make_recipe().fit(X[first], y[first]).predict(X[~first]) == y[~first]
    print(f"ORL, images 1 to 5 enrolled: {right.sum()} of {len(right)} named rightly")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--systems", nargs="*", default=[*RECIPES, "bob-isv"])
    parser.add_argument("--parts", action="store_true", help="study the default recipe")
    args = parser.parse_args()
    print("| System | orl | yaleb | muct |", "|---" * 4 + "|", sep="\n")
    for name in args.systems:
        if name == "bob-isv":
            from bob_isv import bob_isv

            print_row("Bob's ISV with T-norm", bob_isv(), args.faces)
        else:
            print_row(f"`{name}`", make_recipe(name), args.faces)
    if args.parts:
        print("\n| Change | orl | yaleb | muct | noisy |", "|---" * 5 + "|", sep="\n")
        for name, change in PARTS.items():
            model = clone(make_recipe().set_params(**change))
            print_row(name, model, args.faces, noisy=True)
        eye_accuracy(args.faces)
        located_eyes(args.faces)
        orl_identification(args.faces)


if __name__ == "__main__":
    main()
