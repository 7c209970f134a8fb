"""Make skface/networks/sface.npz: SFace's population model, and its curve.

python benchmarks/fit_population.py FACES

It is fitted on FairFace (Kärkkäinen and Joo 2021, CC BY 4.0), on degraded copies of
those faces, and on drawn faces, which match each other unless the model knows them.
FairFace's labels are not used.
"""

import sys
import warnings
from pathlib import Path

import numpy as np

from skface import make_recipe
from skface.datasets import load_attributes, make_faces
from skface.networks import NETWORKS

OUT = Path(__file__).parents[1] / "skface/networks/sface.npz"


def fit(photos):
    """Fit the recipe sface as one would a network of one's own."""
    record, drawn = NETWORKS["sface"], make_faces(200, 1, random_state=1)[0]
    NETWORKS["sface"] = record._replace(population=None)
    try:
        with warnings.catch_warnings(action="ignore"):  # Some photos show no face.
            return make_recipe("sface").fit_background([*photos, *drawn])
    finally:
        NETWORKS["sface"] = record


if __name__ == "__main__":
    verifier = fit(
        load_attributes(Path(sys.argv[1], "fairface/labels.csv"))[0]
    ).verifier_
    arrays = {
        name: np.float16(array) for name, array in vars(verifier.population).items()
    }
    scores, fars = verifier.far_curve()
    np.savez_compressed(OUT, **arrays, scores=scores, fars=fars)
