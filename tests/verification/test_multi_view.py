import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_similarity

from skface import (
    CohortNormalizer,
    MultiViewVerifier,
    PLDAVerifier,
    load,
    make_recipe,
    save,
)
from skface.detection import find_faces
from skface.verification._views import (
    _two_modes,
    blend,
    canonical_maps,
    canonical_vectors,
)


def two_views(n_people, kind="shifted", seed=0):
    """Return four samples of each person, of which the odd ones have another view.

    Each view shows three traits of the person in its own way, and ten that the other
    view cannot see.
    """
    maps = np.random.default_rng(0).normal(size=(2, 13, 40))
    rng, y = np.random.default_rng(seed), np.arange(4 * n_people) // 4
    view, traits = np.arange(len(y)) % 2, rng.normal(size=(n_people, 2, 13))
    traits[:, 1, :3] = traits[:, 0, :3]
    X = np.einsum("ni,nij->nj", traits[y, view], maps[view])
    X += rng.normal(size=X.shape)
    if kind == "shifted":
        return X + 4 * view[:, None], y
    # As in a supervector, each view has its own values, and the means are equal.
    return np.hstack([X * view[:, None], X * (1 - view[:, None])]), y


@given(st.integers(0, 99))
def test_the_cosines_equal_a_generalised_eigenproblem(seed):
    rng, y = np.random.default_rng(seed), np.arange(60) // 5
    X = rng.normal(size=(12, 4))[y] + rng.normal(size=(60, 4))
    is_second = (np.arange(60) % 5 < 2) & (y > 0)  # Person 0 has one view.
    views = [X[rows] - X[rows].mean(axis=0) for rows in (~is_second, is_second)]
    first, second = (
        np.array([view[y[rows] == person].mean(axis=0) for person in range(1, 12)])
        for view, rows in zip(views, (~is_second, is_second), strict=True)
    )
    cross, zeros = first.T @ second / 11, np.zeros((4, 4))
    ridged = [np.cov(v.T, bias=True) + v.var(axis=0).mean() * np.eye(4) for v in views]
    values, vectors = linalg.eigh(
        np.block([[zeros, cross], [cross.T, zeros]]), linalg.block_diag(*ridged)
    )
    directions = vectors[:, 4:] * values[4:] ** 1.5
    expected = cosine_similarity(views[0] @ directions[:4], views[1] @ directions[4:])

    found = canonical_vectors(X, 1.0 * is_second, *canonical_maps(X, y, is_second))
    assert_allclose(found[~is_second] @ found[is_second].T, expected, atol=1e-8)


@given(st.integers(0, 99))
def test_the_cut_is_the_best_of_all(seed):
    values = np.sort(np.random.default_rng(seed).exponential(size=20))
    left = [n * values[:n].var() + (20 - n) * values[n:].var() for n in range(1, 20)]
    low, high = map(np.mean, np.split(values, [np.argmin(left) + 1]))
    variance = min(left) / 20
    expected = 1 - variance / values.var(), (high - low) / variance, (low + high) / 2
    assert_allclose(_two_modes(values), expected)


def test_the_weights_are_fishers_and_keep_the_impostors_variance():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal([[[1, 6]], [[0, 0]]], [1, 3], (2, 500, 2))
    lda = LinearDiscriminantAnalysis().fit(
        [*impostor, *genuine], np.arange(1000) >= 500
    )
    weights = blend(genuine, impostor)
    assert_allclose(weights / weights[0], lda.coef_[0] / lda.coef_[0, 0])
    assert_allclose(np.var(impostor @ weights), np.var(impostor[:, 0]))
    assert_allclose(blend(genuine * [1, -1], impostor), [1, 0])


@pytest.mark.parametrize(("kind", "share"), [("shifted", 0.8), ("apart", 1)])
def test_the_views_are_found_and_only_pairs_across_them_change(kind, share):
    """Views that are apart leave less to gain: one linear map can serve both."""
    X, y = two_views(60, kind, seed=1)
    ours, plain = (
        cls(normalize=True).fit_background(*two_views(90, kind)).enroll(X[::4], y[::4])
        for cls in (MultiViewVerifier, PLDAVerifier)
    )
    assert ours.n_views_ == 2
    errors = [1 - model.score(X[1::2], y[1::2]) for model in (ours, plain)]
    assert errors[0] < share * errors[1]
    scores, expected = (model.score_samples(X[2::4]) for model in (ours, plain))
    assert np.median(abs(scores - expected)) < 1e-3 * expected.std()


@pytest.mark.parametrize(
    ("n_people", "rows"), [(29, slice(None)), (90, slice(None, None, 2))]
)
def test_with_few_people_or_one_view_it_is_plda(n_people, rows):
    X, y = (column[rows] for column in two_views(n_people))
    ours, plain = MultiViewVerifier().fit(X, y), PLDAVerifier().fit(X, y)
    assert ours.n_views_ == 1
    assert_array_equal(ours.score_samples(X), plain.score_samples(X))


def test_templates_of_both_views_add_up_and_are_saved(tmp_path):
    X, y = two_views(40)
    X = X.astype(np.float32)
    whole = CohortNormalizer(MultiViewVerifier()).fit(X, y)
    save(whole, tmp_path / "model")
    parts = load(tmp_path / "model").clear().enroll(X[::2], y[::2])
    parts.enroll(X[1::2], y[1::2])
    assert (parts.verifier_.n_views_, parts.templates_.dtype) == (2, np.float32)
    assert_allclose(parts.score_samples(X), whole.score_samples(X), atol=1e-3)


def test_the_recipe_tells_profiles_from_frontal_faces(pretrained):
    people = sorted((pretrained / "faces/cfp").glob("???"))[:36]
    photos = [p for folder in people for p in sorted(folder.iterdir())[-8:]]
    model = make_recipe(locate_eyes="yunet")
    faces, is_found = find_faces(model.detector, photos)
    faces = faces[is_found]
    model.fit_background(faces, [face.image.parent.name for face in faces])
    assert model.verifier_.verifier_.n_views_ == 2
    is_profile = np.array(["profile" in face.image.name for face in faces])
    assert abs(np.corrcoef(is_profile, model.prepare(faces)[:, 0])[0, 1]) > 0.9
