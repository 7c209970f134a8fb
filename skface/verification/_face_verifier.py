"""A whole system, from photos to decisions."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._parallel import parallel_map, slices, using_jobs
from .._validation import (
    as_labels,
    check_bags,
    check_count,
    check_labels,
    group_rows,
    labels_or_none,
    listing,
    object_array,
)
from ..metrics._trials import Trials
from ..preprocessing import WindowExtension, as_faces
from ..preprocessing._degradation import degraded_copies
from ..preprocessing._eyes import locate_eyes, no_face_message
from ._base import VerifierMixin, check_verifier
from ._operating_point import OperatingPoint
from ._samples import decoded_runs, fingerprint, sample_names, spread_over_people

_PROBE_BATCH, _WINDOW_BATCH = 128, 330


class FaceVerifier(VerifierMixin, BaseEstimator):
    """Features, a verifier and a threshold: enrol, verify and identify people.

    The features and the background are fitted on the original images. Clients are
    then enrolled one at a time, and probes scored in batches, so memory does not
    grow with the number of images or windows. An image in which an
    :class:`EyeLocator` finds no face is skipped in training, with a warning, and
    scores minus infinity as a probe.

    Parameters
    ----------
    features : transformer or None
        From faces to what the verifier takes. With None, ``X`` is already that,
        such as a deep network's embeddings.
    verifier : GMMUBMVerifier, MLPVerifier, CosineVerifier or CohortNormalizer
    extension : WindowExtension, optional
        Makes more enrolment windows from each image.
    max_background : int or None, default=None
        Most images to fit the features and the background on.
    n_degraded : int, default=0
        Number of noisy, blurred or compressed copies of its images to add to the
        verifier's background. A :class:`CosineVerifier` learns from them that two
        people do not match just because both photos are poor.
    n_jobs : int, optional
        Number of threads for every part that does not set its own; all cores by
        default.

    Attributes
    ----------
    features_, verifier_ : the fitted parts
    classes_ : array of shape (n_clients,)
    operating_point_ : OperatingPoint
        The threshold and its error rates, after :meth:`calibrate`.
    skipped_ : list of str
        Images with no face in the last ``fit``, ``fit_background`` or ``enroll``.
    """

    def __init__(
        self,
        features: Any,
        verifier: Any,
        extension: WindowExtension | None = None,
        *,
        max_background: int | None = None,
        n_degraded: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.verifier = verifier
        self.extension = extension
        self.max_background = max_background
        self.n_degraded = n_degraded
        self.n_jobs = n_jobs

    @property
    def classes_(self) -> np.ndarray:
        """The enrolled clients, sorted."""
        return self.verifier_.classes_

    @property
    def threshold_(self) -> float:
        """The lowest score that :meth:`verify` accepts."""
        return self._operating_point().threshold

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the background and enrol the clients. Rows labelled None are left out."""
        with using_jobs(self.n_jobs):
            data = self._training_data(X, y, reset=True)
            return self._fit_background(*data)._enroll(*data)

    def fit_background(self, X: Any, y: Any) -> Self:
        """Fit the features and the background, and forget any clients and threshold."""
        with using_jobs(self.n_jobs):
            return self._fit_background(*self._training_data(X, y, reset=True))

    def enroll(self, X: Any, y: Any) -> Self:
        """Add clients, or more images of enrolled ones. No other score changes.

        An image that a client was already enrolled with is not counted twice.
        """
        check_is_fitted(self)
        with using_jobs(self.n_jobs):
            return self._enroll(*self._training_data(X, y))

    def remove(self, labels: Any) -> Self:
        """Forget a client, or a list of them, with all that is stored of them."""
        check_is_fitted(self)
        labels = as_labels(labels)
        self.verifier_.remove(labels)
        for label in labels:
            self.background_images_.pop(label, None)
            self.client_images_.pop(label, None)
        self.skipped_: list[str] = []
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Return one row per sample, with a score for each of ``classes_``."""
        check_is_fitted(self)
        return self._scores(self._samples(X), slice(None))

    def score_claims(self, X: Any, claims: Any) -> np.ndarray:
        """Return each sample's score for the client it claims; one claim serves all."""
        check_is_fitted(self)
        samples, claims = self._samples(X), np.asarray(claims, dtype=object)
        if claims.ndim and claims.shape != (len(samples),):
            raise ValueError(
                f"X has {len(samples)} samples, but there are {claims.size} claims."
            )
        claimed = self.verifier_._columns(np.broadcast_to(claims, len(samples)))
        columns, position = np.unique(claimed, return_inverse=True)
        return self._scores(samples, columns)[np.arange(len(samples)), position]

    def calibrate(self, X: Any, y: Any, far: float | None = None) -> Self:
        """Set the threshold for a FAR, or at the EER, on images not used in training.

        ``X`` should hold clients and strangers, the strangers labelled None or with
        their own names, which makes the intervals right. A FAR needs at least
        ``3 / far`` impostor trials.
        """
        check_is_fitted(self)
        samples = self._samples(X)
        trained = set().union(
            *self.background_images_.values(), *self.client_images_.values()
        )
        seen = [
            digest in trained
            for digest in parallel_map(fingerprint, list(samples), self.n_jobs)
        ]
        if any(seen):
            raise ValueError(
                "A threshold set on training images is far too strict for new ones, "
                "and the model was trained on these: "
                f"{listing(sample_names(samples)[seen])}."
            )
        trials = Trials.from_scores(y, self.score_samples(samples), self.classes_)
        self.operating_point_ = OperatingPoint.from_trials(trials, far)
        return self

    def verify(self, X: Any, claims: Any) -> np.ndarray:
        """Say whether each sample is the client it claims to be."""
        threshold = self.threshold_
        return self.score_claims(X, claims) >= threshold

    def identify(self, X: Any) -> np.ndarray:
        """Return each sample's client, or None for a stranger.

        The threshold is stricter than ``verify``'s: see
        :meth:`OperatingPoint.identification_threshold`.
        """
        self._operating_point()
        return self._names(self.score_samples(X))

    def _names(self, scores: np.ndarray) -> np.ndarray:
        threshold = self._operating_point().identification_threshold(len(self.classes_))
        best = self.classes_[scores.argmax(axis=1)]
        return labels_or_none(best, scores.max(axis=1) >= threshold)

    def _operating_point(self) -> OperatingPoint:
        if not hasattr(self, "operating_point_"):
            raise NotFittedError(
                "There is no threshold yet: call fit, and then calibrate."
            )
        return self.operating_point_

    def _samples(self, X: Any, reset: bool = False) -> np.ndarray:
        if self.features is not None:
            return as_faces(X)
        if self.extension is not None or self.n_degraded:
            raise ValueError(
                "extension and n_degraded need faces, so features must not be None."
            )
        check_bags(self, X, reset=reset)  # Here, errors can name the right sample.
        return object_array(
            map(np.asarray, X if isinstance(X, list) else np.asarray(X))
        )

    def _training_data(
        self, X: Any, y: Any, reset: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return clients' samples with a face, their labels and fingerprints."""
        samples = self._samples(X, reset)
        rows, labels = check_labels(y, len(samples))
        samples, found = locate_eyes(self.features, samples[rows])
        skipped = sample_names(samples)[~found].tolist()
        if not found.any():
            raise ValueError(no_face_message(skipped))
        if skipped:
            warnings.warn(no_face_message(skipped), stacklevel=3)
        self.skipped_ = skipped
        digests = np.array(list(parallel_map(fingerprint, list(samples[found]))))
        return samples[found], labels[found], digests

    def _fit_background(
        self, samples: np.ndarray, labels: np.ndarray, digests: np.ndarray
    ) -> Self:
        verifier = clone(check_verifier(self.verifier))
        rows = np.arange(len(samples))
        if self.max_background is not None:
            rows = spread_over_people(
                labels, check_count(self.max_background, "max_background")
            )
        features, background, people = self._fit_features(
            samples[rows], labels[rows], verifier._mirrored_background
        )
        self.verifier_ = verifier.fit_background(background, people)
        self.features_ = features
        self.background_images_ = {
            label.item(): digests[rows[group]].tolist()
            for label, group in zip(*group_rows(labels[rows]), strict=True)
        }
        self.client_images_: dict[Any, list[str]] = {}
        self.__dict__.pop("operating_point_", None)
        return self

    def _fit_features(
        self, samples: np.ndarray, labels: np.ndarray, mirrored: bool
    ) -> tuple[Any, Any, np.ndarray]:
        """Return the fitted features, and the verifier's background with its labels."""
        n_degraded = check_count(self.n_degraded, "n_degraded", 0)
        if self.features is None:
            return None, list(samples), labels
        if mirrored and self.extension and self.extension.mirror:
            samples = object_array(WindowExtension(0, 0).extend(samples))
            labels = labels.repeat(2)
        features = clone(self.features)
        background = features.fit_transform(samples, labels)
        if n_degraded:
            rows = np.resize(
                np.random.default_rng(0).permutation(len(samples)), n_degraded
            )
            copies = features.transform(degraded_copies(samples[rows]))
            background = np.concatenate([background, copies])
            labels = np.append(labels, labels[rows])
        return features, background, labels

    def _enroll(
        self, samples: np.ndarray, labels: np.ndarray, digests: np.ndarray
    ) -> Self:
        new = np.flatnonzero(
            [
                digest not in self.client_images_.get(label, ())
                for label, digest in zip(labels.tolist(), digests, strict=True)
            ]
        )
        if len(new):
            classes, groups = group_rows(labels[new])
            self.verifier_._enroll(
                classes, [samples[new[g]] for g in groups], self._batches
            )
            for label, group in zip(classes.tolist(), groups, strict=True):
                self.client_images_.setdefault(label, []).extend(
                    digests[new[group]].tolist()
                )
        return self

    def _batches(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the features of one client's windows, a bounded number at a time."""
        windows = (
            iter(samples) if self.extension is None else self.extension.extend(samples)
        )
        while batch := list(islice(windows, _WINDOW_BATCH)):
            for run in decoded_runs(batch):
                checked = self.verifier_._check_samples(
                    self._transform(run), reset=False
                )
                yield self.verifier_._prepare(checked)

    def _transform(self, samples: Any) -> Any:
        return (
            list(samples)
            if self.features_ is None
            else self.features_.transform(samples)
        )

    def _scores(self, samples: np.ndarray, columns: slice | np.ndarray) -> np.ndarray:
        # Equal batches, in fours, keep the cores evenly busy.
        n_batches = 4 * math.ceil(len(samples) / (4 * _PROBE_BATCH))
        parts = slices(len(samples), math.ceil(len(samples) / max(n_batches, 1)))
        scores = np.empty((len(samples), len(self.classes_[columns])))
        task = partial(self._score_batch, columns)
        batches = parallel_map(
            task, [samples[p] for p in parts], self.n_jobs, "Scoring"
        )
        for part, batch in zip(parts, batches, strict=True):
            scores[part] = batch
        return scores

    def _score_batch(
        self, columns: slice | np.ndarray, samples: np.ndarray
    ) -> np.ndarray:
        return np.vstack(
            [self._score_run(columns, run) for run in decoded_runs(samples)]
        )

    def _score_run(
        self, columns: slice | np.ndarray, samples: np.ndarray
    ) -> np.ndarray:
        samples, found = locate_eyes(self.features_, samples)
        scores = np.full((len(samples), len(self.classes_[columns])), -np.inf)
        if found.any():
            scores[found] = self.verifier_._score_clients(
                self._transform(samples[found]), columns
            )
        return scores

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "verifier_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.features is None
        tags.input_tags.three_d_array = True
        return tags
