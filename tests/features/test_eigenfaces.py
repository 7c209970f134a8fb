import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from skface import (
    CentroidClassifier,
    Eigenfaces,
    EigenfacesDisplay,
    Face,
    FaceNormalizer,
    ReconstructionDisplay,
)

sizes = st.integers(6, 40)


def data(n, d):
    return 50 + np.random.default_rng(n * d).normal(size=(n, d)) * np.linspace(1, 4, d)


@pytest.mark.parametrize("shape", [(30, 200), (200, 30), (1100, 1010), (1010, 1100)])
@pytest.mark.parametrize("n_components", [7, 0.8])
@pytest.mark.parametrize("whiten", [False, True])
def test_equals_exact_pca_up_to_sign(shape, n_components, whiten):
    X = data(*shape)
    ours = Eigenfaces(n_components, whiten).fit(X)
    reference = PCA(n_components, whiten=whiten, svd_solver="full").fit(X)
    assert_allclose(ours.eigenvalues_, reference.explained_variance_)
    assert_allclose(ours.explained_variance_ratio_, reference.explained_variance_ratio_)
    signs = np.sign(np.vecdot(ours.components_, reference.components_))
    assert_allclose(ours.transform(X) * signs, reference.transform(X), atol=1e-7)


@given(sizes, sizes, st.integers(1, 5), st.booleans())
def test_orthonormal_and_error_equals_the_dropped_eigenvalues(n, d, k, whiten):
    X = data(n, d)
    model = Eigenfaces(k, whiten).fit(X)
    assert_allclose(model.components_ @ model.components_.T, np.eye(k), atol=1e-9)
    error = np.square(X - model.inverse_transform(model.transform(X))).sum() / (n - 1)
    assert_allclose(error, Eigenfaces().fit(X).eigenvalues_[k:].sum(), atol=1e-8)


@given(sizes, sizes, st.randoms())
def test_the_order_of_samples_does_not_matter(n, d, random):
    X = data(n, d)
    shuffled = X[random.sample(range(n), n)]
    assert_allclose(
        Eigenfaces(4).fit(shuffled).components_,
        Eigenfaces(4).fit(X).components_,
        atol=1e-7,
    )


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize("shape", [(20, 50), (50, 20)])
def test_nothing_past_the_rank_is_amplified(shape, dtype):
    X = (data(shape[0], 3) @ data(3, shape[1])).astype(dtype)
    projections = Eigenfaces(10, whiten=True).fit(X).transform(data(*shape))
    assert projections[:, :3].all()
    assert not projections[:, 3:].any()


@pytest.mark.parametrize("decay", [0.8, 0.2])
def test_large_float32_data(decay):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(1100, 9)) * decay ** np.arange(9)) @ rng.normal(
        size=(9, 1010)
    )
    expected = PCA(6, svd_solver="full").fit(X).explained_variance_
    assert_allclose(
        Eigenfaces(6).fit(X.astype(np.float32)).eigenvalues_, expected, rtol=1e-4
    )


def test_images_names_and_displays(ax):
    images = data(12, 48).reshape(12, 8, 6)
    model = Eigenfaces().set_output(transform="pandas").fit(images)
    assert list(model.transform(images))[:2] == ["eigenfaces0", "eigenfaces1"]
    assert_allclose(model.mean_face_, images.mean(axis=0))
    assert EigenfacesDisplay.from_estimator(model, n_components=3, ax=ax).ax_.images[
        0
    ].get_array().shape == (10, 32)
    display = ReconstructionDisplay.from_estimator(
        model, images[:2], n_components=(2, 99), ax=ax
    )
    assert_allclose(display.reconstructions[11], images[:2])
    assert np.abs(display.reconstructions[2] - images[:2]).max() > 1


def test_faces_are_taken_whole(faces, ax):
    X = faces[0][:9]
    images = np.array([face.pixels() / 255 for face in X])
    model = Eigenfaces(4).fit(X)
    assert_allclose(model.transform(X), Eigenfaces(4).fit_transform(images), atol=1e-3)
    display = ReconstructionDisplay.from_estimator(model, X[:2], ax=ax)
    assert_allclose(display.originals, images[:2], atol=1e-6)
    with pytest.raises(ValueError, match="FaceNormalizer brings images to one shape"):
        Eigenfaces().fit([X[0], Face(images[0, 1:])])


@pytest.mark.parametrize("pca", [Eigenfaces(5), PCA(5, whiten=True, svd_solver="full")])
def test_displays_of_a_pipeline(faces, ax, pca):
    features = make_pipeline(FaceNormalizer((20, 16), flatten=True), "passthrough", pca)
    model = make_pipeline(features, CentroidClassifier()).fit(*faces)
    shown = EigenfacesDisplay.from_estimator(model, ax=ax)
    assert_allclose(shown.eigenfaces, pca.components_.reshape(5, 20, 16))
    shown = ReconstructionDisplay.from_estimator(model, faces[0][:2], ax=ax)
    expected = pca.inverse_transform(features.transform(faces[0][:2]))
    assert_allclose(shown.reconstructions[5].reshape(2, -1), expected, atol=1e-5)

    with pytest.raises(ValueError, match="give image_shape"):
        EigenfacesDisplay.from_estimator(pca, ax=ax)
    shown = EigenfacesDisplay.from_estimator(pca, image_shape=(20, 16), ax=ax)
    assert shown.mean_face.shape == (20, 16)
    with pytest.raises(ValueError, match="no eigenfaces"):
        EigenfacesDisplay.from_estimator(model[-1], ax=ax)
