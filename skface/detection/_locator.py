"""Locate eyes with no download."""

from collections.abc import Iterator
from queue import Empty, SimpleQueue
from threading import Lock

from ..photos import Face, Photo
from ._base import BaseDetector
from ._cascades import Cascades

# Loading the cascades takes longer than using them, so idle ones are kept.
_idle: SimpleQueue[Cascades] = SimpleQueue()
# OpenCV's import is not safe in two threads at once.
_loading = Lock()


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
        """Look for faces, going no further than the caller asks.

        Parameters
        ----------
        photo : Photo
            It keeps what it decodes.

        Yields
        ------
        Face
            Largest first, with its eyes and box.
        """
        try:
            cascades = _idle.get_nowait()
        except Empty:
            with _loading:
                cascades = Cascades()
        try:
            for right, left in cascades.locate(photo.pixels()):
                centre = (right + left) / 2 + 0.3j * (left - right)
                corner = 1.2 * abs(left - right) * (1 + 1j)
                points = right, left, centre - corner, centre + corner
                right_eye, left_eye, start, end = ((p.real, p.imag) for p in points)
                yield Face(photo, right_eye, left_eye, box=start + end)
        finally:
            _idle.put(cascades)
