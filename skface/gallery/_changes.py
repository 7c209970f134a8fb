"""Remove, rename and merge people, and remove photos."""

import copy

import joblib
import numpy as np

from .._validation import object_array
from ..photos import Face, fingerprint
from ._measuring import remeasure
from ._roster import Roster
from ._store import Store


def remove_person(store: Store, roster: Roster, row: int) -> None:
    """Delete a person's rows, and what the model's background holds of them."""
    person = roster.ids.item(row)
    store.remove_person(person)
    _forget(store, roster, person)
    remeasure(store, roster.model, roster.counts[roster.names[row]])


def remove_photo(
    store: Store, roster: Roster, row: int, photo: Face | np.ndarray
) -> None:
    """Delete one of a person's faces, and the person with their last."""
    person, name = roster.ids.item(row), roster.names[row]
    what = getattr(photo, "name", "This sample")
    faces = [f for f in store.faces_like(fingerprint(photo)) if f.person == person]
    if not faces:
        raise ValueError(f"{what} is not among the photos of {name!r}.")
    if len(faces) == roster.counts[name]:
        remove_person(store, roster, row)
        return
    if not all(face.has_template for face in faces):
        raise ValueError(
            f"{what} cannot be parted from the other photos of {name!r}, which were "
            "enrolled as one template. Remove the person, and enrol them again."
        )
    for face in faces:
        store.remove_face(face)
    _forget(store, roster, person)
    remeasure(store, roster.model, len(faces))


def rename_person(store: Store, roster: Roster, row: int, name: str) -> None:
    """Give a person a name that nobody else has."""
    person = roster.ids.item(row)
    # The old name goes first, or it would bar another spelling of itself.
    store.update_person(person, name="")
    if store.find(name):
        raise ValueError(f"{name!r} is enrolled already; merge joins two people.")
    store.update_person(person, name=name)


def merge_people(store: Store, roster: Roster, row: int, into_row: int) -> None:
    """Give one person's faces to another, and the stricter of their thresholds."""
    person, into = roster.ids.item(row), roster.ids.item(into_row)
    verifier = roster.model.verifier_
    if person == into:
        raise ValueError("A person cannot be merged into themselves.")
    if not verifier.additive:
        raise ValueError(
            f"The templates of {type(verifier).__name__} cannot be merged. Remove one "
            "name, and enrol those photos under the other."
        )
    pooled = store.pooled_templates([person, into])
    if len(pooled):
        (template,) = verifier.add_templates(pooled, np.array([0]))
        store.update_person(into, template=template)
    if standing := roster.standings.get(roster.names[row]):
        store.raise_margin(into, roster.margins[row], standing)
    store.move_faces(person, into)
    remove_person(store, roster, row)


def _forget(store: Store, roster: Roster, person: int) -> None:
    """Take a person out of a cohort or the negatives, as the verifier's remove does."""
    if roster.model.pretrained:
        return
    verifier = copy.deepcopy(roster.model.verifier_)
    verifier.set_templates(roster.ids, roster.templates)
    verifier.remove(object_array([person])).clear()
    if joblib.hash(verifier) != joblib.hash(roster.model.verifier_):
        model = copy.copy(roster.model)
        model.verifier_ = verifier
        store.set_object("model", model)
        store.set(is_thinned=True)
