"""What the classifiers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._scoring import ClientScoresMixin
from .._validation import check_labels, check_samples


class BaseIdentifier(ClientScoresMixin, ClassifierMixin, BaseEstimator):
    """A classifier with a score per class, which leaves out rows labelled None."""

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on the rows that belong to clients."""
        vectors, _ = check_samples(self, X, reset=True)
        rows, labels = check_labels(y, len(vectors))
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._fit(vectors[rows], codes)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``."""
        check_is_fitted(self)
        return self._score(check_samples(self, X, reset=False)[0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the rows that are not labelled None."""
        predicted = self.predict(X)
        rows, labels = check_labels(y, len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(predicted[rows] == labels, weights=weights))

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        raise NotImplementedError

    def _score(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError
