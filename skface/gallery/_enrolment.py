"""Add people and photos to a store."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from .._validation import group_rows, listing, object_array
from ..detection import NoFaceError, no_face_message
from ..photos import FingerprintIndex
from ._deciding import best_matches
from ._guard import Guard
from ._measuring import remeasure
from ._rates import has_curve, later_margin, lenient_threshold
from ._reading import NO_FACE, Reading, Sighting, samples_of
from ._roster import Roster, stored_template
from ._store import Store

# A later enrolment is measured on at most this many of its people.
_MOST_MEASURED = 100


@dataclass
class Enrolment:
    """One call of ``enroll``, inside its transaction."""

    store: Store
    roster: Roster
    force: bool
    #: The numbers that a model which was just trained knows its people by.
    numbers: dict[str, int] | None = None

    chosen: dict[str, list[Sighting]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    people: dict[str, int] = field(default_factory=dict)

    def run(self, readings: list[Reading], names: np.ndarray) -> None:
        """Choose the faces, and store them; raise if no photo is of any use."""
        point, seen = self.roster.verify_point, FingerprintIndex[tuple[str, Sighting]]()
        verifier = self.roster.model.verifier_
        lenient = lenient_threshold(point, self.roster.model.operating_point_)
        guard = Guard(verifier, point.threshold, lenient, self.force)
        self.skipped = {r.name: r.fault for r in readings if r.fault}
        for name, rows in zip(*group_rows(names), strict=True):
            if usable := [readings[i] for i in rows if not readings[i].fault]:
                self._choose(guard, str(name), usable, seen)
        if not self.chosen:
            raise nothing_usable(self.skipped)
        for name, faces in self.chosen.items():
            if faces:
                self._store(name, faces)

        n_added = sum(map(len, self.chosen.values()))
        model_point = self.roster.model.operating_point_
        if self.numbers is None and not has_curve(model_point) and n_added:
            self._set_margins()
        remeasure(self.store, self.roster.model, n_added)

    def lookalikes(self) -> dict[str, str]:
        """Return the people whose new photos are mostly identified as another."""
        roster = self.roster
        owners = [name for name, faces in self.chosen.items() for _ in faces]
        if not (len(roster.ids) and owners):
            return {}
        faces = [face for group in self.chosen.values() for face in group]
        votes = Counter(
            (name, roster.names[row])
            for name, (row, score) in zip(
                owners, best_matches(roster, faces), strict=True
            )
            if score - roster.margins[row] >= roster.identification_threshold
        )
        return {
            name: other
            for (name, other), n in votes.items()
            if other != name and 2 * n > len(self.chosen[name])
        }

    def _choose(
        self,
        guard: Guard,
        name: str,
        readings: list[Reading],
        seen: FingerprintIndex[tuple[str, Sighting]],
    ) -> None:
        person = self.store.find(name)
        template = None if person is None else self._template(person)
        person = person or (self.numbers or {}).get(name)
        for reading, face in zip(
            readings, guard.choose(readings, person, template), strict=True
        ):
            if isinstance(face, str):
                self.skipped[reading.name] = face
                continue
            first_owner, first = seen.add(face.key, (name, face))
            owners = [stored.name for stored in self.store.faces_like(face.key)]
            if others := {first_owner, *owners} - {name}:
                raise ValueError(
                    f"{reading.name} is given as {name!r}, but the same photo is "
                    f"{min(others)!r}."
                )
            new = self.chosen.setdefault(name, [])
            if first is face and not owners:
                new.append(face)

    def _template(self, person: int) -> np.ndarray:
        return stored_template(self.store, self.roster.model.verifier_, person)

    def _store(self, name: str, faces: list[Sighting]) -> None:
        model, known = self.roster.model, self.store.find(name)
        number = (self.numbers or {}).get(name)
        person = self.people[name] = known or self.store.add_person(name, number)
        additive = model.verifier_.additive
        for face in faces:
            self.store.add_face(person, face.key, face.template if additive else None)
        if not additive:
            earlier = self._template(known) if known else None
            photos = object_array(face.face for face in faces)
            template = model.make_template(photos, person, earlier)
            self.store.update_person(person, template=template)

    def _set_margins(self) -> None:
        """Measure a trained recipe on this enrolment, which its threshold never saw."""
        verifier = self.roster.model.verifier_
        names = list(self.people)[:: -(-len(self.people) // _MOST_MEASURED)]
        people = np.array([self.people[name] for name in names])
        templates = np.array([self._template(person) for person in people.tolist()])
        faces = [self.chosen[name][:10] for name in names]
        owners = people.repeat([len(group) for group in faces])
        samples = samples_of([face for group in faces for face in group])
        scores = verifier.compare(samples, templates, people)[owners[:, None] != people]
        margin, standing = later_margin(self.roster.verify_point, scores)
        for person in self.people.values():
            self.store.raise_margin(person, margin, standing)


def nothing_usable(skipped: dict[str, str]) -> ValueError:
    """Return the error for an enrolment in which every photo was skipped."""
    if set(skipped.values()) == {NO_FACE}:
        return NoFaceError(no_face_message(skipped))
    photos: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        photos.setdefault(reason.rstrip("."), []).append(name)
    reasons = (f"{listing(names, 3)}: {reason}." for reason, names in photos.items())
    return ValueError(f"Nothing was enrolled. {' '.join(list(reasons)[:5])}")
