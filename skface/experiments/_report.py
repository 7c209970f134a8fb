"""A report: tables, figures and pictures, written as files and as one HTML page."""

import base64
import io
import json
import platform
from dataclasses import dataclass, field
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def percent(rate: float) -> str:
    """Format a fraction for people."""
    return f"{100 * rate:.2f}%"


def percent_range(interval: tuple[float, float]) -> str:
    """Format an interval of fractions."""
    return " to ".join(map(percent, interval))


@dataclass(frozen=True)
class Table:
    """Rows of text under a header."""

    title: str
    header: list[str]
    rows: list[list[str]]


@dataclass
class Report:
    """What an experiment found.

    Parameters
    ----------
    title : str
        The heading.
    results : dict
        The findings as JSON types.
    notes : list of str
        Sentences for people.
    tables : list of Table
        The findings for people.
    figures : dict of str to matplotlib.figure.Figure
        Plots, by the stem of their files.
    pictures : dict
        Under each heading, groups of windows with the lines of their captions.

    See Also
    --------
    report_recipe : Report on a recipe.
    report_scores : Report on score files.

    Examples
    --------
    >>> report = Report("Trial run", {"hter": 0.02})
    >>> json.loads(report.to_json())["hter"]
    0.02
    """

    title: str
    results: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: dict[str, "Figure"] = field(default_factory=dict)
    pictures: dict[str, list[tuple[np.ndarray, list[str]]]] = field(
        default_factory=dict
    )

    def axes(self, name: str, title: str) -> "Axes":
        """Add a figure, which will be saved as ``name.png``.

        Parameters
        ----------
        name : str
            The stem of its file.
        title : str
            Its heading.

        Returns
        -------
        ax : matplotlib.axes.Axes
            Empty axes to draw on.
        """
        from matplotlib.figure import Figure

        self.figures[name] = Figure((5.4, 4.2), layout="constrained")
        ax = self.figures[name].subplots()
        ax.set_title(title, fontsize="medium", parse_math=False)
        return ax

    def to_json(self) -> str:
        """Return the results with the versions that gave them.

        Returns
        -------
        text : str
            What ``results.json`` holds.
        """
        return json.dumps(
            self.results | {"versions": _versions()}, indent=2, default=repr
        )

    def write(self, folder: Path) -> None:
        """Write ``results.json``, the figures and ``report.html``.

        Parameters
        ----------
        folder : Path
            It is made if need be.
        """
        import jinja2

        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(self.to_json(), encoding="utf-8")
        figures = {}
        for name, figure in self.figures.items():
            figure.savefig(folder / f"{name}.png", dpi=120)
            figures[name] = _data_url((folder / f"{name}.png").read_bytes())
        source = resources.files(__package__).joinpath("report.html").read_text("utf-8")
        page = jinja2.Template(source, autoescape=True).render(
            report=self, figures=figures, picture=_picture, versions=_versions()
        )
        (folder / "report.html").write_text(page, encoding="utf-8")


def _versions() -> dict[str, str]:
    packages = ("skface", "scikit-learn", "numpy", "scipy", "pillow")
    return {"python": platform.python_version()} | {
        p: metadata.version(p) for p in packages
    }


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _picture(windows: np.ndarray) -> str:
    brightest = np.maximum(windows.max(axis=(1, 2), keepdims=True), 1e-6)
    levels = np.hstack(list(255 * (windows / brightest).clip(0, 1)))
    Image.fromarray(levels.astype(np.uint8)).save(png := io.BytesIO(), "PNG")
    return _data_url(png.getvalue())
