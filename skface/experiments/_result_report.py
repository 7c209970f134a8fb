"""Report on the results of any estimators."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..metrics import Trials, rank_k_rate
from ._grouping import group_figures, group_title
from ._report import Folder, Report, report_outputs
from ._result import PairResult, Result, Results
from ._result_figures import add_curves, add_group_figures, identification_data
from ._result_notes import by_system, result_notes
from ._result_pictures import add_pictures
from ._result_tables import (
    Figures,
    folds_table,
    groups_table,
    paired_tests,
    rates_table,
    systems_table,
    tests_table,
)

_LONGEST_STEM = 60


def report_results(
    results: Result | PairResult | Results,
    *,
    by: str | Sequence[str] = (),
    title: str = "Face verification",
    out: Folder | None = None,
) -> Report:
    """Report on one result, or compare several.

    Parameters
    ----------
    results : Result, PairResult, or dict of str to either
        From :func:`evaluate` with any estimator, :func:`fuse` or
        :meth:`Result.from_trials`. Several must be from the same trials.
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
        The findings. It has figures only with ``out``.

    Examples
    --------
    >>> from skface import evaluate, make_recipe
    >>> from skface.datasets import make_faces, make_protocol
    >>> protocol = make_protocol(*make_faces(10, 6, random_state=0))
    >>> report = report_results(evaluate(make_recipe("gmm-40x32"), protocol))
    >>> report.tables[0].rows[0]
    ['Genuine trials', '14', '14']
    """
    named = dict(results) if isinstance(results, Mapping) else {"system": results}
    outputs = None if out is None else report_outputs(out, [title, *named])
    report = build_report(title, named, by, draw=outputs is not None)
    if outputs:
        report.write(outputs)
    return report


def build_report(
    title: str,
    results: Results,
    by: str | Sequence[str],
    *,
    draw: bool,
    details: Mapping[str, Figures] | None = None,
    prefix: str = "",
) -> Report:
    """Make the report. ``details`` join each system's JSON; ``prefix`` heads plots."""
    if len({tuple(result.splits) for result in results.values()}) != 1:
        raise ValueError(
            "A report needs at least one result, and the same splits in all."
        )
    systems = {name: _figures(result) for name, result in results.items()}
    for name, more in (details or {}).items():
        systems[name] |= more
    first_name, first = next(iter(results.items()))
    if len(results) == 1:
        report = Report(title, systems[first_name])
        report.tables.append(rates_table(report.results))
    else:
        tests = paired_tests(results)
        report = Report(title, {"systems": systems, "comparisons": tests})
        report.tables.append(systems_table(systems, tests, list(first.splits)[-1]))
        if len(results) > 2:
            report.tables.append(tests_table(tests))
    if isinstance(first, PairResult):
        report.tables.append(folds_table(systems))
    report.notes += by_system(
        {name: result_notes(results[name], systems[name]) for name in results}
    )
    if draw:
        add_curves(report, results, prefix)
        add_pictures(report, results)
        for stem, result in zip(_stems(results), results.values(), strict=True):
            report.scores |= score_files(result, f"{stem}-" if len(results) > 1 else "")
    _add_groups(report, results, systems, by, draw)
    return report


def _add_groups(
    report: Report,
    results: Results,
    systems: Mapping[str, Figures],
    by: str | Sequence[str],
    draw: bool,
) -> None:
    """Add each grouping's table and plots, and its figures to each system's."""
    columns = {group_title(column): column for column in as_list(by)}
    for stem, (heading, column) in zip(_stems(columns), columns.items(), strict=True):
        groups = {name: group_figures(results[name], column) for name in results}
        for name, figures in systems.items():
            figures.setdefault("groups", {})[heading] = groups[name]
        report.tables.append(groups_table(f"by-{stem}", heading, groups))
        if draw:
            add_group_figures(report, f"by-{stem}", heading, groups)


def as_list(by: str | Sequence[str]) -> list[str]:
    """Accept one text, or several."""
    return [by] if isinstance(by, str) else list(by)


def score_files(result: Result | PairResult, prefix: str) -> dict[str, Trials]:
    """Name a file for each split whose trials have identities."""
    return {
        f"{prefix}scores-{name}.csv": split.trials
        for name, split in result.splits.items()
        if len(split.trials.people)
    }


def _stems(names: Collection[str]) -> list[str]:
    """Turn names into distinct file names that any system and LaTeX accept."""
    words = [re.findall(r"[a-z0-9]+", name.lower()) for name in names]
    stems = ["-".join(parts)[:_LONGEST_STEM] for parts in words]
    if all(stems) and len(set(stems)) == len(stems):
        return stems
    return [f"{number}-{stem}".strip("-") for number, stem in enumerate(stems, 1)]


def _figures(result: Result | PairResult) -> Figures:
    figures = result.to_dict()
    if matrix := identification_data(result):
        y, scores, classes = matrix
        figures["test"]["rank_1"] = rank_k_rate(y, scores, classes)
    return figures
