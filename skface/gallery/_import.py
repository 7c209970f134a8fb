"""Take a saved FaceVerifier, with its clients, as a gallery."""

from .._names import clean_name
from ..verification import FaceVerifier
from ._rates import cautious_margin
from ._recipes import eyes_of
from ._store import Store


def import_model(store: Store, saved: object) -> None:
    """Fill a new store. Templates and scores stay as they are."""
    if not isinstance(saved, FaceVerifier) or not hasattr(saved, "operating_point_"):
        raise ValueError(
            f"{store.name} is no gallery: it holds no calibrated FaceVerifier."
        )
    labels, point = saved.classes_.tolist(), saved.operating_point_
    numbers = {label: number for number, label in enumerate(labels, 1)}
    model = saved.without_people(numbers)
    model.operating_point_ = point
    store.create(model, recipe="custom", eyes=eyes_of(model))

    for label, template in zip(labels, saved.verifier_.templates_, strict=True):
        person = store.add_person(clean_name(str(label)), numbers[label])
        store.update_person(person, template=template)
        keys = saved.client_images_[label]
        for key in keys:
            store.add_face(person, key, None)
        # The threshold was measured on those who were there when it was trained.
        is_later = not set(keys) <= set(saved.background_images_.get(label, ()))
        if is_later and not saved.pretrained:
            store.raise_margin(person, cautious_margin(point), "cautious")
