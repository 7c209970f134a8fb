"""Principal component analysis of faces."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from .._linalg import principal_axes, rounding_noise
from .._output import numbered_names
from .._validation import (
    FLOATS,
    check_count,
    check_positive,
    check_samples,
    check_shape,
    holds_photos,
)
from ..photos import as_faces, to_grey, white_level


class Eigenfaces(TransformerMixin, BaseEstimator):
    """Exact, deterministic PCA of images or flat rows.

    Components past the rank of the data are zero, and so are their outputs.

    A :class:`Face` or a file is taken whole, in grey, with white at 1. To align or
    resize faces, put a :class:`FaceNormalizer` first.

    Parameters
    ----------
    n_components : int, float or None, default=None
        A number of eigenfaces, or a fraction below 1 of the variance to explain.
        None keeps the rank.
    whiten : bool, default=False
        Scale each output to unit variance.
    image_shape : (rows, columns), optional
        Lets ``eigenfaces_`` and ``mean_face_`` be images when ``X`` is flat.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_pixels)
        The eigenfaces as orthonormal rows, by falling variance.
    mean_ : ndarray of shape (n_pixels,)
        The mean of the training samples.
    eigenvalues_ : ndarray of shape (n_components,)
        Variance along each eigenface, with the divisor n - 1.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The eigenvalues as shares of the total variance.
    n_components_ : int
        Number of eigenfaces.

    See Also
    --------
    EigenfacesDisplay : Draws the mean face and the eigenfaces.
    ReconstructionDisplay : Draws faces rebuilt from them.

    References
    ----------
    M. Turk and A. Pentland, "Eigenfaces for recognition", Journal of Cognitive
    Neuroscience 3(1), 1991.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((20, 8, 6))
    >>> Eigenfaces(5).fit(images).eigenfaces_.shape
    (5, 8, 6)
    """

    def __init__(
        self,
        n_components: int | float | None = None,
        whiten: bool = False,
        *,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.image_shape = image_shape

    @property
    def eigenfaces_(self) -> np.ndarray:
        """The components as images."""
        return self.components_.reshape(-1, *self.image_shape_)

    @property
    def mean_face_(self) -> np.ndarray:
        """The mean as an image."""
        return self.mean_.reshape(self.image_shape_)

    @property
    def explained_variance_(self) -> np.ndarray:
        """The ``eigenvalues_``, by scikit-learn's name."""
        return self.eigenvalues_

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the eigenfaces.

        Parameters
        ----------
        X : array-like of shape (n, rows, columns) or (n, n_pixels), or faces
            Images of one shape.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        rows, shape = check_samples(self, as_images(X), reset=True)
        if len(shape) == 1 and self.image_shape is not None:
            shape = check_shape(self.image_shape, "image_shape")
            if np.prod(shape) != rows.shape[1]:
                raise ValueError(f"image_shape={shape} does not fit X {rows.shape}.")
        count = self._requested_count(rows.shape)
        self.image_shape_ = shape
        self.mean_ = rows.mean(axis=0, dtype=float)
        # A large float32 problem stays in float32, unless that loses components.
        is_large = count is not None and min(rows.shape) > 1000
        for dtype in (rows.dtype, float) if is_large else (float,):
            centred = rows - self.mean_.astype(dtype)
            squares, axes = principal_axes(centred, count, rounding_noise(rows))
            if len(squares) == count or centred.dtype == float:
                break
        ratios = squares / np.vecdot(centred, centred).sum(dtype=float)
        if count is None:
            share = self.n_components or np.inf
            n_too_few = int(np.sum(ratios.cumsum() <= share))
            count = max(1, min(n_too_few + 1, len(ratios)))

        missing = (0, max(count - len(squares), 0))
        self.n_components_ = count
        self.components_ = np.pad(axes[:count], [missing, (0, 0)])
        self.eigenvalues_ = np.pad(squares[:count], missing) / max(len(rows) - 1, 1)
        self.explained_variance_ratio_ = np.pad(ratios[:count], missing)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project onto the eigenfaces. float32 stays float32.

        Parameters
        ----------
        X : array-like of shape (n, rows, columns) or (n, n_pixels), or faces
            Images of one shape.

        Returns
        -------
        ndarray of shape (n, n_components)
            The projections.
        """
        check_is_fitted(self)
        rows, _ = check_samples(self, as_images(X), reset=False)
        centred = rows - self.mean_.astype(rows.dtype)
        projections = centred @ self.components_.T.astype(rows.dtype, copy=False)
        projections /= self._spread()
        return projections

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Rebuild samples from projections, in the shape that ``fit`` was given.

        Parameters
        ----------
        X : array-like of shape (n, n_components)
            Projections.

        Returns
        -------
        ndarray of shape (n, rows, columns) or (n, n_pixels)
            The nearest images that the eigenfaces can make.
        """
        check_is_fitted(self)
        projections = check_array(X, dtype=FLOATS)
        if projections.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {projections.shape[1]} columns, but there are "
                f"{self.n_components_} eigenfaces."
            )
        rows = (projections * self._spread()) @ self.components_ + self.mean_
        samples = rows.reshape(-1, *self.sample_shape_)
        return samples.astype(projections.dtype, copy=False)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name the projections.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str, of shape (n_components,)
            The names, from ``eigenfaces0`` on.
        """
        check_is_fitted(self)
        return numbered_names(self, self.n_components_)

    def _spread(self) -> np.ndarray:
        """Return what each output is divided by, of shape (n_components,)."""
        whitened = (self.eigenvalues_ > 0) & self.whiten
        return np.sqrt(np.where(whitened, self.eigenvalues_, 1))

    def _requested_count(self, shape: tuple[int, ...]) -> int | None:
        """Check ``n_components``; return it, or None if the data must decide."""
        count = self.n_components
        if not isinstance(count, Integral):
            if count is not None and check_positive(count, "n_components") >= 1:
                raise ValueError("n_components must be whole, or a fraction below 1.")
            return None
        if count > min(shape):
            raise ValueError(
                f"n_components={count} is more than n_samples={shape[0]} or "
                f"n_features={shape[1]}."
            )
        return check_count(count, "n_components")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def as_images(X: Any) -> Any:
    """Turn faces and photos into grey images, and leave numbers as they are."""
    if not holds_photos(X):
        return X
    photos = (face.pixels() for face in as_faces(X))
    return [to_grey(pixels, white_level(pixels)) for pixels in photos]
