"""Align faces by their mouths as well as their eyes."""

import numpy as np
from sklearn.base import BaseEstimator

from .._output import FaceOutputMixin, FixedFaceMixin
from .._validation import object_array
from ..photos import Face, Samples, as_faces

# The eyes and the mouth's corners. The nose stands out of their plane.
_FLAT_POINTS = [0, 1, 3, 4]

# Those of a frontal face as x + iy, in eye distances, from ArcFace's template.
_FRONTAL = np.array([-0.5, 0.5, -0.414 + 1.154j, 0.414 + 1.154j])


class LandmarkAligner(FixedFaceMixin, FaceOutputMixin, BaseEstimator):
    """Move the eyes so that a window cut by them also fits the mouth.

    When a head turns, its eyes draw together, and a window cut by them alone shows
    the face too large. This fits a frontal face to the eyes and the corners of the
    mouth, by a least-squares similarity, and takes that face's eyes. A face without
    ``landmarks`` passes unchanged. It learns nothing.

    See Also
    --------
    FaceDetector : Finds the landmarks.
    FaceNormalizer : The step that follows.

    Examples
    --------
    >>> points = [(35, 40), (65, 40), (50, 60), (38, 86), (62, 86)]
    >>> [face] = LandmarkAligner().transform([Face("ada.jpg", landmarks=points)])
    >>> round(face.left_eye[0] - face.right_eye[0])
    36
    """

    def transform(self, X: Samples) -> np.ndarray:
        """Move the eyes of the faces that have landmarks.

        Parameters
        ----------
        X : list of Face or of photos
            The faces.

        Returns
        -------
        ndarray of shape (n_samples,)
            The faces, with their ``landmarks`` as they were.
        """
        return object_array(map(_aligned, as_faces(X)))


def _aligned(face: Face) -> Face:
    if face.landmarks is None:
        return face
    points = np.array(face.landmarks)[_FLAT_POINTS] @ [1, 1j]
    frontal = _FRONTAL - _FRONTAL.mean()
    similarity = np.vdot(frontal, points) / np.vdot(frontal, frontal)
    right, left = (points.mean() + similarity * frontal[:2]).tolist()
    return face.replace(
        right_eye=(right.real, right.imag), left_eye=(left.real, left.imag)
    )
