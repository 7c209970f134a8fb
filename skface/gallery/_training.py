"""Make a new gallery's model from a recipe."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from .._names import clean_names
from .._validation import check_choice, check_labels, listing, object_array
from ..detection import EyeLocator, choose_eyes
from ..persistence import load
from ..photos import FingerprintIndex, Samples
from ..recipes import RECIPES, make_recipe
from ..verification import USUAL_FAR, FaceVerifier, OperatingPoint
from ._calibration import cross_calibrate
from ._import import eyes_of
from ._rates import has_curve
from ._reading import Reading, Sighting, as_samples, evident, read_photos

Recipe = str | os.PathLike[str] | FaceVerifier


def new_model(
    recipe: Recipe, eyes: str | None, far: float | None
) -> tuple[FaceVerifier, str]:
    """Return the recipe's model, frozen if it needs no training, and its eyes."""
    check_choice(eyes or "auto", "eyes", ("given", "auto", "cropped"))
    model = _resolve(recipe, eyes)
    if not (model.pretrained or hasattr(model, "verifier_")):
        return _untrained(clone(model), eyes)
    model = model.without_people()
    point = getattr(model, "operating_point_", None)
    if point and far not in (None, point.target_far):
        if not has_curve(point):
            raise ValueError(
                f"The recipe is calibrated for far={point.target_far:g}; calibrate it "
                "again for another FAR."
            )
        curve = point.tail_scores, point.tail_log_fars
        model.operating_point_ = OperatingPoint.from_curve(*curve, far or USUAL_FAR)
    if eyes_of(model) == "cropped":
        return model, "cropped"
    if eyes in (None, "auto") and model.detector is None:
        model.detector = EyeLocator()
    return model, eyes or "auto"


def recipe_name(recipe: Recipe) -> str:
    """Return what a gallery calls its recipe."""
    if not isinstance(recipe, str) or recipe not in RECIPES:
        return "custom"
    return "supervector" if recipe == "default" else recipe


def is_recipe_of(recipe: Recipe, model: FaceVerifier, name: str) -> bool:
    """Say whether a gallery, with this model and recipe's name, has these settings."""
    if name != "custom" or recipe_name(recipe) != "custom":
        return recipe_name(recipe) == name
    return _settings(_resolve(recipe, None)) == _settings(model)


def _settings(model: FaceVerifier) -> dict[str, object]:
    return {
        key: type(value) if hasattr(value, "get_params") else value
        for key, value in model.get_params().items()
        if (np.isscalar(value) or hasattr(value, "get_params"))
        and not key.startswith("detector")
        and not key.endswith(("sha256", "n_jobs", "model"))
    }


def _untrained(model: FaceVerifier, eyes: str | None) -> tuple[FaceVerifier, str]:
    if model.features is None:
        return model, "cropped"
    eyes = eyes or "auto"
    detector = (model.detector or EyeLocator()) if eyes == "auto" else None
    return model.set_params(detector=detector), eyes


def _resolve(recipe: Recipe, eyes: str | None) -> FaceVerifier:
    if isinstance(recipe, str) and recipe in RECIPES:
        return make_recipe(recipe, locate_eyes=eyes in (None, "auto"))
    if isinstance(recipe, str | os.PathLike):
        if not Path(recipe).is_file():
            raise ValueError(
                f"recipe={str(recipe)!r} is neither a file nor one of "
                f"{listing(RECIPES, 99)}."
            )
        recipe = load(recipe)
    if not isinstance(recipe, FaceVerifier):
        raise TypeError(
            f"A gallery's recipe must be a FaceVerifier, not {type(recipe).__name__}."
        )
    return recipe


def read_background(
    model: FaceVerifier,
    background: tuple[Samples, Any] | None,
    eyes: str,
    purpose: str,
    own: list[tuple[str, Sighting]],
) -> list[tuple[int, Sighting]]:
    """Return other people's faces, numbered from -1 down, without the gallery's own."""
    if background is None:
        return []
    if isinstance(background, str) or len(background) != 2:
        raise TypeError("background must be (X, y), as from load_folder or fetch_orl.")
    samples = as_samples(model, background[0])
    rows, labels = check_labels(background[1], len(samples))
    samples, finder = samples[rows], model
    if model.features is not None:
        samples, source = choose_eyes(
            samples, "cropped" if eyes == "cropped" else None, "auto"
        )
        if eyes == "given" and source != "given" and model.detector is None:
            finder = copy.copy(model).set_params(detector=EyeLocator())
    others = plain_faces(read_photos(finder, samples, purpose), clean_names(labels))
    # Copies, and one person under two names, would be tested against themselves.
    index = FingerprintIndex((face.key, True) for _, face in own)
    doubles = {name for name, _ in own} | {
        n for n, face in others if index.find(face.key)
    }
    numbers: dict[str, int] = {}
    return [
        (numbers.setdefault(name, -1 - len(numbers)), face)
        for name, face in others
        if name not in doubles
    ]


def plain_faces(
    readings: list[Reading], names: np.ndarray
) -> list[tuple[str, Sighting]]:
    """Return the name and face of each distinct photo that plainly shows one."""
    faces, seen = [], FingerprintIndex[int]()
    for i, (reading, name) in enumerate(zip(readings, names.tolist(), strict=True)):
        face = evident(reading.sightings) if reading.sightings else None
        if face and not face.flaw and seen.add(face.key, i) == i:
            faces.append((name, face))
    return faces


def train(
    model: FaceVerifier,
    faces: list[tuple[int, Sighting]],
    far: float | None,
    recipe: str,
) -> FaceVerifier:
    """Return a calibrated model with nobody enrolled. The background is negative."""
    people = np.array([person for person, _ in faces])
    X = object_array(sighting.face for _, sighting in faces)
    # A named recipe's folds do without its eye refiner, which is slow to train.
    folded = make_recipe(recipe) if recipe in RECIPES else model
    point = cross_calibrate(folded, X, people, far or USUAL_FAR)
    if not hasattr(model, "verifier_"):
        model = clone(model).fit_background(X, people)
        model.background_images_ = {}
    model.operating_point_ = point
    return model
