"""Accuracy on the last two folds of LFW, by the number of training images.

python benchmarks/learning_curve.py PAIRS [--recipes supervector] [--figure PNG]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from skface import FaceDetector, make_recipe
from skface.datasets import load_pairs
from skface.detection import find_faces
from skface.metrics import equal_error_rate
from skface.verification import spread_over_people

SIZES = 100, 300, 1000, 3000
N_TEST_FOLDS = 2


def curve(name, pairs, faces, found):
    """Yield each size, 100 less the EER in percent, and its standard error."""
    is_test = pairs.folds >= pairs.n_folds - N_TEST_FOLDS
    train = np.unique(pairs.pairs[~is_test])
    train = train[found[train]]
    is_test &= found[pairs.pairs].all(axis=1)
    for size in (*SIZES, len(train)):
        rows = train[spread_over_people(pairs.subjects[train], size)]
        model = make_recipe(name).fit_background(faces[rows], pairs.subjects[rows])
        scores = model.score_pairs(*faces[pairs.pairs[is_test].T])
        eer = equal_error_rate(pairs.same[is_test], scores)
        accuracy, error = 100 * (1 - eer), 100 * np.sqrt(eer * (1 - eer) / len(scores))
        print(f"| `{name}` | {size:,} | {accuracy:.1f} ± {error:.1f} |", flush=True)
        yield size, accuracy, error


def draw(curves, path):
    """Plot the points of each recipe's curve."""
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    ax = figure.subplots()
    for name, points in curves.items():
        ax.errorbar(*np.transpose(points), marker="o", capsize=3, label=name)
    sizes = [point[0] for point in points]
    ax.set(xscale="log", xlabel="Training images", ylabel="Accuracy at the EER, %")
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.minorticks_off()
    ax.grid(alpha=0.3)
    ax.legend(loc="lower right")
    figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument(
        "--recipes", nargs="+", default=["supervector", "supervector-large"]
    )
    parser.add_argument("--figure", type=Path)
    args = parser.parse_args()
    pairs = load_pairs(args.pairs)
    faces, found = find_faces(FaceDetector(), pairs.X, pairs.which_face)
    print("| Recipe | Images | Accuracy |\n|---|---|---|")
    curves = {name: list(curve(name, pairs, faces, found)) for name in args.recipes}
    if args.figure:
        draw(curves, args.figure)


if __name__ == "__main__":
    main()
