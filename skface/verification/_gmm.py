"""The GMM-UBM verifier."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator

from .._validation import check_bags, check_count, check_positive, join_bags
from ..mixture import (
    Kernel,
    Mixture,
    fit_mixture,
    log_likelihood_ratios,
    map_offsets,
    merge_repeats,
)
from ._base import BaseVerifier


class GMMUBMVerifier(BaseVerifier):
    """Gaussian mixtures adapted from a universal background model (UBM).

    A sample is a bag of vectors: ``X`` is 3-D, or a list of 2-D arrays of any
    lengths, and a row of a 2-D ``X`` is a bag of one. The UBM is fitted by EM, and
    a client's means come from one pass of MAP adaptation [1]_. The score is the bag's
    mean of ``log p(x | client) - log p(x | UBM)``. float32 input is computed in
    float32, which is twice as fast.

    Parameters
    ----------
    n_gaussians : int or "auto", default="auto"
        "auto" is 512, or about one per 40 training vectors if that is fewer.
    variance_floor : float, default=0.01
        Smallest variance, as a share of each dimension's overall variance.
    relevance_factor : float, default=4
        A mean moves ``n / (n + relevance_factor)`` of the way to the mean of the
        client's ``n`` vectors in that Gaussian.
    top_c : int or None, default=10
        Score each vector on only the UBM's ``top_c`` best Gaussians. None is exact.
    max_iter : int, default=25
        Most EM iterations.
    tol : float, default=1e-3
        EM stops when the log-likelihood per vector gains less than this.
    ubm : Mixture or FrozenEstimator, optional
        A trained UBM to use in place of EM: another verifier's ``ubm_``, or a
        ``FrozenEstimator`` of a fitted verifier or diagonal ``GaussianMixture``.
    random_state : int or RandomState, optional
        Picks the initial means.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    ubm_ : skface.mixture.Mixture
        Its ``weights``, ``means`` and ``variances``.
    classes_ : array of shape (n_clients,)
    templates_ : array of shape (n_clients, n_gaussians, 1 + n_features)
        Each client's counts and first-order sums about the UBM's means.
    n_iter_ : int
        EM iterations run.

    See Also
    --------
    GMMSupervectors : One vector per bag, from the same statistics.

    References
    ----------
    .. [1] D. Reynolds, T. Quatieri and R. Dunn, "Speaker verification using adapted
       Gaussian mixture models", Digital Signal Processing 10, 2000.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(mean, 1, (n, 2)) for mean, n in [(0, 90), (1, 70)]]
    >>> model = GMMUBMVerifier(4, random_state=0).fit(bags, ["ada", "bob"])
    >>> model.predict([rng.normal(1, 1, (50, 2))]).tolist()
    ['bob']
    """

    additive = True

    def __init__(
        self,
        n_gaussians: int | str = "auto",
        *,
        variance_floor: float = 0.01,
        relevance_factor: float = 4.0,
        top_c: int | None = 10,
        max_iter: int = 25,
        tol: float = 1e-3,
        ubm: Mixture | FrozenEstimator | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.variance_floor = variance_floor
        self.relevance_factor = relevance_factor
        self.top_c = top_c
        self.max_iter = max_iter
        self.tol = tol
        self.ubm = ubm
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def means_(self) -> np.ndarray:
        """The clients' adapted means, of shape (n_clients, n_gaussians, n_features)."""
        return self.ubm_.means + self._offsets(self.templates_)

    def validate(self, X: ArrayLike, *, reset: bool = False) -> np.ndarray:
        return check_bags(self, X, reset=reset)

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        check_positive(self.relevance_factor, "relevance_factor")
        if self.top_c is not None:
            check_count(self.top_c, "top_c")
        if self.ubm is not None:
            self.ubm_, self.n_iter_ = _as_mixture(self.ubm, self.n_features_in_), 0
            return
        self.ubm_, self.n_iter_ = fit_mixture(
            join_bags(samples),
            self.n_gaussians,
            variance_floor=self.variance_floor,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        vectors, repeats = merge_repeats(join_bags(samples))
        kernel = Kernel(self.ubm_, vectors.dtype)
        counts, first, _ = kernel.statistics(kernel.sums(vectors, 1, repeats)[0])
        template = np.column_stack([counts, first]).astype(vectors.dtype)
        return template if earlier is None else template + earlier

    def _offsets(self, templates: np.ndarray) -> np.ndarray:
        return map_offsets(templates[..., 0], templates[..., 1:], self.relevance_factor)

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        offsets = self._offsets(templates)
        return log_likelihood_ratios(
            self.ubm_, offsets, samples, self.top_c, self.n_jobs
        )


def _as_mixture(ubm: Any, n_features: int) -> Mixture:
    ubm = ubm.estimator if isinstance(ubm, FrozenEstimator) else ubm
    if getattr(ubm, "covariance_type", None) == "diag" and hasattr(ubm, "means_"):
        arrays = ubm.weights_, ubm.means_, ubm.covariances_
        ubm = Mixture(*(array.astype(float) for array in arrays))
    ubm = getattr(ubm, "ubm_", ubm)
    if not isinstance(ubm, Mixture):
        raise ValueError(
            "ubm must be a verifier's ubm_, or a fitted verifier or diagonal "
            "GaussianMixture in a FrozenEstimator; clone unfits a bare estimator."
        )
    if ubm.means.shape[1] != n_features:
        raise ValueError(
            f"X has {n_features} features, but ubm has {ubm.means.shape[1]}."
        )
    return ubm
