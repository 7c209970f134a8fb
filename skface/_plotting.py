"""What the displays share. Matplotlib is imported only when something is drawn."""

from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def literal(text: str | None) -> str | None:
    """Keep Matplotlib from typesetting ``$x$``, or hiding a name like ``_x``."""
    if text is None:
        return None
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + text.replace("$", r"\$")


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
