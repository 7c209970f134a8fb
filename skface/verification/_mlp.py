"""The MLP verifier."""

import zlib
from collections.abc import Hashable, Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._parallel import parallel_map, slices
from .._validation import check_count, check_positive, object_array
from ..metrics import client_columns
from ._base import BaseVerifier
from ._network import initial_weights, outputs, train


class MLPVerifier(BaseVerifier):
    """One small neural network per client, trained against the other people [1]_.

    Each has one hidden layer, ``tanh`` in both layers, targets of ±1 and a squared
    error, and is trained by Adam in float32. Samples of any fixed shape are
    flattened and standardised. The background samples are the negatives, so they
    are kept for later enrolment. Enrolling a client again continues their network.

    Parameters
    ----------
    n_hidden : int, default=32
        Hidden units.
    learning_rate : float or "auto", default="auto"
        Adam's step. "auto" is ``0.2 / n_features``, and at most 0.02.
    max_iter : int or "auto", default="auto"
        Epochs. "auto" is 10, or enough for 150 steps on a small training set.
    batch_size : int, default=256
        Most samples per step.
    random_state : int or RandomState, optional
        Sets the initial weights and the order of samples.
    n_jobs : int, optional
        Clients trained at once; all cores by default.

    Attributes
    ----------
    classes_ : array of shape (n_clients,)
    templates_ : array of shape (n_clients, n_weights)
    negatives_ : array of shape (n_background, n_features)
        The standardised background samples.
    negative_labels_ : array of shape (n_background,)
    n_iter_ : int
        Epochs for a client with no samples beyond the background.

    See Also
    --------
    GMMUBMVerifier : The paper's other verifier.

    References
    ----------
    .. [1] F. Cardinaux, C. Sanderson and S. Marcel, "Comparison of MLP and GMM
       classifiers for face verification on XM2VTS", AVBPA 2003.

    Examples
    --------
    >>> model = MLPVerifier(4, random_state=0).fit(np.eye(3), ["ada", "bob", "cy"])
    >>> model.predict([[0, 1, 0]]).tolist()
    ['bob']
    """

    mirrored_background = True

    def __init__(
        self,
        n_hidden: int = 32,
        *,
        learning_rate: float | str = "auto",
        max_iter: int | str = "auto",
        batch_size: int = 256,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        check_count(self.n_hidden, "n_hidden")
        check_count(self.batch_size, "batch_size")
        self.learning_rate_ = (
            min(0.02, 0.2 / samples.shape[1])
            if self.learning_rate == "auto"
            else check_positive(self.learning_rate, "learning_rate")
        )
        self.n_iter_ = self._n_epochs(len(samples))
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.mean_ = samples.mean(axis=0, dtype=float).astype(samples.dtype)
        spread = samples.std(axis=0, dtype=float)
        self.scale_ = np.where(spread > 1e-6 * spread.max(), spread, 1).astype(
            samples.dtype
        )
        self.negatives_ = self._standardized(samples).astype(np.float32, copy=False)
        self.negative_labels_ = (
            np.full(len(samples), None) if labels is None else labels
        )

    def _n_epochs(self, n_samples: int) -> int:
        if self.max_iter == "auto":
            return max(10, -(-150 // len(slices(n_samples, self.batch_size))))
        return check_count(self.max_iter, "max_iter")

    def prepare(self, X: ArrayLike) -> np.ndarray:
        return self._standardized(self.validate(X))

    def _standardized(self, samples: np.ndarray) -> np.ndarray:
        standardized = samples - self.mean_
        standardized /= self.scale_
        return standardized

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        others = np.flatnonzero(
            client_columns(object_array([label]), self.negative_labels_) < 0
        )
        if not len(others):
            raise ValueError(
                f"The background has only one class, so {label!r} has no negatives. "
                "MLPVerifier needs samples of at least one other person."
            )
        # Seeded by the label, so that it does not matter who else is enrolled.
        rng = np.random.default_rng([self.seed_, zlib.crc32(str(label).encode())])
        weights = initial_weights(len(self.mean_), self.n_hidden, rng)
        return train(
            weights if earlier is None else earlier.copy(),
            samples.astype(np.float32, copy=False),
            self.negatives_,
            others,
            learning_rate=self.learning_rate_,
            n_epochs=self._n_epochs(len(samples) + len(others)),
            batch_size=self.batch_size,
            rng=rng,
        )

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        groups = [templates[part] for part in slices(len(templates), 16)]
        return np.hstack(
            list(parallel_map(partial(outputs, samples), groups, self.n_jobs))
        )

    def forget(self, labels: np.ndarray) -> None:
        keep = client_columns(labels, self.negative_labels_) < 0
        self.negatives_ = self.negatives_[keep]
        self.negative_labels_ = self.negative_labels_[keep]

    def relabel(self, names: Mapping[Hashable, Hashable]) -> None:
        labels = self.negative_labels_.tolist()
        self.negative_labels_ = object_array(map(names.get, labels))
