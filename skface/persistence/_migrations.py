"""Bring an older file's manifest up to the next version, one saved object at a time."""

import json
from collections.abc import Callable
from typing import Any

from .._files import FORMAT_VERSION
from ..networks import NETWORKS

Node = dict[str, Any]

#: By version and class, the parameters that it added, with what older files mean.
_ADDED: dict[int, dict[str, Node]] = {
    2: {
        "FaceVerifier": {"n_degraded": 0},
        "GradientHistograms": {"standardize": False},
    },
    3: {
        "FaceVerifier": {
            "detector": None,
            "which_face": "largest",
            "max_feature_images": None,
            "n_turned": 0,
        },
        "DenseDCT": {"flatten": False},
        "FaceNormalizer": {"flatten": False},
        "GMMSupervectors": {"flatten": True},
        "GradientHistograms": {"flatten": False},
        "TanTriggs": {"flatten": False},
    },
    4: {
        "CohortNormalizer": {"spread": None},
        "FaceDetector": {"min_size": 0.015},
        "FaceEmbedder": {"channels": "rgb", "precision": "float32"},
        "ScoreCalibrator": {"allow_missing": False},
        "FaceVerifier": {"calibration": None, "n_cropped": 0},
    },
}

_REFINER_LAYOUT_2 = {
    "canvas": 112,
    "eye_distance": 32,
    "eye_row": 48,
    "gamma": 0.2,
    "window": {"tuple": [52, 60]},
    "window_eye_row": 19,
    "cell": 4,
    "n_steps": {"tuple": [3, 2]},
}


def _to_3(kind: str, params: Node, state: Node) -> None:
    if kind == "EyeRefiner" and state:
        layout = {"class": "RefinerLayout", "params": _REFINER_LAYOUT_2, "state": {}}
        state["layout_"] = layout
    elif kind == "FaceVerifier":
        # The locator was the first step of the features.
        params["detector"] = _take_locator(params["features"])
        _take_locator(state.get("features_"))
    elif kind == "OperatingPoint" and params["target_far"] == 1 / params["n_impostor"]:
        # It was set at an EER of 0, which made identification far too strict.
        params["target_far"] = max(params["target_far"], 0.01)


def _take_locator(features: Node | None) -> Node | None:
    if not isinstance(features, dict) or features.get("class") != "Pipeline":
        return None
    steps = features["params"]["steps"]
    first = steps[0]["tuple"][1]
    if isinstance(first, dict) and first["class"] == "EyeLocator":
        steps[0]["tuple"][1] = "passthrough"  # The names of the steps stay.
        return first
    return _take_locator(first)


def _to_4(kind: str, params: Node, state: Node) -> None:
    if kind == "PLDAVerifier" and "ratios_" in state:
        state["offset_"] = 0.0
    elif kind == "FaceEmbedder" and params["scaling"] == "auto":
        if params["sha256"] != NETWORKS["sface"].sha256:  # Whatever its graph does.
            params["scaling"] = {"tuple": [127.5, 127.5]}
    elif kind == "FaceVerifier" and "verifier_" in state:
        state["has_eyes_"] = '"has_eyes_": true' in json.dumps(state["features_"])
        # A threshold was taken to cover those whose images were all trained on.
        trained = {str(k): v for k, v in state["background_images_"]["dict"]}
        later = [
            [label, 0.0]
            for label, keys in state["client_images_"]["dict"]
            if not set(keys) <= set(trained.get(str(label), ()))
        ]
        state["margins_"] = {"dict": later}


_CHANGES: dict[int, Callable[[str, Node, Node], None]] = {3: _to_3, 4: _to_4}


def migrate(node: Node, version: int) -> None:
    """Rewrite one object of a file of this version as the latest would have it."""
    for newer in range(version + 1, FORMAT_VERSION + 1):
        node["params"] = _ADDED[newer].get(node["class"], {}) | node["params"]
        if newer in _CHANGES:
            _CHANGES[newer](node["class"], node["params"], node["state"])
