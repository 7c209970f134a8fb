"""Compare thresholds and rates with bob.measure's.

python benchmarks/agreement.py SCORES
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from bob import measure
from PIL import Image

from skface import evaluate, make_recipe, metrics
from skface.datasets import load_protocol, make_faces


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


def write_bob_protocol(folder):
    """Write drawn faces as world, dev and eval, with ten other people in each."""
    X, y = (column.reshape(3, 10, 5) for column in make_faces(30, 5, random_state=0))
    lists = {"norm/train_world": np.s_[0]}
    for i, group in enumerate(["dev", "eval"], 1):
        lists[f"{group}/for_models"] = np.s_[i, :, :1]
        lists[f"{group}/for_probes"] = np.s_[i, :, 1:]
    for name, part in lists.items():
        (folder / name).parent.mkdir(exist_ok=True)
        lines = ["PATH,REFERENCE_ID"]
        rows = zip(X[part].flat, y[part].flat, strict=True)
        for i, (face, person) in enumerate(rows):
            Image.fromarray(face.image).save(folder / f"{name}-{i}.png")
            lines.append(f"{name}-{i},{person}")
        (folder / f"{name}.csv").write_text("\n".join(lines))


def protocol_rates():
    """Return the FAR and the FRR on eval, at dev's threshold: ours, and Bob's."""
    with tempfile.TemporaryDirectory() as folder:
        write_bob_protocol(Path(folder))
        result = evaluate(make_recipe("gmm-40x32"), load_protocol(folder))
    dev, test = (
        [split.trials.y_score[split.trials.y_true == kind] for kind in (False, True)]
        for split in (result.evaluation, result.test)
    )
    bobs = measure.farfrr(*test, measure.eer_threshold(*dev))
    return (result.test.far, result.test.frr), tuple(map(float, bobs))


if __name__ == "__main__":
    print("A protocol in Bob's format: {}; bob.measure: {}".format(*protocol_rates()))
    print(
        "| Scores | Sets | Same rates | Same EER threshold | Same at FAR 1% | FAR "
        "and FRR as close |"
    )
    print("|---" * 6 + "|")
    for name, sets in score_sets(Path(sys.argv[1])):
        counts = np.sum([compare(*scores) for scores in sets], axis=0)
        print(f"| {name} | {len(sets)} | {' | '.join(map(str, counts))} |")
