"""What the displays share. Matplotlib is imported only when something is drawn."""

from typing import TYPE_CHECKING, Any, Self

from ._names import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def literal(text: str | None) -> str | None:
    """Keep Matplotlib from typesetting ``$x$``, or hiding a name like ``_x``."""
    if text is None:
        return None
    escaped = printable(text).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{escaped}" if text.startswith("_") else escaped


def limit_percent_axis(ax: "Axes") -> None:
    """Fit the y axis to all that is drawn, but never past 0 or 100."""
    low, high = ax.dataLim.intervaly
    margin = (high - low) / 20 or 1
    ax.set_ylim(max(low - margin, 0), min(high + margin, 100))
    for line in ax.lines:
        line.set(clip_on=False, zorder=3)  # On an edge, it shows above the frame.


class Display:
    """Data for a plot. After :meth:`plot` it has ``ax_`` and ``figure_``."""

    def plot(
        self, ax: "Axes | None" = None, *, name: str | None = None, **kwargs: Any
    ) -> Self:
        """Draw the plot. Pass the same ``ax`` to overlay systems.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        name : str, optional
            The label in the legend.
        **kwargs : dict
            Style, passed to Matplotlib.

        Returns
        -------
        display : Display
            This object, with the plot in ``ax_`` and ``figure_``.
        """
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(layout="constrained")[1]
        self.ax_, self.figure_ = ax, ax.figure
        self._draw(ax, literal(name), **kwargs)
        if ax.get_legend_handles_labels()[0]:
            ax.legend(fontsize="small")
        return self

    def _draw(self, ax: "Axes", label: str | None, **kwargs: Any) -> None:
        raise NotImplementedError
