"""Which images train, which set the threshold, and which are reported."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._validation import check_choice, labels_or_none, listing, object_array
from ..detection import read_faces
from ..photos import FingerprintIndex, as_samples, sample_names
from ._columns import as_attributes, as_subjects

if TYPE_CHECKING:
    from sklearn.model_selection import PredefinedSplit

TRIED = "evaluation", "test"
CLIENT_SPLITS = "train", *TRIED
SPLITS = *CLIENT_SPLITS, "background"

Split = tuple[np.ndarray, np.ndarray]


class Protocol:
    """Samples assigned to the train, evaluation and test splits.

    People with a ``train`` sample are the clients. The others are impostors, and
    are labelled ``None`` in ``y``. There may also be a ``background`` split, of people
    who are neither enrolled nor tried. A system is then trained on that alone, and
    ``train`` only enrols the clients.

    Parameters
    ----------
    X : faces, paths, or any array with one entry per sample
        The samples.
    subjects : array of shape (n_samples,)
        Who is in each sample. They become strings, with one encoding of accents and
        no invisible characters. Two that differ only in letter case are an error.
    splits : array of shape (n_samples,)
        Each is "train", "evaluation", "test" or "background".
    attributes : dict of str to array of shape (n_samples,), or DataFrame, optional
        More about each sample, such as the sex or the camera, to report errors by.
    clients : dict of str to list, optional
        Who is enrolled for "evaluation" and for "test". Each probe then claims every
        client of its split, as in Bob. By default both splits have all the clients,
        unless there is a background and no client has probes in both; each then has
        those who have probes in it.

    Attributes
    ----------
    X, subjects, splits : ndarray of length n_samples
        As given.
    y : ndarray of shape (n_samples,)
        The subjects, with None for impostors.
    attributes : dict of str to ndarray of str, of shape (n_samples,)
        The extra columns, as text. A missing value is empty.
    clients : dict of str to ndarray
        The sorted clients of "evaluation" and of "test".
    every_claim : bool
        Whether clients claim each other even where there are impostors.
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
        *,
        clients: Mapping[str, Collection] | None = None,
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
        self.every_claim = clients is not None
        self.clients = {
            split: np.unique(as_subjects(names))
            for split, names in (clients or self._default_clients(is_client)).items()
        }
        for split in TRIED:
            is_client &= (self.splits != split) | np.isin(
                self.subjects, self.clients[split]
            )
        self.y = labels_or_none(
            self.subjects, is_client | (self.splits == "background")
        )
        self.duplicates: tuple[str, ...] = ()
        self._check_trials(is_client)
        self._check_no_leak()

    def __repr__(self) -> str:
        sizes = ", ".join(f"{s}={n}" for s in SPLITS if (n := np.sum(self.splits == s)))
        return f"Protocol(clients={len(set(self.train[1]))}, {sizes})"

    @property
    def train(self) -> Split:
        """The ``(X, y)`` to fit the background and enrol the clients."""
        return self._select("train")

    @property
    def background(self) -> Split:
        """The ``(X, y)`` of the people who are only trained on; it may be empty."""
        return self._select("background")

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
        """The ``(X, y)`` of all but the test split, for a search with :attr:`cv`.

        Such a search can only call ``fit``, so it enrols a background's people too.
        :func:`skface.experiments.search` does not.
        """
        return self.X[self.is_development], self.y[self.is_development]

    @property
    def is_development(self) -> np.ndarray:
        """A mask of :attr:`development`. It leaves out clients of the test alone."""
        is_later = ~np.isin(self.subjects, self.clients["evaluation"])
        return (self.splits != "test") & ~(is_later & (self.splits == "train"))

    @property
    def cv(self) -> PredefinedSplit:
        """The one fold that splits :attr:`development` into train and evaluation."""
        from .._folds import ProtocolSplit

        splits = self.splits[self.is_development]
        return ProtocolSplit(np.where(splits == "evaluation", 0, -1))

    def with_samples(self, X: Collection) -> Protocol:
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
        clients = self.clients if self.every_claim else None
        return Protocol(X, self.subjects, self.splits, self.attributes, clients=clients)

    def _default_clients(self, is_client: np.ndarray) -> dict[str, Collection]:
        tried = {s: set(self.subjects[is_client & (self.splits == s)]) for s in TRIED}
        if "background" in self.splits and set.isdisjoint(*tried.values()):
            return {split: sorted(names) for split, names in tried.items()}
        return dict.fromkeys(TRIED, self.subjects[is_client])

    def _select(self, *splits: str) -> Split:
        rows = np.isin(self.splits, splits)
        return self.X[rows], self.y[rows]

    def _check_trials(self, is_client: np.ndarray) -> None:
        if not is_client.any():
            raise ValueError("The train split is empty, so there is no client.")
        is_background = self.splits == "background"
        others = self.subjects[~is_background]
        if (both := np.intersect1d(self.subjects[is_background], others)).size:
            raise ValueError(
                f"These people are in the background and in another split: "
                f"{listing(both)}."
            )
        for split in TRIED:
            clients = is_client[self.splits == split]
            if not clients.any():
                raise ValueError(f"The {split} split has no genuine trial: no client.")
            if clients.all() and len(self.clients[split]) < 2:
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
    return np.array(
        [seen.add(key, row) if key else row for row, key in keys], dtype=int
    )
