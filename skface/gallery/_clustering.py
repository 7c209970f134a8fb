"""Group faces by person, with no labels."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from .._linalg import unit_rows
from .._parallel import parallel_map, slices
from .._validation import check_positive, check_samples
from ..detection import FaceTable
from ..recipes import Recipe
from ..verification import FaceVerifier
from ._training import ready_model

# The section `clusters` of benchmarks/gallery.py checks both.
_COSINE, _FAR = 0.43, 1e-4

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Similarities worked on at a time.
_MOST_SCORES = 2**22


class FaceClusterer(ClusterMixin, BaseEstimator):
    """Group faces by person: average linkage on the scores of a recipe.

    The result is that of scikit-learn's ``AgglomerativeClustering`` with average
    linkage. That needs memory for every pair of faces, 10 GB for 50,000, where this
    needs only their vectors [1]_.

    Parameters
    ----------
    threshold : float, optional
        Two groups are joined while the mean score between their faces is above this.
        Higher values split more people, and mix fewer. By default it is the recipe's
        threshold for a FAR of 0.01%, or for vectors a cosine of 0.43.
    recipe : str, FaceVerifier or path, default="sface"
        For photos, a model that has a threshold, or its file.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's group, numbered from the largest; -1 for a photo with no face.
    n_clusters_ : int
        The number of groups.

    See Also
    --------
    skface.gallery.sort_faces : Every face of a folder, with a table to name them in.

    References
    ----------
    .. [1] F. Murtagh, "A survey of recent advances in hierarchical clustering
       algorithms", The Computer Journal 26(4), 1983.

    Examples
    --------
    >>> FaceClusterer().fit_predict(np.array([[0, 1], [1, 0], [5, 1]])).tolist()
    [1, 0, 0]
    """

    def __init__(
        self,
        threshold: float | None = None,
        *,
        recipe: Recipe = "sface",
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.recipe = recipe
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: None = None) -> Self:
        """Group the faces.

        Parameters
        ----------
        X : list of Face or of photos, or array-like of shape (n_samples, n_features)
            A photo stands for a large face at its centre, or else its largest. Vectors,
            from any network, are compared by their plain cosine.
        y : ignored
            There for Pipelines.

        Returns
        -------
        self
            The fitted clusterer, with each face's group in ``labels_``.
        """
        if _are_vectors(X):
            points = unit_rows(check_samples(self, X, reset=True)[0])
            self.labels_ = average_linkage(
                points,
                _products,
                _COSINE if self.threshold is None else self.threshold,
                self.n_jobs,
            )
        else:
            model = ready_model(self.recipe).set_params(n_jobs=self.n_jobs)
            table = model.read(model.validate(X)).require()
            self.labels_ = np.full(len(table), -1)
            self.labels_[table.is_found] = group(model, table.found, self.threshold)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self


def _are_vectors(X: Any) -> bool:
    if isinstance(X, list | tuple):
        first = X[0] if X else None
        return isinstance(first, list | tuple | np.ndarray) and np.ndim(first) == 1
    array = np.asarray(X)
    return array.dtype.kind in "iufc" if array.ndim == 1 else array.ndim < 3


def group(model: FaceVerifier, faces: FaceTable, threshold: float | None) -> np.ndarray:
    """Return each face's group, by a model's scores."""
    if threshold is None:
        threshold = model.operating_point_.at(_FAR).threshold
    if not faces:
        return np.empty(0, int)
    samples, verifier = faces.samples, model.verifier_
    if (
        samples.ndim != 2
        or verifier.make_template(samples[:1]).shape != samples.shape[1:]
    ):
        raise ValueError(
            f"{type(verifier).__name__} compares no vectors, so it cannot cluster."
        )
    return average_linkage(samples, verifier.compare, threshold, model.n_jobs)


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first @ second.T


def average_linkage(
    points: np.ndarray, score: Score, threshold: float, n_jobs: int | None
) -> np.ndarray:
    """Join groups while the mean score between their points is above the threshold.

    For a score that is linear in each point, that is the score of the groups' means.
    Two groups that are each other's nearest can be joined at once, and joining brings
    no group nearer to a third.
    """
    check_positive(threshold, "threshold")
    means, sizes = points.copy(), np.ones(len(points))
    parent, nearest = np.arange(len(points)), np.zeros(len(points), int)
    active = stale = np.arange(len(points))
    while len(active) > 1:
        nearest[stale], closeness = _nearest(means, score, stale, active, n_jobs)
        active = np.setdiff1d(active, stale[closeness <= threshold])
        first = _first_of_pairs(nearest, active)
        second = nearest[first]
        share = (sizes[second] / (sizes[first] + sizes[second]))[:, None]
        means[first] += share * (means[second] - means[first])
        sizes[first] += sizes[second]
        parent[second] = first
        active = np.setdiff1d(active, second)
        unchanged = np.setdiff1d(active, first)
        stale = active[np.isin(active, first) | ~np.isin(nearest[active], unchanged)]
    while (parent[parent] != parent).any():
        parent = parent[parent]
    _, labels, counts = np.unique(parent, return_inverse=True, return_counts=True)
    by_size = np.argsort(-counts, kind="stable")
    return np.argsort(by_size)[labels]


def _first_of_pairs(nearest: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Return the lower of each two active groups that are each other's nearest."""
    groups = active[np.isin(nearest[active], active)]
    partners = nearest[groups]
    first = groups[(nearest[partners] == groups) & (groups < partners)]
    # If there is no such pair, rounding has broken a tie two ways.
    return first if len(first) else groups[:1]


def _nearest(
    means: np.ndarray,
    score: Score,
    rows: np.ndarray,
    active: np.ndarray,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest other active group of each of ``rows``, and their score."""
    others = means[active]

    def search(part: slice) -> tuple[np.ndarray, np.ndarray]:
        products, each = score(means[rows[part]], others), np.arange(len(rows[part]))
        products[each, np.searchsorted(active, rows[part])] = -np.inf
        best = products.argmax(axis=1)
        return active[best], products[each, best]

    parts = slices(len(rows), _MOST_SCORES // len(active))
    nearest, products = zip(*parallel_map(search, parts, n_jobs), strict=True)
    return np.concatenate(nearest), np.concatenate(products)
