"""Run an estimator through the folds of a pair benchmark."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from .._parallel import parallel_map
from ..datasets import PairProtocol
from ..metrics import Curve, Trials, client_scores
from ..photos import as_faces, sample_names
from ..verification import BaseVerifier, FaceVerifier, OperatingPoint
from ._result import PairResult, SplitResult
from ._shared import count_fixed, share_features, steps_of, transform_fixed

#: It joins the names of a pair's images.
PAIR_SEPARATOR = " | "

_FEWEST_PEOPLE = 3


class _Job(NamedTuple):
    """One model's work: the images to train on, and the pairs to score, as masks."""

    train: np.ndarray
    scored: np.ndarray


def evaluate_pairs(
    estimator: BaseEstimator,
    protocol: PairProtocol,
    X: np.ndarray,
    found: np.ndarray,
    far: float | None,
) -> PairResult:
    """Score the pairs of the located images ``X``, and decide them fold by fold."""
    model, inputs = _do_fixed_work(estimator, X[found])
    # Positions in the inputs, which lack the images with no face.
    pairs = (np.cumsum(found) - 1)[protocol.pairs]
    usable = found[protocol.pairs].all(axis=1)
    folds = [protocol.folds == fold for fold in range(protocol.n_folds)]
    if model is None or getattr(model, "pretrained", False):
        jobs = [_Job(np.zeros(len(X), bool), np.ones(len(pairs), bool))]
        plan = [(0, ~test) for test in folds]
    else:
        jobs, plan = _plan(protocol, found)
    task = partial(_score, model, inputs, protocol.subjects[found])
    tasks = [(job.train[found], pairs[job.scored & usable]) for job in jobs]
    # A lone job runs here, so that its own work can spread over the cores.
    results = parallel_map(task, tasks, name="Folds") if jobs[1:] else map(task, tasks)
    by_job = np.full((len(jobs), len(pairs)), -np.inf)
    for row, job, job_scores in zip(by_job, jobs, results, strict=True):
        row[job.scored & usable] = job_scores

    scores, thresholds = np.empty(len(pairs)), np.empty(len(folds))
    for fold, (test, (number, tuning)) in enumerate(zip(folds, plan, strict=True)):
        scores[test] = by_job[number, test]
        thresholds[fold] = _threshold(
            protocol.same[tuning], by_job[number, tuning], far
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
        pairs=protocol.pairs,
    )


def _do_fixed_work(
    estimator: BaseEstimator, X: np.ndarray
) -> tuple[BaseEstimator | None, np.ndarray]:
    """Run the steps that learn nothing. Return the rest, if any, and its input."""
    model = clone(estimator)
    if isinstance(model, FaceVerifier):
        if model.features is None:
            return model, X
        X, n_fixed = as_faces(X), count_fixed(steps_of(model.features))
        if n_fixed and not model.pretrained:
            share_features(model, n_fixed).remember(X)
        return model, X
    steps = steps_of(model)
    if n_fixed := count_fixed(steps):
        X = transform_fixed(steps[:n_fixed], X)
    return Pipeline(steps[n_fixed:]) if steps[n_fixed:] else None, X


def _plan(
    protocol: PairProtocol, found: np.ndarray
) -> tuple[list[_Job], list[tuple[int, np.ndarray]]]:
    """Return the jobs and, for each fold, its job and the pairs for its threshold.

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
        plan.append((number, apart & (folds == partner)))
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


def _score(
    model: BaseEstimator | None,
    X: np.ndarray,
    y: np.ndarray,
    task: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Fit a clone under a mask of ``X``, and score (n_pairs, 2) positions in it."""
    train, pairs = task
    if not len(pairs):
        return np.empty(0)
    if isinstance(model, FaceVerifier):
        if not model.pretrained:
            model = clone(model).fit_background(X[train], y[train])
        return model.score_pairs(X[pairs[:, 0]], X[pairs[:, 1]])

    used, positions = np.unique(pairs, return_inverse=True)
    first, second = positions.reshape(-1, 2).T
    if model is None:
        return _cosines(X[used], first, second)
    model = clone(model)
    if isinstance(model[-1], BaseVerifier):
        background, rows = X[train], X[used]
        if features := model[:-1]:
            background = features.fit_transform(background, y[train])
            rows = np.asarray(features.transform(rows))
        verifier = FaceVerifier(None, model[-1]).fit_background(background, y[train])
        return verifier.score_pairs(rows[first], rows[second])
    model.fit(X[train], y[train])
    if hasattr(model, "transform"):
        return _cosines(model.transform(X[used]), first, second)
    likeness = client_scores(model, X[used])
    return _cosines(likeness - likeness.mean(axis=1, keepdims=True), first, second)


def _cosines(samples: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    vectors = normalize(np.reshape(np.asarray(samples), (len(samples), -1)))
    return np.array(
        [vectors[i] @ vectors[j] for i, j in zip(first, second, strict=True)]
    )


def _threshold(same: np.ndarray, scores: np.ndarray, far: float | None) -> float:
    """Return the threshold for a FAR, or else the one that makes the fewest errors."""
    if far is not None:
        nobody, no_names = np.zeros(len(same), int), np.array([], str)
        trials = Trials(same, scores, nobody, nobody, nobody, no_names, no_names)
        return OperatingPoint.from_trials(trials, far).threshold
    curve = Curve(same, scores)
    corners = curve.corners()
    n_errors = np.rint(
        curve.frr(corners) * same.sum() + curve.far(corners) * (~same).sum()
    )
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
