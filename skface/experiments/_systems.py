"""Turn recipes into the systems to evaluate, and find each one's faces."""

import os
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from .._options import option
from .._validation import check_choice
from ..datasets import PairProtocol, Protocol
from ..detection import Detector
from ..recipes import (
    Recipe,
    make_recipe,
    recipe_name,
    resolve_recipe,
    seeds_of,
    with_background,
)
from ..verification import FaceVerifier
from ._data import Data
from ._evaluate import Located, locate, which_face


class System(NamedTuple):
    """A model, the detector that finds its faces, and its file if any."""

    model: BaseEstimator
    detector: Detector | None
    file: Path | None


def make_systems(
    recipes: Recipe | Sequence[Recipe] | Mapping[str, Recipe],
    data: Data,
    detector: str | None,
    seed: int,
    background: tuple[np.ndarray, np.ndarray | None] | None = None,
) -> dict[str, System]:
    """Name and make the systems; the arguments are :func:`report_recipe`'s."""
    check_choice(detector, "detector", (None, "cascades", "yunet"))
    if detector and data.declared_cropped:
        raise ValueError(
            f"{option('eyes', 'cropped')} says that there is no face to detect."
        )
    named = recipes if isinstance(recipes, Mapping) else _named(recipes)
    systems = {name: _system(named[name], data, detector, seed) for name in named}
    if background is None:
        return systems
    return {
        name: system._replace(model=with_background(system.model, *background))
        for name, system in systems.items()
    }


def _named(recipes: Recipe | Sequence[Recipe]) -> dict[str, Recipe]:
    named = {}
    for recipe in recipes if isinstance(recipes, list | tuple) else [recipes]:
        is_text = isinstance(recipe, str | os.PathLike)
        name = str(recipe) if is_text else type(recipe).__name__
        if name in named:
            raise ValueError(f"Two systems are called {name}; each needs its own name.")
        named[name] = recipe
    return named


def _system(recipe: Recipe, data: Data, detector: str | None, seed: int) -> System:
    """Make the model, and choose how its faces are found."""
    locate_eyes: bool | str = detector == "cascades" or data.eyes == "auto"
    if detector == "yunet":
        locate_eyes = "yunet"
    model = copy(resolve_recipe(recipe, locate_eyes, seed))
    if unset := [key for key, value in seeds_of(model).items() if value is None]:
        model = deepcopy(model).set_params(**dict.fromkeys(unset, seed))
    is_file = isinstance(recipe, str | os.PathLike) and recipe_name(recipe) == "custom"
    finder = None if data.declared_cropped else getattr(model, "detector", None)
    is_overruled = detector is not None and not getattr(model, "pretrained", False)
    if locate_eyes and (finder is None or is_overruled):
        finder = make_recipe(locate_eyes=locate_eyes).detector
    if isinstance(model, FaceVerifier):
        model.set_params(detector=finder)
    return System(model, finder, Path(str(recipe)) if is_file else None)


def locate_for_each(
    systems: Mapping[str, System], protocol: Protocol | PairProtocol
) -> dict[str, Located]:
    """Find each system's faces, once for all systems that find them alike."""
    by_method: dict[str, Located] = {}
    by_name = {}
    for name, (model, detector, _) in systems.items():
        which = which_face(model, protocol)
        method = joblib.hash([detector, which])
        if method not in by_method:
            by_method[method] = locate(model, protocol.X, detector, which)
        by_name[name] = by_method[method]
    return by_name
