"""The interface of a verifier, and what follows from it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._parallel import parallel_map, stack
from .._scoring import ClientScoresMixin
from .._validation import as_labels, check_labels, check_samples, group_rows, listing
from ..metrics import Curve, Trials, client_columns
from ..networks import Network


class TooFewPeopleError(ValueError):
    """A verifier has too few people left to give a score.

    See Also
    --------
    CohortNormalizer : Needs three people.

    Examples
    --------
    >>> issubclass(TooFewPeopleError, ValueError)
    True
    """


class VerifierMixin(ClientScoresMixin, ClassifierMixin):
    """Make ``score`` 1 minus the EER.

    See Also
    --------
    BaseVerifier : Adds templates and enrolment.

    Examples
    --------
    >>> issubclass(BaseVerifier, VerifierMixin)
    True
    """

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return 1 minus the equal error rate.

        Samples of people who are not enrolled make the impostor trials; if there
        are none, clients claim each other. A missed face counts as a false rejection.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Probes.
        y : array-like of shape (n_samples,)
            Who is in each; None for a stranger.
        sample_weight : array-like of shape (n_samples,), optional
            The weight of each probe's trials.

        Returns
        -------
        float
            1 minus the EER, so higher is better.
        """
        trials = Trials.from_scores(y, self.score_samples(X), self.classes_)
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight)[trials.probe]
        return 1 - Curve(trials.y_true, trials.y_score, sample_weight).hter_at_eer()


class NotEnrolledError(ValueError):
    """A name is not among the enrolled people. The message lists none of them.

    See Also
    --------
    skface.Gallery : ``name in gallery`` asks first.

    Examples
    --------
    >>> issubclass(NotEnrolledError, ValueError)
    True
    """


class BaseVerifier(VerifierMixin, BaseEstimator):
    """A background model, and one template per client.

    A subclass supplies :meth:`make_template` and :meth:`compare`, and if it learns
    from the background, :meth:`learn_background`. Enrolment, removal, score
    normalisation, pairs and galleries follow from those.

    Attributes
    ----------
    classes_ : ndarray of shape (n_clients,)
        The clients, sorted.
    templates_ : ndarray of shape (n_clients, ...)
        Their templates.
    additive : bool
        Whether :meth:`add_templates` joins templates as if they had been made at
        once. Enrolment then streams, and a gallery can remove one photo.
    mirrored_background : bool
        Whether an extension's mirror images belong in the background too.

    See Also
    --------
    FaceVerifier : Joins a verifier to features and a threshold.

    Examples
    --------
    >>> class SumVerifier(BaseVerifier):
    ...     def make_template(self, samples, label=None, earlier=None):
    ...         return samples.sum(axis=0) + (0 if earlier is None else earlier)
    ...     def compare(self, samples, templates, labels=None):
    ...         return samples @ templates.T / np.linalg.norm(templates, axis=1)
    >>> SumVerifier().fit([[1, 0], [0, 1]], ["ada", "bob"]).predict([[1, 3]]).tolist()
    ['bob']
    """

    additive = False
    mirrored_background = False
    n_jobs: int | None = None
    templates_: np.ndarray

    def validate(self, X: ArrayLike, *, reset: bool = False) -> np.ndarray:
        """Check the input; by default, as vectors or arrays of one shape.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples as the user gives them.
        reset : bool, default=False
            Whether to remember their shape, as ``fit`` does.

        Returns
        -------
        ndarray of shape (n_samples, ...)
            The checked samples; by default, flat rows.
        """
        return check_samples(self, X, reset=reset)[0]

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        """Learn what all clients share; by default, nothing.

        Parameters
        ----------
        samples : ndarray of shape (n_samples, ...)
            From :meth:`validate`.
        labels : ndarray of shape (n_samples,) or None
            Who is in each, if that is known. No label is None.
        """

    def prepare(self, X: ArrayLike) -> np.ndarray:
        """Do the part of enrolment and scoring that is the same for all clients.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples as the user gives them.

        Returns
        -------
        ndarray of shape (n_samples, ...)
            The samples as :meth:`compare` takes them; by default, from
            :meth:`validate`.
        """
        return self.validate(X)

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        """Make one person's template.

        Parameters
        ----------
        samples : ndarray of shape (n_samples, ...)
            From :meth:`prepare`.
        label : hashable, optional
            The person, who may be in the background.
        earlier : ndarray, optional
            Their template so far, which must not be changed.

        Returns
        -------
        ndarray
            The template, which has the same shape for everybody.
        """
        raise NotImplementedError

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        """Score every sample against every template.

        Parameters
        ----------
        samples : ndarray of shape (n_samples, ...)
            From :meth:`prepare`.
        templates : ndarray of shape (n_templates, ...)
            From :meth:`make_template`.
        labels : ndarray of shape (n_templates,), optional
            Whose they are.

        Returns
        -------
        ndarray of shape (n_samples, n_templates)
            The scores, which are higher for the same person.
        """
        raise NotImplementedError

    def add_templates(self, templates: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Join runs of templates, if the verifier is ``additive``; by default, sum.

        Parameters
        ----------
        templates : ndarray of shape (n_templates, ...)
            Those of one person follow each other.
        starts : ndarray of shape (n_people,)
            Where each person's begin.

        Returns
        -------
        ndarray of shape (n_people, ...)
            One template for each person.
        """
        # A sparse product is many times as fast as np.add.reduceat over rows.
        n = len(templates)
        ones = np.ones(n, templates.dtype)
        members = sparse.csr_array((ones, np.arange(n), np.append(starts, n)))
        return (members @ templates.reshape(n, -1)).reshape(-1, *templates.shape[1:])

    def quality(self, samples: np.ndarray) -> np.ndarray:
        """Say how well each sample can be judged; by default, nothing is known.

        Parameters
        ----------
        samples : ndarray of shape (n_samples, ...)
            From :meth:`prepare`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each sample's quality. It is below 1 for a face that is too blurred, small,
            dark or compressed.
        """
        return np.full(len(samples), np.inf)

    def points(self, samples: np.ndarray) -> np.ndarray:
        """Return vectors whose cosines rank strangers as the scores do.

        Parameters
        ----------
        samples : ndarray of shape (n_samples, n_columns)
            From :meth:`prepare`.

        Returns
        -------
        ndarray of shape (n_samples, n_values)
            The vectors that a :class:`PopulationNormalizer` models.
        """
        raise ValueError(
            f"{type(self).__name__} has no method points, since it does not compare "
            "vectors by a product. CohortNormalizer takes any verifier."
        )

    def for_network(self, network: Network) -> BaseVerifier:
        """Take from a network's record what this verifier can use; by default, nothing.

        Parameters
        ----------
        network : skface.networks.Network
            The network whose vectors will be compared.

        Returns
        -------
        BaseVerifier
            The verifier to use with that network.
        """
        return self

    def far_curve(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the FAR of each score, where that is known without any trials.

        Returns
        -------
        (scores, fars) or None
            Rising thresholds, and the FAR at each; by default, None.
        """
        return None

    def forget(self, labels: np.ndarray) -> None:
        """Drop what the background holds of some people; by default, nothing.

        Parameters
        ----------
        labels : ndarray of shape (n_people,)
            They need not be in the background.
        """

    def relabel(self, names: Mapping[Hashable, Hashable]) -> None:
        """Rename people in the background; by default, it holds no names.

        Parameters
        ----------
        names : mapping
            From old labels to new. Labels that it lacks become None.
        """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the background and enrol the clients.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Training samples.
        y : array-like of shape (n_samples,)
            Who is in each. Rows labelled None are left out.

        Returns
        -------
        self
            The fitted verifier.
        """
        return self.fit_background(X, y).clear().enroll(X, y)

    def fit_background(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fit what all clients share, and forget any clients.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Training samples.
        y : array-like of shape (n_samples,), optional
            Who is in each; without it, each is a different person. Rows labelled
            None are left out.

        Returns
        -------
        self
            The verifier, with nobody enrolled.
        """
        self.learn_background(*labelled(self.validate(X, reset=True), y))
        return self.clear()

    def enroll(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Add clients, or more samples of enrolled ones. No other score changes.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Their samples.
        y : array-like of shape (n_samples,)
            Who is in each. Rows labelled None are left out.

        Returns
        -------
        self
            The verifier, with the new templates.
        """
        message = "Call fit or fit_background before enroll on %(name)s."
        check_is_fitted(self, msg=message)
        samples = self.prepare(X)
        rows, labels = check_labels(y, len(samples))
        classes, groups = group_rows(labels)
        sources = [_take(samples, rows[group]) for group in groups]
        jobs = list(zip(sources, classes.tolist(), self.earlier(classes), strict=True))
        made = parallel_map(self._template, jobs, self.n_jobs, "Enrolling")
        return self.set_templates(classes, stack(made, len(jobs)))

    def earlier(self, labels: np.ndarray) -> list[np.ndarray | None]:
        """Return what :meth:`make_template` continues from.

        Parameters
        ----------
        labels : ndarray of shape (n_people,)
            Clients, or new people.

        Returns
        -------
        list of ndarray or None
            Each one's template, or None.
        """
        columns = client_columns(getattr(self, "classes_", []), labels)
        return [self.templates_[i] if i >= 0 else None for i in columns]

    def set_templates(self, labels: np.ndarray, templates: np.ndarray) -> Self:
        """Add clients, or replace their templates.

        Parameters
        ----------
        labels : ndarray of shape (n_people,)
            Sorted and distinct.
        templates : ndarray of shape (n_people, ...)
            From :meth:`make_template`.

        Returns
        -------
        self
            The verifier, with these templates.
        """
        if len(known := getattr(self, "classes_", labels[:0])):
            if (known.dtype.kind == "U") != (labels.dtype.kind == "U"):
                raise ValueError(
                    "The new labels and classes_ must both be strings, or neither."
                )
            everybody = np.union1d(known, labels)
            merged = np.empty((len(everybody), *templates.shape[1:]), templates.dtype)
            merged[np.searchsorted(everybody, known)] = self.templates_
            merged[np.searchsorted(everybody, labels)] = templates
            labels, templates = everybody, merged
        self.classes_, self.templates_ = labels, templates
        return self

    def clear(self) -> Self:
        """Drop all clients, and keep the background as it is.

        Returns
        -------
        self
            The verifier, with nobody enrolled.
        """
        self.classes_, self.templates_ = np.empty(0, dtype=object), np.empty(0)
        return self

    def remove(self, labels: Hashable | Iterable[Hashable]) -> Self:
        """Forget clients, with all that is stored of them.

        Parameters
        ----------
        labels : label or list of labels
            Enrolled people.

        Returns
        -------
        self
            The verifier, without those clients.
        """
        check_is_fitted(self)
        labels = as_labels(labels)
        columns = enrolled_columns(self.classes_, labels)
        self.classes_ = np.delete(self.classes_, columns)
        self.templates_ = np.delete(self.templates_, columns, axis=0)
        self.forget(labels)
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Score each sample against each client.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Probes.

        Returns
        -------
        ndarray of shape (n_samples, n_clients)
            The scores, with columns that follow ``classes_``. Higher is more alike.
        """
        require_clients(self)
        return self.compare(self.prepare(X), self.templates_, self.classes_)

    def _template(
        self, job: tuple[np.ndarray, Hashable, np.ndarray | None]
    ) -> np.ndarray:
        return self.make_template(*job)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _take(samples: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take sorted rows, without a copy if they are adjacent."""
    adjacent = rows[-1] - rows[0] + 1 == len(rows)
    return samples[rows[0] : rows[-1] + 1] if adjacent else samples[rows]


def labelled(
    samples: np.ndarray, y: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Leave out the samples labelled None, if there are labels."""
    if y is None:
        return samples, None
    rows, labels = check_labels(y, len(samples))
    return _take(samples, rows), labels


def require_clients(estimator: BaseEstimator) -> None:
    """Raise unless somebody is enrolled."""
    check_is_fitted(estimator, "classes_")
    if not len(estimator.classes_):
        raise TooFewPeopleError("Nobody is enrolled; call enroll first.")


def enrolled_columns(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the positions of labels in ``classes``, which must hold them all."""
    columns = client_columns(classes, labels)
    if (columns < 0).any():
        unknown = np.asarray(labels, dtype=object)[columns < 0]
        names = listing(dict.fromkeys(map(repr, unknown)))
        raise NotEnrolledError(f"Not enrolled: {names}.")
    return columns


def check_verifier(verifier: object) -> BaseVerifier:
    """Require a verifier that enrols one client at a time."""
    if not isinstance(verifier, BaseVerifier):
        raise ValueError(
            "verifier must be a BaseVerifier, such as CosineVerifier, not "
            f"{type(verifier).__name__}. Other classifiers go in a plain Pipeline."
        )
    return verifier
