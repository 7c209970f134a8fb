"""What the detectors share."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import BaseEstimator

from .._output import FaceOutputMixin, FixedFaceMixin
from ..photos import Face, Photo, PhotoLike, Samples
from ._table import NoFaceError, find_faces, no_face_message


class BaseDetector(FixedFaceMixin, FaceOutputMixin, BaseEstimator):
    """A detector that is also a Pipeline step. It needs :meth:`iter_faces`.

    See Also
    --------
    Detector : The least that ``FaceVerifier(detector=)`` needs.

    Examples
    --------
    >>> class PassportBooth(BaseDetector):
    ...     def iter_faces(self, photo):
    ...         yield Face(photo, (150, 200), (250, 200))
    >>> PassportBooth().transform(["ada.jpg"])[0].left_eye
    (250.0, 200.0)
    """

    n_jobs: int | None = None

    def iter_faces(self, photo: Photo) -> Iterator[Face]:
        """Look for faces.

        Parameters
        ----------
        photo : Photo
            It keeps what it decodes.

        Yields
        ------
        Face
            Each face, largest first.
        """
        raise NotImplementedError

    def detect(self, photo: PhotoLike) -> list[Face]:
        """Find every face in a photo.

        Parameters
        ----------
        photo : path, bytes, binary file, PIL image or array
            One photo.

        Returns
        -------
        list of Face
            The faces, largest first; empty if there is none.
        """
        whole = Face(photo)
        found = self.iter_faces(whole.photo.kept())
        return [face.replace(photo=whole.photo, name=whole.name) for face in found]

    def transform(self, X: Samples) -> np.ndarray:
        """Return the main face of each photo, or the one that its eyes or box mark.

        Parameters
        ----------
        X : list of Face or of photos
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            The :class:`Face` objects.

        Raises
        ------
        NoFaceError
            If a photo has no face, since a transformer cannot drop rows.
        """
        faces, found = self.locate(X)
        if not found.all():
            raise NoFaceError(
                f"{no_face_message(face.name for face in faces[~found])} To skip such "
                "images, pass the detector as FaceVerifier's or evaluate's detector."
            )
        return faces

    def locate(self, X: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Do as :meth:`transform`, but tell which photos have no face.

        Parameters
        ----------
        X : list of Face or of photos
            The samples.

        Returns
        -------
        faces : ndarray of shape (n_samples,)
            The face found, or else the sample.
        found : ndarray of shape (n_samples,)
            Whether there is a face.
        """
        return find_faces(self, X, n_jobs=self.n_jobs)
