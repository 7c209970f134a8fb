"""Score pairs of samples, with nobody enrolled."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from .._parallel import parallel_map, slices
from .._validation import object_array
from ..photos import Face
from ._base import BaseVerifier
from ._samples import regular

# A block's samples are compared with all its templates, and the diagonal is kept.
_BLOCK = 32


def distinct(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct samples, and where each of the given ones is among them."""
    first: dict[Hashable, int] = {}
    firsts = [first.setdefault(_key(sample), i) for i, sample in enumerate(samples)]
    rows, positions = np.unique(firsts, return_inverse=True)
    return samples[rows], positions


def _key(sample: object) -> Hashable:
    if type(sample) is not Face:
        return id(sample)
    photo = str(sample.image) if sample.is_file else id(sample.photo)
    return photo, sample.right_eye, sample.left_eye, sample.landmarks


def score_pairs(
    verifier: BaseVerifier, prepared: list[np.ndarray | None], pairs: np.ndarray
) -> np.ndarray:
    """Score (n_pairs, 2) positions in ``prepared``, where None is no face."""
    usable = np.array([sample is not None for sample in prepared])[pairs].all(axis=1)
    sides = object_array(prepared)[pairs[usable]]
    blocks = [sides[part] for part in slices(len(sides), _BLOCK)]
    scores = np.full(len(pairs), -np.inf)
    results = parallel_map(partial(_score_block, verifier), blocks)
    scores[usable] = np.concatenate([[], *results])
    return scores


def _score_block(verifier: BaseVerifier, sides: np.ndarray) -> np.ndarray:
    first, second = map(regular, sides.T)
    scores = np.zeros(len(sides))
    for probes, others in ((first, second), (second, first)):
        templates = [
            verifier.make_template(others[i : i + 1]) for i in range(len(sides))
        ]
        scores += verifier.compare(probes, np.array(templates)).diagonal() / 2
    return scores
