"""Plots of verification scores. Keywords such as ``ax`` and ``name`` go to ``plot``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from .._plotting import Display
from ._costs import expected_performance_curve
from ._rates import Curve, ErrorRates, check_trials
from ._trials import Trials, client_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TICKS = [0.0001, 0.001, 0.01, 0.05, 0.2, 0.5]


def _trials(estimator: Any, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    trials = Trials.from_scores(y, client_scores(estimator, X), estimator.classes_)
    return trials.y_true, trials.y_score


class _TrialsDisplay(Display):
    @classmethod
    def from_predictions(
        cls, y_true: ArrayLike, y_score: ArrayLike, **kwargs: Any
    ) -> Self:
        raise NotImplementedError

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **kwargs: Any) -> Self:
        """Score the trials of ``(X, y)`` with a fitted estimator, and plot them."""
        return cls.from_predictions(*_trials(estimator, X, y), **kwargs)


@dataclass(eq=False)
class DETDisplay(_TrialsDisplay):
    """The detection error trade-off on normal-deviate axes, with operating points."""

    far: np.ndarray
    frr: np.ndarray
    operating_points: tuple[ErrorRates, ...] = ()

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        threshold: Any = (),
        **kwargs: Any,
    ) -> Self:
        """Plot trials, and mark one or several thresholds."""
        curve = Curve(y_true, y_score)
        corners = curve.corners()
        thresholds = np.union1d(corners, np.nextafter(corners[:-1], np.inf))
        points = tuple(curve.rates(t) for t in np.atleast_1d(threshold))
        far, frr = curve.far(thresholds), curve.frr(thresholds)
        return cls(np.append(1, far), np.append(frr[0], frr), points).plot(**kwargs)

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        low, high = _TICKS[0], 0.6
        (self.line_,) = ax.plot(self.far, self.frr, label=label, **kwargs)
        for point in self.operating_points:
            # A rate of zero is infinitely far away, so it is marked on the edge.
            far, frr = np.clip(point[:2], low, high)
            ax.plot(far, frr, "o", color=self.line_.get_color(), clip_on=False)
        scale = (lambda p: ndtri(np.clip(p, 1e-9, 1 - 1e-9)), ndtr)
        ax.set_xscale("function", functions=scale)
        ax.set_yscale("function", functions=scale)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(_TICKS, [f"{100 * tick:g}%" for tick in _TICKS])
        ax.set(xlim=(low, high), ylim=(low, high))
        ax.set(xlabel="False acceptance rate", ylabel="False rejection rate")
        ax.grid(visible=True, alpha=0.3)


@dataclass(eq=False)
class EPCDisplay(Display):
    """Expected performance: test HTER at thresholds from the evaluation split."""

    weights: np.ndarray
    hter: np.ndarray

    @classmethod
    def from_predictions(
        cls,
        evaluation_true: ArrayLike,
        evaluation_score: ArrayLike,
        test_true: ArrayLike,
        test_score: ArrayLike,
        **kwargs: Any,
    ) -> Self:
        """Plot the trials of both splits."""
        curve = expected_performance_curve(
            evaluation_true, evaluation_score, test_true, test_score
        )
        return cls(*curve[:2]).plot(**kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        evaluation: tuple[Any, Any],
        test: tuple[Any, Any],
        **kwargs: Any,
    ) -> Self:
        """Score two ``(X, y)`` splits with a fitted estimator, and plot them."""
        trials = *_trials(estimator, *evaluation), *_trials(estimator, *test)
        return cls.from_predictions(*trials, **kwargs)

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        (self.line_,) = ax.plot(self.weights, 100 * self.hter, label=label, **kwargs)
        ax.set(xlim=(0, 1), xlabel="Weight of the FAR in setting the threshold")
        ax.set_ylabel("Test HTER (%)")
        ax.grid(visible=True, alpha=0.3)


@dataclass(eq=False)
class ScoreDistributionDisplay(_TrialsDisplay):
    """Histograms of the genuine and impostor scores, with the threshold."""

    genuine: np.ndarray
    impostor: np.ndarray
    threshold: float | None = None

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        threshold: float | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot trials. Images in which no face was found are left out."""
        genuine, scores = check_trials(y_true, y_score)
        found = np.isfinite(scores)
        return cls(scores[genuine & found], scores[~genuine & found], threshold).plot(
            **kwargs
        )

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        edges = np.histogram_bin_edges(np.append(self.genuine, self.impostor), 60)
        prefix = f"{label}: " if label else ""
        for kind, scores in (("impostor", self.impostor), ("genuine", self.genuine)):
            shares = 100 * np.histogram(scores, edges)[0] / max(len(scores), 1)
            style: dict[str, Any] = {"fill": True, "alpha": 0.5, "label": prefix + kind}
            ax.stairs(shares, edges, **style | kwargs)
        if self.threshold is not None:
            ax.axvline(
                self.threshold,
                color="black",
                linestyle="--",
                label=f"{prefix}threshold",
            )
        ax.set(xlabel="Score", ylabel="Share of trials (%)")
