"""Any library's classifier as a verifier."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from .._validation import check_labels
from ..metrics import client_scores
from ._base import VerifierMixin


class OpenSetClassifier(MetaEstimatorMixin, VerifierMixin, BaseEstimator):
    """Make a classifier or a Pipeline understand strangers.

    Rows labelled None are left out of ``fit``, and ``score`` is 1 minus the equal
    error rate, so a search works on a protocol or with :class:`OpenSetKFold`.

    Parameters
    ----------
    estimator : classifier
        Any that gives a score per class, by ``score_samples``,
        ``decision_function`` or ``predict_proba``; the first of these is used.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone.
    classes_ : ndarray of shape (n_clients,)
        The clients.

    See Also
    --------
    OpenSetKFold : Folds with strangers in their test rows.
    FaceVerifier : Also enrols people later, and keeps a threshold.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [8], [9], [4]], ["ada", "ada", "bob", "bob", None]
    >>> OpenSetClassifier(GaussianNB()).fit(X, y).classes_.tolist()
    ['ada', 'bob']
    """

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    @property
    def classes_(self) -> np.ndarray:
        """The clients, in the order of the scores."""
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features, where the classifier counts them."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the features, where the classifier has them."""
        return self.estimator_.feature_names_in_

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a clone of the classifier on the clients' rows.

        Parameters
        ----------
        X : array-like of length n_samples
            Whatever the classifier takes.
        y : array-like of shape (n_samples,)
            Who is in each sample; None for somebody who is not a client.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        [samples] = indexable(X)
        n_samples = samples.shape[0] if hasattr(samples, "shape") else len(samples)
        rows, labels = check_labels(y, n_samples)
        if len(rows) < n_samples:
            samples = _take(samples, rows)
        self.estimator_ = clone(self.estimator).fit(samples, labels)
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``.

        Parameters
        ----------
        X : array-like of length n_samples
            Whatever the classifier takes.

        Returns
        -------
        ndarray of shape (n_samples, n_clients)
            Each sample's score for each class. Higher is more alike.
        """
        check_is_fitted(self)
        return client_scores(self.estimator_, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _take(samples: Any, rows: np.ndarray) -> Collection:
    """Select rows of a list, an array, a sparse matrix or a data frame."""
    if isinstance(samples, list | tuple):
        return [samples[row] for row in rows]
    return getattr(samples, "iloc", samples)[rows]
