"""
Explaining a match
==================

``MatchDisplay`` shows where two faces agree, in green, and where they differ, in
purple. The GMM of Cardinaux, Sanderson and Marcel has a log-likelihood ratio for each
block. Any other system is probed by covering one part of the face at a time.
"""

import matplotlib.pyplot as plt

from skface import MatchDisplay, make_recipe
from skface.datasets import make_faces

X, y = make_faces(24, 4, random_state=0)
pairs = {"One person": (X[0], X[1]), "Two people": (X[0], X[5])}

_, axes = plt.subplots(2, 2, figsize=(9, 7), layout="compressed")
for row, recipe in zip(axes, ["gmm-80x64", "supervector"], strict=True):
    model = make_recipe(recipe).fit_background(X[8:], y[8:])
    for ax, (title, pair) in zip(row, pairs.items(), strict=True):
        MatchDisplay.from_estimator(model, *pair, name=f"{title}, {recipe}", ax=ax)
plt.show()
