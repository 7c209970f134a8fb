import csv
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

from skface import CosineVerifier, evaluate, fuse, make_recipe
from skface.datasets import make_protocol
from skface.experiments import report_results
from skface.experiments._result_report import holm
from skface.metrics import cmc_curve

NAMES = ["=a|b_1 & 50% $x$", "[\\input{x}] <b>#~^ -- é 顔"]


@pytest.fixture(scope="module")
def results():
    rng, y = np.random.default_rng(0), np.arange(40).repeat(6)
    sites = {"site": np.array(["*north", "$s_"])[y % 2]}
    views = [rng.normal(size=(40, 8))[y] + rng.normal(0, s, (240, 8)) for s in (1, 0.4)]
    models = RidgeClassifier(), CosineVerifier()
    return [
        evaluate(model, make_protocol(X, y, attributes=sites))
        for model, X in zip(models, views, strict=True)
    ]


@pytest.fixture(scope="module")
def written(results, tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    named = dict(zip(NAMES, results, strict=True)) | {"fused": fuse(results)}
    with pytest.warns(UserWarning, match="Glyph"):
        return report_results(named, by="site", title=NAMES[1], out=out), out


def test_several_systems_share_one_table(results, written):
    report, out = written
    with (out / "systems.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["system"] for row in rows] == [f"'{NAMES[0]}", NAMES[1], "fused"]
    assert [float(row["hter"]) for row in rows[:2]] == [r.test.hter for r in results]
    lowest = min(float(row["hter"]) for row in rows)
    assert float(rows[0]["above_best"]) == pytest.approx(results[0].test.hter - lowest)
    assert float(rows[0]["p_holm"]) < 0.01
    assert len(report.figures["cmc"].axes[0].lines) == 3
    assert r"| =a\|b\_1 \& 50% \$x\$ |" in (out / "systems.md").read_text("utf-8")
    assert "<b>" not in (out / "report.html").read_text("utf-8")
    assert len(list(out.glob("*.pdf"))) == len(list(out.glob("*.png"))) == 10
    assert len(list(out.glob("*scores-test.csv"))) == 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(written):
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "report.tex"]
    done = subprocess.run(command, cwd=written[1], capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-2000:]


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.6])


def test_results_as_data_frames(results):
    result = results[0]
    trials = result.test.to_frame()
    assert trials[~trials.genuine].accepted.mean() == result.test.far
    assert set(trials.site) == {"*north", "$s_"}
    assert result.to_frame().loc["test", "hter_low"] == result.test.intervals.hter[0]


def test_a_fused_result_is_a_full_result(results):
    fused = fuse(results)
    test = fused.test
    own = test.scores[test.y[:, None] == fused.classes]
    assert own == pytest.approx(test.trials.y_score[test.trials.y_true])
    assert (own < fused.threshold).mean() == test.frr
    assert cmc_curve(test.y, test.scores, fused.classes)[0] > 0.8


def test_systems_that_miss_other_faces_can_be_fused(results):
    first, second = results
    trials = second.test.trials
    kept = trials.select(trials.probe != trials.probe[~trials.y_true][0])
    fused = fuse([first, replace(second, test=replace(second.test, trials=kept))])
    assert fused.test.n_impostor == first.test.n_impostor
    assert np.isfinite(fused.test.trials.y_score).all()


def test_a_perfect_system_shows_its_closest_calls_to_its_owner(protocol, tmp_path):
    result = evaluate(make_recipe("gmm-40x32"), protocol)
    trials = replace(result.test.trials, y_score=result.test.trials.y_true * 1.0)
    test = replace(result.test, trials=trials, threshold=0.5)
    report = report_results(replace(result, test=test), out=tmp_path)
    headings = list(report.pictures)[1:]
    assert [heading.split(" (")[0] for heading in headings] == [
        "No false accept; the closest calls",
        "No false reject; the closest calls",
    ]
    assert all(report.pictures.values())
    assert os.name == "nt" or (tmp_path / "report.html").stat().st_mode & 0o077 == 0
