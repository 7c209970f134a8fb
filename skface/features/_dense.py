"""What the dense local descriptors share."""

import numpy as np

from .._validation import check_choice
from ..alignment import WindowTransformer

#: Bounds float32's rounding error in a descriptor of about unit length.
ROUNDING = 1e-5


class DenseDescriptor(WindowTransformer):
    """Describe every block of a window, and say where each block is."""

    mirror: bool | str

    @property
    def _block_width(self) -> int:
        raise NotImplementedError

    def _describe(self, windows: np.ndarray) -> np.ndarray:
        """Return descriptors of shape (n, block rows, block columns, n_values)."""
        raise NotImplementedError

    def _check_params(self, window_shape: tuple[int, ...]) -> None:
        check_choice(self.mirror, "mirror", (False, True, "fold"))

    def _apply(self, windows: np.ndarray) -> np.ndarray:
        """Map windows (n, rows, columns) to bags (n, n_blocks, n_values + 2)."""
        n, _, width = windows.shape
        if self.mirror:
            if self.mirror == "fold":
                width = (width + self._block_width + 1) // 2
            views = [windows[:, :, :width], windows[:, :, ::-1][:, :, :width]]
            windows = np.stack(views, axis=1).reshape(2 * n, -1, width)
        grids = self._describe(windows)
        _, rows, columns, size = grids.shape
        bags = np.empty((len(grids), rows, columns, size + 2), windows.dtype)
        bags[..., :size] = grids
        bags[..., size] = np.linspace(-1, 0 if self.mirror == "fold" else 1, columns)
        bags[..., size + 1] = np.linspace(-1, 1, rows)[:, None]
        return bags.reshape(n, -1, size + 2)
