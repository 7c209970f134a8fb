"""Score pairs of samples with any estimator."""

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from .._pipelines import steps_of, transform
from ..metrics import client_scores
from ..photos import as_faces
from ..verification import BaseVerifier, FaceVerifier
from ._shared import count_fixed, share_features


def do_fixed_work(
    estimator: BaseEstimator, X: np.ndarray
) -> tuple[BaseEstimator | None, np.ndarray]:
    """Run the steps that learn nothing. Return the rest, if any, and its input."""
    model = clone(estimator)
    if isinstance(model, FaceVerifier):
        if model.features is None:
            return model, X
        X, n_fixed = as_faces(X), count_fixed(steps_of(model.features))
        if n_fixed and not model.pretrained:
            share_features(model, n_fixed).remember(X)
        return model, X
    steps = steps_of(model)
    if n_fixed := count_fixed(steps):
        X = transform(Pipeline(steps[:n_fixed]), X)
    rest = Pipeline(steps[n_fixed:]) if n_fixed < len(steps) else None
    return rest, X


def fit_and_score(
    model: BaseEstimator | None,
    X: np.ndarray,
    y: np.ndarray,
    task: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Fit a clone under a mask of ``X``, and score (n_pairs, 2) positions in it.

    ``model`` and ``X`` are what :func:`do_fixed_work` returns.
    """
    train, pairs = task
    if not len(pairs):
        return np.empty(0)
    if isinstance(model, FaceVerifier):
        if not model.pretrained:
            model = clone(model).fit_background(X[train], y[train])
        return model.score_pairs(X[pairs[:, 0]], X[pairs[:, 1]])

    used, positions = np.unique(pairs, return_inverse=True)
    first, second = positions.reshape(-1, 2).T
    if model is None:
        return _cosines(X[used], first, second)
    model = clone(model)
    if isinstance(model[-1], BaseVerifier):
        background, rows = X[train], X[used]
        if features := model[:-1]:
            background = features.fit_transform(background, y[train])
            rows = np.asarray(features.transform(rows))
        verifier = FaceVerifier(None, model[-1]).fit_background(background, y[train])
        return verifier.score_pairs(rows[first], rows[second])
    model.fit(X[train], y[train])
    if hasattr(model, "transform"):
        return _cosines(model.transform(X[used]), first, second)
    likeness = client_scores(model, X[used])
    return _cosines(likeness - likeness.mean(axis=1, keepdims=True), first, second)


def _cosines(samples: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compare pair by pair, since a copy of each pair's vectors could be large."""
    vectors = normalize(np.reshape(np.asarray(samples), (len(samples), -1)))
    pairs = zip(first, second, strict=True)
    return np.array([vectors[i] @ vectors[j] for i, j in pairs])
