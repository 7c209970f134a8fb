"""Align faces by their eyes."""

from collections import defaultdict
from itertools import groupby
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._output import FlattenMixin
from .._parallel import parallel_map, slices
from .._validation import check_positive, check_shape
from ..photos import Samples, as_faces, warp, white_level
from ._extension import FaceVariant


class FaceNormalizer(FlattenMixin, BaseEstimator):
    """Cut a grey window of one size out of each face.

    One anti-aliased similarity warp puts the eyes at fixed places. A face without
    eyes is taken as cropped, and the whole image is resized. A normaliser fitted
    on one kind refuses the other. The output has shape ``(n, rows, columns)``, in
    float32, with white at 1.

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
            Fitted.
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
        variants = (f if isinstance(f, FaceVariant) else FaceVariant(f) for f in faces)
        images = [list(run) for _, run in groupby(variants, lambda face: face.photo)]
        batches = [images[part] for part in slices(len(images), 16)]
        windows = parallel_map(self._batch, batches, self.n_jobs)
        return np.concatenate(list(windows))

    def _batch(self, images: list[list[FaceVariant]]) -> np.ndarray:
        windows = np.empty((sum(map(len, images)), *self.shape), np.float32)
        start = 0
        for faces in images:
            self._cut(faces, windows[start : start + len(faces)])
            start += len(faces)
        return windows

    def _cut(self, faces: list[FaceVariant], windows: np.ndarray) -> None:
        """Fill in all the windows of one image.

        Windows that differ by whole pixels, or by a mirror, share one warp.
        """
        rows, columns = self.shape
        pixels = faces[0].pixels()
        white = white_level(pixels)
        groups = defaultdict(list)
        for i, face in enumerate(faces):
            left, part_x = divmod(face.shift[0] * columns, 1)
            top, part_y = divmod(face.shift[1] * columns, 1)
            key = face.right_eye, face.left_eye, face.scale, part_x, part_y
            groups[key].append((i, int(left), int(top)))

        for (*_, part_x, part_y), group in groups.items():
            members, lefts, tops = zip(*group, strict=True)
            x, y = min(lefts), min(tops)
            corner, across, down, anchor = self._geometry(
                faces[members[0]], pixels.shape
            )
            corner += across * (x + part_x) + down * (y + part_y)
            shape = rows + max(tops) - y, columns + max(lefts) - x
            canvas = warp(pixels, white, corner, across, down, shape, anchor)
            for i, left, top in group:
                window = canvas[top - y :, left - x :][:rows, :columns]
                windows[i] = window[:, ::-1] if faces[i].mirror else window
                if degrade := faces[i].degrade:
                    windows[i] = degrade(windows[i])

    def _geometry(
        self, face: FaceVariant, image_shape: tuple[int, ...]
    ) -> tuple[complex, complex, complex, complex]:
        """Return the corner, the two steps and the anchor that ``warp`` takes."""
        rows, columns = self.shape
        if face.right_eye is None or face.left_eye is None:
            height, width = image_shape[:2]
            across, down = complex(width / columns), 1j * height / rows
            middle, anchor = complex(width - 1, height - 1) / 2, 0j
        else:
            right, left = complex(*face.right_eye), complex(*face.left_eye)
            across = (left - right) / (self.eye_distance * columns)
            down = 1j * across
            middle = (right + left) / 2 + down * (0.5 - self.eye_level) * rows
            anchor = right
        across, down = across / face.scale, down / face.scale
        corner = middle - (across * (columns - 1) + down * (rows - 1)) / 2
        return corner, across, down, anchor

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
