"""Remove and merge people, and remove photos."""

import copy

import joblib
import numpy as np

from .._validation import object_array
from ..photos import Face, fingerprint
from ._rates import remeasure
from ._roster import Roster
from ._store import Store


def remove_person(store: Store, roster: Roster, person: int) -> None:
    """Delete a person's rows, and what the model's background holds of them."""
    n_faces = roster.counts[roster.names[np.searchsorted(roster.ids, person)]]
    store.remove_person(person)
    _forget(store, roster, person)
    _remeasure(store, roster, n_faces)


def remove_photo(
    store: Store, roster: Roster, person: int, photo: Face | np.ndarray
) -> None:
    """Delete one of a person's faces, and the person with their last."""
    name = roster.names[np.searchsorted(roster.ids, person)]
    what = getattr(photo, "name", "This sample")
    matches = [row for row in store.faces_like(fingerprint(photo)) if row[1] == person]
    if not matches:
        raise ValueError(f"{what} is not among the photos of {name!r}.")
    if len(matches) == roster.counts[name]:
        remove_person(store, roster, person)
        return
    if not all(has_template for *_, has_template in matches):
        raise ValueError(
            f"{what} cannot be parted from the other photos of {name!r}, which were "
            "enrolled as one template. Remove the person, and enrol them again."
        )
    store.db.executemany(
        "DELETE FROM faces WHERE rowid = ?", [row[:1] for row in matches]
    )
    _forget(store, roster, person)
    _remeasure(store, roster, len(matches))


def merge_people(store: Store, roster: Roster, person: int, into: int) -> None:
    """Give one person's faces to another, and the stricter of their thresholds."""
    verifier, row = roster.model.verifier_, np.searchsorted(roster.ids, person)
    if person == into:
        raise ValueError("A person cannot be merged into themselves.")
    if not verifier.additive:
        raise ValueError(
            f"The templates of {type(verifier).__name__} cannot be merged. Remove one "
            "name, and enrol those photos under the other."
        )
    pooled = store.pooled_templates([person, into])
    if len(pooled):
        template = verifier.add_templates(pooled, np.array([0]))[0]
        store.update_person(into, template=template)
    if standing := roster.standings.get(roster.names[row]):
        store.raise_margin(into, roster.margins[row], standing)
    store.db.execute("UPDATE faces SET person = ? WHERE person = ?", [into, person])
    remove_person(store, roster, person)


def _forget(store: Store, roster: Roster, person: int) -> None:
    """Take a person out of a cohort or the negatives, as the verifier's remove does."""
    model = copy.copy(roster.model)
    if model.pretrained:
        return
    verifier = model.verifier_ = copy.deepcopy(model.verifier_)
    verifier.set_templates(roster.ids, roster.templates).remove(object_array([person]))
    verifier.clear()
    if joblib.hash(verifier) != joblib.hash(roster.model.verifier_):
        store.set_object("model", model)
        store.set(is_thinned=True)


def _remeasure(store: Store, roster: Roster, n_changed: int) -> None:
    remeasure(store, roster.model.verifier_, roster.model.operating_point_, n_changed)
