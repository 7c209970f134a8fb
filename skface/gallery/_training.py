"""Train a new gallery."""

from typing import Any

import numpy as np

from .._validation import check_labels
from ..detection import choose_eyes
from ..photos import fingerprint
from ..recipes import make_recipe
from ..verification import FaceVerifier
from ._calibration import cross_calibrate
from ._identities import clean_names
from ._photos import read_photos


def train(
    faces: np.ndarray,
    names: np.ndarray,
    eyes: str,
    far: float,
    background: tuple[Any, Any] | None,
) -> FaceVerifier:
    """Return a calibrated model with nobody enrolled."""
    n_own = len(faces)
    if background is not None:
        others, labels = _background(*background, eyes)
        faces, names = np.append(faces, others), np.append(names, labels)
    is_gallery = np.arange(len(faces)) < n_own
    # Copies, and one person under two names, would be tested against themselves.
    digests = np.array([fingerprint(face) for face in faces])
    doubles = [*names[is_gallery], *names[np.isin(digests, digests[is_gallery])]]
    keep = np.flatnonzero(is_gallery | ~np.isin(names, doubles))
    keep = np.sort(keep[np.unique(digests[keep], return_index=True)[1]])

    # The folds do without the eye refiner, which would take most of their time.
    operating_point = cross_calibrate(
        make_recipe(), faces[keep], names[keep], is_gallery[keep], far
    )
    model = make_recipe(locate_eyes=eyes == "auto")
    model.fit_background(faces[keep], names[keep])
    model.operating_point_ = operating_point
    return model


def _background(X: Any, y: Any, eyes: str) -> tuple[np.ndarray, np.ndarray]:
    """Align background faces as the gallery's are, leaving out any with no face."""
    faces, _ = choose_eyes(X, "cropped" if eyes == "cropped" else None, "auto")
    rows, labels = check_labels(y, len(faces))
    names = clean_names(labels)
    faces, found = read_photos(faces[rows], eyes == "cropped")
    return faces[found], names[found]
