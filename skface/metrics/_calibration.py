"""Turn one or several systems' scores into log-likelihood ratios."""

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

    Attributes
    ----------
    coef_ : ndarray of shape (n_systems,)
        The weight of each system's score.
    intercept_ : float
        The offset.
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

    def __init__(self, C: float = 100.0) -> None:
        self.C = C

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
        # Slow to import, and not needed to load a saved model.
        from sklearn.linear_model import LogisticRegression

        scores, _ = check_samples(self, X, reset=True)
        rows, labels = check_labels(y, len(scores))
        if len(np.unique(labels)) > 2:
            raise ValueError("Only binary classification is supported: genuine or not.")
        scores = scores[rows].astype(float)
        mean, spread = scores.mean(axis=0), scores.std(axis=0)
        spread[spread == 0] = 1
        C = check_positive(self.C, "C")
        model = LogisticRegression(
            C=C, class_weight="balanced", solver="newton-cholesky", tol=1e-8
        )
        model.fit((scores - mean) / spread, labels)
        self.classes_ = model.classes_
        self.coef_ = model.coef_[0] / spread
        self.intercept_ = float(model.intercept_[0] - mean @ self.coef_)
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
            Natural logarithms; above zero, genuine is the likelier.
        """
        check_is_fitted(self)
        return check_samples(self, X, reset=False)[0] @ self.coef_ + self.intercept_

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
