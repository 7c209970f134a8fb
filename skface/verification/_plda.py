"""The PLDA verifier."""

from collections.abc import Hashable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag
from sklearn.utils.validation import check_is_fitted

from .._linalg import diagonalize
from .._parallel import slices, stack
from .._validation import check_count, check_positive, check_share
from ._base import BaseVerifier
from ._subspace import leading_axes, mean_error
from ._two_covariance import (
    covariances,
    regularize,
    scatter_traces,
    scatters,
    score_weights,
)

# Samples whitened at a time, which bounds the temporary arrays.
_BATCH = 512


class _Columns(NamedTuple):
    """The parts of prepared samples, or of templates, which are their sums."""

    inside: np.ndarray
    outside: np.ndarray
    lengths: np.ndarray
    counts: np.ndarray


class PLDAVerifier(BaseVerifier):
    """Score any vectors by a likelihood ratio: the same person, or another.

    In probabilistic linear discriminant analysis [1]_, also called joint Bayesian
    [2]_, a sample is its person's centre, drawn from ``N(mean, B)``, plus noise drawn
    from ``N(0, W)``. The score of a probe ``x`` against a client's samples ``S`` is
    ``log p(x, S | one person) - log p(x) - log p(S | one person)``.

    ``W`` and ``B`` are full along the background's principal axes, and have one
    variance each for all other directions. They come from the analysis of variance,
    with a prior that fades as the background grows. So vectors may be far longer
    than the background is large, but the ratios are then overconfident: set a
    threshold on held-out samples, or use a :class:`ScoreCalibrator`.

    Parameters
    ----------
    max_components : int, default=700
        Most principal axes. A background that spans fewer keeps all it has.
    regularization : float, default=1
        Scales the prior. At 0, ``W`` and ``B`` are the plain estimates, which need
        many more samples than features.
    normalize : bool, default=False
        Bring each sample, and the mean of each client's, to the length that the model
        expects [3]_, and score that mean as one sample. Long vectors such as
        supervectors need this; one threshold then suits clients with any number of
        samples. Strangers then score 0 on average, and with few people in the
        background the score is a multiple of a whitened cosine.
    discount : float, default=0
        From 0 to 1, what a template loses if it lies wholly outside the axes. Those of
        clients who are not in a small background mostly do, and strangers score more
        widely against them. For supervectors, 0.35 gives them the first clients' FAR.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    classes_ : ndarray of shape (n_clients,)
        The clients, sorted.
    templates_ : ndarray of shape (n_clients, n_components + n_features + 2)
        The sum of each client's whitened samples, along the axes and outside them,
        then of their lengths outside, and then their number.
    mean_ : ndarray of shape (n_features,)
        The background's mean.
    components_ : ndarray of shape (n_components, n_features)
        The principal axes.
    scalings_ : ndarray of shape (n_components, n_components)
        From those to the coordinates in which ``W`` is the identity and ``B`` is
        diagonal.
    noise_variance_ : float
        The variance of ``W`` outside the axes.
    ratios_ : ndarray of shape (n_components + 1,)
        The diagonal of ``B`` in those coordinates, and then outside the axes.
    bias_ : float
        The error of the mean, as in :class:`CosineVerifier`; 0 without ``normalize``.
    offset_ : float
        The mean ratio of strangers, which is taken off; 0 without ``normalize``.

    See Also
    --------
    CosineVerifier : Models only how one person's samples vary.
    CohortNormalizer : Normalises its scores.

    References
    ----------
    .. [1] S. Ioffe, "Probabilistic linear discriminant analysis", ECCV 2006.
    .. [2] D. Chen, X. Cao, L. Wang, F. Wen and J. Sun, "Bayesian face revisited: a
       joint formulation", ECCV 2012.
    .. [3] D. Garcia-Romero and C. Espy-Wilson, "Analysis of i-vector length
       normalization in speaker recognition systems", Interspeech 2011.

    Examples
    --------
    >>> X, y = [[1, 0], [2, 0.2], [0, 1], [0.3, 2]], ["ada", "ada", "bob", "bob"]
    >>> (PLDAVerifier().fit(X, y).score_samples([[0.1, 1.5]]) > 0).tolist()
    [[False, True]]
    """

    additive = True

    def __init__(
        self,
        max_components: int = 700,
        *,
        regularization: float = 1.0,
        normalize: bool = False,
        discount: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_components = max_components
        self.regularization = regularization
        self.normalize = normalize
        self.discount = discount
        self.n_jobs = n_jobs

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        most = check_count(self.max_components, "max_components")
        strength = check_positive(self.regularization, "regularization", or_zero=True)
        check_share(self.discount, "discount", or_zero=True)
        people = np.arange(len(samples)) if labels is None else labels
        codes = np.unique(people, return_inverse=True)[1]
        self.mean_ = samples.mean(axis=0, dtype=float).astype(samples.dtype)
        centred = samples - self.mean_
        self.components_ = leading_axes(centred, most)
        self.bias_ = mean_error(centred, codes) if self.normalize else 0.0

        inside = np.array(scatters((centred @ self.components_.T).astype(float), codes))
        outside = scatter_traces(centred, codes) - np.trace(inside, axis1=1, axis2=2)
        n_outside = len(self.mean_) - len(self.components_)
        per_direction = outside.clip(0) / (n_outside or np.inf)
        # One more coordinate stands for every direction outside the axes.
        within, between = map(block_diag, inside, per_direction)
        within, between = covariances(within, between, codes)
        left_out = n_outside * within[-1, -1]
        # As the ratio grows, the score tends to a cosine, which needs equal lengths.
        largest_ratio = np.inf if self.normalize else 1.0
        within, between = regularize(
            within, between, left_out, codes, strength, largest_ratio
        )

        scalings, ratios = diagonalize(within[:-1, :-1], between[:-1, :-1])
        self.scalings_ = scalings.astype(samples.dtype)
        self.noise_variance_ = float(within[-1, -1])
        self.ratios_ = np.append(ratios, max(between[-1, -1] / within[-1, -1], 0))
        self.offset_ = self._mean_impostor_score() if self.normalize else 0.0

    def _mean_impostor_score(self) -> float:
        _, probe, template, constant = score_weights(self.ratios_, np.ones(1))
        per_direction = constant - (probe + template) * (1 + self.ratios_)
        return float(per_direction[0] @ self._n_directions())

    def get_covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the model's two covariances as full matrices.

        Returns
        -------
        within, between : ndarrays of shape (n_features, n_features)
            ``W`` and ``B``, with the prior.
        """
        check_is_fitted(self)
        axes = self.components_.astype(float)
        loadings = np.linalg.solve(self.scalings_, axes)
        noise = self.noise_variance_ * (np.eye(len(self.mean_)) - axes.T @ axes)
        within = loadings.T @ loadings + noise
        between = (loadings.T * self.ratios_[:-1]) @ loadings + self.ratios_[-1] * noise
        return within, between

    def prepare(self, X: ArrayLike) -> np.ndarray:
        samples = self.validate(X)
        batches = (samples[part] for part in slices(len(samples), _BATCH))
        return stack(chain.from_iterable(map(self._whiten, batches)), len(samples))

    def _whiten(self, samples: np.ndarray) -> np.ndarray:
        centred = samples - self.mean_
        return self._rows(centred, centred @ self.components_.T)

    def _rows(self, centred: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Return what :class:`_Columns` describes. This overwrites ``centred``."""
        inside, outside = along @ self.scalings_, centred
        outside -= along @ self.components_
        outside /= self.noise_variance_**0.5
        if self.normalize:
            scales = self._scales(_squares(inside, outside))[:, None]
            inside *= scales
            outside *= scales
        lengths = np.sqrt(np.vecdot(outside, outside))
        return np.column_stack([inside, outside, lengths, np.ones_like(lengths)])

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        return samples.sum(axis=0) + (0 if earlier is None else earlier)

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        probes, sums = self._split(samples), self._split(templates)
        probe_squares = _squares(probes.inside, probes.outside)
        sum_squares = _squares(sums.inside, sums.outside)
        scales, counts = np.ones(len(templates)), sums.counts
        if self.normalize:
            scales, counts = self._scales(sum_squares), np.ones(1)
        cross, probe, template, constant = score_weights(self.ratios_, counts)

        shared_error = self.bias_ * np.outer(probes.lengths, sums.lengths)
        products = (probes.outside @ sums.outside.T - shared_error) * cross[:, -1]
        products += probes.inside @ (sums.inside * cross[:, :-1]).T
        offsets = constant @ self._n_directions() - self.offset_
        offsets = offsets - scales**2 * np.vecdot(sum_squares, template)
        scales = scales * (1 - self.discount * _outside_share(sum_squares, cross))
        return products * scales - probe_squares @ probe.T + offsets

    def points(self, samples: np.ndarray) -> np.ndarray:
        scales = np.sqrt(score_weights(self.ratios_, np.ones(1))[0][0])
        parts = self._split(samples)
        points = np.hstack([parts.inside * scales[:-1], parts.outside * scales[-1]])
        return points.astype(samples.dtype)

    def _split(self, rows: np.ndarray) -> _Columns:
        """Count from the end, so that a subclass can put columns of its own first."""
        n_axes, n_features = self.components_.shape
        outside = rows.shape[1] - 2 - n_features
        inside = rows[:, outside - n_axes : outside]
        return _Columns(inside, rows[:, outside:-2], rows[:, -2], rows[:, -1])

    def _n_directions(self) -> np.ndarray:
        """Count the directions that each of ``ratios_`` stands for."""
        n_axes, n_features = self.components_.shape
        return np.append(np.ones(n_axes), n_features - n_axes)

    def _scales(self, squares: np.ndarray) -> np.ndarray:
        """Return the factors that bring rows to the expected length of a sample.

        A direction counts towards the length as much as towards a score.
        """
        weights = score_weights(self.ratios_, np.ones(1))[0][0]
        expected = weights @ (self._n_directions() * (1 + self.ratios_))
        found = squares @ weights
        return np.sqrt(expected / np.where(found > 0, found, np.inf))


def _outside_share(squares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the share of each row's weighted squares that lies outside the axes."""
    weighted = squares * weights
    totals = weighted.sum(axis=1)
    return weighted[:, -1] / np.where(totals > 0, totals, 1)


def _squares(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Return each row's sum of squares in the directions of each of ``ratios_``."""
    return np.column_stack([inside**2, np.vecdot(outside, outside)]).astype(float)
