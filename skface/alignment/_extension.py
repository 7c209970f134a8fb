"""Make many training windows from few images."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from sklearn.base import BaseEstimator

from .._validation import check_count, check_positive
from ..photos import Face, Samples, as_faces

_DIRECTIONS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


class FaceVariant(Face):
    """A face, with a change to make to its window.

    :class:`FaceNormalizer` applies it, and so can features of your own.

    Parameters
    ----------
    face : Face
        The original.
    shift : (x, y), default=(0, 0)
        Moves the window, in window widths.
    scale : float, default=1
        Enlarges the face in the window.
    mirror : bool, default=False
        Flips the window from left to right.
    degrade : callable, optional
        A function of the window, applied last.

    See Also
    --------
    WindowExtension : Makes the variants of a training set.

    Examples
    --------
    >>> FaceVariant(Face("ada.jpg"), mirror=True).scale
    1.0
    """

    shift: tuple[float, float]
    scale: float
    mirror: bool
    degrade: Callable[[np.ndarray], np.ndarray] | None

    def __init__(
        self,
        face: Face,
        shift: tuple[float, float] = (0.0, 0.0),
        scale: float = 1.0,
        mirror: bool = False,
        degrade: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        changes = {"shift": shift, "scale": scale, "mirror": mirror, "degrade": degrade}
        vars(self).update(vars(face), **changes)


class WindowExtension(BaseEstimator):
    """The extended training set: shifted, scaled and mirrored windows.

    Each image gives ``(8 * n_shifts + 1) * (2 * n_scales + 1)`` windows, and twice
    that with mirrors: 330 by default. Pass it to :class:`FaceVerifier`.

    Parameters
    ----------
    n_shifts : int, default=4
        Number of shifts in each of 8 directions.
    n_scales : int, default=2
        Number of enlargements, and of reductions.
    mirror : bool, default=True
        Whether to add each window's mirror image.
    shift_step : float, default=1/64
        One shift as a share of the window's width: a pixel at 80x64.
    scale_step : float, default=0.04
        One change of scale.

    See Also
    --------
    FaceVerifier : Enrols each client from these windows.

    References
    ----------
    .. [1] F. Cardinaux, C. Sanderson and S. Marcel, "Comparison of MLP and GMM
       classifiers for face verification on XM2VTS", AVBPA 2003.

    Examples
    --------
    >>> len(list(WindowExtension().extend(["a.jpg", "b.jpg", "c.jpg"])))
    990
    """

    def __init__(
        self,
        n_shifts: int = 4,
        n_scales: int = 2,
        mirror: bool = True,
        *,
        shift_step: float = 1 / 64,
        scale_step: float = 0.04,
    ) -> None:
        self.n_shifts = n_shifts
        self.n_scales = n_scales
        self.mirror = mirror
        self.shift_step = shift_step
        self.scale_step = scale_step

    def extend(self, X: Samples) -> Iterator[FaceVariant]:
        """Make every window of every face.

        Parameters
        ----------
        X : list of Face or of photos
            The originals.

        Yields
        ------
        FaceVariant
            Each window. Those of one face follow each other, and share its photo.
        """
        n_shifts = check_count(self.n_shifts, "n_shifts", 0)
        n_scales = check_count(self.n_scales, "n_scales", 0)
        step = check_positive(self.shift_step, "shift_step")
        if n_scales * check_positive(self.scale_step, "scale_step") >= 1:
            raise ValueError("n_scales * scale_step must be less than 1.")
        shifts = [(0.0, 0.0)] + [
            (x * k * step, y * k * step)
            for k, (x, y) in product(range(1, n_shifts + 1), _DIRECTIONS)
        ]
        scales = [1 + k * self.scale_step for k in range(-n_scales, n_scales + 1)]
        mirrors = [False, True] if self.mirror else [False]
        for face, scale, mirror, shift in product(as_faces(X), scales, mirrors, shifts):
            yield FaceVariant(face, shift, scale, mirror)
