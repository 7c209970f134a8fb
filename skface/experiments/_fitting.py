"""Train an estimator and enrol a protocol's clients."""

import copy

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from .._pipelines import last_step, learns, steps_of, transform
from .._validation import listing
from ..detection import read_faces
from ..photos import FingerprintIndex
from ..verification import BaseVerifier, FaceVerifier

Split = tuple[np.ndarray, np.ndarray]


def keeps_background(estimator: BaseEstimator) -> bool:
    """Say whether a model was trained on people other than its clients, if it has any.

    That background is the user's choice, and so is not fitted again.
    """
    model = last_step(estimator)
    if not (
        isinstance(model, FaceVerifier | BaseVerifier) and hasattr(model, "classes_")
    ):
        return False
    trained_on, clients = set(getattr(model, "background_images_", ())), model.classes_
    return not len(clients) or (
        bool(trained_on) and trained_on.isdisjoint(clients.tolist())
    )


def unfitted(estimator: BaseEstimator) -> BaseEstimator:
    """Clone an estimator; a pretrained one keeps the population model that it has."""
    model = clone(estimator)
    if getattr(estimator, "pretrained", False) and hasattr(estimator, "verifier_"):
        model.set_params(verifier=clone(estimator.verifier_))
    return model


def require_unseen(estimator: BaseEstimator, probes: np.ndarray) -> None:
    """Refuse probes that a model's background was trained on, where it remembers."""
    lists = getattr(estimator, "background_images_", {}).values()
    if keys := [(key, True) for keys in lists for key in keys]:
        trained, table = FingerprintIndex(keys), read_faces(probes, keys=True).found
        if seen := [row.name for row in table if trained.find(row.key)]:
            raise ValueError(
                f"The model's background was trained on these probes: {listing(seen)}. "
                "Fit it on other people, or evaluate a clone, which is trained afresh."
            )


def fit_clients(
    estimator: BaseEstimator, train: Split, background: Split
) -> BaseEstimator:
    """Return a copy with the clients of ``train``, trained on any background alone."""
    if keeps_background(estimator):
        model = copy.deepcopy(estimator)
        if isinstance(model, FaceVerifier):
            return model.remove(model.classes_).enroll(*train)
        *steps, (_, verifier) = steps_of(model)
        verifier.clear().enroll(transform(Pipeline(steps), train[0]), train[1])
        return model
    model = unfitted(estimator)
    if not len(background[0]) or getattr(model, "pretrained", False):
        return model.fit(*train)
    if isinstance(model, FaceVerifier):
        return model.fit_background(*background).enroll(*train)
    *steps, (_, last) = steps_of(model)
    features, (X, y) = Pipeline(steps), background
    if not (isinstance(last, BaseVerifier) or learns(features)):
        raise ValueError(
            f"{type(last).__name__} learns only from its own classes, and no step "
            f"before it learns, so the protocol's background would go unused."
        )
    X = features.fit_transform(X, y) if steps else X
    enrol = (
        last.fit_background(X, y).enroll if isinstance(last, BaseVerifier) else last.fit
    )
    enrol(transform(features, train[0]), train[1])
    return model
