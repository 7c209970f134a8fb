"""Make skface/verification/sface.json from the development photos of five sets.

python benchmarks/sface_curve.py FACES

The curve gives, for each FAR, the highest threshold that any set needs, with
templates of one, three or up to ten photos. Twins and people with two names are
left out, since no threshold parts them.
"""

import json
import sys
from pathlib import Path

import numpy as np
from faces import SETS, embed, load

from skface import EmbeddingVerifier
from skface._linalg import unit_rows
from skface.verification import far_curve

OUT = Path(__file__).parents[1] / "skface/verification/sface.json"

# Both were chosen on these photos, and on degraded copies of a fifth of muct's.
FULL_LENGTH, SHARE_OF_MEAN = 11.0, 0.5
DOUBLE = 0.7
FARS = np.array([1, 0.9, 0.7, 0.5, *np.geomspace(0.3, 1e-9, 35)])


def find_doubles(verifier, vectors, y):
    """Return the people who have a twin in the set, or a second name."""
    templates = verifier.fit(vectors, y).templates_
    alike = np.argwhere(np.triu(verifier.compare(templates, templates), 1) > DOUBLE)
    print("Left out as claims:", verifier.classes_[alike].tolist())
    return verifier.classes_[alike.ravel()]


def thresholds(verifier, vectors, y, doubles, n_photos):
    """Return the threshold for each of FARS, with templates of so many photos."""
    rng, samples = np.random.default_rng(0), verifier.prepare(vectors)
    groups = [np.flatnonzero(y == person) for person in np.unique(y)]
    draws = [rng.permutation(g)[:n_photos] for g in groups for _ in g[::n_photos]]
    draws = [rows for rows in draws if len(rows) >= min(n_photos, 3)]
    templates = np.array([verifier.make_template(samples[rows]) for rows in draws])
    claims = y[[rows[0] for rows in draws]]
    strangers = (y[:, None] != claims) & ~np.isin(claims, doubles)
    impostor = verifier.compare(samples, templates)[strangers]
    scores, log_fars = far_curve(np.sort(impostor))
    return np.interp(-np.log(FARS), -log_fars, scores)


def write(sets):
    mean = np.mean([unit_rows(vectors).mean(axis=0) for vectors, _ in sets.values()], 0)
    centre = (SHARE_OF_MEAN * mean).astype(float).round(4)
    verifier, curves = EmbeddingVerifier(centre, FULL_LENGTH), []
    for name, data in sets.items():
        doubles = find_doubles(verifier, *data)
        each = [thresholds(verifier, *data, doubles, n) for n in (1, 3, 10)]
        curves.append(np.max(each, axis=0))
        some = np.interp(np.arange(2, 7), -np.log10(FARS), curves[-1])
        print(f"{name}, for a FAR of 1e-2 to 1e-6:", *some.round(3))
    figures = {
        "full_length": FULL_LENGTH,
        "centre": centre.tolist(),
        "fars": [float(f"{far:.3g}") for far in FARS],
        "scores": np.max(curves, axis=0).round(4).tolist(),
    }
    OUT.write_text(json.dumps(figures) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    write({name: embed(*load(folder, name, development=True))[1:3] for name in SETS})
