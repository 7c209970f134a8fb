"""Error rates of one system under one protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..metrics import (
    Curve,
    Intervals,
    ScoreCalibrator,
    Trials,
    cllr,
    confidence_intervals,
    min_cllr,
    min_detection_cost,
)
from ..verification import OperatingPoint


@dataclass(frozen=True, eq=False)
class SplitResult:
    """One split's trials, and their error rates as fractions.

    Parameters
    ----------
    threshold : float
        The lowest score that is accepted.
    far, frr, hter : float
        At the threshold.
    eer : float
        At this split's own best threshold, which makes it optimistic.
    n_genuine, n_impostor : int
        Numbers of trials.
    trials : skface.metrics.Trials
        The scored claims.
    scores : ndarray of shape (n_probes, n_clients), optional
        All the scores, if they came from :func:`evaluate`.

    See Also
    --------
    Result : The splits together.

    Examples
    --------
    >>> trials = Trials.from_scores(["a", None], [[9, 2], [3, 1]], ["a", "b"])
    >>> SplitResult.from_trials(trials, threshold=2).far
    0.5
    """

    threshold: float
    far: float
    frr: float
    hter: float
    eer: float
    n_genuine: int
    n_impostor: int
    trials: Trials = field(repr=False)
    scores: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def from_trials(cls, trials: Trials, threshold: float) -> Self:
        """Apply a threshold.

        Parameters
        ----------
        trials : skface.metrics.Trials
            The scored claims.
        threshold : float
            The lowest score that is accepted.

        Returns
        -------
        split : SplitResult
            Their error rates.
        """
        curve = Curve(trials.y_true, trials.y_score)
        eer = curve.rates(curve.eer_threshold()).hter
        counts = len(curve.genuine.scores), len(curve.impostor.scores)
        return cls(threshold, *curve.rates(threshold), eer, *counts, trials)

    @cached_property
    def intervals(self) -> Intervals:
        """95% intervals for the three rates, from a bootstrap over people."""
        return confidence_intervals(self.trials, self.threshold)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as JSON types, with those over all thresholds.

        Returns
        -------
        figures : dict
            The rates, counts and intervals, the FRR at fixed FARs, and the costs.
        """
        trials = self.trials.y_true, self.trials.y_score
        curve = Curve(*trials)
        names = ("far", "frr", "hter", "eer", "n_genuine", "n_impostor")
        cost = cllr(*trials)
        return {name: getattr(self, name) for name in names} | {
            "intervals": self.intervals._asdict(),
            "frr_at_far": {
                str(far): float(curve.frr(curve.far_threshold(far)))
                for far in (0.01, 0.001)
            },
            "min_detection_cost": min_detection_cost(*trials),
            "cllr": cost if np.isfinite(cost) else None,
            "min_cllr": min_cllr(*trials),
        }


@dataclass(frozen=True, eq=False)
class Result:
    """A threshold set on the evaluation split, and the error rates that follow.

    Parameters
    ----------
    threshold : float
        The lowest score that is accepted.
    evaluation, test : SplitResult
        ``test`` is None if only evaluation scores were given.
    classes : ndarray of shape (n_clients,), optional
        The columns of the splits' ``scores``.
    no_face : tuple of str, default=()
        Images in which no face was found.
    estimator : estimator, optional
        The fitted clone.
    operating_point : OperatingPoint, optional
        The threshold, with what the evaluation trials say of it.

    See Also
    --------
    evaluate : Make one from an estimator and a protocol.
    fuse : Join several.

    Examples
    --------
    >>> trials = Trials.from_scores(["a", None], [[9, 2], [3, 1]], ["a", "b"])
    >>> Result.from_trials(trials).threshold
    6.0
    """

    threshold: float
    evaluation: SplitResult
    test: Any
    classes: Any = field(default=None, repr=False)
    no_face: tuple[str, ...] = ()
    estimator: Any = field(default=None, repr=False)
    operating_point: OperatingPoint | None = field(default=None, repr=False)

    @classmethod
    def from_trials(
        cls, evaluation: Trials, test: Trials | None = None, far: float | None = None
    ) -> Self:
        """Set the threshold on ``evaluation``, for a FAR or at the EER."""
        point = OperatingPoint.from_trials(evaluation, far)
        threshold = point.threshold
        return cls(
            threshold,
            SplitResult.from_trials(evaluation, threshold),
            None if test is None else SplitResult.from_trials(test, threshold),
            operating_point=point,
        )

    @property
    def splits(self) -> dict[str, SplitResult]:
        """The splits that there are, by name."""
        return {"evaluation": self.evaluation} | (
            {"test": self.test} if self.test else {}
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as JSON types.

        Returns
        -------
        figures : dict
            The threshold, each split's figures, and the images with no face.
        """
        splits = {name: split.to_dict() for name, split in self.splits.items()}
        return {"threshold": self.threshold, **splits, "no_face": list(self.no_face)}


def fuse(results: Sequence[Result], far: float | None = None) -> Result:
    """Join systems by logistic regression on their evaluation trials.

    The fused scores are log-likelihood ratios, so one result alone is calibrated.
    A trial in which any system found no face stays at minus infinity.

    Parameters
    ----------
    results : sequence of Result
        Systems that were scored on the same trials.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.

    Returns
    -------
    result : Result
        Its ``estimator`` is the fitted :class:`ScoreCalibrator`.
    """
    if not results or any(r.splits.keys() != results[0].splits.keys() for r in results):
        raise ValueError("fuse needs at least one result, and the same splits in all.")
    calibrator, fused = ScoreCalibrator(), []
    for name, split in results[0].splits.items():
        systems = [result.splits[name].trials for result in results]
        for trials in systems:
            split.trials.require_same(trials)
        scores = np.column_stack([trials.y_score for trials in systems])
        found = np.isfinite(scores).all(axis=1)
        if name == "evaluation":
            calibrator.fit(scores[found], split.trials.y_true[found])
        ratios = np.full(len(scores), -np.inf)
        ratios[found] = calibrator.decision_function(scores[found])
        fused.append(replace(split.trials, y_score=ratios))
    result = Result.from_trials(fused[0], fused[1] if fused[1:] else None, far)
    return replace(result, no_face=results[0].no_face, estimator=calibrator)
