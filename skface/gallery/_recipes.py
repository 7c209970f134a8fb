"""Make a new gallery's model from a recipe, and tell an old one's recipe."""

import os
from pathlib import Path

import numpy as np
from sklearn.base import clone

from .._validation import check_choice, listing
from ..detection import EyeLocator
from ..persistence import load
from ..photos import as_faces
from ..recipes import RECIPES, make_recipe
from ..verification import FaceVerifier
from ._rates import at_far, has_curve

Recipe = str | os.PathLike[str] | FaceVerifier


def new_model(
    recipe: Recipe, eyes: str | None, far: float | None
) -> tuple[FaceVerifier, str]:
    """Return the recipe's model, frozen if it needs no training, and its eyes."""
    check_choice(eyes or "auto", "eyes", ("given", "auto", "cropped"))
    model = resolve(recipe, eyes)
    if not (model.pretrained or hasattr(model, "verifier_")):
        return _untrained(model, eyes)
    model = model.without_people()
    point = getattr(model, "operating_point_", None)
    if point and far is not None and far != point.target_far:
        if not has_curve(point):
            raise ValueError(
                f"The recipe is calibrated for far={point.target_far:g}; calibrate it "
                "again for another FAR."
            )
        model.operating_point_ = at_far(point, far)
    if eyes_of(model) == "cropped":
        return model, "cropped"
    if eyes in (None, "auto") and model.detector is None:
        model.detector = EyeLocator()
    return model, eyes or "auto"


def eyes_of(model: FaceVerifier) -> str:
    """Tell where a fitted model's eyes come from, by trying a face without any."""
    if model.detector is not None:
        return "auto"
    if model.features is not None:
        try:
            model.prepare(as_faces([np.zeros((32, 32))]))
        except ValueError:
            return "given"
    return "cropped"


def recipe_name(recipe: Recipe) -> str:
    """Return what a gallery calls its recipe."""
    if not isinstance(recipe, str) or recipe not in RECIPES:
        return "custom"
    return "supervector" if recipe == "default" else recipe


def is_recipe_of(recipe: Recipe, model: FaceVerifier, name: str) -> bool:
    """Say whether a gallery, with this model and recipe's name, has these settings."""
    if name != "custom" or recipe_name(recipe) != "custom":
        return recipe_name(recipe) == name
    return _settings(resolve(recipe, None)) == _settings(model)


def _settings(model: FaceVerifier) -> dict[str, object]:
    """Return the parts' types and plain parameters, without those that saving sets."""
    settings: dict[str, object] = {}
    for key, value in model.get_params().items():
        if key.startswith("detector") or key.endswith(("sha256", "n_jobs", "model")):
            continue
        if hasattr(value, "get_params"):
            settings[key] = type(value)
        elif np.isscalar(value):
            settings[key] = value
    return settings


def _untrained(model: FaceVerifier, eyes: str | None) -> tuple[FaceVerifier, str]:
    if model.features is None:
        return model, "cropped"
    eyes = eyes or "auto"
    detector = (model.detector or EyeLocator()) if eyes == "auto" else None
    return model.set_params(detector=detector), eyes


def resolve(recipe: Recipe, eyes: str | None) -> FaceVerifier:
    """Return a recipe's model: a new one, unless it is ready for use."""
    model = _model(recipe, eyes)
    if model.pretrained or hasattr(model, "verifier_"):
        return model
    # A gallery raises later people's thresholds itself, and once is enough.
    discounts = [key for key in model.get_params() if key.endswith("__discount")]
    return clone(model).set_params(**dict.fromkeys(discounts, 0.0))


def _model(recipe: Recipe, eyes: str | None) -> FaceVerifier:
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
