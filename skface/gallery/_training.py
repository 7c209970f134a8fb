"""Make a new gallery's model, from its recipe and its first photos."""

import copy
import os
from collections.abc import Iterable
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._names import clean_name
from .._options import option
from .._validation import check_choice
from ..detection import EyeLocator, FaceTable
from ..photos import FingerprintIndex, Samples
from ..recipes import Recipe, resolve_recipe, with_background
from ..verification import Calibration, FaceVerifier, OperatingPoint
from ._enrolment import Enrolment, make_guard, without_copies
from ._guard import AMBIGUOUS

Background = tuple[Samples, ArrayLike | None]


def new_model(
    recipe: Recipe,
    eyes: str | None,
    far: float | None,
    background: Background | None = None,
    X: Samples = ("a photo",),
) -> tuple[FaceVerifier, str]:
    """Return a model as a gallery of such samples uses it, and its source of eyes."""
    check_choice(eyes, "eyes", (None, "given", "auto", "cropped"))
    model = copy.copy(_face_verifier(recipe, locate_eyes=eyes in (None, "auto")))
    if background is not None:
        if isinstance(background, str) or len(background) != 2:
            raise TypeError(
                "background must be (X, y), as from load_folder or fetch_orl."
            )
        model = with_background(model, *background)
    is_fitted_on_crops = model.is_ready and not (model.pretrained or model.has_eyes_)
    eyes = "cropped" if model.takes_numbers(X) or is_fitted_on_crops else eyes or "auto"
    if eyes == "auto" and not model.pretrained:
        parts = getattr(model.verifier, "systems", ())
        detectors = filter(None, [model.detector, *(part.detector for part in parts)])
        model.detector = next(detectors, None) or EyeLocator()
    elif not model.is_ready:
        model.detector = None

    model.calibration = clone(model.calibration or Calibration())
    if point := getattr(model, "operating_point_", None):
        model.operating_point_ = point.at(far)
        far = model.operating_point_.target_far
    if far is not None:
        model.calibration.far = far
    return model, eyes


def ready_model(recipe: Recipe) -> FaceVerifier:
    """Return a recipe's model, ready to compare photos.

    Parameters
    ----------
    recipe : str, FaceVerifier or path
        It must have a threshold.

    Returns
    -------
    FaceVerifier
        A copy with nobody enrolled.
    """
    model = _face_verifier(recipe)
    if not (model.is_ready and hasattr(model.without_people(), "operating_point_")):
        name = recipe if isinstance(recipe, str | os.PathLike) else "The model"
        raise ValueError(
            f"{name} has no threshold. A network of your own gets one from photos of "
            "200 people or more, by fit_background or "
            f"{option('background', 'DIR')}. Any other system "
            "must be fitted and calibrated."
        )
    return new_model(model.without_people(), None, None)[0]


def _face_verifier(recipe: Recipe, locate_eyes: bool = False) -> FaceVerifier:
    model = resolve_recipe(recipe, locate_eyes)
    if not isinstance(model, FaceVerifier):
        raise TypeError(
            f"The recipe must be a FaceVerifier, not {type(model).__name__}."
        )
    return model


def first_model(
    model: FaceVerifier,
    recipe: Recipe,
    first: Enrolment,
    background: Background | None,
    force: bool,
) -> tuple[FaceVerifier, set[str]]:
    """Choose the first faces, and train and calibrate on them if the model needs it.

    Return the model with nobody enrolled, and the people whom its threshold covers.
    """
    numbers = first.numbers
    trained_on = getattr(model, "background_images_", {})
    known = {label: numbers.get(clean_name(str(label))) for label in trained_on}
    ready = model.without_people(known) if model.is_ready else None
    if ready and hasattr(ready, "operating_point_"):
        point = ready.operating_point_
        first.choose(
            partial(make_guard, ready.verifier_, point, force, None, len(numbers))
        )
        covered = _covered(model, first.chosen)
    else:
        others = {} if background is None else _read_others(model, background, first)
        if ready is None:
            # The faces are found, so a named recipe does without its slow eye refiner.
            folded = clone(resolve_recipe(recipe))
            folded.set_params(detector=None, calibration=model.calibration)
        elif any(known.values()) or _shares_faces(trained_on.values(), first.table):
            folded = clone(model)
        else:
            folded = ready
        calibration = model.calibration or Calibration()
        point = _cross_validate(calibration, folded, first, others, force)
        if ready is None:
            training = _training_set(without_copies(first.chosen), others, numbers)
            ready = clone(model).fit_background(*training)
        _describe(ready, first.chosen.values())
        ready.operating_point_ = point
        covered = set(first.chosen) if point.far_measured else set()
    return ready.without_people({numbers[n]: numbers[n] for n in first.chosen}), covered


def _cross_validate(
    calibration: Calibration,
    model: FaceVerifier,
    first: Enrolment,
    others: dict[str, FaceTable],
    force: bool,
) -> OperatingPoint:
    """Set the threshold, and judge each person by the fold that left them out.

    A name that then has no face left must not count, so all is done again without it.
    """
    people, numbers = without_copies(_main_faces(first.given)), first.numbers
    if not people:
        first.refused = {row.photo: row.fault or AMBIGUOUS for row in first.table.found}
        first.require_some(people)
    while True:
        faces, labels = _training_set(people, others, numbers)
        result = calibration.cross_validate(model, faces, labels, is_client=labels > 0)
        judges = {n: result.models[result.folds.get(numbers[n], 0)] for n in numbers}
        for judge in set(judges.values()):
            _describe(judge, (first.given[n] for n in numbers if judges[n] is judge))
        guards = {
            name: make_guard(
                judge.verifier_, result.operating_point, force, None, len(numbers), name
            )
            for name, judge in judges.items()
        }
        first.choose(guards.__getitem__)
        if people.keys() <= first.chosen.keys():
            return result.operating_point
        people = {name: people[name] for name in people if name in first.chosen}


def _read_others(
    model: FaceVerifier, background: Background, first: Enrolment
) -> dict[str, FaceTable]:
    """Return the background's faces, without anybody who is in the enrolment too."""
    (X, y), eyes = background, first.eyes
    if eyes == "given":  # The gallery's photos come with eyes, but these need not.
        model, eyes = copy.copy(model), "auto"
        model.detector = model.detector or EyeLocator()
    others = _main_faces(
        Enrolment.read(model, X, range(len(X)) if y is None else y, eyes).given
    )
    own = FingerprintIndex((row.key, True) for row in first.table.found)
    return {
        name: faces
        for name, faces in others.items()
        if name not in first.given and not any(own.find(face.key) for face in faces)
    }


def _main_faces(people: dict[str, FaceTable]) -> dict[str, FaceTable]:
    """Keep the good faces that their photos plainly mean, and the people with any."""
    main = {
        name: FaceTable(face for face in faces if face.is_main and not face.fault)
        for name, faces in people.items()
    }
    return {name: faces for name, faces in main.items() if faces}


def _training_set(
    people: dict[str, FaceTable], others: dict[str, FaceTable], numbers: dict[str, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return faces and their people's numbers, which are negative for the others."""
    tables = {numbers[name]: faces for name, faces in people.items()}
    tables |= {-number: faces for number, faces in enumerate(others.values(), 1)}
    faces = FaceTable(chain(*tables.values())).column("face")
    return faces, np.repeat(list(tables), [len(table) for table in tables.values()])


def _describe(model: FaceVerifier, tables: Iterable[FaceTable]) -> None:
    """Give faces that have been found the samples of this model."""
    if table := FaceTable(chain(*tables)):
        table.fill("sample", model.read(table.column("face")).column("sample"))


def _shares_faces(keys: Iterable[list[str]], table: FaceTable) -> bool:
    index = FingerprintIndex((key, True) for key in chain(*keys))
    return any(index.find(face.key) for face in table.found)


def _covered(model: FaceVerifier, people: dict[str, FaceTable]) -> set[str]:
    """Return who comes only with faces that were enrolled when a threshold was set."""
    clients = getattr(model, "client_images_", {})
    keys = chain(*(clients[label] for label in clients if label not in model.margins_))
    index = FingerprintIndex((key, True) for key in keys)
    return {name for name in people if all(index.find(f.key) for f in people[name])}
