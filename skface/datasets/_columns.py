"""Turn what a protocol is given into arrays with one entry per sample."""

from collections.abc import Collection, Mapping

import numpy as np

from .._names import clean_name, clean_names
from .._validation import as_labels, is_missing


def as_subjects(subjects: Collection) -> np.ndarray:
    """Return clean names, refusing missing ones."""
    labels = as_labels(subjects)
    if any(label is None for label in labels):
        raise ValueError("Every sample needs a subject, impostors' too; one is None.")
    return clean_names(labels)


def as_attributes(columns: Mapping[str, Collection] | None) -> dict[str, np.ndarray]:
    """Return each column of a dict or a DataFrame as text. A missing value is empty."""
    if columns is None:
        return {}
    return {name: _as_text(column) for name, column in columns.items()}


def _as_text(column: Collection) -> np.ndarray:
    cells = ["" if is_missing(cell) else clean_name(str(cell)) for cell in column]
    return np.array(cells, dtype=str)
