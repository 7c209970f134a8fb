"""Locate eyes automatically."""

from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from .._parallel import parallel_map
from .._validation import check_choice, listing
from ._cascades import Cascades
from ._face import Face, as_faces

# Loading the cascades takes longer than using them, so idle ones are kept.
_idle: SimpleQueue[Cascades] = SimpleQueue()
# OpenCV's import is not safe in two threads at once.
_loading = Lock()


class EyeLocator(TransformerMixin, BaseEstimator):
    """Find the eyes of the largest face in each image.

    It uses the cascades that come with OpenCV (the extra ``detect``) and learns
    nothing in ``fit``. A face that already has eyes keeps them. Faces should be
    roughly frontal, tilted by less than about 35°, and at least 4% of the image's
    shorter side wide.

    Parameters
    ----------
    n_jobs : int, optional
        Number of threads; all cores by default.
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing."""
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return faces with eyes, or raise an error naming images with no face."""
        faces, found = self.locate(X)
        if not found.all():
            raise ValueError(no_face_message([face.name for face in faces[~found]]))
        return faces

    def locate(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the faces, with eyes where a face was found, and a mask of those."""
        faces = as_faces(X)
        pending = np.flatnonzero([not face.has_eyes for face in faces])
        if len(pending):
            located = parallel_map(
                _locate, list(faces[pending]), self.n_jobs, "Locating eyes"
            )
            faces[pending] = list(located)
        return faces, np.array([face.has_eyes for face in faces])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def _locate(face: Face) -> Face:
    try:
        cascades = _idle.get_nowait()
    except Empty:
        with _loading:
            cascades = Cascades()
    try:
        eyes = cascades.locate(face.pixels())
    finally:
        _idle.put(cascades)
    return face if eyes is None else face._with_eyes(*eyes)


def no_face_message(names: Any) -> str:
    """Name the images with no face, and say what to try."""
    return (
        f"No face was found in {len(names)} of the images: {listing(names)}. Faces "
        "must be upright and roughly frontal. For images that are already cropped, use "
        "--eyes cropped with evaluate or a new gallery (in Python, no EyeLocator)."
    )


def locate_eyes(estimator: Any, X: Any) -> tuple[Any, np.ndarray]:
    """Run :meth:`EyeLocator.locate` if ``estimator`` starts with a locator."""
    if isinstance(estimator, EyeLocator):
        return estimator.locate(X)
    if isinstance(estimator, Pipeline):
        return locate_eyes(estimator[0], X)
    if hasattr(estimator, "features"):
        return locate_eyes(estimator.features, X)
    return X, np.ones(len(X), dtype=bool)


def choose_eyes(X: Any, eyes: str | None, fallback: str) -> tuple[np.ndarray, str]:
    """Prepare faces for one source of eyes, and return them with that source.

    "given" requires eyes; "auto" and "cropped" forget any. None is "given" if all
    faces have eyes, "auto" for those without if some do, and else ``fallback``.
    """
    faces = as_faces(X)
    missing = [face.name for face in faces if not face.has_eyes]
    if eyes is None:
        return faces, "given" if not missing else "auto" if len(missing) < len(
            faces
        ) else fallback
    check_choice(eyes, "eyes", ("given", "auto", "cropped"))
    if eyes != "given":
        return as_faces([face.without_eyes() for face in faces]), eyes
    if missing:
        raise ValueError(
            f"No eyes are given for {listing(missing)}. Put them in the protocol CSV "
            "or in a .pos file beside each image, or use --eyes auto or --eyes cropped."
        )
    return faces, eyes
