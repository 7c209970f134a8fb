"""A gallery in memory, as it was at one revision."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._names import clean_name
from .._validation import listing
from ..verification import BaseVerifier, FaceVerifier, OperatingPoint
from ._store import Store

# A change to more than this share of the people reloads them all.
_MOST_UPDATED = 0.1
# The templates' array grows by this factor, so that most enrolments need not copy it.
_GROWTH = 1.125


@dataclass(frozen=True, eq=False)
class Roster:
    """What queries need. It never changes, so threads can share it.

    A person has one row in ``ids``, ``names``, ``margins`` and ``templates``.
    """

    revision: str
    model_revision: str
    #: Tells this gallery from another that takes its place.
    origin: str
    model: FaceVerifier
    recipe: str
    eyes: str
    #: The model's own, unless they have been measured on the stored faces.
    verify_point: OperatingPoint
    identify_point: OperatingPoint
    #: Whether removals have changed the background since the model's was measured.
    is_thinned: bool
    ids: np.ndarray
    names: list[str]
    #: Each person's number of photos.
    counts: dict[str, int]
    margins: np.ndarray
    #: People who came after the first enrolment: "measured" or "cautious".
    standings: dict[str, str]
    #: The templates, and room for more.
    room: np.ndarray

    @property
    def templates(self) -> np.ndarray:
        return self.room[: len(self.ids)]

    @cached_property
    def identification_threshold(self) -> float:
        return self.identify_point.identification_threshold(len(self.ids))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def row(self, name: str) -> int:
        """Return the position of somebody who must be enrolled."""
        name = clean_name(str(name))
        if name not in self._rows:
            others = listing(map(repr, self.names), 5) or "nobody"
            raise ValueError(f"Not enrolled: {name!r}. The gallery has {others}.")
        return self._rows[name]

    @classmethod
    def load(cls, store: Store, earlier: Self | None = None) -> Self:
        """Read a store, keeping the earlier roster, or its model, if it is the same."""
        revision, model_revision = store.get("revision"), store.get("model_revision")
        if earlier and earlier.revision == revision:
            return earlier
        if earlier and earlier.model_revision == model_revision:
            model = earlier.model
        else:
            model = store.get_object("model")
        people = store.people()
        ids, templates = _joined(model.verifier_, *store.templates())
        if ids.tolist() != [person for person, *_ in people]:
            raise ValueError(f"{store.name} is damaged: its faces and people differ.")
        verify_point, identify_point = _points(store, model)
        roster = cls(
            revision=revision,
            model_revision=model_revision,
            origin=store.get("origin"),
            model=model,
            recipe=store.get("recipe"),
            eyes=store.get("eyes"),
            verify_point=verify_point,
            identify_point=identify_point,
            is_thinned=bool(store.get("is_thinned")),
            ids=ids,
            names=[""] * len(ids),
            counts={},
            margins=np.zeros(len(ids)),
            standings={},
            room=templates,
        )
        for row, (_, name, margin, standing, n_faces) in enumerate(people):
            roster._fill(row, name, margin, standing, n_faces)
        return roster

    def updated(self, store: Store, people: list[int]) -> Self:
        """Return the roster after an enrolment, reading only the people it changed."""
        n_before = len(self.ids)
        if not n_before or len(people) > max(1, _MOST_UPDATED * n_before):
            return self.load(store, self)
        new = sorted(person for person in people if person > self.ids[-1])
        ids, room = np.append(self.ids, np.array(new, int)), self.room
        # Readers of this roster see only its own rows, so those past them are free.
        if len(ids) > len(room) or len(new) < len(people):
            room = np.empty((int(_GROWTH * len(ids)), *room.shape[1:]), room.dtype)
            room[:n_before] = self.templates
        verify_point, identify_point = _points(store, self.model)
        roster = replace(
            self,
            revision=store.get("revision"),
            verify_point=verify_point,
            identify_point=identify_point,
            ids=ids,
            names=self.names + [""] * len(new),
            counts=self.counts.copy(),
            margins=np.append(self.margins, np.zeros(len(new))),
            standings=self.standings.copy(),
            room=room,
        )
        for person in sorted(people):
            row = int(np.searchsorted(ids, person))
            ((_, name, margin, standing, n_faces),) = store.people(person)
            roster._fill(row, name, margin, standing, n_faces)
            room[row] = stored_template(store, self.model.verifier_, person)
        return roster

    def scores(
        self, samples: np.ndarray, rows: slice | list[int] = slice(None)
    ) -> np.ndarray:
        """Score prepared samples against people, as (n_samples, n_people)."""
        return self.model.verifier_.compare(
            samples, self.templates[rows], self.ids[rows]
        )

    def _fill(
        self, row: int, name: str, margin: float, standing: str, n_faces: int
    ) -> None:
        """Write one person into a roster that is not shared yet."""
        self.names[row], self.margins[row], self.counts[name] = name, margin, n_faces
        if standing != "first":
            self.standings[name] = standing


def stored_template(store: Store, verifier: BaseVerifier, person: int) -> np.ndarray:
    """Return an enrolled person's template, as the store has it now."""
    _, (template,) = _joined(verifier, *store.templates(person))
    return template


def _joined(
    verifier: BaseVerifier, owners: np.ndarray, templates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct owners, and one template for each."""
    people, starts = np.unique(owners, return_index=True)
    if len(people) < len(owners):
        templates = verifier.add_templates(templates, starts)
    return people, templates


def _points(store: Store, model: FaceVerifier) -> tuple[OperatingPoint, OperatingPoint]:
    own = model.operating_point_
    return store.get_object("points") or (own, own)
