"""The samples that a system is fitted on, each read once."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from .._parallel import parallel_map, slices
from .._validation import object_array
from ..detection import Detector, find_face
from ..photos import Face, fingerprint

#: Decoded photos stay in memory up to this size; the rest are decoded again.
MOST_KEPT_BYTES = 2**29


@dataclass(frozen=True)
class TrainingSet:
    """Samples with a face, their labels and their fingerprints."""

    samples: np.ndarray
    labels: np.ndarray
    fingerprints: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def read(
        cls,
        samples: np.ndarray,
        labels: np.ndarray,
        detector: Detector | None,
        which: str,
    ) -> tuple[Self, np.ndarray]:
        """Find and fingerprint the faces; also return a mask of the samples kept."""
        parts = [samples[part] for part in slices(len(samples), 16)]
        task = partial(_read, detector, which, MOST_KEPT_BYTES // len(samples))
        results = parallel_map(task, parts, name="Reading photos")
        faces, prints = zip(*(pair for part in results for pair in part), strict=True)
        found = np.array(prints) != ""
        return cls(object_array(faces), labels, np.array(prints))[found], found


def _read(
    detector: Detector | None, which: str, most_bytes: int, samples: np.ndarray
) -> list[tuple[object, str]]:
    if not isinstance(samples[0], Face):
        return [(sample, fingerprint(sample)) for sample in samples]
    results: list[tuple[object, str]] = []
    for sample in samples:
        photo = sample.photo.kept()
        photo.pixels()
        face = find_face(detector, sample.replace(photo=photo), which)
        key = fingerprint(face) if face else ""
        if face and photo.n_kept_bytes > most_bytes:
            face = face.replace(photo=sample.photo)
        results.append((face, key))
    return results
