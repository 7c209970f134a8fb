"""Keep one person under one name. Two names would each count against the other."""

from collections import Counter
from typing import Any

import numpy as np

from .._names import check_spelling, clean_name
from ..photos import FingerprintIndex, fingerprint
from ..verification import FaceVerifier, TooFewPeopleError


def clean_names(labels: Any) -> np.ndarray:
    """Return labels as tidy, non-empty strings."""
    names = [clean_name(str(label)) for label in labels]
    if not all(names):
        raise ValueError("A person's name must not be empty.")
    return np.array(names)


def check_names(
    faces: np.ndarray, names: np.ndarray, model: FaceVerifier | None
) -> None:
    """Refuse names that differ only in letter case, and one photo under two names."""
    enrolled = {} if model is None else model.client_images_
    spellings = {name.casefold(): name for name in enrolled}
    owners = FingerprintIndex(
        (k, name) for name, keys in enrolled.items() for k in keys
    )
    for face, name in zip(faces, names.tolist(), strict=True):
        check_spelling(name, spellings)
        if (owner := owners.add(fingerprint(face), name)) != name:
            raise ValueError(
                f"{face.name} is given as {name!r}, but the same photo is {owner!r}."
            )


def lookalikes(
    faces: np.ndarray, names: np.ndarray, model: FaceVerifier
) -> dict[str, str]:
    """Return the people whose photos are mostly identified as another client."""
    try:
        votes = Counter(zip(names.tolist(), model.identify(faces), strict=True))
    except TooFewPeopleError:
        return {}
    totals = Counter(names.tolist())
    return {
        name: other
        for (name, other), n in votes.items()
        if other not in (None, name) and 2 * n > totals[name]
    }
