"""
Fusing two systems
==================

Systems that err on different trials can do better together. :func:`~skface.fuse` learns
their weights on the evaluation split, and applies them to the test split.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.pipeline import make_pipeline

from skface import CosineVerifier, DCTMod2, Eigenfaces, FaceNormalizer, evaluate, fuse
from skface.datasets import load_folder, make_faces, make_protocol
from skface.metrics import DETDisplay

X, y = load_folder(sys.argv[1]) if sys.argv[1:] else make_faces(60, 9, random_state=0)
protocol = make_protocol(X, y)

# %%
# DCT-mod2 describes small blocks, and eigenfaces the whole window.

features = {"DCT-mod2": DCTMod2(flatten=True), "Eigenfaces": Eigenfaces(30)}
results = {}
for name, step in features.items():
    model = make_pipeline(FaceNormalizer((40, 32)), step, CosineVerifier())
    results[name] = evaluate(model, protocol)
results["Fused"] = fuse(list(results.values()))

# %%
# On a DET plot, a curve nearer the lower left corner is better.

_, ax = plt.subplots(layout="constrained")
for name, result in results.items():
    trials = result.test.trials
    DETDisplay.from_predictions(trials.y_true, trials.y_score, name=name, ax=ax)
    print(f"{name}: test HTER {result.test.hter:.1%}")
plt.show()
