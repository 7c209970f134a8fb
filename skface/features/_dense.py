"""What the dense local descriptors share."""

import numpy as np

from ..preprocessing._base import WindowTransformer


class DenseDescriptor(WindowTransformer):
    """Describe every block of a window, and say where each block is."""

    mirror: bool

    def _describe(self, windows: np.ndarray) -> np.ndarray:
        """Return descriptors of shape (n, block rows, block columns, n_values)."""
        raise NotImplementedError

    def _apply(self, windows: np.ndarray) -> np.ndarray:
        views = [windows, windows[:, :, ::-1]] if self.mirror else [windows]
        grids = [self._describe(view) for view in views]
        n, rows, columns, size = grids[0].shape
        bags = np.empty((n, len(grids), rows, columns, size + 2), windows.dtype)
        for i, grid in enumerate(grids):
            bags[:, i, ..., :size] = grid
        bags[..., size] = np.linspace(-1, 1, columns)
        bags[..., size + 1] = np.linspace(-1, 1, rows)[:, None]
        return bags.reshape(n, -1, size + 2)

    def _flattens(self, sample_shape: tuple[int, ...]) -> bool:
        return False
