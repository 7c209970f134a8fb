"""Parts from outside skface are saved by name, and built only if they are trusted."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import skface
from skface import BaseVerifier, CosineVerifier, FaceNormalizer, FaceVerifier, Gallery


class NearestSum(BaseVerifier):
    def learn_background(self, samples, labels):
        self.mean_ = samples.mean(axis=0)

    def make_template(self, samples, label=None, earlier=None):
        return (samples - self.mean_).sum(axis=0) + (0 if earlier is None else earlier)

    def compare(self, samples, templates, labels=None):
        return (samples - self.mean_) @ templates.T


WINDOWS = FaceNormalizer((12, 10), flatten=True)
FISHERFACES = make_pipeline(WINDOWS, PCA(20), LinearDiscriminantAnalysis())


@pytest.mark.parametrize(
    ("model", "trusted"),
    [
        (
            FaceVerifier(FISHERFACES, CosineVerifier()),
            [
                "sklearn.decomposition.PCA",
                "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
            ],
        ),
        (FaceVerifier(WINDOWS, NearestSum()), [f"{__name__}.NearestSum"]),
    ],
)
def test_a_new_process_opens_the_gallery_only_if_told_to(
    model, trusted, faces, tmp_path
):
    gallery, (X, y) = Gallery(tmp_path / "gallery"), faces
    gallery.enroll(X, y, model, force=True, eyes="given")
    with pytest.raises(ValueError, match="trusted=") as refusal:
        Gallery(gallery.path, trusted[1:]).summary()
    assert trusted[0] in str(refusal.value)
    code = (
        "import skface; X, y = skface.datasets.make_faces(12, 6, random_state=0);"
        f"print(skface.Gallery({str(gallery.path)!r}, {trusted}).verify(y[0], "
        f"X[7]).score)"
    )
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    score = subprocess.check_output([sys.executable, "-c", code], env=env)
    assert_allclose(float(score), gallery.verify(y[0], X[7]).score, atol=1e-5)


def test_a_file_imports_nothing_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(NearestSum, "__module__", "this")  # Importing it prints.
    skface.save(NearestSum(), tmp_path / "model")
    with pytest.raises(ValueError, match=r"trusted=\['this.NearestSum'\]"):
        skface.load(tmp_path / "model")
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (FunctionTransformer(lambda X: X), "lambda"),
        (DecisionTreeClassifier().fit([[0], [1]], [0, 1]), "Cannot save sklearn.tree"),
    ],
)
def test_what_cannot_be_saved_leaves_the_file(model, cause, tmp_path):
    (path := tmp_path / "model").write_text("earlier")
    with pytest.raises(ValueError, match=cause):
        skface.save(model, path)
    assert path.read_text() == "earlier"
