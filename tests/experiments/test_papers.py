import json
import os

import numpy as np
import pytest

from skface import make_recipe
from skface.datasets import make_faces
from skface.experiments import (
    Data,
    _cardinaux2003,
    load_data,
    reproduce_cardinaux2003,
    reproduce_thomaz1998,
)


def small_recipe(*args, **kwargs):
    model = make_recipe(*args, **kwargs)
    if model.extension:
        model.set_params(extension__n_shifts=0, extension__n_scales=0)
    return model.set_params(verifier__max_iter=2)


def test_cardinaux_fills_every_table_and_resumes(tmp_path, monkeypatch):
    data = Data(
        "synthetic", "synthetic", "given", *make_faces(8, 6, random_state=0), None
    )
    grids = {"gmm": {"n_gaussians": [2, 4]}, "mlp": {"n_hidden": [2, 4]}}
    monkeypatch.setattr(_cardinaux2003, "make_recipe", small_recipe)
    monkeypatch.setattr(_cardinaux2003, "_GRIDS", grids)
    calls, evaluate = [], _cardinaux2003.evaluate

    def interrupted_once(*args):
        calls.append(args)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return evaluate(*args)

    monkeypatch.setattr(_cardinaux2003, "evaluate", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        reproduce_cardinaux2003(data, tmp_path, tune=True)
    report = reproduce_cardinaux2003(data, tmp_path, tune=True)
    assert len(calls) == 11
    assert [len(table.rows) for table in report.tables] == [4, 4, 4, 4, 6]
    assert not [
        row for table in report.tables for row in table.rows if "nan" in str(row)
    ]
    assert len(list(tmp_path.glob("figure-?.png"))) == 6
    assert "another database" in (tmp_path / "report.html").read_text("utf-8")
    experiments = json.loads((tmp_path / "results.json").read_text())["experiments"]
    assert experiments[0]["params"] == experiments[6]["params"] != {}
    reproduce_cardinaux2003(data, tmp_path, seed=1)
    assert len(calls) == 21


def test_thomaz_on_drawn_faces(tmp_path):
    data = Data(
        "synthetic", "synthetic", "given", *make_faces(13, 10, random_state=0), None
    )
    with pytest.raises(ValueError, match=r"25 people.*has 13"):
        reproduce_thomaz1998(data, tmp_path)
    report = reproduce_thomaz1998(data, tmp_path, n_people=13, n_splits=2)
    rates = np.loadtxt(
        tmp_path / "rates.csv", delimiter=",", quotechar='"', skiprows=1, usecols=3
    )
    assert (
        rates.reshape(10, 2, 11)[0].mean(axis=0).tolist()
        == report.results["rates"]["Euclidean"]["mean"]
    )
    assert len(list(tmp_path.glob("figure-?.png"))) == 4
    for name in ("report.html", "eigenfaces.png", "reconstructions.pdf"):
        assert os.name == "nt" or (tmp_path / name).stat().st_mode & 0o077 == 0


def test_thomaz_on_orl(shared, tmp_path):
    results = reproduce_thomaz1998(
        load_data(str(shared / "faces/orl"), "cropped"), tmp_path
    ).results
    mean = {name: rates["mean"] for name, rates in results["rates"].items()}
    mixture, forward = mean["RBF mixture, K=60"], mean["RBF forward"]
    assert max(mixture) >= 0.98
    assert results["claims"][1]["ours"] == f"{max(forward):.2%} and {max(mixture):.2%}"
    assert results["claims"][0]["agrees"] == "yes"
    assert max(forward) >= 0.975
    assert 80 < results["neurons"]["mean"][np.argmax(forward)] < 125
    assert min(mixture[0], forward[0]) > max(
        mean["Euclidean"][0], mean["Mahalanobis"][0]
    )
