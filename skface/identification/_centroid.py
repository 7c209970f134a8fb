"""The nearest-centroid classifier."""

import numpy as np

from .._linalg import class_means, principal_axes, rounding_noise, squared_distances
from .._validation import check_choice
from ._base import BaseIdentifier


class CentroidClassifier(BaseIdentifier):
    """Name the class with the nearest mean. Scores are minus the squared distances.

    Parameters
    ----------
    metric : {"euclidean", "mahalanobis"}, default="euclidean"
        Mahalanobis uses the pseudo-inverse of the total covariance.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    centroids_ : array of shape (n_classes, n_features)
    whitening_ : array of shape (n_features, rank), or None for Euclidean

    Examples
    --------
    >>> CentroidClassifier().fit([[0], [2], [9]], ["a", "a", "b"]).score_samples([[3]])
    array([[ -4., -36.]])
    """

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_choice(self.metric, "metric", ("euclidean", "mahalanobis"))
        exact = X.astype(float, copy=False)
        self.centroids_ = class_means(exact, codes)
        self.whitening_ = None
        if self.metric == "mahalanobis":
            squares, axes = principal_axes(
                exact - exact.mean(axis=0), noise=rounding_noise(X)
            )
            self.whitening_ = axes.T * np.sqrt((len(X) - 1) / squares)

    def _score(self, X: np.ndarray) -> np.ndarray:
        if self.whitening_ is None:
            return -squared_distances(X, self.centroids_)
        return -squared_distances(
            X @ self.whitening_, self.centroids_ @ self.whitening_
        )
