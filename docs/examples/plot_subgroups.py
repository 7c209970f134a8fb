"""
Errors by subgroup
==================

One threshold serves everybody, but its errors need not fall evenly. Here half of the
people are photographed out of focus. A second grouping is made up and means nothing,
which shows how large a gap chance alone gives.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.pipeline import make_pipeline

from skface import CosineVerifier, Eigenfaces, Face, FaceNormalizer, evaluate
from skface.datasets import load_folder, make_faces, make_protocol
from skface.metrics import compare_groups

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(80, 6, random_state=0)

# %%
# The groups
# ----------
# A protocol's ``attributes`` travel with its samples. In a protocol file, they are the
# extra columns.

person = np.unique(y, return_inverse=True)[1]
attributes = {
    "focus": np.where(person % 2, "blurred", "sharp"),
    "team": np.where(person // 2 % 2, "red", "blue"),
}
for i in np.flatnonzero(attributes["focus"] == "blurred"):
    blurred = gaussian_filter(X[i].pixels(), sigma=3, axes=(0, 1))
    X[i] = Face(blurred, X[i].right_eye, X[i].left_eye)

protocol = make_protocol(X, y, attributes=attributes)
model = make_pipeline(FaceNormalizer((40, 32)), Eigenfaces(30), CosineVerifier())
result = evaluate(model, protocol)

# %%
# The gaps
# --------
# The 95% intervals and the test resample people, since one person's trials are not
# independent. A small p-value says that chance seldom gives such a gap. On the command
# line, ``skface evaluate DATA --by focus`` gives the same figures.

_, axes = plt.subplots(2, 2, figsize=(8, 4), sharex="col", layout="constrained")
for row, column in zip(axes, attributes, strict=True):
    gaps = compare_groups(result.test.trials, result.threshold, column)
    panels = [("FAR", gaps.far, gaps.far_p_value), ("FRR", gaps.frr, gaps.frr_p_value)]
    for ax, (name, groups, p_value) in zip(row, panels, strict=True):
        for group, found in groups.items():
            ax.plot(100 * np.array(found.interval), [group, group], "C0")
            ax.plot(100 * found.rate, group, "oC0")
        ax.set(title=f"{name} by {column}: p = {p_value:.2g}", xlabel=f"{name}, %")
        ax.margins(y=0.5)
plt.show()
