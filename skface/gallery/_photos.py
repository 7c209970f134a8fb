"""Read each photo once."""

import numpy as np

from .._validation import object_array
from ..detection import EyeLocator, find_faces


def read_photos(faces: np.ndarray, cropped: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the faces, decoded, and a mask of those in which a face was found."""
    kept = object_array(face.replace(photo=face.photo.kept()) for face in faces)
    return find_faces(None if cropped else EyeLocator(), kept)
