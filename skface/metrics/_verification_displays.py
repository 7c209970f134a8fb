"""Plots of verification scores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.base import BaseEstimator

from .._plotting import Display, limit_percent_axis
from ._costs import expected_performance_curve
from ._rates import Curve, ErrorRates, check_trials
from ._trials import score_trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TICKS = [0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99]
# A DET plot ends at the usual top, or at the high one if it has a poor system:
# one with a rate above _POOR_RATE at every threshold.
_USUAL_TOP, _HIGH_TOP, _POOR_RATE = 0.6, 0.995, 0.4
_N_BINS = 60

Split = tuple[ArrayLike, ArrayLike]


class _TrialsDisplay(Display):
    from_predictions: Callable[..., Self]

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: ArrayLike,
        y: ArrayLike,
        *,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Score the trials of ``(X, y)`` with a fitted estimator, and plot them.

        Parameters
        ----------
        estimator : estimator
            A fitted classifier that gives a score for each of its ``classes_``.
        X : array-like of length n_probes
            Samples that the estimator was not fitted on.
        y : array-like of shape (n_probes,)
            Who is in each. None, or a label that is not a client's, is a stranger.
        name : str, optional
            The label in the legend.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Passed to :meth:`from_predictions`: ``threshold``, and style.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        trials = score_trials(estimator, X, y)
        return cls.from_predictions(*trials, name=name, ax=ax, **kwargs)


@dataclass(eq=False)
class DETDisplay(_TrialsDisplay):
    """The detection error trade-off on normal-deviate axes, with operating points.

    Parameters
    ----------
    far, frr : ndarray of shape (n_thresholds,)
        The rates at increasing thresholds, as fractions.
    operating_points : tuple of ErrorRates, default=()
        Points to mark.

    Attributes
    ----------
    line_ : matplotlib.lines.Line2D
        The curve.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    Curve : The numbers.
    EPCDisplay : Errors at thresholds that were set on other trials.

    References
    ----------
    .. [1] A. Martin et al., "The DET curve in assessment of detection task
       performance", Eurospeech, 1997.

    Examples
    --------
    >>> display = DETDisplay.from_predictions([0, 0, 1, 1], [1, 6, 4, 9], threshold=5)
    >>> display.operating_points
    (ErrorRates(far=0.5, frr=0.5, hter=0.5),)
    """

    far: np.ndarray
    frr: np.ndarray
    operating_points: tuple[ErrorRates, ...] = ()

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        threshold: ArrayLike = (),
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot trials, and mark one or several thresholds.

        Parameters
        ----------
        y_true : array-like of shape (n_trials,)
            1 or True for a genuine trial; 0, -1 or False for an impostor's.
        y_score : array-like of shape (n_trials,)
            Higher means more alike. Minus infinity is always rejected.
        threshold : float or array-like of shape (n_points,), default=()
            The thresholds to mark.
        name : str, optional
            The label in the legend.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        curve = Curve(y_true, y_score)
        corners = curve.corners()
        thresholds = np.union1d(corners, np.nextafter(corners[:-1], np.inf))
        points = tuple(curve.rates(t) for t in np.atleast_1d(threshold))
        far, frr = curve.far(thresholds), curve.frr(thresholds)
        display = cls(np.append(1, far), np.append(frr[0], frr), points)
        return display.plot(ax, name=name, **kwargs)

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        # A rate of zero is infinitely far away, so it is drawn at the first tick.
        low = _TICKS[0]
        far, frr = np.clip([self.far, self.frr], low, 1 - low)
        (self.line_,) = ax.plot(far, frr, label=label, **kwargs)
        is_poor = any(_is_poor(np.asarray(line.get_xydata())) for line in ax.lines)
        high = _HIGH_TOP if is_poor else _USUAL_TOP
        for point in self.operating_points:
            marked = np.clip([point.far, point.frr], low, high)
            ax.plot(*marked, "o", color=self.line_.get_color(), clip_on=False)
        ax.set_xscale("function", functions=(_normal_deviate, ndtr))
        ax.set_yscale("function", functions=(_normal_deviate, ndtr))
        labels = [f"{100 * tick:g}%" for tick in _TICKS]
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(_TICKS, [f"≤{labels[0]}", *labels[1:]])
        ax.tick_params(labelsize="x-small" if is_poor else "small")
        limits = 0.6 * low, high  # With a margin, so that the first tick shows.
        ax.set(xlim=limits, ylim=limits)
        ax.set(xlabel="False acceptance rate", ylabel="False rejection rate")
        ax.grid(visible=True, alpha=0.3)


@dataclass(eq=False)
class ROCDisplay(_TrialsDisplay):
    """The true-accept rate against the FAR, on a logarithmic axis as IJB plots it.

    Parameters
    ----------
    far, tar : ndarray of shape (n_thresholds,)
        The rates at increasing thresholds, as fractions. Each FAR is above zero.

    Attributes
    ----------
    line_ : matplotlib.lines.Line2D
        The curve.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    DETDisplay : The same errors on normal-deviate axes.

    Examples
    --------
    >>> ROCDisplay.from_predictions([0, 0, 1, 1], [1, 6, 4, 9]).tar
    array([1., 1.])
    """

    far: np.ndarray
    tar: np.ndarray

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot trials, down to the FAR of one false accept.

        Parameters
        ----------
        y_true : array-like of shape (n_trials,)
            1 or True for a genuine trial; 0, -1 or False for an impostor's.
        y_score : array-like of shape (n_trials,)
            Higher means more alike. Minus infinity is always rejected.
        name : str, optional
            The label in the legend.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        curve = Curve(y_true, y_score)
        corners, one = curve.corners(), 1 / curve.impostor.total
        far, tar = np.maximum(curve.far(corners), one), 1 - curve.frr(corners)
        far, firsts = np.unique(np.append(1, far), return_index=True)
        tar = np.append(tar[0], tar)[firsts]
        return cls(far[::-1], tar[::-1]).plot(ax, name=name, **kwargs)

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        (self.line_,) = ax.step(self.far, 100 * self.tar, label=label, **kwargs)
        ax.set(xscale="log", xlabel="False acceptance rate")
        ax.set_ylabel("True acceptance rate (%)")
        limit_percent_axis(ax)
        ax.grid(visible=True, alpha=0.3)


def _is_poor(points: np.ndarray) -> bool:
    """Say whether (n_points, 2) rates are a poor system's curve, and not a marker."""
    return len(points) > 1 and points.max(axis=1).min() > _POOR_RATE


def _normal_deviate(rates: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(rates, 1e-9, 1 - 1e-9))


@dataclass(eq=False)
class EPCDisplay(Display):
    """Expected performance: test HTER at thresholds from the evaluation split.

    Parameters
    ----------
    weights : ndarray of shape (n_points,)
        The weights of the FAR in setting the threshold.
    hter : ndarray of shape (n_points,)
        The test HTER for each, as a fraction.

    Attributes
    ----------
    line_ : matplotlib.lines.Line2D
        The curve.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    expected_performance_curve : The numbers.

    References
    ----------
    .. [1] S. Bengio and J. Mariéthoz, "The expected performance curve: a new
       assessment measure for person authentication", Odyssey, 2004.

    Examples
    --------
    >>> display = EPCDisplay.from_predictions([0, 1], [1, 9], [0, 1, 1], [2, 4, 8])
    >>> float(display.hter[50])
    0.25
    """

    weights: np.ndarray
    hter: np.ndarray

    @classmethod
    def from_predictions(
        cls,
        evaluation_true: ArrayLike,
        evaluation_score: ArrayLike,
        test_true: ArrayLike,
        test_score: ArrayLike,
        *,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot the trials of both splits.

        Parameters
        ----------
        evaluation_true, evaluation_score : array-like of shape (n_evaluation,)
            The trials that set the thresholds: which are genuine, and their scores.
        test_true, test_score : array-like of shape (n_test,)
            The trials that the thresholds are applied to.
        name : str, optional
            The label in the legend.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        trials = evaluation_true, evaluation_score, test_true, test_score
        weights, hter, _ = expected_performance_curve(*trials)
        return cls(weights, hter).plot(ax, name=name, **kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        evaluation: Split,
        test: Split,
        *,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Score two ``(X, y)`` splits with a fitted estimator, and plot them.

        Parameters
        ----------
        estimator : estimator
            A fitted classifier that gives a score for each of its ``classes_``.
        evaluation, test : tuple of (X, y)
            The samples that set the thresholds, and those they are applied to.
        name : str, optional
            The label in the legend.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        trials = *score_trials(estimator, *evaluation), *score_trials(estimator, *test)
        return cls.from_predictions(*trials, name=name, ax=ax, **kwargs)

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        (self.line_,) = ax.plot(self.weights, 100 * self.hter, label=label, **kwargs)
        ax.set(xlim=(0, 1), xlabel="Weight of the FAR in setting the threshold")
        ax.set_ylabel("Test HTER (%)")
        limit_percent_axis(ax)
        ax.grid(visible=True, alpha=0.3)


@dataclass(eq=False)
class ScoreDistributionDisplay(_TrialsDisplay):
    """Histograms of the genuine and impostor scores, with the threshold.

    Parameters
    ----------
    genuine : ndarray of shape (n_genuine,)
        The genuine trials' scores.
    impostor : ndarray of shape (n_impostor,)
        The impostor trials' scores.
    threshold : float, optional
        Where to draw a line.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    DETDisplay : The errors at every threshold.

    Examples
    --------
    >>> ScoreDistributionDisplay.from_predictions([0, 0, 1, 1], [1, 6, 4, 9]).genuine
    array([4., 9.])
    """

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
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot trials. Images in which no face was found are left out.

        Parameters
        ----------
        y_true : array-like of shape (n_trials,)
            1 or True for a genuine trial; 0, -1 or False for an impostor's.
        y_score : array-like of shape (n_trials,)
            Higher means more alike. Minus infinity is always rejected.
        threshold : float, optional
            Where to draw a line.
        name : str, optional
            The label in the legend.
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        genuine, scores = check_trials(y_true, y_score)
        found = np.isfinite(scores)
        display = cls(scores[genuine & found], scores[~genuine & found], threshold)
        return display.plot(ax, name=name, **kwargs)

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        edges = np.histogram_bin_edges(np.append(self.genuine, self.impostor), _N_BINS)
        prefix = f"{label}: " if label else ""
        for kind, scores in (("impostor", self.impostor), ("genuine", self.genuine)):
            shares = 100 * np.histogram(scores, edges)[0] / max(len(scores), 1)
            style: dict[str, Any] = {"fill": True, "alpha": 0.5, "label": prefix + kind}
            ax.stairs(shares, edges, **style | kwargs)
        if self.threshold is not None:
            ax.axvline(self.threshold, color="k", ls="--", label=f"{prefix}threshold")
        ax.set(xlabel="Score", ylabel="Share of trials (%)")
