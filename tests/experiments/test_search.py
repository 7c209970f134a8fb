from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skface import (
    CosineVerifier,
    DCTMod2,
    FaceNormalizer,
    FaceVerifier,
    GMMUBMVerifier,
    OpenSetClassifier,
    OpenSetKFold,
    WindowExtension,
    evaluate,
    make_recipe,
)
from skface.experiments import _shared, load_data, report_recipe, search


class Counting(FaceNormalizer):
    sizes: ClassVar[list] = []

    def transform(self, X):
        self.sizes.append(len(X))
        return super().transform(X)


def gmm():
    return Counting((40, 32)), DCTMod2(), GMMUBMVerifier(4, random_state=0)


def system(**options):
    *features, verifier = gmm()
    return FaceVerifier(make_pipeline(*features), verifier, **options)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (system(), {"n_gaussians": [2, 4, 8]}),
        (system(max_background=9), {"n_gaussians": [2, 4], "max_background": [9, 12]}),
        (system(n_degraded=4), {"n_gaussians": [2, 4]}),
        (system(extension=WindowExtension(1, 0)), {"n_gaussians": [2, 4]}),
        (system(), {"shape": [(24, 20), (40, 32)]}),
        (system(), {"features__dctmod2": [DCTMod2(), "passthrough"]}),
        (make_pipeline(*gmm()), {"n_gaussians": [2, 4]}),
        (make_recipe(), {"n_gaussians": [2, 4]}),
    ],
)
def test_sharing_features_changes_no_result(protocol, model, grid):
    best, tried = search(model, grid, protocol)
    results = [
        evaluate(clone(model).set_params(**t["params"]), protocol) for t in tried
    ]
    errors = [result.evaluation.eer for result in results]
    assert [t["eer"] for t in tried] == pytest.approx(errors)
    assert best == tried[np.argmin(errors)]["params"]


@pytest.mark.parametrize("model", [system(), make_pipeline(*gmm())])
def test_each_image_is_described_once(protocol, model):
    Counting.sizes.clear()
    search(model, {"n_gaussians": [2, 3, 4, 5]}, protocol)
    assert sum(Counting.sizes) == len(protocol.development[0])


def test_features_past_the_memory_limit_are_made_again(protocol, monkeypatch):
    expected = search(system(), {"n_gaussians": [2, 4]}, protocol)
    monkeypatch.setattr(_shared, "_MOST_KEPT_BYTES", 0)
    Counting.sizes.clear()
    assert search(system(), {"n_gaussians": [2, 4]}, protocol) == expected
    assert sum(Counting.sizes) > len(protocol.development[0])


@pytest.mark.parametrize("n_folds", [None, 3])
def test_an_svc_is_searched_as_scikit_learn_would(protocol, n_folds):
    features = FaceNormalizer((24, 20)), DCTMod2(flatten=True), StandardScaler()
    model, values = make_pipeline(*features, SVC()), [0.01, 10]
    tried = search(model, {"C": values}, protocol, n_folds=n_folds)[1]
    X, y = protocol.development[0], protocol.subjects[protocol.splits != "test"]
    cv = OpenSetKFold(n_folds) if n_folds else protocol.cv
    reference = GridSearchCV(
        OpenSetClassifier(model), {"estimator__svc__C": values}, cv=cv
    )
    expected = 1 - reference.fit(X, y).cv_results_["mean_test_score"]
    assert [t["eer"] for t in tried] == pytest.approx(expected)


def test_a_short_name_means_the_first_stream_but_not_one_of_two_steps(protocol):
    best, _ = search(make_recipe(), {"n_gaussians": [2]}, protocol)
    assert best == {"features__featureunion__inner__gmmsupervectors__n_gaussians": 2}
    with pytest.raises(ValueError, match="'n_components' could be any of"):
        search(make_recipe(), {"n_components": [2]}, protocol)


def test_a_seed_reaches_a_model_that_has_none():
    model = make_pipeline(FaceNormalizer((40, 32)), DCTMod2(), GMMUBMVerifier(8))
    first, again, other = (
        report_recipe(load_data("synthetic"), model, seed=seed).results
        for seed in (0, 0, 1)
    )
    assert first["threshold"] == again["threshold"]
    assert other["settings"]["gmmubmverifier__random_state"] == 1
    assert model[-1].random_state is None


def test_each_system_is_searched_on_the_parameters_that_it_has():
    models = {
        "gmm": system(),
        "svc": OpenSetClassifier(make_pipeline(FaceNormalizer(flatten=True), SVC())),
        "cosine": FaceVerifier(FaceNormalizer((20, 16)), CosineVerifier()),
    }
    grid = {"n_gaussians": [2, 4], "C": [1, 3, 9]}
    systems = report_recipe(load_data("synthetic"), models, grid=grid).results[
        "systems"
    ]
    assert [len(systems[name]["search"]) for name in models] == [2, 3, 0]
