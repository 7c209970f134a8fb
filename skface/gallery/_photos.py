"""Read each photo once, and keep only what enrolment needs of it."""

from functools import partial

import numpy as np

from .._parallel import parallel_map
from .._validation import object_array
from ..preprocessing import EyeLocator, Face, FaceNormalizer
from ..preprocessing._image import white_level
from ..preprocessing._warp import cut
from ..verification._samples import fingerprint

# About twice the resolution of the default recipe's window, in 200 kB.
_SIDE, _EYE_DISTANCE = 320, 80
_MOST_BYTES = 2 * _SIDE**2


def read_photos(faces: np.ndarray, cropped: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return small faces in memory, and a mask of those in which a face was found.

    Unless the faces are cropped, missing eyes are located. Each keeps the name and
    the fingerprint of its photo.
    """
    read = parallel_map(partial(_read, cropped), list(faces), name="Reading photos")
    faces = object_array(read)
    return faces, np.array([cropped or face.has_eyes for face in faces])


def _read(cropped: bool, photo: Face) -> Face:
    face = photo._with(image=photo.pixels())
    if not cropped:
        (face,), (found,) = EyeLocator().locate([face])
        if not found:
            return photo
    face = face._with(_fingerprint=fingerprint(face))
    if face.image.nbytes <= _MOST_BYTES:
        return face
    if cropped:
        (window,) = FaceNormalizer((_SIDE, _SIDE)).fit_transform([face])
        return face._with(image=window.astype(np.float16))
    return _around_the_face(face)


def _around_the_face(face: Face) -> Face:
    """Cut out a square around the face, shrinking it if the face is large."""
    right, left = face._eyes
    unit = max(1, abs(left - right) / _EYE_DISTANCE)
    nose = (right + left) / 2 + 0.4j * (left - right)
    corner = np.round(nose - unit * _SIDE * (0.5 + 0.5j))
    square = cut(face.image, white_level(face.image), corner, unit, _SIDE)
    face = face._with(image=square.astype(np.float16))
    return face._with_eyes(*(face._eyes - corner) / unit)
