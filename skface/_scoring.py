"""Derive a classifier's methods from its per-client scores."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._validation import labels_or_none


class ClientScoresMixin:
    """Add ``predict`` and ``decision_function`` to ``score_samples``."""

    classes_: Any  # An attribute, or a property.

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``.

        Parameters
        ----------
        X : array-like of length n_samples
            Samples of the kind that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Each sample's score for each class. Higher is more alike.
        """
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return the scores; for two classes, the second minus the first.

        Parameters
        ----------
        X : array-like of length n_samples
            Samples of the kind that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            The scores, as scikit-learn's classifiers give them.
        """
        scores = self.score_samples(X)
        if scores.shape[1] != 2:
            return scores
        first, second = scores.T
        # Where there is no face, both are -inf.
        differ = first != second
        return np.subtract(second, first, out=np.zeros(len(scores)), where=differ)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the best-scoring client, or None for an image with no face.

        Parameters
        ----------
        X : array-like of length n_samples
            Samples of the kind that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``. A stranger gets one too.
        """
        scores = self.score_samples(X)
        labels = self.classes_[scores.argmax(axis=1)]
        scored = scores.max(axis=1) > -np.inf
        return labels if scored.all() else labels_or_none(labels, scored)
