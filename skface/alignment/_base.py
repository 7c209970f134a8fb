"""What the transformers of aligned windows share."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._output import FlattenMixin
from .._parallel import parallel_map, slices
from .._validation import check_samples, check_shape

_BATCH_PIXELS = 2**17


class WindowTransformer(FlattenMixin, BaseEstimator):
    """Transform each window by itself, in batches that stay in cache.

    Windows come as ``(n, rows, columns)``, or as flat rows with ``image_shape``.

    See Also
    --------
    TanTriggs, DCTMod2 : Two subclasses.

    Examples
    --------
    >>> from skface import TanTriggs
    >>> isinstance(TanTriggs(), WindowTransformer)
    True
    """

    image_shape: tuple[int, int] | None
    n_jobs: int | None

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Check the parameters and note the windows' shape.

        Parameters
        ----------
        X : array-like of shape (n_samples, rows, columns)
            Windows, or flat rows with ``image_shape``.
        y : ignored
            There for Pipelines.

        Returns
        -------
        self
            The fitted transformer.
        """
        windows = self._as_windows(*check_samples(self, X, reset=True))
        self._check_params(windows.shape[1:])
        return self

    def _transform(self, X: ArrayLike) -> np.ndarray:
        windows = self._as_windows(*check_samples(self, X, reset=False))
        parts = slices(len(windows), _BATCH_PIXELS // windows[0].size)
        batches = parallel_map(self._apply, [windows[p] for p in parts], self.n_jobs)
        for part, batch in zip(parts, batches, strict=True):
            if part.start == 0:
                result = np.empty((len(windows), *batch.shape[1:]), batch.dtype)
            result[part] = batch
        return result

    def _output_shape(self) -> tuple[int, ...]:
        black = np.zeros((1, np.prod(self.sample_shape_)), np.float32)
        return self._apply(self._as_windows(black, self.sample_shape_)).shape[1:]

    def _as_windows(self, rows: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        if len(shape) == 1 and self.image_shape is not None:
            shape = check_shape(self.image_shape, "image_shape")
        if len(shape) != 2 or np.prod(shape) != rows.shape[1]:
            raise ValueError(
                f"{type(self).__name__} takes windows of shape (n, rows, columns), or "
                f"flat rows that match image_shape={self.image_shape}; X has "
                f"{rows.shape[1]} values per sample."
            )
        return rows.reshape(-1, *shape)

    def _check_params(self, window_shape: tuple[int, ...]) -> None:
        raise NotImplementedError

    def _apply(self, windows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
