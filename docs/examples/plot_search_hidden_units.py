"""
How many hidden units?
======================

A small data set has no people to spare for a fixed split.
:class:`~skface.OpenSetKFold` makes each person a stranger in one fold, so that every
fold's error is measured against people who were never trained on.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skface import DCTMod2, FaceNormalizer, MLPVerifier, OpenSetKFold
from skface.datasets import load_folder, make_faces

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(21, 6, random_state=0)

# %%
# Each client gets a network of their own, on the DCT-mod2 features of a 40x32 window.

model = make_pipeline(
    FaceNormalizer((40, 32)), DCTMod2(flatten=True), MLPVerifier(random_state=0)
)
sizes = [1, 2, 4, 8, 16, 32]
search = GridSearchCV(model, {"mlpverifier__n_hidden": sizes}, cv=OpenSetKFold(3))
search.fit(X, y)
print(search.best_params_)

# %%
# The folds show how much of the curve is chance. Where they differ more than the
# sizes do, take the smaller network.

results = search.cv_results_
_, ax = plt.subplots(layout="constrained")
for fold in range(search.n_splits_):
    errors = 100 * (1 - results[f"split{fold}_test_score"])
    ax.semilogx(sizes, errors, ":", label=f"Fold {fold + 1}")
ax.semilogx(sizes, 100 * (1 - results["mean_test_score"]), "ko-", label="Mean")
ax.set_xticks(sizes, map(str, sizes))
ax.minorticks_off()
ax.set(xlabel="Hidden units", ylabel="EER, %", ylim=0)
ax.legend()
plt.show()
