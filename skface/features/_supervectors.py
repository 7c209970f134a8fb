"""One long vector per bag, from a Gaussian mixture."""

from __future__ import annotations

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state

from .._linalg import unit_rows
from .._output import FlattenMixin
from .._parallel import parallel_map, slices
from .._validation import (
    check_bags,
    check_count,
    check_positive,
    check_share,
    join_bags,
)
from ..mixture import Kernel, fit_mixture


class GMMSupervectors(FlattenMixin, BaseEstimator):
    """Describe a bag of vectors by how it departs from a background mixture.

    For each Gaussian, the bag's first-order statistics are centred on its mean and
    scaled by ``1 / (sigma * sqrt(n + relevance_factor))``. Joined, they make a unit
    vector of ``n_gaussians * n_features`` values. ``X`` is 3-D, or a list of 2-D
    arrays of any lengths; a row of a 2-D ``X`` is a bag of one. float32 stays float32.

    Parameters
    ----------
    n_gaussians : int or "auto", default="auto"
        Size of the mixture. "auto" is 512, or about one per 40 training vectors if
        that is fewer.
    relevance_factor : float, default=1
        Shrinks the part of a Gaussian that holds few of the bag's vectors.
    temperature : float, default=2
        Divides the log-densities, so that a vector is shared among more Gaussians.
    evenness : float, default=0.7
        Each Gaussian's part is divided by its length to this power: at 0 it is left
        as it is, and at 1 all Gaussians count the same.
    variance_floor : float, default=0.01
        Smallest variance, as a share of each dimension's overall variance.
    max_iter : int, default=10
        Most EM iterations.
    max_vectors : int, default=100_000
        EM runs on a random sample of at most this many vectors.
    flatten : bool, default=True
        False keeps the Gaussians apart, as ``(n_bags, n_gaussians, n_features)``.
    random_state : int or RandomState, optional
        Seeds that sample, and the start of EM.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    ubm_ : skface.mixture.Mixture
        The background mixture.
    n_iter_ : int
        EM iterations that were run.

    See Also
    --------
    GradientHistograms : Makes bags from windows.
    PartwiseLDA : Weighs the Gaussians' parts.
    PLDAVerifier : Scores supervectors.

    References
    ----------
    W. M. Campbell, D. E. Sturim and D. A. Reynolds, "Support vector machines using
    GMM supervectors for speaker verification", IEEE Signal Processing Letters 13(5),
    2006.

    Examples
    --------
    >>> bags = np.random.default_rng(0).normal(size=(5, 100, 3))
    >>> GMMSupervectors(4, random_state=0).fit_transform(bags).shape
    (5, 12)
    """

    def __init__(
        self,
        n_gaussians: int | str = "auto",
        *,
        relevance_factor: float = 1.0,
        temperature: float = 2.0,
        evenness: float = 0.7,
        variance_floor: float = 0.01,
        max_iter: int = 10,
        max_vectors: int = 100_000,
        flatten: bool = True,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.relevance_factor = relevance_factor
        self.temperature = temperature
        self.evenness = evenness
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.flatten = flatten
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the background mixture.

        Parameters
        ----------
        X : array-like of shape (n_bags, n_vectors, n_features), or list of 2-D arrays
            Bags of vectors.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        check_positive(self.relevance_factor, "relevance_factor")
        check_positive(self.temperature, "temperature")
        check_share(self.evenness, "evenness", or_zero=True)
        vectors = join_bags(check_bags(self, X, reset=True))
        rng = check_random_state(self.random_state)
        if len(vectors) > check_count(self.max_vectors, "max_vectors"):
            sample = rng.choice(len(vectors), self.max_vectors, replace=False)
            vectors = vectors[np.sort(sample)]
        self.ubm_, self.n_iter_ = fit_mixture(
            vectors,
            self.n_gaussians,
            variance_floor=self.variance_floor,
            max_iter=self.max_iter,
            random_state=rng,
            n_jobs=self.n_jobs,
        )
        return self

    def _transform(self, X: ArrayLike) -> np.ndarray:
        bags = check_bags(self, X, reset=False)
        kernel = Kernel(self.ubm_, bags[0].dtype, self.temperature)
        batches = [bags[part] for part in slices(len(bags), 8)]
        results = parallel_map(partial(self._batch, kernel), batches, self.n_jobs)
        return np.concatenate(list(results)).reshape(-1, *self._output_shape())

    def _output_shape(self) -> tuple[int, ...]:
        return self.ubm_.means.shape

    def _batch(self, kernel: Kernel, bags: np.ndarray) -> np.ndarray:
        """Return unit rows of shape (n_bags, n_gaussians * n_features)."""
        supervectors = np.empty((len(bags), self.ubm_.means.size), bags[0].dtype)
        for i, bag in enumerate(bags):
            counts, first, _ = kernel.statistics(kernel.sums(bag, 1)[0])
            relevance = counts[:, None] + self.relevance_factor
            parts = first / np.sqrt(self.ubm_.variances * relevance)
            # The constant keeps a Gaussian that the bag barely touches small.
            lengths = np.sqrt(np.vecdot(parts, parts))[:, None] + 1e-3
            supervectors[i] = (parts / lengths**self.evenness).ravel()
        return unit_rows(supervectors)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
