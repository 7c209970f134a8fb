"""From a matrix of scores to genuine and impostor trials."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator


def client_scores(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """Return any fitted classifier's score for each of its classes.

    Parameters
    ----------
    estimator : estimator
        Its ``score_samples``, ``decision_function`` or ``predict_proba`` is used,
        whichever first gives a score per class.
    X : array-like of length n_samples
        The samples to score.

    Returns
    -------
    scores : ndarray of shape (n_samples, n_classes)
        In the order of ``estimator.classes_``, also for two classes.
    """
    for method in ("score_samples", "decision_function", "predict_proba"):
        if hasattr(estimator, method):
            scores = np.asarray(getattr(estimator, method)(X))
            if scores.shape[1:] == np.shape(estimator.classes_):
                return scores
            if method == "decision_function" and scores.ndim == 1:
                return np.column_stack([-scores, scores])
    raise ValueError(
        f"{type(estimator).__name__} gives no per-class scores: it needs "
        "score_samples, decision_function or predict_proba."
    )


def client_columns(classes: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Return each label's position among the clients.

    Parameters
    ----------
    classes : array-like of shape (n_clients,)
        The clients.
    y : array-like of shape (n_samples,)
        The labels to look up.

    Returns
    -------
    columns : ndarray of shape (n_samples,)
        Positions in ``classes``; -1 for a label that is not there, and for None.

    Examples
    --------
    >>> client_columns(["a", "b", None], ["b", "c", None])
    array([ 1, -1, -1])
    """
    position = {label: i for i, label in enumerate(np.asarray(classes).tolist())}
    position[None] = -1
    labels = np.asarray(y, dtype=object).ravel()
    return np.array([position.get(label, -1) for label in labels], dtype=int)


def check_score_matrix(
    y: ArrayLike, scores: ArrayLike, classes: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores, and each probe's own column or -1."""
    scores, own = np.asarray(scores, dtype=float), client_columns(classes, y)
    if scores.shape != (len(own), np.size(classes)):
        raise ValueError(
            f"The scores have shape {scores.shape}, but there are {len(own)} labels "
            f"and {np.size(classes)} clients."
        )
    if np.isnan(scores).any():
        first = np.isnan(scores).any(axis=1).argmax()
        raise ValueError(f"Sample {first} has a NaN score.")
    return scores, own


@dataclass(frozen=True, eq=False)
class Trials:
    """Scored claims, with who made each.

    Parameters
    ----------
    y_true : bool ndarray of shape (n_trials,)
        Whether the claim is genuine.
    y_score : ndarray of shape (n_trials,)
        The claim's score; minus infinity if no face was found.
    probe : int ndarray of shape (n_trials,)
        The image shown, as a position in ``probes``.
    subject, claim : int ndarray of shape (n_trials,)
        Who is in it and whom they claim to be, as positions in ``people``.
    probes, people : ndarray of str
        Names. ``people`` is empty if the scores came without identities.

    See Also
    --------
    load_scores : Read trials from a file.
    confidence_intervals : The uncertainty of their error rates.

    Examples
    --------
    >>> trials = Trials.from_scores(["a", None], [[9, 2], [3, 1]], ["a", "b"])
    >>> trials.y_true, trials.y_score
    (array([ True, False, False]), array([9., 3., 1.]))
    """

    y_true: np.ndarray
    y_score: np.ndarray
    probe: np.ndarray
    subject: np.ndarray
    claim: np.ndarray
    probes: np.ndarray
    people: np.ndarray

    @classmethod
    def from_scores(
        cls,
        y: ArrayLike,
        scores: ArrayLike,
        classes: ArrayLike,
        *,
        subjects: ArrayLike | None = None,
        probes: ArrayLike | None = None,
    ) -> Self:
        """Pick the trials out of an ``(n_probes, n_clients)`` matrix.

        A client's probe claims that client. People who are not enrolled claim every
        client; only if there are none do clients claim each other. A probe in which
        no face was found scores minus infinity: it stays as a genuine trial, and
        makes no impostor trial.

        Parameters
        ----------
        y : array-like of shape (n_probes,)
            Who is in each probe. None, or a label not in ``classes``, is a stranger.
        scores : array-like of shape (n_probes, n_clients)
            Each probe's score for each client.
        classes : array-like of shape (n_clients,)
            The client of each column.
        subjects : array-like of shape (n_probes,), optional
            Who is in each probe, strangers too. Without it, each probe labelled
            None counts as a person of its own.
        probes : array-like of shape (n_probes,), optional
            Names for the probes; their positions by default.

        Returns
        -------
        trials : Trials
            In the order of the matrix's rows.
        """
        scores, own = check_score_matrix(y, scores, classes)
        genuine = own[:, None] == np.arange(scores.shape[1])
        impostors = own < 0 if (own < 0).any() else own >= 0
        used = genuine | (impostors[:, None] & (scores > -np.inf))
        probe, column = (index.astype(np.int32) for index in np.nonzero(used))

        labels = np.asarray(y if subjects is None else subjects, dtype=object).ravel()
        names = [f"stranger {i}" if s is None else str(s) for i, s in enumerate(labels)]
        clients = [str(client) for client in np.asarray(classes).tolist()]
        people, codes = np.unique([*clients, *names], return_inverse=True)
        claim, subject = np.split(codes.astype(np.int32), [len(clients)])
        probes = np.asarray(range(len(own)) if probes is None else probes, dtype=str)
        per_trial = genuine[used], scores[used], probe, subject[probe], claim[column]
        return cls(*per_trial, probes, people)

    def select(self, mask: np.ndarray | slice) -> Self:
        """Return some of the trials.

        Parameters
        ----------
        mask : ndarray or slice
            A mask of shape (n_trials,), or positions.

        Returns
        -------
        trials : Trials
            With the same ``probes`` and ``people``.
        """
        per_trial = ("y_true", "y_score", "probe", "subject", "claim")
        return replace(self, **{name: getattr(self, name)[mask] for name in per_trial})

    def require_same(self, other: Self) -> None:
        """Raise unless both hold the same claims in the same order.

        Parameters
        ----------
        other : Trials
            Another system's trials.
        """
        same = np.array_equal(self.y_true, other.y_true)
        if same and len(self.people) and len(other.people):
            ours, theirs = (t.people[[t.subject, t.claim]] for t in (self, other))
            same = np.array_equal(ours, theirs)
        if not same:
            raise ValueError(
                "The systems were not scored on the same trials in the same order "
                f"({len(self.y_true)} and {len(other.y_true)} trials)."
            )
