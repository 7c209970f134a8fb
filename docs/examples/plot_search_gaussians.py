"""
How many Gaussians?
===================

A search on a protocol's train and evaluation splits chooses the size of the GMM. The
test split is then used once, for the winner.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV

from skface import evaluate, make_recipe
from skface.datasets import load_folder, make_faces, make_protocol

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(40, 9, random_state=0)
protocol = make_protocol(X, y)

# %%
# The search
# ----------
# ``protocol.development`` holds no test image, and ``protocol.cv`` parts it into train
# and evaluation. A verifier's score is 1 minus the equal error rate.

sizes, factors = [4, 8, 16, 32, 64, 128], [4, 64]
grid = {"verifier__n_gaussians": sizes, "verifier__relevance_factor": factors}
search = GridSearchCV(make_recipe("gmm-40x32"), grid, cv=protocol.cv)
search.fit(*protocol.development)

errors = 100 * (1 - search.cv_results_["mean_test_score"].reshape(len(sizes), -1))
_, ax = plt.subplots(layout="constrained")
ax.semilogx(sizes, errors, "o-", label=factors)
ax.set_xticks(sizes, map(str, sizes))
ax.minorticks_off()
ax.set(xlabel="Gaussians", ylabel="Evaluation EER, %", ylim=0)
ax.legend(title="Relevance factor")
plt.show()

# %%
# The winner
# ----------
# Its evaluation EER is optimistic, since it was chosen for it. Report the test HTER.

result = evaluate(search.best_estimator_, protocol)
print(search.best_params_)
print(f"Evaluation EER {1 - search.best_score_:.1%}, test HTER {result.test.hter:.1%}")
