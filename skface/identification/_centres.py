"""The two ways to place an RBF network's neurons."""

import numpy as np
from scipy.linalg.blas import dger

from .._parallel import one_core
from ..mixture import Mixture, em_step

_MAX_ITER, _TOL, _VARIANCE_FLOOR = 50, 1e-3, 1e-3
# A column with less than this share of the largest squared norm adds only rounding.
_NEGLIGIBLE = 1e-10


def spherical_centres(
    X: np.ndarray, n_centres: int, rng: np.random.RandomState
) -> np.ndarray:
    """Fit spherical Gaussians by EM, from k-means++ seeds, and return their means.

    ``X`` has shape (n_samples, n_features) and the result (n_centres, n_features),
    or fewer rows if there are fewer distinct samples.
    """
    from sklearn.cluster import kmeans_plusplus  # Slow, and only fit needs it.

    distinct = np.unique(X, axis=0)
    if len(distinct) <= n_centres:
        return distinct
    origin = X.mean(axis=0)
    means = kmeans_plusplus(distinct - origin, n_centres, random_state=rng)[0] + origin
    floor = _VARIANCE_FLOOR * X.var(axis=0).mean()
    # Narrow at first, so that the first step gives each sample to its nearest seed.
    weights = np.full(n_centres, 1 / n_centres)
    mixture = Mixture(weights, means, np.full(means.shape, floor))
    previous = -np.inf
    for _ in range(_MAX_ITER):
        mixture, likelihood = em_step(mixture, X, 0.0)
        spherical = mixture.variances.mean(axis=1, keepdims=True)
        mixture.variances[:] = np.maximum(spherical, floor)
        if likelihood - previous < _TOL:
            break
        previous = likelihood
    return mixture.means


def forward_selection(
    neurons: np.ndarray, targets: np.ndarray, held_out: np.ndarray, n_hidden: int | None
) -> list[int]:
    """Pick columns of ``neurons`` by orthogonal least squares (Chen et al. 1991).

    Each step adds the one that most lowers the squared error of the rows not held
    out. The result is the prefix with the least error on the held-out rows, but no
    shorter than the number of classes; with none held out, it is all the steps.

    ``neurons`` has shape (n_samples, n_candidates), ``targets`` (n_samples,
    n_classes) and the mask ``held_out`` (n_samples,).
    """
    n_fit = int((~held_out).sum())
    order = np.argsort(held_out, kind="stable")
    # Centring is the projection off the bias. Held-out rows follow the same steps.
    columns = np.asfortranarray(neurons[order] - neurons[~held_out].mean(axis=0))
    residuals = np.asfortranarray(targets[order] - targets[~held_out].mean(axis=0))
    gains = np.asfortranarray(columns[:n_fit].T @ residuals[:n_fit])
    norms = np.square(columns[:n_fit]).sum(axis=0)
    negligible = _NEGLIGIBLE * norms.max()
    chosen, errors = [], []
    with one_core():
        for _ in range(n_hidden or n_fit):
            usable = norms > negligible
            if not usable.any():
                break
            merits = np.einsum("ij,ij->i", gains, gains)[usable] / norms[usable]
            best = int(np.flatnonzero(usable)[merits.argmax()])
            direction = columns[:, best] / np.linalg.norm(columns[:n_fit, best])
            fitted = np.where(np.arange(len(direction)) < n_fit, direction, 0)
            overlaps, weights = fitted @ columns, fitted @ residuals
            # Project the direction out, in place: a -= outer(x, y).
            dger(-1, direction, overlaps, a=columns, overwrite_a=True)
            dger(-1, direction, weights, a=residuals, overwrite_a=True)
            dger(-1, overlaps, weights, a=gains, overwrite_a=True)
            norms -= overlaps**2
            norms[best] = 0
            chosen.append(best)
            errors.append(np.square(residuals[n_fit:]).sum())
    if held_out.any() and chosen:
        fewest = min(targets.shape[1], len(chosen))
        return chosen[: fewest + int(np.argmin(errors[fewest - 1 :]))]
    return chosen or [0]
