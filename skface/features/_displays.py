"""Pictures of eigenfaces."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._plotting import Display
from ._eigenfaces import as_images

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Shape = tuple[int, int]


def _steps_to_pca(estimator: BaseEstimator) -> tuple[list[Any], Any]:
    """Return the steps that lead to a fitted PCA of any library, and the PCA."""
    check_is_fitted(estimator)
    steps = _steps(estimator)
    for i, step in enumerate(steps):
        if hasattr(step, "components_") and hasattr(step, "explained_variance_"):
            return steps[:i], step
    raise ValueError(
        f"{type(estimator).__name__} has no eigenfaces to draw. Give a fitted "
        "Eigenfaces or PCA, or a Pipeline that has one."
    )


def _steps(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        return [part for _, step in estimator.steps for part in _steps(step)]
    return [] if estimator in (None, "passthrough") else [estimator]


def _image_shape(given: Shape | None, steps: list[Any], pca: Any) -> Shape:
    """Return the shape given, or else one that the PCA or a step before it knows."""
    shapes = [given]
    if given is None:
        names = ("image_shape_", "image_shape", "shape")
        shapes = [getattr(s, name, None) for s in (pca, *steps[::-1]) for name in names]
    for shape in shapes:
        if shape is not None and len(shape) == 2 and math.prod(shape) == pca.mean_.size:
            return shape
    raise ValueError(
        f"To draw {pca.mean_.size} values as a grey image, give "
        "image_shape=(rows, columns) with that product."
    )


def _draw_grid(ax: Axes, grid: np.ndarray, captions: list[str], **style: Any) -> None:
    """Show images of shape (grid rows, grid columns, rows, columns) side by side."""
    frame = [(0, 0), (0, 0), (1, 1), (1, 1)]
    framed = np.pad(grid.astype(float), frame, constant_values=np.nan)
    style.setdefault("cmap", "gray")
    ax.imshow(np.vstack([np.hstack(row) for row in framed]), **style)
    ax.set_xticks((np.arange(len(captions)) + 0.5) * framed.shape[3], captions)
    ax.set(yticks=[], frame_on=False)
    ax.tick_params(length=0)


@dataclass(eq=False)
class EigenfacesDisplay(Display):
    """The mean face and the first eigenfaces, each stretched to full contrast.

    Parameters
    ----------
    mean_face : ndarray of shape (rows, columns)
        The mean image.
    eigenfaces : ndarray of shape (n_components, rows, columns)
        The components as images.

    See Also
    --------
    ReconstructionDisplay : Draws faces rebuilt from the eigenfaces.

    Examples
    --------
    >>> from skface import Eigenfaces
    >>> images = np.random.default_rng(0).random((20, 8, 6))
    >>> eigenfaces = Eigenfaces().fit(images)
    >>> EigenfacesDisplay.from_estimator(eigenfaces).eigenfaces.shape
    (7, 8, 6)
    """

    mean_face: np.ndarray
    eigenfaces: np.ndarray

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        n_components: int = 7,
        image_shape: Shape | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Show what a fitted PCA has learnt.

        Parameters
        ----------
        estimator : Eigenfaces, PCA, or a Pipeline with one
            Fitted on grey images.
        n_components : int, default=7
            Eigenfaces to show.
        image_shape : (rows, columns), optional
            Needed only if no step knows it.
        name : str, optional
            The title.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default on a new figure.
        **kwargs : dict
            Passed to Matplotlib's ``imshow``.

        Returns
        -------
        display : EigenfacesDisplay
            The display, with the images, ``ax_`` and ``figure_``.
        """
        steps, pca = _steps_to_pca(estimator)
        shape = _image_shape(image_shape, steps, pca)
        eigenfaces = pca.components_[:n_components].reshape(-1, *shape)
        display = cls(pca.mean_.reshape(shape), eigenfaces)
        return display.plot(ax, name=name, **kwargs)

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        images = [self.mean_face, *self.eigenfaces]
        grid = np.array([[(i - i.min()) / (np.ptp(i) or 1) for i in images]])
        _draw_grid(ax, grid, ["mean", *map(str, range(1, len(images)))], **kwargs)
        ax.set_title(label or "")


@dataclass(eq=False)
class ReconstructionDisplay(Display):
    """Each image beside its reconstructions from more and more eigenfaces.

    Parameters
    ----------
    originals : ndarray of shape (n, rows, columns)
        The images.
    reconstructions : dict of int to ndarray of shape (n, rows, columns)
        The same, rebuilt from each number of eigenfaces.

    See Also
    --------
    EigenfacesDisplay : Draws the eigenfaces themselves.

    Examples
    --------
    >>> from skface import Eigenfaces
    >>> images = np.random.default_rng(0).random((20, 8, 6))
    >>> eigenfaces = Eigenfaces().fit(images)
    >>> display = ReconstructionDisplay.from_estimator(eigenfaces, images[:2])
    >>> list(display.reconstructions)
    [5, 19]
    """

    originals: np.ndarray
    reconstructions: dict[int, np.ndarray]

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: ArrayLike,
        *,
        n_components: ArrayLike = (5, 20, 50, 100),
        image_shape: Shape | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Rebuild ``X`` with each number of eigenfaces, up to all of them.

        Parameters
        ----------
        estimator : Eigenfaces, PCA, or a Pipeline with one
            Fitted on grey images.
        X : array-like of length n
            What the estimator takes. Each gets a row, as it reaches the PCA.
        n_components : int or sequence of int, default=(5, 20, 50, 100)
            The numbers of eigenfaces, which get a column each.
        image_shape : (rows, columns), optional
            Needed only if no step knows it.
        name : str, optional
            The title.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default on a new figure.
        **kwargs : dict
            Passed to Matplotlib's ``imshow``.

        Returns
        -------
        display : ReconstructionDisplay
            The display, with the images, ``ax_`` and ``figure_``.
        """
        steps, pca = _steps_to_pca(estimator)
        shape = _image_shape(image_shape, steps, pca)
        for step in steps:
            X = step.transform(X)
        images = np.asarray(as_images(X), dtype=float)
        if images.shape[1:] not in (tuple(shape), pca.mean_.shape):
            raise ValueError(f"X has shape {images.shape}; one image has {shape}.")
        projections = (images.reshape(len(images), -1) - pca.mean_) @ pca.components_.T
        rebuilt = {}
        for count in np.minimum(np.atleast_1d(n_components), len(pca.components_)):
            rows = pca.mean_ + projections[:, :count] @ pca.components_[:count]
            rebuilt[int(count)] = rows.reshape(-1, *shape)
        return cls(images.reshape(-1, *shape), rebuilt).plot(ax, name=name, **kwargs)

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        grid = np.stack([self.originals, *self.reconstructions.values()], axis=1)
        limits = {"vmin": self.originals.min(), "vmax": self.originals.max()}
        captions = ["original", *map(str, self.reconstructions)]
        _draw_grid(ax, grid, captions, **limits | kwargs)
        ax.set(title=label or "", xlabel="Eigenfaces")
