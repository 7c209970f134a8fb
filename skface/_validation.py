"""Checks of parameters, arrays and labels that the estimators share."""

import os
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

#: float32 and float64 are kept; anything else becomes float64.
FLOATS = [np.float64, np.float32]


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Require a whole number of at least ``minimum``."""
    return int(check_scalar(value, name, Integral, min_val=minimum))


def check_positive(value: Any, name: str, *, or_zero: bool = False) -> float:
    """Require a finite number above zero."""
    check_scalar(value, name, Real)
    if not (0 < value < np.inf or (or_zero and value == 0)):
        wanted = "zero or more" if or_zero else "above zero"
        raise ValueError(f"{name} must be finite and {wanted}, not {value}.")
    return float(value)


def check_share(value: Any, name: str, *, or_zero: bool = False) -> None:
    """Require a number above zero and at most 1."""
    if check_positive(value, name, or_zero=or_zero) > 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}.")


def check_choice(value: Any, name: str, choices: Iterable[Any]) -> None:
    """Require one of a few values."""
    if value not in list(choices):
        raise ValueError(
            f"{name} must be one of {listing(choices, 99)}; got {value!r}."
        )


def check_shape(value: Any, name: str) -> tuple[int, int]:
    """Require ``(rows, columns)``."""
    if np.shape(value) != (2,):
        raise ValueError(f"{name} must be (rows, columns), not {value!r}.")
    return check_count(value[0], f"{name}[0]"), check_count(value[1], f"{name}[1]")


def listing(names: Iterable[Any], most: int = 10) -> str:
    """Join names for a message, counting those past the first few."""
    words = [str(name) for name in names]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def holds_photos(X: Any) -> bool:
    """Say whether the samples are faces, photos or paths rather than numbers."""
    is_list = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    first = next(iter(X), None) if is_list else None
    if isinstance(first, str | bytes | os.PathLike):
        return True
    # A Face or a Photo, a PIL image, or an open file.
    return any(hasattr(first, name) for name in ("pixels", "getpixel", "read"))


def sample_ndim(X: Any) -> int:
    """Count the axes of one sample, also where samples differ in size."""
    ndim = 1 if isinstance(X, list | tuple) else getattr(X, "ndim", 2)
    return np.ndim(next(iter(X), 0)) if ndim == 1 else ndim - 1


def _check_rows(
    estimator: BaseEstimator, rows: Any, reset: bool, bounds: np.ndarray | None = None
) -> np.ndarray:
    """Validate a 2-D array whose sample ``i`` starts at row ``bounds[i]``."""
    if holds_photos(rows):
        raise ValueError(
            f"{type(estimator).__name__} takes numbers, but X holds faces or photos. "
            "Put a FaceNormalizer before it, in a Pipeline."
        )
    if getattr(rows, "ndim", None) == 1 and sample_ndim(rows) == 1:
        rows = list(rows)  # An array or a Series of vectors.
    # For one face, converting what is already right would take a tenth of the time.
    ready = type(rows) is np.ndarray and rows.ndim == 2 and rows.dtype in FLOATS
    rows = validate_data(
        estimator,
        rows,
        reset=reset,
        skip_check_array=bool(ready and rows.size),
        dtype=FLOATS,
        ensure_all_finite=False,
    )
    if not np.isfinite(rows.min()) or not np.isfinite(rows.max()):
        bad = np.flatnonzero(~np.isfinite(rows).all(axis=1))[0]
        sample = bad if bounds is None else np.searchsorted(bounds, bad, "right") - 1
        raise ValueError(f"Sample {sample} of X contains NaN or infinity.")
    return rows


def check_samples(
    estimator: BaseEstimator, X: Any, *, reset: bool
) -> tuple[np.ndarray, tuple[int, ...]]:
    """Flatten samples of one shape into rows; also return that shape.

    The shape is remembered as ``sample_shape_``. Flat rows of the right length
    always pass.
    """
    if sample_ndim(X) < 2:
        rows = _check_rows(estimator, X, reset)
        shape = rows.shape[1:]
    else:
        if not isinstance(X, np.ndarray) or X.ndim == 1:
            shapes = [np.shape(sample) for sample in X]
            for i, shape in enumerate(shapes):
                if shape != shapes[0]:
                    raise ValueError(
                        f"Sample {i} has shape {shape}, but sample 0 has {shapes[0]}. "
                        "FaceNormalizer brings images to one shape."
                    )
            X = np.array(list(X))
        shape = X.shape[1:]
        fitted = shape if reset else estimator.sample_shape_
        if len(fitted) > 1 and shape != fitted:
            raise ValueError(
                f"X has samples of shape {shape}, but {type(estimator).__name__} "
                f"was fitted on {fitted}."
            )
        rows = _check_rows(estimator, X.reshape(len(X), np.prod(shape)), reset)
    if reset:
        estimator.sample_shape_ = shape
    return rows, shape


def check_bags(estimator: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """Accept a 3-D array, a list of 2-D arrays, or rows that are bags of one.

    Return a 3-D array, or a 1-D array of 2-D ones.
    """
    if sample_ndim(X) < 2:
        return _check_rows(estimator, X, reset)[:, None]
    shapes = [np.shape(bag) for bag in X]
    for i, shape in enumerate(shapes):
        if len(shape) != 2 or shape[0] == 0 or shape[1] != shapes[0][1]:
            raise ValueError(
                f"Sample {i} has shape {shape}; each must be (n_vectors, "
                f"{shapes[0][-1]}) with at least one vector."
            )
    bounds = np.cumsum([0, *(shape[0] for shape in shapes)])
    vectors = _check_rows(estimator, join_bags(X), reset, bounds)
    if len(set(shapes)) == 1:
        return vectors.reshape(-1, *shapes[0])
    return object_array(np.split(vectors, bounds[1:-1]))


def join_bags(bags: Any) -> np.ndarray:
    """Put the vectors of all bags end to end, without a copy where possible."""
    if isinstance(bags, np.ndarray) and bags.ndim == 3:
        return bags.reshape(-1, bags.shape[2])
    return np.concatenate(list(bags))


def check_labels(y: Any, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that belong to clients, and their labels.

    The label ``None``, or any other missing value, means "not a client".
    """
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None."
        )
    if type(y) is not np.ndarray or y.dtype.kind not in "iuUb":
        y = _objects(y)  # Or NaN among strings would become "nan".
    y = column_or_1d(y, warn=True)
    if len(y) != n_samples:
        raise ValueError(f"X has {n_samples} samples, but y has {len(y)} labels.")
    rows = np.arange(len(y))
    if y.dtype == object:
        rows = np.flatnonzero([not is_missing(label) for label in y])
        if len({isinstance(label, str) for label in y[rows]}) > 1:
            raise ValueError("y mixes strings with other labels; None marks impostors.")
        y = np.array(y[rows].tolist())
    if not len(rows):
        raise ValueError("y names no client: every label is None.")
    if y.dtype.kind not in "iuUb":
        check_classification_targets(check_array(y, ensure_2d=False, input_name="y"))
    return rows, y


def group_rows(labels: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the sorted distinct labels, and the positions of each."""
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return classes, np.split(np.argsort(codes, kind="stable"), np.cumsum(counts)[:-1])


def as_labels(labels: Any) -> np.ndarray:
    """Accept one label, or any collection of them. Missing ones become None."""
    if hasattr(labels, "__array__") or isinstance(labels, list):
        labels = _objects(labels).ravel()
    elif np.isscalar(labels) or not isinstance(labels, Iterable):
        labels = [labels]
    return object_array(None if is_missing(label) else label for label in labels)


def is_missing(label: object) -> bool:
    """Say whether a label is None, NaN, NaT or pandas' NA."""
    # Those equal nothing, and NA answers a comparison with NA.
    is_itself = label == label
    return label is None or not (is_itself is True or is_itself is np.True_)


def _objects(labels: Any) -> np.ndarray:
    masked = isinstance(labels, np.ma.MaskedArray)
    return np.asarray(labels.tolist() if masked else labels, dtype=object)


def object_array(items: Iterable[Any]) -> np.ndarray:
    """Make a 1-D array of objects, even of arrays or tuples."""
    return np.fromiter(items, dtype=object)


def labels_or_none(labels: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """Return the labels as objects, with None where ``keep`` is false."""
    objects = labels.astype(object)
    objects[~keep] = None
    return objects


def stack_rows(rows: Iterable[Any]) -> np.ndarray:
    """Join numbers of one shape into one array; keep anything else as objects."""
    items = object_array(
        np.asarray(row) if isinstance(row, list | tuple) else row for row in rows
    )
    shapes = {getattr(row, "shape", None) for row in items}
    return np.array(list(items)) if len(shapes) == 1 and None not in shapes else items


def is_missing_sample(sample: Any) -> bool:
    """Say whether a sample is all NaN, which stands for a failure to acquire."""
    is_float = isinstance(sample, np.ndarray) and sample.dtype.kind == "f"
    return bool(
        is_float and sample.size and np.isnan(sample.flat[0]) and np.isnan(sample).all()
    )
