"""Save and load models, without pickle.

A file is a NumPy ``.npz`` archive. Its entry ``manifest`` is UTF-8 JSON with the
format's version and the model as a tree, whose leaves name the other entries.
"""

import dataclasses
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from . import __version__, features, identification, preprocessing, verification
from ._files import atomic_write
from ._validation import object_array
from .metrics import ScoreCalibrator
from .mixture import Mixture

#: Version 2 adds classes and parameters, whose defaults serve files of version 1.
FORMAT_VERSION = 2

#: Files that would unpack to more than this are refused.
MAX_BYTES = 64 * 2**30

#: The only classes that ``load`` builds.
_CLASSES: dict[str, type] = {
    cls.__name__: cls
    for cls in (
        Pipeline,
        FrozenEstimator,
        Mixture,
        ScoreCalibrator,
        preprocessing.EyeLocator,
        preprocessing.EyeRefiner,
        preprocessing.FaceNormalizer,
        preprocessing.TanTriggs,
        preprocessing.WindowExtension,
        features.DCTMod2,
        features.DenseDCT,
        features.Eigenfaces,
        features.GMMSupervectors,
        features.GradientHistograms,
        identification.CentroidClassifier,
        identification.RBFClassifier,
        verification.CohortNormalizer,
        verification.CosineVerifier,
        verification.FaceVerifier,
        verification.GMMUBMVerifier,
        verification.MLPVerifier,
        verification.OperatingPoint,
    )
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a skface estimator, or a Pipeline of them, fitted or not.

    The file appears whole or not at all, and only its owner can read it, since
    templates are biometric data. Settings made by ``set_output`` are not kept.
    """
    arrays: dict[str, Any] = {}
    manifest = {
        "format": "skface",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(model, arrays),
    }
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    with atomic_write(Path(path)) as file:
        np.savez(file, **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what :func:`save` wrote. No code from the file is run."""
    with Path(path).open("rb") as file:
        try:
            if sum(e.file_size for e in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise ValueError(f"it holds more than {MAX_BYTES >> 30} GiB")
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                manifest = json.loads(arrays["manifest"].tobytes())
                if manifest["format"] != "skface":
                    raise ValueError("its manifest is another program's")
                if manifest["version"] <= FORMAT_VERSION:
                    return _decode(manifest["model"], arrays)
        except (
            zipfile.BadZipFile,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            raise ValueError(
                f"{path} is not a skface model, or is truncated or damaged ({error})."
            ) from None
    raise ValueError(
        f"{path} has format version {manifest['version']}, from a newer skface. This "
        f"one reads up to version {FORMAT_VERSION}; upgrade it."
    )


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return JSON for a value, moving its arrays into ``arrays``."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    def fields(items: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(items, each(items.values()), strict=True))

    cls = type(value)
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case np.ndarray() if value.dtype == object:
            return {"objects": each(value)}
        case np.ndarray():
            name = f"array_{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        case np.random.RandomState():
            return {"random_state": each(value.get_state())}
        case _ if _CLASSES.get(cls.__name__) is not cls:
            raise ValueError(
                f"Cannot save {cls.__module__}.{cls.__name__}: only skface's own "
                "estimators and Pipelines of them can be saved. Apply other steps "
                "outside the model."
            )
        case BaseEstimator():
            params = value.get_params(deep=False)
            state = {k: v for k, v in vars(value).items() if _is_fitted_name(k)}
            return {
                "class": cls.__name__,
                "params": fields(params),
                "state": fields(state),
            }
    params = {
        field.name: getattr(value, field.name) for field in dataclasses.fields(value)
    }
    return {"class": cls.__name__, "params": fields(params), "state": {}}


def _decode(node: Any, arrays: Any) -> Any:
    def each(items: Any) -> list[Any]:
        return [_decode(item, arrays) for item in items]

    match node:
        case list():
            return each(node)
        case {"tuple": items}:
            return tuple(each(items))
        case {"dict": pairs}:
            return dict(each(pairs))
        case {"objects": items}:
            return object_array(each(items))
        case {"array": name}:
            return arrays[name]
        case {"random_state": state}:
            rng = np.random.RandomState()
            rng.set_state(tuple(each(state)))
            return rng
        case {"class": name, "params": dict(params), "state": dict(state)}:
            if name not in _CLASSES or not all(map(_is_fitted_name, state)):
                raise ValueError(f"it holds an unknown kind of {name}")
            value = _CLASSES[name](
                **dict(zip(params, each(params.values()), strict=True))
            )
            vars(value).update(zip(state, each(state.values()), strict=True))
            return value
        case dict():
            raise ValueError(f"it holds an unknown entry with the keys {list(node)}")
    return node


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
