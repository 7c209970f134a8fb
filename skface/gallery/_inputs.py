"""Check what is given to a gallery."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._names import clean_names
from .._validation import check_bags, check_labels, object_array
from ..detection import choose_eyes
from ..photos import Samples, as_faces
from ..verification import FaceVerifier


def as_samples(model: FaceVerifier, X: Any) -> np.ndarray:
    """Return faces, or the user's own features if the model has none."""
    if model.features is not None:
        return as_faces(X)
    rows = X if isinstance(X, list) else np.asarray(X)
    if len(rows):
        # All at once, so that an error names the right sample. The check writes to
        # its estimator, and threads share this one.
        check_bags(copy.copy(model), rows, reset=True)
    return object_array(map(np.asarray, rows))


def named_samples(
    model: FaceVerifier, X: Samples, y: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples that have a name, and their clean names."""
    samples = as_samples(model, X)
    rows, labels = check_labels(y, len(samples))
    return samples[rows], clean_names(labels)


def with_eyes(
    model: FaceVerifier, samples: np.ndarray, eyes: str, asked: str | None = None
) -> np.ndarray:
    """Suit samples to a gallery's ``eyes``. Given ones stay, unless "auto" is asked."""
    if model.features is None or (eyes == "auto" and asked is None):
        return samples
    return choose_eyes(samples, eyes, eyes)[0]
