"""A gallery in memory, as it was at one revision."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._names import clean_name
from .._validation import listing
from ..verification import BaseVerifier, FaceVerifier, OperatingPoint
from ._store import Store

_PEOPLE = """SELECT id, name, margin, standing,
    (SELECT count(*) FROM faces WHERE person = id) FROM people WHERE {} ORDER BY id"""


@dataclass(frozen=True, eq=False)
class Roster:
    """What queries need. It never changes, so threads can share it.

    ``ids``, ``margins``, ``templates`` and the keys of ``counts`` are in one order.
    """

    revision: str
    model_revision: str
    #: Tells this gallery from another that takes its place.
    origin: str
    model: FaceVerifier
    recipe: str
    eyes: str
    #: For verify and for identify; the model's own, unless they have been measured.
    points: tuple[OperatingPoint, OperatingPoint]
    #: Whether removals have changed the background since the model's was measured.
    is_thinned: bool
    ids: np.ndarray
    names: list[str]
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
        return self.points[1].identification_threshold(len(self.ids))

    def row(self, name: str) -> int:
        """Return the position of somebody who must be enrolled."""
        name = clean_name(str(name))
        if name not in self.counts:
            others = listing(map(repr, self.names), 5) or "nobody"
            raise ValueError(f"Not enrolled: {name!r}. The gallery has {others}.")
        return self.names.index(name)

    @classmethod
    def load(cls, store: Store, earlier: Self | None = None) -> Self:
        """Read a store, keeping the earlier roster's model if it is still the same."""
        model_revision = store.get("model_revision")
        is_same = earlier is not None and earlier.model_revision == model_revision
        model = earlier.model if earlier and is_same else store.get_object("model")
        rows = store.db.execute(_PEOPLE.format("1")).fetchall()
        ids, names, margins, standings, counts = (
            zip(*rows, strict=True) if rows else [()] * 5
        )
        owners, templates = people_templates(store, model.verifier_, "person > 0")
        if not np.array_equal(owners, ids):
            raise ValueError(f"{store.name} is damaged: its faces and people differ.")
        return cls(
            store.get("revision"),
            model_revision,
            store.get("origin"),
            model,
            store.get("recipe"),
            store.get("eyes"),
            _points(store, model),
            bool(store.get("is_thinned")),
            owners,
            list(names),
            dict(zip(names, counts, strict=True)),
            np.array(margins, float),
            {n: s for n, s in zip(names, standings, strict=True) if s != "first"},
            templates,
        )

    def updated(self, store: Store, people: list[int]) -> Self:
        """Return the roster after an enrolment, reading only the people it changed."""
        n = len(self.ids)
        if not (n and people) or len(people) > max(1, n // 10):
            return self.load(store, self)
        ids = np.append(self.ids, sorted(p for p in people if p > self.ids[-1])).astype(
            int
        )
        names = self.names + [""] * (len(ids) - n)
        margins = np.append(self.margins, np.zeros(len(ids) - n))
        counts, standings, room = self.counts.copy(), self.standings.copy(), self.room
        # Readers of this roster see only its own rows, so those past them are free.
        if len(ids) > len(room) or min(people) <= self.ids[-1]:
            room = np.empty((len(ids) * 9 // 8, *room.shape[1:]), room.dtype)
            room[:n] = self.templates
        for person in sorted(people):
            row = np.searchsorted(ids, person)
            cells = store.db.execute(_PEOPLE.format("id = ?"), [person]).fetchone()
            _, names[row], margins[row], standing, counts[cells[1]] = cells
            if standing != "first":
                standings[cells[1]] = standing
            verifier = self.model.verifier_
            room[row] = people_templates(store, verifier, "person = ?", [person])[1][0]
        return replace(
            self,
            revision=store.get("revision"),
            points=_points(store, self.model),
            ids=ids,
            names=names,
            counts=counts,
            margins=margins,
            standings=standings,
            room=room,
        )

    def scores(
        self, samples: np.ndarray, rows: slice | list[int] = slice(None)
    ) -> np.ndarray:
        """Score prepared samples against people, as (n_samples, n_people)."""
        return self.model.verifier_.compare(
            samples, self.templates[rows], self.ids[rows]
        )


def people_templates(
    store: Store, verifier: BaseVerifier, where: str, values: list[int] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return people's numbers, sorted, and one template for each."""
    owners, templates = store.templates(where, values or ())
    people, starts = np.unique(owners, return_index=True)
    if len(people) < len(owners):
        templates = verifier.add_templates(templates, starts)
    return people, templates


def _points(store: Store, model: FaceVerifier) -> tuple[OperatingPoint, OperatingPoint]:
    return store.get_object("points") or (model.operating_point_,) * 2
