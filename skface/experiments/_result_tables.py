"""The tables of a report: one system's rates, several side by side, and groups."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from ..metrics import compare_systems
from ..verification import trials_needed
from ._result import REPORTED_FARS, Results
from ._table import Table, p_text, percent, percent_range, percent_within

#: A result's ``to_dict``, or a part of it.
Figures = dict[str, Any]

_GROUP_RATES = {"far": "FAR", "frr": "FRR", "far_within": "FAR within the group"}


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
            record |= _numbers(rate, split[rate], interval)
        record["eer"] = split["eer"]
        if has_ranks:
            row["Rank 1"], record["rank_1"] = percent(split["rank_1"]), split["rank_1"]
        if test is None:
            row |= {"Above the best": "best", "p": ""}
            record |= _numbers("above_best") | {"p_holm": None}
        else:
            gap, p_value = (test["difference"], test["interval"]), test["p_holm"]
            row |= {"Above the best": percent_within(*gap), "p": p_text(p_value)}
            record |= _numbers("above_best", *gap) | {"p_holm": p_value}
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


def groups_table(name: str, title: str, systems: Mapping[str, Figures]) -> Table:
    """Tabulate each system's errors by group, and the tests of the gaps."""
    kinds = [k for k in _GROUP_RATES if any(groups[k] for groups in systems.values())]
    rows, records = [], []
    for system, groups in systems.items():
        for group in sorted({*groups["far"], *groups["frr"]}):
            cells, record = _group_row(groups, group, kinds)
            rows.append([system, group, *cells])
            records.append({"system": system, "group": group} | record)
        p_values = [p_text(groups.get(f"{kind}_p_value")) for kind in kinds]
        rows.append([system, "p of the gap", "", *p_values])
    titles = [_GROUP_RATES[kind] for kind in kinds]
    header = ["System", "Group", "Impostors / clients", *titles]
    if len(systems) == 1:
        header, rows = header[1:], [row[1:] for row in rows]
    note = (
        "A trial is in its probe's group, and all groups share the system's threshold. "
        "Brackets hold 95% intervals. p comes from shuffling the groups among people, "
        "and is not adjusted for the number of tests."
    )
    if "far_within" in kinds:
        note += (
            " Look-alikes tend to share a group, so the FAR follows the groups' shares "
            "of the clients; the FAR within the group does not."
        )
    if n_left_out := max(groups["n_left_out"] for groups in systems.values()):
        note += f" {n_left_out:,} probes are in no group, and left out."
    return Table(name, f"Errors by {title}", header, rows, note, records)


def _group_row(
    groups: Figures, group: str, kinds: list[str]
) -> tuple[list[str], dict[str, object]]:
    """Return one group's cells, and the same as numbers."""
    n_impostors, n_clients = (
        groups[kind].get(group, {}).get("n_people", 0) for kind in ("far", "frr")
    )
    cells = [f"{n_impostors} / {n_clients}"]
    record: dict[str, object] = {"n_impostors": n_impostors, "n_clients": n_clients}
    for kind in kinds:
        if rate := groups[kind].get(group):
            cells.append(percent_within(rate["rate"], rate["interval"]))
            record |= _numbers(kind, rate["rate"], rate["interval"])
        else:
            cells.append("no trials")
            record |= _numbers(kind)
    return cells, record | {key: groups[key] for key in ("far_p_value", "frr_p_value")}


def search_table(systems: Mapping[str, Figures], n_folds: int | None) -> Table:
    """Tabulate the EER of each candidate in each system's search."""
    measure = f"Mean EER of {n_folds} folds" if n_folds else "Evaluation EER"
    header = ["System", "Settings", measure]
    rows = [
        [name, settings_text(candidate["params"]), percent(candidate["eer"])]
        for name, figures in systems.items()
        for candidate in figures["search"]
    ]
    if len(systems) == 1:
        header, rows = header[1:], [row[1:] for row in rows]
    return Table("search", "Search", header, rows)


def _numbers(
    name: str, value: float | None = None, interval: tuple = (None, None)
) -> dict[str, object]:
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def settings_text(params: Mapping[str, object]) -> str:
    """Show parameters by their last names."""
    return ", ".join(
        f"{name.rpartition('__')[2]}={value}" for name, value in params.items()
    )
