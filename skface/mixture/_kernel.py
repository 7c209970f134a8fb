"""The Gaussian kernel behind EM, MAP adaptation, scoring and supervectors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._parallel import slices

#: Log-densities worked on at a time: in float32, half of a common L2 cache.
CHUNK = 2**17

# Terms this far below the largest add nothing, and would become slow denormals.
_NEGLIGIBLE = -50.0


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture of Gaussians with diagonal covariances.

    Attributes
    ----------
    weights : array of shape (n_gaussians,)
    means, variances : arrays of shape (n_gaussians, n_features)
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray


class Statistics(NamedTuple):
    """Posterior-weighted sums over vectors, about each Gaussian's own mean."""

    counts: np.ndarray
    first: np.ndarray
    second: np.ndarray | None


def exp_below_peak(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Overwrite with ``exp(values - peak)``; return the peaks and sums over axis 0."""
    peak = values.max(axis=0)
    values -= peak
    np.exp(values.clip(_NEGLIGIBLE, 0, out=values), out=values)
    return peak, np.ones(len(values), values.dtype) @ values


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Reduce a 2-D array over axis 0, overwriting it."""
    peak, total = exp_below_peak(values)
    return peak + np.log(total)


class Kernel:
    """A mixture's log-densities as one matrix product with ``[1, z, z²]``.

    ``z`` is a vector standardised by the mixture's overall mean and variance, which
    keeps float32 accurate for data far from zero. ``temperature`` divides the
    log-densities.
    """

    def __init__(
        self, mixture: Mixture, dtype: np.dtype, temperature: float = 1.0
    ) -> None:
        weights = mixture.weights
        self.centre = (weights @ mixture.means).astype(dtype)
        offsets = mixture.means - self.centre
        self.scale = np.sqrt(weights @ (mixture.variances + offsets**2)).astype(dtype)
        self.means = offsets / self.scale
        self.precisions = self.scale.astype(float) ** 2 / mixture.variances
        terms = np.log(2 * np.pi * mixture.variances) + self.means**2 * self.precisions
        constant = np.log(np.maximum(weights, 1e-300)) - terms.sum(axis=1) / 2
        columns = [constant, self.means * self.precisions, -self.precisions / 2]
        self.coefficients = (np.column_stack(columns) / temperature).astype(dtype)

    def expand(self, vectors: np.ndarray) -> np.ndarray:
        """Return the rows ``[1, z, z²]``."""
        # Stored by column, so that each operation runs along many vectors.
        columns = np.empty(
            (self.coefficients.shape[1], len(vectors)), self.centre.dtype
        )
        ones, z, squares = np.split(columns, [1, 1 + len(self.centre)])
        ones[:], z[:] = 1, vectors.T
        z -= self.centre[:, None]
        z /= self.scale[:, None]
        np.square(z, out=squares)
        return columns.T

    def chunks(self, n_vectors: int) -> list[slice]:
        """Cut vectors into runs whose log-densities fit the cache."""
        size = max(128, CHUNK // len(self.coefficients) // 64 * 64)
        return [slice(start, start + size) for start in range(0, n_vectors, size)]

    def sums(
        self, vectors: np.ndarray, order: int, repeats: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """Sum posteriors times ``[1, z, z²]`` up to ``order``, and log-likelihoods.

        Sums of separate vectors add up. ``repeats`` counts how often each occurs.
        """
        width = 1 + order * vectors.shape[1]
        sums = np.zeros((len(self.coefficients), width))
        log_likelihood = 0.0
        for block in slices(len(vectors), 4096):
            rows = self.expand(vectors[block])
            weights = np.ones(len(rows)) if repeats is None else repeats[block]
            weights = weights.astype(rows.dtype)
            peak, total = np.empty((2, len(rows)), rows.dtype)
            block_sums = np.zeros(sums.shape, rows.dtype)
            for part in self.chunks(len(rows)):
                joint = self.coefficients @ rows[part].T
                peak[part], total[part] = exp_below_peak(joint)
                share = weights[part] / total[part]
                block_sums += joint @ (rows[part, :width] * share[:, None])
            sums += block_sums
            log_likelihood += np.sum(weights * (peak + np.log(total)), dtype=float)
        return sums, float(log_likelihood)

    def statistics(self, sums: np.ndarray) -> Statistics:
        """Restate :meth:`sums` in the data's units, about each Gaussian's mean."""
        n_features = len(self.scale)
        counts, linear, square = np.split(sums, [1, 1 + n_features], axis=1)
        first = linear - counts * self.means
        second = None
        if square.size:
            second = (square - self.means * (linear + first)) * self.scale.astype(
                float
            ) ** 2
        return Statistics(counts[:, 0], first * self.scale, second)
