"""Compute features once for all the candidates of a search, or all folds."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from .._parallel import slices
from .._pipelines import Steps, last_step, learns, leaves, steps_of, transform
from .._validation import object_array, stack_rows
from ..networks import Network
from ..photos import Face, as_faces, exact_key
from ..verification import FaceVerifier

_MOST_KEPT_BYTES, _MOST_SENT_BYTES = 2**30, 2**25
_BATCH = 1024


def count_fixed(steps: Steps) -> int:
    """Count the leading transformers that learn nothing."""
    for i, (_, step) in enumerate(steps):
        if learns(step) or hasattr(step, "predict"):
            return i
    return len(steps)


def do_fixed_work(
    estimator: BaseEstimator, X: np.ndarray
) -> tuple[BaseEstimator, np.ndarray]:
    """Run the steps that learn nothing, once. Return the rest, and its input."""
    model = clone(estimator)
    if isinstance(model, FaceVerifier):
        n_fixed = count_fixed(steps_of(model.features))
        if n_fixed and not model.takes_numbers(X):
            share_features(model, n_fixed).remember(X := as_faces(X))
        return model, X
    steps = steps_of(model)
    n_fixed = count_fixed(steps)
    return Pipeline(steps[n_fixed:]), transform(Pipeline(steps[:n_fixed]), X)


def share_features(model: FaceVerifier, n_steps: int) -> "SharedFeatures":
    """Make the model's first steps remember their work, also for its clones.

    The later steps keep their names, so the model's parameters still reach them.
    """
    steps = steps_of(model.features)
    shared = SharedFeatures(_Memory(steps[:n_steps]))
    if later := steps[n_steps:]:
        first_name, _ = steps[0]
        model.features = Pipeline([(first_name, shared), *later])
    else:
        model.features = shared
    return shared


class _Memory:
    """Some steps, their last training set with its features, and each face's row."""

    def __init__(self, steps: Steps) -> None:
        self.steps = self.fitted = Pipeline(steps)
        self.training: tuple[object, Any] = None, None
        self.rows: dict[Hashable, Any] = {}
        self.n_bytes = 0

    def __getstate__(self) -> dict[str, Any]:
        # A cluster's worker would wait longer for large features than it computes.
        rows = dict(self.rows) if self.n_bytes < _MOST_SENT_BYTES else {}
        return vars(self) | {"training": (None, None), "rows": rows}


class SharedFeatures(BaseEstimator):
    """Steps that are fitted once per training set, and see each face once.

    Clones share the memory, so only steps that learn nothing may serve two models at
    a time. Faces past the memory's limit are transformed again.
    """

    def __init__(self, memory: _Memory) -> None:
        self.memory = memory

    @property
    def network(self) -> Network:
        """The record of the network that the steps end in, if they do."""
        return last_step(self.memory.steps).network

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit the steps, unless this was the last training set."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Fit and transform, unless this was the last training set."""
        memory = self.memory
        if not learns(memory.steps):
            return self.transform(X)
        key = [exact_key(face) for face in X], y.tolist()
        if key != memory.training[0]:
            memory.fitted, memory.rows, memory.n_bytes = clone(memory.steps), {}, 0
            memory.training = key, memory.fitted.fit_transform(X, y)
        return memory.training[1].copy()

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Transform the faces that are new, and look up the others."""
        memory, keys = self.memory, [exact_key(face) for face in X]
        new = {k: face for k, face in zip(keys, X, strict=True) if k not in memory.rows}
        if new:
            rows = transform(memory.fitted, object_array(new.values()))
            new = dict(zip(new, rows, strict=True))
        if memory.n_bytes < _MOST_KEPT_BYTES:
            memory.rows.update(new)
            memory.n_bytes += sum(map(_size, new.values()))
        return stack_rows(new[key] if key in new else memory.rows[key] for key in keys)

    def remember(self, faces: np.ndarray) -> None:
        """Transform faces ahead of their use, so that no two threads both do."""
        for part in slices(len(faces), _BATCH):
            if self.memory.n_bytes < _MOST_KEPT_BYTES:
                self.transform(faces[part])

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.memory)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = learns(self.memory.steps)
        first = leaves(self.memory.steps)[0]
        if hasattr(first, "__sklearn_tags__"):
            tags.input_tags = get_tags(first).input_tags
        return tags


def _size(row: Face | np.ndarray) -> int:
    return row.photo.n_kept_bytes if isinstance(row, Face) else np.asarray(row).nbytes
