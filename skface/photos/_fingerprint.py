"""Tell that two samples are the same face in the same picture."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._face import Face
from ._photo import digest_numbers

Value = TypeVar("Value")
Place = tuple[complex, float]

# Two people's eyes are never this close, in eye distances; two detectors' always are.
_SAME_PLACE = 0.75


def fingerprint(sample: Face | ArrayLike) -> str:
    """Digest a sample, for a :class:`FingerprintIndex`.

    Parameters
    ----------
    sample : Face or array-like
        A face's name, file format and pixel type do not matter.

    Returns
    -------
    str
        A hash of the pixels or values. For a face with eyes or a box, "@" follows,
        with its :attr:`Face.place`.
    """
    if not isinstance(sample, Face):
        return digest_numbers(sample)
    if sample.place is None:
        return sample.photo.digest()
    middle, distance = sample.place
    place = f"{middle.real:.0f},{middle.imag:.0f},{math.ceil(distance)}"
    return f"{sample.photo.digest()}@{place}"


def is_same_place(first: Place | None, second: Place | None) -> bool:
    """Say whether two places in one photo are one face's.

    Parameters
    ----------
    first, second : (complex, float) or None
        Each is a :attr:`Face.place`. None stands for any face in the photo.

    Returns
    -------
    bool
        True for one face, however exactly each place was located.
    """
    if first is None or second is None:
        return True
    return abs(first[0] - second[0]) < _SAME_PLACE * max(first[1], second[1])


def exact_key(sample: Face | ArrayLike) -> Hashable:
    """Return a key under which what is computed from a sample may be reused.

    Parameters
    ----------
    sample : Face or array-like
        No file is decoded.

    Returns
    -------
    hashable
        The key. It is equal only for samples that agree in everything but their names.
    """
    if not isinstance(sample, Face):
        return digest_numbers(sample)
    return tuple(
        (vars(sample) | {"photo": sample.photo.checksum(), "name": ""}).values()
    )


def distinct(keys: Iterable[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """Find the repeats among some keys.

    Parameters
    ----------
    keys : iterable of hashable
        Such as each sample's :func:`exact_key`.

    Returns
    -------
    firsts : ndarray of shape (n_distinct,)
        Where each distinct key first comes.
    positions : ndarray of shape (n_keys,)
        Where each key is among those.
    """
    first: dict[Hashable, int] = {}
    firsts = [first.setdefault(key, i) for i, key in enumerate(keys)]
    return np.unique(firsts, return_inverse=True)


class FingerprintIndex(Generic[Value]):
    """Look up what is known of a face, however exactly it was located.

    Two fingerprints match if their pixels are the same, unless they give different
    places. So two people in one photo are two faces.

    Parameters
    ----------
    items : iterable of (fingerprint, value), optional
        The first entries.

    See Also
    --------
    fingerprint : Make the keys.

    Examples
    --------
    >>> index = FingerprintIndex([("3f@50,60,30", "ada")])
    >>> index.find("3f@52,59,31"), index.find("3f@150,60,30"), index.find("3f")
    ('ada', None, 'ada')
    """

    def __init__(self, items: Iterable[tuple[str, Value]] = ()) -> None:
        self._entries: dict[str, list[tuple[str, Value]]] = {}
        for key, value in items:
            self.add(key, value)

    def add(self, key: str, value: Value) -> Value:
        """Add an entry, and return the value of the first that matches it.

        Parameters
        ----------
        key : str
            A :func:`fingerprint`.
        value : object
            Anything but None.

        Returns
        -------
        object
            That entry's value, or ``value`` itself if the face is new.
        """
        earlier = self.find(key)
        digest, _, place = key.partition("@")
        self._entries.setdefault(digest, []).append((place, value))
        return value if earlier is None else earlier

    def find(self, key: str) -> Value | None:
        """Return the value of the first entry that matches.

        Parameters
        ----------
        key : str
            A :func:`fingerprint`.

        Returns
        -------
        object or None
            That entry's value, or None if the face is new.
        """
        digest, _, place = key.partition("@")
        for other, value in self._entries.get(digest, []):
            if is_same_place(_parse(place), _parse(other)):
                return value
        return None


def _parse(place: str) -> Place | None:
    if not place:
        return None
    x, y, distance = map(float, place.split(","))
    return complex(x, y), distance
