"""Ten-fold accuracy of the trained recipes on LFW, by the size of the training set.

python benchmarks/lfw.py PAIRS [--recipes supervector] [--sizes 100 1000] [--figure PNG]
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from skface import evaluate, make_recipe
from skface.datasets import load_pairs

# The settings were chosen on the first folds.
N_CHOOSING_FOLDS = 3


def measure(name, pairs, size, seed):
    """Print a row of the table, and return a point of the curve."""
    model = make_recipe(name, locate_eyes="yunet", random_state=seed)
    if size:
        model.set_params(max_background=size)
    wall, cpu = time.perf_counter(), time.process_time()
    result = evaluate(model, pairs)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    accuracy, error = 100 * result.accuracy, 100 * result.standard_error
    later = 100 * np.mean(result.fold_accuracies[N_CHOOSING_FOLDS:])
    size = size or result.n_trained
    print(
        f"| `{name}` | {size:,} | {accuracy:.2f} ± {error:.2f} | {later:.2f} "
        f"| {wall:.0f} | {cpu:.0f} | {peak:.1f} |",
        flush=True,
    )
    return size, accuracy, error


def draw(curves, path):
    """Plot each recipe's points of (images, accuracy, standard error)."""
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    ax = figure.subplots()
    for name, points in curves.items():
        ax.errorbar(*np.transpose(points), marker="o", capsize=3, label=name)
    sizes = sorted({point[0] for points in curves.values() for point in points})
    ax.set(xscale="log", xlabel="Training images", ylabel="Ten-fold accuracy on LFW, %")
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
    parser.add_argument("--sizes", nargs="+", type=int, default=[0], help="0 is all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--figure", type=Path)
    args = parser.parse_args()
    pairs = load_pairs(args.pairs)
    print("| Recipe | Images | Accuracy | Folds 4 to 10 | s | CPU s | Peak GB so far |")
    print("|---" * 7 + "|")
    curves = {
        name: [measure(name, pairs, size, args.seed) for size in args.sizes]
        for name in args.recipes
    }
    if args.figure:
        draw(curves, args.figure)


if __name__ == "__main__":
    main()
