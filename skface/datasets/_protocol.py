"""Which images train, which set the threshold, and which are reported."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._validation import check_choice, labels_or_none, object_array
from ..detection import read_faces
from ..photos import FingerprintIndex, sample_names
from ._columns import as_attributes, as_samples, as_subjects

if TYPE_CHECKING:
    from sklearn.model_selection import PredefinedSplit

SPLITS = ("train", "evaluation", "test")

Split = tuple[np.ndarray, np.ndarray]


class Protocol:
    """Samples assigned to the train, evaluation and test splits.

    People with a ``train`` sample are the clients. The others are impostors, and
    are labelled ``None`` in ``y``.

    Parameters
    ----------
    X : faces, paths, or any array with one entry per sample
        The samples.
    subjects : array of shape (n_samples,)
        Who is in each sample. They become strings, with one encoding of accents and
        no invisible characters. Two that differ only in letter case are an error.
    splits : array of shape (n_samples,)
        Each is "train", "evaluation" or "test".
    attributes : dict of str to array of shape (n_samples,), or DataFrame, optional
        More about each sample, such as the sex or the camera, to report errors by.

    Attributes
    ----------
    X, subjects, splits : ndarray of length n_samples
        As given.
    y : ndarray of shape (n_samples,)
        The subjects, with None for impostors.
    attributes : dict of str to ndarray of str, of shape (n_samples,)
        The extra columns, as text. A missing value is empty.
    duplicates : tuple of str
        The samples that :func:`~skface.datasets.make_protocol` left out as copies.

    See Also
    --------
    skface.datasets.make_protocol : Splits labelled samples at random.
    skface.datasets.load_protocol : Reads the splits from a file.

    Examples
    --------
    >>> splits = ["train", "evaluation", "test", "evaluation", "test"]
    >>> Protocol(np.eye(5), ["ada", "ada", "ada", "bob", "cy"], splits).test[1]
    array(['ada', None], dtype=object)
    """

    def __init__(
        self,
        X: Collection,
        subjects: Collection,
        splits: ArrayLike,
        attributes: Mapping[str, Collection] | None = None,
    ) -> None:
        self.X = as_samples(X)
        self.subjects = as_subjects(subjects)
        self.splits = np.asarray(splits, dtype=str)
        self.attributes = as_attributes(attributes)
        check_consistent_length(
            self.X, self.subjects, self.splits, *self.attributes.values()
        )
        for split in np.unique(self.splits).tolist():
            check_choice(split, "A split", SPLITS)
        is_client = np.isin(self.subjects, self.subjects[self.splits == "train"])
        self.y = labels_or_none(self.subjects, is_client)
        self.duplicates: tuple[str, ...] = ()
        self._check_trials(is_client)
        self._check_no_leak()

    def __repr__(self) -> str:
        sizes = ", ".join(f"{split}={np.sum(self.splits == split)}" for split in SPLITS)
        return f"Protocol(clients={len(set(self.train[1]))}, {sizes})"

    @property
    def train(self) -> Split:
        """The ``(X, y)`` to fit the background and enrol the clients."""
        return self._select("train")

    @property
    def evaluation(self) -> Split:
        """The ``(X, y)`` to choose settings and the threshold."""
        return self._select("evaluation")

    @property
    def test(self) -> Split:
        """The ``(X, y)`` for reporting only."""
        return self._select("test")

    @property
    def development(self) -> Split:
        """The ``(X, y)`` of train and evaluation, for a search with :attr:`cv`."""
        return self._select("train", "evaluation")

    @property
    def cv(self) -> "PredefinedSplit":
        """The one fold that splits :attr:`development` into train and evaluation."""
        from sklearn.model_selection import PredefinedSplit

        splits = self.splits[self.splits != "test"]
        return PredefinedSplit(np.where(splits == "train", -1, 0))

    def with_samples(self, X: Collection) -> "Protocol":
        """Return the same splits over other samples, such as each face's embedding.

        Parameters
        ----------
        X : array-like of length n_samples
            The new samples, in the order of the old.

        Returns
        -------
        Protocol
            A new protocol.
        """
        return Protocol(X, self.subjects, self.splits, self.attributes)

    def _select(self, *splits: str) -> Split:
        rows = np.isin(self.splits, splits)
        return self.X[rows], self.y[rows]

    def _check_trials(self, is_client: np.ndarray) -> None:
        if not is_client.any():
            raise ValueError("The train split is empty, so there is no client.")
        n_clients = len(set(self.subjects[is_client]))
        for split in SPLITS[1:]:
            clients = is_client[self.splits == split]
            if not clients.any():
                raise ValueError(f"The {split} split has no genuine trial: no client.")
            if clients.all() and n_clients < 2:
                raise ValueError(f"The {split} split has no impostor or second client.")

    def _check_no_leak(self) -> None:
        first = first_copies(self.X)
        if (leaked := np.flatnonzero(self.splits[first] != self.splits)).size:
            rows = [first[leaked[0]], leaked[0]]
            names, splits = sample_names(self.X)[rows], self.splits[rows]
            raise ValueError(
                f"The same image is in two splits: {names[0]} in {splits[0]} "
                f"and {names[1]} in {splits[1]}."
            )


def first_copies(samples: np.ndarray) -> np.ndarray:
    """Return, for each sample, the position of the first that is the same image."""
    seen: FingerprintIndex[int] = FingerprintIndex()
    table = read_faces(object_array(samples), keys=True).require()
    keys = enumerate(table.column("key"))
    return np.array([seen.add(key, row) for row, key in keys], dtype=int)
