"""
A pair benchmark
================

Benchmarks such as LFW ask whether two photos show one person, with nobody enrolled.
This example makes such pairs. :func:`~skface.datasets.load_pairs` reads LFW's own.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline

from skface import CosineVerifier, Eigenfaces, FaceNormalizer, FaceVerifier, evaluate
from skface.datasets import PairProtocol, load_folder, make_faces

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(50, 6, random_state=0)

# %%
# The pairs
# ---------
# No person is in two folds. Each photo is paired with another of the same person, and
# with one of somebody else in the fold.

rng = np.random.default_rng(0)
fold_of = np.unique(y, return_inverse=True)[1] % 5
rows = []
for i in range(len(X)):
    own = np.setdiff1d(np.flatnonzero(y == y[i]), i)
    others = np.flatnonzero((y != y[i]) & (fold_of == fold_of[i]))
    if len(own):
        rows += [(i, rng.choice(own)), (i, rng.choice(others))]
pairs = np.array(rows)
first, second = pairs.T
benchmark = PairProtocol(X[pairs], y[first] == y[second], fold_of[first], y[pairs])
print(benchmark)

# %%
# The accuracy
# ------------
# Each fold is judged by a model and a threshold that never saw its people.

_, ax = plt.subplots(figsize=(6, 3), layout="constrained")
for count in (5, 15, 45):
    features = make_pipeline(FaceNormalizer((40, 32)), Eigenfaces(count))
    result = evaluate(FaceVerifier(features, CosineVerifier()), benchmark)
    name = f"{count} eigenfaces"
    print(f"{name}: {result.accuracy:.1%} ± {result.standard_error:.1%}")
    folds = 100 * np.array(result.fold_accuracies)
    ax.plot(folds, [name] * len(folds), ".", color="grey")
    ax.errorbar(folds.mean(), name, xerr=100 * result.standard_error, fmt="oC0")
ax.set(xlabel="Accuracy, %: each fold, and the mean with its standard error")
ax.margins(y=0.3)
plt.show()
