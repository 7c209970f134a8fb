"""The report on some results: its notes and tables, and which plots it has."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from .._validation import listing
from ..metrics import Trials, compare_systems, rank_k_rate
from ..verification import trials_needed
from ._grouping import group_figures, group_title, groups_table
from ._plots import add_curves, add_group_figures, add_pictures, identification_data
from ._report import Folder, Report, report_outputs
from ._result import REPORTED_FARS, Figures, PairResult, Result, Results
from ._table import Table, p_text, percent, percent_range, percent_within, rate_columns

_LONGEST_STEM = 60
_NO_FACE_EFFECT = (
    "A client's probe then counts as a false rejection, and an impostor's is left out."
)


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
        for stem, result in zip(stems(results), results.values(), strict=True):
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
    for stem, (heading, column) in zip(stems(columns), columns.items(), strict=True):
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


def stems(names: Collection[str]) -> list[str]:
    """Turn names into distinct file names that any system and LaTeX accept."""
    words = [re.findall(r"[a-z0-9]+", name.lower()) for name in names]
    plain = ["-".join(parts)[:_LONGEST_STEM] for parts in words]
    if all(plain) and len(set(plain)) == len(plain):
        return plain
    return [f"{number}-{stem}".strip("-") for number, stem in enumerate(plain, 1)]


def _figures(result: Result | PairResult) -> Figures:
    figures = result.to_dict()
    if matrix := identification_data(result):
        y, scores, classes = matrix
        figures["test"]["rank_1"] = rank_k_rate(y, scores, classes)
    return figures


def by_system(notes: Mapping[str, list[str]]) -> list[str]:
    """Give each note once, after the systems that it is about unless that is all."""
    owners: dict[str, list[str]] = {}
    for name, lines in notes.items():
        for line in lines:
            owners.setdefault(line, []).append(name)
    return [
        line if len(names) == len(notes) else f"{listing(names)}: {line}"
        for line, names in owners.items()
    ]


def result_notes(result: Result | PairResult, figures: Figures) -> list[str]:
    """Say how the threshold was set, and which images had no face."""
    far = result.target_far
    point = None if far is None else f"a FAR of {percent(far)}"
    if isinstance(result, PairResult):
        return _pair_notes(result, point or "the best accuracy")
    note = (
        f"Threshold {result.threshold:.4g}, set at {point or 'the EER'} on the "
        "evaluation split."
    )
    if (rank_1 := figures.get("test", {}).get("rank_1")) is not None:
        note += (
            f" {len(result.classes):,} clients; {percent(rank_1)} of their test images "
            "rank them first."
        )
    if any(split.trials.failed for split in result.splits.values()):
        return [note, *no_face_notes(result.no_face, cause="There is no score for")]
    return [note, *no_face_notes(result.no_face)]


def _pair_notes(result: PairResult, point: str) -> list[str]:
    note = f"Each fold's threshold is set for {point} on "
    if result.n_trained:
        note += (
            f"another fold. Its model is given at least {result.n_trained:,} images, "
            "of people in neither."
        )
    else:
        note += "the others. Nothing is trained."
    effect = f"Their {result.n_missed:,} pairs are decided as two people."
    return [note, *no_face_notes(result.no_face, effect)]


def no_face_notes(
    names: Collection[str],
    effect: str = _NO_FACE_EFFECT,
    cause: str = "No face was found in",
) -> list[str]:
    """Say which images had no face, if any, and what follows."""
    if not len(names):
        return []
    return [
        f"{cause} {len(names)} of the images: {listing(names, 5)} (the "
        f"JSON names all). {effect}"
    ]


def rates_table(figures: Figures) -> Table:
    """Tabulate one system, with a column for each split."""
    splits = {name: figures[name] for name in ("evaluation", "test") if name in figures}
    lines: dict[str, Callable[[Figures], str]] = {
        "Genuine trials": lambda split: f"{split['n_genuine']:,}",
        "Impostor trials": lambda split: f"{split['n_impostor']:,}",
        "FAR": lambda split: percent(split["far"]),
        "FRR": lambda split: percent(split["frr"]),
        "HTER (95% interval)": partial(_with_interval, "hter"),
        "EER": lambda split: percent(split["eer"]),
        **{f"FRR at FAR {100 * f:g}%": partial(_frr_at_far, f) for f in REPORTED_FARS},
        "Minimum detection cost": lambda split: f"{split['min_detection_cost']:.3f}",
        "Minimum Cllr": lambda split: f"{split['min_cllr']:.3f}",
    }
    rows = [[name, *map(cell, splits.values())] for name, cell in lines.items()]
    if "accuracy" in figures:
        rows.insert(0, ["Accuracy ± standard error", _accuracy(figures)])
    return Table("rates", "Error rates", ["", *splits], rows)


def _with_interval(rate: str, split: Figures) -> str:
    return percent_within(split[rate], split["intervals"][rate])


def _frr_at_far(far: float, split: Figures) -> str:
    enough = split["n_impostor"] >= trials_needed(far)
    return percent(split["frr_at_far"][str(far)]) if enough else "too few trials"


def _accuracy(figures: Figures) -> str:
    return f"{percent(figures['accuracy'])} ± {100 * figures['standard_error']:.2f}"


def folds_table(systems: Mapping[str, Figures]) -> Table:
    """Tabulate each system's accuracy in each fold of a pair benchmark."""
    columns = [figures["fold_accuracies"] for figures in systems.values()]
    rows = [
        [str(fold), *map(percent, accuracies)]
        for fold, accuracies in enumerate(zip(*columns, strict=True), 1)
    ]
    return Table("folds", "Accuracy by fold", ["Fold", *systems], rows)


def paired_tests(results: Results) -> list[Figures]:
    """Compare every two systems' HTERs, the worse first."""
    splits = {name: result.reported for name, result in results.items()}
    tests: list[Figures] = []
    for better, worse in combinations(sorted(splits, key=lambda n: splits[n].hter), 2):
        first, second = splits[worse], splits[better]
        try:
            comparison = compare_systems(
                first.trials, first.thresholds, second.trials, second.thresholds
            )
        except ValueError as error:
            raise ValueError(f"{worse} and {better}: {error}") from None
        tests.append({"first": worse, "second": better, **comparison._asdict()})
    adjusted = holm([test["p_value"] for test in tests])
    return [t | {"p_holm": p} for t, p in zip(tests, adjusted, strict=True)]


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values for their number, by Holm's step-down method."""
    order = np.argsort(p_values)
    factors = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * factors)
    return np.minimum(adjusted, 1).tolist()


def systems_table(
    systems: Mapping[str, Figures], tests: list[Figures], split_name: str
) -> Table:
    """Tabulate the systems side by side, each tested against the best."""
    best = tests[0]["second"]
    against_best = {test["first"]: test for test in tests if test["second"] == best}
    has_ranks = all("rank_1" in figures[split_name] for figures in systems.values())
    cells, records = [], []
    for name, figures in systems.items():
        split, test = figures[split_name], against_best.get(name)
        row: dict[str, str] = {"System": name}
        record: dict[str, object] = {"system": name}
        if "accuracy" in figures:
            row["Accuracy"] = _accuracy(figures)
            record |= {key: figures[key] for key in ("accuracy", "standard_error")}
        row |= {"FAR": percent(split["far"]), "FRR": percent(split["frr"])}
        row |= {"HTER": _with_interval("hter", split), "EER": percent(split["eer"])}
        for rate, interval in split["intervals"].items():
            record |= rate_columns(rate, split[rate], interval)
        record["eer"] = split["eer"]
        if has_ranks:
            row["Rank 1"], record["rank_1"] = percent(split["rank_1"]), split["rank_1"]
        if test is None:
            row |= {"Above the best": "best", "p": ""}
            record |= rate_columns("above_best") | {"p_holm": None}
        else:
            gap, p_value = (test["difference"], test["interval"]), test["p_holm"]
            row |= {"Above the best": percent_within(*gap), "p": p_text(p_value)}
            record |= rate_columns("above_best", *gap) | {"p_holm": p_value}
        cells.append(row)
        records.append(record)
    note = (
        "Brackets hold 95% intervals, from a bootstrap over people. Each HTER is set "
        "against the lowest on the trials that both systems have. p is two-sided, "
        "from 2,000 draws, and adjusted by Holm's method for comparing every two "
        "systems."
    )
    rows = [list(row.values()) for row in cells]
    return Table("systems", f"Systems, {split_name}", [*cells[0]], rows, note, records)


def tests_table(tests: list[Figures]) -> Table:
    """Tabulate the comparison of every two systems."""
    header = ["System", "Against", "HTER higher by", "95% interval", "p (Holm)"]
    rows = [
        [
            test["first"],
            test["second"],
            percent(test["difference"]),
            percent_range(test["interval"]),
            p_text(test["p_holm"]),
        ]
        for test in tests
    ]
    return Table("paired-tests", "Paired tests", header, rows)
