"""Add people and photos to a store."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from .._validation import group_rows, listing, object_array
from ..detection import NoFaceError, no_face_message
from ..photos import FingerprintIndex
from ._deciding import best_matches
from ._guard import Guard
from ._measuring import remeasure
from ._rates import has_curve, later_margin, lenient_threshold
from ._reading import NO_FACE, Reading, Sighting, faults_of, samples_of
from ._results import Summary
from ._roster import Roster, stored_template
from ._store import Store
from ._summary import summarize

# A later enrolment is measured on at most so many of its people, and photos of each.
_MOST_PEOPLE, _MOST_PHOTOS = 100, 10


@dataclass
class Enrolment:
    """One call of ``enroll``, inside its transaction. ``roster`` is from before it."""

    store: Store
    roster: Roster
    force: bool
    #: The numbers that a model which was just trained knows its people by.
    numbers: dict[str, int] = field(default_factory=dict)

    #: The new faces of each person who has a usable photo.
    _chosen: dict[str, list[Sighting]] = field(init=False, default_factory=dict)
    #: The name and face that each fingerprint first came with.
    _seen: FingerprintIndex[tuple[str, Sighting]] = field(
        init=False, default_factory=FingerprintIndex
    )

    def run(self, readings: list[Reading], names: np.ndarray) -> tuple[Roster, Summary]:
        """Store the usable faces, and return the gallery as it then is."""
        skipped = self._choose(readings, names)
        if not self._chosen:
            raise nothing_usable(skipped)
        added = {name: len(faces) for name, faces in self._chosen.items()}
        people = {name: self._store(name) for name, n in added.items() if n}

        model = self.roster.model
        if people and not self.numbers and not has_curve(model.operating_point_):
            self._set_margins(people)
        remeasure(self.store, model, sum(added.values()))
        self.store.touch()

        after = self.roster.updated(self.store, list(people.values()))
        absent = [name for name in set(names.tolist()) if name not in after.counts]
        return after, replace(
            summarize(after),
            added=added,
            resembles=self._lookalikes(),
            skipped=skipped,
            no_face=tuple(name for name, why in skipped.items() if why == NO_FACE),
            not_enrolled=tuple(sorted(absent)),
        )

    def _choose(self, readings: list[Reading], names: np.ndarray) -> dict[str, str]:
        """Choose each person's faces; return the photos skipped, with the reasons."""
        model, point = self.roster.model, self.roster.verify_point
        lenient = lenient_threshold(point, model.operating_point_)
        guard = Guard(model.verifier_, point.threshold, lenient, self.force)
        skipped = faults_of(readings)
        distinct, groups = group_rows(names)
        for name, rows in zip(distinct.tolist(), groups, strict=True):
            usable = [readings[i] for i in rows if not readings[i].fault]
            if not usable:
                continue
            known = self.store.find(name)
            person = known or self.numbers.get(name)
            choices = guard.choose(usable, person, self._template(known))
            for reading, choice in zip(usable, choices, strict=True):
                if isinstance(choice, str):
                    skipped[reading.name] = choice
                else:
                    self._take(name, reading, choice)
        return skipped

    def _take(self, name: str, reading: Reading, face: Sighting) -> None:
        """Choose a face, unless the person has it already. Nobody else may have it."""
        first_owner, first = self._seen.add(face.key, (name, face))
        owners = [stored.name for stored in self.store.faces_like(face.key)]
        if others := {first_owner, *owners} - {name}:
            raise ValueError(
                f"{reading.name} is given as {name!r}, but the same photo is "
                f"{min(others)!r}."
            )
        new = self._chosen.setdefault(name, [])
        if first is face and not owners:
            new.append(face)

    def _template(self, person: int | None) -> np.ndarray | None:
        if person is None:
            return None
        return stored_template(self.store, self.roster.model.verifier_, person)

    def _store(self, name: str) -> int:
        """Add a person's chosen faces, and return their number."""
        model, faces = self.roster.model, self._chosen[name]
        known = self.store.find(name)
        person = known or self.store.add_person(name, self.numbers.get(name))
        for face in faces:
            self.store.add_face(person, face.key, face.template)
        if not model.verifier_.additive:
            photos = object_array(face.face for face in faces)
            template = model.make_template(photos, person, self._template(known))
            self.store.update_person(person, template=template)
        return person

    def _set_margins(self, people: dict[str, int]) -> None:
        """Measure a trained recipe on this enrolment, which its threshold never saw."""
        names = list(people)[:: math.ceil(len(people) / _MOST_PEOPLE)]
        claims = np.array([people[name] for name in names])
        templates = np.array([self._template(people[name]) for name in names])
        groups = [self._chosen[name][:_MOST_PHOTOS] for name in names]
        owners = claims.repeat([len(group) for group in groups])
        samples = samples_of(face for group in groups for face in group)
        scores = self.roster.model.verifier_.compare(samples, templates, claims)
        is_own, point = owners[:, None] == claims, self.roster.verify_point
        margin, standing = later_margin(point, scores[is_own], scores[~is_own])
        for person in people.values():
            self.store.raise_margin(person, margin, standing)

    def _lookalikes(self) -> dict[str, str]:
        """Return the people whose new photos are mostly identified as another."""
        roster = self.roster
        if not len(roster.ids):
            return {}
        owners = [name for name, faces in self._chosen.items() for _ in faces]
        faces = [face for group in self._chosen.values() for face in group]
        matches = best_matches(roster, faces)
        votes = Counter(
            (name, roster.names[row])
            for name, (row, score) in zip(owners, matches, strict=True)
            if score - roster.margins[row] >= roster.identification_threshold
        )
        return {
            name: other
            for (name, other), n in votes.items()
            if other != name and 2 * n > len(self._chosen[name])
        }


def nothing_usable(skipped: dict[str, str]) -> ValueError:
    """Return the error for an enrolment in which every photo was skipped."""
    if set(skipped.values()) == {NO_FACE}:
        return NoFaceError(no_face_message(skipped))
    photos: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        photos.setdefault(reason.rstrip("."), []).append(name)
    reasons = [f"{listing(names, 3)}: {reason}." for reason, names in photos.items()]
    return ValueError(f"Nothing was enrolled. {' '.join(reasons[:5])}")
