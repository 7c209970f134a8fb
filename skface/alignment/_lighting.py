"""Lighting normalisation."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from .._validation import check_positive, sample_ndim
from ._base import WindowTransformer


class TanTriggs(WindowTransformer):
    """Remove most of the lighting from windows [1]_.

    The steps are a gamma curve, a difference of Gaussians, two robust contrast
    normalisations, and ``tau * tanh(I / tau)``. Negative values count as black,
    and a flat window gives zeros.

    Parameters
    ----------
    gamma : float, default=0.2
        Exponent of the gamma curve.
    sigma_inner, sigma_outer : float, default=1 and 2
        Widths of the two Gaussians, in pixels.
    alpha : float, default=0.1
        Exponent of the means that measure contrast.
    tau : float, default=10
        Bound of the output.
    flatten : bool, default=False
        Make each window one row, for other libraries' estimators.
    image_shape : (rows, columns), optional
        Needed only for flat rows, which then give flat rows.
    n_jobs : int, optional
        Number of threads; all cores by default.

    See Also
    --------
    FaceNormalizer : Cuts the windows.

    References
    ----------
    .. [1] X. Tan and B. Triggs, "Enhanced local texture feature sets for face
       recognition under difficult lighting conditions", IEEE Transactions on Image
       Processing 19(6), 2010.

    Examples
    --------
    >>> TanTriggs().fit_transform(np.ones((2, 40, 32))).any()
    np.False_
    """

    def __init__(
        self,
        *,
        gamma: float = 0.2,
        sigma_inner: float = 1.0,
        sigma_outer: float = 2.0,
        alpha: float = 0.1,
        tau: float = 10.0,
        flatten: bool = False,
        image_shape: tuple[int, int] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.gamma = gamma
        self.sigma_inner = sigma_inner
        self.sigma_outer = sigma_outer
        self.alpha = alpha
        self.tau = tau
        self.flatten = flatten
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _check_params(self, window_shape: tuple[int, ...]) -> None:
        for name in ("gamma", "sigma_inner", "sigma_outer", "alpha", "tau"):
            check_positive(getattr(self, name), name)
        if self.sigma_inner >= self.sigma_outer:
            raise ValueError("sigma_inner must be smaller than sigma_outer.")

    def _apply(self, windows: np.ndarray) -> np.ndarray:
        levels = _power(windows.clip(0, np.inf), float(self.gamma))
        edges = _blur(levels, self.sigma_inner) - _blur(levels, self.sigma_outer)
        # Rounding noise in flat regions must not be taken for contrast.
        noise = 16 * np.finfo(levels.dtype).eps * levels.max(axis=(1, 2), keepdims=True)
        edges *= np.abs(edges) > noise
        alpha, tau = float(self.alpha), float(self.tau)
        tiny = np.finfo(edges.dtype).tiny
        powers = _power(np.maximum(np.abs(edges), noise + tiny), alpha)
        first = powers.mean(axis=(1, 2), keepdims=True)
        # The first division scales every power alike, so they need not be taken again.
        both = powers.clip(0, first * tau**alpha).mean(axis=(1, 2), keepdims=True)
        edges /= tau * np.maximum(both ** (1 / alpha), tiny)
        return tau * np.tanh(edges)

    def _flattens(self, X: ArrayLike) -> bool:
        return self.flatten or sample_ndim(X) == 1


def _power(values: np.ndarray, exponent: float) -> np.ndarray:
    """Overwrite values of zero or more. NumPy vectorises this, and not ``**``."""
    with np.errstate(divide="ignore"):
        np.log(values, out=values)
    values *= exponent
    return np.exp(values, out=values)


def _blur(windows: np.ndarray, sigma: float) -> np.ndarray:
    """Filter by two matrix products, which for windows beats a convolution."""
    down, across = (_blur_matrix(n, sigma, windows.dtype) for n in windows.shape[1:])
    return down @ (windows @ across.T)


@lru_cache(maxsize=16)
def _blur_matrix(size: int, sigma: float, dtype: np.dtype) -> np.ndarray:
    return gaussian_filter1d(np.eye(size, dtype=dtype), sigma, axis=0)
