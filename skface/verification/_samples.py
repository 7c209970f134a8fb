"""What FaceVerifier needs to know about its samples."""

import hashlib
from typing import Any

import numpy as np

from .._validation import group_rows
from ..preprocessing import Face
from ..preprocessing._image import to_grey, white_level


def sample_names(samples: np.ndarray) -> np.ndarray:
    """Return what to call each sample in a message."""
    return np.array([getattr(s, "name", f"sample {i}") for i, s in enumerate(samples)])


def fingerprint(sample: Any) -> str:
    """Digest a sample. For a picture, its name, eyes and type do not matter."""
    if isinstance(sample, Face):
        pixels = sample.pixels()
        step = max(1, min(pixels.shape[:2]) // 256)
        sample = np.rint(255 * to_grey(pixels[::step, ::step], white_level(pixels)))
    return hashlib.sha256(np.ascontiguousarray(sample, np.float32).data).hexdigest()[
        :24
    ]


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
