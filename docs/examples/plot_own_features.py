"""
Your own features, with property tests
======================================

Write a feature as a plain function, let :func:`~skface.testing.check_transformer`
find what it gets wrong, and compare it with DCT-mod2 under scikit-learn's SVC.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from hypothesis import given
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from skface import DCTMod2, FaceNormalizer, OpenSetClassifier, OpenSetKFold
from skface.datasets import load_folder, make_faces
from skface.testing import check_transformer, windows

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(30, 6, random_state=0)

# %%
# A first try
# -----------
# The feature is the change in brightness from each row to the next, scaled to unit
# length. It looks right, but a flat window has no length to divide by.


def row_changes(X):
    return np.diff(X, axis=1).reshape(len(X), -1)


def edges(X):
    changes = row_changes(X)
    return changes / np.linalg.norm(changes, axis=1, keepdims=True)


try:
    check_transformer(FunctionTransformer(edges), windows((4, 3)))
except AssertionError as error:
    print(error)

# %%
# The fix, and a property of your own
# -----------------------------------
# A small constant cures that. The strategies also serve your own Hypothesis tests.


def safe_edges(X):
    changes = row_changes(X)
    return changes / (np.linalg.norm(changes, axis=1, keepdims=True) + 0.01)


@given(windows((4, 3)))
def test_brightness_does_not_matter(X):
    np.testing.assert_allclose(safe_edges(X + 0.2), safe_edges(X), atol=1e-4)


check_transformer(FunctionTransformer(safe_edges), windows((4, 3)))
test_brightness_does_not_matter()

# %%
# Against DCT-mod2
# ----------------
# :class:`~skface.OpenSetClassifier` scores the SVC by its equal error rate, and
# ``flatten=True`` gives it one row per face.

features = {"Edges": FunctionTransformer(safe_edges), "DCT-mod2": DCTMod2(flatten=True)}
errors = []
for step in features.values():
    model = make_pipeline(FaceNormalizer((40, 32)), step, StandardScaler(), SVC())
    scores = cross_val_score(OpenSetClassifier(model), X, y, cv=OpenSetKFold(3))
    errors.append(100 * (1 - scores))

_, ax = plt.subplots(figsize=(6, 2.5), layout="constrained")
ax.barh(list(features), np.mean(errors, axis=1), color="lightsteelblue")
ax.plot(errors, list(features), "k.")
ax.set(xlabel="EER, %: the mean, and each fold")
plt.show()
