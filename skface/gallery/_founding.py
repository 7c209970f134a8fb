"""The first enrolment, which fixes a gallery's model."""

import copy

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._parallel import parallel_map, slices
from .._validation import object_array
from ..detection import EyeLocator, choose_eyes
from ..photos import FingerprintIndex, Samples
from ..recipes import RECIPES
from ..verification import USUAL_FAR, spread_over_people
from ._calibration import cross_calibrate
from ._enrolment import nothing_usable
from ._guard import AMBIGUOUS
from ._inputs import named_samples
from ._rates import has_curve
from ._reading import (
    Purpose,
    Reading,
    Sighting,
    describe,
    evident,
    read_photos,
    sightings_of,
)
from ._recipes import Recipe, new_model, recipe_name, resolve
from ._store import Store

Background = tuple[Samples, ArrayLike]

# The background faces that a pretrained recipe keeps, to measure its FAR on.
_MOST_BACKGROUND = 600
# Faces described at a time.
_BATCH = 32


class Founding:
    """A new gallery's model, and what it needs of the first photos."""

    def __init__(self, recipe: Recipe, eyes: str | None, far: float | None) -> None:
        self.model, self.eyes = new_model(recipe, eyes, far)
        self.recipe = recipe_name(recipe)
        self.far = USUAL_FAR if far is None else far
        #: What the model knows each person by, if it was trained here.
        self.numbers: dict[str, int] = {}
        self._others: list[tuple[int, Sighting]] = []

    def read(
        self, samples: np.ndarray, names: np.ndarray, background: Background | None
    ) -> list[Reading]:
        """Read the photos, and train and calibrate on them if the recipe needs it."""
        if not hasattr(self.model, "operating_point_"):
            readings = read_photos(self.model, samples, "train")
            self._train(readings, names, background)
            self._describe(readings)
            return readings
        readings = read_photos(self.model, samples, "enroll")
        if background is not None and has_curve(self.model.operating_point_):
            own = _plain_faces(readings, names)
            if others := self._read_background(background, "enroll", own):
                people = np.array([person for person, _ in others])
                rows = spread_over_people(people, _MOST_BACKGROUND)
                self._others = [others[i] for i in rows]
        return readings

    def create(self, store: Store) -> None:
        """Fill a new store with all but the people."""
        store.create(self.model, recipe=self.recipe, eyes=self.eyes)
        for person, face in self._others:
            store.add_face(person, None, face.template)

    def _train(
        self, readings: list[Reading], names: np.ndarray, background: Background | None
    ) -> None:
        """Calibrate the model, and fit it if need be, with nobody enrolled."""
        own = _plain_faces(readings, names)
        others = []
        if background is not None:
            others = self._read_background(background, "train", own)
        if not own:
            raise nothing_usable({r.name: _why_not_plain(r) for r in readings})
        self.numbers = {name: i for i, name in enumerate(np.unique(names).tolist(), 1)}
        faces = [(self.numbers[name], face) for name, face in own] + others
        X = object_array(sighting.face for _, sighting in faces)
        y = np.array([person for person, _ in faces])

        # A named recipe's folds do without its eye refiner, which is slow to train.
        folded = resolve(self.recipe, "given") if self.recipe in RECIPES else self.model
        point = cross_calibrate(folded, X, y, self.far)
        if not hasattr(self.model, "verifier_"):
            self.model = clone(self.model).fit_background(X, y)
            self.model.background_images_ = {}
        self.model.operating_point_ = point

    def _describe(self, readings: list[Reading]) -> None:
        """Describe the faces that were read before there was a model."""
        faces = sightings_of(readings)
        batches = [faces[part] for part in slices(len(faces), _BATCH)]
        done = parallel_map(self._described, batches, self.model.n_jobs, "Enrolling")
        # What comes back from another process is a copy.
        described = (face for batch in done for face in batch)
        for reading in readings:
            reading.sightings = [next(described) for _ in reading.sightings]

    def _described(self, faces: list[Sighting]) -> list[Sighting]:
        describe(self.model, faces, enrols=True)
        return faces

    def _read_background(
        self, background: Background, purpose: Purpose, own: list[tuple[str, Sighting]]
    ) -> list[tuple[int, Sighting]]:
        """Return other people's faces, numbered from -1 down, without ``own``'s."""
        if isinstance(background, str) or len(background) != 2:
            raise TypeError(
                "background must be (X, y), as from load_folder or fetch_orl."
            )
        model = self.model
        samples, names = named_samples(model, *background)
        if model.features is not None:
            asked = "cropped" if self.eyes == "cropped" else None
            samples, source = choose_eyes(samples, asked, "auto")
            if self.eyes == "given" and source != "given" and model.detector is None:
                model = copy.copy(model).set_params(detector=EyeLocator())
        others = _plain_faces(read_photos(model, samples, purpose), names)

        # Copies, and one person under two names, would be tested against themselves.
        index = FingerprintIndex((face.key, True) for _, face in own)
        doubles = {name for name, _ in own}
        doubles |= {name for name, face in others if index.find(face.key)}
        others = [(name, face) for name, face in others if name not in doubles]
        people = dict.fromkeys(name for name, _ in others)
        numbers = {name: -i for i, name in enumerate(people, 1)}
        return [(numbers[name], face) for name, face in others]


def _plain_faces(
    readings: list[Reading], names: np.ndarray
) -> list[tuple[str, Sighting]]:
    """Return the name and face of each distinct photo that plainly shows one."""
    faces, seen = [], FingerprintIndex[Sighting]()
    for reading, name in zip(readings, names.tolist(), strict=True):
        face = evident(reading.sightings)
        if face and not face.flaw and seen.add(face.key, face) is face:
            faces.append((name, face))
    return faces


def _why_not_plain(reading: Reading) -> str:
    return reading.fault or reading.sightings[0].flaw or AMBIGUOUS
