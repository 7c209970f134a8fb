"""Dense histograms of gradient orientations."""

from __future__ import annotations

from math import ceil
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from .._linalg import principal_axes, standardized
from .._orientations import N_ORIENTATIONS, orientation_cells
from .._validation import check_count, check_samples
from ._dense import ROUNDING, DenseDescriptor

_PCA_WINDOWS = 64


class GradientHistograms(DenseDescriptor):
    """Histograms of gradient orientations in densely overlapping blocks.

    A block is a square of cells with 8 orientations each, as in SIFT. Its histogram
    is scaled to sum to 1, square-rooted, and reduced by a PCA learnt in ``fit``. The
    block's x and y, from -1 to 1, are appended. The output has shape
    ``(n, n_blocks, n_components + 2)``.

    Parameters
    ----------
    cell_size : int, default=4
        Pixels from one cell to the next; a multiple of ``step``.
    n_cells : int, default=3
        Cells along a block's side.
    step : int, default=2
        Pixels from one block to the next.
    n_components : int or None, default=32
        Values kept by the PCA. None keeps the ``8 * n_cells**2`` histogram bins.
    standardize : bool, default=False
        Give each value zero mean and unit variance over a window's blocks, which
        removes much of what noise and blur do to them.
    mirror : bool or "fold", default=False
        True adds the blocks of the window's mirror image to its bag. "fold" keeps
        only the left half of each, so both sides of a face share one model at half
        the cost; x then runs from -1 to 0.
    flatten : bool, default=False
        Join each window's vectors into one row, for other libraries' estimators.
    image_shape : (rows, columns), optional
        Needed only when windows come as flat rows.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    mean_ : array of shape (8 * n_cells**2,)
        The mean histogram.
    components_ : array of shape (n_components, 8 * n_cells**2)
        The principal axes; zero past the rank of the histograms.

    See Also
    --------
    DenseDCT : Describes the same blocks by their frequencies.
    GMMSupervectors : Makes one vector of each bag.

    References
    ----------
    D. G. Lowe, "Distinctive image features from scale-invariant keypoints",
    IJCV 60(2), 2004.

    R. Arandjelović and A. Zisserman, "Three things everyone should know to improve
    object retrieval", CVPR 2012.

    Examples
    --------
    >>> windows = np.random.default_rng(0).random((2, 20, 16))
    >>> GradientHistograms(n_components=10).fit_transform(windows).shape
    (2, 24, 12)
    """

    def __init__(
        self,
        cell_size: int = 4,
        n_cells: int = 3,
        step: int = 2,
        *,
        n_components: int | None = 32,
        standardize: bool = False,
        mirror: bool | str = False,
        flatten: bool = False,
        image_shape: tuple[int, int] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.cell_size = cell_size
        self.n_cells = n_cells
        self.step = step
        self.n_components = n_components
        self.standardize = standardize
        self.mirror = mirror
        self.flatten = flatten
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the PCA from the blocks of up to 64 evenly spaced windows.

        Parameters
        ----------
        X : array-like of shape (n, rows, columns) or (n, rows * columns)
            Aligned windows.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        windows = self._as_windows(*check_samples(self, X, reset=True))
        self._check_params(windows.shape[1:])
        n_bins = N_ORIENTATIONS * self.n_cells**2
        self.mean_, self.components_ = np.zeros(n_bins), np.eye(n_bins)
        if self.n_components is not None:
            sample = windows[:: ceil(len(windows) / _PCA_WINDOWS)]
            histograms = self._histograms(sample).reshape(-1, n_bins)
            self.mean_ = histograms.mean(axis=0, dtype=float)
            _, axes = principal_axes(histograms - self.mean_, self.n_components)
            self.components_ = np.zeros((self.n_components, n_bins))
            self.components_[: len(axes)] = axes
        return self

    @property
    def _block_width(self) -> int:
        return self.cell_size * self.n_cells

    def _check_params(self, window_shape: tuple[int, ...]) -> None:
        super()._check_params(window_shape)
        if check_count(self.cell_size, "cell_size") % check_count(self.step, "step"):
            raise ValueError("cell_size must be a multiple of step.")
        n_bins = N_ORIENTATIONS * check_count(self.n_cells, "n_cells") ** 2
        count = n_bins if self.n_components is None else self.n_components
        if check_count(count, "n_components") > n_bins:
            raise ValueError(f"n_components={count} is more than the {n_bins} bins.")
        if min(window_shape) < max(2, self._block_width):
            raise ValueError(
                f"Windows of shape {window_shape} are smaller than a block of "
                f"n_cells={self.n_cells} times cell_size={self.cell_size} pixels."
            )

    def _apply(self, windows: np.ndarray) -> np.ndarray:
        bags = super()._apply(windows)
        if self.standardize:
            bags[..., :-2] = standardized(bags[..., :-2], axis=(1,), noise=ROUNDING)
        return bags

    def _describe(self, windows: np.ndarray) -> np.ndarray:
        histograms = self._histograms(windows)
        projection = self.components_.T.astype(windows.dtype)
        values = histograms.reshape(-1, len(self.mean_)) @ projection
        values -= (self.components_ @ self.mean_).astype(windows.dtype)
        return values.reshape(*histograms.shape[:3], -1)

    def _histograms(self, windows: np.ndarray) -> np.ndarray:
        """Return unit vectors of shape (n, block rows, block columns, n_bins)."""
        cells = orientation_cells(windows, self.cell_size, self.step)
        roots = np.sqrt(np.moveaxis(cells, 1, 3), order="C")
        stride = self.cell_size // self.step
        span = stride * (self.n_cells - 1) + 1
        blocks = sliding_window_view(roots, (span, span), axis=(1, 2))
        blocks = blocks[..., ::stride, ::stride]
        histograms = np.moveaxis(blocks, 3, 5).copy().reshape(*blocks.shape[:3], -1)
        histograms /= np.sqrt(np.vecdot(histograms, histograms) + 1e-30)[..., None]
        return histograms
