"""From a matrix of scores to genuine and impostor trials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._validation import as_labels

if TYPE_CHECKING:
    import pandas as pd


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
        The scores, in the order of ``estimator.classes_``, also for two classes.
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
    labels = as_labels(y)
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
    attributes : dict of str to ndarray of shape (n_probes,), optional
        More about each of ``probes``, as text, such as the sex or the camera.
    failed : tuple of str, default=()
        The probes for which a score file had no score.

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
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    failed: tuple[str, ...] = ()

    @classmethod
    def from_scores(
        cls,
        y: ArrayLike,
        scores: ArrayLike,
        classes: ArrayLike,
        *,
        subjects: ArrayLike | None = None,
        probes: ArrayLike | None = None,
        attributes: Mapping[str, np.ndarray] | None = None,
        every_claim: bool = False,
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
        attributes : dict of str to ndarray of shape (n_probes,), optional
            More about each probe, as text.
        every_claim : bool, default=False
            Let clients claim each other even if there are strangers, as Bob does.

        Returns
        -------
        trials : Trials
            The trials, in the order of the matrix's rows.
        """
        scores, own = check_score_matrix(y, scores, classes)
        genuine = own[:, None] == np.arange(scores.shape[1])
        impostors = (own < 0) | (every_claim or (own >= 0).all())
        used = genuine | (impostors[:, None] & (scores > -np.inf))
        probe, column = (index.astype(np.int32) for index in np.nonzero(used))

        labels = as_labels(y if subjects is None else subjects)
        names = [f"stranger {i}" if s is None else str(s) for i, s in enumerate(labels)]
        clients = [str(client) for client in np.asarray(classes).tolist()]
        people, codes = np.unique([*clients, *names], return_inverse=True)
        claim, subject = np.split(codes.astype(np.int32), [len(clients)])
        probes = np.asarray(range(len(own)) if probes is None else probes, dtype=str)
        return cls(
            y_true=genuine[used],
            y_score=scores[used],
            probe=probe,
            subject=subject[probe],
            claim=claim[column],
            probes=probes,
            people=people,
            attributes=dict(attributes or {}),
        )

    @property
    def fta(self) -> float:
        """The failure-to-acquire rate: the share of the probes that have no score."""
        is_scored = self.y_score > -np.inf
        if len(self.probes) < 2:  # They have no names, so each trial is one.
            n_lost = (
                len(self.failed) - np.count_nonzero(~is_scored) if self.failed else 0
            )
            return 1 - np.count_nonzero(is_scored) / (len(is_scored) + n_lost)
        return 1 - len(np.unique(self.probe[is_scored])) / len(self.probes)

    def select(self, mask: np.ndarray | slice) -> Self:
        """Return some of the trials.

        Parameters
        ----------
        mask : ndarray or slice
            A mask of shape (n_trials,), or positions.

        Returns
        -------
        trials : Trials
            Those trials, with the same ``probes`` and ``people``.
        """
        per_trial = ("y_true", "y_score", "probe", "subject", "claim")
        return replace(self, **{name: getattr(self, name)[mask] for name in per_trial})

    def to_frame(self) -> pd.DataFrame:
        """Return the trials as a table. This needs pandas.

        Returns
        -------
        frame : DataFrame of shape (n_trials, n_columns)
            ``probe``, ``subject`` and ``claim``, if there are identities; ``genuine``
            and ``score``; and the attributes. One whose name is taken gets the
            prefix ``probe_``.
        """
        import pandas as pd

        columns = {"genuine": self.y_true, "score": self.y_score}
        if len(self.people):
            subject, claim = self.people[[self.subject, self.claim]]
            probe = self.probes[self.probe]
            columns = {"probe": probe, "subject": subject, "claim": claim} | columns
        for name, cells in self.attributes.items():
            columns[f"probe_{name}" if name in columns else name] = cells[self.probe]
        return pd.DataFrame(columns)

    def require_same(self, other: Self) -> None:
        """Raise unless both hold the same claims in the same order.

        Parameters
        ----------
        other : Trials
            Another system's trials.
        """
        if not _in_step(self, other):
            raise ValueError(
                "The systems were not scored on the same trials in the same order "
                f"({len(self.y_true)} and {len(other.y_true)} trials)."
            )


def score_trials(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``y_true`` and ``y_score`` of a fitted classifier's trials."""
    trials = Trials.from_scores(y, client_scores(estimator, X), estimator.classes_)
    return trials.y_true, trials.y_score


def common_trials(systems: Sequence[Trials]) -> list[np.ndarray]:
    """Match the trials of several systems, by their probes' and people's names.

    The order may differ. So may the impostor trials, since a probe in which a system
    finds no face makes none.

    Parameters
    ----------
    systems : sequence of Trials
        They must have the same genuine trials.

    Returns
    -------
    positions : list of ndarray of shape (n_common,)
        For each system, where it has the trials that all have, in the first's order.
    """
    first = systems[0]
    if all(len(trials.people) for trials in systems):
        keys = _keys(systems)
        shared = np.all([np.isin(keys[0], key) for key in keys], axis=0)
        n_genuine = first.y_true[shared].sum()
        has_impostors = n_genuine < shared.sum()
        if has_impostors and all(t.y_true.sum() == n_genuine for t in systems):
            return [_positions(keys[0][shared], key) for key in keys]
    # The systems may have other names for the probes, or none.
    for trials in systems:
        first.require_same(trials)
    return [np.arange(len(first.y_true))] * len(systems)


def stack_trials(systems: Sequence[Trials]) -> tuple[Trials, np.ndarray]:
    """Put several systems' scores side by side, for the trials that any of them has.

    Parameters
    ----------
    systems : sequence of Trials
        As for :func:`common_trials`.

    Returns
    -------
    trials : Trials
        The first's, and then the impostor trials of probes that only others scored.
    scores : ndarray of shape (n_trials, n_systems)
        Minus infinity where a system has no score.
    """
    first, positions = systems[0], common_trials(systems)
    if all(len(p) == len(t.y_true) for p, t in zip(positions, systems, strict=True)):
        return first, np.column_stack(
            [t.y_score[p] for p, t in zip(positions, systems, strict=True)]
        )
    keys = _keys(systems)
    everything, firsts = np.unique(np.concatenate(keys), return_index=True)
    order = np.argsort(firsts)
    scores = np.full((len(everything), len(systems)), -np.inf)
    for column, key, trials in zip(scores.T, keys, systems, strict=True):
        column[np.searchsorted(everything, key)] = trials.y_score

    def joined(field: str, names: str) -> np.ndarray:
        """Number all systems' probes or people as the first does."""
        known = getattr(first, names)
        numbers = [
            client_columns(known, getattr(t, names))[getattr(t, field)] for t in systems
        ]
        return np.concatenate(numbers)[firsts[order]]

    probe, subject, claim = (
        joined("probe", "probes"),
        joined("subject", "people"),
        joined("claim", "people"),
    )
    union = Trials(
        subject == claim,
        scores[order, 0],
        probe,
        subject,
        claim,
        first.probes,
        first.people,
        first.attributes,
    )
    is_known = np.min([probe, subject, claim], axis=0) >= 0
    return union.select(is_known), scores[order][is_known]


def _keys(systems: Sequence[Trials]) -> list[np.ndarray]:
    """Number the trials alike in all systems. Repeats of one are numbered apart."""
    probes = np.unique(np.concatenate([trials.probes for trials in systems]))
    people = np.unique(np.concatenate([trials.people for trials in systems]))
    keys = []
    for trials in systems:
        probe = np.searchsorted(probes, trials.probes)[trials.probe]
        person = np.searchsorted(people, trials.people)
        key = np.ravel_multi_index(
            (probe, person[trials.subject], person[trials.claim]),
            (len(probes), len(people), len(people)),
        )
        order = np.argsort(key, kind="stable")
        repeat = np.arange(len(key)) - np.searchsorted(key[order], key[order])
        key[order] += repeat * (len(probes) * len(people) ** 2)
        keys.append(key)
    return keys


def _positions(wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return where each wanted key is among the distinct ``keys``."""
    order = np.argsort(keys)
    return order[np.searchsorted(keys, wanted, sorter=order)]


def _in_step(first: Trials, second: Trials) -> bool:
    if not np.array_equal(first.y_true, second.y_true):
        return False
    if len(first.people) and len(second.people):
        ours, theirs = (t.people[[t.subject, t.claim]] for t in (first, second))
        return np.array_equal(ours, theirs)
    # Without names, other failures would have dropped other impostor trials.
    return first.failed == second.failed
