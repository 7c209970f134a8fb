"""Report on results that the user has, perhaps of several runs for each system."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._report import Folder, Report, report_outputs
from ._result import Figures, PairResult, Result, Results
from ._result_report import build_report, check_baseline, holm
from ._table import Table, p_text, percent

Runs = Mapping[str, Sequence[Result | PairResult]]

_TITLES = {
    "accuracy": "Accuracy",
    "far": "FAR",
    "frr": "FRR",
    "hter": "HTER",
    "eer": "EER",
}
_NOTE = (
    "Each cell is the mean of the runs, and their standard deviation. p is from a "
    "paired t-test on the runs' HTERs, adjusted by Holm's method. Runs that share "
    "their people show the spread between seeds or splits, and not that between "
    "populations."
)


def report_results(
    results: Result | PairResult | Results | Runs,
    *,
    baseline: str | None = None,
    by: str | Sequence[str] = (),
    title: str = "Face verification",
    out: Folder | None = None,
) -> Report:
    """Report on one result, or compare several.

    Parameters
    ----------
    results : Result, PairResult, or dict of str to either
        From :func:`evaluate` with any estimator, :func:`fuse` or
        :meth:`Result.from_trials`. Several must be from the same trials. A system may
        have a list of results, one for each seed or protocol; the report then gives
        their mean and spread.
    baseline : str, optional
        The system that the others are tested against; by default the best.
    by : str or list of str, default=()
        Give errors by each of these: one of the protocol's attributes, or a regular
        expression whose one group is searched for in each probe's name.
    title : str, default="Face verification"
        The heading.
    out : path-like, optional
        A folder for the page, the tables, the figures and the scores.

    Returns
    -------
    report : Report
        The report, with its ``tables``, its ``notes`` and the numbers in ``results``.
        It has figures only with ``out``.

    Examples
    --------
    >>> from skface import evaluate, make_recipe
    >>> from skface.datasets import make_faces, make_protocol
    >>> protocol = make_protocol(*make_faces(10, 6, random_state=0))
    >>> report = report_results(evaluate(make_recipe("gmm-40x32"), protocol))
    >>> report.tables[0].rows[0]
    ['Genuine trials', '14', '14']
    """
    named: dict[str, Any] = (
        dict(results) if isinstance(results, Mapping) else {"system": results}
    )
    outputs = None if out is None else report_outputs(out, [title, *named])
    if not any(isinstance(result, list | tuple) for result in named.values()):
        report = build_report(title, named, by, draw=bool(outputs), baseline=baseline)
    elif by:
        raise ValueError("Errors by group are for one run; report on each by itself.")
    else:
        report = report_runs(title, named, baseline)
    if outputs:
        report.write(outputs)
    return report


def report_runs(title: str, runs: Runs, baseline: str | None) -> Report:
    """Report each system's mean and spread, and test it against the baseline."""
    from scipy.stats import ttest_rel

    if (
        len(counts := {len(results) for results in runs.values()}) != 1
        or min(counts) < 2
    ):
        raise ValueError("Every system needs the same number of runs, two or more.")
    systems = {name: _summary(results) for name, results in runs.items()}
    check_baseline(baseline, systems)
    baseline = baseline or min(systems, key=lambda name: systems[name]["hter"]["mean"])
    others, base = (
        [name for name in systems if name != baseline],
        systems[baseline]["hter"],
    )
    p_values = []
    for name in others:
        gaps = np.subtract(systems[name]["hter"]["runs"], base["runs"])
        systems[name]["difference"] = float(gaps.mean())
        # Equal gaps have no t: they are none at all, or as sure as signs can make them.
        is_constant = np.ptp(gaps) < 1e-12
        sign_test = 2.0 ** (1 - len(gaps)) if gaps.any() else 1.0
        p_values.append(sign_test if is_constant else ttest_rel(gaps, 0 * gaps).pvalue)
    for name, p_value in zip(others, holm(p_values), strict=True):
        systems[name]["p_holm"] = p_value
    figures = {"systems": systems, "baseline": baseline, "n_runs": min(counts)}
    return Report(title, figures, tables=[_table(systems, baseline, min(counts))])


def _summary(results: Sequence[Result | PairResult]) -> Figures:
    summary = {}
    for key in _TITLES:
        values = [getattr(r, key, getattr(r.reported, key, None)) for r in results]
        if None not in values:
            numbers = np.array(values, float)
            summary[key] = {
                "mean": numbers.mean(),
                "std": numbers.std(ddof=1),
                "runs": values,
            }
    return summary


def _table(systems: Mapping[str, Figures], baseline: str, n_runs: int) -> Table:
    keys = [
        key for key in _TITLES if all(key in figures for figures in systems.values())
    ]
    rows, records = [], []
    for name, figures in systems.items():
        cells = [
            f"{percent(figures[k]['mean'])} ± {100 * figures[k]['std']:.2f}"
            for k in keys
        ]
        gap, p_value = figures.get("difference"), figures.get("p_holm")
        rows.append(
            [
                name,
                *cells,
                "baseline" if gap is None else f"{100 * gap:+.2f}",
                p_text(p_value),
            ]
        )
        record = {
            f"{k}_{part}": figures[k][part] for k in keys for part in ("mean", "std")
        }
        records.append({"system": name, **record, "difference": gap, "p_holm": p_value})
    header = ["System", *(_TITLES[key] for key in keys), "HTER difference", "p"]
    return Table(
        "systems", f"Systems, {n_runs} runs each", header, rows, _NOTE, records
    )
