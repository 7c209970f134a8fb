"""PLDA for samples that come in two views, such as frontal and profile faces."""

import copy

import numpy as np

from .._linalg import unit_rows
from ._background import spread_over_people
from ._plda import PLDAVerifier
from ._views import (
    ViewRule,
    blend,
    canonical_maps,
    canonical_vectors,
    find_views,
    in_both_views,
)

# One in so many of the people with both views is held out, and these must be ten.
_HELD_OUT, _FEWEST_PEOPLE = 3, 30
# Most samples in which to look for views, and to score against each other.
_MOST_SEARCHED, _MOST_SCORED = 2000, 1200


class MultiViewVerifier(PLDAVerifier):
    """PLDA that gives each of two views its own projection, where the data has two.

    A frontal face and a profile have few features in common, so one projection for
    both cannot link them. This verifier finds the views in the background's vectors,
    with no labels for them. It maps each into one space of identities, by canonical
    correlation [1]_ of each person's means in the two, much as tied factor analysis
    [2]_ does by likelihood.

    A pair in one view gets the score of :class:`PLDAVerifier`. A pair across the views
    gets a weighted sum of that score and the cosine in the common space, with weights
    that are learnt on held-out people. The cosine's weight fades as the people grow
    few. With one view, or fewer than 30 people in both, this is plain PLDA.

    Parameters
    ----------
    max_components : int, default=700
        Most principal axes, for both the likelihood ratio and the views' projections.
    regularization : float, default=1
        As in :class:`PLDAVerifier`.
    normalize : bool, default=False
        Likewise.
    discount : float, default=0
        Likewise.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    n_views_ : {1, 2}
        With 1, it has only the attributes of :class:`PLDAVerifier`.
    view_coef_ : ndarray of shape (2, n_features)
        The log odds of the second view are linear in a centred sample's values and in
        their magnitudes, with these weights.
    view_intercept_ : float
        Their intercept.
    view_means_ : ndarray of shape (2, n_components)
        Each view's mean, along ``components_``.
    projections_ : ndarray of shape (2, n_components, n_directions)
        From there to the common space.
    weights_ : ndarray of shape (3,)
        Across the views, the weights of PLDA's score and of the cosine, and a constant.

    See Also
    --------
    PLDAVerifier : One projection for all samples.

    References
    ----------
    .. [1] A. Li, S. Shan, X. Chen and W. Gao, "Maximizing intra-individual
       correlations for face recognition across pose differences", CVPR 2009.
    .. [2] S. J. D. Prince, J. H. Elder, J. Warrell and F. M. Felisberti, "Tied factor
       analysis for face recognition across large pose differences", IEEE Transactions
       on Pattern Analysis and Machine Intelligence 30(6), 2008.

    Examples
    --------
    >>> rng, y = np.random.default_rng(0), np.arange(240) // 4
    >>> X = rng.normal(size=(60, 10))[y] + rng.normal(0, 0.3, (240, 10))
    >>> X[::2] = 4 + X[::2, ::-1]  # Another view shifts and reorders the features.
    >>> model = MultiViewVerifier().fit_background(X, y).enroll(X[::4], y[::4])
    >>> model.n_views_, model.predict(X[1:20:4]).tolist()
    (2, [0, 1, 2, 3, 4])
    """

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        self.n_views_ = 1
        super().learn_background(samples, labels)
        if labels is None or len(set(labels)) < _FEWEST_PEOPLE:
            return
        codes = np.unique(labels, return_inverse=True)[1]
        rows = spread_over_people(codes, _MOST_SEARCHED)
        searched = np.unique(codes[rows], return_inverse=True)[1]
        if (rule := find_views(samples[rows] - self.mean_, searched)) is None:
            return
        is_second = rule.probabilities(samples - self.mean_) > 0.5
        if len(people := in_both_views(codes, is_second)) < _FEWEST_PEOPLE:
            return
        self.view_coef_, self.view_intercept_ = rule

        # The two scores' units change with the background, so the weights are learnt
        # in units of each model's own deviations.
        is_held_out = np.isin(codes, people[::_HELD_OUT])
        held_out, others = (
            (samples[rows], codes[rows], is_second[rows])
            for rows in (is_held_out, ~is_held_out)
        )
        smaller = copy.copy(self)
        PLDAVerifier.learn_background(smaller, *others[:2])
        units = smaller._learn_projections(*others).std(axis=0)
        if not units.all():
            return
        weights = blend(*(scores / units for scores in smaller._trials(*held_out)))
        impostor = self._learn_projections(samples, codes, is_second)
        means, units = impostor.mean(axis=0), impostor.std(axis=0)
        weights *= units[0] / units
        self.weights_ = np.append(weights, means[0] - weights @ means)

    def _learn_projections(
        self, samples: np.ndarray, codes: np.ndarray, is_second: np.ndarray
    ) -> np.ndarray:
        """Learn them, and return these samples' impostor scores across the views."""
        along = (samples - self.mean_) @ self.components_.T
        self.view_means_, self.projections_ = canonical_maps(along, codes, is_second)
        self.n_views_ = 2
        return self._trials(samples, codes, is_second)[1]

    def _trials(
        self, samples: np.ndarray, codes: np.ndarray, is_second: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the genuine and the impostor scores across the views, as (n, 2)."""
        paired = np.flatnonzero(np.isin(codes, in_both_views(codes, is_second)))
        sides = paired[~is_second[paired]], paired[is_second[paired]]
        first, second = (
            rows[spread_over_people(codes[rows], _MOST_SCORED // 2)] for rows in sides
        )
        prepared = self._whiten(samples[first]), self._whiten(samples[second])
        scores = np.stack(self._both_scores(*prepared), axis=-1).astype(float)
        is_genuine = codes[first, None] == codes[second]
        return scores[is_genuine], scores[~is_genuine]

    def _rows(self, centred: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Put the second view's probability and the canonical vector before PLDA's."""
        if self.n_views_ == 1:
            return super()._rows(centred, along)
        second = ViewRule(self.view_coef_, self.view_intercept_).probabilities(centred)
        canonical = canonical_vectors(
            along, second, self.view_means_, self.projections_
        )
        return np.column_stack([second, canonical, super()._rows(centred, along)])

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        if self.n_views_ == 1:
            return super().compare(samples, templates)
        plda, cosines = self._both_scores(samples, templates)
        across = self.weights_[0] * plda + self.weights_[1] * cosines + self.weights_[2]
        probe, client = samples[:, :1], templates[:, 0] / templates[:, -1]
        chance_of_two_views = probe * (1 - client) + (1 - probe) * client
        return plda + chance_of_two_views * (across - plda)

    def _both_scores(
        self, samples: np.ndarray, templates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        canonical = slice(1, 1 + self.projections_.shape[-1])
        cosines = samples[:, canonical] @ unit_rows(templates[:, canonical]).T
        return super().compare(samples, templates), cosines
