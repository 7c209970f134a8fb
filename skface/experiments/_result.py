"""Error rates of one system under one protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..metrics import (
    Curve,
    Intervals,
    Trials,
    cllr,
    confidence_intervals,
    equal_error_rate,
    min_cllr,
    min_detection_cost,
)
from ..verification import OperatingPoint, trials_needed

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = (
    "far",
    "frr",
    "hter",
    "eer",
    "fta",
    "fmr",
    "fnmr",
    "n_genuine",
    "n_impostor",
)

#: The FARs at which a split's FRR is reported.
REPORTED_FARS = (0.01, 0.001)
_TAR_FARS = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


@dataclass(frozen=True, eq=False)
class SplitResult:
    """One split's trials, and their error rates as fractions.

    Parameters
    ----------
    threshold : float
        The lowest score that is accepted.
    far, frr, hter : float
        At the threshold. A genuine probe with no face is a false rejection.
    eer : float
        Of the trials that have scores, at this split's own threshold: it is optimistic.
    n_genuine, n_impostor : int
        Numbers of trials.
    trials : skface.metrics.Trials
        The scored claims.
    scores : ndarray of shape (n_probes, n_clients), optional
        All the scores, if they came from :func:`evaluate`.
    X : ndarray, optional
        The samples, with the faces that were found.
    y : ndarray of shape (n_probes,), optional
        The client in each row of ``scores``, or None.
    trial_thresholds : ndarray of shape (n_trials,), optional
        Each trial's threshold, where folds have their own. ``threshold`` is then
        their mean.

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
    X: np.ndarray | None = field(default=None, repr=False)
    y: np.ndarray | None = field(default=None, repr=False)
    trial_thresholds: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def from_trials(cls, trials: Trials, threshold: float | np.ndarray) -> Self:
        """Apply a threshold.

        Parameters
        ----------
        trials : skface.metrics.Trials
            The scored claims.
        threshold : float or ndarray of shape (n_trials,)
            The lowest score that is accepted.

        Returns
        -------
        split : SplitResult
            Their error rates.
        """
        eer = equal_error_rate(trials.y_true, trials.y_score)
        accepted, genuine = trials.y_score >= threshold, trials.y_true
        far, frr = float(accepted[~genuine].mean()), float((~accepted[genuine]).mean())
        return cls(
            threshold=float(np.mean(threshold)),
            far=far,
            frr=frr,
            hter=(far + frr) / 2,
            eer=eer,
            n_genuine=int(genuine.sum()),
            n_impostor=int((~genuine).sum()),
            trials=trials,
            trial_thresholds=threshold if isinstance(threshold, np.ndarray) else None,
        )

    @property
    def thresholds(self) -> float | np.ndarray:
        """What the trials are decided at: the threshold, or each one's own."""
        if self.trial_thresholds is None:
            return self.threshold
        return self.trial_thresholds

    @property
    def accepted(self) -> np.ndarray:
        """The decision on each trial, as a bool array of shape (n_trials,)."""
        return self.trials.y_score >= self.thresholds

    @property
    def fta(self) -> float:
        """The failure-to-acquire rate: the share of probes or pairs with no score."""
        return self.trials.fta

    @property
    def fmr(self) -> float:
        """The false match rate: the FAR among the trials that have a score."""
        return self._share_accepted(~self.trials.y_true)

    @property
    def fnmr(self) -> float:
        """The false non-match rate: the FRR among the trials that have a score."""
        return 1 - self._share_accepted(self.trials.y_true)

    @cached_property
    def tar_at_far(self) -> dict[float, float]:
        """The true-accept rate at each FAR from 1e-1 to 1e-6 that the trials allow."""
        curve = Curve(self.trials.y_true, self.trials.y_score)
        fars = [far for far in _TAR_FARS if self.n_impostor >= trials_needed(far)]
        return {far: 1 - float(curve.frr(curve.far_threshold(far))) for far in fars}

    def _share_accepted(self, is_kind: np.ndarray) -> float:
        is_counted = is_kind & (self.trials.y_score > -np.inf)
        return float(self.accepted[is_counted].sum() / max(is_counted.sum(), 1))

    @cached_property
    def intervals(self) -> Intervals:
        """95% intervals for the three rates, from a bootstrap over people."""
        return confidence_intervals(self.trials, self.thresholds)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as JSON types, with those over all thresholds.

        Returns
        -------
        figures : dict
            The rates, counts and intervals, the FRR at fixed FARs, and the costs.
        """
        trials = self.trials.y_true, self.trials.y_score
        curve = Curve(*trials)
        cost = cllr(*trials)
        return {name: getattr(self, name) for name in _FIGURES} | {
            "intervals": self.intervals._asdict(),
            "frr_at_far": {
                str(far): float(curve.frr(curve.far_threshold(far)))
                for far in REPORTED_FARS
            },
            "tar_at_far": {f"{far:g}": tar for far, tar in self.tar_at_far.items()},
            "min_detection_cost": min_detection_cost(*trials),
            "cllr": cost if np.isfinite(cost) else None,
            "min_cllr": min_cllr(*trials),
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return the trials and their decisions as a table. This needs pandas.

        Returns
        -------
        frame : DataFrame of shape (n_trials, n_columns)
            The columns of :meth:`Trials.to_frame`, and ``accepted``.
        """
        return self.trials.to_frame().assign(accepted=self.accepted)


class _Splits:
    """What follows from a result's splits."""

    splits: Any
    to_dict: Any

    @property
    def reported(self) -> SplitResult:
        """The split to report on: test if there is one, and otherwise evaluation."""
        return list(self.splits.values())[-1]

    def _repr_html_(self) -> str:
        from ._result_report import rates_table

        return rates_table(self.to_dict())._repr_html_()

    def to_frame(self) -> "pd.DataFrame":
        """Return the rates as a table. This needs pandas.

        Returns
        -------
        frame : DataFrame of shape (n_splits, n_columns)
            Each split's threshold, rates and counts, and the ends of the intervals.
        """
        import pandas as pd

        rows = {}
        for name, split in self.splits.items():
            rows[name] = {key: getattr(split, key) for key in ("threshold", *_FIGURES)}
            for rate, (low, high) in split.intervals._asdict().items():
                rows[name] |= {f"{rate}_low": low, f"{rate}_high": high}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("split")


@dataclass(frozen=True, eq=False)
class Result(_Splits):
    """A threshold set on the evaluation split, and the error rates that follow.

    Parameters
    ----------
    threshold : float
        The lowest score that is accepted.
    evaluation, test : SplitResult
        ``test`` is None if only evaluation scores were given.
    classes : ndarray of shape (n_clients,), optional
        The columns of the test split's ``scores``.
    no_face : tuple of str, default=()
        Images in which no face was found.
    estimator : estimator, optional
        The fitted clone. A :class:`FaceVerifier` has the threshold.
    operating_point : OperatingPoint, optional
        The threshold, with what the evaluation split tells of it.
    target_far : float, optional
        The FAR that the threshold was set for, if not for the EER.
    train : tuple of (X, y), optional
        What the estimator was fitted on.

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
    target_far: float | None = None
    train: Any = field(default=None, repr=False)

    @classmethod
    def from_trials(
        cls, evaluation: Trials, test: Trials | None = None, far: float | None = None
    ) -> Self:
        """Set the threshold on one split, and apply it to both.

        Parameters
        ----------
        evaluation : skface.metrics.Trials
            The trials that set the threshold.
        test : skface.metrics.Trials, optional
            The trials to report on.
        far : float, optional
            Set the threshold for this FAR, in place of the EER. It needs at least
            ``3 / far`` impostor trials.

        Returns
        -------
        result : Result
            The threshold and both splits' error rates. Its ``no_face`` names the probes
            that the trials' files had no score for.
        """
        point = OperatingPoint.from_trials(evaluation, far)
        threshold = point.threshold
        failed = evaluation.failed + (test.failed if test else ())
        return cls(
            threshold,
            SplitResult.from_trials(evaluation, threshold),
            None if test is None else SplitResult.from_trials(test, threshold),
            no_face=tuple(dict.fromkeys(failed)),
            operating_point=point,
            target_far=far,
        )

    @property
    def splits(self) -> dict[str, SplitResult]:
        """The splits that there are, by name."""
        if self.test is None:
            return {"evaluation": self.evaluation}
        return {"evaluation": self.evaluation, "test": self.test}

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as JSON types.

        Returns
        -------
        figures : dict
            The threshold, each split's figures, and the images with no face.
        """
        splits = {name: split.to_dict() for name, split in self.splits.items()}
        point = {"threshold": self.threshold, "target_far": self.target_far}
        return point | splits | {"no_face": list(self.no_face)}


@dataclass(frozen=True, eq=False)
class PairResult(_Splits):
    """The decisions on a pair benchmark, each fold's at a threshold from others.

    Parameters
    ----------
    test : SplitResult
        One trial for each pair, in the protocol's order, with the usual rates.
    thresholds : ndarray of shape (n_folds,)
        Each fold's threshold.
    folds : ndarray of shape (n_pairs,)
        Each pair's fold.
    pairs : ndarray of shape (n_pairs, 2)
        Each pair's positions in ``test.X``.
    n_trained : int
        The fewest images that a fold's model was given; 0 if nothing is trained.
    no_face : tuple of str
        Images in which no face was found.
    target_far : float or None
        The FAR that the thresholds were set for, if not for the best accuracy.

    See Also
    --------
    evaluate : Make one from an estimator and a ``PairProtocol``.

    Examples
    --------
    >>> from sklearn.preprocessing import FunctionTransformer
    >>> from skface import evaluate
    >>> from skface.datasets import PairProtocol
    >>> a, b, c = [1.0, 0.0], [0.9, 0.1], [0.0, 1.0]
    >>> pairs = PairProtocol([(a, b), (a, c)] * 2, [1, 0, 1, 0], folds=[1, 1, 2, 2])
    >>> result = evaluate(FunctionTransformer(), pairs)
    >>> result.accuracy, result.standard_error
    (1.0, 0.0)
    """

    test: SplitResult
    thresholds: np.ndarray = field(repr=False)
    folds: np.ndarray = field(repr=False)
    pairs: np.ndarray = field(repr=False)
    n_trained: int
    no_face: tuple[str, ...]
    target_far: float | None

    @property
    def fold_accuracies(self) -> np.ndarray:
        """Each fold's share of right decisions."""
        right = self.test.accepted == self.test.trials.y_true
        return np.bincount(self.folds, right) / np.bincount(self.folds)

    @property
    def accuracy(self) -> float:
        """The mean of the folds' accuracies."""
        return float(self.fold_accuracies.mean())

    @property
    def standard_error(self) -> float:
        """The standard error of that mean."""
        return float(self.fold_accuracies.std(ddof=1) / np.sqrt(len(self.thresholds)))

    @property
    def threshold(self) -> float:
        """The mean of the pairs' thresholds."""
        return self.test.threshold

    @property
    def n_missed(self) -> int:
        """The number of pairs in which a face is missing."""
        return int(np.isinf(self.test.trials.y_score).sum())

    @property
    def splits(self) -> dict[str, SplitResult]:
        """The one split, by name."""
        return {"test": self.test}

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as JSON types.

        Returns
        -------
        figures : dict
            The accuracy, the folds' figures, the rates, and the images with no face.
        """
        return {
            "accuracy": self.accuracy,
            "standard_error": self.standard_error,
            "threshold": self.threshold,
            "target_far": self.target_far,
            "n_trained": self.n_trained,
            "n_missed": self.n_missed,
            "fold_accuracies": self.fold_accuracies.tolist(),
            "thresholds": self.thresholds.tolist(),
            "test": self.test.to_dict(),
            "no_face": list(self.no_face),
        }


#: Several systems' results, by their names.
Results = Mapping[str, Result | PairResult]

#: A result's ``to_dict``, or a part of it.
Figures = dict[str, Any]
