"""What all verifiers share."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._parallel import parallel_map
from .._scoring import ClientScoresMixin
from .._validation import as_labels, check_labels, group_rows, listing
from ..metrics._rates import equal_error_rate
from ..metrics._trials import Trials, client_columns


class TooFewPeopleError(ValueError):
    """A verifier has too few people left to give a score."""


def one_batch(samples: np.ndarray) -> list[np.ndarray]:
    """Serve a client's samples that are already in memory."""
    return [samples]


def _take(samples: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take sorted rows, without a copy if they are adjacent."""
    adjacent = rows[-1] - rows[0] + 1 == len(rows)
    return samples[rows[0] : rows[-1] + 1] if adjacent else samples[rows]


class VerifierMixin(ClientScoresMixin, ClassifierMixin):
    """Make ``score`` 1 minus the EER."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return 1 minus the equal error rate.

        Samples of people who are not enrolled make the impostor trials; if there
        are none, clients claim each other.
        """
        trials = Trials.from_scores(y, self.score_samples(X), self.classes_)
        weights = (
            None if sample_weight is None else np.asarray(sample_weight)[trials.probe]
        )
        return 1 - equal_error_rate(
            trials.y_true, trials.y_score, sample_weight=weights
        )


class BaseVerifier(VerifierMixin, BaseEstimator):
    """A background model, and one template per client.

    ``classes_`` is sorted and ``templates_`` has one entry for each. A subclass
    supplies the four methods at the end.
    """

    n_jobs: int | None
    templates_: np.ndarray

    #: Whether FaceVerifier should add mirror images to the background.
    _mirrored_background = False

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the background and enrol the clients. Rows labelled None are left out."""
        return self.fit_background(X, y).enroll(X, y)

    def fit_background(self, X: Any, y: Any = None) -> Self:
        """Fit what all clients share, and forget any clients.

        Without ``y``, each sample counts as a different person.
        """
        samples = self._check_samples(X, reset=True)
        labels = None
        if y is not None:
            rows, labels = check_labels(y, len(samples))
            samples = samples if len(rows) == len(samples) else samples[rows]
        self._fit_background(samples, labels)
        self._clear()
        return self

    def enroll(self, X: Any, y: Any) -> Self:
        """Add clients, or more samples of enrolled ones. No other score changes."""
        check_is_fitted(
            self, msg="Call fit or fit_background before enroll on %(name)s."
        )
        samples = self._check_samples(X, reset=False)
        rows, labels = check_labels(y, len(samples))
        (classes, groups), samples = group_rows(labels), self._prepare(samples)
        return self._enroll(
            classes, [_take(samples, rows[g]) for g in groups], one_batch
        )

    def remove(self, labels: Any) -> Self:
        """Forget a client, or a list of them, with all that is stored of them."""
        check_is_fitted(self)
        labels = as_labels(labels)
        keep = np.ones(len(self.classes_), dtype=bool)
        keep[self._columns(labels)] = False
        self.classes_, self.templates_ = self.classes_[keep], self.templates_[keep]
        self._forget(labels)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``."""
        return self._score_clients(X, slice(None))

    def _clear(self) -> None:
        self.classes_, self.templates_ = np.empty(0, dtype=object), np.empty(0)

    def _score_clients(self, X: Any, columns: slice | np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        if not len(self.classes_):
            raise TooFewPeopleError("Nobody is enrolled; call enroll first.")
        probes = self._prepare(self._check_samples(X, reset=False))
        return self._compare(probes, self.templates_[columns], self.classes_[columns])

    def _columns(self, labels: Any) -> np.ndarray:
        columns = client_columns(self.classes_, labels)
        if (columns < 0).any():
            unknown = np.asarray(labels, dtype=object)[columns < 0]
            raise ValueError(
                f"Not enrolled: {listing(dict.fromkeys(map(repr, unknown)))}. The "
                "clients are "
                f"{listing(map(repr, self.classes_.tolist()), 5) or 'nobody'}."
            )
        return columns

    def _enroll(
        self,
        classes: np.ndarray,
        sources: list[Any],
        batches: Callable[[Any], Iterable[Any]],
    ) -> Self:
        """Enrol each class from ``batches(source)``, which runs in a worker."""
        known = self.classes_ if len(self.classes_) else classes[:0]
        if (known.dtype.kind == "U") != (classes.dtype.kind == "U"):
            raise ValueError(
                "The new labels and classes_ must both be strings, or neither."
            )
        earlier = [
            self.templates_[i] if i >= 0 else None
            for i in client_columns(known, classes)
        ]
        made = self._make_templates(classes, sources, batches, earlier)
        if len(known):
            merged = np.union1d(known, classes)
            templates = np.empty((len(merged), *made.shape[1:]), made.dtype)
            templates[np.searchsorted(merged, known)] = self.templates_
            templates[np.searchsorted(merged, classes)] = made
            classes, made = merged, templates
        self.classes_, self.templates_ = classes, made
        return self

    def _make_templates(
        self,
        classes: np.ndarray,
        sources: list[Any],
        batches: Callable[[Any], Iterable[Any]],
        earlier: list[np.ndarray | None],
    ) -> np.ndarray:
        jobs = list(zip(sources, classes.tolist(), earlier, strict=True))
        task = partial(self._enroll_one, batches)
        for i, template in enumerate(
            parallel_map(task, jobs, self.n_jobs, "Enrolling")
        ):
            if i == 0:
                made = np.empty((len(jobs), *template.shape), template.dtype)
            made[i] = template
        return made

    def _enroll_one(
        self, batches: Callable[[Any], Iterable[Any]], job: tuple[Any, Any, Any]
    ) -> np.ndarray:
        source, label, earlier = job
        return self._template(batches(source), label, earlier)

    def _forget(self, labels: np.ndarray) -> None:
        """Drop what the background holds of these people."""

    def _prepare(self, samples: np.ndarray) -> np.ndarray:
        """Do the part of enrolment and scoring that is the same for all clients."""
        return samples

    def _check_samples(self, X: Any, *, reset: bool) -> np.ndarray:
        """Return an array with one entry per sample."""
        raise NotImplementedError

    def _fit_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        raise NotImplementedError

    def _template(
        self, batches: Iterable[np.ndarray], label: Any, earlier: np.ndarray | None
    ) -> np.ndarray:
        """Make a client's template from prepared batches, and any earlier one."""
        raise NotImplementedError

    def _compare(
        self, probes: Any, templates: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def check_verifier(verifier: Any) -> BaseVerifier:
    """Require a verifier that enrols one client at a time."""
    if not isinstance(verifier, BaseVerifier):
        raise ValueError(
            "verifier must be a GMMUBMVerifier, MLPVerifier, CosineVerifier or "
            f"CohortNormalizer, not {type(verifier).__name__}. Other classifiers go "
            "in a plain Pipeline."
        )
    return verifier
