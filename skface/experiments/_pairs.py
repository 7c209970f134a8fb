"""Run an estimator through the folds of a pair benchmark."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from .._parallel import parallel_map
from .._validation import listing, object_array
from ..datasets import PairProtocol
from ..metrics import Curve, Trials
from ..photos import sample_names
from ..verification import (
    FaceVerifier,
    OperatingPoint,
    Pairs,
    fit_for_pairs,
    needs_fit,
    pair_scores,
)
from ._fitting import keeps_background, require_unseen
from ._result import PairResult, SplitResult
from ._shared import do_fixed_work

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
    if protocol.n_folds < 2:
        raise ValueError(
            "A fold takes its threshold from others, so select two or more."
        )
    usable, is_usable = protocol.with_samples(X).indexed.without(~found)
    if keeps_background(estimator) or not needs_fit(estimator):
        require_unseen(estimator, X[found])
        jobs, folds = _plan_untrained(protocol)
        by_job = np.full((1, len(is_usable)), -np.inf)
        by_job[0, is_usable] = pair_scores(
            _ready(estimator, X[found]), usable.take(np.arange(len(usable.pairs)))
        )
    else:
        jobs, folds = _plan_trained(protocol, found)
        by_job = _run(jobs, estimator, usable, is_usable, found)

    scores, thresholds = np.empty(len(protocol.pairs)), np.empty(len(folds))
    for number, (job, tuning) in enumerate(folds):
        test = protocol.folds == number
        scores[test] = by_job[job, test]
        thresholds[number] = pair_threshold(
            protocol.same[tuning], by_job[job, tuning], far
        )
    names = sample_names(X)
    trials = _trials(protocol, names, scores)
    return PairResult(
        test=replace(SplitResult.from_trials(trials, thresholds[protocol.folds]), X=X),
        thresholds=thresholds,
        folds=protocol.folds,
        n_trained=min(int((job.train & found).sum()) for job in jobs),
        no_face=tuple(names[~found].tolist()),
        target_far=far,
        pairs=protocol.indexed.firsts,
    )


def _ready(estimator: BaseEstimator, X: np.ndarray) -> BaseEstimator:
    """Return a model that needs no training as :func:`pair_scores` takes it."""
    if keeps_background(estimator):
        return FaceVerifier.wrap(estimator)
    return fit_for_pairs(estimator, X[:1], np.zeros(1, int))


def _run(
    jobs: list[_Job],
    estimator: BaseEstimator,
    usable: Pairs,
    is_usable: np.ndarray,
    found: np.ndarray,
) -> np.ndarray:
    """Return (n_jobs, n_pairs) scores; minus infinity where a job gives none."""
    model, inputs = do_fixed_work(estimator, usable.X[found])
    position = np.cumsum(found) - 1  # In the inputs, which have only found faces.
    sides = object_array(position[side] for side in usable.sides)
    pairs = Pairs(inputs, sides, usable.pairs, usable.subjects[found])
    tasks = [_Job(job.train[found], job.scored[is_usable]) for job in jobs]
    results = parallel_map(partial(_fit_and_score, model, pairs), tasks, name="Folds")
    scores = np.full((len(jobs), len(is_usable)), -np.inf)
    for row, job, result in zip(scores, jobs, results, strict=True):
        row[job.scored & is_usable] = result
    return scores


def _fit_and_score(model: BaseEstimator, pairs: Pairs, job: _Job) -> np.ndarray:
    fitted = fit_for_pairs(model, pairs.X[job.train], pairs.subjects[job.train])
    return pair_scores(fitted, pairs.take(job.scored))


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
    people, folds = person[protocol.indexed.firsts], protocol.folds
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


def pair_threshold(same: np.ndarray, scores: np.ndarray, far: float | None) -> float:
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
    sides = protocol.subjects[protocol.indexed.firsts].astype(object)
    # Where pairs contradict each other, a score file must still show two people.
    sides[(sides[:, 0] == sides[:, 1]) & ~protocol.same, 1] += " (or another)"
    people, codes = np.unique(sides.astype(str), return_inverse=True)
    subject, claim = codes.reshape(-1, 2).T
    titles = np.array([listing(names[side], 1) for side in protocol.sides])
    return Trials(
        protocol.same,
        scores,
        np.arange(len(scores)),
        subject,
        claim,
        probes=np.array([PAIR_SEPARATOR.join(pair) for pair in titles[protocol.pairs]]),
        people=people,
        attributes=protocol.attributes,
    )
