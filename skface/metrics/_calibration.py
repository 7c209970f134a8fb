"""Turn one or several systems' scores into log-likelihood ratios."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._validation import check_labels, check_positive, check_samples


class ScoreCalibrator(ClassifierMixin, BaseEstimator):
    """Calibrate and fuse scores by logistic regression.

    ``X`` has one row per trial and one column per system; ``y`` is true for genuine
    trials. Both kinds weigh the same in the fit, so :meth:`decision_function` is a
    natural log-likelihood ratio. Fit it on the evaluation split.

    Parameters
    ----------
    C : float, default=100
        Inverse strength of the penalty on standardised scores, which keeps the
        weights finite when the two kinds of trial are separated.
    allow_missing : bool, default=False
        Take minus infinity for a system that has no score. Such a trial gets the mean
        of the other systems' ratios, each calibrated alone, or minus infinity if there
        is none.

    Attributes
    ----------
    coef_ : ndarray of shape (n_systems,)
        The weight of each system's score.
    intercept_ : float
        The offset.
    alone_ : ndarray of shape (2, n_systems)
        With ``allow_missing``, each system's weight and offset by itself.
    classes_ : ndarray of shape (2,)
        The labels of impostor and of genuine trials.

    See Also
    --------
    skface.fuse : Calibrate and join whole results.
    skface.metrics.cllr : Measure how well scores are calibrated.

    References
    ----------
    .. [1] N. Brümmer and J. du Preez, "Application-independent evaluation of
       speaker detection", Computer Speech and Language 20, 2006.

    Examples
    --------
    >>> scores = [[0.1], [0.4], [0.6], [0.5], [0.7], [0.9]]
    >>> calibrator = ScoreCalibrator().fit(scores, [0, 0, 0, 1, 1, 1])
    >>> calibrator.predict([[0.2], [0.8]])
    array([0, 1])
    """

    def __init__(self, C: float = 100.0, *, allow_missing: bool = False) -> None:
        self.C = C
        self.allow_missing = allow_missing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn a weight for each system, and an offset.

        Parameters
        ----------
        X : array-like of shape (n_trials, n_systems)
            Each system's score for each trial.
        y : array-like of shape (n_trials,)
            True for genuine trials.

        Returns
        -------
        self : ScoreCalibrator
            The fitted calibrator.
        """
        scores, is_scored = self._validate(X, reset=True)
        rows, labels = check_labels(y, len(scores))
        self.classes_ = np.unique(labels)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported: genuine or not.")
        scores, is_scored = scores[rows].astype(float), is_scored[rows]
        C, is_whole = check_positive(self.C, "C"), is_scored.all(axis=1)
        self.coef_, self.intercept_ = _regress(scores[is_whole], labels[is_whole], C)
        if self.allow_missing:
            columns = zip(scores.T, is_scored.T, strict=True)
            fits = [_regress(s[has, None], labels[has], C) for s, has in columns]
            self.alone_ = np.transpose([(coef[0], offset) for coef, offset in fits])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each trial's log-likelihood ratio.

        Parameters
        ----------
        X : array-like of shape (n_trials, n_systems)
            Each system's score for each trial.

        Returns
        -------
        ratios : ndarray of shape (n_trials,)
            The ratios, as natural logarithms; above zero, genuine is the likelier.
        """
        check_is_fitted(self)
        scores, is_scored = self._validate(X, reset=False)
        ratios = scores @ self.coef_ + self.intercept_
        if (is_partial := ~is_scored.all(axis=1)).any():
            weights, offsets = self.alone_
            alone = np.ma.array(scores * weights + offsets, mask=~is_scored)[is_partial]
            ratios[is_partial] = alone.mean(axis=1).filled(-np.inf)
        return ratios

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likelier kind of each trial.

        Parameters
        ----------
        X : array-like of shape (n_trials, n_systems)
            Each system's score for each trial.

        Returns
        -------
        labels : ndarray of shape (n_trials,)
            Values from ``classes_``.
        """
        is_genuine = self.decision_function(X) > 0
        return self.classes_[is_genuine.astype(int)]

    def _validate(self, X: ArrayLike, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores, with 0 for missing ones, and a mask of the others."""
        if not self.allow_missing:
            scores, _ = check_samples(self, X, reset=reset)
            return scores, np.ones(scores.shape, bool)
        is_scored = np.asarray(X) != -np.inf
        return check_samples(self, np.where(is_scored, X, 0), reset=reset)[0], is_scored

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _regress(scores: np.ndarray, y: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    """Return the weights and the offset, from a fit on standardised scores."""
    # Slow to import, and not needed to load a saved model.
    from sklearn.linear_model import LogisticRegression

    mean, spread = scores.mean(axis=0), scores.std(axis=0)
    if not spread.any() and len(np.unique(y)) == 2:
        return np.zeros_like(mean), 0.0
    spread[spread == 0] = 1
    model = LogisticRegression(
        C=C, class_weight="balanced", solver="newton-cholesky", tol=1e-8
    )
    coef = model.fit((scores - mean) / spread, y).coef_[0] / spread
    return coef, float(model.intercept_[0] - mean @ coef)
