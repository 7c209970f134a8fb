"""Score pairs of samples, with nobody enrolled."""

from functools import partial

import numpy as np

from .._parallel import parallel_map, slices
from .._validation import stack_rows
from ..detection import FaceTable
from ._base import BaseVerifier

# A block's samples are compared with all its templates, and the diagonal is kept.
_BLOCK = 32


def score_pairs(
    verifier: BaseVerifier, table: FaceTable, pairs: np.ndarray
) -> np.ndarray:
    """Score (n_pairs, 2) rows of a table; minus infinity where one has no face."""
    usable = table.is_found[pairs].all(axis=1)
    sides = table.column("sample")[pairs[usable]]
    blocks = [sides[part] for part in slices(len(sides), _BLOCK)]
    scores = np.full(len(pairs), -np.inf)
    results = parallel_map(partial(_score_block, verifier), blocks)
    scores[usable] = np.concatenate([[], *results])
    return scores


def _score_block(verifier: BaseVerifier, sides: np.ndarray) -> np.ndarray:
    first, second = map(stack_rows, sides.T)
    scores = np.zeros(len(sides))
    for probes, others in ((first, second), (second, first)):
        templates = [
            verifier.make_template(others[i : i + 1]) for i in range(len(sides))
        ]
        scores += verifier.compare(probes, np.array(templates)).diagonal() / 2
    return scores
