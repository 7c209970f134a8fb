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

    Parameters
    ----------
    weights : ndarray of shape (n_gaussians,)
        The Gaussians' shares, which sum to 1.
    means : ndarray of shape (n_gaussians, n_features)
        Their means.
    variances : ndarray of shape (n_gaussians, n_features)
        The diagonals of their covariances.

    See Also
    --------
    fit_mixture : Fits one to vectors.

    Examples
    --------
    >>> Mixture(np.ones(1), np.zeros((1, 3)), np.ones((1, 3))).means.shape
    (1, 3)
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray


class Statistics(NamedTuple):
    """Posterior-weighted sums over vectors, about each Gaussian's own mean.

    Parameters
    ----------
    counts : ndarray of shape (n_gaussians,)
        Sums of the posteriors.
    first : ndarray of shape (n_gaussians, n_features)
        Weighted sums of ``x - mean``.
    second : ndarray of shape (n_gaussians, n_features), or None
        Weighted sums of its squares, if they were asked for.

    See Also
    --------
    Kernel.statistics : Makes them.

    Examples
    --------
    >>> counts, first, _ = Statistics(np.array([2.0]), np.array([[6.0]]), None)
    >>> first / counts[:, None]
    array([[3.]])
    """

    counts: np.ndarray
    first: np.ndarray
    second: np.ndarray | None


def exp_below_peak(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Overwrite ``values``, of shape (n_terms, n), with ``exp(values - peak)``.

    Return each column's peak and its new sum, both of shape (n,).
    """
    peak = values.max(axis=0)
    values -= peak
    np.exp(values.clip(_NEGLIGIBLE, 0, out=values), out=values)
    return peak, np.ones(len(values), values.dtype) @ values


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Reduce shape (n_terms, n) to (n,), overwriting ``values``."""
    peak, total = exp_below_peak(values)
    return peak + np.log(total)


class Kernel:
    """A mixture's log-densities as one matrix product with ``[1, z, z²]``.

    ``z`` is a vector standardised by the mixture's overall mean and variance, which
    keeps float32 accurate for data far from zero.

    Parameters
    ----------
    mixture : Mixture
        The Gaussians.
    dtype : numpy.dtype
        The precision of the vectors, and of the product.
    temperature : float, default=1
        Divides the log-densities.

    Attributes
    ----------
    centre, scale : ndarray of shape (n_features,)
        They give ``z = (x - centre) / scale``.
    means, precisions : ndarray of shape (n_gaussians, n_features)
        The Gaussians in terms of ``z``.
    coefficients : ndarray of shape (n_gaussians, 1 + 2 * n_features)
        Their product with ``[1, z, z²]`` is ``log(weight * density)``.

    See Also
    --------
    em_step : One use of its statistics.

    Examples
    --------
    >>> kernel = Kernel(Mixture(np.ones(1), np.zeros((1, 1)), np.ones((1, 1))), float)
    >>> sums, _ = kernel.sums(np.array([[1.0], [2.0]]), order=1)
    >>> kernel.statistics(sums).first
    array([[3.]])
    """

    def __init__(self, mixture: Mixture, dtype: np.dtype, temperature: float = 1):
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
        """Return the rows ``[1, z, z²]``.

        Parameters
        ----------
        vectors : ndarray of shape (n_vectors, n_features)
            In the data's units.

        Returns
        -------
        ndarray of shape (n_vectors, 1 + 2 * n_features)
            The rows, in the kernel's precision.
        """
        # Stored by column, so that each operation runs along many vectors.
        n_vectors, n_features = vectors.shape
        columns = np.empty((1 + 2 * n_features, n_vectors), self.centre.dtype)
        ones, z, squares = np.split(columns, [1, 1 + n_features])
        ones[:], z[:] = 1, vectors.T
        z -= self.centre[:, None]
        z /= self.scale[:, None]
        np.square(z, out=squares)
        return columns.T

    def chunks(self, n_vectors: int) -> list[slice]:
        """Cut vectors into runs whose log-densities fit the cache.

        Parameters
        ----------
        n_vectors : int
            How many there are.

        Returns
        -------
        list of slice
            The runs, in order.
        """
        size = max(128, CHUNK // len(self.coefficients) // 64 * 64)
        return [slice(start, start + size) for start in range(0, n_vectors, size)]

    def sums(
        self, vectors: np.ndarray, order: int, repeats: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """Sum posteriors times ``[1, z, z²]`` up to ``order``, and log-likelihoods.

        Sums of separate vectors add up.

        Parameters
        ----------
        vectors : ndarray of shape (n_vectors, n_features)
            In the data's units.
        order : {1, 2}
            The highest power of ``z``.
        repeats : ndarray of shape (n_vectors,), optional
            How often each vector occurs.

        Returns
        -------
        sums : ndarray of shape (n_gaussians, 1 + order * n_features)
            In float64.
        log_likelihood : float
            The total over the vectors.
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
        """Restate :meth:`sums` in the data's units, about each Gaussian's mean.

        Parameters
        ----------
        sums : ndarray of shape (n_gaussians, 1 + order * n_features)
            From :meth:`sums`.

        Returns
        -------
        Statistics
            With ``second`` if the order was 2.
        """
        counts, linear, square = np.split(sums, [1, 1 + len(self.scale)], axis=1)
        first = linear - counts * self.means
        second = None
        if square.size:
            second = square - self.means * (linear + first)
            second *= self.scale.astype(float) ** 2
        return Statistics(counts[:, 0], first * self.scale, second)
