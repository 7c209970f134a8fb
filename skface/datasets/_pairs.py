"""Pairs of images, each of one person or of two, in folds."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import check_consistent_length

from .._names import clean_names
from .._validation import as_labels, check_choice
from ..photos import distinct, exact_key
from ._columns import as_attributes, as_samples

# Every two of five blocks of people make a fold, so there are ten.
_N_BLOCKS, _N_FOLDS = 5, 10


class PairProtocol:
    """Pairs of images to be judged as one person or two, in folds.

    Parameters
    ----------
    pairs : array of shape (n_pairs, 2, ...), or list of (photo, photo)
        Faces or photos; or numbers, such as the ``pairs`` of scikit-learn's
        ``fetch_lfw_pairs``, or embeddings.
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
        Positions in ``X``.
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
        self.same = _as_flags(same)
        samples = _as_samples(pairs)
        names = None if subjects is None else _as_names(subjects, self.same)
        keys = map(exact_key, samples)
        first, positions = distinct(
            keys if names is None else zip(keys, names, strict=True)
        )
        self.X, self.pairs = samples[first], positions.reshape(-1, 2)
        self.subjects = self._linked_people() if names is None else names[first]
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

    def _linked_people(self) -> np.ndarray:
        """Call one person all images that a chain of same-person pairs joins."""
        links = np.ones(self.same.sum()), tuple(self.pairs[self.same].T)
        graph = sparse.csr_array(links, shape=(len(self.X), len(self.X)))
        person = connected_components(graph, directed=False)[1]
        return np.array([f"person {number + 1}" for number in person])

    def _make_folds(self) -> np.ndarray:
        n_pairs = len(self.same)
        run = n_pairs // (2 * _N_FOLDS)
        lfw_order = np.tile(np.repeat([True, False], run), _N_FOLDS)
        if np.array_equal(self.same, lfw_order):
            return np.arange(n_pairs) // (2 * run)
        # However densely people are paired, a fold then holds only two fifths of them.
        block = distinct(self.subjects)[1] % _N_BLOCKS
        first, second = block[self.pairs].T
        for number in range(_N_BLOCKS):
            inside = np.flatnonzero((first == number) & (second == number))
            steps = 1 + np.arange(len(inside)) % (_N_BLOCKS - 1)
            second[inside] = (number + steps) % _N_BLOCKS
        return np.minimum(first, second) * _N_BLOCKS + np.maximum(first, second)


def _as_flags(same: ArrayLike) -> np.ndarray:
    labels = np.asarray(same)
    if labels.ndim != 1 or not np.isin(labels, [1, 0, -1]).all():
        raise ValueError("same must be 1 or True for one person, and 0 or -1 for two.")
    flags = labels == 1
    if flags.all() or not flags.any():
        raise ValueError("There must be pairs of one person, and pairs of two.")
    return flags


def _as_samples(pairs: Collection) -> np.ndarray:
    """Return the pairs' images in turn, two for each pair."""
    pairs = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
    if any(not isinstance(pair, Collection) or len(pair) != 2 for pair in pairs):
        raise ValueError("pairs must have the shape (n_pairs, 2, ...).")
    return as_samples([sample for pair in pairs for sample in pair])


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
