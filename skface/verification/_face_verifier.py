"""A whole system, from photos to decisions."""

from __future__ import annotations

import copy
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._parallel import even_slices, parallel_map, slices, stack, using_jobs
from .._pipelines import as_rows, last_step, learns, leaves, steps_of, transform
from .._validation import (
    as_labels,
    check_bags,
    check_choice,
    check_count,
    check_labels,
    group_rows,
    holds_photos,
    is_missing_sample,
    labels_or_none,
    listing,
    object_array,
    sample_ndim,
    stack_rows,
)
from ..alignment import WindowExtension, sharpness
from ..detection import Detector, FaceTable, no_face_message, read_faces
from ..metrics import Trials
from ..photos import Face, FingerprintIndex, Samples, as_faces, cut_out
from ._background import (
    fill_features,
    fit_features,
    make_copies,
    require_variants,
    spread_over_people,
    transform_in_batches,
    with_poor_photos,
)
from ._base import (
    BaseVerifier,
    VerifierMixin,
    check_verifier,
    enrolled_columns,
    require_clients,
)
from ._calibration import Calibration
from ._decision import Candidate, Decision
from ._operating_point import OperatingPoint
from ._pairs import Pairs, score_pairs

_PROBE_BATCH, _WINDOW_BATCH, _MOST_SCORES = 128, 330, 2**23
# Photos that will be needed again stay decoded in this much memory.
_KEPT_BYTES = 2**29
_N_CANDIDATES, _NEAR_FAR = 3, 0.1

#: One person's faces, their label, and their template so far.
Enrolment = tuple[FaceTable, Hashable, np.ndarray | None]


class FaceVerifier(VerifierMixin, BaseEstimator):
    """Features, a verifier and a threshold: enrol, verify and identify people.

    The features and the background are fitted on the original images. Photos are
    decoded, and windows made, a few at a time, so neither fills the memory. A photo
    in which the detector finds no face is skipped in training, with a warning, and
    scores minus infinity as a probe.

    Parameters
    ----------
    features : transformer or None
        From faces to what the verifier takes, or from vectors or bags if its first step
        takes those. With None, ``X`` is already what the verifier takes, such as a deep
        network's embeddings. A sample that is all NaN stands for a photo with no face.
    verifier : BaseVerifier
        Such as :class:`CosineVerifier` or :class:`GMMUBMVerifier`.
    extension : WindowExtension, optional
        Makes more enrolment windows from each image.
    detector : detector, optional
        Finds the faces: a :class:`FaceDetector`, an :class:`EyeLocator`, or any
        object whose ``detect(photo)`` gives a list of :class:`Face`, largest first.
    calibration : Calibration, optional
        Makes ``fit`` set the threshold. Without it, only a pretrained network that
        has a curve gives one, for a FAR of 1%, until :meth:`calibrate` is called.
    which_face : {"main", "largest", "central"}, default="main"
        The face that a photo of several means, unless its eyes or box are given.
        "main" is a large one that is plainly at the centre, or else the largest.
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
    n_cropped : int, default=0
        Most copies to add as if the photo ended close around the face, one of each
        image. Two people who are enrolled later then do not match just because both
        photos are tight crops. Like the margin, they guard the FAR of a ``calibration``
        and cost a little accuracy, so they are made only with one.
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
    margins_ : dict
        The clients who have had images enrolled since the threshold was set, each with
        how much higher theirs is: 0, unless a trained system has a ``calibration``.
    has_eyes_ : bool
        Whether the faces that it was fitted on had eyes, or were taken as cropped.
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

    verifier_: BaseVerifier
    margins_: dict[Any, float]

    def __init__(
        self,
        features: BaseEstimator | None,
        verifier: BaseVerifier,
        extension: WindowExtension | None = None,
        detector: Detector | None = None,
        *,
        calibration: Calibration | None = None,
        which_face: str = "main",
        max_background: int | None = None,
        max_feature_images: int | None = None,
        n_degraded: int = 0,
        n_turned: int = 0,
        n_cropped: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.verifier = verifier
        self.extension = extension
        self.detector = detector
        self.calibration = calibration
        self.which_face = which_face
        self.max_background = max_background
        self.max_feature_images = max_feature_images
        self.n_degraded = n_degraded
        self.n_turned = n_turned
        self.n_cropped = n_cropped
        self.n_jobs = n_jobs

    @staticmethod
    def wrap(estimator: BaseEstimator) -> FaceVerifier:
        """Return a verifier, or a Pipeline that ends in one, as a whole system.

        Parameters
        ----------
        estimator : estimator
            A :class:`FaceVerifier` is returned as it is.

        Returns
        -------
        FaceVerifier
            A system that shares the steps. If they are fitted, so is it, with the same
            clients.
        """
        if isinstance(estimator, FaceVerifier):
            return estimator
        *steps, (_, verifier) = steps_of(estimator)
        model = FaceVerifier(
            Pipeline(steps) if steps else None, check_verifier(verifier)
        )
        if hasattr(verifier, "classes_"):
            model._reset()
            model.features_, model.verifier_ = model.features, verifier
        return model

    @property
    def classes_(self) -> np.ndarray:
        """The enrolled clients, sorted."""
        return self.verifier_.classes_

    @property
    def threshold_(self) -> float:
        """The lowest score that :meth:`verify` accepts, before any ``margins_``."""
        return self._operating_point().threshold

    @property
    def pretrained(self) -> bool:
        """Whether no part learns, so that faces can be compared with no fit."""
        if learns(self.features):
            return False
        return not learns(
            getattr(self, "verifier_", None) or self._suited(self.verifier)
        )

    @property
    def is_ready(self) -> bool:
        """Whether faces can be described and compared: it is fitted or pretrained."""
        return self.__sklearn_is_fitted__() or self.pretrained

    @property
    def margin(self) -> float:
        """How much higher the threshold would be for a client enrolled now."""
        point = self._operating_point()
        if self.calibration is None or self.pretrained or not point.n_impostor:
            return 0.0
        return self.calibration.margin_above(point)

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
            The fitted system.
        """
        with using_jobs(self.n_jobs):
            table, labels = self._fit_background(X, y, enrolls=True)
            self._enroll(table, labels)
            if self.calibration and not hasattr(self, "operating_point_"):
                faces = stack_rows(table.column("face"))
                result = self.calibration.cross_validate(clone(self), faces, labels)
                self.operating_point_ = result.operating_point
        return self

    def fit_background(self, X: Samples, y: ArrayLike | None = None) -> Self:
        """Fit the features and the background, and forget any clients and threshold.

        For a network of your own, this makes its population model and its curve, from
        the faces and from degraded copies of them. It takes 200 people or more, and
        some thousands of all ages and origins are best. "sface" has its own.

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
            The system, with nobody enrolled.
        """
        with using_jobs(self.n_jobs):
            self._fit_background(X, y, enrolls=False)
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
            The system, with the new templates.
        """
        check_is_fitted(self)
        with using_jobs(self.n_jobs):
            changed = self._enroll(*self._read_clients(self.validate(X), y))
        if hasattr(self, "operating_point_"):
            self.margins_ = self.margins_ | dict.fromkeys(changed, self.margin)
        return self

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
            The same features, background and threshold, with nobody enrolled.
        """
        model = copy.copy(self)
        if not self.__sklearn_is_fitted__():
            model._reset()
            check_is_fitted(model)
        model.verifier_ = copy.deepcopy(copy.copy(model.verifier_).clear())
        model.verifier_.relabel(labels or {})
        model.background_images_, model.client_images_ = {}, {}
        model.margins_, model.skipped_ = {}, []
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
            The system, without those clients.
        """
        check_is_fitted(self)
        labels = as_labels(labels)
        self.verifier_.remove(labels)
        for label in labels:
            self.background_images_.pop(label, None)
            self.client_images_.pop(label, None)
            self.margins_.pop(label, None)
        self.skipped_: list[str] = []
        return self

    @available_if(lambda self: self.features is not None)
    def transform(self, X: Samples, *, no_face: str = "raise") -> np.ndarray:
        """Return each face's vector, where the features make one.

        Parameters
        ----------
        X : list of Face or of photos
            The samples.
        no_face : {"raise", "nan"}, default="raise"
            What a photo with no face gives. A row of NaN counts as such a photo in
            :func:`evaluate` and in a ``FaceVerifier``.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The output of ``features``.
        """
        fill = partial(fill_features, self._ready().features_)
        samples = self.validate(X)
        check_choice(no_face, "no_face", ("raise", "nan"))
        table = self._read(samples, fill)
        vectors = table.require(len(samples) if no_face == "raise" else 1).samples
        if vectors[0].ndim != 1:
            raise ValueError(
                "transform needs features that give one vector per face; these give "
                f"arrays of shape {vectors[0].shape}."
            )
        rows = np.full(
            (len(table), vectors.shape[1]), np.nan, np.result_type(vectors, "f4")
        )
        rows[table.is_found] = vectors
        return rows

    def takes_numbers(self, X: Any) -> bool:
        """Say whether samples go to the features as they are, and not as photos.

        Parameters
        ----------
        X : array-like of length n_samples
            The samples.

        Returns
        -------
        bool
            True with no features, and for arrays that their first step takes.
        """
        first = next(iter(leaves(self.features)), None)
        if first is None:
            return True
        if holds_photos(X) or not hasattr(first, "__sklearn_tags__"):
            return False
        tags = get_tags(first).input_tags
        return tags.two_d_array and (sample_ndim(X) == 1 or tags.three_d_array)

    def validate(self, X: Any, *, reset: bool = False) -> np.ndarray:
        """Check the input, without reading any photo.

        Parameters
        ----------
        X : list of Face or of photos
            With no ``features``, what the verifier takes.
        reset : bool, default=False
            Whether to remember the number of features, as ``fit`` does.

        Returns
        -------
        ndarray of shape (n_samples,)
            A :class:`Face` or an array for each sample.
        """
        check_choice(self.which_face, "which_face", ("main", "largest", "central"))
        if not self.takes_numbers(X):
            return as_faces(X)
        n_copies = self.n_cropped or self.n_turned or self.n_degraded
        if self.extension or self.detector or n_copies:
            raise ValueError(
                "extension, detector, n_cropped, n_turned and n_degraded need faces, "
                "and features that take them."
            )
        checked = X
        if isinstance(X, np.ndarray | list) and any(map(is_missing_sample, X)):
            checked = [np.nan_to_num(x) if is_missing_sample(x) else x for x in X]
        check_bags(
            self, checked, reset=reset
        )  # Here, errors can name the right sample.
        return object_array(as_rows(X))

    def read(
        self, samples: np.ndarray, *, every_face: bool = False, to_enroll: bool = False
    ) -> FaceTable:
        """Find and describe the faces in photos, for :meth:`decide` or for enrolment.

        Parameters
        ----------
        samples : ndarray of shape (n_samples,)
            From :meth:`validate`. One that cannot be read does not stop the others.
        every_face : bool, default=False
            Take all of a photo's faces, and not only the one that it means.
        to_enroll : bool, default=False
            Add the faces' keys, and judge their sharpness for trained features. A model
            that is not ready yet describes nothing, and cuts the faces out to train on.

        Returns
        -------
        skface.detection.FaceTable
            A row for each face, or for a photo that gave none.
        """
        model = self._ready() if self.is_ready else self
        return self._read(
            samples,
            partial(model._describe, is_strict=to_enroll),
            which="all" if every_face else self.which_face,
            count=True,
            keys=to_enroll,
            kept_bytes=_KEPT_BYTES if to_enroll and self.extension else 0,
        )

    def make_templates(self, people: Sequence[Enrolment]) -> np.ndarray:
        """Make templates, with the extension, and enrol nobody.

        Parameters
        ----------
        people : list of (FaceTable, label, ndarray or None)
            For each template: faces from :meth:`read`; whose they are, since that
            person may be in the background; and their template so far.

        Returns
        -------
        ndarray of shape (n_people, ...)
            One template for each person, as the verifier's ``compare`` takes them.
        """
        is_quick = self.verifier_.additive and not self.extension
        parts = even_slices(len(people), _PROBE_BATCH if is_quick else 1)
        batches = [people[part] for part in parts]
        made = parallel_map(self._templates, batches, self.n_jobs, "Enrolling")
        return stack(chain.from_iterable(made), len(people))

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
        model = self._ready()
        return model.verifier_.prepare(transform(model.features_, faces))

    def score_samples(self, X: Samples | ArrayLike) -> np.ndarray:
        """Score each sample against each client.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.

        Returns
        -------
        ndarray of shape (n_samples, n_clients)
            The scores, with columns that follow ``classes_``. Higher is more alike, and
            a photo with no face has minus infinity.
        """
        require_clients(self)
        return self._scores(self.validate(X), slice(None))[1]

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
            One score for each sample. Higher is more alike, and a photo with no face
            has minus infinity.
        """
        return self._score_claims(X, claims)[0]

    def score_pairs(self, A: Samples, B: Samples) -> np.ndarray:
        """Score pairs of photos, with nobody enrolled.

        Each side in turn is the template of the other, without the extension, and
        the two scores are averaged. A face in several pairs is described once. A side
        may be a list of faces, whose scores against the other side are averaged.

        Parameters
        ----------
        A, B : lists of Face or of photos, of length n_pairs
            The two sides; their order does not matter.

        Returns
        -------
        ndarray of shape (n_pairs,)
            One score for each pair. Higher is more alike, and a pair with a photo that
            has no face has minus infinity.
        """
        if isinstance(A, str | Face) or isinstance(B, str | Face) or len(A) != len(B):
            raise ValueError(
                "A and B must be lists with as many samples as each other."
            )
        first, second = (getattr(X, "values", X) for X in (A, B))
        return self.score_indexed(
            Pairs.from_samples(list(zip(first, second, strict=True)))
        )

    def score_indexed(self, pairs: Pairs) -> np.ndarray:
        """Do as :meth:`score_pairs`, for pairs whose distinct samples are known.

        Parameters
        ----------
        pairs : skface.verification.Pairs
            The samples, and which of them each pair has.

        Returns
        -------
        ndarray of shape (n_pairs,)
            One score for each pair; minus infinity where a side has no face.
        """
        model = self._ready()
        table = self._read(self.validate(pairs.X), model._describe).require()
        with using_jobs(self.n_jobs):
            return score_pairs(model.verifier_, table, pairs)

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
            The system, with its threshold and error rates in ``operating_point_``.
        """
        require_clients(self)
        table, scores = self._scores(self.validate(X), slice(None), keys=True)
        lists = *self.background_images_.values(), *self.client_images_.values()
        trained = FingerprintIndex((key, True) for key in chain(*lists))
        if seen := [row.name for row in table.found if trained.find(row.key)]:
            raise ValueError(
                "A threshold set on training images is far too strict for new ones, "
                f"and the model was trained on these: {listing(seen)}."
            )
        trials = Trials.from_scores(y, scores, self.classes_)
        self.operating_point_ = OperatingPoint.from_trials(trials, far)
        self.margins_ = {}
        return self

    def verify(
        self, X: Samples, claims: ArrayLike, far: float | None = None
    ) -> np.ndarray:
        """Say whether each sample is the client that it claims to be.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.
        claims : label, or array-like of shape (n_samples,)
            Enrolled people. One label serves all samples.
        far : float, optional
            The share of impostors to accept, if not what the threshold was set for.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whether the score reaches that client's threshold.
        """
        thresholds = self.thresholds(far)
        scores, columns = self._score_claims(X, claims)
        return scores >= thresholds[columns]

    def identify(self, X: Samples, far: float | None = None) -> np.ndarray:
        """Name the client in each sample, or nobody.

        The threshold is stricter than ``verify``'s: see
        :meth:`OperatingPoint.identification_threshold`.

        Parameters
        ----------
        X : list of Face or of photos
            Probes.
        far : float, optional
            The share of strangers to name, if not what the threshold was set for.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels, with None for a stranger or a photo with no face.
        """
        thresholds = self.thresholds(far, to_identify=True)
        excess = self.score_samples(X) - thresholds
        return labels_or_none(
            self.classes_[excess.argmax(axis=1)], excess.max(axis=1) >= 0
        )

    def thresholds(
        self, far: float | None = None, *, to_identify: bool = False
    ) -> np.ndarray:
        """Return the lowest score that is accepted for each client.

        Parameters
        ----------
        far : float, optional
            The FAR to keep, if not what the threshold was set for.
        to_identify : bool, default=False
            Allow for a stranger's one chance per client. A margin is for strangers
            from an unfamiliar camera, who have a good chance only with the clients
            who have one.

        Returns
        -------
        ndarray of shape (n_clients,)
            The thresholds, in the order of ``classes_``.
        """
        point, margins = self._operating_point().at(far), self._margins()
        if not to_identify:
            return point.threshold + margins
        later = point.identification_threshold(int(np.count_nonzero(margins))) + margins
        return np.maximum(point.identification_threshold(len(margins)), later)

    def decide(
        self,
        table: FaceTable,
        claim: int | None = None,
        far: float | None = None,
        *,
        names: Sequence[str] | None = None,
        without: np.ndarray | None = None,
    ) -> list[Decision]:
        """Do as :meth:`verify` or :meth:`identify`, and say all that is known.

        Parameters
        ----------
        table : skface.detection.FaceTable
            From :meth:`read`.
        claim : int, optional
            The position in ``classes_`` of the client whom each face claims to be.
            Without it, the faces are identified.
        far : float, optional
            The FAR to decide at, if not what the threshold was set for.
        names : list of str, optional
            What to call each of ``classes_``.
        without : ndarray of shape (n_rows,), optional
            For each face, the position of a client whom it cannot be identified as.

        Returns
        -------
        list of Decision
            A decision for each row of the table.
        """
        check_is_fitted(self)
        columns = slice(None) if claim is None else slice(claim, claim + 1)
        thresholds = self.thresholds(far, to_identify=claim is None)[columns]
        point = self._operating_point().at(far)
        # A near miss is one that a lenient threshold would accept.
        near = point.at(max(point.target_far, _NEAR_FAR)).identification_threshold(
            len(thresholds)
        )
        near = min(near, point.threshold)
        least = float(thresholds.min()) if len(thresholds) else point.threshold
        n_judged = Counter(row.photo for row in table)
        decisions = [Decision.unscored(r, least, n_judged[r.photo]) for r in table]
        if not len(thresholds):
            return decisions
        all_scores = self._iter_scores(table.found, columns)
        for i, scores in zip(np.flatnonzero(table.is_found), all_scores, strict=True):
            if without is not None:
                scores[without[i]] = -np.inf
            nearest = _largest(scores - thresholds, _N_CANDIDATES)
            candidates = [
                self._candidate(k + (claim or 0), float(scores[k]), names)
                for k in nearest
            ]
            threshold = float(thresholds[nearest[0]])
            decisions[i] = decisions[i].scored(
                table[i],
                candidates,
                threshold,
                near + threshold - least,
                claim is not None,
            )
        return decisions

    def _candidate(
        self, column: int, score: float, names: Sequence[str] | None
    ) -> Candidate:
        label = self.classes_[column]
        far = self.operating_point_.far_at(score - self.margins_.get(label, 0))
        return Candidate(names[column] if names else str(label), score, far)

    def _iter_scores(self, table: FaceTable, columns: slice) -> Iterator[np.ndarray]:
        """Yield each face's scores, computing a bounded number at a time."""
        templates, labels = self.verifier_.templates_[columns], self.classes_[columns]
        for part in slices(len(table), _MOST_SCORES // len(labels)):
            samples = FaceTable(table[part]).samples
            yield from self.verifier_.compare(samples, templates, labels)

    def _operating_point(self) -> OperatingPoint:
        if not hasattr(self, "operating_point_"):
            raise NotFittedError(
                "There is no threshold yet: call fit, and then calibrate."
            )
        return self.operating_point_

    def _margins(self) -> np.ndarray:
        """Return the margin of each of ``classes_``."""
        if not self.margins_:
            return np.zeros(len(self.classes_))
        return np.array([self.margins_.get(c, 0.0) for c in self.classes_.tolist()])

    def _ready(self) -> Self:
        """Return this model if it is fitted, or else a pretrained one's fitted copy."""
        return self if self.__sklearn_is_fitted__() else self.without_people()

    def _reset(self) -> None:
        """Forget every fit. A pretrained system is then ready for use."""
        for name in ("features_", "verifier_", "operating_point_"):
            self.__dict__.pop(name, None)
        self.background_images_: dict[Any, list[str]] = {}
        self.client_images_: dict[Any, list[str]] = {}
        self.margins_ = {}
        self.has_eyes_ = False
        check_verifier(self.verifier)
        if self.pretrained:
            self._set_parts(
                clone(self.features, safe=False), clone(self._suited(self.verifier))
            )

    def _suited(self, verifier: BaseVerifier) -> BaseVerifier:
        """Return a verifier with what the record of the features' network adds."""
        network = getattr(last_step(self.features), "network", None)
        return verifier.for_network(network) if network else verifier

    def _set_parts(
        self, features: BaseEstimator | None, verifier: BaseVerifier
    ) -> None:
        self.features_, self.verifier_ = features, verifier.clear()
        # A curve is for single windows, of faces that are aligned by their landmarks.
        is_aligned = features is None or getattr(
            self.detector, "finds_landmarks", False
        )
        if (curve := verifier.far_curve()) and is_aligned and not self.extension:
            self.operating_point_ = (self.calibration or Calibration()).from_curve(
                *curve
            )

    def _read(
        self,
        samples: np.ndarray,
        describe: Callable[[FaceTable], None] | None,
        which: str | None = None,
        **options: Any,
    ) -> FaceTable:
        which = which or self.which_face
        return read_faces(
            samples, self.detector, which, describe, n_jobs=self.n_jobs, **options
        )

    def _describe(self, table: FaceTable, is_strict: bool = False) -> None:
        faces, quality = table.column("face"), np.full(len(table), np.inf)
        are_faces = isinstance(faces[0], Face)
        if is_strict and are_faces and learns(self.features):
            quality = sharpness(faces)
        if self.__sklearn_is_fitted__():
            samples = self.prepare(faces)
            table.fill("sample", samples)
            quality = np.minimum(quality, self.verifier_.quality(samples))
        elif are_faces:
            table.fill("face", map(cut_out, faces))
        table.fill("quality", quality.tolist())

    def _read_clients(
        self, samples: np.ndarray, y: ArrayLike, describes: bool = True
    ) -> tuple[FaceTable, np.ndarray]:
        """Return the clients' faces and labels, and warn of photos with no face."""
        rows, labels = check_labels(y, len(samples))
        if describes and not self.extension:
            table = self._read(samples[rows], self._describe, keys=True)
        else:
            table = self._read(samples[rows], None, keys=True, kept_bytes=_KEPT_BYTES)
        is_found = table.require(1).is_found
        self.skipped_ = table.column("name")[~is_found].tolist()
        if self.skipped_:
            warnings.warn(no_face_message(self.skipped_), stacklevel=3)
        return table.found, labels[is_found]

    def _fit_background(
        self, X: Samples, y: ArrayLike | None, enrolls: bool
    ) -> tuple[FaceTable, np.ndarray]:
        """Fit all but the clients; return their faces, described if they are needed."""
        samples, is_labelled = self.validate(X, reset=True), enrolls or y is not None
        self._reset()
        who: Any = y if is_labelled else np.arange(len(samples))
        table, labels = self._read_clients(samples, who, enrolls and self.pretrained)
        self.has_eyes_ = getattr(table[0].face, "has_eyes", False)
        if self.pretrained:
            if not enrolls and learns(self.verifier) and not self.verifier_.far_curve():
                vectors, people = with_poor_photos(self.features_, table, labels)
                verifier = clone(self.verifier).fit_background(vectors, people)
                self._set_parts(self.features_, self._suited(verifier))
            return table, labels

        rows = np.arange(len(table))
        if self.max_background is not None:
            most = check_count(self.max_background, "max_background")
            rows = spread_over_people(labels, most)
        trained, verifier = table.take(rows), clone(self.verifier)
        features, background, people = self._background(trained, labels[rows])
        # Without labels, a face's copies are still known to be one person.
        is_known = is_labelled or len(people) > len(rows)
        verifier.fit_background(background, people if is_known else None)
        self._set_parts(features, verifier)
        if not is_labelled:
            verifier.relabel({})
        for label, row in zip(labels[rows].tolist(), trained, strict=True):
            owner = label if is_labelled else None
            self.background_images_.setdefault(owner, []).append(row.key)

        if enrolls and not self.extension:
            trained.fill("sample", verifier.prepare(background[: len(rows)]))
            if rest := FaceTable(row for row in table if row.sample is None):
                again = read_faces(rest.column("face"), describe=self._describe)
                rest.fill("sample", again.require().column("sample"))
        return table, labels

    def _background(
        self, table: FaceTable, labels: np.ndarray
    ) -> tuple[BaseEstimator | None, np.ndarray, np.ndarray]:
        """Return the fitted features, and the verifier's samples with their labels."""
        faces = table.column("face")
        if self.features is None:
            return None, stack_rows(faces), labels
        if (
            self.verifier.mirrored_background
            and self.extension
            and self.extension.mirror
        ):
            faces = object_array(WindowExtension(0, 0).extend(faces))
            labels = labels.repeat(2)
        n_cropped = self.n_cropped if self.calibration else 0
        counts = self.n_degraded, self.n_turned, n_cropped
        copies, owners = make_copies(faces, labels, *counts)
        most = self.max_feature_images
        features, background = fit_features(self.features, faces, labels, most)
        if self.extension or len(copies):
            require_variants(features, table.column("face")[:3])
        if len(copies):
            background = stack_rows(
                [*background, *transform_in_batches(features, copies)]
            )
        return features, background, np.append(labels, owners)

    def _enroll(self, table: FaceTable, labels: np.ndarray) -> list[Hashable]:
        """Enrol the faces that are new to their clients, and return those clients."""
        classes, groups = group_rows(labels)
        new = {}
        for label, rows in zip(classes.tolist(), groups, strict=True):
            keys = self.client_images_.get(label, [])
            seen = FingerprintIndex((key, -1) for key in keys)
            if unseen := [i for i in rows.tolist() if seen.add(table[i].key, i) == i]:
                new[label] = table.take(unseen)
        if new:
            classes = classes[[label in new for label in classes.tolist()]]
            earlier = self.verifier_.earlier(classes)
            people = list(zip(new.values(), new, earlier, strict=True))
            self.verifier_.set_templates(classes, self.make_templates(people))
        for label, faces in new.items():
            self.client_images_.setdefault(label, []).extend(faces.column("key"))
        return list(new)

    def _templates(self, people: Sequence[Enrolment]) -> list[np.ndarray]:
        templates = []
        for table, label, template in people:
            if self.extension:
                batches: Iterable = map(self.prepare, _windows(self.extension, table))
            else:
                batches = [table.samples]
            if not self.verifier_.additive:
                batches = [np.concatenate(list(batches))]
            for batch in batches:
                template = self.verifier_.make_template(batch, label, template)
            templates.append(np.asarray(template))
        return templates

    def _score_claims(self, X: Samples, claims: ArrayLike) -> tuple[np.ndarray, ...]:
        """Return each claim's score, and its position in ``classes_``."""
        require_clients(self)
        samples, claims = self.validate(X), np.asarray(claims, dtype=object)
        if claims.ndim and claims.shape != (len(samples),):
            raise ValueError(
                f"X has {len(samples)} samples, but there are {claims.size} claims."
            )
        claimed = enrolled_columns(self.classes_, np.broadcast_to(claims, len(samples)))
        columns, position = np.unique(claimed, return_inverse=True)
        scores = self._scores(samples, columns)[1]
        return scores[np.arange(len(samples)), position], claimed

    def _scores(
        self, samples: np.ndarray, columns: slice | np.ndarray, keys: bool = False
    ) -> tuple[FaceTable, np.ndarray]:
        """Score each batch as it is read, so that only the scores are kept."""
        score = partial(self._score, columns)
        table = self._read(samples, score, keys=keys, batch_size=_PROBE_BATCH).require()
        scores = np.empty((len(table), len(self.classes_[columns])))
        for i, row in enumerate(table):
            scores[i] = -np.inf if row.sample is None else row.sample
        return table, scores

    def _score(self, columns: slice | np.ndarray, table: FaceTable) -> None:
        templates, labels = self.verifier_.templates_[columns], self.classes_[columns]
        samples = self.prepare(table.column("face"))
        table.fill("sample", self.verifier_.compare(samples, templates, labels))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "verifier_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.features is None
        tags.input_tags.three_d_array = True
        return tags


def _windows(extension: WindowExtension, table: FaceTable) -> Iterator[np.ndarray]:
    """Yield one client's windows, a bounded number at a time."""
    for photo, faces in groupby(table.column("face"), lambda face: face.photo):
        kept = photo.kept()
        windows = extension.extend([face.replace(photo=kept) for face in faces])
        while batch := list(islice(windows, _WINDOW_BATCH)):
            yield object_array(batch)


def _largest(values: np.ndarray, n: int) -> list[int]:
    """Return the positions of the few largest values, which are overwritten."""
    positions = []
    for _ in range(min(n, len(values))):
        positions.append(int(values.argmax()))
        values[positions[-1]] = -np.inf
    return positions
