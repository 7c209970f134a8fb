"""Join several systems' results into one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..metrics import ScoreCalibrator, Trials, common_trials
from ._result import Result, SplitResult


def fuse(results: Sequence[Result], far: float | None = None) -> Result:
    """Join systems by logistic regression on their evaluation trials.

    The fused scores are log-likelihood ratios, so one result alone is calibrated.
    A probe in which any system found no face counts as one with no face.

    Parameters
    ----------
    results : sequence of Result
        Systems that were scored on the same trials.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.

    Returns
    -------
    result : Result
        Its ``estimator`` is the fitted :class:`ScoreCalibrator`. If all the systems
        have matrices of scores, so has this, for a CMC or a full report.
    """
    if not all(isinstance(result, Result) for result in results):
        raise TypeError(
            "Fusion learns on an evaluation split, which pairs do not have."
        )
    if not results or any(r.splits.keys() != results[0].splits.keys() for r in results):
        raise ValueError("fuse needs at least one result, and the same splits in all.")
    first = results[0]
    systems = {name: [r.splits[name] for r in results] for name in first.splits}
    stacked = {name: _stack_trials(splits) for name, splits in systems.items()}
    trials, scores = stacked["evaluation"]
    found = np.isfinite(scores).all(axis=1)
    calibrator = ScoreCalibrator().fit(scores[found], trials.y_true[found])

    fused = {
        name: replace(trials, y_score=_ratios(calibrator, scores))
        for name, (trials, scores) in stacked.items()
    }
    result = Result.from_trials(fused["evaluation"], fused.get("test"), far)
    splits = result.splits
    if all(np.array_equal(r.classes, first.classes) for r in results):
        for name, split in splits.items():
            splits[name] = _with_matrix(split, systems[name], calibrator)
    return replace(
        result,
        evaluation=splits["evaluation"],
        test=splits.get("test"),
        classes=first.classes,
        no_face=tuple(dict.fromkeys(name for r in results for name in r.no_face)),
        estimator=calibrator,
        train=first.train,
    )


def add_fusion(results: dict, far: float | None) -> None:
    """Add the fusion of all the results, under the name "fused"."""
    if "fused" in results:
        raise ValueError("The name 'fused' is kept for the fusion of the systems.")
    results["fused"] = fuse(list(results.values()), far)


def _stack_trials(splits: list[SplitResult]) -> tuple[Trials, np.ndarray]:
    """Return the trials that all have, and their (n_trials, n_systems) scores."""
    systems = [split.trials for split in splits]
    common = list(map(Trials.select, systems, common_trials(systems)))
    return common[0], np.column_stack([trials.y_score for trials in common])


def _ratios(calibrator: ScoreCalibrator, scores: np.ndarray) -> np.ndarray:
    """Fuse scores along their last axis; minus infinity where any system has it."""
    found = np.isfinite(scores).all(axis=-1)
    ratios = np.full(found.shape, -np.inf)
    ratios[found] = calibrator.decision_function(scores[found])
    return ratios


def _with_matrix(
    fused: SplitResult, splits: list[SplitResult], calibrator: ScoreCalibrator
) -> SplitResult:
    """Add the fused matrix, if each system has one for the same probes."""
    first = splits[0]
    matrices = [split.scores for split in splits if split.scores is not None]
    probes = {tuple(split.y) for split in splits if split.y is not None}
    if len(matrices) < len(splits) or len(probes) > 1:
        return fused
    scores = _ratios(calibrator, np.stack(matrices, axis=-1))
    return replace(fused, scores=scores, X=first.X, y=first.y)
