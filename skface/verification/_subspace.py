"""The span of a background, for verifiers of long vectors."""

import numpy as np

from .._linalg import class_means, principal_axes

# Subspace iteration works on this many times the axes wanted.
_OVERSAMPLING = 1.3
_N_PASSES = 2


def leading_axes(centred: np.ndarray, n_axes: int) -> np.ndarray:
    """Return at most ``n_axes`` principal axes, as orthonormal rows.

    Where they are few among many, subspace iteration approximates them. It starts
    from evenly spaced samples, and so needs no seed.
    """
    n_start = round(_OVERSAMPLING * n_axes)
    if min(centred.shape) <= 2 * n_start:
        return principal_axes(centred, n_axes)[1]
    basis = centred[np.linspace(0, len(centred) - 1, n_start).astype(int)]
    if not basis.any():
        return principal_axes(centred, n_axes)[1]
    for _ in range(_N_PASSES):
        weights = _orthonormal(basis @ centred.T)
        basis = _orthonormal(weights @ centred)
    return principal_axes(centred @ basis.T, n_axes)[1] @ basis


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    """Return orthonormal rows of the same span."""
    return principal_axes(rows.astype(float))[1].astype(rows.dtype)


def mean_error(centred: np.ndarray, codes: np.ndarray) -> float:
    """Return the squared standard error of the mean, relative to the variance.

    All new samples share that error, which the background's own do not.
    """
    centres = class_means(centred, codes)
    variance = np.vecdot(centred, centred).mean()
    if variance == 0:
        return 0.0
    return float(np.vecdot(centres, centres).mean() / len(centres) / variance)
