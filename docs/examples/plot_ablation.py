"""
An ablation, as a LaTeX table
=============================

Leave out one part of a system at a time, repeat each run on several splits, and test
every variant against the whole system.
"""

import matplotlib.pyplot as plt
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skface import (
    CohortNormalizer,
    CosineVerifier,
    Eigenfaces,
    FaceNormalizer,
    TanTriggs,
    evaluate,
)
from skface.datasets import make_faces, make_protocol
from skface.experiments import report_results

X, y = make_faces(30, 6, random_state=0)
protocols = [make_protocol(X, y, random_state=seed) for seed in range(4)]

whole = make_pipeline(
    FaceNormalizer((40, 32)), TanTriggs(), Eigenfaces(40), CohortNormalizer()
)
systems = {
    "whole": whole,
    "no Tan-Triggs": clone(whole).set_params(tantriggs="passthrough"),
    "no T-norm": clone(whole).set_params(cohortnormalizer=CosineVerifier()),
}
runs = {name: [evaluate(s, p) for p in protocols] for name, s in systems.items()}

# %%
# The report has each system's mean and standard deviation. With ``out=``, it also
# writes the table as CSV, Markdown and LaTeX.

report = report_results(runs, baseline="whole")
print(report.tables[0].to_latex())

# %%

_, ax = plt.subplots(layout="constrained")
for name, results in runs.items():
    ax.plot([name] * len(results), [100 * r.test.hter for r in results], "o")
ax.set(ylabel="Test HTER (%)", title="Each run, on drawn faces")
plt.show()
