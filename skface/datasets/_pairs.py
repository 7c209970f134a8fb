"""Pairs of images, each of one person or of two, in folds."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._names import clean_names
from .._validation import as_labels, check_choice
from ..photos import as_samples, distinct
from ..verification import Pairs, as_flags
from ._columns import as_attributes

if TYPE_CHECKING:
    from sklearn.model_selection import PredefinedSplit

# Every two of five blocks of people make a fold, so there are ten.
_N_BLOCKS, _N_FOLDS = 5, 10


class PairProtocol:
    """Pairs of images to be judged as one person or two, in folds.

    Parameters
    ----------
    pairs : array of shape (n_pairs, 2, ...), or list of (photo, photo)
        Faces or photos; or numbers, such as the ``pairs`` of scikit-learn's
        ``fetch_lfw_pairs``, or embeddings. Either side of a pair may be a list of
        several, such as the frames of a video.
    same : array-like of shape (n_pairs,)
        1 or True where both show one person; 0, -1 or False where they do not.
    folds : array-like of shape (n_pairs,), optional
        Each pair's fold. By default there are ten: LFW's if ``same`` is in its
        order, and otherwise ones that each leave out most of the people.
    subjects : array-like of shape (n_pairs, 2), optional
        Who is in each image. Without it, only pairs marked as the same tell which
        images show one person, and training may see more of a test fold's people.
    attributes : dict of str to array-like of shape (n_pairs,), optional
        More about each pair, to report errors by.
    which_face : {"main", "largest", "central"}, optional
        The face that is meant in a photo of several; by default, the model's choice.

    Attributes
    ----------
    X : ndarray of length n_images
        Each distinct image once.
    pairs : int ndarray of shape (n_pairs, 2)
        Positions in ``sides``, which are those in ``X`` unless there are sets.
    sides : ndarray of shape (n_sides,)
        For each distinct side of a pair, an array of its positions in ``X``.
    same : bool ndarray of shape (n_pairs,)
        Whether each pair is of one person.
    folds : int ndarray of shape (n_pairs,)
        Numbered from 0, in the order of their labels.
    subjects : ndarray of str, of shape (n_images,)
        Who is in each of ``X``.
    attributes : dict of str to ndarray of str, of shape (n_pairs,)
        Those given, and ``fold``, counted from 1.

    See Also
    --------
    load_pairs : Read LFW's ``pairs.txt`` or a CSV.
    skface.evaluate : Measure a model's accuracy on the pairs.

    Examples
    --------
    >>> a, b, c = [1.0, 0.0], [0.9, 0.1], [0.0, 1.0]
    >>> PairProtocol([(a, b), (a, c)] * 2, [1, 0, 1, 0], folds=[1, 1, 2, 2])
    PairProtocol(pairs=4, images=3, people=2, folds=2)
    """

    def __init__(
        self,
        pairs: Collection,
        same: ArrayLike,
        folds: ArrayLike | None = None,
        subjects: ArrayLike | None = None,
        attributes: Mapping[str, Collection] | None = None,
        *,
        which_face: str | None = None,
    ) -> None:
        check_choice(which_face, "which_face", (None, "main", "largest", "central"))
        self.which_face = which_face
        self.attributes = as_attributes(attributes)
        check_consistent_length(pairs, same, folds, subjects, *self.attributes.values())
        self.same = as_flags(same)
        names = None if subjects is None else _as_names(subjects, self.same)
        self.X, self.sides, self.pairs, owners = Pairs.from_samples(pairs, names)
        self.subjects = self.indexed.link(self.same) if owners is None else owners
        self.folds = _number_folds(self._make_folds() if folds is None else folds)
        self.attributes["fold"] = (self.folds + 1).astype(str)
        if self.n_folds < 2:
            raise ValueError(
                "There must be two folds or more, since each takes its threshold from "
                "the others."
            )

    def __repr__(self) -> str:
        return (
            f"PairProtocol(pairs={len(self.pairs)}, images={len(self.X)}, "
            f"people={len(set(self.subjects))}, folds={self.n_folds})"
        )

    @property
    def n_folds(self) -> int:
        """The number of folds."""
        return int(self.folds.max()) + 1

    @property
    def indexed(self) -> Pairs:
        """The samples, the sides and the pairs, as one record."""
        return Pairs(self.X, self.sides, self.pairs, getattr(self, "subjects", None))

    @property
    def development(self) -> tuple[np.ndarray, np.ndarray]:
        """The ``(pairs, same)`` to fit a search of a :class:`PairClassifier` on."""
        return self.indexed.samples(), self.same

    @property
    def cv(self) -> PredefinedSplit:
        """For each fold, the pairs that have none of its people, and its own pairs."""
        from .._folds import ProtocolSplit

        _, people = np.unique(self.subjects[self.indexed.firsts], return_inverse=True)
        return ProtocolSplit(self.folds, people.reshape(-1, 2))

    def select(self, folds: Iterable[int]) -> Self:
        """Return the protocol of some folds, such as those to choose settings on.

        Parameters
        ----------
        folds : iterable of int
            Numbered from 0.

        Returns
        -------
        PairProtocol
            The pairs of those folds. The folds are numbered anew, and the attribute
            ``fold`` is as it was.
        """
        for fold in (folds := list(folds)):
            check_choice(fold, "A fold", range(self.n_folds))
        chosen, protocol = np.isin(self.folds, folds), copy.copy(self)
        protocol.X, protocol.sides, protocol.pairs, protocol.subjects = (
            self.indexed.take(chosen)
        )
        protocol.same = self.same[chosen]
        protocol.folds = np.unique(self.folds[chosen], return_inverse=True)[1]
        protocol.attributes = {k: cells[chosen] for k, cells in self.attributes.items()}
        return protocol

    def with_samples(self, X: Collection) -> Self:
        """Return the same pairs over other samples, such as each face's embedding.

        Parameters
        ----------
        X : array-like of length n_images
            The new samples, in the order of the old.

        Returns
        -------
        PairProtocol
            A new protocol.
        """
        check_consistent_length(X, self.X)
        protocol = copy.copy(self)
        protocol.X = as_samples(X)
        return protocol

    def _make_folds(self) -> np.ndarray:
        n_pairs = len(self.same)
        run = n_pairs // (2 * _N_FOLDS)
        lfw_order = np.tile(np.repeat([True, False], run), _N_FOLDS)
        if np.array_equal(self.same, lfw_order):
            return np.arange(n_pairs) // (2 * run)
        # However densely people are paired, a fold then holds only two fifths of them.
        block = distinct(self.subjects)[1] % _N_BLOCKS
        first, second = block[self.indexed.firsts].T
        for number in range(_N_BLOCKS):
            inside = np.flatnonzero((first == number) & (second == number))
            steps = 1 + np.arange(len(inside)) % (_N_BLOCKS - 1)
            second[inside] = (number + steps) % _N_BLOCKS
        return np.minimum(first, second) * _N_BLOCKS + np.maximum(first, second)


def _as_names(subjects: ArrayLike, same: np.ndarray) -> np.ndarray:
    labels = as_labels(np.asarray(subjects, dtype=object).ravel())
    if len(labels) != 2 * len(same) or any(label is None for label in labels):
        raise ValueError("subjects must name both people of every pair.")
    names = clean_names(labels)
    first, second = names.reshape(-1, 2).T
    if (wrong := np.flatnonzero((first == second) != same)).size:
        i = wrong[0]
        raise ValueError(
            f"Pair {i + 1} is of {first[i]} and {second[i]}, but is marked as "
            f"{'one person' if same[i] else 'two people'}."
        )
    return names


def _number_folds(folds: ArrayLike) -> np.ndarray:
    labels = as_labels(folds)
    if any(label is None for label in labels):
        raise ValueError("Every pair needs a fold; one is missing.")
    # Padded, so that "10" comes after "9".
    texts = np.array([str(label) for label in labels])
    padded = np.strings.rjust(texts, np.strings.str_len(texts).max())
    return np.unique(padded, return_inverse=True)[1]
