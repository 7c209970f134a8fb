"""Fit the features, and make the verifier's background."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._parallel import parallel_map, slices
from .._pipelines import as_rows, transform
from .._validation import check_count, group_rows, object_array, stack_rows
from ..alignment import (
    FaceVariant,
    cropped_copies,
    degraded_copies,
    degraded_photo,
    turned_copies,
)
from ..detection import FaceTable, read_faces
from ..photos import Face

_MOST_TURNS_PER_FACE = 3


def spread_over_people(labels: np.ndarray, most: int) -> np.ndarray:
    """Pick rows for a background, keeping at least three of a person together.

    Parameters
    ----------
    labels : ndarray of shape (n_samples,)
        Who is in each sample.
    most : int
        The most rows to pick.

    Returns
    -------
    ndarray of shape (min(n_samples, most),)
        The positions of the rows, sorted.
    """
    groups = group_rows(labels)[1]
    share = max(3, most // len(groups))
    # A fixed shuffle, since sorted labels may follow a site or a date.
    order = np.random.default_rng(0).permutation(len(groups))
    first = [groups[i][:share] for i in order]
    rest = [groups[i][share:] for i in order]
    return np.sort(np.concatenate(first + rest)[:most])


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
    rows[others] = transform_in_batches(features, faces[others])
    return features, stack_rows(rows)


def _fit_transform(
    features: BaseEstimator, faces: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    faces = stack_rows(faces)
    if hasattr(features, "fit_transform"):
        return as_rows(features.fit_transform(faces, labels))
    return as_rows(features.fit(faces, labels).transform(faces))


def transform_in_batches(features: BaseEstimator, faces: np.ndarray) -> np.ndarray:
    """Return each face's features, as a 1-D array of arrays."""
    table = read_faces(faces, describe=partial(fill_features, features))
    return table.require().column("sample")


def fill_features(features: BaseEstimator | None, table: FaceTable) -> None:
    """Make each face's features its ``sample``."""
    table.fill("sample", transform(features, table.column("face")))


def make_copies(
    faces: np.ndarray,
    labels: np.ndarray,
    n_degraded: int,
    n_turned: int,
    n_cropped: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return changed copies, spread over the faces, and their labels."""
    order = np.random.default_rng(0).permutation(len(faces))
    degraded = np.resize(order, check_count(n_degraded, "n_degraded", 0))
    turned = np.tile(order[::-1], _MOST_TURNS_PER_FACE)
    turned = turned[: check_count(n_turned, "n_turned", 0)]
    # The window of a face without eyes never passes the photo's border.
    cropped = order[[getattr(faces[i], "has_eyes", False) for i in order]]
    cropped = cropped[: check_count(n_cropped, "n_cropped", 0)]
    copies = [
        degraded_copies(faces[degraded]),
        turned_copies(faces[turned]),
        cropped_copies(faces[cropped]),
    ]
    return np.concatenate(copies), labels[np.concatenate([degraded, turned, cropped])]


def with_poor_photos(
    features: BaseEstimator, table: FaceTable, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors of faces and of as many degraded photos, and their labels.

    Those are made of the faces with the longer vectors, which start as good photos.
    """
    faces = table.column("face")
    vectors = stack_rows(transform_in_batches(features, faces))
    if not getattr(faces[0], "has_eyes", False):
        return vectors, labels
    lengths = np.linalg.norm(vectors, axis=1)
    sources = np.resize(np.flatnonzero(lengths >= np.median(lengths)), len(faces))
    jobs = list(zip(faces[sources], range(len(faces)), strict=True))
    batches = [jobs[part] for part in slices(len(jobs), 16)]
    poor = parallel_map(
        partial(_describe_degraded, features), batches, name="Degrading"
    )
    return np.vstack([vectors, *poor]), np.append(labels, labels[sources])


def _describe_degraded(
    features: BaseEstimator, jobs: list[tuple[Face, int]]
) -> np.ndarray:
    return transform(features, object_array(degraded_photo(*job) for job in jobs))


def require_variants(features: BaseEstimator, faces: np.ndarray) -> None:
    """Refuse features that would give a face's original for each of its variants."""
    moved = object_array(FaceVariant(face, shift=(0.1, 0.1)) for face in faces)
    before, after = transform(features, faces), transform(features, moved)
    if all(map(np.array_equal, before, after)):
        raise ValueError(
            "extension, n_degraded, n_turned and n_cropped have no effect on these "
            "features. Start them with a FaceNormalizer, or apply what each "
            "FaceVariant asks for."
        )
