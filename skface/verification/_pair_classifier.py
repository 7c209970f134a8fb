"""Any estimator as a classifier of pairs."""

from __future__ import annotations

from collections.abc import Collection
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._linalg import unit_rows
from .._pipelines import last_step, learns, steps_of, transform
from .._validation import check_share
from ..detection import find_faces
from ..metrics import Curve, client_scores, threshold_at_eer
from ._base import BaseVerifier
from ._face_verifier import FaceVerifier
from ._pairs import Pairs, as_flags


class PairClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Say whether a pair shows one person, so that a search can tune on pairs.

    The estimator is trained on the pairs' samples. Those that a chain of genuine pairs
    joins count as one person, and all others as different people.

    Parameters
    ----------
    estimator : estimator
        A :class:`FaceVerifier`, a verifier, or a Pipeline that ends in one. A
        transformer's vectors are compared by their cosine, and so are any other
        classifier's centred scores.
    validation_fraction : float, default=0.2
        The share of the people who are not trained on, and whose pairs set the
        threshold. An estimator that learns nothing sets it on all pairs.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone.
    threshold_ : float
        The score at the equal error rate.
    classes_ : ndarray of shape (2,)
        The labels of impostor and of genuine pairs.

    See Also
    --------
    PairProtocol : Its ``development`` and ``cv`` are what a search needs.

    Examples
    --------
    >>> from skface import EmbeddingVerifier
    >>> a, b, c = [1.0, 0.0], [0.9, 0.1], [0.0, 1.0]
    >>> model = PairClassifier(EmbeddingVerifier()).fit([(a, b), (a, c)], [1, 0])
    >>> model.predict([(b, a), (b, c)]).tolist()
    [1, 0]
    """

    def __init__(
        self, estimator: BaseEstimator, *, validation_fraction: float = 0.2
    ) -> None:
        self.estimator = estimator
        self.validation_fraction = validation_fraction

    def fit(self, X: Collection, y: ArrayLike) -> Self:
        """Train the estimator, and set the threshold.

        Parameters
        ----------
        X : array-like of shape (n_pairs, 2, ...)
            Each side is a photo or an array, or a list of those.
        y : array-like of shape (n_pairs,)
            1 or True for one person; 0, -1 or False for two.

        Returns
        -------
        self
            The fitted classifier.
        """
        check_consistent_length(X, y)
        check_share(self.validation_fraction, "validation_fraction")
        same, pairs = as_flags(y), Pairs.from_samples(X)
        person = np.unique(pairs.link(same), return_inverse=True)[1]
        draws = np.random.default_rng(0).random(person.max() + 1)
        is_held = (draws < self.validation_fraction)[person]
        tried = is_held[pairs.firsts].all(axis=1)
        if not needs_fit(self.estimator) or len(set(same[tried])) < 2:
            is_held[:], tried[:] = False, True
        is_trained = ~is_held & find_faces(None, pairs.X)[1]
        self.estimator_ = fit_for_pairs(
            self.estimator, pairs.X[is_trained], person[is_trained]
        )
        scores = pair_scores(self.estimator_, pairs.take(tried))
        self.threshold_, self.classes_ = (
            threshold_at_eer(same[tried], scores),
            np.unique(y),
        )
        return self

    def decision_function(self, X: Collection) -> np.ndarray:
        """Score pairs.

        Parameters
        ----------
        X : array-like of shape (n_pairs, 2, ...)
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_pairs,)
            The scores less the threshold; minus infinity where a side has no face.
        """
        check_is_fitted(self)
        return pair_scores(self.estimator_, Pairs.from_samples(X)) - self.threshold_

    def predict(self, X: Collection) -> np.ndarray:
        """Decide pairs.

        Parameters
        ----------
        X : array-like of shape (n_pairs, 2, ...)
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_pairs,)
            Labels from ``classes_``.
        """
        is_same = self.decision_function(X) >= 0
        return self.classes_[np.where(is_same, -1, 0)]

    def score(
        self, X: Collection, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return 1 minus the equal error rate, which does not depend on the threshold.

        Parameters
        ----------
        X : array-like of shape (n_pairs, 2, ...)
            As for :meth:`fit`.
        y : array-like of shape (n_pairs,)
            Their labels.
        sample_weight : array-like of shape (n_pairs,), optional
            The weight of each pair.

        Returns
        -------
        float
            1 minus the EER, so higher is better.
        """
        scores = self.decision_function(X)
        return 1 - Curve(y, scores, sample_weight).hter_at_eer()


def needs_fit(estimator: BaseEstimator) -> bool:
    """Say whether an estimator must be trained before it can score pairs.

    Parameters
    ----------
    estimator : estimator
        What :class:`PairClassifier` takes.

    Returns
    -------
    bool
        False if it is pretrained, or has no step that learns.
    """
    if isinstance(estimator, FaceVerifier):
        return not estimator.pretrained
    return learns(estimator)


def fit_for_pairs(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray
) -> BaseEstimator:
    """Train a copy of an estimator, with nobody enrolled.

    Parameters
    ----------
    estimator : estimator
        What :class:`PairClassifier` takes.
    X : ndarray of length n_samples
        The samples.
    y : ndarray of shape (n_samples,)
        Who is in each.

    Returns
    -------
    estimator
        The trained copy, for :func:`pair_scores`.
    """
    if isinstance(estimator, FaceVerifier):
        if estimator.pretrained:
            return estimator.without_people()
        return clone(estimator).fit_background(X, y)
    model = Pipeline(steps_of(clone(estimator)))
    if not isinstance(model[-1], BaseVerifier):
        return model.fit(X, y)
    if features := model[:-1]:
        X = features.fit_transform(X, y)
    system = FaceVerifier(None, model[-1])
    system = (
        system.without_people() if system.pretrained else system.fit_background(X, y)
    )
    return Pipeline([*features.steps, (model.steps[-1][0], system)])


def pair_scores(model: BaseEstimator, pairs: Pairs) -> np.ndarray:
    """Score pairs with a model from :func:`fit_for_pairs`.

    Parameters
    ----------
    model : estimator
        Ready for use.
    pairs : Pairs
        The pairs.

    Returns
    -------
    ndarray of shape (n_pairs,)
        One score for each pair; minus infinity where a side has no face.
    """
    usable, is_kept = pairs.without(~find_faces(None, pairs.X)[1])
    scores = np.full(len(is_kept), -np.inf)
    if is_kept.any():
        scores[is_kept] = _scores(model, usable.take(np.arange(len(usable.pairs))))
    return scores


def _scores(model: BaseEstimator, pairs: Pairs) -> np.ndarray:
    if isinstance(system := last_step(model), FaceVerifier):
        rows = transform(Pipeline(steps_of(model)[:-1]), pairs.X)
        return system.score_indexed(pairs._replace(X=rows))
    if system is None or hasattr(system, "transform"):
        vectors = transform(model, pairs.X)
    else:
        likeness = client_scores(model, pairs.X)
        vectors = likeness - likeness.mean(axis=1, keepdims=True)
    units = unit_rows(vectors.reshape(len(vectors), -1).astype(float, copy=False))
    # Pair by pair, since a copy of each pair's vectors could be large.
    means = unit_rows(np.array([units[side].sum(axis=0) for side in pairs.sides]))
    return np.array([means[i] @ means[j] for i, j in pairs.pairs])
