"""Add people and photos to a store."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._names import clean_names
from .._validation import check_labels, listing
from ..detection import FaceRow, FaceTable, NoFaceError, choose_eyes, no_face_message
from ..photos import FingerprintIndex, Samples, UnreadablePhotoError
from ..verification import BaseVerifier, FaceVerifier, OperatingPoint
from ._errors import DuplicateError, UnlikePhotoError
from ._guard import Guard, unlike
from ._snapshot import Snapshot
from ._sources import Source
from ._store import Store
from ._summary import Summary, summarize

# Two faces in a photo are one person if one would be named as the other among so many.
_MANY_PEOPLE = 100


def check_samples(model: FaceVerifier, X: Samples, eyes: str) -> np.ndarray:
    """Return what the model reads, with or without eyes as the gallery takes them."""
    if model.takes_numbers(X):
        return model.validate(X if isinstance(X, list) else np.asarray(X))
    return model.validate(X if eyes == "auto" else choose_eyes(X, eyes, eyes)[0])


def read_every_face(model: FaceVerifier, X: Any, eyes: str = "auto") -> FaceTable:
    """Read photos, or take the faces that an index has; a list may hold both."""
    X = [X] if hasattr(X, "table") else X
    indexes = [x for x in X if hasattr(x, "table")] if isinstance(X, list) else []
    photos = [x for x in X if not hasattr(x, "table")] if indexes else X
    table = FaceTable()
    if len(photos):
        table = model.read(check_samples(model, photos, eyes), every_face=True)
    for index in indexes:
        first = 1 + max((row.photo for row in table), default=0)
        table += (replace(row, photo=first + row.photo) for row in index.table(model))
    return table


@dataclass
class Enrolment:
    """The photos of one call of ``enroll``, and the faces that are chosen from them."""

    eyes: str
    table: FaceTable
    #: What ``skipped`` calls each sample.
    titles: list[str]
    #: Each person's faces, and those of them that the guard has passed.
    given: dict[str, FaceTable]
    chosen: dict[str, FaceTable] = field(default_factory=dict)
    #: The reason for each sample that the guard has refused.
    refused: dict[int, str] = field(default_factory=dict)

    @classmethod
    def read(
        cls, model: FaceVerifier, X: Samples, y: ArrayLike, eyes: str
    ) -> "Enrolment":
        """Read every face in the photos that have a name."""
        samples = check_samples(model, X, eyes)
        y = [y] * len(samples) if isinstance(y, str) else y
        rows, labels = check_labels(y, len(samples))
        names = clean_names(labels).tolist()
        table = model.read(samples[rows], every_face=True, to_enroll=True)
        given = {name: FaceTable() for name in sorted(names)}
        for row in table.found:
            given[names[row.photo]].append(row)
        return cls(eyes, table, _titles(table, samples[rows], names), given)

    @property
    def numbers(self) -> dict[str, int]:
        """What a new gallery's model knows each person by."""
        return {name: number for number, name in enumerate(self.given, 1)}

    @property
    def skipped(self) -> dict[str, str]:
        """The photos that give no face to enrol, with the reasons."""
        failed = {r.photo: r.fault or "" for r in self.table if r.status != "found"}
        return {self.titles[i]: why for i, why in (failed | self.refused).items()}

    def choose(self, guard_of: Callable[[str], Guard]) -> None:
        """Ask each person's guard. It is an error if no face passes."""
        self.chosen = defaultdict(FaceTable)
        for name, faces in self.given.items():
            for face, reason in guard_of(name).choose(faces) if faces else ():
                self.refused.pop(face.photo, None)
                if reason:
                    self.refused[face.photo] = reason
                else:
                    self.chosen[name].append(face)
        self.require_some(self.chosen)

    def require_some(self, faces: Mapping[str, FaceTable]) -> None:
        """Raise, with the reasons, unless there is a face."""
        if any(faces.values()):
            return
        if set(self.table.column("status")) == {"no face"}:
            raise NoFaceError(no_face_message(self.table.column("name")))
        photos = defaultdict(list)
        for name, reason in self.skipped.items():
            photos[reason.rstrip(".")].append(name)
        reasons = [f"{listing(names, 3)}: {why}." for why, names in photos.items()]
        kind = ValueError
        if set(self.table.column("status")) == {"unreadable"}:
            kind = UnreadablePhotoError
        elif set(self.skipped.values()) == {unlike()}:
            kind = UnlikePhotoError
        raise kind(f"Nothing was enrolled. {' '.join(reasons[:5])}")

    def require_everybody(self, faces: Mapping[str, FaceTable]) -> None:
        """Raise, naming the people, unless each has a face."""
        if lost := [name for name in self.given if not faces.get(name)]:
            reasons = [
                f"{photo}: {why.rstrip('.')}" for photo, why in self.skipped.items()
            ]
            raise ValueError(
                f"Nothing was changed, since these people would be lost: "
                f"{listing(lost, 50)}. Enrol them from new photos, or remove them. "
                f"{listing(reasons, 3)}."
            )

    def store(
        self,
        store: Store,
        before: Snapshot,
        source_of: Callable[[FaceRow], Source],
        covered: set[str] | None = None,
    ) -> tuple[Snapshot, Summary]:
        """Add the chosen faces, and return the gallery as it then is.

        Only a new gallery gives the people who are ``covered`` by its threshold.
        All others get the model's margin.
        """
        numbers = {} if covered is None else self.numbers
        model, new = before.model, without_copies(self.chosen, store)
        people = {
            name: store.find(name) or store.add_person(name, numbers.get(name))
            for name, faces in new.items()
            if faces
        }
        _store_faces(
            store, model, {people[name]: new[name] for name in people}, source_of
        )
        if margin := model.margin:
            for name in people.keys() - (covered or set()):
                store.raise_margin(people[name], margin)
        store.touch()

        after = before.updated(store, list(people.values()))
        return after, replace(
            summarize(after),
            added={name: len(faces) for name, faces in new.items()},
            resembles=_lookalikes(after.model, after.names, people, new),
            skipped=self.skipped,
            no_face=tuple(
                self.titles[row.photo] for row in self.table if row.status == "no face"
            ),
            not_enrolled=tuple(name for name in self.given if name not in after.counts),
        )


def _titles(table: FaceTable, samples: np.ndarray, names: list[str]) -> list[str]:
    """Name each sample by its photo, and one given twice by its box or person too."""
    rows = {row.photo: row for row in table}.values()
    counts, titles = Counter(row.name for row in rows), []
    for row, sample, name in zip(rows, samples, names, strict=True):
        placed = replace(row, face=sample).placed_name
        other = f"{row.name}, as {name}" if placed == row.name else placed
        titles.append(row.name if counts[row.name] == 1 else other)
    return titles


def make_guard(
    verifier: BaseVerifier,
    point: OperatingPoint,
    force: bool,
    store: Store | None,
    n_people: int,
    name: str,
) -> Guard:
    """Return the guard of one name, in a gallery that will have so many people."""
    person = store.find(name) if store else None
    return Guard(
        verifier=verifier,
        strict=point.threshold,
        lenient=point.lenient_threshold,
        # Only a network scores a poor face low against itself, and it has a curve.
        named=-np.inf if point.n_impostor else point.identification_threshold(n_people),
        certain=point.identification_threshold(_MANY_PEOPLE),
        force=force,
        person=person,
        template=store.templates(verifier, person)[1][0] if store and person else None,
    )


def without_copies(
    people: Mapping[str, FaceTable], store: Store | None = None
) -> dict[str, FaceTable]:
    """Leave out the faces that a person has already. Nobody else may have them."""
    seen = FingerprintIndex[str]()
    new = {name: FaceTable() for name in people}
    for name, faces in people.items():
        for face in faces:
            stored = store.faces_like(face.key) if store else []
            owners = {seen.find(face.key), *(row.name for row in stored)} - {None}
            if others := owners - {name}:
                raise DuplicateError(
                    f"{face.label} is given as {name!r}, but the same photo is "
                    f"{others.pop()!r}."
                )
            if not owners:
                seen.add(face.key, name)
                new[name].append(face)
    return new


def _store_faces(
    store: Store,
    model: FaceVerifier,
    people: dict[int, FaceTable],
    source_of: Callable[[FaceRow], Source],
) -> None:
    """Store a template for each face; or for each person, if templates do not add."""
    if not people:
        return
    verifier = model.verifier_
    faces = [(person, face) for person, table in people.items() for face in table]
    templates: list | np.ndarray = [None] * len(faces)
    if verifier.additive:
        templates = model.make_templates([(FaceTable([f]), p, None) for p, f in faces])
    else:
        earlier = verifier.earlier(np.array(list(people)))
        whole = model.make_templates(
            list(zip(people.values(), people, earlier, strict=True))
        )
        for person, template in zip(people, whole, strict=True):
            store.update_person(person, template=template)
    for (person, face), template in zip(faces, templates, strict=True):
        store.add_face(person, source_of(face), template)


def _lookalikes(
    model: FaceVerifier,
    names: list[str],
    numbers: dict[str, int],
    new: dict[str, FaceTable],
) -> dict[str, str]:
    """Return the people whose new faces would mostly be identified as another."""
    owners = [name for name in numbers for _ in new[name]]
    faces = FaceTable(face for name in numbers for face in new[name])
    columns = np.searchsorted(model.classes_, [numbers[name] for name in owners])
    decisions = model.decide(faces, names=names, without=columns)
    votes = Counter(
        (a, d.name) for a, d in zip(owners, decisions, strict=True) if d.name
    )
    found: dict[str, str] = {}
    for (name, other), n_votes in reversed(votes.items()):
        if 2 * n_votes > len(new[name]) and found.get(other) != name:
            found[name] = other
    return found
