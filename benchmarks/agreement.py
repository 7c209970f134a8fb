"""Compare thresholds and rates with bob.measure's.

python benchmarks/agreement.py SCORES
"""

import sys
from pathlib import Path

import numpy as np
from bob import measure

from skface import metrics


def score_sets(folder):
    rng = np.random.default_rng(0)
    files = [folder / f"xm2vts-{kind}.txt" for kind in ("impostor", "genuine")]
    yield "XM2VTS", [[np.loadtxt(file, usecols=c) for file in files] for c in (2, 3)]
    for name, sizes, gap, digits in [
        ("continuous", (1000, 100), 2, 12),
        ("tied", (1000, 100), 2, 0),
        ("separated", (1000, 100), 20, 12),
        ("tiny", (3, 2), 1, 12),
    ]:
        draws = (
            [rng.normal(size=n) + m for n, m in zip(sizes, (0, gap), strict=True)]
            for _ in range(200)
        )
        yield name, [[scores.round(digits) for scores in draw] for draw in draws]


def compare(impostor, genuine):
    trials = (
        np.repeat([0, 1], [len(impostor), len(genuine)]),
        np.append(impostor, genuine),
    )
    ours = metrics.threshold_at_eer(*trials), metrics.threshold_at_far(*trials, 0.01)
    bobs = (
        measure.eer_threshold(impostor, genuine),
        measure.far_threshold(impostor, genuine, 0.01),
    )
    rates = [metrics.error_rates(*trials, t)[:2] for t in (*bobs, ours[0])]
    gaps = [abs(far - frr) for far, frr in rates]
    return [
        np.allclose(rates[:2], [measure.farfrr(impostor, genuine, t) for t in bobs]),
        *np.isclose(ours, bobs, rtol=1e-9),
        gaps[2] <= gaps[0] + 1e-12,
    ]


if __name__ == "__main__":
    print(
        "| Scores | Sets | Same rates | Same EER threshold | Same at FAR 1% | FAR "
        "and FRR as close |"
    )
    print("|---" * 6 + "|")
    for name, sets in score_sets(Path(sys.argv[1])):
        counts = np.sum([compare(*scores) for scores in sets], axis=0)
        print(f"| {name} | {len(sets)} | {' | '.join(map(str, counts))} |")
