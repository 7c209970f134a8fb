"""A mixture model of many people's vectors, and what it expects of strangers' cosines.

The constants were chosen with ``benchmarks/population.py``.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from .._linalg import class_means, principal_axes, unit_rows

# There is a component for so many faces, and none with fewer than the least. It keeps
# an axis for every few, so that no face can be read off it.
_FACES_PER_COMPONENT, _FEWEST_FACES, _FACES_PER_AXIS = 100, 20, 4
_MOST_COMPONENTS, _MOST_AXES = 96, 16
# The pooled covariance counts as so many faces in each component's.
_PRIOR_FACES = 30

# It softens the posterior, so that a face takes after several components.
_TEMPERATURE = 4
# The share of the local mean that is taken off each vector.
_CENTRING = 0.4
# Poor photos give short vectors. Those of one camera are more alike than a mixed
# population's, so deviations grow by this power of the shortfall from this length.
_GOOD_LENGTH, _WIDENING = 0.85, 1.6


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """Gaussians over the directions of many people's vectors. It holds none of them.

    Parameters
    ----------
    weights : ndarray of shape (n_components,)
        Each component's share of the faces.
    means : ndarray of shape (n_components, n_features + 1)
        The mean unit vector, and then the mean length as a share of ``length``.
    axes : ndarray of shape (n_components, n_axes, n_features)
        A component's covariance is ``axes.T @ axes + share * pooled``.
    shares : ndarray of shape (n_components,)
        Those shares.
    pooled : ndarray of shape (n_features, n_features)
        The covariance within all components.
    length : float
        The length of a good photo's vector.

    See Also
    --------
    skface.PopulationNormalizer : Scores by it.

    Examples
    --------
    >>> Population.fit(np.random.default_rng(0).normal(size=(300, 8))).means.shape
    (3, 9)
    """

    weights: np.ndarray
    means: np.ndarray
    axes: np.ndarray
    shares: np.ndarray
    pooled: np.ndarray
    length: float

    @classmethod
    def fit(cls, vectors: np.ndarray) -> Self:
        """Group vectors by k-means, and estimate each group's covariance.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            Of many people, in photos of any quality.

        Returns
        -------
        Population
            The population model, in the vectors' precision.
        """
        from sklearn.cluster import KMeans  # Slow to import, and only fit needs it.

        length = float(np.quantile(np.linalg.norm(vectors, axis=1), 0.7)) or 1.0
        points = _points(vectors, length)
        most = len(np.unique(points, axis=0)) // _FACES_PER_COMPONENT
        n_components = np.clip(most, 1, _MOST_COMPONENTS)
        codes = KMeans(n_components, n_init=10, random_state=0).fit_predict(points)
        is_kept = np.bincount(codes)[codes] >= min(_FEWEST_FACES, len(codes))
        _, codes, counts = np.unique(
            codes[is_kept], return_inverse=True, return_counts=True
        )
        means = class_means(points[is_kept], codes)
        residuals = (points[is_kept] - means[codes])[:, :-1]

        # A few faces' covariance is itself shrunk, towards a round one.
        n_features = vectors.shape[1]
        pooled = residuals.T @ residuals + _PRIOR_FACES / n_features * np.eye(
            n_features
        )
        pooled /= len(residuals) + _PRIOR_FACES
        axes, rest = (
            np.zeros((len(means), _MOST_AXES, n_features)),
            np.empty(len(means)),
        )
        for k, count in enumerate(counts):
            n_axes = np.clip(count // _FACES_PER_AXIS, 1, _MOST_AXES)
            squares, directions = principal_axes(residuals[codes == k], n_axes)
            axes[k, : len(squares)] = np.sqrt(squares)[:, None] * directions
            rest[k] = np.square(residuals[codes == k]).sum() - squares.sum()
        totals = counts + _PRIOR_FACES
        return cls(
            weights=(counts / counts.sum()).astype(vectors.dtype),
            means=means,
            axes=(axes / np.sqrt(totals)[:, None, None]).astype(vectors.dtype),
            shares=((rest / np.trace(pooled) + _PRIOR_FACES) / totals).astype(
                vectors.dtype
            ),
            pooled=pooled.astype(vectors.dtype),
            length=length,
        )

    def posteriors(self, vectors: np.ndarray) -> np.ndarray:
        """Say which components each vector takes after.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            As the network gives them.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            Each component's probability for each vector; the rows sum to 1.
        """
        closeness = _points(vectors, self.length) @ self.means.T
        closeness -= np.vecdot(self.means, self.means) / 2
        variance = _TEMPERATURE * np.trace(self.pooled) / len(self.pooled)
        return softmax(closeness / variance + np.log(self.weights), axis=1)

    def expect(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Centre vectors, and predict their cosines with the strangers most like them.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            As the network gives them.

        Returns
        -------
        directions : ndarray of shape (n_samples, n_features)
            Unit vectors, after part of the local mean is taken off.
        means, deviations : ndarray of shape (n_samples,)
            Those of each direction's product with such a stranger's.
        """
        posteriors = self.posteriors(vectors)
        centres, lengths = self.means[:, :-1], self.means[:, -1]
        directions = unit_rows(unit_rows(vectors) - _CENTRING * posteriors @ centres)

        # Against each component, as (n_samples, n_components).
        centres = (1 - _CENTRING) * centres
        along = np.tensordot(directions, self.axes, axes=(1, 2))
        variances = np.vecdot(along, along)
        variances += np.outer(
            np.vecdot(directions @ self.pooled, directions), self.shares
        )
        # A stranger's vector is scaled to unit length too.
        squares = np.vecdot(centres, centres) + np.square(self.axes).sum(axis=(1, 2))
        squares += self.shares * np.trace(self.pooled)
        means, variances = (
            directions @ centres.T / np.sqrt(squares),
            variances / squares,
        )

        mean = np.vecdot(posteriors, means)
        variance = np.vecdot(posteriors, variances + (means - mean[:, None]) ** 2)
        shortfall = np.clip(posteriors @ lengths / _GOOD_LENGTH, 0.1, 1)
        return directions, mean, np.sqrt(variance + 1e-12) / shortfall**_WIDENING


def _points(vectors: np.ndarray, length: float) -> np.ndarray:
    """Return each unit vector, and then its length as a share of this one."""
    return np.column_stack(
        [unit_rows(vectors), np.linalg.norm(vectors, axis=1) / length]
    )
