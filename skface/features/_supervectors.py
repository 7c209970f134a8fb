"""One long vector per bag, from a Gaussian mixture."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._linalg import unit_rows
from .._parallel import parallel_map, slices
from .._validation import check_bags, check_count, check_positive, join_bags
from ..mixture import Kernel, fit_mixture


class GMMSupervectors(TransformerMixin, BaseEstimator):
    """Describe a bag of vectors by how it departs from a background mixture.

    For each Gaussian, the bag's first-order statistics are centred on its mean and
    scaled by ``1 / (sigma * sqrt(n + relevance_factor))``. Joined, they make a unit
    vector of ``n_gaussians * n_features`` values. ``X`` is 3-D, or a list of 2-D
    arrays of any lengths; a row of a 2-D ``X`` is a bag of one.

    Parameters
    ----------
    n_gaussians : int or "auto", default="auto"
        "auto" is 512, or about one per 40 training vectors if that is fewer.
    relevance_factor : float, default=1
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
    random_state : int or RandomState, optional
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    ubm_ : skface.mixture.Mixture
    n_iter_ : int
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
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.relevance_factor = relevance_factor
        self.temperature = temperature
        self.evenness = evenness
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the background mixture."""
        check_positive(self.relevance_factor, "relevance_factor")
        check_positive(self.temperature, "temperature")
        if check_positive(self.evenness, "evenness", or_zero=True) > 1:
            raise ValueError(f"evenness must be from 0 to 1, not {self.evenness}.")
        vectors = join_bags(check_bags(self, X, reset=True))
        rng = check_random_state(self.random_state)
        if len(vectors) > check_count(self.max_vectors, "max_vectors"):
            vectors = vectors[
                np.sort(rng.choice(len(vectors), self.max_vectors, replace=False))
            ]
        self.ubm_, self.n_iter_ = fit_mixture(
            vectors,
            self.n_gaussians,
            variance_floor=self.variance_floor,
            max_iter=self.max_iter,
            tol=1e-3,
            random_state=rng,
            n_jobs=self.n_jobs,
        )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return one supervector per bag. float32 stays float32."""
        check_is_fitted(self)
        bags = check_bags(self, X, reset=False)
        kernel = Kernel(self.ubm_, bags[0].dtype, self.temperature)
        batches = [bags[part] for part in slices(len(bags), 8)]
        return np.concatenate(
            list(parallel_map(partial(self._batch, kernel), batches, self.n_jobs))
        )

    def _batch(self, kernel: Kernel, bags: np.ndarray) -> np.ndarray:
        supervectors = np.empty((len(bags), self.ubm_.means.size), bags[0].dtype)
        for i, bag in enumerate(bags):
            counts, first, _ = kernel.statistics(kernel.sums(bag, 1)[0])
            parts = first / np.sqrt(
                self.ubm_.variances * (counts[:, None] + self.relevance_factor)
            )
            # The constant keeps a Gaussian that the bag barely touches small.
            lengths = np.sqrt(np.vecdot(parts, parts))[:, None] + 1e-3
            supervectors[i] = (parts / lengths**self.evenness).ravel()
        return unit_rows(supervectors)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
