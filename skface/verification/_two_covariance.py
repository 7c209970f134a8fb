"""The two-covariance model behind PLDA, as functions on arrays.

A sample is its person's centre, drawn from N(0, B), plus noise drawn from N(0, W).
People are given as ``codes``: one number per sample, from 0.
"""

import numpy as np

from .._linalg import class_means

# The constants of the prior were chosen on supervectors of 100 to 5,400 faces.
_RIDGE, _RIDGE_OUTSIDE = 0.15, 0.25
_ENOUGH_PEOPLE = 600
_LEAK = 0.01

# Without it, W has no inverse where no person's samples differ.
_SMALLEST_SHARE = 1e-9


def scatters(centred: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the scatter matrices about the people's means, and of those means."""
    centres = class_means(centred, codes)[codes]
    deviations = centred - centres
    return deviations.T @ deviations, centres.T @ centres


def scatter_traces(centred: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """Return the traces of :func:`scatters`, without making the matrices."""
    centres = class_means(centred, codes)
    between = np.bincount(codes) @ np.vecdot(centres, centres)
    total = np.vecdot(centred, centred).sum(dtype=float)
    return total - between, between


def covariances(
    within: np.ndarray, between: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate W and B from the scatters, by the analysis of variance.

    Both are unbiased, so B may have negative eigenvalues.
    """
    counts = np.bincount(codes)
    within = within / _degrees_of_freedom(codes)
    # The people's means scatter by their noise too.
    excess = between - (len(counts) - 1) * within
    return within, excess / max(len(codes) - counts @ counts / len(codes), 1)


def regularize(
    within: np.ndarray,
    between: np.ndarray,
    outside: float,
    codes: np.ndarray,
    strength: float,
    largest_ratio: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Add a prior to W and B that fades as the data grows.

    Parameters
    ----------
    within, between : ndarrays of shape (n_axes + 1, n_axes + 1)
        The last coordinate stands for every direction outside the axes.
    outside : float
        The total within-person variance of those directions.
    codes : ndarray of shape (n_samples,)
    strength : float
        Scales the prior.
    largest_ratio : float
        Bounds B's ridge, as a multiple of W's.

    Returns
    -------
    within, between : ndarrays of shape (n_axes + 1, n_axes + 1)
    """
    # Few people overstate the directions in which they happen to differ. So B gets a
    # ridge that makes all directions count alike, and a little of it leaks into W.
    n_people = codes.max() + 1
    prior_ratio = min((_ENOUGH_PEOPLE / n_people) ** 2, largest_ratio)
    total = within + between
    within = within + strength * _LEAK * min(prior_ratio, 1) * total

    # The more variance the axes leave out, the less well they are determined.
    ridge = strength * (
        _RIDGE * np.trace(within) / _degrees_of_freedom(codes)
        + _RIDGE_OUTSIDE * outside / len(within)
    )
    ridge += _SMALLEST_SHARE * np.trace(total) or 1.0
    identity = np.eye(len(within))
    return within + ridge * identity, between + prior_ratio * ridge * identity


def _degrees_of_freedom(codes: np.ndarray) -> int:
    return max(len(codes) - int(codes.max()) - 1, 1)


def score_weights(
    ratios: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Write the log-likelihood ratio of each coordinate as a quadratic form.

    For a probe ``x`` and the sum ``s`` of a person's samples, it is
    ``cross * x * s - probe * x**2 - template * s**2 + constant``.

    Parameters
    ----------
    ratios : ndarray of shape (n_coordinates,)
        From ``diagonalize``.
    counts : ndarray of shape (n_templates,)
        How many samples each sum holds.

    Returns
    -------
    cross, probe, template, constant : ndarrays of shape (n_templates, n_coordinates)
    """
    # Given s, the person's centre has this variance, and this times s as its mean.
    uncertainty = ratios / (1 + counts[:, None] * ratios)
    same, different = 1 + uncertainty, 1 + ratios
    cross = uncertainty / same
    probe = (1 / same - 1 / different) / 2
    template = cross * uncertainty / 2
    return cross, probe, template, np.log(different / same) / 2
