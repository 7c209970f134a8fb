"""Fit the features, and make the verifier's background."""

from functools import partial
from itertools import chain

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._parallel import parallel_map, slices
from .._validation import check_count, object_array
from ..alignment import FaceVariant, degraded_copies, turned_copies
from ._samples import as_rows, map_faces, regular, spread_over_people

_BATCH = 32
_MOST_TURNS_PER_FACE = 3


def fit_features(
    features: BaseEstimator, faces: np.ndarray, labels: np.ndarray, most: int | None
) -> tuple[BaseEstimator, np.ndarray]:
    """Fit a clone on at most so many faces; return it, and the features of them all."""
    features = clone(features)
    if most is None or check_count(most, "max_feature_images") >= len(faces):
        return features, _fit_transform(features, faces, labels)
    chosen = spread_over_people(labels, most)
    others = np.delete(np.arange(len(faces)), chosen)
    rows = np.empty(len(faces), object)
    rows[chosen] = object_array(_fit_transform(features, faces[chosen], labels[chosen]))
    rows[others] = describe(features, faces[others])
    return features, regular(rows)


def _fit_transform(
    features: BaseEstimator, faces: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    if hasattr(features, "fit_transform"):
        return as_rows(features.fit_transform(faces, labels))
    return as_rows(features.fit(faces, labels).transform(faces))


def describe(features: BaseEstimator, faces: np.ndarray) -> np.ndarray:
    """Transform faces in batches, into a 1-D array of their features."""
    batches = [faces[part] for part in slices(len(faces), _BATCH)]
    task = partial(map_faces, partial(_transform, features), None, "largest")
    results = parallel_map(task, batches, name="Describing")
    return object_array(chain.from_iterable(results))


def _transform(features: BaseEstimator, faces: np.ndarray) -> np.ndarray:
    return as_rows(features.transform(faces))


def make_copies(
    faces: np.ndarray, labels: np.ndarray, n_degraded: int, n_turned: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return changed copies, spread over the faces, and their labels."""
    order = np.random.default_rng(0).permutation(len(faces))
    spoilt = np.resize(order, check_count(n_degraded, "n_degraded", 0))
    turned = np.tile(order[::-1], _MOST_TURNS_PER_FACE)
    turned = turned[: check_count(n_turned, "n_turned", 0)]
    copies = np.append(degraded_copies(faces[spoilt]), turned_copies(faces[turned]))
    return copies, labels[np.append(spoilt, turned)]


def require_variants(features: BaseEstimator, faces: np.ndarray) -> None:
    """Refuse features that would give a face's original for each of its variants."""
    moved = object_array(FaceVariant(face, shift=(0.1, 0.1)) for face in faces)
    before, after = _transform(features, faces), _transform(features, moved)
    if all(map(np.array_equal, before, after)):
        raise ValueError(
            "extension, n_degraded and n_turned have no effect on these features. "
            "Start them with a FaceNormalizer, or apply what each FaceVariant asks for."
        )
