"""Likelihood ratios between adapted mixtures and their background model."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from .._parallel import parallel_map, slices
from .._validation import join_bags
from ._kernel import CHUNK, Kernel, Mixture, log_sum_exp

_TASK_VECTORS = 8192
_CLIENTS_AT_ONCE = 256
# Exponents are clipped to where float32 neither overflows nor turns denormal. The
# log of a sum in the trusted range owes nothing to a term that was clipped.
_MAX_EXPONENT = 75
_MIN_TRUSTED, _MAX_TRUSTED = 40 - _MAX_EXPONENT, _MAX_EXPONENT - 1

#: Vectors of shape (n_vectors, n_features), and the rows at which their bags start.
_Task = tuple[np.ndarray, np.ndarray]


def log_likelihood_ratios(
    ubm: Mixture,
    offsets: np.ndarray,
    bags: np.ndarray,
    top_c: int | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return each bag's mean of ``log p(x | client) - log p(x | ubm)``.

    Parameters
    ----------
    ubm : Mixture
        The background model.
    offsets : ndarray of shape (n_clients, n_gaussians, n_features)
        Each client's means minus the UBM's.
    bags : ndarray of shape (n_bags, n_vectors, n_features), or of 2-D arrays
        The probes.
    top_c : int, optional
        Sum, in both models, only the UBM's ``top_c`` best Gaussians for a vector.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Returns
    -------
    ndarray of shape (n_bags, n_clients)
        Log-likelihood ratios per vector.

    References
    ----------
    D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using
    adapted Gaussian mixture models", Digital Signal Processing 10, 2000.
    """
    vectors = join_bags(bags)
    dtype = vectors.dtype
    kernel = Kernel(ubm, dtype)
    # Moving a mean changes its log-density by a linear function of [1, z].
    moves = (offsets / kernel.scale).astype(dtype)
    slopes = moves * kernel.precisions.astype(dtype)
    midpoints = kernel.means.astype(dtype) + moves / 2
    constants = -np.einsum("ckd,ckd->ck", slopes, midpoints)
    gains = np.concatenate([constants[..., None], slopes], axis=2)

    if top_c is None or top_c >= len(ubm.weights):
        score = partial(_exact, kernel, gains)
    else:
        # Gaussian first, and a last row of ones that adds the UBM's log-posterior.
        gains = np.concatenate([gains, np.ones_like(gains[..., :1])], axis=2)
        score = partial(_top_c, kernel, gains.transpose(1, 2, 0).copy(), top_c)

    # Tasks are cut by vectors, not bags, so that one long bag needs no more memory.
    lengths = np.array([len(bag) for bag in bags])
    owners = np.repeat(np.arange(len(lengths)), lengths)
    parts = slices(len(owners), _TASK_VECTORS)
    starts = [np.flatnonzero(np.diff(owners[part], prepend=-1)) for part in parts]
    tasks = [(vectors[part], rows) for part, rows in zip(parts, starts, strict=True)]
    totals = np.zeros((len(lengths), len(offsets)))
    for part, sums in zip(parts, parallel_map(score, tasks, n_jobs), strict=True):
        totals[owners[part.start] : owners[part.stop - 1] + 1] += sums
    return totals / lengths[:, None]


def _log_ratio(make_terms: Callable[[], np.ndarray]) -> np.ndarray:
    """Return the log-sum-exp over axis 0, for results that are nearly always near 0.

    That saves finding each peak. For an outlier, the terms are made again and
    summed the careful way.
    """
    terms = make_terms()
    flat = terms.reshape(len(terms), -1)
    np.exp(flat.clip(-_MAX_EXPONENT, _MAX_EXPONENT, out=flat), out=flat)
    ratios = np.log(np.ones(len(flat), flat.dtype) @ flat)
    if ratios.min() < _MIN_TRUSTED or ratios.max() > _MAX_TRUSTED:
        ratios = log_sum_exp(make_terms().reshape(flat.shape))
    return ratios.reshape(terms.shape[1:])


def _affine(a: np.ndarray, x: np.ndarray, b: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write ``a @ x + b`` into ``out``."""
    return np.add(np.matmul(a, x, out=out), b, out=out)


def _exact(kernel: Kernel, gains: np.ndarray, task: _Task) -> np.ndarray:
    """Sum each bag's ratios over all Gaussians, into shape (n_bags, n_clients).

    ``gains`` has shape (n_clients, n_gaussians, 1 + n_features).
    """
    vectors, bag_starts = task
    rows = kernel.expand(vectors)
    ratios = np.empty((len(gains), len(rows)), rows.dtype)
    for part in kernel.chunks(len(rows)):
        posterior = kernel.coefficients @ rows[part].T
        posterior -= log_sum_exp(posterior.copy())
        linear = rows[part, : gains.shape[2]].T.copy()
        joint = np.empty_like(posterior)
        for client, gain in enumerate(gains):
            terms = partial(_affine, gain, linear, posterior, joint)
            ratios[client, part] = _log_ratio(terms)
    return np.add.reduceat(ratios, bag_starts, axis=1, dtype=float).T


def _top_c(kernel: Kernel, gains: np.ndarray, top_c: int, task: _Task) -> np.ndarray:
    """Sum each bag's ratios over the best Gaussians, into shape (n_bags, n_clients).

    ``gains`` has shape (n_gaussians, 2 + n_features, n_clients).

    The (vector, Gaussian) pairs are sorted by Gaussian, so that one matrix product
    per Gaussian serves all its vectors and many clients.
    """
    vectors, bag_starts = task
    rows = kernel.expand(vectors)
    best, posterior = _best_gaussians(kernel, rows, top_c)
    order = np.argsort(best, axis=None, kind="stable")
    pairs = rows[:, : gains.shape[1]].copy().take(order % len(rows), axis=0)
    pairs[:, -1] = posterior.take(order)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    place = place.reshape(best.shape)
    used, starts = np.unique(best.take(order), return_index=True)
    runs = [slice(*ends) for ends in pairwise([*starts.tolist(), len(pairs)])]

    sums = np.empty((len(bag_starts), gains.shape[2]))
    groups = slices(gains.shape[2], _CLIENTS_AT_ONCE)
    widest = max(clients.stop - clients.start for clients in groups)
    space = np.empty(len(pairs) * widest, rows.dtype)
    for clients in groups:
        width = clients.stop - clients.start
        joint = space[: len(pairs) * width].reshape(-1, width)
        for gaussian, run in zip(used.tolist(), runs, strict=True):
            np.matmul(pairs[run], gains[gaussian, :, clients], out=joint[run])
        ratios = np.empty((len(rows), width), rows.dtype)
        for part in slices(len(rows), CHUNK // (top_c * width)):
            ratios[part] = _log_ratio(partial(joint.take, place[:, part], axis=0))
        sums[:, clients] = np.add.reduceat(ratios, bag_starts, dtype=float)
    return sums


def _best_gaussians(
    kernel: Kernel, rows: np.ndarray, top_c: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best Gaussians and their log-posteriors, both (top_c, n_vectors)."""
    n_gaussians = len(kernel.coefficients)
    best = np.empty((top_c, len(rows)), np.min_scalar_type(n_gaussians))
    values = np.empty(best.shape, rows.dtype)
    for part in kernel.chunks(len(rows)):
        joint = rows[part] @ kernel.coefficients.T
        flat, starts = joint.ravel(), np.arange(0, joint.size, n_gaussians)
        # Repeated argmax is vectorised, and several times as fast as argpartition.
        for rank in range(top_c):
            best[rank, part] = winners = joint.argmax(axis=1)
            winners += starts
            values[rank, part] = flat[winners]
            flat[winners] = -np.inf
    return best, values - log_sum_exp(values.copy())
