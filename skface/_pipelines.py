"""Treat a transformer and a Pipeline of them alike."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ._validation import stack_rows

Steps = list[tuple[str, Any]]


def steps_of(estimator: BaseEstimator | None) -> Steps:
    """Return a Pipeline's named steps; another estimator is one step."""
    if isinstance(estimator, Pipeline):
        return list(estimator.steps)
    return [] if estimator is None else [("model", estimator)]


def leaves(estimator: Any) -> list[Any]:
    """Return the estimators that data passes through, in nested Pipelines too."""
    if isinstance(estimator, Pipeline):
        return [leaf for _, step in estimator.steps for leaf in leaves(step)]
    return [] if estimator is None or estimator == "passthrough" else [estimator]


def last_step(estimator: Any) -> Any:
    """Return the estimator that gives the output, or None."""
    return [None, *leaves(estimator)][-1]


def learns(estimator: Any) -> bool:
    """Say whether any step must be fitted."""
    return any(
        not hasattr(step, "__sklearn_tags__") or get_tags(step).requires_fit
        for step in leaves(estimator)
    )


def as_rows(output: Any) -> np.ndarray:
    """Return a transformer's output as an array, be it a list or a DataFrame."""
    return stack_rows(output) if isinstance(output, list) else np.asarray(output)


def transform(estimator: Any, X: np.ndarray) -> np.ndarray:
    """Pass samples through each step; an empty Pipeline, or None, only stacks them."""
    output = stack_rows(X) if X.dtype == object else X
    for step in leaves(estimator):
        output = step.transform(output)
    return as_rows(output)
