"""Join several systems' results into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..metrics import ScoreCalibrator, Trials, stack_trials
from ._pairs import pair_threshold
from ._result import PairResult, Result, SplitResult


def fuse(results: Sequence[Result | PairResult], far: float | None = None) -> Any:
    """Join systems by logistic regression on their evaluation trials.

    The fused scores are log-likelihood ratios, so one result alone is calibrated.
    Where some systems found no face, the others decide. For pairs, each fold takes its
    weights and its threshold from the other folds.

    Parameters
    ----------
    results : sequence of Result, or of PairResult
        Systems that were scored on the same trials.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.

    Returns
    -------
    result : Result or PairResult
        The fused system's error rates and trials. A Result's ``estimator`` is the
        fitted :class:`ScoreCalibrator`. If all the systems have matrices of scores, so
        has this, for a CMC or a full report.
    """
    if not results or any(r.splits.keys() != results[0].splits.keys() for r in results):
        raise ValueError("fuse needs at least one result, and the same splits in all.")
    first = results[0]
    systems = {name: [r.splits[name] for r in results] for name in first.splits}
    stacked = {
        name: stack_trials([s.trials for s in splits])
        for name, splits in systems.items()
    }
    no_face = tuple(n for n in first.no_face if all(n in r.no_face for r in results))
    if isinstance(first, PairResult):
        return replace(_fuse_pairs(first, *stacked["test"], far), no_face=no_face)
    trials, scores = stacked["evaluation"]
    calibrator = ScoreCalibrator(allow_missing=True).fit(scores, trials.y_true)

    fused = {
        name: replace(trials, y_score=calibrator.decision_function(scores))
        for name, (trials, scores) in stacked.items()
    }
    result = Result.from_trials(fused["evaluation"], fused.get("test"), far)
    splits = result.splits
    if all(np.array_equal(getattr(r, "classes", ()), first.classes) for r in results):
        for name, split in splits.items():
            splits[name] = _with_matrix(split, systems[name], calibrator)
    return replace(
        result,
        evaluation=splits["evaluation"],
        test=splits.get("test"),
        classes=first.classes,
        no_face=no_face,
        estimator=calibrator,
        train=first.train,
    )


def _fuse_pairs(
    first: PairResult, trials: Trials, scores: np.ndarray, far: float | None
) -> PairResult:
    if len(scores) != len(first.folds):
        raise ValueError("The systems were not scored on the same pairs.")
    fused, thresholds = np.empty(len(scores)), np.empty(len(first.thresholds))
    for fold in range(len(thresholds)):
        others = first.folds != fold
        calibrator = ScoreCalibrator(allow_missing=True)
        ratios = calibrator.fit(
            scores[others], trials.y_true[others]
        ).decision_function(scores)
        thresholds[fold] = pair_threshold(trials.y_true[others], ratios[others], far)
        fused[~others] = ratios[~others]
    test = SplitResult.from_trials(
        replace(trials, y_score=fused), thresholds[first.folds]
    )
    test = replace(test, X=first.test.X)
    return replace(first, test=test, thresholds=thresholds, target_far=far)


def add_fusion(results: dict, far: float | None) -> None:
    """Add the fusion of all the results, under the name "fused"."""
    if "fused" in results:
        raise ValueError("The name 'fused' is kept for the fusion of the systems.")
    results["fused"] = fuse(list(results.values()), far)


def _with_matrix(
    fused: SplitResult, splits: list[SplitResult], calibrator: ScoreCalibrator
) -> SplitResult:
    """Add the fused matrix, if each system has one for the same probes."""
    first = splits[0]
    matrices = [split.scores for split in splits if split.scores is not None]
    probes = {tuple(split.y) for split in splits if split.y is not None}
    if len(matrices) < len(splits) or len(probes) > 1:
        return fused
    ratios = calibrator.decision_function(
        np.column_stack([m.ravel() for m in matrices])
    )
    scores = ratios.reshape(matrices[0].shape)
    return replace(fused, scores=scores, X=first.X, y=first.y)
