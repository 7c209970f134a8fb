"""Features from the DCT of overlapping blocks."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._linalg import standardized
from .._validation import check_count
from ..alignment import WindowTransformer
from ._dense import ROUNDING, DenseDescriptor


@cache
def _basis(size: int, n_coefficients: int) -> np.ndarray:
    """Return the first orthonormal DCT-II images in zig-zag order.

    They are the columns of an array of shape (size * size, n_coefficients).
    """
    k = np.arange(size)
    waves = np.sqrt(2 / size) * np.cos(np.pi * np.outer(k, 2 * k + 1) / (2 * size))
    waves[0] /= np.sqrt(2)
    zigzag = sorted(
        np.ndindex(size, size), key=lambda f: (sum(f), f[0] if sum(f) % 2 else f[1])
    )
    images = [np.outer(waves[v], waves[h]).ravel() for v, h in zigzag[:n_coefficients]]
    return np.column_stack(images)


def _block_dct(
    windows: np.ndarray, size: int, step: int, n_coefficients: int
) -> np.ndarray:
    """Transform the blocks of windows of shape (n, rows, columns).

    The result has shape (n, block rows, block columns, n_coefficients).
    """
    windows = np.ascontiguousarray(windows)
    # Taking a block's row as one item makes the copy several times as fast.
    lines = sliding_window_view(windows, size, axis=2)[:, :, ::step]
    lines = lines.view(f"V{size * windows.itemsize}")[..., 0]
    blocks = sliding_window_view(lines, size, axis=1)[:, ::step]
    blocks = blocks.copy().view(windows.dtype)
    basis = _basis(size, n_coefficients).astype(windows.dtype)
    return (blocks.reshape(-1, size * size) @ basis).reshape(*blocks.shape[:3], -1)


def _check_blocks(
    window_shape: tuple[int, ...], size: int, n_coefficients: int, smallest: int
) -> None:
    if n_coefficients > size * size:
        raise ValueError(
            f"n_coefficients={n_coefficients} is more than a {size}x{size} block has."
        )
    if min(window_shape) < smallest:
        raise ValueError(
            f"Windows of shape {window_shape} are too small for block_size={size}, "
            f"which needs {smallest} pixels each way."
        )


class DCTMod2(WindowTransformer):
    """DCT-mod2 features: one vector per block.

    Blocks overlap by half. The first three DCT coefficients, which lighting
    changes most, are replaced by their horizontal and vertical deltas,
    ``(next block - previous block) / 2``::

        [dh c0, dv c0, dh c1, dv c1, dh c2, dv c2, c3, c4, ...]

    Blocks on the border lack a neighbour and give no vector. The output has shape
    ``(n, n_blocks, n_coefficients + 3)``, with blocks in reading order.

    Parameters
    ----------
    block_size : int, default=8
        Side of a block; even.
    n_coefficients : int, default=15
        DCT coefficients per block, in zig-zag order; at least 3.
    flatten : bool, default=False
        Join each window's vectors into one row, for other libraries' estimators.
    image_shape : (rows, columns), optional
        Needed only when windows come as flat rows.
    n_jobs : int, optional
        Number of threads; all cores by default.

    See Also
    --------
    DenseDCT : Denser blocks, with their positions.
    GMMUBMVerifier : Scores these bags of vectors.

    References
    ----------
    C. Sanderson and K. K. Paliwal, "Polynomial features for robust face
    authentication", ICIP 2002.

    Examples
    --------
    >>> DCTMod2().fit_transform(np.zeros((2, 80, 64))).shape
    (2, 221, 18)
    """

    def __init__(
        self,
        block_size: int = 8,
        n_coefficients: int = 15,
        *,
        flatten: bool = False,
        image_shape: tuple[int, int] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.block_size = block_size
        self.n_coefficients = n_coefficients
        self.flatten = flatten
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _check_params(self, window_shape: tuple[int, ...]) -> None:
        size = check_count(self.block_size, "block_size", 2)
        if size % 2:
            raise ValueError(f"block_size must be even, not {size}.")
        n_coefficients = check_count(self.n_coefficients, "n_coefficients", 3)
        _check_blocks(window_shape, size, n_coefficients, smallest=2 * size)

    def _apply(self, windows: np.ndarray) -> np.ndarray:
        size = self.block_size
        dct = _block_dct(windows, size, size // 2, self.n_coefficients)
        inner = dct[:, 1:-1, 1:-1]
        vectors = np.empty((*inner.shape[:3], self.n_coefficients + 3), dct.dtype)
        vectors[..., 3:] = inner
        for k in range(3):
            plane = dct[..., k] / 2
            vectors[..., 2 * k] = plane[:, 1:-1, 2:] - plane[:, 1:-1, :-2]
            vectors[..., 2 * k + 1] = plane[:, 2:, 1:-1] - plane[:, :-2, 1:-1]
        return vectors.reshape(len(windows), -1, vectors.shape[3])


class DenseDCT(DenseDescriptor):
    """Standardised DCT coefficients of densely overlapping blocks.

    Each block loses its mean and is scaled to unit length; each coefficient is then
    standardised over the window. The block's x and y, from -1 to 1, are appended.
    The output has shape ``(n, n_blocks, n_coefficients + 2)``.

    Parameters
    ----------
    block_size : int, default=8
        Side of a block, in pixels.
    n_coefficients : int, default=20
        Coefficients kept after the first, in zig-zag order.
    step : int, default=2
        Pixels from one block to the next.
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

    See Also
    --------
    DCTMod2 : The features of Cardinaux, Sanderson and Marcel.
    GMMSupervectors : Makes one vector of each bag.

    Examples
    --------
    >>> DenseDCT().fit_transform(np.zeros((2, 20, 16))).shape
    (2, 35, 22)
    """

    def __init__(
        self,
        block_size: int = 8,
        n_coefficients: int = 20,
        step: int = 2,
        *,
        mirror: bool | str = False,
        flatten: bool = False,
        image_shape: tuple[int, int] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.block_size = block_size
        self.n_coefficients = n_coefficients
        self.step = step
        self.mirror = mirror
        self.flatten = flatten
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    @property
    def _block_width(self) -> int:
        return self.block_size

    def _check_params(self, window_shape: tuple[int, ...]) -> None:
        super()._check_params(window_shape)
        size = check_count(self.block_size, "block_size", 2)
        check_count(self.step, "step")
        n_coefficients = check_count(self.n_coefficients, "n_coefficients")
        _check_blocks(window_shape, size, n_coefficients + 1, smallest=size)

    def _describe(self, windows: np.ndarray) -> np.ndarray:
        windows = standardized(windows, axis=(1, 2))
        dct = _block_dct(windows, self.block_size, self.step, self.n_coefficients + 1)
        dct = dct[..., 1:]
        # The constant keeps the noise of a nearly flat block from being amplified.
        dct /= np.sqrt(np.vecdot(dct, dct))[..., None] + 0.05 * self.block_size
        return standardized(dct, axis=(1, 2), noise=ROUNDING)
