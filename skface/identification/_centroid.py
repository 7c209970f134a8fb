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
    classes_ : ndarray of shape (n_classes,)
        The people, sorted.
    centroids_ : ndarray of shape (n_classes, n_features)
        Their means.
    whitening_ : ndarray of shape (n_features, rank), or None
        Turns Mahalanobis distances into Euclidean ones; None if they are already.

    See Also
    --------
    RBFClassifier : The network that the paper compares with this.

    References
    ----------
    C. E. Thomaz, R. Q. Feitosa and A. Veiga, "Design of radial basis function
    network as classifier in face recognition using eigenfaces", SBRN 1998.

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
            centred = exact - exact.mean(axis=0)
            squares, axes = principal_axes(centred, noise=rounding_noise(X))
            self.whitening_ = axes.T * np.sqrt((len(X) - 1) / squares)

    def _score(self, X: np.ndarray) -> np.ndarray:
        centroids = self.centroids_
        if self.whitening_ is not None:
            X, centroids = X @ self.whitening_, centroids @ self.whitening_
        return -squared_distances(X, centroids)
