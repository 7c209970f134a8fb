"""Measured error rates of galleries, beside the estimates they print.

python benchmarks/gallery.py FACES [--draws 10]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from skface import EyeLocator, Gallery
from skface.datasets import load_folder
from skface.metrics import Trials, error_rates


def draw(X, y, n_first, n_later, seed, *, background=None, n_removed=0, eyes=None):
    """Enrol people from three photos each, and present all the other photos."""
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.unique(y))
    chosen = [
        rng.permutation(np.flatnonzero(y == p))[:3] for p in people[: n_first + n_later]
    ]
    unused = np.ones(len(y), bool)
    unused[np.concatenate(chosen)] = False
    if background == "same":
        others = np.isin(y, people[-40:])
        background, unused = (X[others], y[others]), unused & ~others
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "gallery"))
        for group in filter(len, (chosen[:n_first], chosen[n_first:])):
            rows = np.concatenate(group)
            summary = gallery.enroll(X[rows], y[rows], background=background, eyes=eyes)
        for name in people[:n_removed]:
            summary = gallery.remove(name)
        model = gallery.model
    probes = [face.without_eyes() for face in X[unused]] if eyes else X[unused]
    scores, truth = model.score_samples(probes), y[unused]
    trials = Trials.from_scores(truth, scores, model.classes_)
    rates = error_rates(trials.y_true, trials.y_score, model.threshold_)
    named = scores.max(axis=1) >= summary.identification_threshold
    right = named & (model.classes_[scores.argmax(axis=1)] == truth)
    is_client = np.isin(truth, model.classes_)
    return [
        *(summary.far, rates.far, summary.frr, rates.frr),
        *(summary.stranger_rate, named[~is_client].mean(), right[is_client].mean()),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument(
        "--only", default="", help="run the cases with this in their name"
    )
    args = parser.parse_args()
    muct, orl = (load_folder(args.faces / name) for name in ("muct", "orl"))
    # Locating is deterministic, so once serves all the draws.
    muct, orl = ((EyeLocator().locate(X)[0], y) for X, y in (muct, orl))
    cases = {
        "muct, 50 + 50 people": (muct, 50, 50, {}),
        "orl, 20 people": (orl, 20, 0, {}),
        "orl, 12 + 8 people": (orl, 12, 8, {}),
        "orl, 20 people, cropped": (orl, 20, 0, {"eyes": "cropped"}),
        "orl, 20 people, then 12 removed": (orl, 20, 0, {"n_removed": 12}),
        "muct, 1 person, 40 others as background": (muct, 1, 0, {"background": "same"}),
        "muct, 1 person, orl as background": (muct, 1, 0, {"background": orl}),
    }
    print(
        "| Gallery | FAR printed | measured | FRR printed | measured "
        "| Strangers named, printed | measured | Clients rightly named |"
    )
    print("|---" * 8 + "|")
    for name, (data, n_first, n_later, options) in cases.items():
        if args.only in name:
            draws = [
                draw(*data, n_first, n_later, seed, **options)
                for seed in range(args.draws)
            ]
            cells = " | ".join(f"{100 * rate:.1f}" for rate in np.mean(draws, axis=0))
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
