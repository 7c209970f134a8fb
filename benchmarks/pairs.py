"""Accuracy of a recipe on LFW's or CFP's pairs, with its time and memory.

python benchmarks/pairs.py PAIRS RECIPE [--cascades]
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from skface import evaluate, make_recipe
from skface.datasets import load_pairs

# The settings were chosen on the first folds.
N_CHOOSING_FOLDS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("recipe")
    parser.add_argument("--cascades", action="store_true", help="download nothing")
    args = parser.parse_args()
    model = make_recipe(args.recipe, locate_eyes=args.cascades or "yunet")
    pairs = load_pairs(args.pairs)
    wall, cpu = time.perf_counter(), time.process_time()
    result = evaluate(model, pairs)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    later = np.mean(result.fold_accuracies[N_CHOOSING_FOLDS:])
    print(f"All folds: {result.accuracy:.2%} ± {result.standard_error:.2%}")
    print(f"From fold 4 on: {later:.2%}")
    print(f"{wall:.0f} s, {cpu:.0f} s of CPU, {peak:.1f} GB")


if __name__ == "__main__":
    main()
