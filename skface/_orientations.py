"""Pool the orientations of gradients into cells."""

import numpy as np

N_ORIENTATIONS = 8


def orientation_cells(windows: np.ndarray, cell_size: int, step: int) -> np.ndarray:
    """Return the gradient's strength by (window, orientation, cell row, cell column).

    Cells are ``step`` pixels apart, and a pixel's weight falls to zero at
    ``cell_size`` pixels from the centre.
    """
    n, rows, columns = windows.shape
    gradients = np.stack(np.gradient(windows, axis=(2, 1)), axis=1).reshape(n, 2, -1)
    lengths = np.sqrt(np.square(gradients).sum(axis=1, keepdims=True))
    angles = np.arange(N_ORIENTATIONS) * 2 * np.pi / N_ORIENTATIONS
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).astype(windows.dtype)
    # A gradient votes for an orientation with its length times cos⁴ of their angle.
    votes = directions @ (gradients / np.maximum(lengths, 1e-30) ** 0.75)
    votes.clip(0, np.inf, out=votes)
    votes *= votes
    votes *= votes

    down, across = (
        _pooling(size, cell_size, step).astype(votes.dtype) for size in (rows, columns)
    )
    pooled = votes.reshape(-1, columns) @ across.T
    return down @ pooled.reshape(n, -1, rows, len(across))


def _pooling(size: int, cell_size: int, step: int) -> np.ndarray:
    """Return the triangular weights of each cell along one axis."""
    centres = np.arange(0, size, step) + (step - 1) / 2
    return np.maximum(0, 1 - np.abs(np.arange(size) - centres[:, None]) / cell_size)
