"""Score normalisation by a cohort."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone

from .._validation import check_count, group_rows
from ..metrics._trials import client_columns
from ._base import BaseVerifier, TooFewPeopleError, check_verifier, one_batch
from ._cosine import CosineVerifier


class CohortNormalizer(BaseVerifier):
    """T-norm for any verifier: measure a score against the probe's scores on others.

    The cohort is the people of the background, so enrolling somebody moves no other
    score. A claim's cohort leaves out the person claimed. The score, less the
    cohort's mean and over its standard deviation, is a Student's t statistic; it is
    returned as the matching normal deviate, so that a threshold means about the same
    for a cohort of any size. With fewer than two others there is no spread, and the
    score is only centred.

    Parameters
    ----------
    verifier : verifier, optional
        By default a :class:`CosineVerifier`.
    max_cohort : int, default=500
        Most people in the cohort, which bounds the cost of a score.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    verifier_ : verifier
        Holds the background; the clients are here in ``templates_``.
    classes_ : array of shape (n_clients,)
    cohort_labels_, cohort_templates_ : arrays with one entry per member
        When a member is removed, a client who is not yet one takes their place.
    """

    def __init__(
        self, verifier: Any = None, *, max_cohort: int = 500, n_jobs: int | None = None
    ) -> None:
        self.verifier = verifier
        self.max_cohort = max_cohort
        self.n_jobs = n_jobs

    @property
    def _mirrored_background(self) -> bool:  # type: ignore[override]
        return getattr(self.verifier, "_mirrored_background", False)

    @property
    def n_features_in_(self) -> int:
        """The number of features that the verifier was fitted on."""
        return self.verifier_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.verifier_.feature_names_in_

    def _check_samples(self, X: Any, *, reset: bool) -> np.ndarray:
        if reset:
            given = CosineVerifier() if self.verifier is None else self.verifier
            self.verifier_ = clone(check_verifier(given))
        return self.verifier_._check_samples(X, reset=reset)

    def _fit_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        most = check_count(self.max_cohort, "max_cohort", 3)
        self.verifier_._fit_background(samples, labels)
        self.verifier_._clear()
        people, groups = group_rows(
            np.arange(len(samples)) if labels is None else labels
        )
        chosen = (
            np.linspace(0, len(people) - 1, min(most, len(people))).round().astype(int)
        )
        self.cohort_labels_ = (
            np.full(len(chosen), None) if labels is None else people[chosen]
        )
        sources = [groups[i] for i in chosen]
        prepared = self._prepare(samples[np.concatenate(sources)])
        ends = np.cumsum([len(rows) for rows in sources])
        self.cohort_templates_ = self._make_templates(
            self.cohort_labels_,
            np.split(prepared, ends[:-1]),
            one_batch,
            [None] * len(chosen),
        )
        self.n_cohort_ = len(chosen)

    def _template(
        self, batches: Iterable[np.ndarray], label: Any, earlier: np.ndarray | None
    ) -> np.ndarray:
        return self.verifier_._template(batches, label, earlier)

    def _prepare(self, samples: np.ndarray) -> np.ndarray:
        return self.verifier_._prepare(samples)

    def _compare(
        self, probes: Any, templates: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        if len(self.cohort_labels_) < min(3, self.n_cohort_):
            raise TooFewPeopleError(
                "Removals have left fewer than three people in the cohort, too few to "
                "score with. Fit again; for a gallery, make a new one with "
                "--background."
            )
        scores = self.verifier_._compare(probes, templates, labels)
        cohort = self.verifier_._compare(
            probes, self.cohort_templates_, self.cohort_labels_
        )
        return _t_norm(scores, cohort, client_columns(self.cohort_labels_, labels))

    def _forget(self, labels: np.ndarray) -> None:
        self.verifier_._forget(labels)
        stay = client_columns(labels, self.cohort_labels_) < 0
        outside = np.flatnonzero(client_columns(self.cohort_labels_, self.classes_) < 0)
        join = outside[: self.n_cohort_ - stay.sum()]
        self.cohort_labels_ = self.cohort_labels_[stay]
        self.cohort_templates_ = self.cohort_templates_[stay]
        if len(join):
            self.cohort_labels_ = np.append(self.cohort_labels_, self.classes_[join])
            self.cohort_templates_ = np.vstack(
                [self.cohort_templates_, self.templates_[join]]
            )


def _t_norm(scores: np.ndarray, cohort: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Normalise each column ``j`` by the cohort without its column ``own[j]``."""
    centre = cohort.mean(axis=1, keepdims=True)
    cohort = cohort - centre
    left_out = np.where(own >= 0, cohort[:, own], 0)
    size = np.maximum(cohort.shape[1] - (own >= 0), 1)
    mean = -left_out / size
    total = np.square(cohort).sum(axis=1, keepdims=True)
    squares = np.maximum(total - left_out**2 - size * mean**2, 1e-12 * total + 1e-300)
    excess = scores - centre - mean
    # Wallace's (1959) approximation, for t with size - 1 degrees of freedom.
    t_squared_by_df = excess**2 * size / (size + 1) / squares
    deviates = np.sqrt(np.maximum(size - 1.5, 0) * np.log1p(t_squared_by_df))
    return np.where(size > 1, np.sign(excess) * deviates, excess)
