"""A table of results, and its CSV, Markdown and LaTeX."""

import csv
import html
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .._names import printable
from .._tables import protect
from ..metrics import Interval

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, they act.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def percent(rate: float) -> str:
    """Format a fraction for people. A tiny one gets more digits."""
    is_tiny = 0 < abs(rate) < 0.00005
    return f"{100 * rate:.4f}%" if is_tiny else f"{100 * rate:.2f}%"


def percent_range(interval: Interval) -> str:
    """Format an interval of fractions."""
    return " to ".join(map(percent, interval))


def percent_within(rate: float, interval: Interval) -> str:
    """Format a fraction and its interval."""
    return f"{percent(rate)} ({percent_range(interval)})"


def p_text(p_value: float | None) -> str:
    """Format a p-value, if there is one."""
    if p_value is None:
        return ""
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def rate_columns(
    name: str, value: float | None = None, interval: tuple = (None, None)
) -> dict[str, object]:
    """Return a rate and its interval as the columns of a record."""
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Return rows as CSV in which no text is taken for a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        writer.writerow(protect(c) if isinstance(c, str) else c for c in row)
    return text.getvalue()


def latex_text(text: str) -> str:
    """Escape text, so that LaTeX prints it as it is."""
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))


@dataclass(frozen=True)
class Table:
    r"""Rows of text under a header.

    Parameters
    ----------
    name : str
        The stem of its files.
    title : str
        Its heading.
    header : list of str
        The columns' names.
    rows : list of list of str
        The cells. The first of each row names it.
    note : str, optional
        How to read it.
    records : list of dict, optional
        The same as numbers, for the CSV.

    See Also
    --------
    Report : Holds the tables of an experiment.

    Examples
    --------
    >>> table = Table("rates", "Rates", ["System", "EER"], [["a_1", "2%"]])
    >>> table.to_latex().splitlines()[4]
    'a\\_1 & 2\\% \\\\'
    """

    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    records: list[dict[str, object]] | None = None

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return (
                "<tr>"
                + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells)
                + "</tr>"
            )

        rows = row(self.header, "th") + "".join(row(cells, "td") for cells in self.rows)
        table = f"<table><caption>{html.escape(self.title)}</caption>{rows}</table>"
        return (
            f'<div class="tex2jax_ignore">{table}<p>{html.escape(self.note)}</p></div>'
        )

    def to_csv(self) -> str:
        """Return CSV in which no text is taken for a formula.

        Returns
        -------
        text : str
            The records if there are any, and otherwise the cells.
        """
        if not self.records:
            return csv_text([self.header, *self.rows])
        return csv_text([self.records[0], *(r.values() for r in self.records)])

    def to_markdown(self) -> str:
        """Return a Markdown table.

        Returns
        -------
        text : str
            The table in GitHub's dialect, with names escaped.
        """
        header, *rows = (
            [_MARKDOWN.sub(r"\\\g<0>", printable(cell)) for cell in row]
            for row in (self.header, *self.rows)
        )
        rule = ["---", *["---:"] * (len(header) - 1)]
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))

    def to_latex(self) -> str:
        """Return a ``tabular``, which needs the package booktabs.

        Returns
        -------
        text : str
            The LaTeX source, with names escaped.
        """
        header, *rows = (
            " & ".join(map(latex_text, row)) + r" \\"
            for row in (self.header, *self.rows)
        )
        begin = rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"
        lines = [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}", ""])
