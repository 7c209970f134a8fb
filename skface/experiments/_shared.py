"""Compute features once for all the candidates of a search, or all folds."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from .._parallel import parallel_map, slices
from .._validation import object_array
from ..photos import Face
from ..verification import FaceVerifier

Steps = list[tuple[str, Any]]

_MOST_KEPT_BYTES, _MOST_SENT_BYTES = 2**30, 2**25
_BATCH = 64


def steps_of(estimator: BaseEstimator | None) -> Steps:
    """Return a Pipeline's named steps; another estimator is one step."""
    if isinstance(estimator, Pipeline):
        return list(estimator.steps)
    return [] if estimator is None else [("model", estimator)]


def count_fixed(steps: Steps) -> int:
    """Count the leading transformers that learn nothing."""
    for i, (_, step) in enumerate(steps):
        if step is None or step == "passthrough":
            continue
        has_tags = hasattr(step, "__sklearn_tags__")
        if not (has_tags and hasattr(step, "transform")) or get_tags(step).requires_fit:
            return i
    return len(steps)


def transform_fixed(steps: Steps, X: np.ndarray) -> np.ndarray:
    """Pass samples through steps that learn nothing, in parallel batches."""
    batches = [X[part] for part in slices(len(X), _BATCH)]
    results = parallel_map(partial(_transform, steps), batches, name="Describing")
    return _join([row for batch in results for row in batch])


def _transform(steps: Steps, X: np.ndarray) -> np.ndarray:
    """Transform as a Pipeline does, but without asking for a fit."""
    for _, step in steps:
        if hasattr(step, "transform"):
            X = step.transform(X)
    return X if isinstance(X, list) else np.asarray(X)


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
        self.steps, self.is_fixed = steps, count_fixed(steps) == len(steps)
        self.fitted = steps
        self.training: tuple[object, Any] = None, None
        self.rows: dict[Hashable, Any] = {}
        self.n_bytes = 0

    @property
    def has_room(self) -> bool:
        return self.n_bytes < _MOST_KEPT_BYTES

    def keep(self, rows: dict[Hashable, Any]) -> None:
        if self.has_room:
            self.rows.update(rows)
            self.n_bytes += sum(map(_size, rows.values()))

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

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit the steps, unless this was the last training set."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Fit and transform, unless this was the last training set."""
        memory = self.memory
        if memory.is_fixed:
            return self.transform(X)
        key = [_key(face) for face in X], y.tolist()
        if key != memory.training[0]:
            pipeline = clone(Pipeline(memory.steps))
            memory.training = key, pipeline.fit_transform(X, y)
            memory.fitted, memory.rows, memory.n_bytes = pipeline.steps, {}, 0
        return memory.training[1].copy()

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Transform the faces that are new, and look up the others."""
        keys, known, made = [_key(face) for face in X], self.memory.rows, {}
        if new := {k: face for k, face in zip(keys, X, strict=True) if k not in known}:
            rows = _transform(self.memory.fitted, object_array(new.values()))
            made = dict(zip(new, rows, strict=True))
            self.memory.keep(made)
        return _join([made[key] if key in made else known[key] for key in keys])

    def remember(self, faces: np.ndarray) -> None:
        """Transform faces ahead of their use, so that no two threads both do."""
        for part in slices(len(faces), 16 * _BATCH):
            if self.memory.has_room:
                rows = transform_fixed(self.memory.steps, faces[part])
                self.memory.keep(dict(zip(map(_key, faces[part]), rows, strict=True)))

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.memory)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = not self.memory.is_fixed
        return tags


def _key(face: Face) -> Hashable:
    """Tell faces apart by their photo, their place, and what a variant changes."""
    photo = str(face.image) if face.is_file else face.photo.digest()
    fields = repr([value for name, value in vars(face).items() if name != "photo"])
    # A function's repr is its address, which another can take unless it is held.
    return photo, fields, getattr(face, "degrade", None)


def _size(row: Face | np.ndarray) -> int:
    return row.photo.n_kept_bytes if isinstance(row, Face) else np.asarray(row).nbytes


def _join(rows: list) -> np.ndarray:
    """Stack arrays of one shape, and make an array of objects of anything else."""
    if isinstance(rows[0], Face) or len({np.shape(row) for row in rows}) > 1:
        return object_array(rows)
    return np.stack(rows)
