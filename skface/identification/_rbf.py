"""Radial basis function networks."""

import numpy as np
from numpy.random import RandomState
from sklearn.utils import check_random_state

from .._linalg import squared_distances
from .._validation import check_choice, check_count, check_positive, group_rows
from ._base import BaseIdentifier
from ._centres import forward_selection, spherical_centres

_NEURONS_PER_CLASS, _FEWEST_NEURONS = 4, 10
# Singular values below this share of the largest are left out of the pseudo-inverse.
_RCOND = 1e-7


class RBFClassifier(BaseIdentifier):
    """A network of Gaussian neurons with a linear output per class.

    A neuron gives ``exp(-|x - centre|² / (2 * width²))``. The outputs have a bias
    and are fitted by the pseudo-inverse to targets of 1 and 0. With the default
    width, the scale of ``X`` does not matter.

    Parameters
    ----------
    design : {"mixture", "forward"}, default="mixture"
        Where the centres come from. "mixture" takes the means of a spherical
        Gaussian mixture. "forward" picks training samples one at a time, by
        orthogonal least squares.
    n_hidden : int or "auto", default="auto"
        Number of neurons. For "mixture", "auto" is four per class, at least 10 and
        at most one per distinct sample. For "forward" it is the number with the
        least squared error on held-out samples.
    width : float or "auto", default="auto"
        Of every neuron. "auto" is the largest distance between centres for
        "mixture", and the root of the total variance for "forward".
    validation_fraction : float, default=2/7
        Share of each class, rounded down, that forward selection holds out. If that
        is no sample at all, every sample becomes a centre.
    refit : bool, default=True
        Whether the held-out samples join in fitting the output weights.
    random_state : int or RandomState, optional
        Seeds the mixture, or the choice of held-out samples.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The people, sorted.
    centers_ : ndarray of shape (n_hidden, n_features)
        The neurons' centres.
    n_hidden_ : int
        Number of neurons.
    width_ : float
        Their width.
    coef_ : ndarray of shape (n_hidden, n_classes)
        The output weights.
    intercept_ : ndarray of shape (n_classes,)
        The outputs' biases.

    See Also
    --------
    CentroidClassifier : The baseline that the paper compares with this.
    Eigenfaces : The paper's features.

    References
    ----------
    C. E. Thomaz, R. Q. Feitosa and A. Veiga, "Design of radial basis function
    network as classifier in face recognition using eigenfaces", SBRN 1998.

    S. Chen, C. F. N. Cowan and P. M. Grant, "Orthogonal least squares learning
    algorithm for radial basis function networks", IEEE Transactions on Neural
    Networks 2(2), 1991.

    Examples
    --------
    >>> network = RBFClassifier().fit([[0], [2], [9]], ["a", "a", "b"])
    >>> network.predict([[1], [8]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        design: str = "mixture",
        n_hidden: int | str = "auto",
        width: float | str = "auto",
        *,
        validation_fraction: float = 2 / 7,
        refit: bool = True,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.design = design
        self.n_hidden = n_hidden
        self.width = width
        self.validation_fraction = validation_fraction
        self.refit = refit
        self.random_state = random_state

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_choice(self.design, "design", ("mixture", "forward"))
        n_hidden = self._check_n_hidden(len(X))
        width = None if self.width == "auto" else check_positive(self.width, "width")
        X, rng = X.astype(float, copy=False), check_random_state(self.random_state)
        targets = np.eye(len(self.classes_))[codes]
        if self.design == "mixture":
            usual = max(_FEWEST_NEURONS, _NEURONS_PER_CLASS * len(self.classes_))
            self.centers_ = spherical_centres(X, n_hidden or usual, rng)
            span = np.sqrt(squared_distances(self.centers_, self.centers_).max())
            self.width_ = float(width or span or 1)
        else:
            self.width_ = float(width or np.sqrt(X.var(axis=0).sum()) or 1)
            held_out = np.zeros(len(X), bool)
            if n_hidden is None:
                held_out[self._validation_rows(codes, rng)] = True
            candidates = X[~held_out]
            neurons = self._neurons(X, candidates)
            chosen = forward_selection(neurons, targets, held_out, n_hidden)
            self.centers_ = candidates[chosen]
            if not self.refit:
                X, targets = X[~held_out], targets[~held_out]

        self.n_hidden_ = len(self.centers_)
        neurons = self._neurons(X, self.centers_)
        means = neurons.mean(axis=0)
        self.coef_ = np.linalg.lstsq(neurons - means, targets, rcond=_RCOND)[0]
        self.intercept_ = targets.mean(axis=0) - means @ self.coef_

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self._neurons(X, self.centers_) @ self.coef_ + self.intercept_

    def _neurons(self, X: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Return the activations, of shape (n_samples, n_centres)."""
        return np.exp(squared_distances(X, centres) / (-2 * self.width_**2))

    def _check_n_hidden(self, n_samples: int) -> int | None:
        """Return the number of neurons that was asked for; None for "auto"."""
        if self.n_hidden == "auto":
            return None
        n_hidden = check_count(self.n_hidden, "n_hidden")
        if n_hidden > n_samples:
            raise ValueError(f"n_hidden={n_hidden} is more than n_samples={n_samples}.")
        return n_hidden

    def _validation_rows(self, codes: np.ndarray, rng: RandomState) -> list[int]:
        """Draw the samples of each class that forward selection holds out."""
        if check_positive(self.validation_fraction, "validation_fraction") >= 1:
            raise ValueError("validation_fraction must be less than 1.")
        held_out: list[int] = []
        for rows in group_rows(codes)[1]:
            count = int(self.validation_fraction * len(rows) + 1e-9)
            held_out.extend(rng.permutation(rows)[:count])
        return held_out
