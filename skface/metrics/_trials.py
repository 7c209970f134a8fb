"""From a matrix of scores to genuine and impostor trials."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike


def client_scores(estimator: Any, X: Any) -> np.ndarray:
    """Return any fitted classifier's scores as ``(n_samples, n_classes)``."""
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
    """Return each label's position in ``classes``, or -1 if it is not a client."""
    position = {label: i for i, label in enumerate(np.asarray(classes).tolist())}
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
        raise ValueError(
            f"Sample {np.isnan(scores).any(axis=1).argmax()} has a NaN score."
        )
    return scores, own


@dataclass(frozen=True, eq=False)
class Trials:
    """Scored claims, with who made each.

    Attributes
    ----------
    y_true : bool array of shape (n_trials,)
        Whether the claim is genuine.
    y_score : array of shape (n_trials,)
    probe : int array of shape (n_trials,)
        The image shown, as a position in ``probes``.
    subject, claim : int arrays of shape (n_trials,)
        Who is in it and whom they claim to be, as positions in ``people``.
    probes, people : arrays of str
        Names. ``people`` is empty if the scores came without identities.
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
        y : array of shape (n_probes,)
            Labels; ``None``, or any label not in ``classes``, is an impostor.
        scores : array of shape (n_probes, n_clients)
        classes : array of shape (n_clients,)
        subjects, probes : arrays of shape (n_probes,), optional
            Who the impostors are, and names for the probes.
        """
        scores, own = check_score_matrix(y, scores, classes)
        genuine = own[:, None] == np.arange(scores.shape[1])
        impostors = own < 0 if (own < 0).any() else own >= 0
        used = genuine | (impostors[:, None] & (scores > -np.inf))
        probe, column = (index.astype(np.int32) for index in np.nonzero(used))

        labels = np.asarray(y if subjects is None else subjects, dtype=object).ravel()
        names = [f"stranger {i}" if s is None else str(s) for i, s in enumerate(labels)]
        people, codes = np.unique(
            [*map(str, np.asarray(classes).tolist()), *names], return_inverse=True
        )
        claim, subject = np.split(codes.astype(np.int32), [scores.shape[1]])
        probes = np.asarray(
            np.arange(len(own)) if probes is None else probes, dtype=str
        )
        return cls(
            genuine[used],
            scores[used],
            probe,
            subject[probe],
            claim[column],
            probes,
            people,
        )

    def select(self, mask: np.ndarray) -> Self:
        """Return some of the trials."""
        per_trial = ("y_true", "y_score", "probe", "subject", "claim")
        return replace(self, **{name: getattr(self, name)[mask] for name in per_trial})

    def require_same(self, other: Self) -> None:
        """Raise unless both hold the same claims in the same order."""
        same = np.array_equal(self.y_true, other.y_true) and (
            not (len(self.people) and len(other.people))
            or (
                np.array_equal(self.people[self.claim], other.people[other.claim])
                and np.array_equal(
                    self.people[self.subject], other.people[other.subject]
                )
            )
        )
        if not same:
            raise ValueError(
                "The systems were not scored on the same trials in the same order "
                f"({len(self.y_true)} and {len(other.y_true)} trials)."
            )
