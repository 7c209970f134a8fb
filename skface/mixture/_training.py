"""Expectation-maximisation and MAP adaptation."""

from functools import partial
from typing import Any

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
    tol: float,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> tuple[Mixture, int]:
    """Fit a mixture by EM from randomly drawn vectors; also count the iterations.

    No variance falls below ``variance_floor`` times its dimension's overall
    variance. EM stops when the log-likelihood per vector gains less than ``tol``.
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
    history = [-np.inf]
    while len(history) <= max_iter:
        mixture, likelihood = em_step(
            mixture, vectors, variance_floor * variance, n_jobs
        )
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
    """Return the next mixture, and the given one's log-likelihood per vector."""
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
    updated = Mixture(
        counts / counts.sum(), mixture.means + move, np.maximum(variances, min_variance)
    )
    return updated, total / len(vectors)


def map_offsets(
    counts: np.ndarray, first: np.ndarray, relevance_factor: float
) -> np.ndarray:
    """Return how far MAP adaptation moves each mean (Reynolds et al. 2000).

    This is ``alpha * (E[x] - mean)`` with ``alpha = n / (n + relevance_factor)``.
    """
    return first / (counts[..., None] + relevance_factor)


def merge_repeats(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge equal rows and count them; shifted windows share most of their blocks.

    Sorting by one column brings nearly all equal rows together, far faster than
    ``np.unique``. A row that it misses is merely kept twice.
    """
    vectors = vectors.take(np.argsort(vectors[:, -1]), axis=0)
    differences = np.abs(np.diff(vectors, axis=0)) @ np.ones_like(vectors[0])
    starts = np.flatnonzero(np.append(1, differences))
    return vectors.take(starts, axis=0), np.diff(starts, append=len(vectors))
