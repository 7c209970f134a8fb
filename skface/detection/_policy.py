"""Which face in a photo is meant, and what happens if there is none."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any, Protocol

import numpy as np

from .._parallel import parallel_map
from .._validation import check_choice, listing, object_array
from ..photos import Face, Photo, Samples, as_faces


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
            Largest first, with at least their eyes.
        """


class NoFaceError(ValueError):
    """A photo has no face, and there is no way to leave it out.

    See Also
    --------
    find_faces : Tells which photos have none.

    Examples
    --------
    >>> issubclass(NoFaceError, ValueError)
    True
    """


def candidates(detector: Detector | None, face: Face) -> list[Face]:
    """Return the faces that a sample may mean.

    Parameters
    ----------
    detector : Detector or None
        With None, the sample is its own face.
    face : Face
        A photo, with or without given eyes.

    Returns
    -------
    list of Face
        At most one if its eyes or its box are given, and otherwise all that are
        found, largest first.
    """
    if _is_located(detector, face):
        return [face]
    found = list(_detect(detector, face))
    if face.has_eyes:
        right, left = face.complex_eyes
        return _nearest(found, (right + left) / 2, abs(left - right) / 2) or [face]
    if face.box:
        start, end = complex(*face.box[:2]), complex(*face.box[2:])
        return _nearest(found, (start + end) / 2, abs(end - start) / 4)
    return found


def _nearest(faces: list[Face], place: complex, reach: float = np.inf) -> list[Face]:
    """Return the face whose eyes are nearest to a place, if they are within reach."""
    distances = [abs(face.complex_eyes.mean() - place) for face in faces]
    return (
        [faces[np.argmin(distances)]] if min(distances, default=reach) < reach else []
    )


def _is_located(detector: Detector | None, face: Face) -> bool:
    adds_points = getattr(detector, "finds_landmarks", False) and not face.landmarks
    return detector is None or (face.has_eyes and not adds_points)


def _detect(detector: Detector | None, face: Face) -> Iterable[Face]:
    search = getattr(detector, "iter_faces", None) or detector.detect  # type: ignore[union-attr]
    for found in search(face.photo):
        yield found.replace(name=face.name)


def find_face(
    detector: Detector | None, face: Face, which: str = "largest"
) -> Face | None:
    """Return the one face that a sample means.

    Parameters
    ----------
    detector : Detector or None
        With None, the sample is its own face.
    face : Face
        A photo, with or without given eyes.
    which : {"largest", "central"}, default="largest"
        The face to take of several, where no eyes are given.

    Returns
    -------
    Face or None
        None if there is no face.
    """
    check_choice(which, "which_face", ("largest", "central"))
    if _is_located(detector, face):
        return face
    kept = face.replace(photo=face.photo.kept())
    if which == "largest" and not (face.has_eyes or face.box):
        found = [*islice(_detect(detector, kept), 1)]
    else:
        found = candidates(detector, kept)
    if len(found) > 1:
        image, span = kept.photo.view()
        found = _nearest(found, complex(*image.size) * span / 2)
    return found[0].replace(photo=face.photo) if found else None


def find_faces(
    detector: Detector | None,
    X: Any,
    which: str = "largest",
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Apply :func:`find_face` to every sample.

    Parameters
    ----------
    detector : Detector or None
        With None, ``X`` may hold any samples, and is returned as it is.
    X : list of Face or of photos
        The samples.
    which : {"largest", "central"}, default="largest"
        The face to take of several.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Returns
    -------
    faces : ndarray of shape (n_samples,)
        The face found, or else the sample.
    found : ndarray of shape (n_samples,)
        Whether there is a face.
    """
    if detector is None:
        return X, np.ones(len(X), bool)
    faces = as_faces(X)
    task = partial(find_face, detector, which=which)
    located = object_array(parallel_map(task, list(faces), n_jobs, "Finding faces"))
    found = located.astype(bool)
    return np.where(found, located, faces), found


def no_face_message(names: Iterable[str]) -> str:
    """Say which photos have no face.

    Parameters
    ----------
    names : iterable of str
        The photos.

    Returns
    -------
    str
        A sentence for an error or a warning.
    """
    names = list(names)
    return f"No face was found in {len(names)} of the images: {listing(names)}."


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
    missing = [face.name for face in faces if not face.has_eyes]
    if eyes is None and missing:
        return faces, "auto" if len(missing) < len(faces) else fallback
    check_choice(eyes or "given", "eyes", ("given", "auto", "cropped"))
    if eyes in ("auto", "cropped"):
        return as_faces([face.without_eyes() for face in faces]), eyes
    if missing:
        raise ValueError(
            f"No eyes are given for {listing(missing)}. Put them in the protocol or "
            "in a .pos file beside each image, or use eyes='auto' or eyes='cropped'."
        )
    return faces, "given"
