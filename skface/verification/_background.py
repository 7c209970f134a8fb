"""Fit the features, and make the verifier's background."""

from functools import partial
from itertools import chain

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._parallel import parallel_map, slices
from .._validation import check_count, object_array
from ..alignment import FaceVariant, WindowExtension, degraded_copies
from ._base import BaseVerifier
from ._samples import as_rows, decoded_runs, regular, spread_over_people
from ._training_set import TrainingSet

_BATCH = 32


def fit_features(
    features: BaseEstimator | None,
    data: TrainingSet,
    extension: WindowExtension | None,
    verifier: BaseVerifier,
    n_degraded: int,
    max_feature_images: int | None,
) -> tuple[BaseEstimator | None, np.ndarray, np.ndarray]:
    """Return a fitted clone of the features, and the background with its labels."""
    faces, labels = data.samples, data.labels
    if features is None:
        return None, regular(faces), labels
    if verifier.mirrored_background and extension and extension.mirror:
        faces = object_array(WindowExtension(0, 0).extend(faces))
        labels = labels.repeat(2)
    features = clone(features)
    most = len(faces) if max_feature_images is None else max_feature_images
    if check_count(most, "max_feature_images") < len(faces):
        rows = spread_over_people(labels, most)
        features.fit(faces[rows], labels[rows])
        background = _transform_in_batches(features, faces)
    elif hasattr(features, "fit_transform"):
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


def _transform_in_batches(features: BaseEstimator, faces: np.ndarray) -> np.ndarray:
    batches = [faces[part] for part in slices(len(faces), _BATCH)]
    results = parallel_map(partial(_rows, features), batches, name="Describing")
    return regular(object_array(chain.from_iterable(results)))


def _rows(features: BaseEstimator, faces: np.ndarray) -> list[np.ndarray]:
    runs = decoded_runs(faces)
    return [row for run in runs for row in as_rows(features.transform(run))]


def _require_variants(features: BaseEstimator, faces: np.ndarray) -> None:
    """Refuse features that would give a face's original for each of its variants."""
    moved = object_array(FaceVariant(face, shift=(0.1, 0.1)) for face in faces)
    before, after = (as_rows(features.transform(X)) for X in (faces, moved))
    if all(map(np.array_equal, before, after)):
        raise ValueError(
            "extension and n_degraded have no effect on these features. Start them "
            "with a FaceNormalizer, or apply what each FaceVariant asks for."
        )
