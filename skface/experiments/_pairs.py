"""Run an estimator through the folds of a pair benchmark."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from .._parallel import parallel_map
from ..datasets import PairProtocol
from ..metrics import Curve, Trials
from ..photos import sample_names
from ..verification import OperatingPoint
from ._pair_scores import do_fixed_work, fit_and_score
from ._result import PairResult, SplitResult

#: It joins the names of a pair's images.
PAIR_SEPARATOR = " | "

_FEWEST_PEOPLE = 3


class _Job(NamedTuple):
    """One model's work: the images to train on, and the pairs to score, as masks."""

    train: np.ndarray
    scored: np.ndarray


class _Fold(NamedTuple):
    """Which job scores a fold, and a mask of the pairs that set its threshold."""

    job: int
    tuning: np.ndarray


def evaluate_pairs(
    estimator: BaseEstimator,
    protocol: PairProtocol,
    X: np.ndarray,
    found: np.ndarray,
    far: float | None,
) -> PairResult:
    """Score the pairs of the located images ``X``, and decide them fold by fold."""
    model, inputs = do_fixed_work(estimator, X[found])
    if model is None or getattr(model, "pretrained", False):
        jobs, folds = _plan_untrained(protocol)
    else:
        jobs, folds = _plan_trained(protocol, found)
    by_job = _run(jobs, model, inputs, protocol, found)

    scores, thresholds = np.empty(len(protocol.pairs)), np.empty(len(folds))
    for number, (job, tuning) in enumerate(folds):
        test = protocol.folds == number
        scores[test] = by_job[job, test]
        thresholds[number] = _threshold(protocol.same[tuning], by_job[job, tuning], far)
    names = sample_names(X)
    trials = _trials(protocol, names, scores)
    return PairResult(
        test=replace(SplitResult.from_trials(trials, thresholds[protocol.folds]), X=X),
        thresholds=thresholds,
        folds=protocol.folds,
        n_trained=min(int((job.train & found).sum()) for job in jobs),
        no_face=tuple(names[~found].tolist()),
        target_far=far,
        pairs=protocol.pairs,
    )


def _run(
    jobs: list[_Job],
    model: BaseEstimator | None,
    inputs: np.ndarray,
    protocol: PairProtocol,
    found: np.ndarray,
) -> np.ndarray:
    """Return (n_jobs, n_pairs) scores; minus infinity where a job gives none."""
    # Positions in the inputs, which lack the images with no face.
    pairs = (np.cumsum(found) - 1)[protocol.pairs]
    usable = found[protocol.pairs].all(axis=1)
    score = partial(fit_and_score, model, inputs, protocol.subjects[found])
    tasks = [(job.train[found], pairs[job.scored & usable]) for job in jobs]
    if len(tasks) > 1:
        results = parallel_map(score, tasks, name="Folds")
    else:  # A lone job runs here, so that its own work can spread over the cores.
        results = map(score, tasks)
    scores = np.full((len(jobs), len(pairs)), -np.inf)
    for row, job, result in zip(scores, jobs, results, strict=True):
        row[job.scored & usable] = result
    return scores


def _plan_untrained(protocol: PairProtocol) -> tuple[list[_Job], list[_Fold]]:
    """Score all pairs at once. A fold takes its threshold from all the others."""
    job = _Job(np.zeros(len(protocol.X), bool), np.ones(len(protocol.pairs), bool))
    return [job], [_Fold(0, protocol.folds != fold) for fold in range(protocol.n_folds)]


def _plan_trained(
    protocol: PairProtocol, found: np.ndarray
) -> tuple[list[_Job], list[_Fold]]:
    """Plan the fits of a model that learns.

    A fold takes its threshold from a partner, and its model sees the people of
    neither. Two folds that are each other's partners share one model.
    """
    person = np.unique(protocol.subjects, return_inverse=True)[1]
    people, folds = person[protocol.pairs], protocol.folds
    jobs: list[_Job] = []
    numbers: dict[frozenset[int], int] = {}
    plan = []
    for fold in range(protocol.n_folds):
        is_tested = np.isin(people, people[folds == fold])
        apart = ~(is_tested[:, 0] | is_tested[:, 1])
        partner = _partner(fold, folds, apart, protocol.same)
        scored = (folds == fold) | (folds == partner)
        train = found & ~np.isin(person, people[scored])
        if partner is None or len(set(person[train])) < _FEWEST_PEOPLE:
            raise ValueError(
                f"Apart from the people of fold {fold + 1}, too few are left to train "
                "on and to set a threshold with. Give three folds or more that share "
                "no people, or no folds at all, or use a pretrained model."
            )
        number = numbers.setdefault(frozenset([fold, partner]), len(jobs))
        if number == len(jobs):
            jobs.append(_Job(train, scored))
        plan.append(_Fold(number, apart & (folds == partner)))
    return jobs, plan


def _partner(
    fold: int, folds: np.ndarray, apart: np.ndarray, same: np.ndarray
) -> int | None:
    """Choose the fold with the largest share of pairs apart from this one's people."""
    shares = {
        other: apart[folds == other].mean()
        for other in range(folds.max() + 1)
        if len(set(same[apart & (folds == other)])) == 2
    }
    neighbour = fold + 1 if fold % 2 == 0 else fold - 1
    return max(shares, key=lambda f: (shares[f], f == neighbour), default=None)


def _threshold(same: np.ndarray, scores: np.ndarray, far: float | None) -> float:
    """Return the threshold for a FAR, or else the one that makes the fewest errors."""
    if far is not None:
        # Nameless trials will do, since only the threshold is kept.
        nobody, no_names = np.zeros(len(same), int), np.array([], str)
        trials = Trials(same, scores, nobody, nobody, nobody, no_names, no_names)
        return OperatingPoint.from_trials(trials, far).threshold
    curve = Curve(same, scores)
    corners = curve.corners()
    n_errors = curve.frr(corners) * same.sum() + curve.far(corners) * (~same).sum()
    n_errors = np.rint(n_errors)
    best = corners[n_errors == n_errors.min()]
    return curve.midpoint_below(best[len(best) // 2])


def _trials(protocol: PairProtocol, names: np.ndarray, scores: np.ndarray) -> Trials:
    """Restate each pair as its first image's claim to be the second's person."""
    sides = protocol.subjects[protocol.pairs].astype(object)
    # Where pairs contradict each other, a score file must still show two people.
    sides[(sides[:, 0] == sides[:, 1]) & ~protocol.same, 1] += " (or another)"
    people, codes = np.unique(sides.astype(str), return_inverse=True)
    subject, claim = codes.reshape(-1, 2).T
    return Trials(
        protocol.same,
        scores,
        np.arange(len(scores)),
        subject,
        claim,
        probes=np.array([PAIR_SEPARATOR.join(pair) for pair in names[protocol.pairs]]),
        people=people,
        attributes=protocol.attributes,
    )
