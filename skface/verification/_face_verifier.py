"""A whole system, from photos to decisions."""

import copy
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, compress, islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._parallel import even_slices, parallel_map, stack, using_jobs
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
from ..alignment import WindowExtension
from ..detection import Detector, NoFaceError, no_face_message
from ..metrics import Trials
from ..photos import FingerprintIndex, Samples, as_faces, fingerprint, sample_names
from ._background import describe, fit_features, make_copies, require_variants
from ._base import (
    BaseVerifier,
    VerifierMixin,
    check_verifier,
    enrolled_columns,
    require_clients,
)
from ._operating_point import USUAL_FAR, OperatingPoint
from ._pairs import distinct, score_pairs
from ._samples import as_rows, decoded_runs, map_faces, regular, spread_over_people
from ._sface import known_operating_point, suited_verifier
from ._training_set import TrainingSet

_PROBE_BATCH, _WINDOW_BATCH = 128, 330


class FaceVerifier(VerifierMixin, BaseEstimator):
    """Features, a verifier and a threshold: enrol, verify and identify people.

    The features and the background are fitted on the original images. Clients are
    then enrolled one at a time, and probes scored in batches, so memory does not
    grow with the number of images or windows. A photo in which the detector finds
    no face is skipped in training, with a warning, and scores minus infinity as a
    probe.

    Parameters
    ----------
    features : transformer or None
        From faces to what the verifier takes. With None, ``X`` is already that,
        such as a deep network's embeddings.
    verifier : BaseVerifier
        Such as :class:`CosineVerifier` or :class:`GMMUBMVerifier`.
    extension : WindowExtension, optional
        Makes more enrolment windows from each image.
    detector : detector, optional
        Finds the faces: a :class:`FaceDetector`, an :class:`EyeLocator`, or any
        object whose ``detect(photo)`` gives a list of :class:`Face`, largest first.
    which_face : {"largest", "central"}, default="largest"
        The face that a photo of several means, unless its eyes are given.
    max_background : int or None, default=None
        Most images to fit the features and the background on.
    max_feature_images : int or None, default=None
        Most of those to fit the features on. They then describe the background in
        batches, so that only their output need fit in memory.
    n_degraded : int, default=0
        Number of noisy, blurred or compressed copies of its images to add to the
        verifier's background. A :class:`PLDAVerifier` or a :class:`CosineVerifier`
        learns from them that two people do not match just because both photos are poor.
    n_turned : int, default=0
        Most copies to add in which the head is turned a little, up to three of each
        image. They stand in for the other poses that a small background lacks.
    n_jobs : int, optional
        Number of threads for every part that does not set its own; all cores by
        default.

    Attributes
    ----------
    features_, verifier_ : estimators
        The fitted parts.
    classes_ : ndarray of shape (n_clients,)
        The enrolled clients, sorted.
    operating_point_ : OperatingPoint
        The threshold and its error rates, after :meth:`calibrate`. The recipe "sface"
        has one for a FAR of 1% as soon as it is fitted.
    skipped_ : list of str
        Images with no face in the last ``fit``, ``fit_background`` or ``enroll``.

    See Also
    --------
    make_recipe : Named systems.
    Gallery : A system and its people in a file.

    Examples
    --------
    >>> from skface import CosineVerifier, FaceNormalizer
    >>> from skface.datasets import make_faces
    >>> X, y = make_faces(4, 3, random_state=0)
    >>> model = FaceVerifier(FaceNormalizer((20, 16)), CosineVerifier()).fit(X, y)
    >>> model.score_samples(X[:2]).shape
    (2, 4)
    """

    def __init__(
        self,
        features: BaseEstimator | None,
        verifier: BaseVerifier,
        extension: WindowExtension | None = None,
        detector: Detector | None = None,
        *,
        which_face: str = "largest",
        max_background: int | None = None,
        max_feature_images: int | None = None,
        n_degraded: int = 0,
        n_turned: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.verifier = verifier
        self.extension = extension
        self.detector = detector
        self.which_face = which_face
        self.max_background = max_background
        self.max_feature_images = max_feature_images
        self.n_degraded = n_degraded
        self.n_turned = n_turned
        self.n_jobs = n_jobs

    @property
    def classes_(self) -> np.ndarray:
        """The enrolled clients, sorted."""
        return self.verifier_.classes_

    @property
    def threshold_(self) -> float:
        """The lowest score that :meth:`verify` accepts."""
        return self._operating_point().threshold

    @property
    def pretrained(self) -> bool:
        """Whether no part learns, so that faces can be compared with no fit."""
        parts = [p for p in (self.verifier, self.features) if p is not None]
        return not any(get_tags(part).requires_fit for part in parts)

    def fit(self, X: Samples, y: ArrayLike) -> Self:
        """Fit the background and enrol the clients.

        Parameters
        ----------
        X : list of Face or of photos
            Training samples; with no ``features``, what the verifier takes.
        y : array-like of shape (n_samples,)
            Who is in each. Rows labelled None are left out.

        Returns
        -------
        self
            Fitted.
        """
        with using_jobs(self.n_jobs):
            data = self._read(self._samples(X, reset=True), y)
            return self._enroll(data, self._fit_background(data, labelled=True))

    def fit_background(self, X: Samples, y: ArrayLike | None = None) -> Self:
        """Fit the features and the background, and forget any clients and threshold.

        Parameters
        ----------
        X : list of Face or of photos
            Training samples.
        y : array-like of shape (n_samples,), optional
            Who is in each; without it, each is a different person. Rows labelled
            None are left out.

        Returns
        -------
        self
            With nobody enrolled.
        """
        with using_jobs(self.n_jobs):
            samples = self._samples(X, reset=True)
            data = self._read(samples, np.arange(len(samples)) if y is None else y)
            self._fit_background(data, labelled=y is not None)
        return self

    def enroll(self, X: Samples, y: ArrayLike) -> Self:
        """Add clients, or more images of enrolled ones. No other score changes.

        An image that a client was already enrolled with is not counted twice.

        Parameters
        ----------
        X : list of Face or of photos
            Their samples.
        y : array-like of shape (n_samples,)
            Who is in each. Rows labelled None are left out.

        Returns
        -------
        self
            With the new templates.
        """
        check_is_fitted(self)
        with using_jobs(self.n_jobs):
            return self._enroll(self._read(self._samples(X), y))

    def without_people(self, labels: Mapping[Any, Hashable] | None = None) -> Self:
        """Return a copy that is ready to use, and holds nobody's name or fingerprint.

        Parameters
        ----------
        labels : mapping, optional
            New labels for the people in a cohort, or among an MLP's negatives. Any
            others stay there without one.

        Returns
        -------
        FaceVerifier
            The same features and background, with nobody enrolled. It has the
            recipe's own threshold if there is one, and otherwise this model's.
        """
        model = copy.copy(self)
        model.features_, verifier = self._parts()
        model.verifier_ = copy.deepcopy(copy.copy(verifier).clear())
        model.verifier_.relabel(labels or {})
        model.background_images_, model.client_images_, model.skipped_ = {}, {}, []
        if point := known_operating_point(self, USUAL_FAR):
            model.operating_point_ = point
        return model

    def remove(self, labels: Hashable | Iterable[Hashable]) -> Self:
        """Forget clients, with all that is stored of them.

        Parameters
        ----------
        labels : label or list of labels
            Enrolled people.

        Returns
        -------
        self
            Without them.
        """
        check_is_fitted(self)
        labels = as_labels(labels)
        self.verifier_.remove(labels)
        for label in labels:
            self.background_images_.pop(label, None)
            self.client_images_.pop(label, None)
        self.skipped_: list[str] = []
        return self

    @available_if(lambda self: self.features is not None)
    def transform(self, X: Samples) -> np.ndarray:
        """Return each face's vector, where the features make one.

        Parameters
        ----------
        X : list of Face or of photos
            A photo with no face is an error.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The output of ``features``.
        """
        samples = self._samples(X)
        vectors = object_array(self._map(self._features, samples, "Describing"))
        if missing := [i for i, vector in enumerate(vectors) if vector is None]:
            raise NoFaceError(no_face_message(sample_names(samples)[missing]))
        if vectors[0].ndim != 1:
            raise ValueError(
                "transform needs features that give one vector per face; these give "
                f"arrays of shape {vectors[0].shape}."
            )
        return np.stack(list(vectors))

    def make_template(
        self,
        faces: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        """Make one person's template, with the extension, and enrol nobody.

        Parameters
        ----------
        faces : ndarray of shape (n_faces,)
            Faces that have been found.
        label : hashable, optional
            The person, who may be in the background.
        earlier : ndarray, optional
            Their template so far.

        Returns
        -------
        ndarray
            What the verifier's ``compare`` takes.
        """
        verifier = self._parts()[1]
        batches: Iterable[np.ndarray] = map(self.prepare, self._window_batches(faces))
        if not verifier.additive:
            batches = [np.concatenate(list(batches))]
        for batch in batches:
            earlier = verifier.make_template(batch, label, earlier)
        return np.asarray(earlier)

    def prepare(self, faces: np.ndarray) -> np.ndarray:
        """Turn faces into what the verifier's ``compare`` takes.

        Parameters
        ----------
        faces : ndarray of shape (n_faces,)
            Faces that have been found.

        Returns
        -------
        ndarray of shape (n_faces, ...)
            Their features, after the verifier's ``prepare``.
        """
        return self._parts()[1].prepare(self._features(faces))

    def score_samples(self, X: Samples | ArrayLike) -> np.ndarray:
        """Score each sample against each client.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.

        Returns
        -------
        ndarray of shape (n_samples, n_clients)
            The columns follow ``classes_``. A photo with no face has minus infinity.
        """
        require_clients(self)
        return self._scores(self._samples(X), slice(None))

    def score_claims(self, X: Samples, claims: ArrayLike) -> np.ndarray:
        """Score each sample against the client that it claims to be.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.
        claims : label, or array-like of shape (n_samples,)
            Enrolled people. One label serves all samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            Minus infinity for a photo with no face.
        """
        require_clients(self)
        samples, claims = self._samples(X), np.asarray(claims, dtype=object)
        if claims.ndim and claims.shape != (len(samples),):
            raise ValueError(
                f"X has {len(samples)} samples, but there are {claims.size} claims."
            )
        claimed = enrolled_columns(self.classes_, np.broadcast_to(claims, len(samples)))
        columns, position = np.unique(claimed, return_inverse=True)
        return self._scores(samples, columns)[np.arange(len(samples)), position]

    def score_pairs(self, A: Samples, B: Samples) -> np.ndarray:
        """Score pairs of photos, with nobody enrolled.

        Each side in turn is the template of the other, without the extension, and
        the two scores are averaged. A face in several pairs is described once.

        Parameters
        ----------
        A, B : lists of Face or of photos, of length n_pairs
            The two sides; their order does not matter.

        Returns
        -------
        ndarray of shape (n_pairs,)
            Minus infinity where a photo has no face.
        """
        first, second = self._samples(A), self._samples(B)
        if len(first) != len(second):
            raise ValueError(f"A has {len(first)} samples, but B has {len(second)}.")
        samples, positions = distinct(np.append(first, second))
        prepared = list(self._map(self.prepare, samples, "Describing"))
        with using_jobs(self.n_jobs):
            return score_pairs(self._parts()[1], prepared, positions.reshape(2, -1).T)

    def calibrate(self, X: Samples, y: ArrayLike, far: float | None = None) -> Self:
        """Set the threshold for a FAR, or at the EER, on images not used in training.

        A trained system's threshold holds only for cameras that are well represented
        in ``X``: two photos from a rare camera look alike to it.

        Parameters
        ----------
        X : list of Face or of photos
            Clients and strangers.
        y : array-like of shape (n_samples,)
            Strangers are labelled None, or with their own names, which makes the
            intervals right.
        far : float, optional
            The share of impostors to accept, which needs at least ``3 / far``
            impostor trials. By default the threshold is at the EER.

        Returns
        -------
        self
            With ``operating_point_``.
        """
        require_clients(self)
        samples = self._samples(X)
        results = list(self._map(self._scores_and_prints, samples, "Scoring"))
        lists = *self.background_images_.values(), *self.client_images_.values()
        trained = FingerprintIndex((key, True) for key in chain(*lists))
        if seen := [i for i, r in enumerate(results) if r and trained.find(r[1])]:
            raise ValueError(
                "A threshold set on training images is far too strict for new ones, "
                "and the model was trained on these: "
                f"{listing(sample_names(samples)[seen])}."
            )
        no_face = np.full(len(self.classes_), -np.inf)
        scores = [result[0] if result else no_face for result in results]
        trials = Trials.from_scores(y, np.array(scores), self.classes_)
        self.operating_point_ = OperatingPoint.from_trials(trials, far)
        return self

    def verify(self, X: Samples, claims: ArrayLike) -> np.ndarray:
        """Say whether each sample is the client that it claims to be.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.
        claims : label, or array-like of shape (n_samples,)
            Enrolled people. One label serves all samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whether the score reaches ``threshold_``.
        """
        threshold = self.threshold_
        return self.score_claims(X, claims) >= threshold

    def identify(self, X: Samples) -> np.ndarray:
        """Name the client in each sample, or nobody.

        The threshold is stricter than ``verify``'s: see
        :meth:`OperatingPoint.identification_threshold`.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels, with None for a stranger or a photo with no face.
        """
        threshold = self._operating_point().identification_threshold(len(self.classes_))
        scores = self.score_samples(X)
        best = self.classes_[scores.argmax(axis=1)]
        return labels_or_none(best, scores.max(axis=1) >= threshold)

    def _operating_point(self) -> OperatingPoint:
        if not hasattr(self, "operating_point_"):
            raise NotFittedError(
                "There is no threshold yet: call fit, and then calibrate."
            )
        return self.operating_point_

    def _parts(self) -> tuple[BaseEstimator | None, BaseVerifier]:
        """Return the features and the verifier, ready for use."""
        if self.__sklearn_is_fitted__():
            return self.features_, self.verifier_
        if not self.pretrained:
            check_is_fitted(self)
        return self.features, suited_verifier(self.features, self.verifier)

    def _samples(self, X: Any, reset: bool = False) -> np.ndarray:
        if self.features is not None:
            return as_faces(X)
        if self.extension or self.detector or self.n_degraded or self.n_turned:
            raise ValueError(
                "extension, detector, n_turned and n_degraded need faces, so features "
                "must not be None."
            )
        check_bags(self, X, reset=reset)  # Here, errors can name the right sample.
        return object_array(as_rows(X))

    def _read(self, samples: np.ndarray, y: ArrayLike) -> TrainingSet:
        """Return the clients' samples that have a face, and warn of the others."""
        rows, labels = check_labels(y, len(samples))
        samples = samples[rows]
        data, found = TrainingSet.read(samples, labels, self.detector, self.which_face)
        skipped = sample_names(samples)[~found].tolist()
        if not found.any():
            raise NoFaceError(no_face_message(skipped))
        if skipped:
            warnings.warn(no_face_message(skipped), stacklevel=3)
        self.skipped_ = skipped
        return data

    def _fit_background(self, data: TrainingSet, labelled: bool) -> np.ndarray | None:
        """Return the features of ``data``, if they can serve for enrolment too."""
        verifier, n_samples = clone(check_verifier(self.verifier)), len(data.labels)
        self.__dict__.pop("operating_point_", None)
        self.background_images_: dict[Any, list[str]] = {}
        self.client_images_: dict[Any, list[str]] = {}
        if self.pretrained:
            self.features_ = clone(self.features, safe=False)
            self.verifier_ = suited_verifier(self.features, verifier).clear()
            if point := known_operating_point(self, USUAL_FAR):
                self.operating_point_ = point
            return None
        if self.max_background is not None:
            most = check_count(self.max_background, "max_background")
            data = data[spread_over_people(data.labels, most)]
        features, background, people = self._background(data, verifier)
        # Without labels, a face's copies are still known to be one person.
        known = labelled or len(people) > len(data.labels)
        self.verifier_ = verifier.fit_background(background, people if known else None)
        self.verifier_.clear()
        self.features_ = features
        if not labelled:
            self.verifier_.relabel({})
        for label, key in zip(data.labels.tolist(), data.fingerprints, strict=True):
            owner = label if labelled else None
            self.background_images_.setdefault(owner, []).append(str(key))
        reusable = self.extension is None and len(data.labels) == n_samples
        return background[:n_samples] if reusable else None

    def _background(
        self, data: TrainingSet, verifier: BaseVerifier
    ) -> tuple[BaseEstimator | None, np.ndarray, np.ndarray]:
        """Return the fitted features, and the verifier's samples with their labels."""
        faces, labels = data.samples, data.labels
        if self.features is None:
            return None, regular(faces), labels
        if verifier.mirrored_background and self.extension and self.extension.mirror:
            faces = object_array(WindowExtension(0, 0).extend(faces))
            labels = labels.repeat(2)
        copies, owners = make_copies(faces, labels, self.n_degraded, self.n_turned)
        most = self.max_feature_images
        features, background = fit_features(self.features, faces, labels, most)
        if self.extension or len(copies):
            require_variants(features, data.samples[:3])
        if len(copies):
            rows = np.append(object_array(background), describe(features, copies))
            background = regular(rows)
        return features, background, np.append(labels, owners)

    def _enroll(self, data: TrainingSet, features: ArrayLike | None = None) -> Self:
        pairs = list(zip(data.labels.tolist(), data.fingerprints.tolist(), strict=True))
        new = np.array([not self._has_image(*pair) for pair in pairs])
        if features is not None:
            self.verifier_.enroll(features, data.labels)
        elif new.any():
            classes, groups = group_rows(data.labels[new])
            sources = map(data.samples[new].take, groups)
            earlier = self.verifier_.earlier(classes)
            jobs = list(zip(sources, classes.tolist(), earlier, strict=True))
            size = 1 if self.extension else _PROBE_BATCH // max(map(len, groups))
            batches = [jobs[part] for part in even_slices(len(jobs), max(size, 1))]
            made = chain(*parallel_map(self._templates, batches, name="Enrolling"))
            self.verifier_.set_templates(classes, stack(made, len(jobs)))
        for label, key in compress(pairs, new):
            self.client_images_.setdefault(label, []).append(key)
        return self

    def _has_image(self, label: Hashable, key: str) -> bool:
        keys = self.client_images_.get(label, [])
        return bool(FingerprintIndex((known, True) for known in keys).find(key))

    def _templates(
        self, jobs: list[tuple[np.ndarray, Hashable, np.ndarray | None]]
    ) -> list[np.ndarray]:
        """Enrol one person in batches, or several whose faces are described at once."""
        if len(jobs) == 1:
            return [self.make_template(*jobs[0])]
        faces, labels, earlier = zip(*jobs, strict=True)
        rows = map_faces(self.prepare, None, self.which_face, np.concatenate(faces))
        ends = np.cumsum(list(map(len, faces)))
        samples = map(regular, np.split(object_array(rows), ends[:-1]))
        return list(map(self.verifier_.make_template, samples, labels, earlier))

    def _window_batches(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        """Yield one client's windows, a bounded number at a time."""
        for run in decoded_runs(samples):
            windows = self.extension.extend(run) if self.extension else iter(run)
            while batch := list(islice(windows, _WINDOW_BATCH)):
                yield object_array(batch)

    def _features(self, samples: np.ndarray) -> np.ndarray:
        features = self._parts()[0]
        if features is None:
            return regular(samples)
        return as_rows(features.transform(samples))

    def _compare(self, columns: slice | np.ndarray, faces: np.ndarray) -> np.ndarray:
        templates, labels = self.verifier_.templates_[columns], self.classes_[columns]
        return self.verifier_.compare(self.prepare(faces), templates, labels)

    def _scores_and_prints(self, faces: np.ndarray) -> Iterable[tuple[np.ndarray, str]]:
        scores = self._compare(slice(None), faces)
        return zip(scores, map(fingerprint, faces), strict=True)

    def _scores(self, samples: np.ndarray, columns: slice | np.ndarray) -> np.ndarray:
        scores = np.empty((len(samples), len(self.classes_[columns])))
        rows = self._map(partial(self._compare, columns), samples, "Scoring")
        for i, row in enumerate(rows):
            scores[i] = -np.inf if row is None else row
        return scores

    def _map(
        self, function: Callable[[np.ndarray], Iterable], samples: np.ndarray, name: str
    ) -> Iterator:
        """Yield ``function``'s row for each sample's face, or None if it has none."""
        task = partial(map_faces, function, self.detector, self.which_face)
        batches = [samples[part] for part in even_slices(len(samples), _PROBE_BATCH)]
        return chain.from_iterable(parallel_map(task, batches, self.n_jobs, name))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "verifier_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.features is None
        tags.input_tags.three_d_array = True
        return tags
