"""What FaceVerifier needs to know about its samples."""

import hashlib
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from .._validation import group_rows, object_array
from ..preprocessing import Face
from ..preprocessing._image import to_grey, white_level

_MOST_DECODED_BYTES = 2**25


def sample_names(samples: np.ndarray) -> np.ndarray:
    """Return what to call each sample in a message."""
    return np.array([getattr(s, "name", f"sample {i}") for i, s in enumerate(samples)])


def fingerprint(sample: Any) -> str:
    """Digest a sample. For a picture, its name, eyes and type do not matter."""
    if isinstance(sample, Face):
        if sample._fingerprint:
            return sample._fingerprint
        pixels = sample.pixels()
        step = max(1, min(pixels.shape[:2]) // 256)
        sample = np.rint(255 * to_grey(pixels[::step, ::step], white_level(pixels)))
    return hashlib.sha256(np.ascontiguousarray(sample, np.float32).data).hexdigest()[
        :24
    ]


def decoded_runs(samples: Any) -> Iterator[np.ndarray]:
    """Yield runs of samples that fit in memory, each file decoded for all steps."""
    if not isinstance(samples[0], Face):
        yield samples
        return
    run, n_bytes = [], 0
    for _, group in groupby(samples, lambda face: id(face.image)):
        faces = list(group)
        if faces[0].is_file:
            pixels = faces[0].pixels()
            faces = [face._with(_pixels=pixels) for face in faces]
            n_bytes += pixels.nbytes
        run += faces
        if n_bytes > _MOST_DECODED_BYTES:
            yield object_array(run)
            run, n_bytes = [], 0
    if run:
        yield object_array(run)


def spread_over_people(labels: np.ndarray, most: int) -> np.ndarray:
    """Pick at most ``most`` rows, keeping at least three of a person together."""
    groups = group_rows(labels)[1]
    share = max(3, most // len(groups))
    # A fixed shuffle, since sorted labels may follow a site or a date.
    order = np.random.default_rng(0).permutation(len(groups))
    first, rest = (
        [groups[i][part] for i in order] for part in (slice(share), slice(share, None))
    )
    return np.sort(np.concatenate(first + rest)[:most])
