"""Cross-validation with people who were never trained on."""

from collections.abc import Collection, Iterator
from typing import ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator, PredefinedSplit
from sklearn.utils import check_consistent_length, check_random_state

from ._validation import as_labels, check_count, check_labels, group_rows


class ProtocolSplit(PredefinedSplit):
    """A protocol's own folds, which refuse data of another length.

    They are row numbers, so on other data they would pick wrong rows, such as the test
    split's. With ``people``, of shape (n_samples, n_people_each), no fold trains on a
    row that has somebody whom it tests.
    """

    def __init__(self, test_fold: np.ndarray, people: np.ndarray | None = None) -> None:
        super().__init__(test_fold)
        self.people = people

    def __repr__(self) -> str:
        return f"{type(self).__name__}(n_splits={self.get_n_splits()})"

    def split(
        self, X: Collection | None = None, y: None = None, groups: None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if X is not None and len(X) != len(self.test_fold):
            raise ValueError(
                f"protocol.cv is for the {len(self.test_fold):,} samples of "
                f"protocol.development, but X has {len(X):,}. Call "
                "fit(*protocol.development)."
            )
        for train, test in super().split():
            if self.people is not None:
                is_tested = np.isin(self.people[train], self.people[test]).any(axis=1)
                train = train[~is_tested]
            yield train, test


class OpenSetKFold(BaseCrossValidator):
    """Folds whose test rows hold clients' other images, and strangers.

    The people are dealt into ``n_splits`` groups. In each fold, one group are the
    strangers: all their samples are tested, and none is trained on. Everybody else
    is a client, and about one in ``n_splits`` of their samples is tested. A client
    always keeps a sample to train on.

    ``y`` needs no ``None``. A row that has it is never trained on, and is tested
    in one fold.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds; at least 2, and at most the number of people.
    shuffle : bool, default=False
        Whether to shuffle the people, and each one's samples. Otherwise neighbouring
        samples, such as the frames of a video, tend to stay in one fold.
    random_state : int or RandomState, optional
        Seeds the shuffle.

    See Also
    --------
    OpenSetClassifier : Scores any classifier on such folds.
    Protocol : One fixed split, with a test set that is kept apart.

    Examples
    --------
    >>> y = np.array(list("aaabbbccc"))
    >>> for train, test in OpenSetKFold(3).split(np.eye(9), y):
    ...     print("".join(y[train]), "".join(y[test]))
    bbcc aaabc
    aacc abbbc
    aabb abccc
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        *,
        shuffle: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        if random_state is not None and not shuffle:
            raise ValueError("random_state has no effect unless shuffle=True.")
        self.n_splits = check_count(n_splits, "n_splits", 2)
        self.shuffle = shuffle
        self.random_state = random_state

    def split(
        self, X: Collection, y: Collection, groups: Collection | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the rows to train on and to test, for each fold.

        Parameters
        ----------
        X : array-like of length n_samples
            The samples; only their number matters.
        y : array-like of shape (n_samples,)
            Who is in each.
        groups : array-like of shape (n_samples,), optional
            The sitting or the video that each is from. A person's samples of one
            group stay on one side of every fold.

        Yields
        ------
        train : ndarray of int
            Clients' rows.
        test : ndarray of int
            All the other rows of named people, and a share of those labelled None.
        """
        n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
        people = self._people(*check_labels(y, n_samples))
        sittings = np.arange(n_samples) if groups is None else as_labels(groups)
        check_consistent_length(y, sittings)
        # The fold in which a row's person is a stranger, and in which the row is a
        # probe anyway; -1 is none.
        stranger_in = np.full(n_samples, -1)
        probe_in = np.arange(n_samples) % self.n_splits
        for i, rows in enumerate(people):
            stranger_in[rows] = i % self.n_splits
            number = {s: n for n, s in enumerate(dict.fromkeys(sittings[rows]))}
            runs = np.array([number[s] for s in sittings[rows]])
            runs = runs * self.n_splits // len(number)
            probe_in[rows] = (i + 1 + runs) % self.n_splits if len(number) > 1 else -1

        is_named = stranger_in >= 0
        for fold in range(self.n_splits):
            is_client = is_named & (stranger_in != fold)
            is_probe = probe_in == fold
            if not (is_client & is_probe).any():
                raise ValueError(
                    f"With n_splits={self.n_splits}, a fold has no genuine probe: too "
                    "few people have several samples, from different groups."
                )
            train, test = is_client & ~is_probe, is_probe | (stranger_in == fold)
            yield np.flatnonzero(train), np.flatnonzero(test)

    def get_n_splits(
        self, X: object = None, y: object = None, groups: object = None
    ) -> int:
        """Return the number of folds.

        Parameters
        ----------
        X, y, groups : None
            Ignored.

        Returns
        -------
        int
            The number of folds, which is ``n_splits``.
        """
        return self.n_splits

    def _people(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        """Return each person's rows, most first, so that dealing makes even folds."""
        people = [rows[group] for group in group_rows(labels)[1]]
        if len(people) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} is more than the {len(people)} people."
            )
        if self.shuffle:
            rng = check_random_state(self.random_state)
            people = [rng.permutation(people[i]) for i in rng.permutation(len(people))]
        return sorted(people, key=len, reverse=True)
