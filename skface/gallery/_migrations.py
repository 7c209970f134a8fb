"""Turn an older gallery, or a saved FaceVerifier with its clients, into today's."""

from .._names import clean_name
from ..persistence import FORMAT_VERSION, renew_sface
from ..verification import FaceVerifier
from ._sources import Source
from ._store import Store
from ._training import new_model


def import_model(store: Store, saved: object) -> None:
    """Fill a new store. Templates and scores stay as they are."""
    if not isinstance(saved, FaceVerifier) or not hasattr(saved, "operating_point_"):
        raise ValueError(
            f"{store.name} is no gallery: it holds no calibrated FaceVerifier."
        )
    labels: dict[str, object] = {}
    for label in saved.classes_.tolist():
        if (other := labels.setdefault(clean_name(str(label)), label)) != label:
            raise ValueError(
                f"{store.name} has both {other!a} and {label!a}, which are one name "
                "now. Open it with skface.load, remove one, and save it again."
            )
    numbers = {label: number for number, label in enumerate(labels.values(), 1)}
    needs_eyes = saved.has_eyes_ and not (saved.detector or saved.pretrained)
    model, eyes = new_model(saved, "given" if needs_eyes else None, None)
    store.create(model.without_people(numbers), recipe="custom", eyes=eyes)

    templates = saved.verifier_.templates_
    for (name, label), template in zip(labels.items(), templates, strict=True):
        person = store.add_person(name, numbers[label])
        margin = model.margin if label in saved.margins_ else 0
        store.update_person(person, template=template, margin=margin)
        for key in saved.client_images_[label]:
            store.add_face(person, Source(key), None)


def upgrade(store: Store, version: int) -> Store:
    """Bring a database of this version up to date, inside its transaction."""
    if version == 3:
        # Rates were measured on the stored faces, and on a background's.
        store.db.execute("DELETE FROM faces WHERE person < 0")
        store.add_columns()
        model = store.get_model()
        convert = renew_sface(model)
        model, _ = new_model(model, store.get("eyes"), None)
        model.which_face = "main"  # Its verify judged that face, whatever the model's.
        point = model.operating_point_
        if store.get("is_thinned"):
            model.operating_point_ = point.unmeasured()
        store.set_model(model)
        if convert:
            store.convert_templates(convert)
        store.db.execute(
            "DELETE FROM settings WHERE key IN "
            "('points', 'points_revision', 'n_changed', 'n_measured', 'is_thinned')"
        )
        store.db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return store
