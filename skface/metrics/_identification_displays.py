"""Plots of identification rates. Keywords such as ``ax`` go to ``plot``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._plotting import Display
from ._identification import cmc_curve, open_set_curve
from ._trials import client_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _MatrixDisplay(Display):
    @classmethod
    def from_predictions(
        cls, y: ArrayLike, scores: ArrayLike, classes: ArrayLike, **kwargs: Any
    ) -> Self:
        """Plot an ``(n_probes, n_clients)`` matrix of scores."""
        return cls._compute(y, scores, classes).plot(**kwargs)

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **kwargs: Any) -> Self:
        """Score ``(X, y)`` with a fitted estimator, and plot the result."""
        scores = client_scores(estimator, X)
        return cls.from_predictions(y, scores, estimator.classes_, **kwargs)

    @classmethod
    def _compute(cls, *matrix: ArrayLike) -> Self:
        raise NotImplementedError


@dataclass(eq=False)
class CMCDisplay(_MatrixDisplay):
    """The cumulative match curve: the identification rate at each rank."""

    rates: np.ndarray

    @classmethod
    def _compute(cls, *matrix: ArrayLike) -> Self:
        return cls(cmc_curve(*matrix))

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        ranks = np.arange(1, len(self.rates) + 1)
        (self.line_,) = ax.semilogx(ranks, 100 * self.rates, label=label, **kwargs)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
        ax.set(xlabel="Rank", ylabel="Identification rate (%)")
        ax.grid(visible=True, alpha=0.3)


@dataclass(eq=False)
class OpenSetDisplay(_MatrixDisplay):
    """Clients rightly named against strangers given a name, over all thresholds."""

    false_alarm_rate: np.ndarray
    detection_identification_rate: np.ndarray

    @classmethod
    def _compute(cls, *matrix: ArrayLike) -> Self:
        return cls(*open_set_curve(*matrix)[:2])

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        alarms, hits = (
            100 * self.false_alarm_rate,
            100 * self.detection_identification_rate,
        )
        (self.line_,) = ax.plot(alarms, hits, label=label, **kwargs)
        ax.set_xscale("symlog", linthresh=0.1, linscale=0.3)
        ax.xaxis.set_major_formatter("{x:g}%")
        ax.set(xlim=(0, 100), xlabel="Strangers given a name")
        ax.set_ylabel("Clients rightly named (%)")
        ax.grid(visible=True, alpha=0.3)
