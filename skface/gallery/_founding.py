"""The first enrolment, which fixes a gallery's model."""

import numpy as np
from numpy.typing import ArrayLike

from .._parallel import parallel_map, slices
from ..photos import Samples
from ..verification import spread_over_people
from ._enrolment import nothing_usable
from ._guard import AMBIGUOUS
from ._rates import has_curve
from ._reading import Reading, Sighting, describe, read_photos
from ._store import Store
from ._training import (
    Recipe,
    new_model,
    plain_faces,
    read_background,
    recipe_name,
    train,
)

# The background faces that a pretrained recipe keeps, to measure its FAR on.
_MOST_BACKGROUND = 600


class Founding:
    """A new gallery's model, and what it needs of the first photos."""

    def __init__(self, recipe: Recipe, eyes: str | None, far: float | None) -> None:
        self.model, self.eyes = new_model(recipe, eyes, far)
        self.recipe, self.far = recipe_name(recipe), far
        self.numbers: dict[str, int] | None = None
        self.others: list[tuple[int, Sighting]] = []

    def read(
        self,
        samples: np.ndarray,
        names: np.ndarray,
        background: tuple[Samples, ArrayLike] | None,
    ) -> list[Reading]:
        """Read the photos, and train and calibrate on them if the recipe needs it."""
        point = getattr(self.model, "operating_point_", None)
        purpose = "enroll" if point else "train"
        readings = read_photos(self.model, samples, purpose)
        if point and not (has_curve(point) and background):
            return readings
        own = plain_faces(readings, names)
        others = read_background(self.model, background, self.eyes, purpose, own)
        if point:
            if others:
                people = np.array([person for person, _ in others])
                rows = spread_over_people(people, _MOST_BACKGROUND)
                self.others = [others[i] for i in rows]
            return readings

        if not own:
            reasons = ((r.name, r.fault or _flaw(r) or AMBIGUOUS) for r in readings)
            raise nothing_usable(dict(reasons))
        self.numbers = {name: i for i, name in enumerate(np.unique(names).tolist(), 1)}
        faces = [(self.numbers[name], face) for name, face in own]
        self.model = train(self.model, faces + others, self.far, self.recipe)
        sightings = [face for reading in readings for face in reading.sightings]
        parts = [sightings[part] for part in slices(len(sightings), 32)]
        described = parallel_map(self._describe, parts, self.model.n_jobs, "Enrolling")
        ready = (face for part in described for face in part)
        for reading in readings:
            reading.sightings = [next(ready) for _ in reading.sightings]
        return readings

    def create(self, store: Store) -> None:
        """Fill a new store with all but the people."""
        store.create(self.model, recipe=self.recipe, eyes=self.eyes)
        for person, face in self.others:
            store.add_face(person, None, face.template)

    def _describe(self, sightings: list[Sighting]) -> list[Sighting]:
        describe(self.model, sightings, templates=True)
        return sightings


def _flaw(reading: Reading) -> str | None:
    return reading.sightings[0].flaw
