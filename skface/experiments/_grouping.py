"""Put a result's probes in groups, by a column or by their names."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from .._tables import column_key
from .._validation import listing
from ..metrics import compare_groups
from ._pairs import PAIR_SEPARATOR
from ._result import PairResult, Result
from ._result_tables import Figures


def group_title(by: str) -> str:
    """Call a grouping by its pattern's named group, if it has one."""
    named = re.search(r"\(\?P<(\w+)>", by)
    return named[1] if named else by


def group_labels(
    by: str, attributes: Mapping[str, np.ndarray], names: Collection[str]
) -> np.ndarray:
    """Return an attribute, or what a regular expression finds in each name."""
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
