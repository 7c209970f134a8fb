"""What the classifiers share."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._scoring import ClientScoresMixin
from .._validation import check_labels, check_samples


class BaseIdentifier(ClientScoresMixin, ClassifierMixin, BaseEstimator):
    """A classifier with a score per class, which leaves out rows labelled None."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on the rows that belong to clients.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Vectors, or arrays of one shape.
        y : array-like of shape (n_samples,)
            Who is in each sample; None for somebody who is not a client.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        vectors, _ = check_samples(self, X, reset=True)
        rows, labels = check_labels(y, len(vectors))
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._fit(vectors[rows], codes)
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Vectors, or arrays of one shape.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Each sample's score for each class. Higher is more alike.
        """
        check_is_fitted(self)
        return self._score(check_samples(self, X, reset=False)[0])

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the accuracy on the rows that are not labelled None.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Vectors, or arrays of one shape.
        y : array-like of shape (n_samples,)
            Who is in each sample; None for somebody who is not a client.
        sample_weight : array-like of shape (n_samples,), optional
            How much each sample counts.

        Returns
        -------
        float
            The share that is named rightly.
        """
        predicted = self.predict(X)
        rows, labels = check_labels(y, len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(predicted[rows] == labels, weights=weights))

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        """Learn from X (n_samples, n_features) and indices into ``classes_``."""
        raise NotImplementedError

    def _score(self, X: np.ndarray) -> np.ndarray:
        """Map (n_samples, n_features) to (n_samples, n_classes)."""
        raise NotImplementedError
