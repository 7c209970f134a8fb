"""Align faces by their eyes."""

from collections.abc import Hashable, Iterator
from itertools import chain, groupby
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._output import FlattenMixin
from .._parallel import even_slices, parallel_map
from .._validation import check_positive, check_shape
from ..photos import Face, Grid, Samples, as_faces, warp, white_level
from ._extension import FaceVariant

_BATCH_PHOTOS = 192


class FaceNormalizer(FlattenMixin, BaseEstimator):
    """Cut a grey window of one size out of each face.

    One anti-aliased similarity warp puts the eyes at fixed places. A face without
    eyes is taken as cropped, and its box or else the whole image is resized. A
    normaliser fitted on one kind refuses the other. The output has shape
    ``(n, rows, columns)``, in float32, with white at 1.

    Parameters
    ----------
    shape : (rows, columns), default=(80, 64)
        Size of the window.
    eye_distance : float, default=33/64
        Distance between the eyes, as a share of the window's width.
    eye_level : float, default=16.5/80
        Distance from the top edge to the eyes, as a share of the height. The
        defaults put the eyes of an 80x64 window at x = 15 and 48, y = 16.
    flatten : bool, default=False
        Make each window one row, for other libraries' estimators.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    has_eyes_ : bool
        Whether the faces seen in ``fit`` had eyes.

    See Also
    --------
    EyeLocator, FaceDetector : Find the eyes.

    Examples
    --------
    >>> FaceNormalizer(shape=(40, 32)).fit_transform([np.ones((112, 92))]).shape
    (1, 40, 32)
    """

    def __init__(
        self,
        shape: tuple[int, int] = (80, 64),
        *,
        eye_distance: float = 33 / 64,
        eye_level: float = 16.5 / 80,
        flatten: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.eye_distance = eye_distance
        self.eye_level = eye_level
        self.flatten = flatten
        self.n_jobs = n_jobs

    def fit(self, X: Samples, y: None = None) -> Self:
        """Note whether the faces have eyes.

        Parameters
        ----------
        X : list of Face or of photos
            All with eyes, or all without.
        y : ignored
            There for Pipelines.

        Returns
        -------
        self
            The fitted transformer.
        """
        check_shape(self.shape, "shape")
        check_positive(self.eye_distance, "eye_distance")
        check_positive(self.eye_level, "eye_level")
        faces = as_faces(X)
        _require_kind(faces, faces[0].has_eyes, f"{faces[0].name} is one of the faces")
        self.has_eyes_ = faces[0].has_eyes
        return self

    def _output_shape(self) -> tuple[int, ...]:
        return self.shape

    def _transform(self, X: Samples) -> np.ndarray:
        faces = as_faces(X)
        _require_kind(faces, self.has_eyes_, "the normaliser was fitted on faces")
        runs = [list(run) for _, run in groupby(faces, lambda face: face.photo)]
        parts = even_slices(len(runs), _BATCH_PHOTOS)
        batches = [list(chain(*runs[part])) for part in parts]
        return np.concatenate(list(parallel_map(self._batch, batches, self.n_jobs)))

    def _batch(self, samples: list[Face]) -> np.ndarray:
        """Cut windows. Those that differ by whole pixels share one larger canvas."""
        faces = [f if isinstance(f, FaceVariant) else FaceVariant(f) for f in samples]
        rows, columns = self.shape
        shifts = columns * np.array([face.shift for face in faces], float)
        whole, fractions = np.divmod(shifts, 1)
        lefts, tops = (whole - whole.min(axis=0)).astype(int).T
        origins = (whole.min(axis=0) + fractions) @ [1, 1j]

        known: dict[Hashable, int] = {}
        places: list[tuple[FaceVariant, complex]] = []
        numbers = []
        for face, origin in zip(faces, origins.tolist(), strict=True):
            key = (
                face.photo,
                face.right_eye,
                face.left_eye,
                face.box,
                face.scale,
                origin,
            )
            if key not in known:
                known[key] = len(places)
                places.append((face, origin))
            numbers.append(known[key])
        canvas_shape = rows + int(tops.max()), columns + int(lefts.max())
        canvases = warp(self._sources(places), canvas_shape)

        views = sliding_window_view(canvases, self.shape, axis=(1, 2))
        windows = views[numbers, tops, lefts]
        for face, window in zip(faces, windows, strict=True):
            if face.mirror:
                window[:] = window[:, ::-1]
            if face.degrade:
                window[:] = face.degrade(window)
        return windows

    def _sources(
        self, places: list[tuple[FaceVariant, complex]]
    ) -> Iterator[tuple[np.ndarray, float, Grid]]:
        """Yield what ``warp`` takes, decoding each photo once."""
        for photo, run in groupby(places, lambda place: place[0].photo):
            pixels = photo.pixels()
            white = white_level(pixels)
            for face, origin in run:
                face.check_inside(pixels.shape)
                yield pixels, white, self._grid(face, origin, pixels.shape)

    def _grid(
        self, face: FaceVariant, origin: complex, image_shape: tuple[int, ...]
    ) -> Grid:
        """Place a canvas that starts at this point of the face's unshifted window."""
        rows, columns = self.shape
        if face.right_eye is None or face.left_eye is None:
            (middle, size), anchor = face.frame(image_shape), 0j
            across, down = complex(size.real / columns), 1j * size.imag / rows
        else:
            right, left = complex(*face.right_eye), complex(*face.left_eye)
            across = (left - right) / (self.eye_distance * columns)
            down = 1j * across
            middle = (right + left) / 2 + down * (0.5 - self.eye_level) * rows
            anchor = right
        across, down = across / face.scale, down / face.scale
        corner = middle - (across * (columns - 1) + down * (rows - 1)) / 2
        corner += across * origin.real + down * origin.imag
        return Grid(corner, across, down, anchor)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def _require_kind(faces: np.ndarray, has_eyes: bool, reason: str) -> None:
    for face in faces:
        if face.has_eyes != has_eyes:
            has, others = ("no eyes", "with") if has_eyes else ("eyes", "without")
            raise ValueError(
                f"{face.name} has {has}, but {reason} {others} them. Give or locate "
                "eyes for all faces, or use cropped images throughout."
            )
