"""Pairs of samples, or of sets of them, and their scores with nobody enrolled."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._parallel import parallel_map, slices
from .._validation import is_missing_sample, object_array, stack_rows
from ..detection import FaceTable
from ..photos import as_samples, distinct, exact_key
from ._base import BaseVerifier

# A block's samples are compared with all its templates, and each pair's are kept.
_BLOCK = 32


class Pairs(NamedTuple):
    """Pairs in which each distinct sample is held once.

    Parameters
    ----------
    X : ndarray of length n_samples
        The samples.
    sides : ndarray of shape (n_sides,)
        For each distinct side, an array of its positions in ``X``.
    pairs : ndarray of shape (n_pairs, 2)
        Positions in ``sides``.
    subjects : ndarray of shape (n_samples,), or None
        Who is in each sample.

    See Also
    --------
    skface.PairProtocol : Adds labels and folds.

    Examples
    --------
    >>> a, b = np.eye(2)
    >>> Pairs.from_samples([(a, b), (a, [a, b])]).pairs.tolist()
    [[0, 1], [0, 2]]
    """

    X: np.ndarray
    sides: np.ndarray
    pairs: np.ndarray
    subjects: Any = None

    @classmethod
    def from_samples(cls, pairs: Collection, names: np.ndarray | None = None) -> Self:
        """Find the distinct samples and sides.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, ...)
            Each side is a photo or an array, or a list of those.
        names : ndarray of shape (2 * n_pairs,), optional
            Who is on each side.

        Returns
        -------
        Pairs
            The pairs. Without sets, ``sides`` are in the order of ``X``.
        """
        pairs = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
        if any(not isinstance(pair, Collection) or len(pair) != 2 for pair in pairs):
            raise ValueError("pairs must have the shape (n_pairs, 2, ...).")
        sets = [_as_set(side) for pair in pairs for side in pair]
        sizes = [len(members) for members in sets]
        samples = as_samples([sample for members in sets for sample in members])
        owners = np.zeros(len(samples)) if names is None else names.repeat(sizes)
        # Rows of NaN are all equal, but they stand for different photos.
        keys = (
            i if is_missing_sample(s) else exact_key(s) for i, s in enumerate(samples)
        )
        first, positions = distinct(zip(keys, owners.tolist(), strict=True))
        sides = object_array(np.split(positions, np.cumsum(sizes)[:-1]))
        kept, numbers = distinct(side.tobytes() for side in sides)
        subjects = None if names is None else owners[first]
        return cls(samples[first], sides[kept], numbers.reshape(-1, 2), subjects)

    @property
    def firsts(self) -> np.ndarray:
        """The position in ``X`` of each side's first sample, of shape (n_pairs, 2)."""
        return np.array([side[0] for side in self.sides], int)[self.pairs]

    def link(self, same: np.ndarray) -> np.ndarray:
        """Call one person all samples that a chain of sets and genuine pairs joins.

        Parameters
        ----------
        same : ndarray of shape (n_pairs,)
            Whether each pair is of one person.

        Returns
        -------
        ndarray of shape (n_samples,)
            Names such as "person 1".
        """
        from scipy.sparse.csgraph import connected_components

        within = [(side[0], other) for side in self.sides for other in side]
        links = np.vstack([within, self.firsts[same]])
        graph = sparse.csr_array(
            (np.ones(len(links)), tuple(links.T)), 2 * self.X.shape[:1]
        )
        person = connected_components(graph, directed=False)[1]
        return np.array([f"person {number + 1}" for number in person])

    def take(self, chosen: np.ndarray) -> Self:
        """Return some of the pairs, with only the samples that they use.

        Parameters
        ----------
        chosen : ndarray
            A mask of shape (n_pairs,), or positions.

        Returns
        -------
        Pairs
            Those pairs, in their order.
        """
        sides, pairs = np.unique(self.pairs[chosen], return_inverse=True)
        used = np.unique(np.concatenate([np.empty(0, int), *self.sides[sides]]))
        return type(self)(
            self.X[used],
            object_array(np.searchsorted(used, side) for side in self.sides[sides]),
            pairs.reshape(-1, 2),
            None if self.subjects is None else self.subjects[used],
        )

    def without(self, is_missing: np.ndarray) -> tuple[Self, np.ndarray]:
        """Take samples out of their sides, and drop the pairs that lose a whole side.

        Parameters
        ----------
        is_missing : ndarray of shape (n_samples,)
            The samples to take out. ``X`` stays as it is.

        Returns
        -------
        pairs : Pairs
            The others.
        is_kept : ndarray of shape (n_pairs,)
            Which those are.
        """
        sides = object_array(side[~is_missing[side]] for side in self.sides)
        is_kept = np.array([len(side) > 0 for side in sides], bool)[self.pairs].all(
            axis=1
        )
        return self._replace(sides=sides, pairs=self.pairs[is_kept]), is_kept

    def samples(self) -> np.ndarray:
        """Spell the pairs out again.

        Returns
        -------
        ndarray of shape (n_pairs, 2, ...)
            Both samples of each pair, as :meth:`from_samples` takes them.
        """
        if all(len(side) == 1 for side in self.sides):
            return self.X[self.firsts]
        return object_array(list(self.X[side]) for side in self.sides)[self.pairs]


def _as_set(side: Any) -> list:
    """Tell a list of photos or arrays from one sample, which may be nested lists."""
    is_objects = getattr(side, "dtype", None) == np.dtype(object)
    if not (is_objects or isinstance(side, list | tuple)):
        return [side]
    if not len(side):
        raise ValueError("A side of a pair is empty.")
    is_numbers = isinstance(side[0], int | float | np.number | list | tuple)
    return [side] if is_numbers else list(side)


def as_flags(same: ArrayLike) -> np.ndarray:
    """Check the labels of pairs.

    Parameters
    ----------
    same : array-like of shape (n_pairs,)
        1 or True for one person, and 0, -1 or False for two. Both must occur.

    Returns
    -------
    ndarray of shape (n_pairs,)
        True for one person.
    """
    labels = np.asarray(same)
    if labels.ndim != 1 or not np.isin(labels, [1, 0, -1]).all():
        raise ValueError("same must be 1 or True for one person, and 0 or -1 for two.")
    flags = labels == 1
    if flags.all() or not flags.any():
        raise ValueError("There must be pairs of one person, and pairs of two.")
    return flags


def score_pairs(verifier: BaseVerifier, table: FaceTable, pairs: Pairs) -> np.ndarray:
    """Score pairs of a table's rows; minus infinity where a side has no face."""
    usable, is_kept = pairs.without(~table.is_found)
    samples = table.column("sample")
    # Pairs that share a side come together, so that a block makes its template once.
    order = np.argsort(usable.pairs[:, 0], kind="stable")
    blocks = [
        usable._replace(X=samples).take(order[part])
        for part in slices(len(order), _BLOCK)
    ]
    scores = np.full(len(is_kept), -np.inf)
    results = parallel_map(partial(_score_block, verifier), blocks)
    scores[np.flatnonzero(is_kept)[order]] = np.concatenate([[], *results])
    return scores


def _score_block(verifier: BaseVerifier, block: Pairs) -> np.ndarray:
    """Average each side's scores against the other's template, both ways round."""
    samples, scores = stack_rows(block.X), np.zeros(len(block.pairs))
    for probes, others in block.pairs.T, block.pairs.T[::-1]:
        claimed, columns = np.unique(others, return_inverse=True)
        templates = [verifier.make_template(samples[s]) for s in block.sides[claimed]]
        shown = np.unique(np.concatenate(list(block.sides[probes])))
        matrix = verifier.compare(samples[shown], np.array(templates))
        for i, (side, column) in enumerate(
            zip(block.sides[probes], columns, strict=True)
        ):
            scores[i] += matrix[np.searchsorted(shown, side), column].mean() / 2
    return scores
