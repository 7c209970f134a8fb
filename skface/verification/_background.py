"""Fit the features, and make the verifier's background."""

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._validation import check_count, object_array
from ..alignment import FaceVariant, WindowExtension, degraded_copies
from ._base import BaseVerifier
from ._samples import as_rows, regular
from ._training_set import TrainingSet


def fit_features(
    features: BaseEstimator | None,
    data: TrainingSet,
    extension: WindowExtension | None,
    verifier: BaseVerifier,
    n_degraded: int,
) -> tuple[BaseEstimator | None, np.ndarray, np.ndarray]:
    """Return a fitted clone of the features, and the background with its labels."""
    faces, labels = data.samples, data.labels
    if features is None:
        return None, regular(faces), labels
    if verifier.mirrored_background and extension and extension.mirror:
        faces = object_array(WindowExtension(0, 0).extend(faces))
        labels = labels.repeat(2)
    features = clone(features)
    if hasattr(features, "fit_transform"):
        background = features.fit_transform(faces, labels)
    else:
        background = features.fit(faces, labels).transform(faces)
    if extension is not None or n_degraded:
        _require_variants(features, data.samples[:3])
    if check_count(n_degraded, "n_degraded", 0):
        rows = np.resize(np.random.default_rng(0).permutation(len(faces)), n_degraded)
        copies = features.transform(degraded_copies(faces[rows]))
        background = np.concatenate([as_rows(background), as_rows(copies)])
        labels = np.append(labels, labels[rows])
    return features, as_rows(background), labels


def _require_variants(features: BaseEstimator, faces: np.ndarray) -> None:
    """Refuse features that would give a face's original for each of its variants."""
    moved = object_array(FaceVariant(face, shift=(0.1, 0.1)) for face in faces)
    before, after = (as_rows(features.transform(X)) for X in (faces, moved))
    if all(map(np.array_equal, before, after)):
        raise ValueError(
            "extension and n_degraded have no effect on these features. Start them "
            "with a FaceNormalizer, or apply what each FaceVariant asks for."
        )
