"""Named systems, made of the public estimators."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline

from ._options import option
from ._pipelines import steps_of
from ._validation import check_choice, listing
from .alignment import FaceNormalizer, LandmarkAligner, TanTriggs, WindowExtension
from .detection import EyeLocator, EyeRefiner, FaceDetector
from .features import (
    DCTMod2,
    FaceEmbedder,
    GMMSupervectors,
    GradientHistograms,
    PartwiseLDA,
    StreamUnion,
)
from .persistence import Trusted, load
from .photos import Samples
from .verification import (
    CohortNormalizer,
    FaceVerifier,
    GMMUBMVerifier,
    MLPVerifier,
    MultiViewVerifier,
    PopulationNormalizer,
)

#: A recipe's name, the file of a saved model or of an ONNX network, or a model.
Recipe: TypeAlias = str | os.PathLike[str] | BaseEstimator
Stream: TypeAlias = list[BaseEstimator]


def _pooled(n_gaussians: int, n_axes: int) -> Stream:
    """Make one vector of a window's blocks, with so many values per Gaussian."""
    most = 200 * n_gaussians
    return [
        GMMSupervectors(n_gaussians, max_iter=20, max_vectors=most, flatten=False),
        PartwiseLDA(n_axes),
    ]


def _inner_face() -> Stream:
    """Describe the face from the forehead to the chin, whatever the light."""
    return [
        FaceNormalizer((100, 80), eye_distance=0.5, eye_level=0.35),
        TanTriggs(sigma_inner=0.7, sigma_outer=2.0),
        GradientHistograms(standardize=True, mirror="fold"),
        *_pooled(n_gaussians=256, n_axes=24),
    ]


def _coarse_head() -> Stream:
    """Describe the head in a small window, which costs little."""
    return [
        FaceNormalizer((64, 52), eye_distance=0.34, eye_level=0.41),
        GradientHistograms(n_components=40, standardize=True, mirror="fold"),
        *_pooled(n_gaussians=64, n_axes=24),
    ]


def _whole_face() -> Stream:
    """Describe the face and its outline, with its shading left in."""
    return [
        FaceNormalizer((112, 88), eye_distance=0.4, eye_level=0.38),
        GradientHistograms(6, 4, 2, n_components=48, mirror="fold"),
        *_pooled(n_gaussians=128, n_axes=36),
    ]


def _whole_head() -> Stream:
    """Describe the head in large blocks."""
    return [
        FaceNormalizer((156, 126), eye_distance=0.32, eye_level=0.41),
        GradientHistograms(6, 5, 3, n_components=96, standardize=True, mirror="fold"),
        *_pooled(n_gaussians=96, n_axes=64),
    ]


def _from_streams(streams: dict[str, Stream], weight: float) -> FaceVerifier:
    """Join the stream "inner" to others, which keep their shading, at this weight."""
    union = StreamUnion(
        [(name, make_pipeline(*steps)) for name, steps in streams.items()],
        # At full weight they cost too much in harsh light: see benchmarks/errors.py.
        transformer_weights={name: weight for name in streams if name != "inner"},
    )
    # The section `margin` of benchmarks/gallery.py checks `discount` and `spread`.
    plda = MultiViewVerifier(400, normalize=True, discount=0.35)
    return FaceVerifier(
        Pipeline([("landmarkaligner", LandmarkAligner()), ("featureunion", union)]),
        CohortNormalizer(plda, spread=0.048),
        max_background=10_000,
        max_feature_images=1000,
        n_degraded=64,
        n_turned=240,
        n_cropped=36,
    )


def _supervector() -> FaceVerifier:
    return _from_streams({"inner": _inner_face(), "head": _coarse_head()}, weight=0.35)


def _supervector_large() -> FaceVerifier:
    streams = {"inner": _inner_face(), "face": _whole_face(), "head": _whole_head()}
    return _from_streams(streams, weight=0.7)


def _gmm(shape: tuple[int, int], extended: bool = False, **params: Any) -> FaceVerifier:
    return FaceVerifier(
        make_pipeline(FaceNormalizer(shape), DCTMod2()),
        GMMUBMVerifier(**params),
        WindowExtension() if extended else None,
        max_background=2000,
    )


def _mlp(shape: tuple[int, int], n_hidden: int) -> FaceVerifier:
    features = make_pipeline(FaceNormalizer(shape), DCTMod2())
    return FaceVerifier(features, MLPVerifier(n_hidden), WindowExtension())


def _sface() -> FaceVerifier:
    return FaceVerifier(FaceEmbedder(), PopulationNormalizer(), detector=FaceDetector())


RECIPES: dict[str, Callable[[], FaceVerifier]] = {
    "default": _supervector,
    "supervector": _supervector,
    "supervector-large": _supervector_large,
    "sface": _sface,
    "gmm-80x64": partial(_gmm, (80, 64)),
    "gmm-40x32": partial(_gmm, (40, 32), n_gaussians=64),
    "gmm-80x64-extended": partial(
        _gmm, (80, 64), extended=True, relevance_factor=100.0
    ),
    "gmm-40x32-extended": partial(
        _gmm, (40, 32), extended=True, relevance_factor=1000.0
    ),
    "mlp-80x64": partial(_mlp, (80, 64), 128),
    "mlp-40x32": partial(_mlp, (40, 32), 32),
}


def make_recipe(
    name: str = "default",
    locate_eyes: bool | str = False,
    *,
    random_state: int | np.random.RandomState | None = 0,
) -> FaceVerifier:
    """Return a named system, unfitted.

    Parameters
    ----------
    name : str, default="default"
        "supervector", which "default" stands for, is trained on your photos.
        "supervector-large" is slower, and more accurate on everyday photos. "sface"
        is pretrained, and downloads its networks once. The systems of Cardinaux,
        Sanderson and Marcel (2003) are "gmm-80x64" and "gmm-40x32", each also with
        "-extended", "mlp-80x64" and "mlp-40x32".
    locate_eyes : bool or "yunet", default=False
        For faces that come without eyes: make an :class:`EyeLocator` the detector,
        and start the features with an :class:`EyeRefiner`. "yunet" takes the
        pretrained :class:`FaceDetector` instead, which "sface" always has.
    random_state : int, RandomState or None, default=0
        Seeds every part.

    Returns
    -------
    FaceVerifier
        The unfitted system. Its parts are ordinary estimators, which ``set_params`` can
        change.

    Examples
    --------
    >>> make_recipe("mlp-40x32").verifier
    MLPVerifier(random_state=0)
    """
    check_choice(name, "The recipe", RECIPES)
    model = RECIPES[name]()
    check_choice(locate_eyes, "locate_eyes", (False, True, "yunet"))
    if locate_eyes == "yunet":
        model.detector = FaceDetector()
    elif locate_eyes and model.detector is None:
        model.detector = EyeLocator()
        steps = steps_of(model.features)
        model.features = Pipeline([("eyerefiner", EyeRefiner()), *steps])
    return model.set_params(**dict.fromkeys(seeds_of(model), random_state))


def seeds_of(model: BaseEstimator) -> dict[str, Any]:
    """Return the ``random_state`` of a model and of each of its parts."""
    params = model.get_params().items()
    return {key: value for key, value in params if key.endswith("random_state")}


def resolve_recipe(
    recipe: Recipe,
    locate_eyes: bool | str = False,
    random_state: int = 0,
    trusted: Trusted = (),
) -> BaseEstimator:
    """Make a named recipe with :func:`make_recipe`, load a file, or take a model."""
    if recipe_name(recipe) != "custom":
        return make_recipe(str(recipe), locate_eyes, random_state=random_state)
    if not isinstance(recipe, str | os.PathLike):
        return recipe
    if not Path(recipe).is_file():
        raise ValueError(
            f"{option('recipe', str(recipe))} is neither a file nor one of "
            f"{listing(RECIPES, 99)}."
        )
    if Path(recipe).suffix.lower() == ".onnx":
        return make_recipe("sface").set_params(features__model=recipe)
    return load(recipe, trusted)


def recipe_name(recipe: Recipe) -> str:
    """Return a named recipe's own name, and "custom" for any other."""
    if not isinstance(recipe, str) or recipe not in RECIPES:
        return "custom"
    return "supervector" if recipe == "default" else recipe


def with_background(
    model: BaseEstimator, X: Samples, y: ArrayLike | None
) -> BaseEstimator:
    """Fit a copy of a pretrained model with no threshold to photos of many people."""
    if not getattr(model, "pretrained", False) or hasattr(
        model.without_people(), "operating_point_"
    ):
        return model
    return clone(model).fit_background(X, y)
