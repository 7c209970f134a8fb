"""Locate eyes with no download."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._forking import process_lock
from ..photos import Face, Photo
from ._base import BaseDetector
from ._cascades import Cascades

# Loading the cascades takes longer than using them, so idle ones are kept.
_idle: list[Cascades] = []
# OpenCV's own number of threads, once for each that is in use.
_allowed: list[int] = []
_lock = process_lock()


class EyeLocator(BaseDetector):
    """Find faces and their eyes with the cascades that come with OpenCV.

    It needs the extra ``detect``, and no download. A face that already has eyes
    keeps them. Faces should be roughly frontal, tilted by less than about 35°, and
    at least 4% of the image's shorter side wide.

    Parameters
    ----------
    n_jobs : int, optional
        Number of threads; all cores by default.

    See Also
    --------
    FaceDetector : A pretrained network, which is faster and finds more.
    EyeRefiner : Corrects misplaced eyes.

    References
    ----------
    .. [1] P. Viola and M. Jones, "Rapid object detection using a boosted cascade of
       simple features", CVPR 2001.

    Examples
    --------
    >>> import numpy as np
    >>> EyeLocator().detect(np.zeros((50, 50)))
    []
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def iter_faces(self, photo: Photo) -> Iterator[Face]:
        pixels = photo.pixels()
        with _borrowed_cascades() as cascades:
            found = list(cascades.locate(pixels))
        for right, left in found:
            centre = (right + left) / 2 + 0.3j * (left - right)
            corner = 1.2 * abs(left - right) * (1 + 1j)
            points = right, left, centre - corner, centre + corner
            right_eye, left_eye, start, end = ((p.real, p.imag) for p in points)
            yield Face(photo, right_eye, left_eye, box=start + end)


@contextmanager
def _borrowed_cascades() -> Iterator[Cascades]:
    """Lend cascades. While any are out, OpenCV has one thread, so n_jobs rules."""
    with _lock:
        cascades = _idle.pop() if _idle else Cascades()
        _allowed.append(_allowed[0] if _allowed else cascades.cv2.getNumThreads())
        if len(_allowed) == 1:
            cascades.cv2.setNumThreads(1)
    try:
        yield cascades
    finally:
        with _lock:
            _idle.append(cascades)
            n_threads = _allowed.pop()
            if not _allowed:
                cascades.cv2.setNumThreads(n_threads)
