"""Show where two faces agree and differ."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from .._pipelines import last_step, leaves, transform
from .._plotting import Display
from .._validation import object_array
from ..detection import FaceTable
from ..features import DCTMod2
from ..photos import Face, PhotoLike, close_up
from ._face_verifier import FaceVerifier
from ._gmm import GMMUBMVerifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A face is shown on a square of so many pixels and eye distances. A cover is so many
# pixels wide, and moves by half of that.
_SIDE, _FIELD, _COVER = 144, 3.6, 32
_GAP = 1.05


@dataclass(eq=False)
class MatchDisplay(Display):
    """Two faces side by side: green where they agree, and purple where they differ.

    For a :class:`GMMUBMVerifier` on :class:`DCTMod2`, the evidence is each block's
    log-likelihood ratio under the other face's model. For any other system, it is how
    far the score falls when that part of the face is covered [1]_.

    Parameters
    ----------
    faces : (Face, Face)
        The two as they are shown, each on a small image of its own.
    evidence : (ndarray, ndarray)
        For each pixel of those, a value that is above zero where it speaks for a match.
    score : float
        The pair's score.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    compare : The decision.

    References
    ----------
    .. [1] M. D. Zeiler and R. Fergus, "Visualizing and understanding convolutional
       networks", ECCV 2014.

    Examples
    --------
    >>> MatchDisplay.from_estimator(model, "ada.jpg", "new.jpg")  # doctest: +SKIP
    """

    faces: tuple[Face, Face]
    evidence: tuple[np.ndarray, np.ndarray]
    score: float

    @classmethod
    def from_estimator(
        cls,
        estimator: FaceVerifier,
        a: "Face | PhotoLike",
        b: "Face | PhotoLike",
        *,
        name: str | None = None,
        ax: "Axes | None" = None,
        **kwargs: Any,
    ) -> Self:
        """Explain the score of two photos, and plot it.

        Parameters
        ----------
        estimator : FaceVerifier
            Fitted or pretrained. A fitted Pipeline that ends in a verifier serves too.
        a, b : Face or photo
            A photo with no face is an error.
        name : str, optional
            Goes in the title.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Style of the evidence, passed to ``imshow``.

        Returns
        -------
        display : MatchDisplay
            The display, with the plot in ``ax_`` and ``figure_``.
        """
        model = FaceVerifier.wrap(estimator).without_people()
        table = model.read(model.validate([a, b])).require(2)
        verifier, last = model.verifier_, last_step(model.features_)
        has_blocks = isinstance(verifier, GMMUBMVerifier) and isinstance(last, DCTMod2)
        explain = _by_blocks if has_blocks else _by_covering
        templates = [
            verifier.make_template(table.take([i]).samples)[None] for i in (1, 0)
        ]
        sides = [explain(model, table.take([i]), templates[i]) for i in (0, 1)]
        score = np.mean(
            [verifier.compare(table.take([i]).samples, templates[i]) for i in (0, 1)]
        )
        faces, evidence = zip(*sides, strict=True)
        return cls(faces, evidence, float(score)).plot(ax, name=name, **kwargs)

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        most, left = max(np.abs(values).max() for values in self.evidence) or 1, 0.0
        style: dict[str, Any] = {
            "cmap": "PRGn",
            "vmin": -most,
            "vmax": most,
            "alpha": 0.55,
        } | kwargs
        for face, values in zip(self.faces, self.evidence, strict=True):
            width = values.shape[1] / values.shape[0]
            extent = left, left + width, 1, 0
            ax.imshow(face.photo.view()[0].convert("L"), "gray", extent=extent)
            image = ax.imshow(values, extent=extent, **style)
            left += _GAP * width
        ax.set(xlim=(0, extent[1]), ylim=(1, 0))
        ax.set_title(f"{f'{label}: ' if label else ''}score {self.score:.2f}")
        ax.set_axis_off()
        bar = ax.figure.colorbar(image, ax=ax, location="bottom", shrink=0.6)
        bar.set_label("Evidence against a match, and for it")


def _by_blocks(
    model: FaceVerifier, row: FaceTable, template: np.ndarray
) -> tuple[Face, np.ndarray]:
    *steps, dct = leaves(model.features_)
    (window,) = transform(Pipeline(list(enumerate(steps))), row.column("face"))
    ratios = model.verifier_.compare(row.samples[0][:, None], template)[:, 0]
    # The outermost blocks give no vector.
    size, step = dct.block_size, dct.block_size // 2
    corners = product(*(range(step, n - size - step + 1, step) for n in window.shape))
    grey = (window - window.min()) / (np.ptp(window) or 1)
    return Face(grey), _spread(window.shape, list(corners), size, ratios)


def _by_covering(
    model: FaceVerifier, row: FaceTable, template: np.ndarray
) -> tuple[Face, np.ndarray]:
    face = close_up(row[0].face, _SIDE, _FIELD)
    pixels = face.pixels()
    corners = list(product(range(0, _SIDE - _COVER + 1, _COVER // 2), repeat=2))
    images = np.repeat(pixels[None], 1 + len(corners), axis=0)
    for image, (top, left) in zip(images[1:], corners, strict=True):
        image[top : top + _COVER, left : left + _COVER] = pixels.mean(axis=(0, 1))
    covered = object_array(face.replace(photo=Face(image).photo) for image in images)
    whole, *scores = model.verifier_.compare(model.prepare(covered), template)[:, 0]
    return face, _spread(pixels.shape[:2], corners, _COVER, whole - np.array(scores))


def _spread(
    shape: tuple[int, ...], corners: list, size: int, values: np.ndarray
) -> np.ndarray:
    """Give each pixel the mean value of the squares that hold it, or 0."""
    total, count = np.zeros((2, *shape))
    for (top, left), value in zip(corners, values, strict=True):
        total[top : top + size, left : left + size] += value
        count[top : top + size, left : left + size] += 1
    return total / np.maximum(count, 1)
