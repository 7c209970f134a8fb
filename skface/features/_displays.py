"""Pictures of eigenfaces."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._plotting import Display
from ._eigenfaces import Eigenfaces

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _image_shape(eigenfaces: Eigenfaces) -> tuple[int, ...]:
    if len(eigenfaces.image_shape_) != 2:
        raise ValueError("To be drawn, Eigenfaces needs grey images, or image_shape.")
    return eigenfaces.image_shape_


def _draw_grid(ax: "Axes", grid: np.ndarray, captions: list[str], **style: Any) -> None:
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
        estimator: Eigenfaces,
        *,
        n_components: int = 7,
        name: str | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Show what a fitted :class:`Eigenfaces` has learnt.

        Parameters
        ----------
        estimator : Eigenfaces
            Fitted on grey images.
        n_components : int, default=7
            Eigenfaces to show.
        name : str, optional
            The title.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default on a new figure.
        **kwargs : dict
            Passed to Matplotlib's ``imshow``.

        Returns
        -------
        display : EigenfacesDisplay
            Holds the images, ``ax_`` and ``figure_``.
        """
        _image_shape(estimator)
        display = cls(estimator.mean_face_, estimator.eigenfaces_[:n_components])
        return display.plot(ax, name=name, **kwargs)

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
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
        estimator: Eigenfaces,
        X: ArrayLike,
        *,
        n_components: ArrayLike = (5, 20, 50, 100),
        name: str | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Rebuild ``X`` with each number of eigenfaces, up to all of them.

        Parameters
        ----------
        estimator : Eigenfaces
            Fitted on grey images.
        X : array-like of shape (n, rows, columns) or (n, n_pixels)
            The images, which get a row each.
        n_components : int or sequence of int, default=(5, 20, 50, 100)
            The numbers of eigenfaces, which get a column each.
        name : str, optional
            The title.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default on a new figure.
        **kwargs : dict
            Passed to Matplotlib's ``imshow``.

        Returns
        -------
        display : ReconstructionDisplay
            Holds the images, ``ax_`` and ``figure_``.
        """
        shape = (-1, *_image_shape(estimator))
        projections = np.asarray(estimator.transform(X))
        ranks = np.arange(estimator.n_components_)
        rebuilt = {}
        for count in np.minimum(np.atleast_1d(n_components), len(ranks)).tolist():
            kept = projections * (ranks < count)
            rebuilt[count] = estimator.inverse_transform(kept).reshape(shape)
        return cls(np.reshape(X, shape), rebuilt).plot(ax, name=name, **kwargs)

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        grid = np.stack([self.originals, *self.reconstructions.values()], axis=1)
        limits = {"vmin": self.originals.min(), "vmax": self.originals.max()}
        captions = ["original", *map(str, self.reconstructions)]
        _draw_grid(ax, grid, captions, **limits | kwargs)
        ax.set(title=label or "", xlabel="Eigenfaces")
