"""Pictures of eigenfaces. Keywords such as ``ax`` go to ``plot``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._plotting import Display
from ._eigenfaces import Eigenfaces

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _image_shape(eigenfaces: Eigenfaces) -> tuple[int, ...]:
    if len(eigenfaces.image_shape_) != 2:
        raise ValueError("To be drawn, Eigenfaces needs grey images, or image_shape.")
    return eigenfaces.image_shape_


def _draw_grid(
    ax: "Axes", grid: np.ndarray, captions: list[str], **kwargs: Any
) -> None:
    """Show images of shape (grid rows, grid columns, rows, columns) side by side."""
    framed = np.pad(
        grid.astype(float), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan
    )
    kwargs.setdefault("cmap", "gray")
    ax.imshow(np.vstack([np.hstack(row) for row in framed]), **kwargs)
    ax.set_xticks((np.arange(len(captions)) + 0.5) * framed.shape[3], captions)
    ax.set(yticks=[], frame_on=False)
    ax.tick_params(length=0)


@dataclass(eq=False)
class EigenfacesDisplay(Display):
    """The mean face and the first eigenfaces, each stretched to full contrast."""

    mean_face: np.ndarray
    eigenfaces: np.ndarray

    @classmethod
    def from_estimator(
        cls, estimator: Eigenfaces, *, n_components: int = 7, **kwargs: Any
    ) -> Self:
        """Show a fitted :class:`Eigenfaces`."""
        _image_shape(estimator)
        return cls(estimator.mean_face_, estimator.eigenfaces_[:n_components]).plot(
            **kwargs
        )

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        images = [self.mean_face, *self.eigenfaces]
        grid = np.array([[(i - i.min()) / (np.ptp(i) or 1) for i in images]])
        _draw_grid(ax, grid, ["mean", *map(str, range(1, len(images)))], **kwargs)
        ax.set_title(label or "")


@dataclass(eq=False)
class ReconstructionDisplay(Display):
    """Each image beside its reconstructions from more and more eigenfaces."""

    originals: np.ndarray
    reconstructions: dict[int, np.ndarray]

    @classmethod
    def from_estimator(
        cls,
        estimator: Eigenfaces,
        X: Any,
        *,
        n_components: Any = (5, 20, 50, 100),
        **kwargs: Any,
    ) -> Self:
        """Rebuild ``X`` with each number of eigenfaces, up to all of them."""
        shape = (-1, *_image_shape(estimator))
        projections = np.asarray(estimator.transform(X))
        ranks = np.arange(estimator.n_components_)
        reconstructions = {
            int(k): estimator.inverse_transform(projections * (ranks < k)).reshape(
                shape
            )
            for k in np.minimum(np.atleast_1d(n_components), len(ranks))
        }
        return cls(np.reshape(X, shape), reconstructions).plot(**kwargs)

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        grid = np.stack([self.originals, *self.reconstructions.values()], axis=1)
        limits = {"vmin": self.originals.min(), "vmax": self.originals.max()}
        _draw_grid(
            ax, grid, ["original", *map(str, self.reconstructions)], **limits | kwargs
        )
        ax.set(title=label or "", xlabel="Eigenfaces")
