"""Score normalisation by a cohort."""

from collections.abc import Hashable, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._parallel import parallel_map, stack
from .._validation import check_count, check_positive, group_rows, object_array
from ..metrics import client_columns
from ._base import BaseVerifier, TooFewPeopleError, check_verifier, labelled
from ._cosine import CosineVerifier

_FEWEST_MEMBERS, _MOST_MEASURED = 3, 32


class CohortNormalizer(BaseVerifier):
    """T-norm for any verifier: measure a score against the probe's scores on others.

    The cohort is the people of the background, so enrolling somebody moves no other
    score. A claim's cohort leaves out the person claimed. The score, less the
    cohort's mean and over its standard deviation [1]_, is a Student's t statistic; it
    is returned as the matching normal deviate [2]_, so that a threshold means about
    the same for a cohort of any size. With fewer than two others there is no spread,
    and the score is only centred.

    A small cohort tells little of how strangers score against somebody whom the
    verifier was not trained on. With ``spread``, such a client's score is centred and
    divided by a fixed deviation instead. T-norm takes over as the cohort fills up.

    Parameters
    ----------
    verifier : BaseVerifier, optional
        By default a :class:`CosineVerifier`.
    max_cohort : int, default=500
        Most people in the cohort, which bounds the cost of a score.
    spread : float, optional
        That deviation, as a share of how much higher a sample scores against itself
        than against the cohort.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    verifier_ : BaseVerifier
        Holds the background; the clients are here in ``templates_``.
    classes_ : ndarray of shape (n_clients,)
        The clients, sorted.
    cohort_labels_, cohort_templates_ : ndarrays with one entry per member
        Without ``spread``, a client takes the place of a member who is removed.
    centre_ : float
        With ``spread``, the mean score against the cohort.
    deviation_ : float
        With ``spread``, the fixed deviation.

    See Also
    --------
    BaseVerifier : The interface that it wraps.

    References
    ----------
    .. [1] R. Auckenthaler, M. Carey and H. Lloyd-Thomas, "Score normalization for
       text-independent speaker verification systems", Digital Signal Processing 10,
       2000.
    .. [2] D. L. Wallace, "Bounds on normal approximations to Student's and the
       chi-square distributions", Annals of Mathematical Statistics 30(4), 1959.

    Examples
    --------
    >>> CohortNormalizer().fit(np.eye(4), list("abcd")).predict([[0, 2, 0, 1]]).tolist()
    ['b']
    """

    def __init__(
        self,
        verifier: BaseVerifier | None = None,
        *,
        max_cohort: int = 500,
        spread: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.verifier = verifier
        self.max_cohort = max_cohort
        self.spread = spread
        self.n_jobs = n_jobs

    @property
    def additive(self) -> bool:  # type: ignore[override]
        """Whether the verifier's templates add up."""
        return self._given().additive

    @property
    def mirrored_background(self) -> bool:  # type: ignore[override]
        """Whether the verifier wants mirror images in its background."""
        return self._given().mirrored_background

    @property
    def n_features_in_(self) -> int:
        """The number of features that the verifier was fitted on."""
        return self.verifier_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.verifier_.feature_names_in_

    def fit_background(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        most = check_count(self.max_cohort, "max_cohort", _FEWEST_MEMBERS)
        self.verifier_ = clone(self._given()).fit_background(X, y)
        samples, labels = labelled(self.prepare(X), y)
        people, groups = group_rows(
            np.arange(len(samples)) if labels is None else labels
        )
        self.n_cohort_ = min(most, len(people))
        chosen = np.linspace(0, len(people) - 1, self.n_cohort_).round().astype(int)
        names = np.full(len(chosen), None) if labels is None else people[chosen]
        jobs = [
            (samples[groups[i]], name, None)
            for i, name in zip(chosen, names.tolist(), strict=True)
        ]
        made = parallel_map(self._template, jobs, self.n_jobs, "Making the cohort")
        self.cohort_labels_, self.cohort_templates_ = names, stack(made, len(jobs))
        if self.spread is not None:
            check_positive(self.spread, "spread")
            self._measure(samples[[groups[i][0] for i in chosen[:_MOST_MEASURED]]])
        return self.clear()

    def _measure(self, samples: np.ndarray) -> None:
        alone = [self.make_template(samples[i : i + 1]) for i in range(len(samples))]
        highest = self.verifier_.compare(samples, np.array(alone)).diagonal().mean()
        self.centre_ = float(
            self.verifier_.compare(samples, self.cohort_templates_).mean()
        )
        self.deviation_ = float(self.spread * (highest - self.centre_)) or 1.0

    def prepare(self, X: ArrayLike) -> np.ndarray:
        return self.verifier_.prepare(X)

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        return self.verifier_.make_template(samples, label, earlier)

    def add_templates(self, templates: np.ndarray, starts: np.ndarray) -> np.ndarray:
        return self.verifier_.add_templates(templates, starts)

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        members = self.cohort_labels_
        scores = self.verifier_.compare(samples, templates, labels)
        if len(members) < min(_FEWEST_MEMBERS, self.n_cohort_):
            if self.spread is None:
                raise TooFewPeopleError(
                    "Removals have left fewer than three people in the cohort, too few "
                    "to score with. Fit again; for a gallery, make a new one."
                )
            return (scores - self.centre_) / self.deviation_
        claims = np.full(len(templates), None) if labels is None else labels
        own = client_columns(members, claims)
        cohort = self.verifier_.compare(samples, self.cohort_templates_, members)
        normalized = _t_norm(scores, cohort, own)
        if self.spread is None:
            return normalized
        share = np.where(own < 0, 1 - len(members) / self.max_cohort, 0)
        return normalized + share * (
            (scores - self.centre_) / self.deviation_ - normalized
        )

    def forget(self, labels: np.ndarray) -> None:
        self.verifier_.forget(labels)
        stay = client_columns(labels, self.cohort_labels_) < 0
        outside = np.flatnonzero(client_columns(self.cohort_labels_, self.classes_) < 0)
        join = outside[: self.n_cohort_ - stay.sum() if self.spread is None else 0]
        self.cohort_labels_ = self.cohort_labels_[stay]
        self.cohort_templates_ = self.cohort_templates_[stay]
        if len(join):
            self.cohort_labels_ = np.append(self.cohort_labels_, self.classes_[join])
            self.cohort_templates_ = np.vstack(
                [self.cohort_templates_, self.templates_[join]]
            )

    def relabel(self, names: Mapping[Hashable, Hashable]) -> None:
        self.verifier_.relabel(names)
        self.cohort_labels_ = object_array(map(names.get, self.cohort_labels_.tolist()))

    def _given(self) -> BaseVerifier:
        return (
            CosineVerifier() if self.verifier is None else check_verifier(self.verifier)
        )


def _t_norm(scores: np.ndarray, cohort: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Normalise each client's scores by the cohort without that client.

    Parameters
    ----------
    scores : ndarray of shape (n_probes, n_clients)
    cohort : ndarray of shape (n_probes, n_members)
    own : ndarray of shape (n_clients,)
        Each client's column in ``cohort``, or -1.

    Returns
    -------
    ndarray of shape (n_probes, n_clients)
    """
    # Centred, a probe's cohort scores sum to zero.
    centre = cohort.mean(axis=1, keepdims=True)
    cohort = cohort - centre
    total_squares = np.square(cohort).sum(axis=1, keepdims=True)

    # So the mean and squares of the others follow from the one score left out.
    left_out = np.where(own >= 0, cohort[:, own], 0)
    n_others = np.maximum(cohort.shape[1] - (own >= 0), 1)
    mean = -left_out / n_others
    squares = total_squares - left_out**2 - n_others * mean**2
    squares = np.maximum(squares, 1e-12 * total_squares + 1e-300)

    # Wallace's approximation, for t with n_others - 1 degrees of freedom.
    excess = scores - centre - mean
    t_squared_by_df = excess**2 * n_others / (n_others + 1) / squares
    deviates = np.sqrt(np.maximum(n_others - 1.5, 0) * np.log1p(t_squared_by_df))
    return np.where(n_others > 1, np.sign(excess) * deviates, excess)
