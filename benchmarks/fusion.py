"""The fusion of supervector and sface against each alone: test HTERs, and LFW.

python benchmarks/fusion.py FACES
"""

import sys
from pathlib import Path

import numpy as np

from skface import evaluate, fuse, make_recipe
from skface.datasets import load_pairs, load_protocol

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print("| Set | supervector | sface | fused |")
    for name in "orl", "yaleb", "muct", "gt":
        rows = []
        for path in sorted(folder.glob(f"protocols/{name}*.csv")):
            protocol = load_protocol(path)
            results = [
                evaluate(make_recipe(r), protocol) for r in ("supervector", "sface")
            ]
            rows.append([result.test.hter for result in (*results, fuse(results))])
        print("|", name, *(f"| {100 * r:.2f}" for r in np.mean(rows, axis=0)), "|")
    pairs = load_pairs(folder / "lfw/pairs.txt")
    results = [
        evaluate(make_recipe(r, "yunet"), pairs) for r in ("supervector", "sface")
    ]
    errors = [1 - result.accuracy for result in (*results, fuse(results))]
    print("| lfw", *(f"| {100 * error:.2f}" for error in errors), "|")
