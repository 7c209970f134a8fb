"""
Eigenfaces
==========

Principal component analysis describes a face by a few numbers. This example draws
what those numbers mean, and asks how many it takes to name a person.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.model_selection import ValidationCurveDisplay
from sklearn.pipeline import make_pipeline

from skface import (
    CentroidClassifier,
    Eigenfaces,
    EigenfacesDisplay,
    FaceNormalizer,
    ReconstructionDisplay,
)
from skface.datasets import load_folder, make_faces

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(24, 6, random_state=0)

# %%
# The mean face and the eigenfaces
# --------------------------------
# The normaliser aligns the faces by their eyes. Each eigenface is then a direction in
# which the windows vary. The first ones tend to show lighting and pose, not identity.

features = make_pipeline(FaceNormalizer((40, 32)), Eigenfaces()).fit(X[1:])
_, ax = plt.subplots(figsize=(8, 1.7), layout="constrained")
_ = EigenfacesDisplay.from_estimator(features, ax=ax)

# %%
# Reconstruction
# --------------
# A face is the mean plus a weighted sum of eigenfaces. The first row was left out of
# the fit, so it gains less from the later ones.

_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
_ = ReconstructionDisplay.from_estimator(features, X[[0, len(X) // 2, -1]], ax=ax)

# %%
# Recognition
# -----------
# The classifier names the person with the nearest mean. The Mahalanobis distance
# gives every eigenface the same weight, so that the first ones do not dominate.

counts = [4, 8, 16, 32, 64]
_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, metric in zip(axes, ["euclidean", "mahalanobis"], strict=True):
    ValidationCurveDisplay.from_estimator(
        make_pipeline(*features, CentroidClassifier(metric)),
        X,
        y,
        param_name="eigenfaces__n_components",
        param_range=counts,
        cv=3,
        score_name="Share named rightly",
        ax=ax,
    )
    ax.set_xticks(counts, map(str, counts))
    ax.minorticks_off()
    ax.set(title=metric.capitalize(), xlabel="Eigenfaces")
plt.show()
