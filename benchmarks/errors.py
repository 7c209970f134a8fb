"""Test HTER of the recipes, and of Bob's ISV, on all twelve protocols.

python benchmarks/errors.py FACES [--systems supervector bob-isv] [--seeds 5]
                                  [--parts] [--eyes]
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.base import clone

from skface import (
    CosineVerifier,
    EyeLocator,
    EyeRefiner,
    Face,
    evaluate,
    make_recipe,
)
from skface.datasets import load_folder, load_images, load_protocol
from skface.metrics import Trials, error_rates

SETS = {
    "orl": [f"orl-{i}" for i in range(1, 6)],
    "yaleb": [f"yaleb-{i}" for i in range(1, 6)],
    "muct": ["muct"],
    "gt": ["gt"],
}


STREAMS = "features__featureunion__"


def tight(*streams):
    """Shrink these streams' windows to the eyebrows and the mouth."""
    window = {"eye_distance": 0.66, "eye_level": 0.22}
    return {
        f"{STREAMS}{stream}__facenormalizer__{name}": value
        for stream in streams
        for name, value in window.items()
    }


#: A recipe with one part changed.
PARTS = {
    "supervector": {
        "Tighter windows": tight("inner", "head"),
        "No second stream": {f"{STREAMS}head": "drop"},
        "No Tan-Triggs": {f"{STREAMS}inner__tantriggs": "passthrough"},
        "No degraded copies": {"n_degraded": 0},
        "No turned copies": {"n_turned": 0},
        "`CosineVerifier`": {"verifier__verifier": CosineVerifier()},
    },
    "supervector-large": {"Tighter windows": tight("inner", "face", "head")},
}


def noisy_camera(model, protocol):
    """Enrol and test dark, noisy copies, with a model fitted on the originals."""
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


def hter(model, faces, name):
    """Return the mean over a set's protocols, in percent."""
    files = SETS.get(name, SETS["muct"])
    protocols = [load_protocol(faces / f"protocols/{file}.csv") for file in files]
    if name == "noisy":
        return 100 * noisy_camera(model, *protocols)
    return 100 * np.mean([evaluate(model, data).test.hter for data in protocols])


def print_row(title, models, faces, sets):
    """Print the mean of the models, which differ in their seeds, and their range."""
    cells = []
    for name in sets:
        rates = [hter(model, faces, name) for model in models]
        spread = f" ({min(rates):.2f} to {max(rates):.2f})" if models[1:] else ""
        cells.append(f"{np.mean(rates):.2f}{spread}")
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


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


def located_eyes(faces, n_seeds):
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
            for seed in range(n_seeds)
        ]
        low, high = tests[0].intervals.hter
        print(
            f"{name}, those left out: {tests[0].hter:.2%} ({low:.2%} to {high:.2%});",
            f"{n_seeds} seeds: {np.mean([test.hter for test in tests]):.3%}, from",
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
    parser.add_argument("--systems", nargs="*", default=list(PARTS))
    parser.add_argument("--sets", nargs="+", default=[*SETS, "noisy"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--parts", action="store_true", help="change one at a time")
    parser.add_argument("--eyes", action="store_true", help="study located eyes")
    args = parser.parse_args()
    print(f"| System | {' | '.join(args.sets)} |")
    print("|---" * (len(args.sets) + 1) + "|")
    for name in args.systems:
        if name == "bob-isv":
            from bob_isv import bob_isv

            print_row("Bob's ISV with T-norm", [bob_isv()], args.faces, args.sets)
            continue
        changes = PARTS[name] if args.parts else {f"`{name}`": {}}
        for title, change in changes.items():
            models = [
                make_recipe(name, random_state=seed).set_params(**change)
                for seed in range(args.seeds)
            ]
            print_row(title, models, args.faces, args.sets)
    if args.eyes:
        eye_accuracy(args.faces)
        located_eyes(args.faces, args.seeds)
        orl_identification(args.faces)


if __name__ == "__main__":
    main()
