"""Errors by group, where a column or the probes' names give the groups."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from .._tables import column_key
from .._validation import listing
from ..metrics import compare_groups
from ._pairs import PAIR_SEPARATOR
from ._result import Figures, PairResult, Result
from ._table import Table, p_text, percent_within, rate_columns

_GROUP_RATES = {"far": "FAR", "frr": "FRR", "far_within": "FAR within the group"}


def group_title(by: str) -> str:
    """Call a grouping by its pattern's named group, if it has one."""
    named = re.search(r"\(\?P<(\w+)>", by)
    return named[1] if named else by


def group_labels(
    by: str, attributes: Mapping[str, np.ndarray], names: Collection[str]
) -> np.ndarray:
    """Return one attribute or several, or what a regular expression finds in names."""
    parts = [column_key(part) for part in by.split(",")]
    if len(parts) > 1 and set(parts) <= set(attributes):
        rows = zip(*(attributes[part] for part in parts), strict=True)
        return np.array([", ".join(row) if all(row) else "" for row in rows])
    column = column_key(by)
    for name in (by, column, column.removeprefix("probe_")):
        if name in attributes:
            return attributes[name]
    try:
        pattern = re.compile(by)
    except re.error:
        pattern = None
    if pattern is None or pattern.groups != 1:
        raise ValueError(
            f"'{by}' is neither a column nor a regular expression with one group. "
            f"The extra columns are: {listing(attributes) or 'none'}."
        )
    labels = np.array([_find_group(pattern, name) for name in names])
    if not (labels != "").any():
        raise ValueError(f"The expression '{by}' matches none of {listing(names, 3)}.")
    return labels


def _find_group(pattern: re.Pattern[str], name: str) -> str:
    """Search a probe's name. A pair has a group only if both images have the same."""
    matches = map(pattern.search, name.replace("\\", "/").split(PAIR_SEPARATOR))
    found = {(match and match[1]) or "" for match in matches}
    return found.pop() if len(found) == 1 else ""


def group_figures(result: Result | PairResult, by: str) -> Figures:
    """Return the reported split's errors by group, as JSON types."""
    split = result.reported
    labels = group_labels(by, split.trials.attributes, split.trials.probes)
    comparison = compare_groups(split.trials, split.thresholds, labels)
    figures = comparison._asdict()
    figures["n_left_out"] = int(np.sum(labels == ""))
    if isinstance(result, PairResult):
        figures["far_within"] = {}  # Both sides of a pair are in its group already.
    for kind in ("far", "frr", "far_within"):
        figures[kind] = {name: rate._asdict() for name, rate in figures[kind].items()}
    return figures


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
            record |= rate_columns(kind, rate["rate"], rate["interval"])
        else:
            cells.append("no trials")
            record |= rate_columns(kind)
    return cells, record | {key: groups[key] for key in ("far_p_value", "frr_p_value")}
