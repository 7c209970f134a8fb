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
        """Draw on ``ax``, or on a new figure. Pass the same ``ax`` to overlay systems.

        ``name`` goes in the legend, and other keywords go to Matplotlib.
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
