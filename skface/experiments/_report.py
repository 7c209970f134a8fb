"""A report: tables, figures and pictures, written as files and as one HTML page."""

import base64
import html
import io
import json
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from .._files import Outputs
from .._names import printable
from ..metrics import Trials, save_scores
from ._table import Table, latex_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

File = str | os.PathLike[str]
Folder = File | Outputs
#: Windows to show side by side, and the lines of their caption.
Picture = tuple[np.ndarray, list[str]]

# The characters past Latin-1 that pdflatex's T1 fonts have.
_T1 = "ĂăĄąĆćČčĎďĐđĒēĖėĘęĚěĞğĪīİıĹĺĽľŁłŃńŇňŌōŐőŒœŔŕŘřŚśŞşŠšŢţŤťŪūŮůŰűŸŹźŻżŽž"
# With this mark, Excel reads a CSV as UTF-8.
_UTF8_MARK = "\ufeff"


def report_outputs(
    folder: Folder, job: Sequence[object], inputs: Sequence[os.PathLike[str]] = ()
) -> Outputs:
    """Claim a folder for a report, so that a refusal comes before the work."""
    if not isinstance(folder, Outputs):
        folder = Outputs(folder, job, inputs)
    for source in filter(Path.is_dir, map(Path, inputs)):
        if folder.folder.resolve().is_relative_to(source.resolve()):
            raise ValueError(
                f"{folder.folder} is inside {source}, where the figures would later be "
                "read as photos. Write somewhere else."
            )
    folder.check("results.json", "report.html")
    return folder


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
    scores : dict of str to Trials
        Score files, by their names.
    texts : dict of str to str
        Other files, by their names.

    See Also
    --------
    report_results : Report on results that you have.
    report_recipe : Evaluate systems, and report on them.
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
    figures: dict[str, "Figure"] = field(default_factory=dict, repr=False)
    pictures: dict[str, list[Picture]] = field(default_factory=dict, repr=False)
    scores: dict[str, Trials] = field(default_factory=dict, repr=False)
    texts: dict[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self._with_faces: set[str] = set()

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        tables = "".join(table._repr_html_() for table in self.tables)
        return f"<h3>{html.escape(self.title)}</h3>{notes}{tables}"

    def axes(self, name: str, title: str, *, shows_faces: bool = False) -> "Axes":
        """Add a figure, which will be saved as PNG and as PDF.

        Parameters
        ----------
        name : str
            The stem of its files.
        title : str
            Its heading.
        shows_faces : bool, default=False
            If so, only the owner can read its files and the page.

        Returns
        -------
        ax : matplotlib.axes.Axes
            Empty axes to draw on.
        """
        from matplotlib.figure import Figure

        if shows_faces:
            self._with_faces.add(name)
        self.figures[name] = Figure((5.4, 4.2), layout="constrained")
        ax = self.figures[name].subplots()
        ax.set_title(printable(title), fontsize="medium", parse_math=False)
        return ax

    def to_json(self) -> str:
        """Return the results with the versions that gave them.

        Returns
        -------
        text : str
            What ``results.json`` holds.
        """
        results = self.results | {"versions": _versions()}
        return json.dumps(results, indent=2, default=repr)

    def write(self, folder: Folder) -> None:
        """Write the page, the JSON, the LaTeX, and each table, figure and score file.

        Only the owner can read a page that shows faces. Nothing is written if that
        would replace a file that is not from an earlier report with this title.

        Parameters
        ----------
        folder : path-like
            It is made if need be.
        """
        outputs = report_outputs(folder, [self.title])
        files = self._files()
        outputs.check(*files, *self.scores)
        for name, trials in self.scores.items():
            with outputs.writing(name) as path:
                save_scores(trials, path)
        for name, content in files.items():
            outputs.write(name, content, private=self._shows_faces(name))
        outputs.remove_stale()

    def _files(self) -> dict[str, bytes]:
        """Return the content of every file but the scores, by its name."""
        figures = {
            f"{name}.{kind}": _render(figure, kind)
            for name, figure in self.figures.items()
            for kind in ("png", "pdf")
        }
        texts = {"results.json": self.to_json(), "report.tex": self._latex()}
        texts |= self.texts
        for table in self.tables:
            text = table.to_csv()
            texts[f"{table.name}.csv"] = text if text.isascii() else _UTF8_MARK + text
            texts[f"{table.name}.md"] = table.to_markdown()
            texts[f"{table.name}.tex"] = table.to_latex()
        texts["report.html"] = self._html(figures)
        return figures | {
            name: text.encode(errors="backslashreplace") for name, text in texts.items()
        }

    def _shows_faces(self, file: str) -> bool:
        if file == "report.html":
            return bool(self.pictures or self._with_faces)
        return file.rpartition(".")[0] in self._with_faces

    def _html(self, files: dict[str, bytes]) -> str:
        import jinja2

        figures = {name: _data_url(files[f"{name}.png"]) for name in self.figures}
        return jinja2.Template(_template("report.html"), autoescape=True).render(
            report=self, figures=figures, picture=_picture, versions=_versions()
        )

    def _latex(self) -> str:
        import jinja2

        template = jinja2.Template(
            _template("report.tex"),
            block_start_string="((*",
            block_end_string="*))",
            variable_start_string="(((",
            variable_end_string=")))",
            comment_start_string="((=",
            comment_end_string="=))",
            trim_blocks=True,
            finalize=latex_text,
        )
        tables = [table.to_latex() for table in self.tables]
        characters = set(template.render(report=self)).union(*tables) - set(_T1)
        codes = sorted(f"{ord(c):04X}" for c in characters if ord(c) > 0xFF)
        return template.render(report=self, code_points=codes)


def _template(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _render(figure: "Figure", kind: str) -> bytes:
    import matplotlib

    # Publishers refuse the default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(file := io.BytesIO(), format=kind, dpi=120)
    return file.getvalue()


def _versions() -> dict[str, str]:
    packages = ("skface", "scikit-learn", "numpy", "scipy", "pillow")
    versions = {package: metadata.version(package) for package in packages}
    return {"python": platform.python_version(), **versions}


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _picture(windows: np.ndarray) -> str:
    brightest = np.maximum(windows.max(axis=(1, 2), keepdims=True), 1e-6)
    levels = np.hstack(list(255 * (windows / brightest).clip(0, 1)))
    Image.fromarray(levels.astype(np.uint8)).save(png := io.BytesIO(), "PNG")
    return _data_url(png.getvalue())
