"""A gallery in memory, as it was at one revision."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from .._names import clean_name
from ..verification import FaceVerifier, NotEnrolledError
from ._store import People, Store

# After a change to more than this share of the people, it is quicker to load them all.
_MOST_UPDATED = 0.1
# The templates' array grows by this factor, so that most enrolments need not copy it.
_GROWTH = 1.125


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """What queries need. It never changes, so threads can share it."""

    revision: str
    model_revision: str
    #: Tells this gallery from another that takes its place.
    origin: str
    recipe: str
    eyes: str
    #: With everybody enrolled under their number.
    model: FaceVerifier
    #: In the order of the model's ``classes_``.
    names: list[str]
    #: Each person's number of photos.
    counts: dict[str, int]
    #: The model's templates, and room for more.
    buffer: np.ndarray

    @classmethod
    def load(cls, store: Store, earlier: Self | None = None) -> Self:
        """Read a store, keeping an earlier snapshot or its model if unchanged."""
        revision, model_revision = store.get("revision"), store.get("model_revision")
        if earlier and earlier.revision == revision:
            return earlier
        if earlier and earlier.model_revision == model_revision:
            model = earlier.model
        else:
            model = store.get_model()
        people = store.people()
        numbers, templates = store.templates(model.verifier_)
        if numbers.tolist() != people.numbers:
            raise store.damaged("its faces and people differ")
        return cls(
            revision=revision,
            model_revision=model_revision,
            origin=store.get("origin"),
            recipe=store.get("recipe"),
            eyes=store.get("eyes"),
            model=_with_clients(model, numbers, templates, _margins(people)),
            names=people.names,
            counts=dict(zip(people.names, people.n_faces, strict=True)),
            buffer=templates,
        )

    def updated(self, store: Store, changed: list[int]) -> Self:
        """Return the snapshot after a change, reading only the people it concerns."""
        verifier, n_before = self.model.verifier_, len(self.names)
        is_few = n_before and len(changed) <= max(2, _MOST_UPDATED * n_before)
        if not is_few or store.get("model_revision") != self.model_revision:
            return self.load(store, self)
        rows = [row for row in map(store.people, sorted(changed)) if row.numbers]
        present = np.array([row.numbers[0] for row in rows], int)
        is_changed = np.isin(verifier.classes_, changed)
        stays = ~is_changed | np.isin(verifier.classes_, present)
        new = present[present > verifier.classes_[-1]]
        numbers, buffer = np.append(verifier.classes_[stays], new), self.buffer
        # Readers of this snapshot see only its own rows, so those past them are free.
        if len(numbers) > len(buffer) or is_changed.any():
            shape = int(_GROWTH * len(numbers)), *buffer.shape[1:]
            buffer = np.empty(shape, buffer.dtype)
            verifier.templates_.compress(stays, axis=0, out=buffer[: stays.sum()])
        names = [*compress(self.names, stays.tolist()), *[""] * len(new)]
        counts, margins = self.counts.copy(), self.model.margins_.copy()
        for column in np.flatnonzero(is_changed):
            del counts[self.names[column]]
            margins.pop(verifier.classes_[column], None)
        for number, row in zip(present.tolist(), rows, strict=True):
            column = np.searchsorted(numbers, number)
            names[column] = row.names[0]
            counts[names[column]] = row.n_faces[0]
            (buffer[column],) = store.templates(verifier, number)[1]
            margins |= _margins(row)
        return replace(
            self,
            revision=store.get("revision"),
            model=_with_clients(self.model, numbers, buffer[: len(numbers)], margins),
            names=names,
            counts=counts,
            buffer=buffer,
        )

    def __contains__(self, name: object) -> bool:
        return clean_name(str(name)) in self._columns

    def column(self, name: str) -> int:
        """Return the position of somebody who must be enrolled."""
        name = clean_name(str(name))
        if name not in self._columns:
            raise NotEnrolledError(f"Not enrolled: {name!r}.")
        return self._columns[name]

    def number(self, name: str) -> int:
        """Return what the model and the store know somebody by."""
        return self.model.classes_.item(self.column(name))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}


def _margins(people: People) -> dict[int, float]:
    pairs = zip(people.numbers, people.margins, strict=True)
    return {number: margin for number, margin in pairs if margin}


def _with_clients(
    model: FaceVerifier, numbers: np.ndarray, templates: np.ndarray, margins: dict
) -> FaceVerifier:
    model = copy.copy(model)
    model.verifier_ = (
        copy.copy(model.verifier_).clear().set_templates(numbers, templates)
    )
    model.margins_ = margins
    return model
