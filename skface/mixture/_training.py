"""Expectation-maximisation and MAP adaptation."""

from functools import partial

import numpy as np
from sklearn.utils import check_random_state

from .._parallel import parallel_map, slices
from .._validation import check_count, check_positive
from ._kernel import Kernel, Mixture

# Fixed, so that sums are grouped, and so rounded, alike for any n_jobs.
_TASK_VECTORS = 8192


def fit_mixture(
    vectors: np.ndarray,
    n_gaussians: int | str,
    *,
    variance_floor: float,
    max_iter: int,
    tol: float = 1e-3,
    random_state: int | np.random.RandomState | None = None,
    n_jobs: int | None = None,
) -> tuple[Mixture, int]:
    """Fit a mixture by EM, starting from randomly drawn vectors.

    Parameters
    ----------
    vectors : ndarray of shape (n_vectors, n_features)
        The training data, as floats.
    n_gaussians : int or "auto"
        Size of the mixture. "auto" is 512, or about one per 40 vectors if that is
        fewer.
    variance_floor : float
        Smallest variance, as a share of each dimension's overall variance.
    max_iter : int
        Most iterations.
    tol : float, default=1e-3
        EM stops when the log-likelihood per vector gains less than this.
    random_state : int or RandomState, optional
        Seeds the choice of the first means.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Returns
    -------
    mixture : Mixture
        In float64.
    n_iter : int
        Iterations that were run.
    """
    check_positive(variance_floor, "variance_floor")
    check_positive(tol, "tol", or_zero=True)
    check_count(max_iter, "max_iter")
    if n_gaussians == "auto":
        n_gaussians = min(512, max(1, (len(vectors) - 250) // 40))
    n_gaussians = check_count(n_gaussians, "n_gaussians")
    if n_gaussians > len(vectors):
        raise ValueError(
            f"n_gaussians={n_gaussians} is more than the {len(vectors)} training "
            "vectors. Ask for fewer Gaussians, or give more samples."
        )
    mean = vectors.mean(axis=0, dtype=float)
    blocks = (vectors[part] - mean for part in slices(len(vectors), _TASK_VECTORS))
    variance = sum(np.einsum("ij,ij->j", b, b) for b in blocks) / len(vectors)
    variance = np.where(variance > (1e-12 * mean) ** 2, variance, 1.0)

    rng = check_random_state(random_state)
    means = vectors[rng.choice(len(vectors), n_gaussians, replace=False)].astype(float)
    variances = np.tile(variance * max(0.25, variance_floor), (n_gaussians, 1))
    mixture = Mixture(np.full(n_gaussians, 1 / n_gaussians), means, variances)
    floor, history = variance_floor * variance, [-np.inf]
    for _ in range(max_iter):
        mixture, likelihood = em_step(mixture, vectors, floor, n_jobs)
        history.append(likelihood)
        if abs(history[-1] - history[-2]) < tol:
            break
    return mixture, len(history) - 1


def em_step(
    mixture: Mixture,
    vectors: np.ndarray,
    min_variance: np.ndarray | float,
    n_jobs: int | None = None,
) -> tuple[Mixture, float]:
    """Run one iteration of expectation-maximisation.

    Parameters
    ----------
    mixture : Mixture
        Where to start.
    vectors : ndarray of shape (n_vectors, n_features)
        The training data, as floats.
    min_variance : float or ndarray of shape (n_features,)
        Smaller variances are raised to this.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Returns
    -------
    mixture : Mixture
        The next mixture.
    log_likelihood : float
        Of the given mixture, per vector.
    """
    kernel = Kernel(mixture, vectors.dtype)
    blocks = [vectors[part] for part in slices(len(vectors), _TASK_VECTORS)]
    sums, total = np.zeros(kernel.coefficients.shape), 0.0
    for part, likelihood in parallel_map(partial(kernel.sums, order=2), blocks, n_jobs):
        sums += part
        total += likelihood
    counts, first, second = kernel.statistics(sums)

    # A Gaussian that no vector belongs to stays where it is.
    used = counts[:, None] > 1e-8
    divisor = np.where(used, counts[:, None], np.inf)
    move = first / divisor
    variances = np.where(used, second / divisor - move**2, mixture.variances)
    variances = np.maximum(variances, min_variance)
    updated = Mixture(counts / counts.sum(), mixture.means + move, variances)
    return updated, total / len(vectors)


def map_offsets(
    counts: np.ndarray, first: np.ndarray, relevance_factor: float
) -> np.ndarray:
    """Return how far MAP adaptation moves each mean.

    This is ``alpha * (E[x] - mean)`` with ``alpha = n / (n + relevance_factor)``.

    Parameters
    ----------
    counts : ndarray of shape (..., n_gaussians)
        The sums of posteriors, ``n``.
    first : ndarray of shape (..., n_gaussians, n_features)
        The first-order statistics, about each Gaussian's mean.
    relevance_factor : float
        The count at which a mean moves half way to the data.

    Returns
    -------
    ndarray of shape (..., n_gaussians, n_features)
        The adapted means minus the background's.

    References
    ----------
    D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using
    adapted Gaussian mixture models", Digital Signal Processing 10, 2000.
    """
    return first / (counts[..., None] + relevance_factor)


def merge_repeats(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge equal rows and count them; shifted windows share most of their blocks.

    Sorting by one column brings nearly all equal rows together, far faster than
    ``np.unique``. A row that it misses is merely kept twice.

    Parameters
    ----------
    vectors : ndarray of shape (n_vectors, n_features)
        Rows, of which some may be equal.

    Returns
    -------
    rows : ndarray of shape (n_rows, n_features)
        The merged rows.
    repeats : ndarray of shape (n_rows,)
        How many each stands for.
    """
    vectors = vectors.take(np.argsort(vectors[:, -1]), axis=0)
    differences = np.abs(np.diff(vectors, axis=0)) @ np.ones_like(vectors[0])
    starts = np.flatnonzero(np.append(1, differences))
    return vectors.take(starts, axis=0), np.diff(starts, append=len(vectors))
