"""Which face in a photo is meant."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from .._options import option
from .._validation import check_choice, listing
from ..photos import Face, Photo, Samples, as_faces, is_same_place

# A photo's main face is this many times as wide as any other; or as central, with at
# least this share of the largest one's width. `benchmarks/gallery.py lfw` counts the
# news photos that this leaves in doubt.
_CLEARLY, _LARGE = 2, 0.7

#: For each ``which_face``, the share of the largest face's width that another needs.
RIVALS = {"main": 1 / _CLEARLY, "largest": 1, "central": 0}


class Detector(Protocol):
    """Anything with a ``detect`` method, which several threads may call at once.

    Faces with given eyes pass a detector unchanged, unless it has a true attribute
    ``finds_landmarks``. The eyes then say which of its faces is meant.

    Parameters
    ----------
    *args, **kwargs : unused
        This is a ``typing.Protocol``, which is neither called nor subclassed.

    See Also
    --------
    BaseDetector : Adds what a Pipeline step needs.

    Examples
    --------
    >>> class PassportBooth:
    ...     def detect(self, photo):
    ...         return [Face(photo, (150, 200), (250, 200))]
    """

    def detect(self, photo: Photo) -> Iterable[Face]:
        """Find the faces in a photo.

        Parameters
        ----------
        photo : Photo
            Its ``pixels()`` are decoded once for all steps.

        Returns
        -------
        iterable of Face
            The faces, largest first, with at least their eyes.
        """


def candidates(detector: Detector | None, given: Face, share: float = 0) -> list[Face]:
    """Return the faces that a sample may mean, largest first.

    Eyes or a box mean one face at most. Otherwise a detector may leave out those that
    are narrower than this share of the largest.
    """
    adds_points = getattr(detector, "finds_landmarks", False) and not given.landmarks
    if detector is None or (given.has_eyes and not adds_points):
        return [given]
    if share and not given.place and hasattr(detector, "detect_largest"):
        found = detector.detect_largest(given.photo, share)
    else:
        found = detector.detect(given.photo)
    faces = [face.replace(name=given.name) for face in found]
    if (place := given.place) is None:
        return sorted(faces, key=lambda face: -face.width)
    there = [face for face in faces if is_same_place(face.place, place)]
    there.sort(key=lambda face: abs(face.complex_eyes.mean() - place[0]))
    return there[:1] or ([given] if given.has_eyes else [])


def choose_face(faces: list[Face], which: str) -> tuple[Face, bool]:
    """Return the face that a photo means, of its :func:`candidates`.

    Also say whether the photo leaves no doubt of it.
    """
    largest = faces[0]
    rivals = [face for face in faces if face.width >= RIVALS[which] * largest.width]
    if len(rivals) == 1 or which == "largest":
        return largest, True
    image, span = largest.photo.view()
    middle = complex(*image.size) * span / 2
    offsets = [abs(face.centre - middle) for face in rivals]
    central, (nearest, second) = rivals[np.argmin(offsets)], sorted(offsets)[:2]
    stands_out = _CLEARLY * nearest < second and central.width >= _LARGE * largest.width
    return (central, True) if stands_out or which == "central" else (largest, False)


def choose_eyes(X: Samples, eyes: str | None, fallback: str) -> tuple[np.ndarray, str]:
    """Prepare faces for one source of eyes.

    Parameters
    ----------
    X : list of Face or of photos
        The samples.
    eyes : {"given", "auto", "cropped"} or None
        "given" requires eyes, and the other two forget any. None keeps what there
        is: it is "given" if all faces have eyes, and "auto" if some do.
    fallback : str
        What None is if no face has eyes.

    Returns
    -------
    faces : ndarray of shape (n_samples,)
        The samples as :class:`Face` objects.
    eyes : str
        The source.
    """
    faces = as_faces(X)
    missing = [face.name for face in faces if not (face.has_eyes or face.photo.error)]
    if eyes is None and missing:
        return faces, "auto" if len(missing) < len(faces) else fallback
    check_choice(eyes or "given", "eyes", ("given", "auto", "cropped"))
    if eyes in ("auto", "cropped"):
        return as_faces([face.without_eyes() for face in faces]), eyes
    if missing:
        raise ValueError(
            f"No eyes are given for {listing(missing)}. Put them in the protocol or "
            f"in a .pos file beside each image, or use {option('eyes', 'auto')} or "
            f"{option('eyes', 'cropped')}."
        )
    return faces, "given"
