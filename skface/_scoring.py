"""Derive a classifier's methods from its per-client scores."""

from typing import Any

import numpy as np

from ._validation import labels_or_none


class ClientScoresMixin:
    """Add ``predict`` and ``decision_function`` to ``score_samples``."""

    classes_: Any

    def score_samples(self, X: Any) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores; for two classes, the second minus the first."""
        scores = self.score_samples(X)
        if scores.shape[1] != 2:
            return scores
        first, second = scores.T
        return np.subtract(
            second, first, out=np.zeros(len(scores)), where=first != second
        )

    def predict(self, X: Any) -> np.ndarray:
        """Return the best-scoring client, or None for an image with no face."""
        scores = self.score_samples(X)
        labels, scored = (
            self.classes_[scores.argmax(axis=1)],
            scores.max(axis=1) > -np.inf,
        )
        return labels if scored.all() else labels_or_none(labels, scored)
