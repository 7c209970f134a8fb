"""Small pieces of linear algebra that several estimators use."""

from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh


def principal_axes(
    centred: np.ndarray, n_axes: int | None = None, noise: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest sums of squares along orthonormal axes, and the axes as rows.

    It solves the smaller of the Gram and covariance problems, and drops what lies
    past the numerical rank or below ``noise``. Each axis's largest entry is positive.
    """
    by_gram = len(centred) < centred.shape[1]
    product = centred @ centred.T if by_gram else centred.T @ centred
    size = len(product)
    if n_axes is not None and size > max(1000, 10 * n_axes) and product.any():
        # Lanczos to machine precision, from a fixed start, reading one triangle.
        multiply = partial(linalg.get_blas_funcs("symv", [product]), 1.0, product.T)
        operator = LinearOperator(product.shape, multiply, dtype=product.dtype)
        start = np.random.default_rng(0).standard_normal(size).astype(product.dtype)
        values, vectors = eigsh(operator, n_axes, which="LA", v0=start)
    else:
        values, vectors = np.linalg.eigh(product.astype(float, copy=False))
    values, vectors = values[::-1][:n_axes], vectors[:, ::-1][:, :n_axes]
    noise = max(noise, values[0] * np.finfo(centred.dtype).eps * 10 * size**0.5)
    values, axes = values[values > noise], vectors[:, values > noise].T
    if by_gram:
        axes = (axes / np.sqrt(values)[:, None]).astype(centred.dtype) @ centred
    axes = np.ascontiguousarray(axes, dtype=centred.dtype)
    axes *= np.sign(
        axes.max(axis=1, keepdims=True) + axes.min(axis=1, keepdims=True) + 1e-30
    )
    return values, axes


def diagonalize(within: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find coordinates in which one covariance is the identity and another diagonal.

    Both have shape (..., n_axes, n_axes).

    Returns
    -------
    scalings : ndarray of shape (..., n_axes, n_axes)
        Rows times this are in those coordinates.
    ratios : ndarray of shape (..., n_axes)
        The diagonal of ``other``, largest first, and raised to zero where negative.
    """
    variances, axes = np.linalg.eigh(within)
    whitening = axes / np.sqrt(variances)[..., None, :]
    ratios, rotation = np.linalg.eigh(whitening.mT @ other @ whitening)
    return whitening @ rotation[..., ::-1], np.maximum(ratios[..., ::-1], 0)


def rounding_noise(X: np.ndarray) -> float:
    """Bound the sum of squares that rounding ``X`` to its type put along any axis."""
    largest = max(float(X.max()), -float(X.min()))
    return (float(np.finfo(X.dtype).eps) * largest) ** 2 * sum(X.shape)


def squared_distances(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return float64 squared Euclidean distances, accurate far from zero too."""
    origin = centres.mean(axis=0, dtype=float)
    X, centres = X - origin, centres - origin
    distances = X @ (-2 * centres.T)
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    distances += np.einsum("ij,ij->i", centres, centres)
    return distances.clip(0, np.inf, out=distances)


def class_means(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the mean row of each class, for classes numbered from 0."""
    shares = (1 / np.bincount(codes))[codes].astype(X.dtype)
    columns = np.arange(len(X) + 1)
    return sparse.csc_array((shares, codes, columns)) @ X


def unit_rows(X: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, leaving rows of zeros."""
    lengths = np.sqrt(np.vecdot(X, X))[..., None]
    return X / np.where(lengths > 0, lengths, 1)


def standardized(X: np.ndarray, axis: tuple[int, ...], noise: float = 0) -> np.ndarray:
    """Give zero mean and unit variance; what varies only by rounding becomes zero.

    ``noise`` is the rounding error that values near zero inherit from earlier steps.
    """
    mean = X.mean(axis=axis, keepdims=True)
    centred = X - mean
    spread = np.sqrt(np.square(centred).mean(axis=axis, keepdims=True))
    return centred / np.where(spread > 1e-5 * np.abs(mean) + noise, spread, np.inf)
