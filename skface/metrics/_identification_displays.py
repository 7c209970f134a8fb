"""Plots of identification rates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._plotting import Display, limit_percent_axis
from ._identification import cmc_curve, open_set_curve
from ._trials import client_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _MatrixDisplay(Display):
    @classmethod
    def from_predictions(
        cls,
        y: ArrayLike,
        scores: ArrayLike,
        classes: ArrayLike,
        *,
        name: str | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot a matrix of scores.

        Parameters
        ----------
        y : array-like of shape (n_probes,)
            Who is in each probe. None, or a label not in ``classes``, is a stranger.
        scores : array-like of shape (n_probes, n_clients)
            Each probe's score for each client.
        classes : array-like of shape (n_clients,)
            The client of each column.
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
        return cls._compute(y, scores, classes).plot(ax, name=name, **kwargs)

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
        """Score ``(X, y)`` with a fitted estimator, and plot the result.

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
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            An object of this class, with the plot in ``ax_`` and ``figure_``.
        """
        matrix = y, client_scores(estimator, X), estimator.classes_
        return cls.from_predictions(*matrix, name=name, ax=ax, **kwargs)

    @classmethod
    def _compute(cls, *matrix: ArrayLike) -> Self:
        raise NotImplementedError


@dataclass(eq=False)
class CMCDisplay(_MatrixDisplay):
    """The cumulative match curve: the identification rate at each rank.

    Parameters
    ----------
    rates : ndarray of shape (n_clients,)
        The rates at ranks 1 to n_clients, as fractions.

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
    cmc_curve : The numbers.
    OpenSetDisplay : Identification with strangers.

    Examples
    --------
    >>> CMCDisplay.from_predictions(["a", "b"], [[2, 1], [2, 1]], ["a", "b"]).rates
    array([0.5, 1. ])
    """

    rates: np.ndarray

    @classmethod
    def _compute(cls, *matrix: ArrayLike) -> Self:
        return cls(cmc_curve(*matrix))

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        ranks = np.arange(1, len(self.rates) + 1)
        (self.line_,) = ax.semilogx(ranks, 100 * self.rates, label=label, **kwargs)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
        ax.set(xlabel="Rank", ylabel="Identification rate (%)")
        limit_percent_axis(ax)
        ax.grid(visible=True, alpha=0.3)


@dataclass(eq=False)
class OpenSetDisplay(_MatrixDisplay):
    """Clients rightly named against strangers given a name, over all thresholds.

    Parameters
    ----------
    false_alarm_rate : ndarray of shape (n_thresholds,)
        The share of strangers' probes that get any name.
    detection_identification_rate : ndarray of shape (n_thresholds,)
        The share of clients' probes that are rightly named.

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
    open_set_curve : The numbers.
    CMCDisplay : Identification without strangers.

    Examples
    --------
    >>> y, scores = ["a", None], [[5, 1], [2, 1]]
    >>> OpenSetDisplay.from_predictions(y, scores, ["a", "b"]).false_alarm_rate
    array([1., 0., 0.])
    """

    false_alarm_rate: np.ndarray
    detection_identification_rate: np.ndarray

    @classmethod
    def _compute(cls, *matrix: ArrayLike) -> Self:
        return cls(*open_set_curve(*matrix)[:2])

    def _draw(self, ax: Axes, label: str | None, **kwargs: Any) -> None:
        alarms = 100 * self.false_alarm_rate
        hits = 100 * self.detection_identification_rate
        (self.line_,) = ax.plot(alarms, hits, label=label, **kwargs)
        ax.set_xscale("symlog", linthresh=0.1, linscale=0.3)
        ax.xaxis.set_major_formatter("{x:g}%")
        ax.set(xlim=(0, 100), xlabel="Strangers given a name")
        ax.set_ylabel("Clients rightly named (%)")
        limit_percent_axis(ax)
        ax.grid(visible=True, alpha=0.3)
