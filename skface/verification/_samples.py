"""Move samples through a system in runs, decoding each photo once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from .._validation import group_rows, object_array
from ..detection import Detector, find_face
from ..photos import Face

_RUN_BYTES = 2**25


def decoded_runs(
    samples: np.ndarray, detector: Detector | None = None, which: str = "largest"
) -> Iterator[np.ndarray]:
    """Yield runs of faces whose decoded photos fit in memory; None for no face."""
    if not isinstance(samples[0], Face):
        yield samples
        return
    run: list[Face | None] = []
    n_bytes = 0
    for source, faces in groupby(samples, lambda face: face.photo):
        photo = source.kept()
        run += [find_face(detector, face.replace(photo=photo), which) for face in faces]
        if not photo.n_kept_bytes:
            photo.pixels()
        n_bytes += photo.n_kept_bytes
        if n_bytes > _RUN_BYTES:
            yield object_array(run)
            run, n_bytes = [], 0
    if run:
        yield object_array(run)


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
        Sorted rows.
    """
    groups = group_rows(labels)[1]
    share = max(3, most // len(groups))
    # A fixed shuffle, since sorted labels may follow a site or a date.
    order = np.random.default_rng(0).permutation(len(groups))
    first = [groups[i][:share] for i in order]
    rest = [groups[i][share:] for i in order]
    return np.sort(np.concatenate(first + rest)[:most])


def map_faces(
    function: Callable[[np.ndarray], Iterable],
    detector: Detector | None,
    which: str,
    samples: np.ndarray,
) -> list:
    """Return ``function``'s row for each sample's face, or None if it has none."""
    results = []
    for run in decoded_runs(samples, detector, which):
        found = np.array([face is not None for face in run])
        rows = iter(function(run[found]) if found.any() else ())
        results += [next(rows) if has_face else None for has_face in found]
    return results


def as_rows(features: ArrayLike) -> np.ndarray:
    """Return a transformer's output as an array, be it a list or a DataFrame."""
    if isinstance(features, list):
        return regular(object_array(map(np.asarray, features)))
    return np.asarray(features)


def regular(samples: np.ndarray) -> np.ndarray:
    """Join an array of arrays into one, if they have one shape.

    Parameters
    ----------
    samples : ndarray of shape (n_samples,)
        Each is an array.

    Returns
    -------
    ndarray of shape (n_samples, ...)
        The samples themselves, if their shapes differ.
    """
    ragged = len({sample.shape for sample in samples}) > 1
    return samples if ragged else np.stack(list(samples))
