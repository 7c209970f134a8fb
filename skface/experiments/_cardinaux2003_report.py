"""The tables and figures of Cardinaux, Sanderson and Marcel (2003)."""

import math
from typing import Any, NamedTuple

from ._data import Data
from ._plots import plot_det
from ._report import Report
from ._result import Figures, Result
from ._result_report import no_face_notes
from ._search import settings_text
from ._table import Table, percent, percent_range


class _Paper(NamedTuple):
    far: float
    frr: float
    hter: float
    minutes: float = math.nan


#: What the paper reports for each (recipe, eyes), with rates in percent.
PAPER = {
    ("gmm-80x64-extended", "given"): _Paper(1.84, 1.50, 1.67, 2710),
    ("mlp-80x64", "given"): _Paper(4.44, 8.00, 6.22, 2252),
    ("gmm-40x32-extended", "given"): _Paper(4.45, 4.00, 4.23, 386),
    ("mlp-40x32", "given"): _Paper(3.22, 3.50, 3.36, 162),
    ("gmm-80x64", "given"): _Paper(2.30, 2.25, 2.27, 80),
    ("gmm-40x32", "given"): _Paper(6.74, 6.30, 6.49, 3),
    ("gmm-80x64-extended", "auto"): _Paper(1.95, 2.75, 2.35),
    ("mlp-80x64", "auto"): _Paper(11.55, 11.25, 11.40),
    ("gmm-40x32-extended", "auto"): _Paper(5.47, 6.25, 5.86),
    ("mlp-40x32", "auto"): _Paper(7.98, 9.75, 8.86),
}
_MAIN = ["gmm-80x64-extended", "mlp-80x64", "gmm-40x32-extended", "mlp-40x32"]
_GMMS = ["gmm-80x64-extended", "gmm-80x64", "gmm-40x32-extended", "gmm-40x32"]
_FIGURES = [
    ("given", _MAIN[:2]),
    ("given", _MAIN[2:]),
    ("auto", _MAIN[:2]),
    ("auto", _MAIN[2:]),
    ("given", _GMMS[:2]),
    ("given", _GMMS[2:]),
]
_EYES = {"given": "Given eyes", "auto": "Located eyes"}
_RATES = ("far", "frr", "hter")


class Run(NamedTuple):
    """One experiment's result, its time, and the settings that a search chose."""

    result: Result
    seconds: float
    params: dict[str, Any]


Runs = dict[tuple[str, str], Run]


def make_report(data: Data, runs: Runs) -> Report:
    """Set a run for each key of ``PAPER`` beside the paper's figures."""
    is_xm2vts, is_synthetic = data.kind == "xm2vts", data.kind == "synthetic"
    report = Report(
        f"Cardinaux, Sanderson and Marcel (2003) on {data.label}",
        {
            "data": data.name,
            "synthetic": is_synthetic,
            "same_database": is_xm2vts,
            "experiments": [_figures(*key, run) for key, run in runs.items()],
        },
        tables=_tables(runs, "Paper" if is_xm2vts else "Paper*"),
    )
    if not is_xm2vts:
        report.notes.append(
            "* The paper's figures are from another database, XM2VTS: compare the "
            "order of the systems, not their rates."
        )
    report.notes += no_face_notes(runs[_MAIN[0], "auto"].result.no_face)
    if data.eyes == "cropped":
        report.notes.append(
            "No eyes are given, so those experiments use the whole image."
        )
    source = ", synthetic faces" if is_synthetic else ""
    for number, (eyes, recipes) in enumerate(_FIGURES, 1):
        ax = report.axes(f"figure-{number}", f"Figure {number}. {_EYES[eyes]}{source}")
        plot_det(ax, {recipe: runs[recipe, eyes].result.test for recipe in recipes})
    return report


def _figures(recipe: str, eyes: str, run: Run) -> Figures:
    paper = {rate: getattr(PAPER[recipe, eyes], rate) / 100 for rate in _RATES}
    setup = {"recipe": recipe, "eyes": eyes, "seconds": run.seconds}
    return setup | {"params": run.params, **run.result.to_dict(), "paper": paper}


def _tables(runs: Runs, paper: str) -> list[Table]:
    """Make Tables 1 to 4, and one of any chosen settings."""

    def rates(recipe: str, eyes: str = "given") -> dict[str, str]:
        ours, theirs = runs[recipe, eyes].result.test, PAPER[recipe, eyes]
        reported = " / ".join(f"{getattr(theirs, rate):.2f}" for rate in _RATES)
        return {rate.upper(): percent(getattr(ours, rate)) for rate in _RATES} | {
            "95% interval": percent_range(ours.intervals.hter),
            f"{paper} FAR / FRR / HTER": f"{reported}%",
        }

    def times(recipe: str) -> dict[str, str]:
        return {
            "Time": f"{runs[recipe, 'given'].seconds:.1f} s",
            f"{paper} time": f"{PAPER[recipe, 'given'].minutes:,} min",
        }

    contents = {
        _EYES["given"]: {r: rates(r) for r in _MAIN},
        _EYES["auto"]: {r: rates(r, "auto") for r in _MAIN},
        "Time to train and test": {r: times(r) for r in _MAIN},
        "Extended and original training sets": {r: rates(r) | times(r) for r in _GMMS},
    }
    tables = [
        _table(f"table-{number}", f"Table {number}. {title}", systems)
        for number, (title, systems) in enumerate(contents.items(), 1)
    ]
    chosen = {
        recipe: {"Settings": settings_text(run.params)}
        for (recipe, eyes), run in runs.items()
        if run.params and eyes == "given"
    }
    if chosen:
        tables.append(_table("settings", "Chosen on the evaluation split", chosen))
    return tables


def _table(name: str, title: str, systems: dict[str, dict[str, str]]) -> Table:
    """Make a row of each system's cells, which are given by their columns."""
    columns = next(iter(systems.values()))
    rows = [[system, *cells.values()] for system, cells in systems.items()]
    return Table(name, title, ["System", *columns], rows)
