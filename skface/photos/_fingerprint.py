"""Tell that two samples are the same face in the same picture."""

import math
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._parallel import parallel_map, slices
from ._face import Face
from ._photo import digest_numbers

Value = TypeVar("Value")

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
        A hash of the pixels or values. For a face with eyes, "@" follows, with the
        x and y of their middle and their distance.
    """
    if not isinstance(sample, Face):
        return digest_numbers(sample)
    if not sample.has_eyes:
        return sample.photo.digest()
    right, left = sample.complex_eyes
    middle = (right + left) / 2
    place = f"{middle.real:.0f},{middle.imag:.0f},{math.ceil(abs(left - right))}"
    return f"{sample.photo.digest()}@{place}"


def fingerprints(samples: Sequence[Face | ArrayLike] | np.ndarray) -> list[str]:
    """Apply :func:`fingerprint` to many samples, on all cores.

    Parameters
    ----------
    samples : sequence of Face or of array-like
        A photo remembers its digest, so it is decoded for this only once.

    Returns
    -------
    list of str
        One for each.
    """
    parts = [samples[part] for part in slices(len(samples), 64)]
    results = parallel_map(_each, parts, name="Reading photos")
    return [key for keys in results for key in keys]


def _each(samples: Iterable[Face | ArrayLike]) -> list[str]:
    return list(map(fingerprint, samples))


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
            ``value`` itself if the face is new.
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
            None if the face is new.
        """
        digest, _, place = key.partition("@")
        entries = self._entries.get(digest, [])
        return next((value for other, value in entries if _near(place, other)), None)


def _near(first: str, second: str) -> bool:
    if not (first and second):
        return True
    (*a, a_size), (*b, b_size) = (map(float, p.split(",")) for p in (first, second))
    return math.dist(a, b) < _SAME_PLACE * max(a_size, b_size)
